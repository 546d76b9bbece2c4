/* Reads a range of one file as batches of lines, or of the values that a query wants. */
#pragma once

#include "common/format/text/rows.h"
#include "common/table/batch.h"
#include "common/table/request.h"

struct mr_reader {
    /* Set these after opening. `reject` hears of each bad record, and returns -1 to stop. */
    int (*reject)(void *owner, uint64_t line, const char *cause);
    void *owner;
    bool stays_in_range; /* drop a last record that goes on past the range, rather than follow it */

    struct mr_batch batch;
    uint64_t records, missing_values, dropped_totals;
    uint64_t failed_line; /* of the error that stopped the reader, or 0 */
    struct mr_line_buffer line_buffer;
    struct mr_splitter splitter;

    const struct mr_request *query;
    const struct mr_bound_request *bound;
    size_t capacity;
    uint64_t skip_lines;
    struct mr_row_judge judge;
    struct mr_row row;
    bool is_valid_text, is_quote_open;
    struct mr_buffer *computed, *scratch;
};

/* The reader borrows all that it is given, and lives as long as `arena`. */
int mr_reader_open(struct mr_arena *arena, const struct mr_stored_file *file, struct mr_range range,
                   const struct mr_request *query, const struct mr_bound_request *bound,
                   struct mr_reader *reader, struct mr_error *error);
/* 1 with a batch, which may be empty, or 0 at the end. If `reject` stops it, `error` is not set. */
int mr_reader_next(struct mr_reader *reader, struct mr_error *error);
