/* Reads straight into the structs. msgpack-c's reader would first build a tree, which for a large
 * plan takes four times the message's size, and it allocates whatever count it is told. */
#include "common/base/schema.h"

enum { FIXED_ARRAY_OF_TWO = 0x92, FIXED_TEXT = 0xa0, ELEMENTS_MAX = 6000000, DEPTH_MAX = 32 };

enum kind { OTHER, BOOLEAN, UNSIGNED, SIGNED, TEXT, BYTES, EXTENSION, ARRAY, MAP };

/* One element, without those inside it. */
struct element {
    enum kind kind;
    uint64_t number; /* its value, or its count of bytes, items or pairs */
    struct mr_slice bytes;
};

/* How an element goes on after its first byte. */
struct form {
    enum kind kind;
    unsigned char number_size, further_size;
    unsigned char number; /* if the first byte holds it */
};

static struct form form_of(unsigned char first)
{
    /* clang-format off */
    static const struct form from_c0[32] = {
        {OTHER},           {OTHER},           {BOOLEAN},     {BOOLEAN, .number = 1},
        {BYTES, 1},        {BYTES, 2},        {BYTES, 4},    {EXTENSION, 1, 1},
        {EXTENSION, 2, 1}, {EXTENSION, 4, 1}, {OTHER, 0, 4}, {OTHER, 0, 8},
        {UNSIGNED, 1},     {UNSIGNED, 2},     {UNSIGNED, 4}, {UNSIGNED, 8},
        {SIGNED, 1},       {SIGNED, 2},       {SIGNED, 4},   {SIGNED, 8},
        {OTHER, 0, 2},     {OTHER, 0, 3},     {OTHER, 0, 5}, {OTHER, 0, 9},
        {OTHER, 0, 17},    {TEXT, 1},         {TEXT, 2},     {TEXT, 4},
        {ARRAY, 2},        {ARRAY, 4},        {MAP, 2},      {MAP, 4},
    };
    /* clang-format on */
    if (first < 0x80)
        return (struct form){UNSIGNED, .number = first};
    if (first < FIXED_TEXT)
        return (struct form){first < 0x90 ? MAP : ARRAY, .number = first & 0x0f};
    if (first < 0xc0)
        return (struct form){TEXT, .number = first & 0x1f};
    return first < 0xe0 ? from_c0[first - 0xc0] : (struct form){OTHER};
}

/* False if it is cut short. */
static inline bool take_element(struct mr_slice *rest, struct element *element)
{
    const unsigned char *bytes = (const unsigned char *)rest->data;
    struct form form = rest->size > 0 ? form_of(bytes[0]) : (struct form){OTHER};
    size_t head = 1U + form.number_size + form.further_size;
    *element = (struct element){form.kind, form.number, MR_EMPTY};
    if (head > rest->size)
        return false;
    for (size_t i = 1; i <= form.number_size; i++)
        element->number = element->number << 8 | bytes[i];
    if (form.kind == SIGNED && bytes[1] < 0x80)
        element->kind = UNSIGNED;
    bool has_body = form.kind == TEXT || form.kind == BYTES || form.kind == EXTENSION;
    uint64_t body = has_body ? element->number : 0;
    if (body > rest->size - head)
        return false;
    element->bytes = (struct mr_slice){rest->data + head, body};
    *rest = mr_slice_from(*rest, head + body);
    return true;
}

/* Moves past an element and all within it. False if they are cut short, too many or too deep. */
static bool skip(struct mr_slice *rest, size_t *seen, size_t depth)
{
    struct element element;
    if (!take_element(rest, &element) || ++*seen > ELEMENTS_MAX)
        return false;
    uint64_t children = element.number * (element.kind == MAP ? 2 : element.kind == ARRAY);
    for (; children > 0; children--)
        if (depth == DEPTH_MAX || !skip(rest, seen, depth + 1))
            return false;
    return true;
}

struct mr_slice mr_schema_label(struct mr_slice packed)
{
    const unsigned char *bytes = (const unsigned char *)packed.data;
    if (packed.size < 2 || bytes[0] != FIXED_ARRAY_OF_TWO || (bytes[1] & 0xe0) != FIXED_TEXT)
        return MR_EMPTY;
    return (struct mr_slice){packed.data + 2, MR_MIN(bytes[1] & 0x1fU, packed.size - 2)};
}

/* From here on the bytes are known to be whole, so every count can be believed. */
static struct element next_element(struct mr_slice *rest)
{
    struct element element;
    (void)take_element(rest, &element);
    return element;
}

static void skip_next(struct mr_slice *rest)
{
    (void)skip(rest, &(size_t){0}, 0);
}

static bool is_text(const struct element *from, const char *text)
{
    return from->kind == TEXT && from->bytes.size > 0 && from->bytes.data[0] == text[0] &&
           mr_slice_equal(from->bytes, mr_slice_of(text));
}

static bool read_enum(const struct mr_field *field, const struct element *from, int *value)
{
    for (*value = 0; field->names[*value] != NULL; ++*value)
        if (is_text(from, field->names[*value]))
            return true;
    return false;
}

static const char *read_struct(struct mr_arena *arena, const struct mr_schema *schema,
                               struct mr_slice *rest, uint64_t pairs, char *object);

/* Like all the readers, returns the name of the field that is wrong, or NULL. */
static const char *read_value(struct mr_arena *arena, const struct mr_field *field,
                              struct mr_slice *rest, void *value)
{
    static const enum kind kinds[] = {
        [MR_FIELD_NUMBER] = UNSIGNED, [MR_FIELD_BOOL] = BOOLEAN,       [MR_FIELD_ENUM] = TEXT,
        [MR_FIELD_TEXT] = TEXT,       [MR_FIELD_OPTIONAL_TEXT] = TEXT, [MR_FIELD_BYTES] = BYTES,
        [MR_FIELD_STRUCT] = MAP,
    };
    struct element from = next_element(rest);
    if (from.kind != kinds[field->type])
        return field->name;
    switch (field->type) {
    case MR_FIELD_NUMBER:
        *(uint64_t *)value = from.number;
        break;
    case MR_FIELD_BOOL:
        *(bool *)value = from.number != 0;
        break;
    case MR_FIELD_ENUM:
        return read_enum(field, &from, value) ? NULL : field->name;
    case MR_FIELD_TEXT:
    case MR_FIELD_OPTIONAL_TEXT:
        *(const char **)value = mr_arena_copy(arena, from.bytes);
        break;
    case MR_FIELD_BYTES:
        *(struct mr_slice *)value =
            (struct mr_slice){mr_arena_copy(arena, from.bytes), from.bytes.size};
        break;
    case MR_FIELD_STRUCT:
        return read_struct(arena, field->schema, rest, from.number, value);
    }
    return NULL;
}

static const char *read_list(struct mr_arena *arena, const struct mr_field *field,
                             struct mr_slice *rest, struct mr_any_list *list)
{
    struct element from = next_element(rest);
    size_t size = mr_field_size(field);
    const char *wrong = NULL;
    if (from.kind != ARRAY)
        return field->name;
    list->items = mr_list_allocate(arena, from.number, size);
    for (; wrong == NULL && list->count < from.number; list->count++)
        wrong = read_value(arena, field, rest, list->items + list->count * size);
    return wrong;
}

static void read_absent(struct mr_arena *arena, const struct mr_field *field, void *value)
{
    if (field->type == MR_FIELD_TEXT)
        *(const char **)value = "";
    else if (field->type == MR_FIELD_BYTES)
        *(struct mr_slice *)value = MR_EMPTY;
    else if (field->type == MR_FIELD_STRUCT)
        read_struct(arena, field->schema, NULL, 0, value);
}

/* The field that the next key names, or the row that ends the table. */
static const struct mr_field *read_key(const struct mr_schema *schema, struct mr_slice *rest)
{
    const struct mr_field *field = schema->fields;
    struct mr_slice start = *rest;
    struct element key = next_element(rest);
    while (field->name != NULL && !is_text(&key, field->name))
        field++;
    if (key.kind != TEXT) {
        *rest = start;
        skip_next(rest);
    }
    return field;
}

/* Of two pairs with one key, the first counts. */
static const char *read_struct(struct mr_arena *arena, const struct mr_schema *schema,
                               struct mr_slice *rest, uint64_t pairs, char *object)
{
    const char *wrong = NULL;
    bool is_read[MR_FIELDS_MAX + 1] = {0};
    for (; pairs > 0 && wrong == NULL; pairs--) {
        const struct mr_field *field = read_key(schema, rest);
        if (field->name == NULL || is_read[field - schema->fields])
            skip_next(rest);
        else if (field->is_list)
            wrong = read_list(arena, field, rest, (void *)(object + field->offset));
        else
            wrong = read_value(arena, field, rest, object + field->offset);
        is_read[field - schema->fields] = true;
    }
    for (const struct mr_field *field = schema->fields; field->name != NULL; field++)
        if (!is_read[field - schema->fields] && !field->is_list)
            read_absent(arena, field, object + field->offset);
    return wrong;
}

static const char *read_labelled(struct mr_arena *arena, const struct mr_schema *schema,
                                 struct mr_slice packed, void *object)
{
    struct mr_slice rest = packed;
    if (!skip(&rest, &(size_t){0}, 0) || rest.size > 0 ||
        (unsigned char)packed.data[0] != FIXED_ARRAY_OF_TWO)
        return "form";
    rest = mr_slice_from(packed, 1);
    skip_next(&rest);
    struct element fields = next_element(&rest);
    return fields.kind == MAP ? read_struct(arena, schema, &rest, fields.number, object) : "form";
}

int mr_schema_unpack(struct mr_arena *arena, struct mr_slice packed, const struct mr_schema *schema,
                     void *object, struct mr_error *error)
{
    memset(object, 0, schema->size);
    const char *wrong = read_labelled(arena, schema, packed, object);
    if (wrong != NULL)
        return mr_fail(error, MR_ERROR_NETWORK, "a malformed message: its %s is wrong", wrong);
    return 0;
}
