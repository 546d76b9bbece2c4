/* Exact decimal numbers of up to 38 digits. Nothing wraps or rounds unasked: an operation whose
 * result does not fit returns false. No result depends on the scales at which operands are held. */
#pragma once

#include "common/base/buffer.h"

#define MR_DECIMAL_DIGITS_MAX 38
#define MR_DECIMAL_PLACES_MAX 38 /* of any decimal */
#define MR_DECIMAL_SCALE_MAX 18  /* of one that is read from a cell, or held in 64 bits */
#define MR_QUOTIENT_PLACES 6
#define MR_DECIMAL_LIMITS "the limit of 38 digits"

__extension__ typedef __int128 mr_int128 __attribute__((aligned(8)));
__extension__ typedef unsigned __int128 mr_uint128 __attribute__((aligned(8)));

/* units / 10^scale. The same number can have several scales. */
struct mr_decimal {
    mr_int128 units;
    int scale;
};

extern const uint64_t mr_powers_of_ten[20];

/* For an exponent of 0 to 38. */
static inline mr_uint128 mr_power_of_ten(int exponent)
{
    return (mr_uint128)mr_powers_of_ten[exponent / 2] * mr_powers_of_ten[exponent - exponent / 2];
}

static inline mr_uint128 mr_decimal_magnitude(struct mr_decimal number)
{
    return number.units < 0 ? -(mr_uint128)number.units : (mr_uint128)number.units;
}

static inline struct mr_decimal mr_decimal_negate(struct mr_decimal number)
{
    return (struct mr_decimal){-number.units, number.scale};
}

/* Whether a vector of 64-bit integers can hold it as it is. */
MR_INLINE bool mr_decimal_is_short(struct mr_decimal number)
{
    return number.units == (int64_t)number.units && number.scale <= MR_DECIMAL_SCALE_MAX;
}

/* With the smallest scale that holds it. */
struct mr_decimal mr_decimal_normalize(struct mr_decimal number);
int mr_decimal_compare(struct mr_decimal a, struct mr_decimal b);
bool mr_decimal_add(struct mr_decimal a, struct mr_decimal b, struct mr_decimal *sum);
bool mr_decimal_multiply_wide(struct mr_decimal a, struct mr_decimal b, struct mr_decimal *product);
/* Cut off after 20 places, or 38 if it is below 0.1, so that rounding it later gives the right
 * digits. The divisor must not be zero, here and in the next. */
bool mr_decimal_divide(struct mr_decimal a, struct mr_decimal b, struct mr_decimal *quotient);
/* It has the sign of `a`. */
struct mr_decimal mr_decimal_remainder(struct mr_decimal a, struct mr_decimal b);
/* To at most `places` places; halves go away from zero. */
struct mr_decimal mr_decimal_round(struct mr_decimal number, int places);

MR_INLINE bool mr_decimal_multiply(struct mr_decimal a, struct mr_decimal b,
                                   struct mr_decimal *product)
{
    if (MR_UNLIKELY(a.units != (int64_t)a.units || b.units != (int64_t)b.units ||
                    a.scale + b.scale > MR_DECIMAL_PLACES_MAX))
        return mr_decimal_multiply_wide(a, b, product);
    *product =
        (struct mr_decimal){(mr_int128)(int64_t)a.units * (int64_t)b.units, a.scale + b.scale};
    return true; /* 2^126 is less than 10^38 */
}

/* For numbers that a division went into: these drop the last places rather than fail. */
bool mr_decimal_add_rounded(struct mr_decimal a, struct mr_decimal b, struct mr_decimal *sum);
bool mr_decimal_multiply_rounded(struct mr_decimal a, struct mr_decimal b,
                                 struct mr_decimal *product);
/* Such a number without its last, doubtful digits: 1/3 * 3 becomes 1. It comes before rounding. */
struct mr_decimal mr_quotient_settle(struct mr_decimal quotient);

/* A running total, wide enough that no order of additions overflows it. Zeroed, it is 0. */
struct mr_sum {
    uint64_t limbs[5]; /* two's complement, lowest first, in units of 10^-38 */
};

struct mr_sum mr_sum_of(struct mr_decimal number);
void mr_sum_add(struct mr_sum *sum, const struct mr_sum *more);
bool mr_sum_total(struct mr_sum sum, struct mr_decimal *total);
/* Of quotients. */
bool mr_sum_total_rounded(struct mr_sum sum, struct mr_decimal *total);
/* Cut off as by mr_decimal_divide. */
bool mr_sum_mean(struct mr_sum sum, uint64_t count, struct mr_decimal *mean);

/* The nearest double. */
double mr_decimal_to_double(struct mr_decimal number);
/* The shortest decimal that reads back as the finite `real`. Its scale may be any number. */
struct mr_decimal mr_shortest_decimal(double real);
/* The same, to at most 38 places. False if it is too large, or not finite. */
bool mr_decimal_of_double(double real, struct mr_decimal *number);
/* The same, but also false if those places lose any of its digits. */
bool mr_decimal_holding(double real, struct mr_decimal *number);
