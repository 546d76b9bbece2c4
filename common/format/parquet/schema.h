/* A file's schema, with every spelling of a list or a map brought to one form.
 *
 * Only leaves are stored. Each of their values has two levels: its definition counts the optional
 * and repeated fields above it that are there, and its repetition says which list it continues. */
#pragma once

#include "common/column/type.h"
#include "common/format/parquet/definitions.h"

enum mr_parquet_meaning {
    MEANS_BOOLEAN,
    MEANS_SIGNED, /* an integer or a decimal */
    MEANS_UNSIGNED,
    MEANS_VAST_DECIMAL, /* of more digits than an exact number holds */
    MEANS_FLOAT,
    MEANS_DATE,
    MEANS_TIME,
    MEANS_TIMESTAMP,
    MEANS_INTERVAL,
    MEANS_TEXT,
    MEANS_BINARY,
    MEANS_UUID,
    MEANS_NULL,
};

struct mr_parquet_leaf {
    enum mr_physical_type physical;
    size_t width; /* of a value in bytes; 0 if it varies */
    enum mr_parquet_meaning meaning;
    int scale; /* a number's places, or those of a clock's seconds */
    bool is_utc;
    unsigned definition, repetition; /* the greatest */
};

struct mr_parquet_field {
    const char *name;
    struct mr_type type;
    unsigned definition; /* at which it is not NULL */
    unsigned item_definition,
        item_repetition;                      /* at which a list or a map has an item, or another */
    MR_LIST(struct mr_parquet_field) members; /* as those of its type */
    size_t first_leaf, leaf_count;
};

struct mr_parquet_schema {
    struct mr_parquet_field root;
    MR_LIST(struct mr_parquet_leaf) leaves;
};

/* `elements` are the footer's. */
int mr_parquet_schema_read(struct mr_arena *arena, struct mr_slice elements,
                           struct mr_parquet_schema *schema, struct mr_error *error);
/* A struct's member of this name, or else of it in another letter case, or NULL. */
const struct mr_parquet_field *mr_parquet_member(const struct mr_parquet_field *field,
                                                 const char *name);
