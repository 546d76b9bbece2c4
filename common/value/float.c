#include "common/value/float.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Those that a double holds exactly, so that one division gives the nearest to a decimal. */
static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

enum { POWER_MAX = 22 };

static double round_to_digits(double value, int exponent, int digits)
{
    int places = digits - 1 - exponent;
    if (places >= 0 && places <= POWER_MAX)
        return rint(value * powers[places]) / powers[places];
    if (places < 0 && places >= -POWER_MAX)
        return rint(value / powers[-places]) * powers[-places];
    char text[32];
    (void)snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

double mr_float_widen(float value)
{
    if (value == 0 || !isfinite(value))
        return value;
    int exponent = (int)floor(log10(fabs((double)value)));
    for (int digits = isnormal(value) ? FLT_DIG : 1; digits <= FLT_DECIMAL_DIG; digits++) {
        double rounded = round_to_digits(value, exponent, digits);
        if ((float)rounded == value)
            return rounded;
    }
    return value;
}

float mr_float_of_half(uint16_t bits)
{
    int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
    float magnitude = exponent == 0x1f ? (fraction == 0 ? INFINITY : NAN)
                      : exponent == 0  ? ldexpf((float)fraction, -24)
                                       : ldexpf((float)(fraction + 0x400), exponent - 25);
    return bits >> 15 != 0 ? -magnitude : magnitude;
}
