/* Cuts whole lines of text into rows, and rows into cells. */
#pragma once

#include "common/storage/layout.h"
#include "common/text/pattern.h"
#include "common/text/scanner.h"

enum mr_row_status {
    MR_ROW_READ,
    MR_ROW_FAULTY, /* the error says why; one line was passed over */
    MR_ROW_OPEN,   /* the text ends inside quotes; nothing was passed over */
};

struct mr_splitter {
    /* The last row. Its cells are padded, and clean as cell.h has it. */
    struct mr_slice row; /* as written, without its line end */
    struct mr_slice *cells;
    size_t count;
    bool spans_lines;
    uint64_t lines; /* passed over so far */

    const struct mr_layout *layout;
    const char *at, *end;
    struct mr_scanner scanner;
    struct mr_slice separator;
    struct mr_pattern *pattern;
    bool quotes, trims;
    bool has_met_wide_row; /* one past the limit on columns */
    struct mr_buffer *unquoted;
};

/* The splitter borrows the layout. If that has no separator and no pattern, only lines can be
 * taken. */
int mr_splitter_open(struct mr_arena *arena, const struct mr_layout *layout,
                     struct mr_splitter *splitter, struct mr_error *error);
/* `text` is padded and ends with a line end. Cells stay good until the next start. */
void mr_splitter_start(struct mr_splitter *splitter, struct mr_slice text);
/* Moves on to a row's start. The caller adds to `lines`. */
void mr_splitter_seek(struct mr_splitter *splitter, const char *at);
/* Both need text that is left. */
void mr_splitter_take_line(struct mr_splitter *splitter);
enum mr_row_status mr_splitter_take_row(struct mr_splitter *splitter, struct mr_error *error);

/* Of a row whose cells are all empty: false if --null made them so. */
bool mr_splitter_row_is_blank(const struct mr_splitter *splitter);
/* For an error about the quotes of this row: the option that may mend it. */
const char *mr_advice_on_quotes(const struct mr_layout *layout, struct mr_slice row);

static inline size_t mr_splitter_left(const struct mr_splitter *splitter)
{
    return (size_t)(splitter->end - splitter->at);
}

/* The number of cells up to the last that is not empty. */
MR_INLINE size_t mr_cells_used(const struct mr_slice *cells, size_t count)
{
    while (count > 0 && cells[count - 1].size == 0)
        count--;
    return count;
}
