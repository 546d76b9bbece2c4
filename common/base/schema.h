/* A schema describes a struct, so that one walker packs, unpacks, copies and prints any message.
 *
 * A struct travels as a msgpack map by field name. A field that is zero or empty is left out, and
 * one that the reader does not know is ignored. */
#pragma once

#include <jansson.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

/* Each with its C type. */
enum mr_field_type {
    MR_FIELD_NUMBER,        /* uint64_t */
    MR_FIELD_BOOL,          /* bool */
    MR_FIELD_ENUM,          /* an enum, which travels as its name */
    MR_FIELD_TEXT,          /* const char *; "" where it was left out */
    MR_FIELD_OPTIONAL_TEXT, /* const char *; NULL where it was left out */
    MR_FIELD_BYTES,         /* struct mr_slice */
    MR_FIELD_STRUCT,
};

struct mr_field {
    const char *name;
    size_t offset;
    enum mr_field_type type;
    bool is_list; /* an MR_LIST of the type */
    const struct mr_schema *schema;
    const char *const *names; /* of an enum's values; ends with NULL */
};

#define MR_FIELDS_MAX 63

struct mr_schema {
    size_t size;
    const struct mr_field *fields; /* at most MR_FIELDS_MAX, then a row that has no name */
};

/* For tables of fields. They describe the struct that MR_DESCRIBED stands for at that place. */
#define MR_FIELD(name, type) #name, offsetof(MR_DESCRIBED, name), MR_FIELD_##type
#define MR_SCHEMA(name, ...)                                                                       \
    const struct mr_schema name = {sizeof(MR_DESCRIBED),                                           \
                                   (const struct mr_field[]){__VA_ARGS__, {0}}}

struct mr_any_list {
    char *items;
    size_t count;
};

size_t mr_field_size(const struct mr_field *field);

/* Appends `[label, {fields}]`. */
void mr_schema_pack(const char *label, const struct mr_schema *schema, const void *object,
                    struct mr_buffer *into);
/* The same with no label, as bytes in `arena`. */
struct mr_slice mr_packed(struct mr_arena *arena, const struct mr_schema *schema,
                          const void *object);
/* The label of packed bytes, which are not checked any further. Empty if they have none. */
struct mr_slice mr_schema_label(struct mr_slice packed);
/* Fills `object` with copies in `arena`. Any bytes are safe to pass. */
int mr_schema_unpack(struct mr_arena *arena, struct mr_slice packed, const struct mr_schema *schema,
                     void *object, struct mr_error *error);
/* A copy that borrows nothing from the original. */
void mr_schema_copy(struct mr_arena *arena, const struct mr_schema *schema, const void *from,
                    void *to);
json_t *mr_schema_to_json(const struct mr_schema *schema, const void *object);
