/* What a format of files provides, and what it is given. A new format is one of these structs, and
 * its row in file_format.c. Tables and scans do the rest: many files, folders, faults in order. */
#pragma once

#include "common/format/finding.h"
#include "common/format/scan.h"

/* A wanted column that comes from the files. */
struct mr_file_column {
    const char *name;     /* match it exactly, or else in any letter case */
    struct mr_type whole; /* its type in the table */
    struct mr_type type;  /* of the vectors: at the end of the path, and as it is to be read */
    const struct mr_scan_column *wanted;
    const struct mr_column_facts *facts;
};

enum mr_fault_kind {
    MR_NO_FAULT,
    MR_FAULT_BAD_RECORD,
    MR_FAULT_MISFIT, /* the table's types or columns are wrong for this row */
    MR_FAULT_TOTAL,  /* a row of totals: a bad record, unless a filter drops it */
    MR_FAULT_FATAL,  /* no skipping of bad records gets past it */
};

struct mr_row_fault {
    enum mr_fault_kind kind;
    enum mr_error_kind error_kind;
    const char *cause;
};

/* The reading of one range of one file. */
struct mr_file_scan {
    struct mr_arena *arena; /* lasts as long as this */
    const struct mr_scan_request *request;
    const struct mr_table_file *file;
    struct mr_range range; /* take the records, or groups of them, that start in it */
    MR_LIST(struct mr_file_column) columns;
    size_t capacity; /* the most rows of a batch; fewer for a wide table */

    /* The format fills these for each batch. All arrays are there, but for the vectors' own. */
    size_t count; /* with the faulty rows; it may be 0 */
    struct mr_vector *vectors;
    uint64_t *line_numbers; /* 0 where there are no lines */
    struct mr_slice *lines; /* NULL unless they are wanted; make it so if rows are not text */
    /* It keeps these up to date. */
    struct mr_extent extent; /* starts as the range */
    uint64_t bytes;          /* read so far, as expanded */
    uint64_t failed_line;

    struct mr_row_fault *faults; /* by row */
    size_t fault_count;
    struct mr_arena causes;
};

/* The files of a table, before any is scanned. */
struct mr_inspection {
    struct mr_arena *arena;
    const struct mr_table_source *source;
    mr_table_files files;
    struct mr_findings *findings; /* add the columns that come to light; may be NULL */
    mr_texts *notes;
    struct mr_layout *model; /* for text to fill, as in struct mr_table; may be NULL */
};

struct mr_file_format {
    const char *name;           /* for messages */
    const char *const *endings; /* ends with NULL */
    size_t files_sampled;       /* for a first guess at the types */
    bool inspects_columns;      /* so that no survey finds a further one */
    bool is_read_from_end;

    /* Gives each file its layout, if the format has any, and says if it can be cut or is empty. */
    int (*inspect)(const struct mr_inspection *inspection, struct mr_error *error);
    /* The reader lives in the scan's arena. A survey wants no columns. */
    int (*open)(struct mr_file_scan *scan, bool is_survey, void **reader, struct mr_error *error);
    /* 1 with a batch, or 0 at the range's end. Rows are lost with an error, so give them first. */
    int (*read)(void *reader, struct mr_error *error);
    /* The same, but it adds what the batch shows to the findings, and gives only its `count`. That
     * may be of any size, as where a file's footer tells all. */
    int (*survey)(void *reader, struct mr_findings *findings, struct mr_error *error);
};

/* That which `options` name, or else the one that the files' names show. */
int mr_file_format_choose(mr_stored_files files, const struct mr_format *options,
                          enum mr_input_kind *kind, struct mr_error *error);
/* NULL if there is none of that kind. */
const struct mr_file_format *mr_file_format_of(enum mr_input_kind kind);

/* For those who drive a format. Each batch starts with a clear. `causes` is theirs to free. */
void mr_file_scan_init(struct mr_file_scan *scan, struct mr_arena *arena,
                       const struct mr_scan_request *request, const struct mr_table_file *file,
                       struct mr_range range);
void mr_file_scan_clear(struct mr_file_scan *scan);

/* Marks a row of the batch, unless it has a fault already. A bad record whose error is one of usage
 * is fatal. The row's values are not read, unless it is one of totals. */
void mr_file_scan_fault(struct mr_file_scan *scan, size_t row, enum mr_fault_kind kind,
                        const struct mr_error *error);
/* A vector of `capacity` NULLs, for a column that the file lacks. */
struct mr_vector mr_file_scan_nulls(struct mr_file_scan *scan, struct mr_type type);

/* The rows of a batch of so many columns, such that its memory is bounded. */
static inline size_t mr_batch_capacity(size_t width)
{
    enum { CELLS_MAX = 64 * 1024 };
    return MR_MAX(MR_MIN(CELLS_MAX / MR_MAX(width, 1), MR_CHUNK_ROWS), 1);
}
