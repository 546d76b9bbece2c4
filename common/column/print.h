/* Values as users see them. */
#pragma once

#include "common/column/vector.h"

/* Appends nothing for NULL, and a text as it is. A number has no trailing zeros; a quotient is
 * rounded to 6 places, or below 0.0001 to 6 digits. A double has the fewest digits that read back
 * as itself. A timestamp is 2023-05-12 08:30:00, with a fraction only if it has one. */
void mr_print_scalar(struct mr_buffer *into, struct mr_type type, struct mr_scalar value);
void mr_print_cell(struct mr_buffer *into, struct mr_type type, const struct mr_vector *vector,
                   size_t row);
/* As it stands within a nested value. What JSON lacks (dates, NaN) is its printed form in quotes.
 */
void mr_print_json(struct mr_buffer *into, struct mr_type type, struct mr_scalar value);
void mr_print_json_string(struct mr_buffer *into, struct mr_slice text);

/* A quotient as it is printed. */
struct mr_decimal mr_quotient_shown(struct mr_decimal quotient);
void mr_print_decimal(struct mr_buffer *into, struct mr_decimal number);
void mr_print_double(struct mr_buffer *into, double number);
void mr_print_date(struct mr_buffer *into, int64_t days);
void mr_print_timestamp(struct mr_buffer *into, int64_t microseconds);
void mr_print_interval(struct mr_buffer *into, struct mr_interval interval);
