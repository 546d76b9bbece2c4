/* Inner joins that stand together, taken apart into their inputs and the tests between those, so
 * that they can be put together in any order. */
#pragma once

#include "jobs/sql/plan.h"

/* What must hold of the joined rows: a condition, or a match or none in a semi or an anti join. */
struct mr_join_test {
    const struct mr_expression *condition;
    struct mr_relation *join;
    mr_numbers inputs; /* of the graph, whose columns it reads */
    bool is_risky, is_applied;
};

struct mr_join_graph {
    mr_relations inputs;
    MR_LIST(struct mr_join_test) tests; /* each after those that came before it in the plan */
    /* Columns that are equal in every joined row. Their equalities are not among the tests. */
    MR_LIST(mr_typed_columns) classes;
    /* The projections between the joins are put off: these columns stand for these values. */
    mr_typed_columns computed;
    mr_expressions values;
};

/* Whether a graph starts at this relation. */
bool mr_starts_join_graph(const struct mr_relation *relation);
struct mr_join_graph mr_join_graph_of(struct mr_arena *arena, struct mr_relation *top);
/* Which of the graph's inputs gives the column, or MR_NO_PLACE. */
size_t mr_join_graph_input_of(const struct mr_join_graph *graph, mr_column_id column);
