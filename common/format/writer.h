/* Turns chunks into the bytes of one file. The bytes depend on the rows alone, and not on how they
 * were cut into chunks. A writer only appends to `into`, which its caller empties at will. */
#pragma once

#include "common/base/budget.h"
#include "common/base/error.h"
#include "common/column/vector.h"
#include "common/storage/layout.h"

#define MR_HAS_NO_COLUMNS                                                                          \
    "the result is plain lines with no columns, so it has no other form; a query can read it as "  \
    "a table"

struct mr_writer_request {
    mr_columns columns;
    bool has_header;          /* for tab-separated text; no other form leaves the choice */
    struct mr_budget *budget; /* may be NULL */
    const char *scratch_folder;
    struct mr_slice measure; /* for Parquet: see parquet/measure.h */
};

struct mr_writer {
    int (*write)(struct mr_writer *self, const struct mr_chunk *chunk, struct mr_buffer *into,
                 struct mr_error *error);
    /* Follows the last chunk, also if there was none. */
    int (*finish)(struct mr_writer *self, struct mr_buffer *into, struct mr_error *error);
    bool has_misfit;        /* why a write failed: the measure does not hold for these rows */
    uint64_t guarded_cells; /* that got an apostrophe, lest a spreadsheet run them */
};

/* The writer borrows the request's columns, and lives as long as `arena`. */
int mr_writer_open(struct mr_arena *arena, enum mr_output_form form,
                   const struct mr_writer_request *request, struct mr_writer **writer,
                   struct mr_error *error);
/* Whether the form tells a number from text. Others take a cell as it is spelt. */
static inline bool mr_form_has_types(enum mr_output_form form)
{
    return form == MR_AS_JSONL || form == MR_AS_PARQUET || form == MR_AS_XLSX;
}
/* Of the name of a part in this form: ".csv", or "". */
const char *mr_part_ending(enum mr_output_form form);
