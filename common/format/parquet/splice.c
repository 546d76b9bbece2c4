#include "common/format/parquet/splice.h"

#include "common/format/parquet/footer.h"

struct mr_parquet_splice {
    struct mr_arena *arena;
    struct mr_thrift_struct first; /* footer */
    struct mr_buffer *groups;
    uint64_t group_count, rows, size;
};

struct mr_parquet_splice *mr_parquet_splice_new(struct mr_arena *arena)
{
    struct mr_parquet_splice *splice = MR_NEW(arena, struct mr_parquet_splice);
    *splice = (struct mr_parquet_splice){arena, .groups = mr_buffer_new(arena)};
    return splice;
}

static size_t count_structs(struct mr_slice structs)
{
    size_t count = 0;
    for (struct mr_thrift_value item; mr_thrift_take_item(&structs, &item);)
        count++;
    return count;
}

static void add_group(struct mr_parquet_splice *splice, const struct mr_thrift_struct *group,
                      int64_t shift)
{
    struct mr_thrift_writer moved = {splice->groups};
    struct mr_slice chunks = group->at[GROUP_CHUNKS].structs;
    mr_thrift_put_list(&moved, GROUP_CHUNKS, MR_THRIFT_STRUCT, count_structs(chunks));
    for (struct mr_thrift_struct chunk; mr_thrift_take(&chunks, &chunk);) {
        struct mr_thrift_writer own = mr_thrift_begin(&moved, 0);
        mr_thrift_put_i64(&own, CHUNK_OFFSET, 0);
        mr_thrift_put_shifted(&own, CHUNK_COLUMN, chunk.at[CHUNK_COLUMN].fields,
                              1U << COLUMN_DATA_OFFSET | 1U << COLUMN_DICTIONARY_OFFSET, shift);
        mr_thrift_end(&own);
    }
    mr_thrift_put_i64(&moved, GROUP_BYTES, group->at[GROUP_BYTES].integer);
    mr_thrift_put_i64(&moved, GROUP_ROWS, group->at[GROUP_ROWS].integer);
    mr_thrift_end(&moved);
    splice->group_count++;
    splice->rows += (uint64_t)group->at[GROUP_ROWS].integer;
}

static int add_file(struct mr_parquet_splice *splice, const struct mr_parquet_file *file,
                    struct mr_range *range, struct mr_error *error)
{
    bool is_first = splice->size == 0;
    if (is_first)
        splice->first = file->footer;
    if (!mr_slice_equal(file->footer.at[FILE_SCHEMA].structs,
                        splice->first.at[FILE_SCHEMA].structs))
        return mr_fail(error, MR_ERROR_INPUT, "its columns are not those of the first part");
    *range = (struct mr_range){is_first ? 0 : strlen(MR_PARQUET_MAGIC), file->data_end};
    struct mr_slice groups = file->footer.at[FILE_ROW_GROUPS].structs;
    for (struct mr_thrift_struct group; mr_thrift_take(&groups, &group);)
        add_group(splice, &group, (int64_t)(splice->size - range->begin));
    splice->size += range->end - range->begin;
    return 0;
}

int mr_parquet_splice_add(struct mr_parquet_splice *splice, const struct mr_stored_file *stored,
                          struct mr_range *range, struct mr_error *error)
{
    struct mr_arena scratch = {0};
    struct mr_parquet_file file;
    int result =
        mr_parquet_open(splice->size == 0 ? splice->arena : &scratch, stored, &file, error);
    if (result == 0)
        result = add_file(splice, &file, range, error);
    mr_arena_free(&scratch);
    return result == 0 ? 0 : mr_fail_within(error, "%s", stored->path);
}

static void put_structs(struct mr_thrift_writer *footer, int id, size_t count,
                        struct mr_slice structs)
{
    mr_thrift_put_list(footer, id, MR_THRIFT_STRUCT, count);
    mr_buffer_append(footer->into, structs);
}

void mr_parquet_splice_finish(const struct mr_parquet_splice *splice, struct mr_buffer *into)
{
    const struct mr_thrift_value *first = splice->first.at;
    struct mr_slice schema = first[FILE_SCHEMA].structs, orders = first[FILE_ORDERS].structs;
    struct mr_thrift_writer footer = {into};
    size_t start = into->size;
    mr_thrift_put_i32(&footer, FILE_VERSION, first[FILE_VERSION].integer);
    put_structs(&footer, FILE_SCHEMA, count_structs(schema), schema);
    mr_thrift_put_i64(&footer, FILE_ROWS, (int64_t)splice->rows);
    put_structs(&footer, FILE_ROW_GROUPS, splice->group_count, mr_buffer_slice(splice->groups));
    mr_thrift_put_bytes(&footer, FILE_WRITER, first[FILE_WRITER].bytes);
    put_structs(&footer, FILE_ORDERS, count_structs(orders), orders);
    mr_thrift_end(&footer);
    uint32_t size = htole32((uint32_t)(into->size - start));
    mr_buffer_append(into, (struct mr_slice){(const char *)&size, sizeof size});
    mr_buffer_append_text(into, MR_PARQUET_MAGIC);
}
