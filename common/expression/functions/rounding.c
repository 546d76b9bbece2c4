/* Rounding and signs, which keep an exact number exact. */
#include <math.h>

#include "common/expression/kernel.h"

enum rounding { TO_NEAREST, TO_EVEN, TO_ZERO, DOWN, UP };

static bool rounds_away(enum rounding rounding, bool is_negative, mr_uint128 kept,
                        mr_uint128 dropped, mr_uint128 half)
{
    switch (rounding) {
    case TO_NEAREST:
        return dropped >= half;
    case TO_EVEN:
        return dropped > half || (dropped == half && kept % 2 != 0);
    case TO_ZERO:
        return false;
    default:
        return dropped > 0 && is_negative == (rounding == DOWN);
    }
}

MR_ROW_KERNEL(round_number)
{
    struct mr_decimal number = mr_number_argument(call, 0, row);
    int64_t places = call->count > 1 ? mr_whole_argument(call, 1, row) : 0;
    if (mr_argument_type(call, 0).is_quotient) {
        struct mr_decimal settled = mr_quotient_settle(number);
        number = places <= MR_QUOTIENT_PLACES * 2 ? settled : number;
    }
    if (number.scale <= places)
        return mr_give_number(call, row, number);
    if (number.scale - places > MR_DECIMAL_DIGITS_MAX)
        return mr_give_number(call, row, (struct mr_decimal){0});
    mr_uint128 unit = mr_power_of_ten(number.scale - (int)places),
               magnitude = mr_decimal_magnitude(number);
    mr_uint128 kept = magnitude / unit;
    kept += rounds_away((enum rounding)call->variant, number.units < 0, kept,
                        magnitude - kept * unit, unit / 2);
    kept *= mr_power_of_ten((int)MR_MAX(-places, 0));
    if (kept >= mr_power_of_ten(MR_DECIMAL_DIGITS_MAX))
        return mr_overflow(call, row);
    return mr_give_number(call, row,
                          (struct mr_decimal){number.units < 0 ? -(mr_int128)kept : (mr_int128)kept,
                                              (int)MR_MAX(places, 0)});
}

MR_ROW_KERNEL(round_double)
{
    static double (*const to_whole[])(double) = {round, nearbyint, trunc, floor, ceil};
    double real = MR_ARGUMENT(call, 0, doubles, row);
    int64_t places = call->count > 1 ? mr_whole_argument(call, 1, row) : 0;
    double factor = places == 0 ? 1 : pow(10, fabs((double)places));
    double rounded = places < 0 ? to_whole[call->variant](real / factor) * factor
                                : to_whole[call->variant](real * factor) / factor;
    return mr_give_double(call, row,
                          isfinite(rounded)              ? rounded
                          : places < 0 && isfinite(real) ? 0
                                                         : real);
}

MR_ROW_KERNEL(absolute)
{
    struct mr_decimal number = mr_number_argument(call, 0, row);
    return mr_give_number(call, row, number.units < 0 ? mr_decimal_negate(number) : number);
}

MR_ROW_KERNEL(absolute_double)
{
    return mr_give_double(call, row, fabs(MR_ARGUMENT(call, 0, doubles, row)));
}

MR_ROW_KERNEL(sign)
{
    mr_int128 units = mr_number_argument(call, 0, row).units;
    return mr_give_integer(call, row, (units > 0) - (units < 0));
}

MR_ROW_KERNEL(sign_of_double)
{
    double real = MR_ARGUMENT(call, 0, doubles, row);
    return mr_give_integer(call, row, (real > 0) - (real < 0));
}

/* The variant asks for the least common multiple. */
MR_ROW_KERNEL(common_divisor)
{
    struct mr_decimal a = mr_decimal_round(mr_number_argument(call, 0, row), 0);
    struct mr_decimal b = mr_decimal_round(mr_number_argument(call, 1, row), 0), result = {0};
    mr_uint128 divisor = mr_decimal_magnitude(a);
    for (mr_uint128 other = mr_decimal_magnitude(b); other != 0;) {
        mr_uint128 rest = divisor % other;
        divisor = other;
        other = rest;
    }
    result.units = (mr_int128)divisor;
    if (call->variant && divisor != 0 &&
        !mr_decimal_multiply((struct mr_decimal){a.units / result.units, 0}, b, &result))
        return mr_overflow(call, row);
    return mr_give_number(call, row, result.units < 0 ? mr_decimal_negate(result) : result);
}

MR_ROW_KERNEL(factorial)
{
    struct mr_decimal product = {1, 0};
    for (int64_t factor = mr_whole_argument(call, 0, row); factor > 1; factor--)
        if (!mr_decimal_multiply(product, (struct mr_decimal){factor, 0}, &product))
            return mr_overflow(call, row);
    return mr_give_number(call, row, product);
}

static const struct mr_function rounding[] = {
    {"round", "n|i:i", round_number, MR_CAN_OVERFLOW, TO_NEAREST, "round(number[, places])",
     "Halves go away from zero. Places below 0 round to tens, hundreds and so on."},
    {"round", "f|i:f", round_double, 0, TO_NEAREST},
    {"round_even,roundbankers", "n|i:i", round_number, MR_CAN_OVERFLOW, TO_EVEN,
     "round_even(number, places)", "Halves go to the even digit."},
    {"round_even", "f|i:f", round_double, 0, TO_EVEN},
    {"trunc", "n|i:i", round_number, 0, TO_ZERO, "trunc(number[, places])",
     "Rounded towards zero."},
    {"trunc", "f|i:f", round_double, 0, TO_ZERO},
    {"floor", "n:i", round_number, 0, DOWN, "floor(number)", "Rounded down."},
    {"floor", "f:f", round_double, 0, DOWN},
    {"ceil,ceiling", "n:i", round_number, 0, UP, "ceil(number)", "Rounded up."},
    {"ceil", "f:f", round_double, 0, UP},
    {"abs", "n:n", absolute, 0, 0, "abs(number)", "Without its sign."},
    {"abs", "f:f", absolute_double},
    {"sign", "n:i", sign, 0, 0, "sign(number)", "-1, 0 or 1."},
    {"sign", "f:i", sign_of_double},
    {"gcd,greatest_common_divisor", "ii:i", common_divisor, 0, false, "gcd(a, b)",
     "The greatest common divisor."},
    {"lcm,least_common_multiple", "ii:i", common_divisor, MR_CAN_OVERFLOW, true, "lcm(a, b)",
     "The least common multiple."},
    {"factorial", "i:i", factorial, MR_CAN_OVERFLOW, 0, "factorial(n)", "The product of 1 to n."},
};
MR_FUNCTION_GROUP(mr_rounding, "Rounding and whole numbers", rounding);
