/* How one file's text is laid out. Plan settles it; a job's output carries it in its manifest. */
#pragma once

#include "common/base/memory.h"
#include "common/value/date.h"

#define MR_COLUMNS_MAX 4096

/* In place of '.' or ',': a number is read only if both marks cannot give it different values. */
#define MR_MARK_UNSETTLED '?'

/* In place of a type, for cells that a job passed on unread: theirs is guessed, as in any file. */
#define MR_TYPE_UNRECORDED ""

enum mr_output_form {
    MR_AS_WRITTEN, /* a job's own text: tab-separated, or lines as its input had them */
    MR_AS_TSV,
    MR_AS_CSV,
    MR_AS_JSONL,
    MR_AS_PARQUET,
    /* No part has one of these. */
    MR_AS_SPREADSHEET_CSV,
    MR_AS_XLSX,
    MR_AS_HTML,
};

/* Of the forms that parts may have. It ends with NULL. */
extern const char *const mr_form_names[];

/* A new field needs a row in schemas.c. */
struct mr_layout {
    const char *encoding; /* NULL for UTF-8 */
    uint64_t skip_lines;  /* titles and the header */
    bool is_exact;        /* we wrote it: spaces, blank rows and a BOM are data */

    uint64_t width;        /* in columns; 0 for plain lines */
    mr_texts names;        /* none, or one for each column */
    mr_texts types;        /* none, or each column's, where a job wrote the file */
    const char *separator; /* or else */
    const char *pattern;
    bool quotes;
    const char *header; /* the row as it was written, or NULL */
    const char *marks;  /* the decimal mark: one for all columns, or one for each */
    enum mr_date_order date_order;
    bool keeps_totals; /* a row that looks like one of totals is data */
    bool drops_totals; /* it is passed over; with neither, it is a bad record */

    const char *escape;       /* one byte that stands before a quote inside quotes, or NULL */
    const char *backticks;    /* for each column, ` if one stands before its cells; or NULL */
    const char *time_zone;    /* to which times with an offset are moved, or NULL */
    mr_texts nulls;           /* cells that are read as empty */
    mr_numbers currencies;    /* none, or each column's mr_currency as the first rows show it */
    uint64_t skip_footer;     /* in rows */
    bool keeps_padding;       /* white space round a cell is part of it */
    bool pads_rows;           /* a short row's last cells are empty */
    bool mixes_currencies;    /* a column may hold several */
    bool doubts_quotes;       /* a quote that spans what look like whole rows stops the job */
    bool is_mark_known;       /* the user or the data said so; it is not merely the default */
    uint64_t totals_evidence; /* what the first rows show: bits of mr_totals_evidence */
    const char *sheet;        /* of a workbook, or "" for its only one; NULL for text */

    /* Only a whole result has these two. */
    enum mr_output_form form; /* of its parts; never MR_AS_TSV, which is as written */
    mr_texts partitioned_by;  /* the columns that its folders give, and its parts lack */
};

static inline const char *mr_layout_recorded_type(const struct mr_layout *layout, size_t column)
{
    return column < layout->types.count ? layout->types.items[column] : MR_TYPE_UNRECORDED;
}

static inline bool mr_layout_records_type(const struct mr_layout *layout, size_t column)
{
    return mr_layout_recorded_type(layout, column)[0] != '\0';
}

static inline char mr_layout_mark(const struct mr_layout *layout, size_t column)
{
    return layout->marks[layout->marks[1] != '\0' ? column : 0];
}
