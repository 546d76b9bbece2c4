#include "common/format/parquet/assembly.h"

#include "common/column/nested.h"
#include "common/column/print.h"
#include "common/format/parquet/shape.h"
#include "common/storage/record_limit.h"

struct cursor {
    struct mr_leaf_reader *reader;
    size_t at, count;
};

struct mr_assembly {
    struct mr_parquet_shape shape;
    struct cursor *cursors;
    const char *path;
    struct mr_buffer *former; /* a value that is being printed again */
    struct mr_text_pool unquoted;

    struct mr_buffer *json;
    size_t row_start;
    struct mr_error *error;
};

static void release(void *pool)
{
    mr_text_pool_free(pool);
}

struct mr_assembly *mr_assembly_new(struct mr_arena *arena, const struct mr_parquet_field *field,
                                    struct mr_type type, struct mr_leaf_reader **readers,
                                    const char *path)
{
    struct mr_assembly *assembly = MR_NEW(arena, struct mr_assembly);
    *assembly = (struct mr_assembly){mr_parquet_shape_of(arena, field, type),
                                     MR_NEW_ARRAY(arena, struct cursor, field->leaf_count), path,
                                     mr_buffer_new(arena)};
    mr_arena_defer(arena, release, &assembly->unquoted);
    for (size_t i = 0; i < field->leaf_count; i++) {
        assembly->cursors[i].reader = readers[i];
        readers[i]->needs_levels = true;
    }
    return assembly;
}

static struct cursor *cursors_of(const struct mr_assembly *assembly,
                                 const struct mr_parquet_field *field)
{
    return &assembly->cursors[field->first_leaf - assembly->shape.field->first_leaf];
}

/* 1 if the cursor is at a value, or 0 at the chunk's end. */
static int peek(struct cursor *cursor, struct mr_error *error)
{
    if (cursor->at < cursor->count)
        return 1;
    int more = mr_leaf_reader_ready(cursor->reader, error);
    cursor->at = 0;
    cursor->count = more > 0 ? MR_MIN(cursor->reader->left_in_page, cursor->reader->capacity) : 0;
    return more > 0 && mr_leaf_reader_read(cursor->reader, cursor->count, error) != 0 ? -1 : more;
}

static int expect_value(struct cursor *cursor, struct mr_error *error)
{
    int more = peek(cursor, error);
    return more == 0 ? mr_parquet_damaged(error, "a column has too few values") : MR_MIN(more, 0);
}

/* Where a field is NULL or empty, each leaf below it has one value that says so. */
static int put_absent(struct mr_assembly *assembly, const struct mr_parquet_field *field,
                      const char *json)
{
    struct cursor *cursors = cursors_of(assembly, field);
    for (size_t i = 0; i < field->leaf_count; i++) {
        if (expect_value(&cursors[i], assembly->error) != 0)
            return -1;
        cursors[i].at++;
    }
    mr_buffer_append_text(assembly->json, json);
    return 0;
}

/* Removes the JSON from `start` on, and gives a copy of it. */
static struct mr_slice take_back(struct mr_assembly *assembly, size_t start)
{
    assembly->former->size = 0;
    mr_buffer_append(assembly->former, mr_slice_from(mr_buffer_slice(assembly->json), start));
    assembly->json->size = start;
    return mr_buffer_slice(assembly->former);
}

static int put_value(struct mr_assembly *assembly, const struct mr_parquet_shape *shape);

static int put_struct(struct mr_assembly *assembly, const struct mr_parquet_shape *shape)
{
    MR_EACH(member, shape->members) {
        mr_buffer_append_byte(assembly->json, member == shape->members.items ? '{' : ',');
        mr_print_json_string(assembly->json, mr_slice_of(member->name));
        mr_buffer_append_byte(assembly->json, ':');
        if (member->field == NULL)
            mr_buffer_append_text(assembly->json, "null");
        else if (put_value(assembly, member) != 0)
            return -1;
    }
    mr_buffer_append_byte(assembly->json, '}');
    return 0;
}

/* JSON's keys are strings, so any other key is quoted, even null. */
static int put_key(struct mr_assembly *assembly, const struct mr_parquet_shape *key)
{
    struct mr_buffer *json = assembly->json;
    size_t start = json->size;
    if (put_value(assembly, key) != 0)
        return -1;
    if (json->data[start] != '"')
        mr_print_json_string(json, take_back(assembly, start));
    mr_buffer_append_byte(json, ':');
    return 0;
}

static int admit_item(const struct mr_assembly *assembly)
{
    size_t size = assembly->json->size - assembly->row_start;
    if (size > mr_record_limit.size)
        return mr_fail(assembly->error, MR_ERROR_INPUT, "a value is longer than %s",
                       mr_record_limit_text());
    return mr_record_grows(assembly->path, size, assembly->error);
}

static int put_items(struct mr_assembly *assembly, const struct mr_parquet_shape *shape)
{
    const struct mr_parquet_field *field = shape->field;
    struct cursor *first = cursors_of(assembly, field);
    bool is_map = field->type.kind == MR_TYPE_MAP;
    int more;
    mr_buffer_append_byte(assembly->json, is_map ? '{' : '[');
    do {
        if (admit_item(assembly) != 0 ||
            (is_map && put_key(assembly, &shape->members.items[0]) != 0) ||
            put_value(assembly, &shape->members.items[is_map]) != 0 ||
            (more = peek(first, assembly->error)) < 0)
            return -1;
        mr_buffer_append_byte(assembly->json, ',');
    } while (more > 0 && first->reader->repetitions[first->at] == field->item_repetition);
    assembly->json->data[assembly->json->size - 1] = is_map ? '}' : ']';
    return 0;
}

static int put_stored(struct mr_assembly *assembly, const struct mr_parquet_shape *shape)
{
    const struct mr_parquet_field *field = shape->field;
    struct cursor *first = cursors_of(assembly, field);
    if (expect_value(first, assembly->error) != 0)
        return -1;
    if (!mr_type_is_nested(field->type)) {
        mr_print_json(assembly->json, field->type,
                      mr_scalar_at(field->type, &first->reader->vector, first->at++));
        return 0;
    }
    uint32_t definition = first->reader->definitions[first->at];
    if (definition < field->definition)
        return put_absent(assembly, field, "null");
    if (field->type.kind == MR_TYPE_STRUCT)
        return put_struct(assembly, shape);
    if (definition < field->item_definition)
        return put_absent(assembly, field, field->type.kind == MR_TYPE_MAP ? "{}" : "[]");
    return put_items(assembly, shape);
}

static int put_value(struct mr_assembly *assembly, const struct mr_parquet_shape *shape)
{
    size_t start = assembly->json->size;
    if (put_stored(assembly, shape) != 0)
        return -1;
    if (shape->type.kind != shape->field->type.kind) {
        mr_text_pool_clear(&assembly->unquoted);
        mr_print_json(
            assembly->json, shape->type,
            mr_scalar_of_json(shape->type, take_back(assembly, start), &assembly->unquoted));
    }
    return 0;
}

int mr_assembly_next(struct mr_assembly *assembly, struct mr_buffer *json, struct mr_error *error)
{
    assembly->json = json;
    assembly->row_start = json->size;
    assembly->error = error;
    return put_value(assembly, &assembly->shape);
}

int mr_assembly_finish(struct mr_assembly *assembly, struct mr_error *error)
{
    for (size_t i = 0; i < assembly->shape.field->leaf_count; i++) {
        int more = peek(&assembly->cursors[i], error);
        if (more != 0)
            return more < 0 ? -1 : mr_parquet_damaged(error, "a column has too many values");
    }
    return 0;
}
