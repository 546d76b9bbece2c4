#include <stdio.h>

#include "common/value/number_text.h"

#include <stdlib.h>

#include "tests/unit/unit.h"

enum { ROUNDS = 20000 };

static const char *reading_of(const char *text, char mark)
{
    struct mr_decimal number;
    enum mr_number_status status = mr_number_parse(mr_slice_of(text), mark, &number);
    if (status == MR_NUMBER_OK)
        return text_of(number);
    return status == MR_NUMBER_TOO_LONG ? "too long" : "malformed";
}

TEST(numbers_are_read_as_people_write_them)
{
    static const char *const cases[][2] = {
        {"007", "7"},
        {"+5", "5"},
        {"-0", "0"},
        {".5", "0.5"},
        {"5.", "5"},
        {"$2.25 ", "2.25"},
        {"-$3", "-3"},
        {"¥-3", "-3"},
        {"10元", "10"},
        {"($30.00)", "-30"},
        {"$(30)", "-30"},
        {"(5) EUR", "-5"},
        {"20.00-", "-20"},
        {"5.-", "5"},
        {"5EUR", "5"},
        {"CNY 5", "5"},
        {"US $5", "5"},
        {"HK$5", "5"},
        {"$5 CAD", "5"},
        {"４．５０", "4.5"},
        {"1,299.50", "1299.5"},
        {"1'000'000", "1000000"},
        {"1.5e3", "1500"},
        {"25E-3", "0.025"},
        {"0e999999999999", "0"},
        {"1.000000000000000000000000", "1"},
    };
    for (size_t i = 0; i < MR_COUNT(cases); i++)
        assert_string_equal(reading_of(cases[i][0], '.'), cases[i][1]);
    assert_string_equal(reading_of("261,96", ','), "261.96");
    assert_string_equal(reading_of("1.299,5 €", ','), "1299.5");
}

TEST(half_a_number_is_no_number)
{
    static const char *const cases[] = {"",       "-",    ".",     "$",        "2万+",     "NaN",
                                        "inf",    "0x10", "1e",    "1.2.3",    "1,23",     "0,123",
                                        "1,2345", "--1",  "$1$",   "1 2",      "(5",       "(-5)",
                                        "-5-",    "100+", "SKU 5", "AMD 5600", "USD 5 EUR"};
    for (size_t i = 0; i < MR_COUNT(cases); i++)
        assert_string_equal(reading_of(cases[i], '.'), "malformed");
}

TEST(a_number_past_the_limits_has_its_nearest_double)
{
    static const char *const cases[] = {"0.0021060533511106927", "-1e-300", "1.5e200",
                                        "1234567890123456789012345678901234567890123"};
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        struct mr_amount amount;
        assert_int_equal(mr_amount_parse(mr_slice_of(cases[i]), '.', &amount), MR_NUMBER_TOO_LONG);
        assert_true(amount.nearest == strtod(cases[i], NULL));
    }
}

TEST(digits_past_the_limits_are_refused)
{
    assert_string_equal(reading_of("1e37", '.'), "10000000000000000000000000000000000000");
    assert_string_equal(reading_of("1e-18", '.'), "0.000000000000000001");
    assert_string_equal(reading_of("1e38", '.'), "too long");
    assert_string_equal(reading_of("1e-19", '.'), "too long");
    assert_string_equal(reading_of("1e18446744073709551617", '.'), "too long");
    assert_string_equal(reading_of("340282366920938463463374607431768211457", '.'), "too long");
}

TEST(the_fast_parser_agrees_with_the_general_one)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_slice text = random_text(BYTES("00112345678999.,-"), 21);
        struct mr_decimal fast, general;
        enum mr_number_status status = mr_number_parse(text, '.', &fast);
        assert_int_equal(status, mr_number_parse_any(text, '.', &general));
        if (status == MR_NUMBER_OK)
            assert_int_equal(mr_decimal_compare(fast, general), 0);
    }
}

TEST(the_short_parser_agrees_with_the_general_one)
{
    int taken = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_slice text = random_text(BYTES("001123456789999..,/:\xb9\xff"), 10);
        struct mr_decimal fast, general;
        char mark = ".,"[round % 2];
        if (!mr_number_parse_short(text, mark, &fast))
            continue;
        taken++;
        assert_int_equal(mr_number_parse_any(text, mark, &general), MR_NUMBER_OK);
        assert_int_equal(mr_decimal_compare(fast, general), 0);
    }
    assert_true(taken > ROUNDS / 20);
}

TEST(short_numbers_print_as_printf_has_them)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_decimal number = random_decimal(9);
        struct mr_buffer text = {0};
        char expected[64];
        number.scale %= 10;
        int places = number.scale + round % 3;
        mr_number_print(&text, number, places);
        mr_buffer_append_byte(&text, '\0');
        (void)snprintf(expected, sizeof expected, "%.*Lf", places,
                       (long double)number.units / mr_powers_of_ten[number.scale]);
        assert_string_equal(text.data, expected);
        mr_buffer_free(&text);
    }
}

TEST(a_printed_number_reads_back_the_same)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_decimal number = random_decimal(MR_DECIMAL_DIGITS_MAX);
        assert_int_equal(mr_decimal_compare(decimal_of(text_of(number)), number), 0);
    }
}

static const char *result_of(const char *number, bool is_quotient, uint64_t places)
{
    struct mr_buffer text = {0};
    mr_result_print(&text, decimal_of(number), is_quotient, places);
    return mr_buffer_finish(&text, arena);
}

TEST(results_print_in_full_or_to_the_places_asked_for)
{
    assert_string_equal(result_of("1.23456789", false, MR_PLACES_UNSET), "1.23456789");
    assert_string_equal(result_of("1.23456789", true, MR_PLACES_UNSET), "1.234568");
    assert_string_equal(result_of("100.00", false, MR_PLACES_UNSET), "100");
    assert_string_equal(result_of("7", false, 2), "7.00");
    assert_string_equal(result_of("-0.001", false, 2), "0.00");
    assert_string_equal(result_of("-1.5", true, 0), "-2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(numbers_are_read_as_people_write_them),
        CASE(half_a_number_is_no_number),
        CASE(a_number_past_the_limits_has_its_nearest_double),
        CASE(digits_past_the_limits_are_refused),
        CASE(the_fast_parser_agrees_with_the_general_one),
        CASE(the_short_parser_agrees_with_the_general_one),
        CASE(short_numbers_print_as_printf_has_them),
        CASE(a_printed_number_reads_back_the_same),
        CASE(results_print_in_full_or_to_the_places_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
