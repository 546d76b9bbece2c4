/* Turns the JSON values of one field into a vector. A nested value is rewritten in the one form
 * that its type gives it, so that equal values are equal bytes. */
#pragma once

#include "common/format/converter.h"

struct mr_json_column;

/* `values` are those of the column's field in each batch. It lives in the scan's arena. */
struct mr_json_column *mr_json_column_new(struct mr_file_scan *scan,
                                          const struct mr_file_column *wanted,
                                          const struct mr_slice *values);
/* Marks the rows that are faulty. Texts last until the next call. */
struct mr_vector mr_json_column_read(struct mr_json_column *column);
