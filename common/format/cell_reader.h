/* Reads one cell as a value of its column's type, by the full rules.
 *
 * Where the type was guessed, a cell must be of that type by itself, and is otherwise a misfit.
 * Where it was declared, any cell that can be read so will do, and another is a bad record. */
#pragma once

#include "common/format/file_format.h"

struct mr_cell_reader {
    struct mr_file_scan *scan;
    const struct mr_layout *layout;
    size_t place; /* of the column in the layout */
    bool is_declared;
    mr_currency currency;
    bool is_as_printed; /* we wrote the cell, as a value of its type */
    bool takes_nearest; /* for a number that is not exact, also where the plan could still change */
};

/* Borrows the scan and the layout. */
struct mr_cell_reader mr_cell_reader_of(struct mr_file_scan *scan,
                                        const struct mr_file_column *column,
                                        const struct mr_layout *layout, size_t place);
/* The cell is clean and padded, and the type is neither text nor nested. A cell that does not fit
 * gives NULL, and marks `row` of the scan's batch as faulty. */
struct mr_scalar mr_read_cell(struct mr_cell_reader *reader, struct mr_type type,
                              struct mr_slice cell, size_t row);
/* Marks the row, for a value that is not of the type. */
void mr_refuse_cell(struct mr_cell_reader *reader, struct mr_type type, struct mr_slice cell,
                    size_t row);
