/* The parameters `key_fields` and `order_by`, which make a secondary sort in the plain dialect. */
#pragma once

#include "jobs/stream/dialect.h"

/* Each item of `order_by` is FIELD [numeric] [desc]. */
int mr_ordering_apply(struct mr_arena *arena, uint64_t key_fields, mr_texts order_by,
                      struct mr_dialect *dialect, struct mr_error *error);
