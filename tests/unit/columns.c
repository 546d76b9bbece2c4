#include "tests/unit/columns.h"

#include <math.h>

#include "common/column/print.h"

static struct mr_type types[] = {{MR_TYPE_BOOLEAN}, {MR_TYPE_NUMBER},    {MR_TYPE_DOUBLE},
                                 {MR_TYPE_DATE},    {MR_TYPE_TIMESTAMP}, {MR_TYPE_INTERVAL},
                                 {MR_TYPE_TEXT}};
const mr_types flat_types = {types, MR_COUNT(types)};

static int64_t random_within(int64_t limit)
{
    limit = random_below(2) ? limit : 2;
    return (int64_t)(random_word() % (uint64_t)(2 * limit + 1) - (uint64_t)limit);
}

static struct mr_decimal random_number(int most_digits)
{
    struct mr_decimal number =
        random_below(3) ? random_decimal(most_digits) : (struct mr_decimal){random_within(100)};
    if (most_digits <= 6)
        number.scale %= 3;
    else if (most_digits > 18 && random_below(4) == 0)
        number.scale = (int)random_below(MR_DECIMAL_PLACES_MAX + 1);
    return number;
}

static double random_double(void)
{
    static const double odd[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 5e-324, 0.1};
    double real;
    mr_store64(&real, random_word());
    return random_below(3) == 0 ? real
           : random_below(2)    ? odd[random_below(MR_COUNT(odd))]
                                : (double)random_within(100000) / 100;
}

struct mr_scalar random_scalar(struct mr_type type, int most_digits)
{
    if (random_below(6) == 0)
        return mr_null_scalar(type);
    switch (type.kind) {
    case MR_TYPE_BOOLEAN:
        return mr_boolean_scalar(random_below(2));
    case MR_TYPE_NUMBER:
        return mr_number_scalar(random_number(most_digits));
    case MR_TYPE_DOUBLE:
        return mr_double_scalar(random_double());
    case MR_TYPE_DATE:
        return mr_time_scalar(random_within(1000000));
    case MR_TYPE_TIMESTAMP:
        return mr_time_scalar(random_within(1000000 * MR_MICROSECONDS_A_DAY));
    case MR_TYPE_INTERVAL:
        return (struct mr_scalar){
            MR_FORM_INTERVALS,
            .interval = {(int32_t)random_within(50), (int32_t)random_within(50) * 30,
                         random_within(9) * (MR_MICROSECONDS_A_DAY + (int64_t)random_below(2))}};
    default:
        return mr_text_scalar(random_text(BYTES("ab\0\1\"\\"), random_below(8) ? 3 : 100));
    }
}

struct mr_chunk random_chunk(mr_types types_of_columns, size_t rows, int most_digits)
{
    struct mr_chunk_builder *builder = mr_chunk_builder_new(arena, types_of_columns);
    uint16_t *selected = MR_NEW_ARRAY(arena, uint16_t, rows);
    size_t count = 0;
    for (; builder->count < rows; builder->count++) {
        for (size_t i = 0; i < builder->width; i++)
            mr_vector_append_scalar(&builder->columns[i],
                                    random_scalar(types_of_columns.items[i], most_digits));
        if (random_below(3) > 0)
            selected[count++] = (uint16_t)builder->count;
    }
    struct mr_chunk chunk = mr_chunk_builder_view(builder, 0);
    if (random_below(2))
        chunk.selection = (struct mr_selection){selected, count};
    return chunk;
}

const char *printed(struct mr_type type, struct mr_scalar value)
{
    struct mr_buffer text = {0};
    mr_print_scalar(&text, type, value);
    return value.is_null ? "NULL" : mr_buffer_finish(&text, arena);
}

void assert_same_scalar(struct mr_type type, struct mr_scalar a, struct mr_scalar b)
{
    assert_string_equal(printed(type, a), printed(type, b));
    assert_int_equal(mr_scalar_compare(&a, &b), 0);
}
