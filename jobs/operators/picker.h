/* Picks some columns out of chunks, without copying values. */
#pragma once

#include "common/column/builder.h"
#include "jobs/operators/relation.h"

struct mr_picker {
    size_t *places; /* in the input, of each picked column */
    struct mr_vector *vectors;
    size_t width;
};

/* Each of `wanted` must be among `input`. */
struct mr_picker mr_picker_of(struct mr_arena *arena, mr_typed_columns input,
                              mr_typed_columns wanted);
/* The result is good until the next call. */
struct mr_chunk mr_pick(const struct mr_picker *picker, const struct mr_vector *input,
                        struct mr_selection selection);

/* MR_CHUNK_ROWS NULLs, which are not to be changed. */
struct mr_vector mr_null_vector(struct mr_type type);
/* The rows of `selection` in which `vector` is not NULL. They may be in `room`, as may the former.
 */
struct mr_selection mr_without_nulls(const struct mr_vector *vector, struct mr_selection selection,
                                     uint16_t room[MR_CHUNK_ROWS]);
/* Those in which `flags[row]` is `wanted`, likewise. */
struct mr_selection mr_select_flagged(const uint8_t *flags, uint8_t wanted,
                                      struct mr_selection selection, uint16_t room[MR_CHUNK_ROWS]);
/* The rows of `all` that are not in `part`, which holds no others. They are in `room`. */
struct mr_selection mr_select_others(struct mr_selection all, struct mr_selection part,
                                     uint16_t room[MR_CHUNK_ROWS]);

/* A builder for rows on their way out, which points to texts and does not copy them. */
struct mr_chunk_builder *mr_borrowing_builder(struct mr_arena *arena, mr_typed_columns columns);
mr_typed_columns mr_columns_joined(struct mr_arena *arena, mr_typed_columns first,
                                   mr_typed_columns second);
