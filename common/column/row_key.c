/* Each field is a byte that places NULL, and then the value, inverted if it is descending. Numbers
 * and texts are the fields of common/value/key.h; the rest are big-endian words. */
#include "common/column/row_key.h"

#include "common/text/scanner.h"
#include "common/value/key.h"

enum { NULL_FIRST, PRESENT, NULL_LAST };

#define SIGN_BIT ((uint64_t)1 << 63)

MR_INLINE enum mr_direction direction_of(const struct mr_key_field *field)
{
    return field->is_descending ? MR_DESCENDING : MR_ASCENDING;
}

/* The top `size` bytes of the word. */
MR_INLINE void put_word(struct mr_buffer *key, const struct mr_key_field *field, uint64_t word,
                        size_t size)
{
    mr_store64(mr_buffer_reserve(key, size), htobe64(field->is_descending ? ~word : word));
    key->size += size;
}

MR_INLINE uint64_t take_word(struct mr_slice *key, const struct mr_key_field *field, size_t size)
{
    uint64_t word = be64toh(mr_load64(key->data));
    *key = mr_slice_from(*key, size);
    return field->is_descending ? ~word : word;
}

static double double_of_order(uint64_t order)
{
    double real;
    mr_store64(&real, order & SIGN_BIT ? order ^ SIGN_BIT : ~order);
    return real;
}

static void put_interval(struct mr_buffer *key, const struct mr_key_field *field,
                         struct mr_interval interval)
{
    mr_key_put_decimal(key, (struct mr_decimal){mr_interval_length(interval), 0},
                       direction_of(field));
    if (field->merges_intervals)
        return;
    mr_key_put_integer(key, interval.months, direction_of(field));
    mr_key_put_integer(key, interval.days, direction_of(field));
}

static struct mr_interval take_interval(struct mr_slice *key, const struct mr_key_field *field)
{
    mr_int128 length = mr_key_take_decimal(key, direction_of(field)).units;
    struct mr_interval interval = {0};
    if (field->merges_intervals) {
        int64_t days = (int64_t)(length / MR_MICROSECONDS_A_DAY);
        interval.months = days == (int32_t)days ? 0 : (int32_t)(days / 30);
        interval.days = (int32_t)(days - (int64_t)interval.months * 30);
    } else {
        interval.months = (int32_t)mr_key_take_integer(key, direction_of(field));
        interval.days = (int32_t)mr_key_take_integer(key, direction_of(field));
    }
    interval.microseconds = (int64_t)(length - mr_interval_length(interval));
    return interval;
}

MR_INLINE void put_cell(struct mr_buffer *key, const struct mr_key_field *field,
                        const struct mr_vector *vector, size_t row)
{
    if (mr_is_null(vector, row) || field->type.kind == MR_TYPE_NULL) {
        mr_buffer_append_byte(key, field->has_nulls_first ? NULL_FIRST : NULL_LAST);
        return;
    }
    mr_buffer_append_byte(key, PRESENT);
    switch (field->type.kind) {
    case MR_TYPE_BOOLEAN:
        put_word(key, field, vector->booleans[row] ? SIGN_BIT : 0, 1);
        break;
    case MR_TYPE_NUMBER:
        mr_key_put_decimal(key, mr_number_at(vector, row), direction_of(field));
        break;
    case MR_TYPE_DOUBLE:
        put_word(key, field, mr_order_of_double(vector->doubles[row]), 8);
        break;
    case MR_TYPE_DATE:
        put_word(key, field, (uint64_t)vector->integers[row] << 32 ^ SIGN_BIT, 4);
        break;
    case MR_TYPE_TIMESTAMP:
        put_word(key, field, (uint64_t)vector->integers[row] ^ SIGN_BIT, 8);
        break;
    case MR_TYPE_INTERVAL:
        put_interval(key, field, vector->intervals[row]);
        break;
    default:
        if (field->is_descending)
            mr_key_put_text(key, vector->texts[row], MR_DESCENDING);
        else
            mr_key_put_padded_text(key, vector->texts[row]);
    }
}

void mr_key_put_row(struct mr_buffer *key, const struct mr_key_field *field,
                    const struct mr_vector *vector, size_t row)
{
    put_cell(key, field, vector, row);
}

void mr_key_put_scalar(struct mr_buffer *key, const struct mr_key_field *field,
                       struct mr_scalar value)
{
    struct mr_vector vector = mr_scalar_vector(&value);
    put_cell(key, field, &vector, 0);
}

void mr_row_keys_encode(mr_key_fields fields, const struct mr_chunk *chunk, struct mr_buffer *room,
                        struct mr_slice *keys)
{
    room->size = 0;
    mr_buffer_reserve(room, 1);
    for (size_t i = 0; i < chunk->selection.count; i++) {
        size_t row = mr_selected_row(chunk->selection, i), start = room->size;
        MR_EACH(field, fields)
            put_cell(room, field, &chunk->vectors[field->vector], row);
        keys[i].size = room->size - start;
    }
    const char *at = room->data;
    for (size_t i = 0; i < chunk->selection.count; at += keys[i++].size)
        keys[i].data = at;
}

static struct mr_slice take_any_text(struct mr_slice *key, enum mr_direction direction,
                                     struct mr_text_pool *pool)
{
    const char *end = memchr(key->data, (int)direction, key->size);
    struct mr_slice field = mr_slice_between(key->data, end + 1);
    *key = mr_slice_from(*key, field.size);
    /* A text is no longer than its field, so this buffer never has to grow. */
    struct mr_buffer room = {mr_text_pool_reserve(pool, field.size + 1), 0, field.size + 1};
    struct mr_slice text = mr_key_take_text(&field, direction, &room);
    return text.data == room.data ? mr_text_pool_keep(pool, text.size) : text;
}

MR_INLINE struct mr_slice take_text(struct mr_slice *key, enum mr_direction direction,
                                    struct mr_text_pool *pool)
{
    struct mr_slice text = {
        key->data, (size_t)__builtin_ctzll(mr_mask_any(key->data, 0, 1, 1) | (uint64_t)1 << 63)};
    if (direction != MR_ASCENDING || text.data[text.size] != '\0')
        return take_any_text(key, direction, pool);
    *key = mr_slice_from(*key, text.size + 1);
    return text;
}

struct mr_scalar mr_key_take_scalar(struct mr_slice *key, const struct mr_key_field *field,
                                    struct mr_text_pool *pool)
{
    *key = mr_slice_from(*key, 1);
    if (key->data[-1] != PRESENT)
        return mr_null_scalar(field->type);
    switch (field->type.kind) {
    case MR_TYPE_BOOLEAN:
        return mr_boolean_scalar(take_word(key, field, 1) >> 63);
    case MR_TYPE_NUMBER:
        return mr_number_scalar(mr_key_take_decimal(key, direction_of(field)));
    case MR_TYPE_DOUBLE:
        return mr_double_scalar(double_of_order(take_word(key, field, 8)));
    case MR_TYPE_DATE:
        return mr_time_scalar((int64_t)(take_word(key, field, 4) ^ SIGN_BIT) >> 32);
    case MR_TYPE_TIMESTAMP:
        return mr_time_scalar((int64_t)(take_word(key, field, 8) ^ SIGN_BIT));
    case MR_TYPE_INTERVAL:
        return (struct mr_scalar){MR_FORM_INTERVALS, .interval = take_interval(key, field)};
    default:
        return mr_text_scalar(take_text(key, direction_of(field), pool));
    }
}

static void take_scalars(const struct mr_key_field *field, struct mr_slice *keys, size_t count,
                         struct mr_vector_builder *into)
{
    for (size_t i = 0; i < count; i++)
        mr_vector_append_scalar(into, mr_key_take_scalar(&keys[i], field, &into->texts));
}

/* Moves the key past the byte that places NULL. */
MR_INLINE bool take_is_null(struct mr_slice *key)
{
    *key = mr_slice_from(*key, 1);
    return key->data[-1] != PRESENT;
}

static void take_texts(const struct mr_key_field *field, struct mr_slice *keys, size_t count,
                       struct mr_vector_builder *into)
{
    struct mr_slice texts[MR_CHUNK_ROWS];
    uint8_t nulls[MR_CHUNK_ROWS], has_nulls = 0;
    struct mr_text_pool copied = {0}; /* unless the builder borrows them */
    struct mr_text_pool *pool = into->borrows_texts ? &into->texts : &copied;
    for (size_t i = 0; i < count; i++) {
        has_nulls |= nulls[i] = take_is_null(&keys[i]);
        texts[i] = nulls[i] ? MR_EMPTY_TEXT : take_text(&keys[i], direction_of(field), pool);
    }
    mr_vector_append(
        into, &(struct mr_vector){MR_FORM_TEXTS, .nulls = has_nulls ? nulls : NULL, .texts = texts},
        (struct mr_selection){.count = count});
    mr_text_pool_free(&copied);
}

/* False, with nothing taken, unless 64 bits hold all at one scale. */
static bool take_short_numbers(const struct mr_key_field *field, struct mr_slice *keys,
                               size_t count, struct mr_vector_builder *into)
{
    int64_t integers[MR_CHUNK_ROWS];
    uint8_t nulls[MR_CHUNK_ROWS], scales[MR_CHUNK_ROWS], sizes[MR_CHUNK_ROWS], has_nulls = 0,
                                                                               scale = 0;
    for (size_t i = 0; i < count; i++) {
        struct mr_slice key = keys[i];
        has_nulls |= nulls[i] = take_is_null(&key);
        struct mr_decimal number =
            nulls[i] ? (struct mr_decimal){0} : mr_key_take_decimal(&key, direction_of(field));
        if (!mr_decimal_is_short(number))
            return false;
        integers[i] = (int64_t)number.units;
        scales[i] = (uint8_t)number.scale;
        scale = MR_MAX(scale, scales[i]);
        sizes[i] = (uint8_t)(keys[i].size - key.size);
    }
    for (size_t i = 0; scale > 0 && i < count; i++)
        if (__builtin_mul_overflow(integers[i], (int64_t)mr_powers_of_ten[scale - scales[i]],
                                   &integers[i]))
            return false;
    for (size_t i = 0; i < count; i++)
        keys[i] = mr_slice_from(keys[i], sizes[i]);
    mr_vector_append(into,
                     &(struct mr_vector){MR_FORM_INTEGERS, scale, has_nulls ? nulls : NULL,
                                         .integers = integers},
                     (struct mr_selection){.count = count});
    return true;
}

void mr_row_keys_decode(mr_key_fields fields, struct mr_slice *keys, size_t count,
                        struct mr_vector_builder *into)
{
    MR_EACH(field, fields) {
        struct mr_vector_builder *builder = &into[field->vector];
        if (mr_form_of(field->type) == MR_FORM_TEXTS)
            take_texts(field, keys, count, builder);
        else if (field->type.kind != MR_TYPE_NUMBER ||
                 !take_short_numbers(field, keys, count, builder))
            take_scalars(field, keys, count, builder);
    }
}
