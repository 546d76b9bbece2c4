#include "common/format/parquet/leaf_writer.h"

#include <math.h>

#include "common/column/print.h"

enum { SHORT_DIGITS = 18, LONG_WIDTH = 16 };

static int choose_number(struct mr_leaf_writer *writer, struct mr_number_measure measure,
                         struct mr_error *error)
{
    int digits = measure.whole_digits + measure.places;
    bool is_integer = measure.places == 0 && !measure.is_past_64_bits;
    bool is_short = is_integer || digits <= SHORT_DIGITS;
    writer->physical = is_short ? PHYSICAL_INT64 : PHYSICAL_FIXED_BYTES;
    writer->width = is_short ? sizeof(int64_t) : LONG_WIDTH;
    writer->scale = measure.places;
    writer->precision = is_integer ? 0 : is_short ? SHORT_DIGITS : MR_DECIMAL_DIGITS_MAX;
    if (digits > MR_DECIMAL_DIGITS_MAX)
        return mr_fail(error, MR_ERROR_INPUT,
                       "column %s needs %d digits before the mark and %d after it, but Parquet's "
                       "decimals have %d in all; round it, or cast it to double",
                       writer->leaf->path.items[0], measure.whole_digits, measure.places,
                       MR_DECIMAL_DIGITS_MAX);
    return 0;
}

/* Parquet's own interval has neither a sign nor microseconds, so ours is written as text. */
int mr_leaf_writer_open(struct mr_leaf_writer *writer, const struct mr_shredded_leaf *leaf,
                        struct mr_number_measure measure, struct mr_error *error)
{
    switch (leaf->type.kind) {
    case MR_TYPE_NUMBER:
        *writer = (struct mr_leaf_writer){leaf};
        return choose_number(writer, measure, error);
    case MR_TYPE_BOOLEAN:
        *writer = (struct mr_leaf_writer){leaf, PHYSICAL_BOOLEAN, sizeof(uint32_t)};
        break;
    case MR_TYPE_NULL:
    case MR_TYPE_DATE:
        *writer = (struct mr_leaf_writer){leaf, PHYSICAL_INT32, sizeof(int32_t)};
        break;
    case MR_TYPE_TIMESTAMP:
        *writer = (struct mr_leaf_writer){leaf, PHYSICAL_INT64, sizeof(int64_t)};
        break;
    case MR_TYPE_DOUBLE:
        *writer = (struct mr_leaf_writer){leaf, PHYSICAL_DOUBLE, sizeof(double)};
        break;
    default:
        *writer = (struct mr_leaf_writer){leaf, PHYSICAL_BYTES};
    }
    return 0;
}

static void put_definitions(struct mr_buffer *definitions, uint32_t level, size_t count)
{
    uint32_t *to = (uint32_t *)mr_buffer_reserve(definitions, count * sizeof level);
    for (size_t i = 0; i < count; i++)
        to[i] = level;
    definitions->size += count * sizeof level;
}

/* Gives the rows that have a value. */
static struct mr_selection add_levels(struct mr_leaf_writer *writer, uint16_t room[MR_CHUNK_ROWS])
{
    const struct mr_shredded_leaf *leaf = writer->leaf;
    if (leaf->is_nested) {
        mr_buffer_append(&writer->definitions, mr_buffer_slice(&leaf->definitions));
        mr_buffer_append(&writer->repetitions, mr_buffer_slice(&leaf->repetitions));
        writer->count += leaf->definitions.size / sizeof(uint32_t);
        return leaf->selection;
    }
    struct mr_selection present = {room};
    bool has_no_type = leaf->type.kind == MR_TYPE_NULL;
    if (leaf->vector->nulls == NULL && writer->definitions.size == 0 && !has_no_type) {
        writer->count += leaf->selection.count;
        return leaf->selection;
    }
    if (writer->definitions.size == 0)
        put_definitions(&writer->definitions, 1, writer->count);
    for (size_t i = 0; i < leaf->selection.count; i++) {
        room[present.count] = (uint16_t)mr_selected_row(leaf->selection, i);
        bool has_value = !has_no_type && !mr_is_null(leaf->vector, room[present.count]);
        put_definitions(&writer->definitions, has_value, 1);
        present.count += has_value;
    }
    writer->count += leaf->selection.count;
    return present;
}

static bool put_number(const struct mr_leaf_writer *writer, struct mr_decimal number, char *to)
{
    mr_int128 units;
    number = number.scale > writer->scale ? mr_decimal_normalize(number) : number;
    if (number.scale > writer->scale ||
        __builtin_mul_overflow(number.units,
                               (mr_int128)mr_power_of_ten(writer->scale - number.scale), &units))
        return false;
    if (writer->width == LONG_WIDTH) {
        mr_store64(to, htobe64((uint64_t)(units >> 64)));
        mr_store64(to + sizeof(uint64_t), htobe64((uint64_t)units));
    } else {
        mr_store64(to, htole64((uint64_t)units));
    }
    return writer->precision == 0 ? units == (int64_t)units
                                  : mr_decimal_magnitude((struct mr_decimal){units}) <
                                        mr_power_of_ten(writer->precision);
}

static bool put_numbers(const struct mr_leaf_writer *writer, struct mr_selection rows, char *to)
{
    const struct mr_shredded_leaf *leaf = writer->leaf;
    const struct mr_vector *vector = leaf->vector;
    bool all_fit = true;
    if (vector->form != MR_FORM_INTEGERS || vector->scale != writer->scale ||
        writer->width == LONG_WIDTH || leaf->type.is_quotient) {
        for (size_t i = 0; i < rows.count; i++, to += writer->width)
            all_fit &= put_number(
                writer, mr_number_to_store(leaf->type, vector, mr_selected_row(rows, i)), to);
        return all_fit;
    }
    int64_t limit = (int64_t)mr_powers_of_ten[SHORT_DIGITS];
    for (size_t i = 0; i < rows.count; i++) {
        int64_t units = vector->integers[mr_selected_row(rows, i)];
        all_fit &= (units < limit) & (units > -limit);
        mr_store64(to + i * sizeof units, htole64((uint64_t)units));
    }
    return all_fit || writer->precision == 0;
}

/* NaNs differ in bits that mean nothing, and that depend on how they came about. */
static uint64_t bits_of(double real)
{
    real = isnan(real) ? NAN : real;
    return mr_load64(&real);
}

static void put_fixed(const struct mr_leaf_writer *writer, struct mr_selection rows, char *to)
{
    const struct mr_vector *vector = writer->leaf->vector;
    enum mr_physical_type physical = writer->physical;
    for (size_t i = 0, width = writer->width; i < rows.count; i++, to += width) {
        size_t row = mr_selected_row(rows, i);
        if (physical == PHYSICAL_BOOLEAN)
            mr_store32(to, vector->booleans[row]);
        else
            mr_store64(to, htole64(physical == PHYSICAL_DOUBLE ? bits_of(vector->doubles[row])
                                                               : (uint64_t)vector->integers[row]));
    }
}

static void put_intervals(struct mr_buffer *plain, const struct mr_vector *vector,
                          struct mr_selection rows)
{
    for (size_t i = 0; i < rows.count; i++) {
        mr_buffer_reserve(plain, sizeof(uint32_t));
        size_t start = plain->size += sizeof(uint32_t);
        mr_print_interval(plain, vector->intervals[mr_selected_row(rows, i)]);
        mr_store32(plain->data + start - sizeof(uint32_t),
                   htole32((uint32_t)(plain->size - start)));
    }
}

static void put_texts(struct mr_buffer *plain, const struct mr_vector *vector,
                      struct mr_selection rows)
{
    for (size_t i = 0; i < rows.count; i++) {
        struct mr_slice text = vector->texts[mr_selected_row(rows, i)];
        char *to = mr_buffer_reserve(plain, sizeof(uint32_t) + text.size);
        mr_store32(to, htole32((uint32_t)text.size));
        mr_padded_copy(to + sizeof(uint32_t), text);
        plain->size += sizeof(uint32_t) + text.size;
    }
}

bool mr_leaf_writer_add(struct mr_leaf_writer *writer)
{
    const struct mr_shredded_leaf *leaf = writer->leaf;
    uint16_t room[MR_CHUNK_ROWS];
    struct mr_selection rows = add_levels(writer, room);
    writer->present += rows.count;
    if (writer->width == 0) {
        (leaf->type.kind == MR_TYPE_INTERVAL ? put_intervals : put_texts)(&writer->plain,
                                                                          leaf->vector, rows);
        return true;
    }
    char *to = mr_buffer_reserve(&writer->plain, rows.count * writer->width);
    writer->plain.size += rows.count * writer->width;
    if (leaf->type.kind == MR_TYPE_NUMBER)
        return put_numbers(writer, rows, to);
    put_fixed(writer, rows, to);
    return true;
}

void mr_leaf_writer_clear(struct mr_leaf_writer *writer)
{
    writer->count = writer->present = 0;
    writer->plain.size = writer->definitions.size = writer->repetitions.size = 0;
}

void mr_leaf_writer_free(struct mr_leaf_writer *writer)
{
    mr_buffer_free(&writer->plain);
    mr_buffer_free(&writer->definitions);
    mr_buffer_free(&writer->repetitions);
}
