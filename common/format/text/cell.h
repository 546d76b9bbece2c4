/* What a cell of a text table means: the one place for the rules on padding, words for no value,
 * numbers, currencies and dates. A reader may take plain digits and ISO dates by itself, and comes
 * here for all else. */
#pragma once

#include "common/base/error.h"
#include "common/storage/layout.h"
#include "common/value/moment.h"
#include "common/value/number_text.h"

/* ---- Text ---- */

/* For each byte: 1 if cleaning may drop it from a cell's start, 2 if from its end. */
extern const unsigned char mr_cell_edges[256];

/* If not, and the layout has no `nulls`, mr_cell_clean would change nothing. */
MR_INLINE bool mr_cell_may_need_cleaning(struct mr_slice cell)
{
    return cell.size > 0 && ((mr_cell_edges[(unsigned char)cell.data[0]] & 1) |
                             (mr_cell_edges[(unsigned char)cell.data[cell.size - 1]] & 2)) != 0;
}

/* Takes a cell without its quotes, and returns the part that is its value: without padding, the
 * guard of ="0012" or its column's backtick, and empty if --null names it. The splitter's cells are
 * clean already. Everything below takes clean cells. */
struct mr_slice mr_cell_clean(const struct mr_layout *layout, size_t column, struct mr_slice cell);
/* Empty, or a word such as NA: no value where a number or a date is wanted. */
bool mr_cell_is_missing(struct mr_slice cell);
/* Digits that name a thing rather than count: after a leading zero or +, or more than 38. */
bool mr_cell_is_code(struct mr_slice cell);
/* As joins and distinct counts compare it: 17850.0 is 17850, but 007 and 1.10 stay. */
struct mr_slice mr_cell_as_key(const struct mr_layout *layout, size_t column, struct mr_slice cell);

/* ---- Numbers and dates ---- */

enum mr_cell_status {
    MR_CELL_READ,
    MR_CELL_MISSING,
    MR_CELL_INEXACT,   /* a number that only a double holds; it is in `nearest` */
    MR_CELL_MALFORMED, /* text, or a bad record where it must not be */
    MR_CELL_AMBIGUOUS, /* --decimal or --date-order decides, for every row: the job stops */
};

/* For a file whose layout is still unknown: with either decimal mark, and after any backtick. */
bool mr_cell_is_number(struct mr_slice cell);
bool mr_cell_is_date(struct mr_slice cell);

enum mr_cell_status mr_cell_read_number(const struct mr_layout *layout, size_t column,
                                        struct mr_slice cell, struct mr_amount *amount);
/* The moment is as it was written; the caller moves it to a zone. */
enum mr_cell_status mr_cell_read_moment(const struct mr_layout *layout, struct mr_slice cell,
                                        struct mr_moment *moment);
/* The same, where a year or a month will do. */
enum mr_cell_status mr_cell_read_period(const struct mr_layout *layout, struct mr_slice cell,
                                        struct mr_moment *moment);
/* On the clock of the layout's time zone, if it has one and the moment has an offset. */
struct mr_moment mr_moment_in_zone(const struct mr_layout *layout, struct mr_moment moment);

/* These say why a cell had this status, after its column and text, and return -1. The error is one
 * of usage, and so no bad record to be skipped, if the cell is ambiguous. */
int mr_cell_refuse_number(const struct mr_layout *layout, size_t column, struct mr_slice cell,
                          enum mr_cell_status status, struct mr_error *error);
int mr_cell_refuse_moment(const struct mr_layout *layout, size_t column, struct mr_slice cell,
                          enum mr_cell_status status, struct mr_error *error);

/* A column of numbers has one currency. `known` starts as the layout has it, and takes the first
 * that is found. Another one is an error of usage, unless the layout mixes them. */
int mr_cell_check_currency(const struct mr_layout *layout, size_t column, struct mr_slice cell,
                           mr_currency found, mr_currency *known, struct mr_error *error);

static inline mr_currency mr_layout_currency(const struct mr_layout *layout, size_t column)
{
    return column < layout->currencies.count ? (mr_currency)layout->currencies.items[column]
                                             : MR_NO_CURRENCY;
}
