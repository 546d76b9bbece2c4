/* A file's first rows, cut with one separator, and what can be seen in them. */
#pragma once

#include "common/format/text/cell.h"
#include "common/format/text/line_buffer.h"

struct mr_sample_row {
    mr_slices cells;
    size_t used, filled; /* cells up to the last that is not empty; cells that are not empty */
    struct mr_slice text;
    uint64_t line, last_line;
    bool is_rule, starts_with_hash;
};

struct mr_sample {
    MR_LIST(struct mr_sample_row) rows; /* without blank and faulty ones */
    size_t faulty;
    bool has_last_row; /* of the file */
    bool is_too_wide;  /* some row is past the limit on columns */
};

/* The first lines of the file, after `layout->skip_lines`. Empty if it has nothing but blanks. */
int mr_sample_load(struct mr_arena *arena, const struct mr_stored_file *file,
                   const struct mr_layout *layout, struct mr_slice *text, struct mr_error *error);
int mr_sample_cut(struct mr_arena *arena, struct mr_slice text, const struct mr_layout *layout,
                  struct mr_sample *sample, struct mr_error *error);
/* The most common number of cells in a row. */
size_t mr_sample_width(const struct mr_sample *sample);

static inline bool mr_row_fits(const struct mr_sample_row *row, size_t width)
{
    return row->cells.count >= width && row->used <= width;
}

bool mr_cell_is_number_or_date(struct mr_slice cell);
bool mr_row_holds_number(const struct mr_sample_row *row);
