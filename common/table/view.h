/* A range of one file as the batches that a job's map gets: the rows of a scan that pass `where`,
 * with the wanted values, or else plain lines. A bad record is met after all rows before it. */
#pragma once

#include "common/format/scan.h"
#include "common/table/batch.h"
#include "common/table/request.h"

struct mr_view_source {
    const struct mr_request *request;
    const struct mr_bound_request *model;
    struct mr_table_file file;
    struct mr_range range;
    bool is_sampling;                 /* as in struct mr_scan_request */
    struct mr_scan_listener listener; /* it must have `reject` and `progress` */
};

struct mr_row_view {
    /* 1 with a batch of at least one row, or 0 at the end. If the listener stops it, `error` is
     * left alone. */
    int (*next)(struct mr_row_view *view, struct mr_error *error);
    struct mr_batch batch;
    uint64_t first_line, batch_bytes; /* of the text that was last read, which holds the batch */

    struct mr_extent extent;
    uint64_t records, missing_values; /* the records do not count the bad ones */
    uint64_t failed_line;             /* of the error that stopped it, or 0 */
    bool has_misfit; /* that error is a wrong guess of the plan, which a survey would mend */
};

/* A view borrows `source`, and lives as long as `arena`. These return NULL on failure. */
struct mr_row_view *mr_table_view_open(struct mr_arena *arena, const struct mr_view_source *source,
                                       struct mr_error *error);
struct mr_row_view *mr_line_view_open(struct mr_arena *arena, const struct mr_view_source *source,
                                      struct mr_error *error);

/* Few enough that a batch stays in the processor's cache while a job goes through it. */
#define MR_BATCH_ROWS 128
