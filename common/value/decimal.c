#include "common/value/decimal.h"

#include <assert.h>

/* What does not fit 128 bits on the way is worked out in an mr_sum, as a 320-bit integer. */
enum { LIMBS = 5, LIMB_BITS = 64, LIMB_DIGITS = 19 };
enum { QUOTIENT_SCALE = 20, SETTLED_DIGITS = 18, SETTLED_PLACES = 12 };

const uint64_t mr_powers_of_ten[20] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

static struct mr_sum widen(mr_uint128 magnitude)
{
    return (struct mr_sum){{(uint64_t)magnitude, (uint64_t)(magnitude >> LIMB_BITS)}};
}

static mr_uint128 low_half(struct mr_sum wide)
{
    return (mr_uint128)wide.limbs[1] << LIMB_BITS | wide.limbs[0];
}

static bool has_at_most(struct mr_sum wide, int digits)
{
    return (wide.limbs[2] | wide.limbs[3] | wide.limbs[4]) == 0 &&
           low_half(wide) < mr_power_of_ten(digits);
}

static int bits_in(struct mr_sum wide)
{
    for (int i = LIMBS - 1; i >= 0; i--)
        if (wide.limbs[i] != 0)
            return (i + 1) * LIMB_BITS - __builtin_clzll(wide.limbs[i]);
    return 0;
}

static bool is_negative(struct mr_sum wide)
{
    return wide.limbs[LIMBS - 1] >> (LIMB_BITS - 1);
}

void mr_sum_add(struct mr_sum *sum, const struct mr_sum *more)
{
    mr_uint128 carry = 0;
    for (int i = 0; i < LIMBS; i++) {
        carry += (mr_uint128)sum->limbs[i] + more->limbs[i];
        sum->limbs[i] = (uint64_t)carry;
        carry >>= LIMB_BITS;
    }
}

static struct mr_sum negate(struct mr_sum wide)
{
    for (int i = 0; i < LIMBS; i++)
        wide.limbs[i] = ~wide.limbs[i];
    mr_sum_add(&wide, &(struct mr_sum){{1}});
    return wide;
}

static struct mr_sum magnitude_of(struct mr_sum wide)
{
    return is_negative(wide) ? negate(wide) : wide;
}

static struct mr_sum times(struct mr_sum wide, uint64_t factor)
{
    mr_uint128 carry = 0;
    for (int i = 0; i < LIMBS; i++) {
        carry += (mr_uint128)wide.limbs[i] * factor;
        wide.limbs[i] = (uint64_t)carry;
        carry >>= LIMB_BITS;
    }
    return wide;
}

/* Returns the remainder, here and in the next. */
static uint64_t divide_by_limb(struct mr_sum *wide, uint64_t divisor)
{
    uint64_t remainder = 0;
    for (int i = (bits_in(*wide) - 1) / LIMB_BITS; i >= 0; i--) {
        mr_uint128 part = (mr_uint128)remainder << LIMB_BITS | wide->limbs[i];
        wide->limbs[i] = (uint64_t)(part / divisor);
        remainder = (uint64_t)part - wide->limbs[i] * divisor;
    }
    return remainder;
}

/* Long division for a divisor below 2^127, by as many bits at a time as it leaves free. */
static mr_uint128 divide(struct mr_sum *wide, mr_uint128 divisor)
{
    if (divisor <= UINT64_MAX)
        return divide_by_limb(wide, (uint64_t)divisor);
    int free_bits = __builtin_clzll((uint64_t)(divisor >> LIMB_BITS));
    assert(free_bits > 0 && free_bits < LIMB_BITS);
    mr_uint128 remainder = 0;
    for (int i = (bits_in(*wide) - 1) / LIMB_BITS; i >= 0; i--) {
        uint64_t limb = wide->limbs[i], quotient = 0;
        for (int left = LIMB_BITS, step; left > 0; left -= step) {
            step = MR_MIN(free_bits, left);
            remainder = remainder << step | limb >> (LIMB_BITS - step);
            limb <<= step;
            uint64_t digit = (uint64_t)(remainder / divisor);
            quotient = quotient << step | digit;
            remainder -= digit * divisor;
        }
        wide->limbs[i] = quotient;
    }
    return remainder;
}

static struct mr_sum add_zeros(struct mr_sum wide, int count)
{
    for (; count > 0; count -= LIMB_DIGITS)
        wide = times(wide, mr_powers_of_ten[MR_MIN(count, LIMB_DIGITS)]);
    return wide;
}

/* Returns whether all of them were zeros. */
static bool drop_digits(struct mr_sum *wide, int count)
{
    uint64_t dropped = 0;
    for (; count > 0; count -= LIMB_DIGITS)
        dropped |= divide_by_limb(wide, mr_powers_of_ten[MR_MIN(count, LIMB_DIGITS)]);
    return dropped == 0;
}

/* Drops places until the number fits: only zeros, unless it `may_cut`. A cut keeps one place
 * more than a quotient prints, which decides the rounding. */
static bool narrow(struct mr_sum magnitude, bool negative, int scale, bool may_cut,
                   struct mr_decimal *number)
{
    while (scale > MR_DECIMAL_PLACES_MAX || !has_at_most(magnitude, MR_DECIMAL_DIGITS_MAX)) {
        int least_digits = (bits_in(magnitude) - 1) * 3 / 10 + 1;
        int excess = MR_MAX(least_digits - MR_DECIMAL_DIGITS_MAX, scale - MR_DECIMAL_PLACES_MAX);
        excess = MR_MAX(excess, 1);
        scale -= excess;
        if (scale < 0 ||
            !(drop_digits(&magnitude, excess) || (may_cut && scale > MR_QUOTIENT_PLACES)))
            return false;
    }
    mr_int128 units = (mr_int128)low_half(magnitude);
    *number = (struct mr_decimal){negative ? -units : units, scale};
    return true;
}

static struct mr_sum at_scale(struct mr_decimal number, int scale)
{
    struct mr_sum wide = add_zeros(widen(mr_decimal_magnitude(number)), scale - number.scale);
    return number.units < 0 ? negate(wide) : wide;
}

struct mr_sum mr_sum_of(struct mr_decimal number)
{
    return at_scale(number, MR_DECIMAL_PLACES_MAX);
}

static bool total_of(struct mr_sum sum, bool may_cut, struct mr_decimal *total)
{
    if (!narrow(magnitude_of(sum), is_negative(sum), MR_DECIMAL_PLACES_MAX, may_cut, total))
        return false;
    *total = mr_decimal_normalize(*total);
    return true;
}

bool mr_sum_total(struct mr_sum sum, struct mr_decimal *total)
{
    return total_of(sum, false, total);
}

bool mr_sum_total_rounded(struct mr_sum sum, struct mr_decimal *total)
{
    return total_of(sum, true, total);
}

bool mr_sum_mean(struct mr_sum sum, uint64_t count, struct mr_decimal *mean)
{
    struct mr_sum wide = magnitude_of(sum);
    divide_by_limb(&wide, count);
    int scale =
        has_at_most(wide, MR_DECIMAL_PLACES_MAX - 1) ? MR_DECIMAL_PLACES_MAX : QUOTIENT_SCALE;
    drop_digits(&wide, MR_DECIMAL_PLACES_MAX - scale);
    return narrow(wide, is_negative(sum), scale, true, mean);
}

struct mr_decimal mr_decimal_normalize(struct mr_decimal number)
{
    for (int step = 32; step > 0 && number.units % 2 == 0; step /= 2) {
        if (number.scale >= step && number.units % (mr_int128)mr_power_of_ten(step) == 0) {
            number.units /= (mr_int128)mr_power_of_ten(step);
            number.scale -= step;
        }
    }
    return number;
}

/* False if the units would pass 38 digits. */
static bool raise_scale(struct mr_decimal *number, int scale)
{
    if (scale <= number->scale)
        return true;
    int zeros = scale - number->scale;
    if (mr_decimal_magnitude(*number) >= mr_power_of_ten(MR_DECIMAL_DIGITS_MAX - zeros))
        return false;
    *number = (struct mr_decimal){number->units * (mr_int128)mr_power_of_ten(zeros), scale};
    return true;
}

int mr_decimal_compare(struct mr_decimal a, struct mr_decimal b)
{
    if (!raise_scale(&a, b.scale))
        return a.units < 0 ? -1 : 1;
    if (!raise_scale(&b, a.scale))
        return b.units < 0 ? 1 : -1;
    return (a.units > b.units) - (a.units < b.units);
}

static bool add(struct mr_decimal a, struct mr_decimal b, bool may_cut, struct mr_decimal *sum)
{
    int scale = MR_MAX(a.scale, b.scale);
    struct mr_decimal plain = {.scale = scale};
    if (raise_scale(&a, scale) && raise_scale(&b, scale) &&
        !__builtin_add_overflow(a.units, b.units, &plain.units) &&
        mr_decimal_magnitude(plain) < mr_power_of_ten(MR_DECIMAL_DIGITS_MAX)) {
        *sum = plain;
        return true;
    }
    struct mr_sum total = at_scale(a, scale), more = at_scale(b, scale);
    mr_sum_add(&total, &more);
    return narrow(magnitude_of(total), is_negative(total), scale, may_cut, sum);
}

bool mr_decimal_add(struct mr_decimal a, struct mr_decimal b, struct mr_decimal *sum)
{
    return add(a, b, false, sum);
}

bool mr_decimal_add_rounded(struct mr_decimal a, struct mr_decimal b, struct mr_decimal *sum)
{
    return add(a, b, true, sum);
}

static bool multiply(struct mr_decimal a, struct mr_decimal b, bool may_cut,
                     struct mr_decimal *product)
{
    struct mr_sum first = widen(mr_decimal_magnitude(a));
    struct mr_sum second = widen(mr_decimal_magnitude(b));
    struct mr_sum high = times(first, second.limbs[1]);
    struct mr_sum wide = times(first, second.limbs[0]);
    mr_sum_add(&wide, &(struct mr_sum){{0, high.limbs[0], high.limbs[1], high.limbs[2]}});
    return narrow(wide, (a.units < 0) != (b.units < 0), a.scale + b.scale, may_cut, product);
}

bool mr_decimal_multiply_wide(struct mr_decimal a, struct mr_decimal b, struct mr_decimal *product)
{
    return multiply(a, b, false, product);
}

bool mr_decimal_multiply_rounded(struct mr_decimal a, struct mr_decimal b,
                                 struct mr_decimal *product)
{
    return multiply(a, b, true, product);
}

static struct mr_sum quotient_at(struct mr_decimal a, struct mr_decimal b, int scale)
{
    int zeros = scale + b.scale - a.scale;
    struct mr_sum wide = add_zeros(widen(mr_decimal_magnitude(a)), zeros);
    drop_digits(&wide, -zeros);
    divide(&wide, mr_decimal_magnitude(b));
    return wide;
}

bool mr_decimal_divide(struct mr_decimal a, struct mr_decimal b, struct mr_decimal *quotient)
{
    int scale = QUOTIENT_SCALE;
    struct mr_sum wide = quotient_at(a, b, scale);
    if (has_at_most(wide, QUOTIENT_SCALE - 1))
        wide = quotient_at(a, b, scale = MR_DECIMAL_PLACES_MAX);
    return narrow(wide, (a.units < 0) != (b.units < 0), scale, true, quotient);
}

struct mr_decimal mr_decimal_remainder(struct mr_decimal a, struct mr_decimal b)
{
    if (!raise_scale(&b, a.scale))
        return a;
    struct mr_sum wide = add_zeros(widen(mr_decimal_magnitude(a)), b.scale - a.scale);
    mr_int128 units = (mr_int128)divide(&wide, mr_decimal_magnitude(b));
    return (struct mr_decimal){a.units < 0 ? -units : units, b.scale};
}

struct mr_decimal mr_decimal_round(struct mr_decimal number, int places)
{
    if (number.scale <= places)
        return number;
    mr_uint128 divisor = mr_power_of_ten(number.scale - places);
    mr_int128 units = (mr_int128)((mr_decimal_magnitude(number) + divisor / 2) / divisor);
    return (struct mr_decimal){number.units < 0 ? -units : units, places};
}

struct mr_decimal mr_quotient_settle(struct mr_decimal quotient)
{
    mr_uint128 magnitude = mr_decimal_magnitude(quotient);
    int doubtful = 0;
    while (doubtful < quotient.scale - SETTLED_PLACES &&
           SETTLED_DIGITS + doubtful < MR_DECIMAL_DIGITS_MAX &&
           magnitude >= mr_power_of_ten(SETTLED_DIGITS + doubtful))
        doubtful++;
    return mr_decimal_round(quotient, quotient.scale - doubtful);
}
