/* Passes over `offset` rows and gives the next `count`, in the order of its input. A count of
 * MR_NO_LIMIT is no limit. */
#pragma once

#include "jobs/operators/operator.h"

struct mr_operator *mr_limit_new(struct mr_operator_context *context,
                                 const struct mr_relation *limit, struct mr_operator *next);

/* For an operator that has failed on a chunk and given nothing of it: pushes it the rows one by
 * one, so that a row fails only if a limit still wants it. Returns as `push` does. */
int mr_retry_by_rows(struct mr_operator *self, const struct mr_chunk *chunk);
