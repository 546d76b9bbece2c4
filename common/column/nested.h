/* Reading nested values, which are compact JSON: a list is an array, a struct or a map an object.
 */
#pragma once

#include "common/column/text_pool.h"
#include "common/column/vector.h"

/* Walks the items of an array or the members of an object. Any other text has none. */
struct mr_json_cursor {
    struct mr_slice rest;
    bool is_object;
};

struct mr_json_cursor mr_json_open(struct mr_slice json);
/* Gives the JSON of the next value and, in an object, of its key. `key` may be NULL. */
bool mr_json_next(struct mr_json_cursor *cursor, struct mr_slice *key, struct mr_slice *value);
/* The text of a JSON string. It points into `json` or into `pool`. */
struct mr_slice mr_json_unquote(struct mr_slice json, struct mr_text_pool *pool);
/* The JSON of an object's first member of that name, or empty. The pool is for scratch. */
struct mr_slice mr_json_member(struct mr_slice json, struct mr_slice name,
                               struct mr_text_pool *pool);
/* One JSON value as a value of `type`; NULL if it is none. As text, a value that is no string is
 * its JSON. */
struct mr_scalar mr_scalar_of_json(struct mr_type type, struct mr_slice json,
                                   struct mr_text_pool *pool);

/* Writes it as UTF-8, and returns the number of bytes. */
size_t mr_put_character(char *to, uint32_t character);
