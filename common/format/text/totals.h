/* Knows a row of totals by its label, its shape and its place. Summing one would count every number
 * twice, yet Total is also a brand: the less sure the label, the more else must agree. */
#pragma once

#include "common/storage/layout.h"

enum mr_total_label {
    MR_NO_LABEL,
    MR_SUMMARY_LABEL, /* Average: only below a closing total */
    MR_LOOSE_LABEL,   /* North Total, or Colgate Total */
    MR_PLAIN_LABEL,   /* Total */
    MR_SURE_LABEL,    /* Grand total, 合计 */
};

/* What adding up a file's first rows has shown. */
enum mr_totals_evidence {
    MR_LOOSE_LABELS_ARE_TOTALS = 1,
    MR_PLAIN_LABELS_ARE_TOTALS = 2,
    MR_INNER_LABELS_ARE_DATA = 4, /* those that follow another filled cell */
    MR_BARE_ROW_IS_TOTAL = 8,
    MR_ROWS_START_WITH_WORDS = 16,   /* and the file's end is too far to add up to */
    MR_KEYED_LABELS_ARE_TOTALS = 32, /* plain ones, after a row's date or number */
};

/* Past those bits, the evidence holds how many columns of dates or numbers stand before the first
 * of words, as in a ledger. That is where such a table has its labels. */
enum { MR_LABEL_COLUMN_SHIFT = 8, MR_LABEL_COLUMN_MAX = 3 };

static inline size_t mr_label_column(const struct mr_layout *layout)
{
    return layout->totals_evidence >> MR_LABEL_COLUMN_SHIFT;
}

/* Every label of a total starts or ends with one of these. The list ends with NULL. */
struct mr_total_word {
    const char *text;
    enum mr_total_label alone, at_start, at_end;
};
extern const struct mr_total_word mr_total_words[];

/* Or any other character of three bytes. */
MR_INLINE bool mr_starts_ideograph(char byte)
{
    return (byte & 0xf0) == 0xe0;
}

/* What may stand round a label. The list ends with NULL. */
struct mr_emphasis {
    const char *opening, *closing;
};
extern const struct mr_emphasis mr_emphases[];

/* The label in a row's first filled cell. */
enum mr_total_label mr_row_label(mr_slices cells);
/* The label that follows the row's dates or numbers and has a number after it, as in
 * `2023-05-31,Subtotal,30`. It is sought from the layout's label column on. */
enum mr_total_label mr_row_keyed_label(const struct mr_layout *layout, mr_slices cells);
/* The surest in its later cells. */
enum mr_total_label mr_row_inner_label(mr_slices cells);

/* Its first cell is empty and it holds only numbers, as a spreadsheet's AutoSum leaves it. */
bool mr_row_is_bare(mr_slices cells);

/* Wherever it stands. */
bool mr_row_is_total(const struct mr_layout *layout, mr_slices cells);
/* Where no data follows it. */
bool mr_row_is_closing_total(const struct mr_layout *layout, mr_slices cells);
