/* Adds the results of window calls to each row. It sorts its input, which must hold whole
 * partitions, and gives the rows in that order. A partition may be larger than the memory. */
#pragma once

#include "jobs/operators/operator.h"

struct mr_operator *mr_window_new(struct mr_operator_context *context,
                                  const struct mr_relation *window, struct mr_operator *next);
