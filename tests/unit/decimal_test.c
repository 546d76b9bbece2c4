#include "tests/unit/unit.h"

#define LARGEST "99999999999999999999999999999999999999"
#define REFUSED "refused"

enum { ROUNDS = 20000 };

typedef bool operation(struct mr_decimal a, struct mr_decimal b, struct mr_decimal *result);

static bool multiply(struct mr_decimal a, struct mr_decimal b, struct mr_decimal *product)
{
    return mr_decimal_multiply(a, b, product);
}

static void check(const char *a, operation *operate, const char *b, const char *expected)
{
    struct mr_decimal result;
    bool fits = operate(decimal_of(a), decimal_of(b), &result);
    assert_string_equal(fits ? text_of(result) : REFUSED, expected);
}

TEST(sums_are_exact_or_refused)
{
    check("0.1", mr_decimal_add, "0.2", "0.3");
    check("9223372036854775807", mr_decimal_add, "1", "9223372036854775808");
    check("9223372036854775807", mr_decimal_add, "1e-18", "9223372036854775807.000000000000000001");
    check(LARGEST, mr_decimal_add, "-" LARGEST, "0");
    check(LARGEST, mr_decimal_add, "1", REFUSED);
    check("-" LARGEST, mr_decimal_add, "-1", REFUSED);
    check("1e37", mr_decimal_add, "0.1", REFUSED);
}

TEST(products_are_exact_or_refused)
{
    check("1.10", multiply, "3", "3.3");
    check("-0.5", multiply, "-0.5", "0.25");
    check("9999999999999999999", multiply, "10000000000000000001", LARGEST);
    check("0.0000000005", multiply, "0.000000002", "0.000000000000000001");
    check("1e19", multiply, "1e19", REFUSED);
    check("1e-10", multiply, "1e-9", "0.0000000000000000001");
    check("18446744073709551616", multiply, "18446744073709551616", REFUSED); /* wraps to 0 */
}

TEST(quotients_are_cut_and_never_rounded)
{
    check("1", mr_decimal_divide, "8", "0.125");
    check("-2", mr_decimal_divide, "3", "-0.66666666666666666666");
    check("1", mr_decimal_divide, "3e15", "0.00000000000000033333333333333333333333");
    check("1e30", mr_decimal_divide, "-4e29", "-2.5");
    check(LARGEST, mr_decimal_divide, LARGEST, "1");
    check(LARGEST, mr_decimal_divide, "0.1", REFUSED);
}

TEST(halves_round_away_from_zero)
{
    assert_string_equal(text_of(mr_decimal_round(decimal_of("2.5"), 0)), "3");
    assert_string_equal(text_of(mr_decimal_round(decimal_of("-2.5"), 0)), "-3");
    assert_string_equal(text_of(mr_decimal_round(decimal_of("1.004999"), 2)), "1");
    assert_string_equal(text_of(mr_decimal_round(decimal_of("99.995"), 2)), "100");
    assert_string_equal(text_of(mr_decimal_round(decimal_of("-0.004"), 2)), "0");
}

static mr_int128 in_smallest_units(struct mr_decimal number)
{
    for (; number.scale < MR_DECIMAL_SCALE_MAX; number.scale++)
        number.units *= 10;
    return number.units;
}

TEST(adding_and_comparing_agree_with_integers)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_decimal a = random_decimal(19), b = random_decimal(19), sum;
        mr_int128 first = in_smallest_units(a), second = in_smallest_units(b);
        assert_int_equal(sign_of(mr_decimal_compare(a, b)), (first > second) - (first < second));
        assert_true(mr_decimal_add(a, b, &sum));
        assert_true(in_smallest_units(sum) == first + second);
        assert_true(in_smallest_units(mr_decimal_normalize(a)) == first);
    }
}

TEST(dividing_undoes_multiplying)
{
    int checked = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_decimal a = random_decimal(25), b = random_decimal(25), product, quotient;
        if (b.units == 0 || !mr_decimal_multiply(a, b, &product))
            continue;
        assert_true(mr_decimal_divide(product, b, &quotient));
        assert_string_equal(text_of(quotient), text_of(a));
        checked++;
    }
    assert_true(checked > ROUNDS / 4);
}

static void add_times(struct mr_sum *sum, const char *number, int times)
{
    struct mr_sum term = mr_sum_of(decimal_of(number));
    while (times-- > 0)
        mr_sum_add(sum, &term);
}

TEST(a_running_total_may_pass_the_limit_on_its_way)
{
    struct mr_sum sum = {0};
    struct mr_decimal result;
    add_times(&sum, LARGEST, 1000);
    assert_false(mr_sum_total(sum, &result));
    assert_true(mr_sum_mean(sum, 1000, &result));
    assert_string_equal(text_of(result), LARGEST);

    add_times(&sum, "-0.25", 1);
    add_times(&sum, "-" LARGEST, 1000);
    assert_true(mr_sum_total(sum, &result));
    assert_string_equal(text_of(result), "-0.25");
}

static struct mr_decimal quotient_of(const char *a, const char *b)
{
    struct mr_decimal quotient;
    assert_true(mr_decimal_divide(decimal_of(a), decimal_of(b), &quotient));
    return quotient;
}

TEST(quotients_drop_places_where_exact_numbers_fail)
{
    struct mr_decimal third = quotient_of("1", "3"), small = quotient_of("1", "30"), result;
    assert_int_equal(mr_decimal_compare(third, quotient_of("4.0", "12")), 0);
    assert_false(mr_decimal_multiply(third, third, &result));
    assert_true(mr_decimal_multiply_rounded(third, third, &result));
    assert_string_equal(text_of(mr_quotient_settle(result)), "0.111111111111111111");
    assert_false(mr_decimal_add(small, decimal_of("1000"), &result));
    assert_true(mr_decimal_add_rounded(small, decimal_of("1000"), &result));
    assert_true(mr_decimal_multiply_rounded(result, decimal_of("30"), &result));
    assert_string_equal(text_of(mr_quotient_settle(result)), "30001");
    assert_true(mr_decimal_divide(third, small, &result));
    assert_string_equal(text_of(mr_quotient_settle(result)), "10");
}

TEST(remainders_agree_with_integers)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_decimal a = random_decimal(19), b = random_decimal(19);
        if (b.units != 0)
            assert_true(in_smallest_units(mr_decimal_remainder(a, b)) ==
                        in_smallest_units(a) % in_smallest_units(b));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(sums_are_exact_or_refused),
        CASE(products_are_exact_or_refused),
        CASE(quotients_are_cut_and_never_rounded),
        CASE(quotients_drop_places_where_exact_numbers_fail),
        CASE(remainders_agree_with_integers),
        CASE(halves_round_away_from_zero),
        CASE(adding_and_comparing_agree_with_integers),
        CASE(dividing_undoes_multiplying),
        CASE(a_running_total_may_pass_the_limit_on_its_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
