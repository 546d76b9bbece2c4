/* GROUP BY and DISTINCT, in bounded memory. Groups come out in no particular order. With no keys,
 * a whole or final aggregate gives exactly one row. */
#pragma once

#include "jobs/operators/operator.h"

/* For an aggregate of any phase. */
struct mr_operator *mr_aggregate_new(struct mr_operator_context *context,
                                     const struct mr_relation *aggregate, struct mr_operator *next);

/* Any aggregate can be split into a partial one, an exchange by its keys, and a final one. The two
 * have the keys and calls of the whole, and as `operands` the columns of its input.
 *
 * This gives the columns that pass between them: the keys, then states under ids above `*last_id`,
 * which it raises. They must arrive as they are, in this order. A partial aggregate never spills:
 * it may give a group many times. */
mr_typed_columns mr_aggregate_partial_columns(struct mr_arena *arena,
                                              const struct mr_relation *whole,
                                              mr_column_id *last_id);
