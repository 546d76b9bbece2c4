/* Flattens subqueries into joins.
 *
 * A join is dependent if its right input names columns of its left: the outer columns. Taken at its
 * word, it would run that input once for each left row. The general method, from Neumann and
 * Kemper's "Unnesting Arbitrary Queries", runs it once for all. The distinct values of the outer
 * columns are the domain. It is joined to the leaves of the right input and carried up through each
 * relation, which then works on each value apart, and the join matches rows by those values.
 *
 * Most subqueries need no domain. Where outer columns appear only in conditions, and those can be
 * lifted to the top, they become the join's own.
 *
 * Joins are flattened from the innermost out. Columns of a query further out are constants until
 * its own turn comes. They appear only within expressions, never as a key or an argument.
 *
 * A domain may then come from rows that depend on such a column. If its subquery does not name that
 * column too, the domain is made of those rows for all of the column's values together. So nested
 * subqueries do not multiply each other's work. */
#pragma once

#include "jobs/operators/relation.h"

#define MR_DOMAIN_QUERIES_MAX 4 /* whose columns make up one domain */

struct mr_domain {
    struct mr_relation *rows;   /* the left input of a flattened join; a shared plan */
    struct mr_relation *values; /* the distinct ones of some of its columns; a shared plan too */
    size_t queries;             /* whose columns those are */
    bool stays_narrow;          /* in the flattening that is under way */
};

typedef MR_LIST(struct mr_domain) mr_domains;

/* A plan with the join's columns and rows, in which no input names a column of the other. A right
 * or full join must not be dependent. It may change the join's inputs, and takes new ids above
 * `*last_id`. `domains` are those of all earlier calls for the query. */
struct mr_relation *mr_decorrelate(struct mr_arena *arena, struct mr_relation *join,
                                   mr_column_id *last_id, mr_domains *domains);

bool mr_names_any(const struct mr_expression *expression, mr_typed_columns columns);
/* Every relation once, each after its inputs. */
mr_relations mr_plan_relations(struct mr_arena *arena, struct mr_relation *plan);
/* The columns that the plan names and none of its relations gives. */
mr_expressions mr_plan_outer_columns(struct mr_arena *arena, struct mr_relation *plan);
/* Applies mr_expression_rewrite to each expression that may name an outer column. */
void mr_plan_rewrite(struct mr_arena *arena, struct mr_relation *plan,
                     const struct mr_expression *(*replace)(void *context,
                                                            const struct mr_expression *node),
                     void *context);

/* One more use of a plan that is computed once. */
struct mr_relation *mr_plan_use(struct mr_arena *arena, struct mr_relation *plan,
                                mr_column_id *last_id);
/* Each of `a` IS NOT DISTINCT FROM the column at its place in `b`, after `conditions`. */
mr_expressions mr_same_values(struct mr_arena *arena, mr_expressions conditions, mr_typed_columns a,
                              mr_typed_columns b);
/* Adds the column `number`: row_number() over a window. */
struct mr_relation *mr_plan_number_rows(struct mr_arena *arena, struct mr_relation *input,
                                        mr_column_ids partition, mr_sort_keys order,
                                        mr_column_ids ties, struct mr_typed_column number);
