/* Reads one split of a table as chunks of the wanted columns, in the order of the input.
 *
 * A scan gives all rows before a bad record or a misfit first, and meets that one only when it is
 * asked for more. So what a LIMIT sees does not depend on where chunks end. */
#pragma once

#include "common/base/budget.h"
#include "common/format/table.h"

enum mr_column_reading {
    MR_READ_TYPED,  /* with the table's type */
    MR_READ_TEXT,   /* as it was typed, or else as it prints. Empty text is not NULL */
    MR_READ_NUMBER, /* a cell that is no number is a bad record. Exact, unless some cell cannot be
                     */
};

struct mr_scan_column {
    size_t field;  /* which of the table's columns */
    mr_texts path; /* a field of that struct, a field of that field, and so on; often none */
    enum mr_column_reading reading;
    mr_column_id id; /* by which filters name it */
    bool is_key;     /* of a group or a join: warn of two spellings of one number */
};

typedef MR_LIST(struct mr_scan_column) mr_scan_columns;

/* Who is told what a scan meets. Lines count from 1 within the range, and 0 is none. */
struct mr_scan_listener {
    /* Returns -1 to stop the scan, which then leaves its error alone. */
    int (*reject)(void *owner, const char *path, uint64_t line, const char *cause);
    void (*warn)(void *owner, const char *path, uint64_t line, const char *text);
    void (*count)(void *owner, const char *counter, uint64_t amount);
    void (*progress)(void *owner);
    void *owner;
};

struct mr_scan_request {
    const struct mr_table *table;
    mr_scan_columns columns; /* may be none, to count rows */
    /* A format may skip rows that fail one of these. The caller must still apply them. */
    mr_expressions filters;
    bool wants_all_fields; /* the query has `*`, so a field that the table lacks is a misfit */
    bool wants_lines;
    bool is_sampling;         /* faulty rows are dropped in silence, and none leaves the range */
    struct mr_budget *budget; /* for large buffers; may be NULL */
    struct mr_scan_listener listener; /* any of its functions may be NULL */
};

/* How much of a file was read. For text, the next range must begin where this one ended. */
struct mr_extent {
    uint64_t begin, end, lines;
};

struct mr_scan {
    struct mr_chunk chunk; /* a vector for each wanted column; good until the next call */
    /* With `wants_lines`, by the chunk's row numbers. `lines` is NULL where rows are not text. */
    const struct mr_slice *lines;
    const uint64_t *line_numbers;

    const struct mr_table_file *file; /* that is being read, or was last */
    struct mr_extent extent;          /* of that file; final after the end or a failure */
    uint64_t rows, bytes;             /* so far, of all files */
    uint64_t failed_line;             /* of the error that stopped the scan, or 0 */
    bool has_misfit;                  /* that error is a wrong guess, which a survey would mend */
};

/* The scan borrows `request` and `split`, and lives as long as `arena`. It reads nothing yet. */
struct mr_scan *mr_scan_open(struct mr_arena *arena, const struct mr_scan_request *request,
                             const struct mr_table_split *split);
/* 1 with a chunk of at least one row, or 0 at the end. */
int mr_scan_next(struct mr_scan *scan, struct mr_error *error);
/* In place of mr_scan_next: reads the whole split, and appends what it shows of all columns' types.
 * It passes over bad records. */
int mr_scan_survey(struct mr_scan *scan, struct mr_buffer *survey, struct mr_error *error);

/* The type of the vectors that a scan gives for `column`. */
struct mr_type mr_scan_column_type(const struct mr_table *table,
                                   const struct mr_scan_column *column);
