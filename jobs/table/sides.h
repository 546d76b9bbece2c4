/* Deals the shuffled rows of both sides of the job `join` to the join operator, and counts those
 * that find no match. */
#pragma once

#include "jobs/table/flow.h"

/* The columns of a row of either side. A line of the result is a left row's head and a right row's
 * tail. A right row's own head stands where the row has no match. */
enum mr_side_column {
    MR_SIDE_IS_LEFT,
    MR_SIDE_HEAD,
    MR_SIDE_TAIL,
    MR_SIDE_GROUP_NUMBER,
    MR_SIDE_ROW_NUMBER,
};

/* It takes whole groups. */
struct mr_operator *mr_join_of_sides_new(struct mr_task *task, struct mr_operator_context *context,
                                         const struct mr_relation *join, struct mr_operator *next);
