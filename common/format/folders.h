/* The columns that a file's path gives it: one for each folder named as in year=2023, as Hive
 * writes them, and `filename`. */
#pragma once

#include "common/format/file_format.h"

struct mr_folder_column {
    struct mr_slice name, value; /* padded, with %2F and the like decoded; the value may be empty */
    bool is_null;
};

typedef MR_LIST(struct mr_folder_column) mr_folder_columns;

/* From the outermost on. Of two with one name, only the inner counts. */
mr_folder_columns mr_folder_columns_of(struct mr_arena *arena, const char *path);
/* Appends a folder's name, escaped as Hive does, so that any value reads back as itself. */
void mr_folder_name(struct mr_buffer *into, const char *column, struct mr_scalar text);
/* Adds the folders' columns to the findings. Returns whether each differs between the files. */
bool *mr_survey_folders(struct mr_arena *arena, mr_table_files files, struct mr_findings *findings);
/* Of a column that does not come from the files themselves. A folder's value that is not of the
 * type is an error. */
int mr_path_value(struct mr_arena *arena, const struct mr_table *table,
                  const struct mr_scan_column *column, const char *path, struct mr_scalar *value,
                  struct mr_error *error);
