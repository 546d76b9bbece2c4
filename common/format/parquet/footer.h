/* A file's footer: its schema, and where each row group has a chunk of each leaf. */
#pragma once

#include "common/format/parquet/schema.h"
#include "common/format/parquet/thrift.h"
#include "common/storage/storage.h"

struct mr_parquet_row_group {
    uint64_t first_row, rows;
    uint64_t offset; /* of its first chunk */
    struct mr_slice chunks;
};

struct mr_parquet_file {
    const struct mr_stored_file *stored;
    const struct mr_storage *storage;
    uint64_t data_end;
    struct mr_parquet_schema schema;
    MR_LIST(struct mr_parquet_row_group) groups;
    struct mr_slice writer; /* as it names itself */
    struct mr_thrift_struct footer;
};

struct mr_parquet_chunk {
    uint64_t offset, size, values;
    int64_t codec;
    struct mr_thrift_value statistics;
};

/* The file borrows `stored`. */
int mr_parquet_open(struct mr_arena *arena, const struct mr_stored_file *stored,
                    struct mr_parquet_file *file, struct mr_error *error);
/* Fills `chunks`, which has room for one of each leaf. */
int mr_parquet_chunks(const struct mr_parquet_file *file, const struct mr_parquet_row_group *group,
                      struct mr_parquet_chunk *chunks, struct mr_error *error);
