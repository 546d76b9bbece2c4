/* The types of columns. Any value may also be NULL. */
#pragma once

#include "common/base/memory.h"

enum mr_type_kind {
    MR_TYPE_NULL, /* of a bare NULL, and of a column with no values: it fits wherever it is put */
    MR_TYPE_BOOLEAN,
    MR_TYPE_NUMBER, /* exact. The scale belongs to the values, so a late fraction changes no plan */
    MR_TYPE_DOUBLE,
    MR_TYPE_DATE,
    MR_TYPE_TIMESTAMP,
    MR_TYPE_INTERVAL,
    MR_TYPE_TEXT,
    /* Values of these three are held as compact JSON text, which is also how they print. */
    MR_TYPE_LIST,
    MR_TYPE_STRUCT,
    MR_TYPE_MAP,
};

struct mr_column;

struct mr_type {
    enum mr_type_kind kind;
    bool is_quotient; /* a number that a division went into: it is rounded only when printed */
    bool has_zone;    /* a timestamp that is an instant, held as the clock of the query's zone */
    const struct mr_column *members; /* a struct's fields, a list's item, a map's key and value */
    size_t member_count;
};

struct mr_column {
    const char *name;
    struct mr_type type;
};

typedef MR_LIST(struct mr_column) mr_columns;

#define MR_TYPE(name) ((struct mr_type){.kind = MR_TYPE_##name})
#define MR_QUOTIENT_TYPE ((struct mr_type){.kind = MR_TYPE_NUMBER, .is_quotient = true})
#define MR_INSTANT_TYPE ((struct mr_type){.kind = MR_TYPE_TIMESTAMP, .has_zone = true})

typedef MR_LIST(struct mr_type) mr_types;

static inline bool mr_type_is_nested(struct mr_type type)
{
    return type.kind >= MR_TYPE_LIST;
}

struct mr_type mr_list_type(struct mr_arena *arena, struct mr_type item);
/* Of a struct's field: by its exact name, or else in any letter case. `member_count` if none. */
size_t mr_field_place(struct mr_type type, struct mr_slice name);
bool mr_type_equal(struct mr_type a, struct mr_type b);
/* As users see it: "number", "text[]", "struct(city text)". */
const char *mr_type_name(struct mr_arena *arena, struct mr_type type);
/* The narrowest type that holds the values of both, as for CASE or UNION. False if none does. */
bool mr_type_common(struct mr_arena *arena, struct mr_type a, struct mr_type b,
                    struct mr_type *common);
