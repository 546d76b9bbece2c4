/* Random values and chunks, for the tests of columns and expressions. */
#pragma once

#include "common/column/builder.h"
#include "tests/unit/unit.h"

/* One of each kind that is not nested. */
extern const mr_types flat_types;

/* Often NULL, extreme, or equal to an earlier one. Numbers have up to `most_digits`. */
struct mr_scalar random_scalar(struct mr_type type, int most_digits);
/* Full of such values, with a random selection. */
struct mr_chunk random_chunk(mr_types types, size_t rows, int most_digits);
void assert_same_scalar(struct mr_type type, struct mr_scalar a, struct mr_scalar b);
const char *printed(struct mr_type type, struct mr_scalar value);
