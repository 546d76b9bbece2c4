/* Rows as a job gets them. All texts are padded, and borrowed until the job's map returns. */
#pragma once

#include "common/value/decimal.h"

struct mr_value {
    struct mr_slice text;     /* wanted as text, or a column wanted as a number: as it was typed */
    struct mr_decimal number; /* wanted as a number. Its scale may be more than was typed */
    bool is_missing;          /* a cell that a number or a date needs is empty */
};

struct mr_batch {
    size_t count, width;
    size_t input;            /* which of the job's inputs the rows are from */
    struct mr_value *values; /* `width` for each row */
    /* Each row as it was written; its line end follows it. A table that is not text has them only
     * if its request `keeps_lines`. */
    const struct mr_slice *lines;
    const uint64_t *line_numbers; /* within the range that is being read, from 1 */
    /* If the request `wants_chunks`, this stands for `values` and `lines`: a vector for each value.
     * `line_numbers` then go by its row numbers. */
    const struct mr_chunk *chunk;
};

static inline const struct mr_value *mr_batch_row(const struct mr_batch *batch, size_t row)
{
    return batch->values + row * batch->width;
}
