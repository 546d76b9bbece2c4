/* A join whose build side is in memory. Add that side's rows, seal, probe with the other side's,
 * and conclude. Functions that give rows return as an operator's `push` does. */
#pragma once

#include "common/column/builder.h"
#include "jobs/operators/join/plan.h"

/* It lives as long as its arena, as must the plan. */
struct mr_join_table;

/* Its rows go to the next operator of `owner`. */
struct mr_join_table *mr_join_table_new(struct mr_arena *arena, struct mr_operator *owner,
                                        const struct mr_join_plan *plan,
                                        enum mr_join_side build_side);
/* Always takes the rows. Returns whether the budget allows for all that it now holds. */
bool mr_join_table_add(struct mr_join_table *table, const struct mr_chunk *chunk);
/* Those of the added rows that can matter. */
struct mr_chunk_builder *mr_join_table_rows(const struct mr_join_table *table);
void mr_join_table_seal(struct mr_join_table *table);
int mr_join_table_probe(struct mr_join_table *table, const struct mr_chunk *chunk);
/* Whether more probing could change nothing. */
bool mr_join_table_is_settled(const struct mr_join_table *table);
/* Gives the built rows that the join gives on their own. */
int mr_join_table_conclude(struct mr_join_table *table);
