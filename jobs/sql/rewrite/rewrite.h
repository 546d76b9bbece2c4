/* Turns a plan that is right into one that is also fast. Each rewrite is a file. It leaves every
 * tree with the rows that it gave before and, but for pruning, with the same columns.
 *
 * No rewrite looks at the cluster, and none shows a risky expression a row that it would not have
 * seen. So whether a query fails is the same everywhere. */
#pragma once

#include "common/expression/build.h"
#include "jobs/sql/plan.h"

/* Runs them all, in order. Afterwards every join has its keys, and every relation an estimate. */
int mr_rewrite(struct mr_plan *plan, struct mr_error *error);

/* Puts '1 day' and '24 hours' in one group. This alone changes rows, and is never left out. */
void mr_group_equal_intervals(struct mr_plan *plan);
/* (a AND b) OR (a AND c) becomes a AND (b OR c), so that `a` can be a join's key. */
void mr_factor_conditions(struct mr_plan *plan);
/* Moves conditions towards the scans. Outer and mark joins become plainer ones on the way. */
void mr_push_filters_down(struct mr_plan *plan);
/* Gives a sort the limit above it, and a window whose row numbers are cut off a limit per group. */
void mr_limit_sorts(struct mr_plan *plan);
/* Has a scan give `user.city` in place of all of `user`. */
void mr_read_nested_fields(struct mr_plan *plan);
/* Drops the columns, calls and shared plans that nothing reads. */
void mr_prune_columns(struct mr_plan *plan);
/* Sets the statistics of the scans' columns and filters. It reads samples if there is a join. */
int mr_sample_tables(struct mr_plan *plan, struct mr_error *error);
/* Joins first what gives the fewest rows. */
void mr_order_joins(struct mr_plan *plan);
/* Makes keys of the join's equalities. Its inputs then compute those that are expressions. */
void mr_find_join_keys(struct mr_plan *plan, struct mr_relation *join);
/* count(DISTINCT x) becomes a count of groups, which spreads over the cluster by x. */
void mr_split_distinct_aggregates(struct mr_plan *plan);
/* Reads a text file once where a query reads a few of its columns several times. */
void mr_share_scans(struct mr_plan *plan);

/* ---- Shared by the rewrites ---- */

bool mr_any_is_risky(mr_expressions expressions);
bool mr_reads_only(const struct mr_expression *expression, mr_typed_columns columns);
/* `=` or IS NOT DISTINCT FROM. */
bool mr_is_equality(const struct mr_expression *condition);
/* `=` of two columns. */
bool mr_equates_columns(const struct mr_expression *condition);
bool mr_expressions_hold(mr_expressions expressions, const struct mr_expression *expression);

/* Appends safe conditions on `columns` alone that follow from `known` and are not among those. */
void mr_derive_conditions(struct mr_arena *arena, mr_expressions known, mr_typed_columns columns,
                          mr_expressions *derived);
