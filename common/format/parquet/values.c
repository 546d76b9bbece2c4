#include "common/format/parquet/values.h"

#include <math.h>
#include <stdio.h>

#include "common/column/print.h"
#include "common/text/utf8.h"
#include "common/value/float.h"

enum { JULIAN_DAY_OF_1970 = 2440588, MICROSECOND_PLACES = 6, UUID_TEXT_SIZE = 36 };

static const char hex_digits[] = "0123456789abcdef";

struct batch {
    struct mr_parquet_values *values;
    const struct mr_parquet_leaf *leaf;
    size_t count, capacity;
    const char *fixed;       /* the values, if they have one width */
    struct mr_slice *slices; /* each of them, if they are bytes */
    bool is_valid_text;
    struct mr_error *error;
};

static bool are_bytes(const struct batch *batch)
{
    return batch->leaf->physical >= PHYSICAL_BYTES;
}

static void *make_vector(const struct batch *batch, enum mr_vector_form form)
{
    struct mr_parquet_values *values = batch->values;
    void *memory = mr_buffer_reserve(&values->memory, batch->capacity * mr_form_size(form));
    values->vector = (struct mr_vector){form, .values = memory};
    return memory;
}

/* Sizes under 128 are ASCII themselves, so one look at all the bytes can vouch for each value. */
static bool cut_slices(struct batch *batch, struct mr_slice *plain)
{
    size_t at = 0, all_sizes = 0;
    for (size_t i = 0; i < batch->count; i++) {
        size_t size = le32toh(mr_load32(plain->data + at));
        batch->slices[i] = (struct mr_slice){plain->data + at + sizeof(uint32_t), size};
        all_sizes |= size;
        at += sizeof(uint32_t) + size;
        if (MR_UNLIKELY(at > plain->size))
            return false;
    }
    batch->is_valid_text = all_sizes < 0x80 && mr_utf8_is_valid((struct mr_slice){plain->data, at});
    *plain = mr_slice_from(*plain, at);
    return true;
}

static bool cut(struct batch *batch, struct mr_slice *plain)
{
    const struct mr_parquet_leaf *leaf = batch->leaf;
    if (batch->count > plain->size / (leaf->width > 0 ? leaf->width : sizeof(uint32_t)))
        return false;
    batch->fixed = plain->data;
    batch->slices = (struct mr_slice *)mr_buffer_reserve(
        &batch->values->spare, are_bytes(batch) ? batch->capacity * sizeof *batch->slices : 0);
    if (leaf->width == 0)
        return cut_slices(batch, plain);
    for (size_t i = 0; are_bytes(batch) && i < batch->count; i++)
        batch->slices[i] = (struct mr_slice){plain->data + i * leaf->width, leaf->width};
    *plain = mr_slice_from(*plain, batch->count * leaf->width);
    return true;
}

MR_INLINE int64_t integer_at(const struct batch *batch, size_t i)
{
    return batch->leaf->physical == PHYSICAL_INT32
               ? (int32_t)le32toh(mr_load32(batch->fixed + 4 * i))
               : (int64_t)le64toh(mr_load64(batch->fixed + 8 * i));
}

static int64_t *take_integers(const struct batch *batch)
{
    int64_t *restrict integers = make_vector(batch, MR_FORM_INTEGERS);
    const char *restrict fixed = batch->fixed;
    size_t count = batch->count;
    if (batch->leaf->physical == PHYSICAL_INT32)
        for (size_t i = 0; i < count; i++)
            integers[i] = (int32_t)le32toh(mr_load32(fixed + 4 * i));
    else
        for (size_t i = 0; i < count; i++)
            integers[i] = (int64_t)le64toh(mr_load64(fixed + 8 * i));
    return integers;
}

/* Bytes are big-endian, and may have any number of sign bytes. */
static bool units_at(const struct batch *batch, size_t i, mr_int128 *units)
{
    if (!are_bytes(batch)) {
        int64_t integer = integer_at(batch, i);
        *units = batch->leaf->meaning == MEANS_SIGNED      ? integer
                 : batch->leaf->physical == PHYSICAL_INT32 ? (mr_int128)(uint32_t)integer
                                                           : (mr_int128)(uint64_t)integer;
        return true;
    }
    struct mr_slice bytes = batch->slices[i];
    *units = bytes.size > 0 && (bytes.data[0] & 0x80) != 0 ? -1 : 0;
    for (size_t at = 0; at < bytes.size; at++) {
        if (*units >> 119 != 0 && *units >> 119 != -1)
            return false;
        *units = *units * 256 + (unsigned char)bytes.data[at];
    }
    return mr_decimal_magnitude((struct mr_decimal){*units}) <
           mr_power_of_ten(MR_DECIMAL_DIGITS_MAX);
}

static bool take_short_numbers(const struct batch *batch)
{
    size_t width = batch->leaf->width;
    if (!are_bytes(batch) && batch->leaf->meaning == MEANS_SIGNED) {
        take_integers(batch);
        return true;
    }
    int64_t *integers = make_vector(batch, MR_FORM_INTEGERS);
    for (size_t i = 0; i < batch->count; i++) {
        mr_int128 units;
        if (are_bytes(batch) && width > 0 && width <= sizeof(int64_t))
            units = (int64_t)be64toh(mr_load64(batch->slices[i].data)) >> (64 - 8 * width);
        else if (!units_at(batch, i, &units) || units != (int64_t)units)
            return false;
        integers[i] = (int64_t)units;
    }
    return true;
}

static int take_numbers(const struct batch *batch)
{
    int scale = batch->leaf->scale;
    if (scale <= MR_DECIMAL_SCALE_MAX && take_short_numbers(batch)) {
        batch->values->vector.scale = scale;
        return 0;
    }
    struct mr_decimal *decimals = make_vector(batch, MR_FORM_DECIMALS);
    for (size_t i = 0; i < batch->count; i++) {
        decimals[i].scale = scale;
        if (!units_at(batch, i, &decimals[i].units))
            return mr_parquet_damaged(batch->error, "a decimal has more digits than its type");
    }
    return 0;
}

static void take_vast_decimals(const struct batch *batch)
{
    double *doubles = make_vector(batch, MR_FORM_DOUBLES);
    long double divisor = powl(10, batch->leaf->scale);
    for (size_t i = 0; i < batch->count; i++) {
        struct mr_slice bytes = batch->slices[i];
        long double units = bytes.size > 0 && (bytes.data[0] & 0x80) != 0 ? -1 : 0;
        for (size_t at = 0; at < bytes.size; at++)
            units = units * 256 + (unsigned char)bytes.data[at];
        doubles[i] = (double)(units / divisor);
    }
}

static void take_floats(const struct batch *batch)
{
    double *doubles = make_vector(batch, MR_FORM_DOUBLES);
    size_t width = batch->leaf->width;
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t bits = le64toh(mr_load64(batch->fixed + i * width));
        union {
            uint32_t bits;
            float value;
        } single = {(uint32_t)bits};
        if (width == sizeof(double))
            mr_store64(&doubles[i], bits);
        else
            doubles[i] = mr_float_widen(width == sizeof(float) ? single.value
                                                               : mr_float_of_half((uint16_t)bits));
    }
}

static int take_dates(const struct batch *batch)
{
    const int64_t *days = take_integers(batch);
    bool is_beyond = false;
    for (size_t i = 0; i < batch->count; i++)
        is_beyond |= (uint32_t)(days[i] + MR_DAYS_MAX) > 2 * MR_DAYS_MAX;
    return is_beyond ? mr_fail(batch->error, MR_ERROR_INPUT, "a date is out of range") : 0;
}

/* INT96 has nanoseconds and a Julian day. Spark lets their sum wrap for years far ahead. */
static bool microseconds_at(const struct batch *batch, size_t i, int64_t *microseconds)
{
    if (batch->leaf->physical == PHYSICAL_INT96) {
        int64_t nanoseconds = (int64_t)le64toh(mr_load64(batch->fixed + 12 * i));
        int64_t day = (int32_t)le32toh(mr_load32(batch->fixed + 12 * i + 8));
        *microseconds = (int64_t)((uint64_t)(day - JULIAN_DAY_OF_1970) * MR_MICROSECONDS_A_DAY +
                                  (uint64_t)mr_floor_divide(nanoseconds, 1000));
        return true;
    }
    int64_t count = integer_at(batch, i);
    if (batch->leaf->scale < MICROSECOND_PLACES)
        return !__builtin_mul_overflow(count, 1000, microseconds);
    *microseconds = batch->leaf->scale > MICROSECOND_PLACES ? mr_floor_divide(count, 1000) : count;
    return true;
}

static bool move_to_zone(struct mr_zone *zone, int64_t *microseconds)
{
    int32_t offset = mr_zone_offset(zone, mr_floor_divide(*microseconds, MR_MICROSECONDS_A_SECOND));
    return !__builtin_add_overflow(*microseconds, offset * MR_MICROSECONDS_A_SECOND, microseconds);
}

static int take_timestamps(const struct batch *batch)
{
    int64_t *stamps = make_vector(batch, MR_FORM_INTEGERS);
    struct mr_zone *zone = batch->leaf->is_utc ? batch->values->zone : NULL;
    bool may_be_missing = mr_may_hold_not_a_time(batch->leaf);
    for (size_t i = 0; i < batch->count; i++) {
        if (may_be_missing && integer_at(batch, i) == MR_NOT_A_TIME)
            stamps[i] = MR_NOT_A_TIME;
        else if (!microseconds_at(batch, i, &stamps[i]) ||
                 (zone != NULL && !move_to_zone(zone, &stamps[i])))
            return mr_fail(batch->error, MR_ERROR_INPUT, "a timestamp is out of range");
    }
    return 0;
}

/* fastparquet writes durations as times, so one may be negative, or longer than a day. */
static int take_times(const struct batch *batch)
{
    struct mr_slice *texts = make_vector(batch, MR_FORM_TEXTS);
    struct mr_buffer *printed = &batch->values->spare;
    for (size_t i = 0; i < batch->count; i++) {
        struct mr_interval time = {0};
        if (mr_may_hold_not_a_time(batch->leaf) && integer_at(batch, i) == MR_NOT_A_TIME) {
            texts[i] = MR_EMPTY_TEXT;
            continue;
        }
        if (!microseconds_at(batch, i, &time.microseconds) || time.microseconds == MR_NOT_A_TIME)
            return mr_fail(batch->error, MR_ERROR_INPUT, "a time is out of range");
        mr_print_interval(printed, time);
        texts[i] = mr_text_pool_copy(&batch->values->pool, mr_buffer_slice(printed));
        printed->size = 0;
    }
    return 0;
}

static void take_intervals(const struct batch *batch)
{
    struct mr_interval *intervals = make_vector(batch, MR_FORM_INTERVALS);
    for (size_t i = 0; i < batch->count; i++) {
        const char *parts = batch->slices[i].data;
        intervals[i] = (struct mr_interval){(int32_t)le32toh(mr_load32(parts)),
                                            (int32_t)le32toh(mr_load32(parts + 4)),
                                            1000 * (int64_t)le32toh(mr_load32(parts + 8))};
    }
}

static struct mr_slice spell_uuid(struct mr_text_pool *pool, struct mr_slice bytes)
{
    char *to = mr_text_pool_reserve(pool, UUID_TEXT_SIZE);
    for (size_t i = 0; i < bytes.size; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            *to++ = '-';
        *to++ = hex_digits[(unsigned char)bytes.data[i] >> 4];
        *to++ = hex_digits[bytes.data[i] & 0xf];
    }
    return mr_text_pool_keep(pool, UUID_TEXT_SIZE);
}

static struct mr_slice spell_binary(struct mr_text_pool *pool, struct mr_slice bytes)
{
    char *to = mr_text_pool_reserve(pool, 4 * bytes.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (byte >= ' ' && byte < 0x7f && byte != '\\')
            to[size++] = (char)byte;
        else
            size += (size_t)sprintf(to + size, "\\x%02X", byte);
    }
    return mr_text_pool_keep(pool, size);
}

/* The slices become the vector. Bytes with no annotation are text to some writers. */
static int take_texts(const struct batch *batch)
{
    struct mr_parquet_values *values = batch->values;
    enum mr_parquet_meaning meaning = batch->leaf->meaning;
    values->vector = (struct mr_vector){MR_FORM_TEXTS, .texts = batch->slices};
    for (size_t i = 0; i < batch->count && !batch->is_valid_text; i++) {
        struct mr_slice *text = &batch->slices[i];
        if (meaning == MEANS_UUID)
            *text = spell_uuid(&values->pool, *text);
        else if (mr_utf8_is_valid(*text))
            continue;
        else if (meaning == MEANS_BINARY)
            *text = spell_binary(&values->pool, *text);
        else
            return mr_fail(batch->error, MR_ERROR_INPUT, "the text %s is not UTF-8",
                           MR_SHOW(*text));
    }
    return 0;
}

int mr_parquet_values_take(struct mr_parquet_values *values, struct mr_slice *plain, size_t count,
                           size_t capacity, struct mr_error *error)
{
    struct batch batch = {values, values->leaf, count, capacity, .error = error};
    mr_text_pool_clear(&values->pool);
    if (!cut(&batch, plain))
        return mr_parquet_damaged(error, "a page has too few values");
    switch (values->leaf->meaning) {
    case MEANS_SIGNED:
    case MEANS_UNSIGNED:
        return take_numbers(&batch);
    case MEANS_DATE:
        return take_dates(&batch);
    case MEANS_TIME:
        return take_times(&batch);
    case MEANS_TIMESTAMP:
        return take_timestamps(&batch);
    case MEANS_TEXT:
    case MEANS_BINARY:
    case MEANS_UUID:
        return take_texts(&batch);
    case MEANS_VAST_DECIMAL:
        take_vast_decimals(&batch);
        break;
    case MEANS_FLOAT:
        take_floats(&batch);
        break;
    case MEANS_INTERVAL:
        take_intervals(&batch);
        break;
    case MEANS_BOOLEAN:
        memcpy(make_vector(&batch, MR_FORM_BOOLEANS), batch.fixed, count);
        break;
    case MEANS_NULL:
        memset(make_vector(&batch, MR_FORM_BOOLEANS), 0, count);
        break;
    }
    return 0;
}

size_t mr_parquet_values_size(const struct mr_parquet_values *values)
{
    return values->memory.capacity + values->spare.capacity + values->pool.size;
}

void mr_parquet_values_free(struct mr_parquet_values *values)
{
    mr_buffer_free(&values->memory);
    mr_buffer_free(&values->spare);
    mr_text_pool_free(&values->pool);
}
