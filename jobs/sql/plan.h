/* A query's plan, from the binder until its last stage is cut off. */
#pragma once

#include "jobs/operators/coder.h"

#define MR_PLAN_TABLES_MAX 256 /* reads of tables, in one query */
#define MR_PLAN_DEPTH_MAX 2000 /* of relations above each other */

/* What the planner does only for speed. Each can be switched off, and changes no result. */
enum mr_optimization {
    MR_PUSHDOWN,
    MR_FACTORING,
    MR_JOIN_ORDER,
    MR_PRUNING,
    MR_GROUP_LIMIT,
    MR_SPLIT_DISTINCT,
    MR_SHARED_SCANS,
    MR_BLOOM_FILTERS,
    MR_PARTIALS,
    MR_REUSE,
    MR_SKEW_SPLITTING,
    MR_OPTIMIZATION_COUNT,
};

/* Choices that the user may take from the planner. Zeroed, it leaves them all. */
struct mr_strategy {
    enum { MR_ANY_JOIN, MR_BROADCAST_JOIN, MR_PARTITIONED_JOIN, MR_SKEWED_JOIN } join;
    enum { MR_BUILD_EITHER, MR_BUILD_LEFT, MR_BUILD_RIGHT } build;
    enum { MR_FEWEST_STAGES, MR_MANY_STAGES } stages;
    bool is_off[MR_OPTIMIZATION_COUNT];
};

struct mr_column_statistics {
    const char *name;  /* for EXPLAIN; may be NULL */
    double distinct;   /* values, before any filter; 0 if it is not known */
    double table_rows; /* of the table or the aggregate that it comes from */
    double width;      /* in bytes; 0 if it is not known */
};

struct mr_plan {
    struct mr_arena *arena;
    const struct mr_strategy *strategy;
    /* The plans that are shared, each before those that use it, and last the query's own. Each is
     * a tree. One that is no longer used is NULL. */
    mr_relations trees;
    mr_column_id last_id;
    MR_LIST(struct mr_column_statistics) statistics; /* by id */
};

/* Takes over the binder's relations. It refuses a plan that is past the limits. */
int mr_plan_open(struct mr_plan *plan, struct mr_relation *root, struct mr_error *error);
/* Returns -1, for a query that has too many. */
int mr_refuse_tables(struct mr_error *error);
void mr_code_plan(struct mr_coder *coder, struct mr_plan *plan);

static inline struct mr_relation *mr_plan_root(const struct mr_plan *plan)
{
    return plan->trees.items[plan->trees.count - 1];
}

static inline bool mr_plan_uses(const struct mr_plan *plan, enum mr_optimization optimization)
{
    return !plan->strategy->is_off[optimization];
}

/* mr_relation_walk for each tree in turn. */
void mr_plan_walk(struct mr_plan *plan, void (*visit)(void *context, struct mr_relation *relation),
                  void *context);
/* The result is good until the next call. */
struct mr_column_statistics *mr_statistics_of(struct mr_plan *plan, mr_column_id id);
/* A relation with no rows. */
struct mr_relation *mr_empty_relation(struct mr_arena *arena, mr_typed_columns columns);
