#include "common/format/parquet/footer.h"

#include "common/storage/codec.h"

#define MAGIC_SIZE strlen(MR_PARQUET_MAGIC)
#define TAIL_SIZE (sizeof(uint32_t) + MAGIC_SIZE)
#define ROWS_MAX ((uint64_t)1 << 40)

static int read_footer_size(const struct mr_parquet_file *file, size_t *size,
                            struct mr_error *error)
{
    const struct mr_stored_file *stored = file->stored;
    char tail[sizeof(uint64_t)] = {0};
    if (stored->size >= MAGIC_SIZE + TAIL_SIZE &&
        file->storage->read(stored, stored->size - TAIL_SIZE, tail, TAIL_SIZE, error) != 0)
        return -1;
    if (memcmp(tail + sizeof(uint32_t), "PARE", MAGIC_SIZE) == 0)
        return mr_fail(error, MR_ERROR_INPUT, "it is encrypted, which minimr cannot read");
    if (memcmp(tail + sizeof(uint32_t), MR_PARQUET_MAGIC, MAGIC_SIZE) != 0)
        return mr_fail(error, MR_ERROR_INPUT, "%s",
                       mr_compression_of(stored->path) != MR_PLAIN
                           ? "a Parquet file is read from its end, so it must be unpacked first"
                           : "it is not a Parquet file, or it was cut short");
    *size = le32toh(mr_load32(tail));
    if (*size > stored->size - MAGIC_SIZE - TAIL_SIZE)
        return mr_parquet_damaged(error, "its footer is larger than the file");
    if (*size > MR_PARQUET_FOOTER_SIZE_MAX)
        return mr_fail(error, MR_ERROR_INPUT, "its footer is larger than the limit of %zu MiB",
                       MR_PARQUET_FOOTER_SIZE_MAX / MR_MIB);
    return 0;
}

/* A dictionary's offset of 0 means that there is none. */
static uint64_t offset_of(const struct mr_thrift_struct *column)
{
    int64_t data = column->at[COLUMN_DATA_OFFSET].integer;
    int64_t dictionary = column->at[COLUMN_DICTIONARY_OFFSET].integer;
    return (uint64_t)(dictionary > 0 && (dictionary < data || data == 0) ? dictionary : data);
}

/* Rows are counted by the groups, since some writers leave the file's own count at 0. */
static int list_groups(struct mr_arena *arena, struct mr_parquet_file *file, struct mr_slice groups,
                       struct mr_error *error)
{
    struct mr_thrift_struct group, chunk;
    for (uint64_t first_row = 0; mr_thrift_take(&groups, &group);) {
        struct mr_slice chunks = group.at[GROUP_CHUNKS].structs, rest = chunks;
        uint64_t rows = (uint64_t)group.at[GROUP_ROWS].integer;
        if (rows == 0)
            continue;
        bool has_chunks = mr_thrift_take(&rest, &chunk);
        struct mr_thrift_struct column = mr_thrift_open(&chunk.at[CHUNK_COLUMN]);
        uint64_t offset = offset_of(&column);
        if (!has_chunks || rows > ROWS_MAX - first_row || offset >= file->data_end ||
            (uint64_t)column.at[COLUMN_VALUES].integer < rows)
            return mr_parquet_damaged(error, "a row group's place or size is out of range");
        *MR_PUSH(arena, file->groups) =
            (struct mr_parquet_row_group){first_row, rows, offset, chunks};
        first_row += rows;
    }
    return 0;
}

int mr_parquet_open(struct mr_arena *arena, const struct mr_stored_file *stored,
                    struct mr_parquet_file *file, struct mr_error *error)
{
    *file = (struct mr_parquet_file){stored};
    size_t size;
    if (mr_storage_find(stored->path, &file->storage, error) != 0 ||
        read_footer_size(file, &size, error) != 0)
        return -1;
    file->data_end = stored->size - TAIL_SIZE - size;
    char *bytes = mr_buffer_reserve(mr_buffer_new(arena), size);
    struct mr_thrift_struct footer;
    if (file->storage->read(stored, file->data_end, bytes, size, error) != 0)
        return -1;
    if (!mr_thrift_take(&(struct mr_slice){bytes, size}, &footer))
        return mr_parquet_damaged(error, "its footer is malformed");
    file->footer = footer;
    file->writer = footer.at[FILE_WRITER].bytes;
    if (mr_parquet_schema_read(arena, footer.at[FILE_SCHEMA].structs, &file->schema, error) != 0)
        return -1;
    return list_groups(arena, file, footer.at[FILE_ROW_GROUPS].structs, error);
}

int mr_parquet_chunks(const struct mr_parquet_file *file, const struct mr_parquet_row_group *group,
                      struct mr_parquet_chunk *chunks, struct mr_error *error)
{
    struct mr_slice rest = group->chunks;
    MR_EACH(leaf, file->schema.leaves) {
        struct mr_thrift_struct chunk;
        if (!mr_thrift_take(&rest, &chunk))
            return mr_parquet_damaged(error, "a row group lacks a column");
        if (chunk.at[CHUNK_PATH].bytes.size > 0)
            return mr_fail(error, MR_ERROR_INPUT, "its columns are in other files; name those");
        struct mr_thrift_struct column = mr_thrift_open(&chunk.at[CHUNK_COLUMN]);
        *chunks = (struct mr_parquet_chunk){
            offset_of(&column), (uint64_t)column.at[COLUMN_STORED_SIZE].integer,
            (uint64_t)column.at[COLUMN_VALUES].integer, column.at[COLUMN_CODEC].integer,
            column.at[COLUMN_STATISTICS]};
        if (column.at[COLUMN_PHYSICAL].integer != leaf->physical ||
            chunks->offset > file->data_end || chunks->size > file->stored->size ||
            (leaf->repetition == 0 && chunks->values != group->rows))
            return mr_parquet_damaged(error, "a column's type, place or size is wrong");
        chunks++;
    }
    return 0;
}
