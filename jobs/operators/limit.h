/* Passes over `offset` rows and gives the next `count`, in the order of its input. A count of
 * MR_NO_LIMIT is no limit. */
#pragma once

#include "jobs/operators/operator.h"

struct mr_operator *mr_limit_new(struct mr_operator_context *context,
                                 const struct mr_relation *limit, struct mr_operator *next);
