#include "common/value/key.h"

#include "tests/unit/unit.h"

enum { ROUNDS = 20000 };

struct row {
    struct mr_slice text;
    struct mr_decimal number;
    int64_t integer;
};

struct directions {
    enum mr_direction text, number, integer;
};

static enum mr_direction random_direction(void)
{
    return random_below(2) ? MR_ASCENDING : MR_DESCENDING;
}

static struct row random_row(void)
{
    static const int64_t edges[] = {INT64_MIN, -256, -255, -1, 0, 1, 255, 256, INT64_MAX};
    struct mr_slice alphabet = random_below(2) ? BYTES("\0\1\2a\xfe\xff") : BYTES("\2aaaaa\x80");
    return (struct row){random_text(alphabet, 20), random_decimal(MR_DECIMAL_DIGITS_MAX),
                        edges[random_below(MR_COUNT(edges))]};
}

/* Shares a start with `row`, so that the later fields decide too. */
static struct row row_near(struct row row)
{
    struct row near = random_row();
    if (random_below(4) > 0)
        near.text = (struct mr_slice){row.text.data,
                                      row.text.size - (row.text.size > 0 && random_below(4) == 0)};
    if (random_below(2))
        near.number = mr_decimal_round(row.number, (int)random_below(MR_DECIMAL_SCALE_MAX + 1));
    return near;
}

static struct mr_slice key_of(struct row row, struct directions directions)
{
    struct mr_buffer *key = mr_buffer_new(arena);
    mr_key_put_text(key, row.text, directions.text);
    mr_key_put_decimal(key, row.number, directions.number);
    mr_key_put_integer(key, row.integer, directions.integer);
    return mr_buffer_slice(key);
}

static int directed(int order, enum mr_direction direction)
{
    return direction == MR_ASCENDING ? sign_of(order) : -sign_of(order);
}

static int compare_rows(struct row a, struct row b, struct directions directions)
{
    int order = directed(mr_slice_compare(a.text, b.text), directions.text);
    if (order == 0)
        order = directed(mr_decimal_compare(a.number, b.number), directions.number);
    if (order == 0)
        order = directed((a.integer > b.integer) - (a.integer < b.integer), directions.integer);
    return order;
}

TEST(keys_sort_as_their_fields_do)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct directions directions = {random_direction(), random_direction(), random_direction()};
        struct row a = random_row(), b = row_near(a);
        assert_int_equal(sign_of(mr_slice_compare(key_of(a, directions), key_of(b, directions))),
                         compare_rows(a, b, directions));
    }
}

TEST(fields_read_back_as_they_were_written)
{
    struct mr_buffer *scratch = mr_buffer_new(arena);
    for (int round = 0; round < ROUNDS; round++) {
        struct directions directions = {random_direction(), random_direction(), random_direction()};
        struct row row = random_row();
        struct mr_slice key = key_of(row, directions);
        assert_true(mr_slice_equal(mr_key_take_text(&key, directions.text, scratch), row.text));
        assert_string_equal(text_of(mr_key_take_decimal(&key, directions.number)),
                            text_of(row.number));
        assert_int_equal(mr_key_take_integer(&key, directions.integer), row.integer);
        assert_int_equal(key.size, 0);
    }
}

TEST(a_number_has_one_key_whatever_its_scale)
{
    struct directions ascending = {MR_ASCENDING, MR_ASCENDING, MR_ASCENDING};
    struct mr_slice first = key_of((struct row){MR_EMPTY, {-33, 1}, 0}, ascending);
    for (struct mr_decimal same = {-330, 2}; same.scale <= MR_DECIMAL_SCALE_MAX; same.scale++) {
        assert_true(mr_slice_equal(key_of((struct row){MR_EMPTY, same, 0}, ascending), first));
        same.units *= 10;
    }
}

TEST(short_numbers_and_padded_texts_have_the_keys_of_the_general_ways)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_buffer *quick = mr_buffer_new(arena), *general = mr_buffer_new(arena);
        enum mr_direction direction = random_direction();
        mr_int128 edge = (mr_int128)1 << random_below(44);
        struct mr_decimal number = {random_below(2) ? edge - random_below(2) : random_below(edge),
                                    (int)random_below(4)};
        struct mr_slice text =
            random_text(round % 2 ? BYTES("\2a\xff") : BYTES("\0\1aaaaaaaa"), 70);
        mr_key_put_decimal(quick, number, direction);
        mr_key_put_padded_text(quick, text);
        mr_key_put_any_decimal(general, number.units, number.scale, direction);
        mr_key_put_escaped_text(general, text, MR_ASCENDING);
        struct mr_slice key = mr_buffer_slice(quick), same = mr_buffer_slice(general);
        assert_true(mr_slice_equal(key, same));

        struct mr_decimal found = mr_key_take_decimal(&key, direction);
        struct mr_decimal expected = mr_key_take_any_decimal(&same, direction);
        assert_true(found.units == expected.units && found.scale == expected.scale);
        assert_true(mr_slice_equal(mr_key_take_text(&key, MR_ASCENDING, general), text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(keys_sort_as_their_fields_do),
        CASE(fields_read_back_as_they_were_written),
        CASE(a_number_has_one_key_whatever_its_scale),
        CASE(short_numbers_and_padded_texts_have_the_keys_of_the_general_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
