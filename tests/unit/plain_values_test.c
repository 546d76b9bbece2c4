#include "common/format/plain_values.h"

#include <stdio.h>

#include "common/format/inference.h"
#include "tests/unit/unit.h"

enum { ROUNDS = 100000 };

static const struct mr_layout with_point = {.width = 1, .marks = "."};
static const struct mr_layout with_comma = {.width = 1, .marks = ","};

static struct mr_slice padded(const char *text)
{
    return (struct mr_slice){mr_arena_text(arena, text), strlen(text)};
}

static struct mr_slice with_a_byte_changed(struct mr_slice text)
{
    static const char bytes[] = "0123456789-/:.,TZ \x80\xba";
    char *copy = mr_arena_copy(arena, text);
    copy[random_below(text.size)] = bytes[random_below(sizeof bytes - 1)];
    return (struct mr_slice){copy, text.size};
}

TEST(a_plain_number_is_what_the_rules_read)
{
    size_t taken = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const struct mr_layout *layout = round % 2 ? &with_point : &with_comma;
        struct mr_slice text = random_text(BYTES("00123456789901234567890123456789.,-\xb9"), 18);
        int64_t units;
        int scale;
        if (!mr_plain_number(text, layout->marks[0], &units, &scale))
            continue;
        struct mr_inferred inferred = mr_infer(layout, 0, text);
        if (inferred.kind != MR_TYPE_NUMBER || inferred.status != MR_CELL_READ ||
            mr_decimal_compare(inferred.amount.number, (struct mr_decimal){units, scale}) != 0)
            fail_msg("%s was read as %s", MR_SHOW(text),
                     text_of((struct mr_decimal){units, scale}));
        taken++;
    }
    assert_true(taken > ROUNDS / 5);
}

TEST(usual_numbers_are_plain_and_codes_are_not)
{
    static const char *const plain[] = {
        "0", "-7", "0.04", "12345678", "104949.50", "-0.0000000000001", "1234567890123456"};
    static const char *const other[] = {
        "", "-", ".", "007", "+1", "1e3", "1.2.3", "1.2345678.9", "12345678901234567"};
    int64_t units;
    int scale;
    for (size_t i = 0; i < MR_COUNT(plain); i++)
        assert_true(mr_plain_number(padded(plain[i]), '.', &units, &scale));
    for (size_t i = 0; i < MR_COUNT(other); i++)
        assert_false(mr_plain_number(padded(other[i]), '.', &units, &scale));
}

TEST(every_day_but_the_leap_day_is_plain)
{
    char text[16 + MR_PADDING] = "";
    for (int year = 1; year <= 9999; year += year > 1890 && year < 2110 ? 1 : 101) {
        for (int month = 0; month <= 13; month++) {
            for (int day = 0; day <= 32; day++) {
                int64_t days;
                (void)snprintf(text, sizeof text, "%04d-%02d-%02d", year, month, day);
                bool exists =
                    month >= 1 && month <= 12 && day >= 1 && day <= mr_days_in_month(1, month);
                assert_int_equal(mr_plain_date(mr_slice_of(text), &days), exists);
                if (exists)
                    assert_int_equal(days, mr_days_of((struct mr_civil_date){year, month, day}));
            }
        }
    }
}

TEST(a_plain_time_is_what_the_rules_read)
{
    static const char *const models[] = {"2023-05-12",
                                         "0001-01-01",
                                         "1969-12-31 23:59:59",
                                         "2023-10-20T08:30:00Z",
                                         "2023-05-12 20:30:00.5",
                                         "1900-02-28T00:00:00.123456Z"};
    size_t taken = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_slice text = with_a_byte_changed(mr_slice_of(models[round % MR_COUNT(models)]));
        int64_t value;
        bool is_date = mr_plain_date(text, &value);
        if (!is_date && !mr_plain_timestamp(text, true, &value))
            continue;
        struct mr_inferred inferred = mr_infer(&with_point, 0, text);
        if (inferred.kind != (is_date ? MR_TYPE_DATE : MR_TYPE_TIMESTAMP) ||
            inferred.status != MR_CELL_READ ||
            value !=
                (is_date ? mr_moment_days(&inferred.moment) : mr_moment_clock(&inferred.moment)))
            fail_msg("%s was misread", MR_SHOW(text));
        taken++;
    }
    assert_true(taken > ROUNDS / 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_plain_number_is_what_the_rules_read),
        CASE(usual_numbers_are_plain_and_codes_are_not),
        CASE(every_day_but_the_leap_day_is_plain),
        CASE(a_plain_time_is_what_the_rules_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
