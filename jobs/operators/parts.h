/* A join, an unnest or a window can give one long text in every row of a chunk, at no cost to
 * itself. Whatever copies those rows would hold the text as often, so they go on in parts. */
#pragma once

#include "jobs/operators/operator.h"

/* How many of the selected rows from the `first` on make a part. At least one, if any is left. */
size_t mr_part_length(const struct mr_chunk *chunk, size_t first);
/* As mr_push_on. */
int mr_push_in_parts(struct mr_operator *self, struct mr_chunk chunk);
