/* Takes rows apart into the leaves that a file stores, with the levels that schema.h describes.
 * Every field is optional, but for a map's key. */
#pragma once

#include "common/column/builder.h"

struct mr_shredded_leaf {
    struct mr_type type; /* a struct with no fields is left as its JSON */
    mr_texts path;
    unsigned definition, repetition; /* the greatest */

    /* Of the last chunk. A leaf that is a column has no levels, and its vector may have NULLs. */
    const struct mr_vector *vector;
    struct mr_selection selection;
    bool is_nested;
    struct mr_buffer definitions, repetitions; /* of uint32_t */

    struct mr_vector_builder values;
};

struct mr_shredded_field {
    const char *name;
    struct mr_type type;
    bool is_required;
    unsigned definition, repetition; /* at which it is not NULL, and of the items that it has */
    MR_LIST(struct mr_shredded_field) members; /* none in a leaf */
    size_t first_leaf, leaf_count;
    struct mr_slice *found; /* the JSON of each of a struct's members */
};

struct mr_shredder {
    struct mr_shredded_field root;
    MR_LIST(struct mr_shredded_leaf) leaves;
    struct mr_text_pool unquoted;
};

/* It lives as long as `arena`. */
struct mr_shredder *mr_shredder_new(struct mr_arena *arena, mr_columns columns);
/* The leaves borrow the chunk. */
void mr_shred(struct mr_shredder *shredder, const struct mr_chunk *chunk);
