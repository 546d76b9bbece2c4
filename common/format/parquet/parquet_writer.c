#include "common/format/parquet/parquet_writer.h"

#include "common/format/parquet/chunk_writer.h"
#include "common/format/parquet/schema_writer.h"

/* A row group ends with the row that reaches one of these. They are fixed, since the file's bytes
 * must not depend on a worker's memory. */
#define GROUP_ROWS_MAX 131072
#define GROUP_SIZE_MAX (8 * MR_MIB)
#define RESERVED_BYTES (2 * GROUP_SIZE_MAX)

struct writer {
    struct mr_writer base;
    struct mr_budget *budget;
    struct mr_shredder *shredder;
    struct mr_leaf_writer *leaves;
    struct mr_chunk_writer *chunks;
    struct mr_buffer *groups; /* described for the footer */
    uint64_t group_count, rows, offset;
    uint64_t group_rows, group_size;
};

static void put_magic(struct writer *writer, struct mr_buffer *into)
{
    mr_buffer_append_text(into, MR_PARQUET_MAGIC);
    writer->offset += strlen(MR_PARQUET_MAGIC);
}

static int end_group(struct writer *writer, struct mr_buffer *into, struct mr_error *error)
{
    struct mr_thrift_writer group = {writer->groups};
    uint64_t expanded = 0;
    if (writer->offset == 0)
        put_magic(writer, into);
    if (writer->group_rows == 0)
        return 0;
    mr_thrift_put_list(&group, GROUP_CHUNKS, MR_THRIFT_STRUCT, writer->shredder->leaves.count);
    for (size_t i = 0; i < writer->shredder->leaves.count; i++) {
        size_t start = into->size;
        if (mr_chunk_write(writer->chunks, &writer->leaves[i], writer->offset, into, &group,
                           &expanded, error) != 0)
            return -1;
        writer->offset += into->size - start;
        mr_leaf_writer_clear(&writer->leaves[i]);
    }
    mr_thrift_put_i64(&group, GROUP_BYTES, (int64_t)expanded);
    mr_thrift_put_i64(&group, GROUP_ROWS, (int64_t)writer->group_rows);
    mr_thrift_end(&group);
    writer->group_count++;
    writer->rows += writer->group_rows;
    writer->group_rows = writer->group_size = 0;
    return 0;
}

/* Each item takes two levels and a value, however short it is as JSON. */
static uint64_t weigh_nested(struct mr_slice json)
{
    uint64_t commas = 0;
    for (size_t i = 0; i < json.size; i++)
        commas += json.data[i] == ',';
    return commas * 2 * sizeof(int64_t);
}

static void weigh_rows(const struct mr_shredder *shredder, const struct mr_chunk *chunk,
                       uint64_t sizes[MR_CHUNK_ROWS])
{
    struct mr_selection selection = chunk->selection;
    for (size_t i = 0; i < selection.count; i++)
        sizes[i] = shredder->leaves.count * sizeof(int64_t);
    for (size_t column = 0; column < chunk->width; column++) {
        const struct mr_vector *vector = &chunk->vectors[column];
        bool is_nested = shredder->root.members.items[column].members.count > 0;
        for (size_t i = 0; vector->form == MR_FORM_TEXTS && i < selection.count; i++) {
            size_t row = mr_selected_row(selection, i);
            struct mr_slice text = mr_is_null(vector, row) ? MR_EMPTY : vector->texts[row];
            sizes[i] += text.size + (is_nested ? weigh_nested(text) : 0);
        }
    }
}

static int add_rows(struct writer *writer, const struct mr_chunk *chunk, struct mr_error *error)
{
    mr_shred(writer->shredder, chunk);
    for (size_t i = 0; i < writer->shredder->leaves.count; i++) {
        writer->base.has_misfit = !mr_leaf_writer_add(&writer->leaves[i]);
        if (writer->base.has_misfit)
            return mr_fail(error, MR_ERROR_INPUT,
                           "column %s has a number with more digits than were measured",
                           writer->leaves[i].leaf->path.items[0]);
    }
    return 0;
}

static bool is_group_full(const struct writer *writer)
{
    return writer->group_rows == GROUP_ROWS_MAX || writer->group_size >= GROUP_SIZE_MAX;
}

static int write_chunk(struct mr_writer *self, const struct mr_chunk *chunk, struct mr_buffer *into,
                       struct mr_error *error)
{
    struct writer *writer = (struct writer *)self;
    uint64_t sizes[MR_CHUNK_ROWS];
    uint16_t room[MR_CHUNK_ROWS];
    weigh_rows(writer->shredder, chunk, sizes);
    for (size_t first = 0, end = 0; first < chunk->selection.count; first = end) {
        for (; end < chunk->selection.count && !is_group_full(writer); writer->group_rows++)
            writer->group_size += sizes[end++];
        struct mr_chunk part = {chunk->vectors, chunk->width,
                                mr_selection_part(chunk->selection, first, end - first, room)};
        if (add_rows(writer, &part, error) != 0 ||
            (is_group_full(writer) && end_group(writer, into, error) != 0))
            return -1;
    }
    return 0;
}

/* Without these, readers do not trust the bounds. */
static void put_orders(struct mr_thrift_writer *footer, size_t count)
{
    mr_thrift_put_list(footer, FILE_ORDERS, MR_THRIFT_STRUCT, count);
    for (; count > 0; count--) {
        struct mr_thrift_writer order = mr_thrift_begin(footer, 0);
        mr_thrift_put_empty(&order, ORDER_OF_TYPE);
        mr_thrift_end(&order);
    }
}

static int finish(struct mr_writer *self, struct mr_buffer *into, struct mr_error *error)
{
    struct writer *writer = (struct writer *)self;
    if (end_group(writer, into, error) != 0)
        return -1;
    size_t start = into->size;
    struct mr_thrift_writer footer = {into};
    mr_thrift_put_i32(&footer, FILE_VERSION, 1);
    mr_parquet_schema_write(&footer, &writer->shredder->root, writer->leaves);
    mr_thrift_put_i64(&footer, FILE_ROWS, (int64_t)writer->rows);
    mr_thrift_put_list(&footer, FILE_ROW_GROUPS, MR_THRIFT_STRUCT, writer->group_count);
    mr_buffer_append(into, mr_buffer_slice(writer->groups));
    mr_thrift_put_bytes(&footer, FILE_WRITER, mr_slice_of("minimr version " MR_VERSION));
    put_orders(&footer, writer->shredder->leaves.count);
    mr_thrift_end(&footer);
    uint32_t size = htole32((uint32_t)(into->size - start));
    mr_buffer_append(into, (struct mr_slice){(const char *)&size, sizeof size});
    put_magic(writer, into);
    return 0;
}

static void release(void *object)
{
    struct writer *writer = object;
    for (size_t i = 0; i < writer->shredder->leaves.count; i++)
        mr_leaf_writer_free(&writer->leaves[i]);
    if (writer->budget != NULL)
        mr_budget_release(writer->budget, RESERVED_BYTES);
}

int mr_parquet_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                           struct mr_writer **opened, struct mr_error *error)
{
    struct writer *writer = MR_NEW(arena, struct writer);
    struct mr_shredder *shredder = mr_shredder_new(arena, request->columns);
    struct mr_number_measure *measures =
        MR_NEW_ARRAY(arena, struct mr_number_measure, shredder->leaves.count);
    *writer = (struct writer){{write_chunk, finish},
                              request->budget,
                              shredder,
                              MR_NEW_ARRAY(arena, struct mr_leaf_writer, shredder->leaves.count),
                              mr_chunk_writer_new(arena),
                              mr_buffer_new(arena)};
    *opened = &writer->base;
    if (writer->budget != NULL)
        mr_budget_overdraw(writer->budget, RESERVED_BYTES);
    mr_arena_defer(arena, release, writer);
    if (request->measure.size == shredder->leaves.count * sizeof *measures &&
        request->measure.size > 0)
        memcpy(measures, request->measure.data, request->measure.size);
    for (size_t i = 0; i < shredder->leaves.count; i++)
        if (mr_leaf_writer_open(&writer->leaves[i], &shredder->leaves.items[i], measures[i],
                                error) != 0)
            return -1;
    return 0;
}
