/* A job's result as a table: what its manifest records, and what follows for reading its parts. */
#pragma once

#include "common/column/type.h"
#include "common/format/name_index.h"
#include "common/storage/manifest.h"

/* Of a result with these columns, in tab-separated parts. */
struct mr_layout mr_tsv_layout(struct mr_arena *arena, mr_columns columns);
/* Of the text in one part of a result: below its header, and without the columns that its folders
 * give. Parts that are not delimited text are plain lines. */
struct mr_layout mr_layout_of_part(struct mr_arena *arena, const struct mr_layout *result);
/* Whether the result's folders give this column. */
bool mr_is_partitioned_by(const struct mr_layout *result, const char *name);

/* A name for each column, no two alike in any letter case. As in DuckDB, one without a name is
 * column0 or column07, and a second `a` is a_1. `places` may be NULL. */
mr_texts mr_column_names(struct mr_arena *arena, const struct mr_layout *layout,
                         struct mr_name_index *places);
/* The same columns, under such names. */
mr_columns mr_with_distinct_names(struct mr_arena *arena, mr_columns columns);
/* Those of a result, under such names. One whose type it does not record is text. */
mr_columns mr_recorded_columns(struct mr_arena *arena, const struct mr_layout *result);
/* The same, all as text: a table's `types`, with which its cells stay as they are spelt. */
mr_columns mr_columns_as_spelt(struct mr_arena *arena, const struct mr_layout *result);

static inline bool mr_has_delimited_parts(const struct mr_layout *result)
{
    return result->form == MR_AS_WRITTEN || result->form == MR_AS_CSV;
}

/* Remembers the last look for a manifest, since parts come folder by folder. Zero it first. */
struct mr_manifest_search {
    const char *folder; /* where it ended */
    bool is_found;
    struct mr_manifest manifest;
};

/* 1 if the file is a part of a result, whose manifest is then in the search; else 0. */
int mr_find_manifest(struct mr_arena *arena, const struct mr_stored_file *file,
                     struct mr_manifest_search *search, struct mr_error *error);
/* 1 with its layout, if all files are parts of results that record the same columns; else 0. */
int mr_find_recorded_layout(struct mr_arena *arena, mr_stored_files files, struct mr_layout *layout,
                            struct mr_error *error);
