/* Turns a batch's cells of one column into a vector. Plain spellings are read in a tight loop, and
 * any other cell goes to the cell reader. */
#pragma once

#include "common/format/cell_reader.h"

struct mr_converter {
    struct mr_cell_reader reader;
    const struct mr_file_column *column;
    struct mr_slice *cells; /* for the caller to fill: clean and padded; empty for NULL */

    uint8_t *nulls, *scales;
    void *values;
    struct mr_decimal *decimals; /* once some number has needed them */
    uint32_t scales_seen;        /* a bit for each, in any batch */
    struct mr_spellings spellings;
    bool has_warned;
};

/* It borrows all that it is given, and lives in the scan's arena. */
void mr_converter_init(struct mr_converter *converter, struct mr_file_scan *scan,
                       const struct mr_file_column *column, const struct mr_layout *layout,
                       size_t place);
/* Converts as many cells as the scan's batch has rows, and marks the rows that are faulty. Texts
 * stay where they are. */
struct mr_vector mr_convert(struct mr_converter *converter);
