/* What the table of functions and the operators know of each other.
 *
 * Most calls fold: their rows go into a small state for each group, in any order, and states can
 * be merged. The others (median, string_agg, any DISTINCT call) need a group's rows sorted. A row
 * is then an entry: its operands as one key that sorts with memcmp. */
#pragma once

#include "common/column/row_key.h"
#include "jobs/operators/aggregate/accumulator.h"
#include "jobs/operators/aggregate/function.h"
#include "jobs/operators/operator.h"
#include "jobs/operators/picker.h"

/* One group's entries, in their order and with their repeats. */
struct mr_sorted_entries {
    struct mr_operator_context *context;
    uint64_t count;
    struct mr_slice most_frequent; /* the first such; padded */
    /* Gives the padded entry at `rank`, which lasts until the next call, and the rank after its
     * last repeat. Rising ranks are the fastest. */
    int (*at)(struct mr_sorted_entries *self, uint64_t rank, struct mr_slice *entry, uint64_t *end);
};

/* A call, made ready to run on chunks of given columns. */
struct mr_aggregator {
    const struct mr_aggregate_call *call;
    int variant;
    bool is_distinct;

    mr_typed_columns input, operands;
    mr_key_fields fields; /* of an entry: one for each operand */
    mr_numbers required;  /* the operands in which a NULL makes the row not count */
    size_t value;         /* which operand is the first argument */
    struct mr_picker picker;
    size_t filter; /* its place in the input, or MR_NO_PLACE */

    /* A call that folds has these two. The second appends at most MR_CHUNK_ROWS groups' results. */
    const struct mr_accumulator_kind *kind;
    int (*of_states)(const struct mr_aggregator *self, struct mr_accumulator *states, size_t first,
                     size_t count, struct mr_vector_builder *into, struct mr_error *error);
    /* Any other has this, which appends the result for one or more entries. */
    int (*of_entries)(const struct mr_aggregator *self, struct mr_sorted_entries *entries,
                      struct mr_vector_builder *into);
};

typedef MR_LIST(struct mr_aggregator *) mr_aggregators;

/* What some rows of the table of functions have in common. */
struct mr_aggregate_method {
    size_t least_arguments, most_arguments;
    /* Gets a signature with the arguments as written, and completes it. */
    int (*resolve)(struct mr_expression_builder *builder,
                   const struct mr_aggregate_function *function,
                   struct mr_aggregate_signature *signature);
    /* Adds the operands, and chooses the functions. `order` is that in which rows are to count. */
    void (*prepare)(struct mr_arena *arena, struct mr_aggregator *aggregator, mr_sort_keys order);
};

/* `order` applies if the call has none of its own. */
struct mr_aggregator *mr_aggregator_new(struct mr_arena *arena,
                                        const struct mr_aggregate_call *call,
                                        mr_typed_columns input, mr_sort_keys order);

static inline bool mr_aggregator_folds(const struct mr_aggregator *aggregator)
{
    return aggregator->kind != NULL && !aggregator->is_distinct;
}

/* Whether the two have the same operands in the same rows. */
bool mr_aggregators_see_alike(const struct mr_aggregator *a, const struct mr_aggregator *b);
/* The operands of the rows that count. The selection may be in `room`. */
struct mr_chunk mr_aggregator_operands(const struct mr_aggregator *aggregator,
                                       const struct mr_chunk *input, uint16_t room[MR_CHUNK_ROWS]);
/* The first argument in a padded entry. A text points into the entry or into `pool`. */
struct mr_scalar mr_aggregator_value(const struct mr_aggregator *aggregator, struct mr_slice entry,
                                     struct mr_text_pool *pool);
void mr_aggregator_append_value(const struct mr_aggregator *aggregator, struct mr_slice entry,
                                struct mr_vector_builder *into);
/* Appends the result of a call that has `of_entries`, for any number of entries. */
int mr_aggregator_append_sorted(const struct mr_aggregator *aggregator,
                                struct mr_sorted_entries *entries, struct mr_vector_builder *into);

/* ---- For methods ---- */

void mr_aggregator_add_operand(struct mr_arena *arena, struct mr_aggregator *aggregator,
                               struct mr_sort_key key, bool is_required);
/* Adds each argument, ascending and required. */
void mr_aggregator_add_arguments(struct mr_arena *arena, struct mr_aggregator *aggregator);
/* Casts an argument implicitly, unless it has that kind of type. */
int mr_signature_coerce(struct mr_expression_builder *builder,
                        const struct mr_aggregate_function *function,
                        struct mr_aggregate_signature *signature, size_t index,
                        struct mr_type type);
/* Refuses an argument whose type has no order. */
int mr_signature_check_order(struct mr_expression_builder *builder,
                             const struct mr_aggregate_signature *signature, size_t index);
/* Makes a constant of the last argument, which the error calls `what`. */
int mr_signature_take_constant(struct mr_expression_builder *builder,
                               const struct mr_aggregate_function *function,
                               struct mr_aggregate_signature *signature, const char *what);
