#include "jobs/operators/aggregate/real_sum.h"

#include <stdlib.h>

/* Products of doubles span 4,196 bits, or 132 digits. The rest is for carries and a count. */
enum { DIGITS_MAX = 160, CARRY_DIGITS = 4 };

/* A sum after carrying: a sign, and digits of 32 bits, the lowest first and neither end zero. */
struct digits {
    bool is_negative;
    int first, count;
    uint32_t items[DIGITS_MAX];
};

struct saved_head {
    int16_t first, signed_count;
};

void mr_real_sum_widen(struct mr_real_sum *sum, int bin, struct mr_text_pool *pool)
{
    /* It at least doubles, so the bins that it leaves behind take no more than it does. */
    int first = bin, end = bin + 1;
    if (sum->count > 0 && bin < sum->first) {
        first = MR_MIN(bin, sum->first - sum->count);
        end = sum->first + sum->count;
    } else if (sum->count > 0) {
        first = sum->first;
        end = MR_MAX(end, sum->first + 2 * sum->count);
    }
    size_t size = (size_t)(end - first) * sizeof *sum->bins;
    char *room = mr_text_pool_reserve(pool, size + sizeof(uint64_t));
    size_t skipped = -(uintptr_t)room % sizeof(uint64_t);
    mr_text_pool_keep(pool, skipped + size);
    mr_int128 *bins = memset(room + skipped, 0, size);
    if (sum->count > 0)
        memcpy(bins + (sum->first - first), sum->bins, (size_t)sum->count * sizeof *bins);
    *sum = (struct mr_real_sum){bins, first, end - first};
}

/* Returns whether the sum, times `sign`, is negative. The digits are right only if it is not. */
static bool carry_through(const mr_int128 *bins, int count, int sign, uint32_t *digits)
{
    mr_int128 carry = 0;
    for (int i = 0; i < count + CARRY_DIGITS; i++) {
        carry += i < count ? sign * bins[i] : 0;
        digits[i] = (uint32_t)carry;
        carry >>= 32;
    }
    return carry < 0;
}

static void to_digits(const struct mr_real_sum *sum, struct digits *digits)
{
    int low = 0, end = sum->count;
    while (end > 0 && sum->bins[end - 1] == 0)
        end--;
    while (low < end && sum->bins[low] == 0)
        low++;
    *digits = (struct digits){.first = sum->first + low};
    if (low == end)
        return;
    digits->is_negative = carry_through(sum->bins + low, end - low, 1, digits->items);
    if (digits->is_negative)
        carry_through(sum->bins + low, end - low, -1, digits->items);
    digits->count = end - low + CARRY_DIGITS;
    while (digits->count > 0 && digits->items[digits->count - 1] == 0)
        digits->count--;
    for (; digits->count > 0 && digits->items[0] == 0; digits->first++)
        memmove(digits->items, digits->items + 1, (size_t)--digits->count * sizeof(uint32_t));
}

void mr_real_sum_save(const struct mr_real_sum *sum, struct mr_buffer *into)
{
    struct digits digits;
    to_digits(sum, &digits);
    struct saved_head head = {(int16_t)digits.first,
                              (int16_t)(digits.is_negative ? -digits.count : digits.count)};
    mr_buffer_append(into, (struct mr_slice){(char *)&head, sizeof head});
    mr_buffer_append(
        into, (struct mr_slice){(char *)digits.items, (size_t)digits.count * sizeof(uint32_t)});
}

void mr_real_sum_merge(struct mr_real_sum *sum, struct mr_slice *saved, struct mr_text_pool *pool)
{
    struct saved_head head;
    memcpy(&head, saved->data, sizeof head);
    *saved = mr_slice_from(*saved, sizeof head);
    for (int i = 0; i < abs(head.signed_count); i++) {
        int64_t digit = mr_load32(saved->data);
        mr_real_sum_add(
            sum, (struct mr_real){head.signed_count < 0 ? -digit : digit, 32 * (head.first + i)},
            pool);
        *saved = mr_slice_from(*saved, sizeof(uint32_t));
    }
}

struct mr_rounded mr_real_sum_total(const struct mr_real_sum *sum)
{
    struct digits digits;
    to_digits(sum, &digits);
    /* Three digits hold more than 53 bits. Any below them only decide a tie, as one low bit does.
     */
    int dropped = MR_MAX(digits.count - 3, 0);
    mr_uint128 top = 0;
    for (int i = digits.count - 1; i >= dropped; i--)
        top = top << 32 | digits.items[i];
    double fraction = (double)(top | (dropped > 0));
    return (struct mr_rounded){digits.is_negative ? -fraction : fraction,
                               32 * (digits.first + dropped)};
}

static void add_product(struct mr_real_sum *sum, const struct digits *a, const struct digits *b,
                        int sign)
{
    if (a->is_negative != b->is_negative)
        sign = -sign;
    for (int i = 0; i < a->count; i++)
        for (int j = 0; j < b->count; j++)
            sum->bins[a->first + i + b->first + j - sum->first] +=
                sign * (mr_int128)((uint64_t)a->items[i] * b->items[j]);
}

struct mr_rounded mr_real_sum_spread(uint64_t count, const struct mr_real_sum *products,
                                     const struct mr_real_sum *x, const struct mr_real_sum *y)
{
    enum { LOWEST_BIN = -68 }; /* that of the least double, squared */
    mr_int128 bins[DIGITS_MAX - CARRY_DIGITS] = {0};
    struct mr_real_sum spread = {bins, LOWEST_BIN, MR_COUNT(bins)};
    struct digits a = {.count = 2, .items = {(uint32_t)count, (uint32_t)(count >> 32)}}, b;
    to_digits(products, &b);
    add_product(&spread, &a, &b, 1);
    to_digits(x, &a);
    to_digits(y, &b);
    add_product(&spread, &a, &b, -1);
    return mr_real_sum_total(&spread);
}
