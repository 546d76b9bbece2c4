/* The states of one call that folds, for all the groups of a table. A zeroed state has no rows. */
#pragma once

#include "common/base/buffer.h"
#include "common/column/builder.h"

/* The group of each row of a chunk. */
struct mr_groups {
    const uint32_t *of_row; /* NULL if all rows are of one group */
    uint32_t only;
};

MR_INLINE size_t mr_group_of(struct mr_groups groups, size_t row)
{
    return groups.of_row != NULL ? groups.of_row[row] : groups.only;
}

struct mr_accumulator {
    const struct mr_aggregator *aggregator;
    struct mr_buffer states;
    struct mr_buffer extras; /* these two hold what does not fit a state */
    struct mr_text_pool pool;
    struct mr_buffer scratch;
};

typedef void mr_accumulate(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                           struct mr_groups groups);

struct mr_accumulator_kind {
    size_t state_size;
    mr_accumulate *add;    /* takes operands */
    mr_accumulate *remove; /* undoes it exactly. Without this, a state is the least entry */
    /* States travel as columns of these types, where NULL stands for the first operand's. */
    size_t saved_width;
    enum mr_type_kind saved_types[3];
    /* Appends at most MR_CHUNK_ROWS states to `saved_width` builders. */
    void (*save)(struct mr_accumulator *accumulator, size_t first, size_t count,
                 struct mr_vector_builder *into);
    mr_accumulate *merge; /* takes saved states */
};

/* It lives as long as its arena. */
struct mr_accumulator *mr_accumulator_new(struct mr_arena *arena,
                                          const struct mr_aggregator *aggregator);
/* Adds empty states until there are `groups`. */
void mr_accumulator_extend(struct mr_accumulator *accumulator, size_t groups);
/* Leaves `groups` empty states, and keeps its memory. */
void mr_accumulator_reset(struct mr_accumulator *accumulator, size_t groups);
/* Leaves no states, and gives its memory back. */
void mr_accumulator_free(struct mr_accumulator *accumulator);
size_t mr_accumulator_size(const struct mr_accumulator *accumulator);

/* Counts travel as exact numbers. */
void mr_append_integers(struct mr_vector_builder *into, int64_t *integers, size_t count);

MR_INLINE uint64_t mr_count_at(const struct mr_vector *vector, size_t row)
{
    return (uint64_t)mr_number_at(vector, row).units;
}
