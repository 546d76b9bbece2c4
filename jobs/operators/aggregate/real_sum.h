/* Exact sums of doubles and of their products, which therefore have no order.
 *
 * A sum is a row of bins, each worth 2^32 times the one before it. A term is added to the one bin
 * that its exponent names, and nothing is carried until the sum is read. A bin has room for 2^42
 * terms. Only the bins between the smallest and the largest term exist, which is usually two. */
#pragma once

#include "common/base/buffer.h"
#include "common/column/text_pool.h"
#include "common/value/decimal.h"

/* A zeroed sum is 0. Its bins lie in a pool that holds nothing else. */
struct mr_real_sum {
    mr_int128 *bins;
    int first, count; /* bins[i] is in units of 2^(32 * (first + i)) */
};

/* units * 2^exponent */
struct mr_real {
    int64_t units; /* of at most 53 bits */
    int exponent;
};

/* fraction * 2^exponent, which may be out of the range of a double. */
struct mr_rounded {
    double fraction;
    int exponent;
};

/* Of a finite double. */
MR_INLINE struct mr_real mr_real_of(double number)
{
    uint64_t bits = mr_load64(&number);
    int field = (int)(bits >> 52 & 0x7ff);
    int64_t units = (int64_t)((bits & (((uint64_t)1 << 52) - 1)) | (uint64_t)(field != 0) << 52);
    return (struct mr_real){bits >> 63 ? -units : units, MR_MAX(field, 1) - 1075};
}

void mr_real_sum_widen(struct mr_real_sum *sum, int bin, struct mr_text_pool *pool);

MR_INLINE void mr_real_sum_add(struct mr_real_sum *sum, struct mr_real term,
                               struct mr_text_pool *pool)
{
    int bin = term.exponent >> 5;
    if (term.units == 0)
        return;
    if (MR_UNLIKELY((unsigned)(bin - sum->first) >= (unsigned)sum->count))
        mr_real_sum_widen(sum, bin, pool);
    sum->bins[bin - sum->first] += (mr_int128)term.units * ((int64_t)1 << (term.exponent & 31));
}

MR_INLINE void mr_real_sum_add_product(struct mr_real_sum *sum, struct mr_real a, struct mr_real b,
                                       struct mr_text_pool *pool)
{
    mr_int128 product = (mr_int128)a.units * b.units;
    int exponent = a.exponent + b.exponent;
    int64_t lower = (int64_t)(product & (((int64_t)1 << 53) - 1));
    mr_real_sum_add(sum, (struct mr_real){lower, exponent}, pool);
    mr_real_sum_add(sum, (struct mr_real){(int64_t)(product >> 53), exponent + 53}, pool);
}

void mr_real_sum_save(const struct mr_real_sum *sum, struct mr_buffer *into);
/* Adds the saved sum at the start of `saved`, and moves past it. */
void mr_real_sum_merge(struct mr_real_sum *sum, struct mr_slice *saved, struct mr_text_pool *pool);

/* These two are exact until they are rounded to the nearest 53 bits. */
struct mr_rounded mr_real_sum_total(const struct mr_real_sum *sum);
/* count * products - x * y, which is count^2 times the covariance. */
struct mr_rounded mr_real_sum_spread(uint64_t count, const struct mr_real_sum *products,
                                     const struct mr_real_sum *x, const struct mr_real_sum *y);
