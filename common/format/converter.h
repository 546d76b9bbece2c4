/* Turns a batch's cells of one column into a vector. Plain spellings are read in a tight loop, and
 * any other cell goes to the cell reader. */
#pragma once

#include "common/format/cell_reader.h"

struct mr_converter {
    struct mr_cell_reader reader;
    const struct mr_file_column *column;
    /* For the caller to fill: padded, and empty for NULL. Texts must be clean. Other cells need not
     * be, unless the layout has `nulls`. */
    struct mr_slice *cells;

    uint8_t *nulls;
    void *values;
    uint64_t *scales; /* of numbers as they were written; as wide as they, for vector code */
    struct mr_decimal *decimals; /* once some number has needed them */
    uint32_t scales_seen;        /* a bit for each, in any batch */
    struct mr_spellings spellings;
    size_t spelled_rows; /* that those have been shown */
    bool has_warned;
};

/* It borrows all that it is given, and lives in the scan's arena. */
void mr_converter_init(struct mr_converter *converter, struct mr_file_scan *scan,
                       const struct mr_file_column *column, const struct mr_layout *layout,
                       size_t place);
/* Converts as many cells as the scan's batch has rows, and marks the rows that are faulty. Texts
 * stay where they are. */
struct mr_vector mr_convert(struct mr_converter *converter);
