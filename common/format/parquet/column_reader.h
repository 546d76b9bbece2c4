/* Reads one wanted column of a file: a leaf as it is, or a nested field as JSON. Where the file has
 * another type than is wanted, it converts each value. */
#pragma once

#include "common/column/builder.h"
#include "common/format/file_format.h"
#include "common/format/parquet/assembly.h"

struct mr_column_reader {
    const struct mr_file_column *column;
    const struct mr_parquet_field *field; /* NULL if the file lacks it */
    bool is_as_stored;                    /* so the file's statistics hold for its vectors */

    struct mr_file_scan *scan;
    mr_texts keys;       /* the end of the column's path, if that leads into a map */
    struct mr_type type; /* of what the field and those keys give */
    struct mr_leaf_reader **leaves;
    struct mr_assembly *assembly;
    struct mr_buffer *text;
    struct mr_text_pool unquoted;
    struct mr_vector_builder assembled, converted;
    size_t assembled_count, given; /* another column may end a batch before all are given */
    struct mr_vector nulls;
};

/* It lives in the scan's arena, and must not be moved. `zone` may be NULL. */
void mr_column_reader_open(struct mr_column_reader *reader, struct mr_file_scan *scan,
                           const struct mr_parquet_file *file, const struct mr_file_column *column,
                           struct mr_zone *zone);
/* `chunks` are those of all the row group's leaves. */
void mr_column_reader_start(struct mr_column_reader *reader, const struct mr_parquet_chunk *chunks);
/* Lowers `count` to the rows that it can give at once. Call it before each read. */
int mr_column_reader_limit(struct mr_column_reader *reader, size_t *count, struct mr_error *error);
/* Gives the scan's `count` rows, the first of which has the number `row` in the file. */
int mr_column_reader_read(struct mr_column_reader *reader, uint64_t row, struct mr_vector *vector,
                          struct mr_error *error);
/* Follows a row group's last row. */
int mr_column_reader_finish(struct mr_column_reader *reader, struct mr_error *error);
