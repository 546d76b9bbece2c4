/* Between exact numbers and doubles. Where 53 bits hold the digits, one division of two exact
 * doubles is correctly rounded; the C library does the rest. */
#include "common/value/decimal.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXACT_POWER_MAX = 22 };

static double power_of_ten(int exponent)
{
    return (double)(int64_t)mr_powers_of_ten[exponent / 2] *
           (double)(int64_t)mr_powers_of_ten[exponent - exponent / 2];
}

double mr_decimal_to_double(struct mr_decimal number)
{
    mr_uint128 magnitude = mr_decimal_magnitude(number);
    if (magnitude >> DBL_MANT_DIG == 0 && number.scale <= EXACT_POWER_MAX)
        return (double)(int64_t)number.units / power_of_ten(number.scale);
    char text[64];
    (void)snprintf(text, sizeof text, "%s%llu%019llue-%d", number.units < 0 ? "-" : "",
                   (unsigned long long)(magnitude / mr_powers_of_ten[19]),
                   (unsigned long long)(magnitude % mr_powers_of_ten[19]), number.scale);
    return strtod(text, NULL);
}

/* No two decimals of 15 digits are the same double, so one that reads back is the only one. */
static bool find_short_digits(double real, int64_t *units, int *scale)
{
    if (real >= 1e15)
        return false;
    *scale = EXACT_POWER_MAX;
    while (real * power_of_ten(*scale) >= 1e15)
        --*scale;
    *units = llround(real * power_of_ten(*scale));
    return (double)*units / power_of_ten(*scale) == real;
}

static void find_long_digits(double real, int64_t *units, int *scale)
{
    char text[32];
    int places = real < DBL_MIN ? 0 : DBL_DIG - 1;
    for (;; places++) {
        (void)snprintf(text, sizeof text, "%.*e", places, real);
        if (places == DBL_DECIMAL_DIG - 1 || strtod(text, NULL) == real)
            break;
    }
    const char *at = text;
    for (*units = 0; *at != 'e'; at++)
        if (mr_is_digit(*at))
            *units = *units * 10 + (*at - '0');
    *scale = places - (int)strtol(at + 1, NULL, 10);
}

struct mr_decimal mr_shortest_decimal(double real)
{
    int64_t units;
    int scale;
    if (real == 0)
        return (struct mr_decimal){0};
    if (!find_short_digits(fabs(real), &units, &scale))
        find_long_digits(fabs(real), &units, &scale);
    for (; units % 10 == 0; units /= 10)
        scale--;
    return (struct mr_decimal){real < 0 ? -units : units, scale};
}

bool mr_decimal_of_double(double real, struct mr_decimal *number)
{
    if (!isfinite(real) || fabs(real) >= 1e38)
        return false;
    *number = mr_shortest_decimal(fabs(real) < 1e-40 ? 0 : real);
    if (number->scale < 0)
        *number =
            (struct mr_decimal){number->units * (mr_int128)mr_power_of_ten(-number->scale), 0};
    *number = mr_decimal_round(*number, MR_DECIMAL_PLACES_MAX);
    return true;
}

bool mr_decimal_holding(double real, struct mr_decimal *number)
{
    return mr_decimal_of_double(real, number) && mr_decimal_to_double(*number) == real;
}
