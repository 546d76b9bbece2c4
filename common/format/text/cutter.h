/* Cuts a range of a text file into batches of rows, and gives the wanted cells column by column.
 *
 * Plain rows are cut by an index of many at once. Any other row, and any that might not be data,
 * goes to the splitter and the judge, whose verdict is the only one that counts. */
#pragma once

#include "common/column/text_pool.h"
#include "common/format/file_format.h"
#include "common/format/text/row_index.h"
#include "common/format/text/rows.h"

struct mr_cut_column {
    size_t place;           /* in the layout */
    struct mr_slice *cells; /* by row: clean and padded, and empty in a row that is no data */
    bool takes_unclean;     /* but for --null, its reader cleans the cells that it cannot read */
};

typedef MR_LIST(struct mr_cut_column) mr_cut_columns;

struct mr_cutter {
    struct mr_file_scan *scan;
    const struct mr_layout *layout;
    mr_cut_columns columns;
    struct mr_line_buffer line_buffer;
    struct mr_splitter splitter; /* it keeps the place and the count of lines, for both ways */
    struct mr_row_judge judge;
    uint64_t skip_lines;
    bool is_quote_open;
    struct mr_text_pool unquoted;

    struct mr_row_index *index; /* NULL if no row of the layout is plain */
    /* The bytes with which a first cell, as it is written, must start or end to need a closer look.
     */
    unsigned char doubtful_edges[256];
    const char *indexed_text;
    size_t next_row;    /* of the index */
    bool is_valid_text; /* all its rows are UTF-8 */
};

/* The cutter borrows the scan and the columns, and lives in the scan's arena. */
int mr_cutter_open(struct mr_file_scan *scan, mr_cut_columns columns, struct mr_cutter *cutter,
                   struct mr_error *error);
/* 1 with the scan's next batch, but for its vectors, or 0 at the end. */
int mr_cutter_next(struct mr_cutter *cutter, struct mr_error *error);
