#include "common/base/schema.h"

#include <msgpack.h>

#include "common/text/utf8.h"

size_t mr_field_size(const struct mr_field *field)
{
    static const size_t sizes[] = {
        [MR_FIELD_NUMBER] = sizeof(uint64_t),
        [MR_FIELD_BOOL] = sizeof(bool),
        [MR_FIELD_ENUM] = sizeof(int),
        [MR_FIELD_TEXT] = sizeof(char *),
        [MR_FIELD_OPTIONAL_TEXT] = sizeof(char *),
        [MR_FIELD_BYTES] = sizeof(struct mr_slice),
    };
    return field->type == MR_FIELD_STRUCT ? field->schema->size : sizes[field->type];
}

static bool is_present(const struct mr_field *field, const void *value)
{
    if (field->is_list)
        return ((const struct mr_any_list *)value)->count > 0;
    switch (field->type) {
    case MR_FIELD_NUMBER:
        return *(const uint64_t *)value != 0;
    case MR_FIELD_BOOL:
        return *(const bool *)value;
    case MR_FIELD_ENUM:
        return *(const int *)value != 0;
    case MR_FIELD_TEXT:
    case MR_FIELD_OPTIONAL_TEXT:
        return *(const char *const *)value != NULL;
    case MR_FIELD_BYTES:
        return ((const struct mr_slice *)value)->size > 0;
    case MR_FIELD_STRUCT:
        break;
    }
    const struct mr_field *inner = field->schema->fields;
    while (inner->name != NULL && !is_present(inner, (const char *)value + inner->offset))
        inner++;
    return inner->name != NULL;
}

static size_t count_present(const struct mr_schema *schema, const char *object)
{
    size_t count = 0;
    for (const struct mr_field *field = schema->fields; field->name != NULL; field++)
        count += is_present(field, object + field->offset);
    return count;
}

/* It cannot fail, so neither can any call on the packer. */
static int write_bytes(void *buffer, const char *bytes, size_t size)
{
    if (size > 0)
        mr_buffer_append(buffer, (struct mr_slice){bytes, size});
    return 0;
}

static void pack_text(msgpack_packer *packer, const char *text)
{
    msgpack_pack_str_with_body(packer, text, strlen(text));
}

static void pack_struct(msgpack_packer *packer, const struct mr_schema *schema, const char *object);

static void pack_value(msgpack_packer *packer, const struct mr_field *field, const void *value)
{
    const struct mr_slice *bytes = value;
    switch (field->type) {
    case MR_FIELD_NUMBER:
        msgpack_pack_uint64(packer, *(const uint64_t *)value);
        break;
    case MR_FIELD_BOOL:
        (*(const bool *)value ? msgpack_pack_true : msgpack_pack_false)(packer);
        break;
    case MR_FIELD_ENUM:
        pack_text(packer, field->names[*(const int *)value]);
        break;
    case MR_FIELD_TEXT:
    case MR_FIELD_OPTIONAL_TEXT:
        pack_text(packer, *(const char *const *)value);
        break;
    case MR_FIELD_BYTES:
        msgpack_pack_bin_with_body(packer, bytes->data, bytes->size);
        break;
    case MR_FIELD_STRUCT:
        pack_struct(packer, field->schema, value);
        break;
    }
}

static void pack_struct(msgpack_packer *packer, const struct mr_schema *schema, const char *object)
{
    msgpack_pack_map(packer, count_present(schema, object));
    for (const struct mr_field *field = schema->fields; field->name != NULL; field++) {
        const void *value = object + field->offset;
        const struct mr_any_list *list = value;
        if (!is_present(field, value))
            continue;
        pack_text(packer, field->name);
        if (field->is_list)
            msgpack_pack_array(packer, list->count);
        else
            pack_value(packer, field, value);
        for (size_t i = 0; field->is_list && i < list->count; i++)
            pack_value(packer, field, list->items + i * mr_field_size(field));
    }
}

void mr_schema_pack(const char *label, const struct mr_schema *schema, const void *object,
                    struct mr_buffer *into)
{
    msgpack_packer packer;
    msgpack_packer_init(&packer, into, write_bytes);
    msgpack_pack_array(&packer, 2);
    pack_text(&packer, label);
    pack_struct(&packer, schema, object);
}

struct mr_slice mr_packed(struct mr_arena *arena, const struct mr_schema *schema,
                          const void *object)
{
    struct mr_buffer packed = {0};
    mr_schema_pack("", schema, object, &packed);
    size_t size = packed.size;
    return (struct mr_slice){mr_buffer_finish(&packed, arena), size};
}

static void copy_value(struct mr_arena *arena, const struct mr_field *field, void *value)
{
    const char **text = value;
    struct mr_slice *bytes = value;
    if (field->type == MR_FIELD_STRUCT)
        mr_schema_copy(arena, field->schema, value, value);
    else if (field->type == MR_FIELD_BYTES)
        bytes->data = mr_arena_copy(arena, *bytes);
    else if ((field->type == MR_FIELD_TEXT || field->type == MR_FIELD_OPTIONAL_TEXT) &&
             *text != NULL)
        *text = mr_arena_text(arena, *text);
}

void mr_schema_copy(struct mr_arena *arena, const struct mr_schema *schema, const void *from,
                    void *to)
{
    memmove(to, from, schema->size);
    for (const struct mr_field *field = schema->fields; field->name != NULL; field++) {
        struct mr_any_list *list = (void *)((char *)to + field->offset);
        if (!field->is_list) {
            copy_value(arena, field, (char *)to + field->offset);
            continue;
        }
        const char *original = list->items;
        size_t size = mr_field_size(field);
        list->items = mr_list_allocate(arena, list->count, size);
        for (size_t at = 0; at < list->count * size; at += size)
            copy_value(arena, field, memcpy(list->items + at, original + at, size));
    }
}

static json_t *value_to_json(const struct mr_field *field, const void *value)
{
    switch (field->type) {
    case MR_FIELD_NUMBER:
        return json_integer((json_int_t) * (const uint64_t *)value);
    case MR_FIELD_BOOL:
        return json_boolean(*(const bool *)value);
    case MR_FIELD_ENUM:
        return json_string(field->names[*(const int *)value]);
    case MR_FIELD_TEXT:
    case MR_FIELD_OPTIONAL_TEXT:
        return *(const char *const *)value != NULL ? mr_json_text(*(const char *const *)value)
                                                   : json_null();
    case MR_FIELD_STRUCT:
        return mr_schema_to_json(field->schema, value);
    case MR_FIELD_BYTES:
        break;
    }
    return json_null();
}

json_t *mr_schema_to_json(const struct mr_schema *schema, const void *object)
{
    json_t *json = json_object();
    for (const struct mr_field *field = schema->fields; field->name != NULL; field++) {
        const void *value = (const char *)object + field->offset;
        const struct mr_any_list *list = value;
        json_t *member = field->is_list ? json_array() : value_to_json(field, value);
        for (size_t i = 0; field->is_list && i < list->count; i++)
            json_array_append_new(member,
                                  value_to_json(field, list->items + i * mr_field_size(field)));
        json_object_set_new(json, field->name, member);
    }
    return json;
}
