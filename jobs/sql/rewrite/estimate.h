/* How many rows and bytes relations give. Only speed rests on these guesses. */
#pragma once

#include "jobs/sql/plan.h"

#define MR_SIZE_OF_A_ROW 8 /* what moving and hashing a row costs besides its bytes */
#define MR_USUAL_WIDTH 3   /* of a number or a date in a block */

/* Sets the relation's `rows`, and the statistics of its new columns, from those of its inputs. A
 * scan and an exchange keep theirs. */
void mr_estimate(struct mr_plan *plan, struct mr_relation *relation);
void mr_estimate_plan(struct mr_plan *plan);

/* Among how many values the keys are spread: 1 in so many pairs of rows agree in them. */
double mr_key_domain(struct mr_plan *plan, mr_join_keys keys);
/* The share of rows for which a condition holds, by its form alone. */
double mr_guess_selectivity(const struct mr_expression *condition);
double mr_row_width(struct mr_plan *plan, mr_typed_columns columns);

static inline double mr_estimated_bytes(struct mr_plan *plan, const struct mr_relation *relation)
{
    return relation->rows * mr_row_width(plan, relation->columns);
}
