#include "common/value/moment.h"

#include <time.h>

#include "tests/unit/unit.h"

enum { MALFORMED = 1, NEEDS_ORDER = 2 };

static uint32_t reading_of(const char *text, enum mr_date_order order)
{
    uint32_t date = 0;
    enum mr_date_status status = mr_date_parse(mr_slice_of(text), order, &date);
    if (status == MR_DATE_OK)
        return date;
    return status == MR_DATE_NEEDS_ORDER ? NEEDS_ORDER : MALFORMED;
}

TEST(each_spelling_gives_the_same_date)
{
    static const char *const cases[] = {
        "2023-5-12",
        "2023/05/12 08:30",
        "2023年5月12日",
        "12.05.2023",
        "20230512",
        "12 May 2023",
        "May 12th, 2023",
        "12-MAY-2023",
        "2023-05-12T23:59:59.5+08:00",
        "Friday, 12 May 2023 1:05 PM",
    };
    for (size_t i = 0; i < MR_COUNT(cases); i++)
        assert_int_equal(reading_of(cases[i], MR_DATE_ORDER_UNSET), 20230512);
}

TEST(slashes_with_the_year_last_need_an_order)
{
    assert_int_equal(reading_of("05/06/2023", MR_DATE_ORDER_UNSET), NEEDS_ORDER);
    assert_int_equal(reading_of("05/06/2023", MR_DAY_FIRST), 20230605);
    assert_int_equal(reading_of("05/06/2023", MR_MONTH_FIRST), 20230506);
    assert_int_equal(reading_of("25/12/2023", MR_MONTH_FIRST), MALFORMED);
}

TEST(what_is_not_wholly_a_date_is_malformed)
{
    static const char *const cases[] = {"",
                                        "2023",
                                        "2023-05",
                                        "1.2.23",
                                        "2023-13-01",
                                        "2023-00-10",
                                        "2023-05-12 or so",
                                        "2023-05-123",
                                        "12 Mayo 2023",
                                        "202305121"};
    for (size_t i = 0; i < MR_COUNT(cases); i++)
        assert_int_equal(reading_of(cases[i], MR_DAY_FIRST), MALFORMED);
}

static bool exists(int year, int month, int day)
{
    struct tm parts = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    (void)timegm(&parts); /* moves a day that the month lacks into the next */
    return parts.tm_mday == day;
}

TEST(the_calendar_is_that_of_the_c_library)
{
    for (int year = 1896; year <= 2104; year++) {
        for (int month = 1; month <= 12; month++) {
            for (int day = 28; day <= 32; day++) {
                const char *text = mr_arena_format(arena, "%d-%d-%d", year, month, day);
                int date = exists(year, month, day) ? year * 10000 + month * 100 + day : MALFORMED;
                assert_int_equal(reading_of(text, MR_DATE_ORDER_UNSET), date);
            }
        }
    }
}

static const char *printed(uint32_t date, enum mr_date_unit unit)
{
    struct mr_buffer text = {0};
    mr_date_print(&text, mr_date_truncate(date, unit), unit);
    return mr_buffer_finish(&text, arena);
}

TEST(dates_print_year_first_with_leading_zeros)
{
    assert_string_equal(printed(20230502, MR_DAY), "2023-05-02");
    assert_string_equal(printed(20230502, MR_MONTH), "2023-05");
    assert_string_equal(printed(9990502, MR_YEAR), "0999");
}

TEST(a_year_of_two_digits_needs_an_order_unless_the_month_is_named)
{
    assert_int_equal(reading_of("1/15/23", MR_DATE_ORDER_UNSET), NEEDS_ORDER);
    assert_int_equal(reading_of("15.01.23", MR_DATE_ORDER_UNSET), NEEDS_ORDER);
    assert_int_equal(reading_of("1/15/68", MR_MONTH_FIRST), 20680115);
    assert_int_equal(reading_of("15-01-69", MR_DAY_FIRST), 19690115);
    assert_int_equal(reading_of("15-Jan-00", MR_DATE_ORDER_UNSET), 20000115);
}

TEST(each_spelling_gives_the_same_instant)
{
    static const char *const cases[] = {
        "2023-05-31T23:30:00Z",
        "2023-06-01 07:30+08:00",
        "20230601T073000+0800",
        "31/May/2023:18:30:00 -0500",
        "Wed, 31 May 2023 23:30:00 GMT",
        "May 31, 2023 at 4:30 PM PDT",
        "2023-06-01 05:00:00.000 GMT+5:30",
        "2023-06-01 07:30:00 +0800 CST",
        "2023年5月31日 下午11点30分",
        "2023-05-31 24:00 +00:30",
        "2023-06-01 12:30 am +01",
    };
    struct tm parts = {.tm_year = 123, .tm_mon = 4, .tm_mday = 31, .tm_hour = 23, .tm_min = 30};
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        struct mr_moment moment;
        assert_int_equal(mr_moment_parse(mr_slice_of(cases[i]), MR_DATE_ORDER_UNSET, &moment),
                         MR_DATE_OK);
        moment = mr_moment_shift(moment, 0);
        assert_int_equal(mr_moment_clock(&moment), timegm(&parts) * 1000000);
    }
}

TEST(a_time_that_no_clock_shows_is_malformed)
{
    static const char *const cases[] = {"2023-05-12 25:00", "2023-05-12 8:60", "2023-05-12 8",
                                        "2023-05-12 8:", "2023-05-12 08:30+99"};
    for (size_t i = 0; i < MR_COUNT(cases); i++)
        assert_int_equal(reading_of(cases[i], MR_DATE_ORDER_UNSET), MALFORMED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_spelling_gives_the_same_date),
        CASE(slashes_with_the_year_last_need_an_order),
        CASE(what_is_not_wholly_a_date_is_malformed),
        CASE(the_calendar_is_that_of_the_c_library),
        CASE(a_year_of_two_digits_needs_an_order_unless_the_month_is_named),
        CASE(each_spelling_gives_the_same_instant),
        CASE(a_time_that_no_clock_shows_is_malformed),
        CASE(dates_print_year_first_with_leading_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
