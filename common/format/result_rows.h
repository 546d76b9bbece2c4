/* Reads the rows of a job's result, whatever its form, with its columns in their own order. */
#pragma once

#include "common/format/scan.h"
#include "common/storage/manifest.h"

enum mr_cell_reading {
    MR_CELLS_AS_SPELT, /* those of delimited parts are text; other parts have their types */
    MR_CELLS_TYPED,    /* types that the result does not record take a pass to find */
};

struct mr_result_rows {
    mr_columns columns;
    struct mr_scan_request request;
    struct mr_table_split split;
};

/* The result must have columns. `parts` are all of the manifest's, or some. The rows borrow both,
 * and live as long as `arena`. */
int mr_result_rows_open(struct mr_arena *arena, const struct mr_manifest *manifest,
                        mr_stored_files parts, enum mr_cell_reading reading,
                        struct mr_result_rows *rows, struct mr_error *error);
/* One pass over the rows. `visit` returns 0 to go on; anything else ends the pass, and is returned.
 */
int mr_result_rows_visit(const struct mr_result_rows *rows,
                         int (*visit)(void *owner, const struct mr_chunk *chunk), void *owner,
                         struct mr_error *error);
/* The same, with whole rows of padded, tab-separated text. */
int mr_result_rows_visit_text(const struct mr_result_rows *rows,
                              int (*visit)(void *owner, struct mr_slice text), void *owner,
                              struct mr_error *error);
