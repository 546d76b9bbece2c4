/* Turns chunks into the bytes of one file. The bytes depend on the rows alone, and not on how they
 * were cut into chunks. A writer only appends to `into`, which its caller empties at will. */
#pragma once

#include "common/base/budget.h"
#include "common/base/error.h"
#include "common/column/vector.h"
#include "common/storage/layout.h"

struct mr_writer_request {
    mr_columns columns;
    bool has_header; /* where the format leaves the choice; not for a later part of one stream */
    struct mr_budget *budget; /* may be NULL */
    const char *scratch_folder;
    struct mr_slice measure; /* for Parquet: see parquet/measure.h */
};

struct mr_writer {
    int (*write)(struct mr_writer *self, const struct mr_chunk *chunk, struct mr_buffer *into,
                 struct mr_error *error);
    /* Follows the last chunk, also if there was none. */
    int (*finish)(struct mr_writer *self, struct mr_buffer *into, struct mr_error *error);
    bool has_misfit; /* why a write failed: the measure does not hold for these rows */
};

/* `format` is a name such as "tsv". The writer lives as long as `arena`. */
int mr_writer_open(struct mr_arena *arena, const char *format,
                   const struct mr_writer_request *request, struct mr_writer **writer,
                   struct mr_error *error);

/* How a manifest describes parts that were written as "tsv". */
struct mr_layout mr_tsv_layout(struct mr_arena *arena, mr_columns columns);
