/* Gives its rows in the order of its keys, and ties in the order of the other columns that it
 * gives. With a limit it gives only the first rows of each group, and holds little more than those:
 * a top-N is a sort whose one group has no keys. */
#pragma once

#include "jobs/operators/operator.h"

struct mr_operator *mr_sort_new(struct mr_operator_context *context, const struct mr_relation *sort,
                                struct mr_operator *next);
