/* Numbers and strings as Java reads, prints and orders them. */
#pragma once

#include "common/base/buffer.h"

/* Double.parseDouble. */
bool mr_java_double_parse(const char *text, double *number);
/* Double.toString: the fewest digits that read back, as 3.0 or 1.0E7. */
void mr_java_double_print(struct mr_buffer *into, double number);
/* Text.toString: appends the text with U+FFFD for each sequence that is not UTF-8. */
void mr_java_decode(struct mr_buffer *into, struct mr_slice text);
/* String.compareTo, of UTF-8 texts: -1, 0 or 1. */
int mr_java_string_compare(struct mr_slice a, struct mr_slice b);
