/* How a table job's `where` compares a cell with a text in quotes: as periods, numbers or times of
 * day where the text is one, and else as bytes. */
#pragma once

#include "common/format/text/cell.h"

/* Ready to be compared with the cells of one file. */
struct mr_quoted {
    struct mr_slice text;
    bool is_ordered;                    /* the comparison is not = or != */
    bool is_number, is_period, is_time; /* 2023 is the first two, and the cell decides */
    struct mr_decimal number;
    struct mr_moment moment;
};

/* Borrows `text`. `against_dates` says that the other side is surely a date or a month. */
int mr_quoted_parse(const struct mr_layout *layout, const char *text, bool is_ordered,
                    bool against_dates, struct mr_quoted *quoted, struct mr_error *error);
/* Sets `order` to the sign of the cell less the quoted value, and returns MR_CELL_READ; or returns
 * MR_CELL_MISSING, and no comparison holds; or else fills the error. */
enum mr_cell_status mr_cell_compare(const struct mr_layout *layout, size_t column,
                                    struct mr_slice cell, const struct mr_quoted *quoted,
                                    int *order, struct mr_error *error);
