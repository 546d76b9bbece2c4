/* A table job as operators on the two sides of one shuffle.
 *
 *     an input's values -> map's relation -> shuffle -> reduce's relation -> lines of output
 *
 * The shuffle is the engine's sorted one, with keys of text, so a row reaches the part that Hadoop
 * would give it, each part is in the order of its keys, and `mrctl pipe` can run either half.
 *
 * A job's state starts with a flow. Its `setup` asks for values, its `describe` makes the
 * relations, and the functions at the end of this file are its others. */
#pragma once

#include "common/table/cell_functions.h"
#include "jobs/job.h"
#include "jobs/operators/operator.h"

/* How many of the leading columns of a map's rows do what. Each count includes those before it. */
struct mr_shuffle {
    size_t partition_keys; /* pick the reducer. They are text, in which NULL is empty */
    size_t group_keys;     /* make a group, to which the setup's limit applies */
    size_t sort_keys;      /* order a group; rows that agree in them keep the input's order */
    size_t descending_key; /* which of those runs from the largest, from 1; or 0 */
    /* In place of the group's keys, the reduce gets two numbers after the other columns. */
    bool numbers_rows;
};

/* Both rise in the shuffle's order. */
enum mr_shuffled_number { MR_GROUP_NUMBER, MR_ROW_NUMBER, MR_SHUFFLED_NUMBERS };

struct mr_flow {
    struct mr_expression_builder builder;
    mr_column_id last_id;
    mr_texts subjects; /* what each span stands for, by its `begin`: an overflow is told of it */

    /* Chains of filters, projections, aggregates and sorts. The maps' give columns of the same
     * types, and the reduce's one column: the line. */
    struct mr_relation *maps[2], *reduce;
    struct mr_shuffle shuffle;
    /* The reduce's operators are started anew every few thousand rows, between two groups, so they
     * hold little. This keeps them for all groups. */
    bool spans_groups;
    bool reduces_no_rows; /* the first reducer runs its operators even if it has none */
    /* Makes the operator of a join at the foot of the reduce's chain, which takes the shuffle's
     * rows. */
    struct mr_operator *(*open_join)(struct mr_task *task, struct mr_operator_context *context,
                                     const struct mr_relation *join, struct mr_operator *next);

    struct mr_flow_task *running;
};

/* For `setup`. */
void mr_flow_open(struct mr_flow *flow, struct mr_setup *setup);

/* ---- For `describe` ---- */

/* A leaf that has a column for each of the input's values. */
struct mr_relation *mr_flow_values(struct mr_flow *flow, const struct mr_input *input);
/* A leaf of the rows that have crossed the shuffle, once the first map and the shuffle are set. */
struct mr_relation *mr_flow_shuffled(struct mr_flow *flow);
struct mr_typed_column mr_flow_new_column(struct mr_flow *flow, struct mr_type type);
const struct mr_expression *mr_flow_column(struct mr_flow *flow, const struct mr_relation *relation,
                                           size_t place);
/* Appends the expressions of so many of its columns. */
void mr_flow_add_columns(struct mr_flow *flow, const struct mr_relation *relation, size_t first,
                         size_t count, mr_expressions *into);
struct mr_relation *mr_flow_project(struct mr_flow *flow, struct mr_relation *input,
                                    mr_expressions values);
struct mr_relation *mr_flow_without_nulls(struct mr_flow *flow, struct mr_relation *input,
                                          size_t place);
/* Gives only the last column, in the ascending order of the others. */
struct mr_relation *mr_flow_sort(struct mr_flow *flow, struct mr_relation *input);

/* ---- The job's functions ---- */

int mr_flow_map(void *state, const struct mr_batch *batch, struct mr_task *task);
int mr_flow_finish_map(void *state, struct mr_task *task);
int mr_flow_reduce(void *state, struct mr_group *group, struct mr_task *task);
int mr_flow_finish(void *state, struct mr_task *task);
