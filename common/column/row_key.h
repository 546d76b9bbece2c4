/* Columns as keys that sort with memcmp as their rows would. Equal values give equal bytes in any
 * form and at any scale, and no key of given fields is a prefix of another. */
#pragma once

#include "common/column/builder.h"

struct mr_key_field {
    size_t vector; /* its place in the chunk */
    struct mr_type type;
    bool is_descending, has_nulls_first;
    /* Makes '1 day' and '24 hours' one key, as for a join. Both are then read back as '1 day'. */
    bool merges_intervals;
};

typedef MR_LIST(struct mr_key_field) mr_key_fields;

/* A word that sorts as the double does. */
MR_INLINE uint64_t mr_order_of_double(double real)
{
    const uint64_t sign = (uint64_t)1 << 63;
    real = __builtin_isnan(real) ? __builtin_nan("") : real + 0.0; /* one NaN, and one zero */
    uint64_t bits = mr_load64(&real);
    return bits & sign ? ~bits : bits | sign;
}

/* Replaces the bytes of `room`, and points `keys[i]` at the key of the i-th selected row. */
void mr_row_keys_encode(mr_key_fields fields, const struct mr_chunk *chunk, struct mr_buffer *room,
                        struct mr_slice *keys);
/* Appends each field to `into[field.vector]`, and moves each of the padded keys past the fields.
 * There are at most MR_CHUNK_ROWS. */
void mr_row_keys_decode(mr_key_fields fields, struct mr_slice *keys, size_t count,
                        struct mr_vector_builder *into);

/* The same for one value. */
void mr_key_put_row(struct mr_buffer *key, const struct mr_key_field *field,
                    const struct mr_vector *vector, size_t row);
void mr_key_put_scalar(struct mr_buffer *key, const struct mr_key_field *field,
                       struct mr_scalar value);
/* A text points into the padded key or into `pool`. */
struct mr_scalar mr_key_take_scalar(struct mr_slice *key, const struct mr_key_field *field,
                                    struct mr_text_pool *pool);
