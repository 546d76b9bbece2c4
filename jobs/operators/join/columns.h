/* Makes chunks of some columns of a join's two inputs. Each is good until the next is made. */
#pragma once

#include "common/column/builder.h"
#include "jobs/operators/join/plan.h"

/* Rows of the two sides that go together. The probe side's are in rising order. */
struct mr_pairs {
    const struct mr_vector *vectors[2];
    uint32_t rows[2][MR_CHUNK_ROWS];
    size_t count;
};

/* It lives as long as its arena. */
struct mr_join_columns;

/* Each wanted column is of an input, or is the plan's mark. */
struct mr_join_columns *mr_join_columns_new(struct mr_arena *arena, const struct mr_join_plan *plan,
                                            mr_typed_columns wanted);
/* Row i is pair i. */
struct mr_chunk mr_join_columns_gather(struct mr_join_columns *columns,
                                       const struct mr_pairs *pairs);
/* The same rows under any numbers: where it can, it leaves the probe side's vectors as they are. */
struct mr_chunk mr_join_columns_of_pairs(struct mr_join_columns *columns,
                                         const struct mr_pairs *pairs,
                                         enum mr_join_side probe_side);
/* The rows of one side that the plan gives on their own, with NULL for the other side. `marks` is
 * indexed by the chunk's rows. */
struct mr_chunk mr_join_columns_of_side(struct mr_join_columns *columns, enum mr_join_side side,
                                        const struct mr_chunk *chunk, const uint8_t *marks);
