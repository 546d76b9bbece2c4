/* A join whose build side has outgrown its memory: both sides go to disk, and are joined from
 * there. Functions return as an operator's `push` does. */
#pragma once

#include "jobs/operators/join/plan.h"

/* It lives as long as its arena, as must the plan. */
struct mr_spilled_join;

/* Its rows go to the next operator of `owner`. */
struct mr_spilled_join *mr_spilled_join_new(struct mr_arena *arena, struct mr_operator *owner,
                                            const struct mr_join_plan *plan);
/* Add all rows of one side and end it, then do so with the other. */
int mr_spilled_join_add(struct mr_spilled_join *join, enum mr_join_side side,
                        const struct mr_chunk *chunk);
int mr_spilled_join_end_side(struct mr_spilled_join *join, enum mr_join_side side);
int mr_spilled_join_run(struct mr_spilled_join *join);
