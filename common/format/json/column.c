#include "common/format/json/column.h"

#include "common/column/nested.h"
#include "common/column/print.h"
#include "common/format/json/object.h"
#include "common/format/json/values.h"
#include "common/format/text/cell.h"

/* How to read the values of one type. */
struct shape {
    struct mr_type type;
    struct shape *members;
    struct mr_json_object *object; /* of a struct */
    struct mr_slice *fields;       /* of the struct that was last split */
};

/* One field of a path, taken out of the struct before it. */
struct step {
    struct mr_type type; /* of that struct */
    struct mr_json_object *object;
    struct mr_slice *values;
};

struct mr_json_column {
    const struct mr_slice *values;
    MR_LIST(struct step) steps;
    struct mr_layout layout; /* the file's, as if this were its only column */
    struct mr_converter converter;
    struct shape shape;
    struct mr_text_pool pool;
    struct mr_buffer *printed;
};

static void build_shape(struct mr_arena *arena, struct mr_type type, struct shape *shape)
{
    *shape = (struct shape){type, MR_NEW_ARRAY(arena, struct shape, type.member_count)};
    for (size_t i = 0; i < type.member_count; i++)
        build_shape(arena, type.members[i].type, &shape->members[i]);
    if (type.kind != MR_TYPE_STRUCT)
        return;
    shape->object = mr_json_object_new(arena, type.members, type.member_count);
    shape->fields = MR_NEW_ARRAY(arena, struct mr_slice, type.member_count);
    for (size_t i = 0; i < type.member_count; i++)
        shape->object->values[i] = &shape->fields[i];
}

static void release(void *object)
{
    mr_text_pool_free(&((struct mr_json_column *)object)->pool);
}

struct mr_json_column *mr_json_column_new(struct mr_file_scan *scan,
                                          const struct mr_file_column *wanted,
                                          const struct mr_slice *values)
{
    struct mr_json_column *column = MR_NEW(scan->arena, struct mr_json_column);
    *column = (struct mr_json_column){values, .layout = *scan->file->layout,
                                      .printed = mr_buffer_new(scan->arena)};
    mr_arena_defer(scan->arena, release, column);
    const char *name = wanted->name;
    struct mr_type type = wanted->whole;
    MR_EACH(field, wanted->wanted->path) {
        struct step *step = MR_PUSH(scan->arena, column->steps);
        *step =
            (struct step){type, mr_json_object_new(scan->arena, type.members, type.member_count),
                          MR_NEW_ARRAY(scan->arena, struct mr_slice, scan->capacity)};
        size_t member = mr_name_find(&step->object->exact_names, mr_slice_of(*field));
        bool is_known = member < type.member_count && type.members != NULL;
        if (is_known)
            step->object->values[member] = step->values;
        type = is_known ? type.members[member].type : MR_TYPE(NULL);
        name = mr_arena_format(scan->arena, "%s.%s", name, *field);
    }
    column->layout.width = 1;
    column->layout.names = (mr_texts){0};
    *MR_PUSH(scan->arena, column->layout.names) = name;
    mr_converter_init(&column->converter, scan, wanted, &column->layout, 0);
    build_shape(scan->arena, wanted->type, &column->shape);
    return column;
}

/* Whether the value is of this nested kind. Anything else but NULL is a misfit. */
static bool opens(struct mr_json_column *column, struct mr_type type, struct mr_slice json,
                  size_t row)
{
    if (mr_json_is_no_value(&column->layout, json))
        return false;
    if (json.data[0] == (type.kind == MR_TYPE_LIST ? '[' : '{'))
        return true;
    mr_refuse_cell(&column->converter.reader, type, json, row);
    return false;
}

static void take_step(struct mr_json_column *column, const struct step *step,
                      const struct mr_slice *structs)
{
    struct mr_file_scan *scan = column->converter.reader.scan;
    memset(step->values, 0, scan->count * sizeof *step->values);
    for (size_t row = 0; row < scan->count; row++) {
        if (opens(column, step->type, structs[row], row)) {
            mr_json_object_split(step->object, structs[row].data, row);
            mr_json_object_check(step->object, false, scan, row);
        }
    }
}

MR_INLINE struct mr_slice text_of(struct mr_json_column *column, struct mr_slice json)
{
    if (MR_LIKELY(json.data[0] == '"')) {
        const char *inside = json.data + 1, *special = mr_json_find_special(inside);
        return MR_LIKELY(*special == '"') ? mr_slice_between(inside, special)
                                          : mr_json_unquote(json, &column->pool);
    }
    char *room = mr_text_pool_reserve(&column->pool, json.size);
    return mr_text_pool_keep(&column->pool, mr_json_compact(json, room));
}

/* For a type that is neither text nor nested. A guessed one is only for strings or for none. */
MR_INLINE struct mr_slice cell_of(struct mr_json_column *column, struct mr_type type,
                                  struct mr_slice json, size_t row)
{
    struct mr_cell_reader *reader = &column->converter.reader;
    if (mr_json_is_no_value(&column->layout, json))
        return MR_EMPTY_TEXT;
    bool is_string = json.data[0] == '"';
    bool wants_string = type.kind == MR_TYPE_DATE || type.kind == MR_TYPE_TIMESTAMP;
    struct mr_slice cell =
        is_string ? text_of(column, json) : mr_json_bare_cell(&column->layout, json, &column->pool);
    if (MR_LIKELY(is_string == wants_string && (json.data[0] | ' ') != '{') ||
        reader->is_declared || (is_string && type.kind != MR_TYPE_NULL && mr_cell_is_missing(cell)))
        return cell;
    mr_refuse_cell(reader, type, json, row);
    return MR_EMPTY_TEXT;
}

static void print_value(struct mr_json_column *column, const struct shape *shape,
                        struct mr_slice json, size_t row);

static void print_struct(struct mr_json_column *column, const struct shape *shape,
                         struct mr_slice json, size_t row)
{
    memset(shape->fields, 0, shape->type.member_count * sizeof *shape->fields);
    mr_json_object_split(shape->object, json.data, 0);
    mr_json_object_check(shape->object, !column->converter.reader.is_declared,
                         column->converter.reader.scan, row);
    for (size_t i = 0; i < shape->type.member_count; i++) {
        mr_buffer_append_text(column->printed, i > 0 ? "," : "");
        mr_print_json_string(column->printed, mr_slice_of(shape->type.members[i].name));
        mr_buffer_append_byte(column->printed, ':');
        print_value(column, &shape->members[i], shape->fields[i], row);
    }
}

/* Of a list or a map. */
static void print_items(struct mr_json_column *column, const struct shape *shape,
                        struct mr_slice json, size_t row)
{
    struct mr_json_cursor cursor = mr_json_open(json);
    struct mr_slice key, value;
    for (size_t i = 0; mr_json_next(&cursor, &key, &value); i++) {
        mr_buffer_append_text(column->printed, i > 0 ? "," : "");
        if (cursor.is_object) {
            mr_print_json_string(column->printed, text_of(column, key));
            mr_buffer_append_byte(column->printed, ':');
        }
        print_value(column, &shape->members[cursor.is_object], value, row);
    }
}

static void print_value(struct mr_json_column *column, const struct shape *shape,
                        struct mr_slice json, size_t row)
{
    struct mr_type type = shape->type;
    if (mr_json_is_no_value(&column->layout, json) ||
        (mr_type_is_nested(type) && !opens(column, type, json, row))) {
        mr_buffer_append_text(column->printed, "null");
    } else if (mr_type_is_nested(type)) {
        mr_buffer_append_byte(column->printed, json.data[0]);
        (type.kind == MR_TYPE_STRUCT ? print_struct : print_items)(column, shape, json, row);
        mr_buffer_append_byte(column->printed, json.data[json.size - 1]);
    } else if (type.kind == MR_TYPE_TEXT) {
        mr_print_json_string(column->printed, text_of(column, json));
    } else {
        struct mr_slice cell = cell_of(column, type, json, row);
        mr_print_json(column->printed, type,
                      mr_read_cell(&column->converter.reader, type, cell, row));
    }
}

static struct mr_slice nested_text_of(struct mr_json_column *column, struct mr_slice json,
                                      size_t row)
{
    if (!opens(column, column->shape.type, json, row))
        return MR_EMPTY_TEXT;
    column->printed->size = 0;
    print_value(column, &column->shape, json, row);
    return mr_text_pool_copy(&column->pool, mr_buffer_slice(column->printed));
}

/* Unlike an empty cell, "" is a value. */
static struct mr_vector read_texts(struct mr_json_column *column, const struct mr_slice *values,
                                   size_t count)
{
    struct mr_converter *converter = &column->converter;
    uint8_t any = 0;
    for (size_t row = 0; row < count; row++) {
        bool is_missing = mr_json_is_no_value(&column->layout, values[row]);
        any |= converter->nulls[row] = is_missing;
        converter->cells[row] = is_missing ? MR_EMPTY_TEXT : text_of(column, values[row]);
    }
    bool is_as_typed = converter->column->wanted->reading == MR_READ_TEXT;
    for (size_t row = 0; is_as_typed && column->layout.marks[0] == ',' && row < count; row++)
        if (!converter->nulls[row] &&
            (values[row].data[0] == '-' || mr_is_digit(values[row].data[0])))
            converter->cells[row] = mr_json_bare_cell(&column->layout, values[row], &column->pool);
    bool has_nulls = any && !is_as_typed;
    return (struct mr_vector){MR_FORM_TEXTS, .nulls = has_nulls ? converter->nulls : NULL,
                              .texts = converter->cells};
}

struct mr_vector mr_json_column_read(struct mr_json_column *column)
{
    const struct mr_slice *values = column->values;
    struct mr_slice *cells = column->converter.cells;
    struct mr_type type = column->shape.type;
    size_t count = column->converter.reader.scan->count;
    mr_text_pool_clear(&column->pool);
    MR_EACH(step, column->steps) {
        take_step(column, step, values);
        values = step->values;
    }
    if (type.kind == MR_TYPE_TEXT)
        return read_texts(column, values, count);
    if (mr_type_is_nested(type))
        for (size_t row = 0; row < count; row++)
            cells[row] = nested_text_of(column, values[row], row);
    else
        for (size_t row = 0; row < count; row++)
            cells[row] = cell_of(column, type, values[row], row);
    return mr_convert(&column->converter);
}
