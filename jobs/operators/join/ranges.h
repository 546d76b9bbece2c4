/* Spares a join with inequalities, such as `time BETWEEN opened AND closed`, from trying every
 * pair.
 *
 * It sorts each key's rows by a value that a condition bounds from above, and notes along them the
 * greatest so far of one that is bounded from below. Two binary searches then cut off the positions
 * that cannot match. The conditions still decide about those between. */
#pragma once

#include "jobs/operators/join/index.h"
#include "jobs/operators/join/plan.h"

/* They live as long as their arena. */
struct mr_join_ranges;

/* NULL if no condition is such a bound. */
struct mr_join_ranges *mr_join_ranges_new(struct mr_arena *arena, const struct mr_join_plan *plan,
                                          enum mr_join_side build_side);
/* The bytes that sorting this index will need: none while its keys have few rows each. */
size_t mr_join_ranges_size(const struct mr_join_index *index);
/* Orders the positions of a sealed index over `rows`, if that pays. */
void mr_join_ranges_sort(struct mr_join_ranges *ranges, struct mr_join_index *index,
                         struct mr_chunk_builder *rows);
void mr_join_ranges_narrow(struct mr_join_ranges *ranges, const struct mr_chunk *probe,
                           struct mr_candidate *candidates, size_t count);
