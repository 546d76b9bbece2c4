/* Turns away rows that cannot be among the first N of their group, by the score of the first sort
 * key after the group's. It holds the others back, since later rows may yet displace them. */
#pragma once

#include "jobs/operators/operator.h"

/* Each group costs a score for each row of the limit, however few rows it has. */
#define MR_GROUP_FILTER_LIMIT_MAX 32

/* Takes and gives the columns of the sort's input, which has a key after its group's. Rows that
 * need no more thinning go to `shortcut`, and others to `next`, which alone it finishes. */
struct mr_operator *mr_group_filter_new(struct mr_operator_context *context,
                                        const struct mr_relation *sort,
                                        struct mr_operator *shortcut, struct mr_operator *next);
