#include "common/sort/radix.h"

#include <stdlib.h>

#include "tests/unit/unit.h"

/* On each side of the counts at which the sort changes its method. */
static const size_t counts[] = {1, 2, 24, 25, 300, 2047, 2048, 20000};

static int by_key_then_arrival(const void *a, const void *b, void *records)
{
    uint32_t first = ((const struct mr_entry *)a)->offset,
             second = ((const struct mr_entry *)b)->offset;
    int order = mr_slice_compare(mr_record_key(mr_record_at((char *)records + first)),
                                 mr_record_key(mr_record_at((char *)records + second)));
    return order != 0 ? order : (first > second) - (first < second);
}

static struct mr_entry add_record(struct mr_buffer *records, struct mr_slice key)
{
    char *start = mr_buffer_reserve(records, MR_RECORD_HEAD_MAX + key.size);
    char *end = mr_record_write(start, (struct mr_record){key.data, key.data, (uint32_t)key.size});
    struct mr_entry entry = {mr_prefix_of(key, 0), (uint32_t)records->size,
                             (uint32_t)(end - start)};
    records->size += entry.size;
    return entry;
}

static void check_count(size_t count, struct mr_slice (*make_key)(void))
{
    struct mr_buffer *records = mr_buffer_new(arena);
    struct mr_entry *entries = MR_NEW_ARRAY(arena, struct mr_entry, count);
    struct mr_entry *expected = MR_NEW_ARRAY(arena, struct mr_entry, count);
    struct mr_entry *spare = MR_NEW_ARRAY(arena, struct mr_entry, count);
    for (size_t i = 0; i < count; i++)
        expected[i] = entries[i] = add_record(records, make_key());
    qsort_r(expected, count, sizeof *expected, by_key_then_arrival, records->data);

    mr_entries_sort(entries, spare, count);
    for (size_t at = 0, tied; at < count; at += tied)
        if ((tied = mr_entries_tied(entries + at, count - at)) > 1)
            mr_entries_settle(entries + at, spare, tied, records->data, 0);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(entries[i].offset, expected[i].offset);
}

static void check(struct mr_slice (*make_key)(void))
{
    for (size_t i = 0; i < MR_COUNT(counts); i++)
        check_count(counts[i], make_key);
}

static struct mr_slice digits(void)
{
    return random_text(BYTES("0123456789"), 12);
}

static struct mr_slice extreme_bytes(void)
{
    return random_text(BYTES("\0\0\0\1\x80\xff"), 18);
}

static struct mr_slice zeros(void)
{
    return random_text(BYTES("\0"), 40);
}

static struct mr_slice long_shared_start(void)
{
    static const int lengths[] = {6, 7, 8, 14, 15, 100, 1030};
    int length = lengths[random_below(MR_COUNT(lengths))];
    struct mr_buffer *key = mr_buffer_new(arena);
    mr_buffer_format(key, "%*s", length, "");
    mr_buffer_append(key, random_text(BYTES(" ab"), 9));
    return mr_buffer_slice(key);
}

/* Few lengths give long stretches that many keys share; many give a step at every depth. */
static struct mr_slice stairs(size_t steps)
{
    struct mr_buffer *key = mr_buffer_new(arena);
    mr_buffer_format(key, "%*s", (int)(random_below(steps) * (3000 / steps)), "");
    mr_buffer_append(key, random_text(BYTES(" a"), 2));
    return mr_buffer_slice(key);
}

static struct mr_slice steep_stairs(void)
{
    return stairs(3);
}

static struct mr_slice gentle_stairs(void)
{
    return stairs(3000);
}

TEST(numbers_sort_as_by_a_stable_comparison_sort)
{
    check(digits);
    check_count(150000, digits); /* more than stay in the cache */
}

TEST(bytes_are_unsigned_and_a_nul_is_not_the_end)
{
    check(extreme_bytes);
}

TEST(a_key_comes_before_its_extensions_and_equal_keys_keep_their_order)
{
    check(zeros);
}

TEST(keys_that_differ_only_far_past_the_prefix_are_settled)
{
    check(long_shared_start);
}

TEST(keys_that_leave_a_long_shared_start_at_any_depth_are_settled)
{
    check_count(1000, steep_stairs);
    check_count(1000, gentle_stairs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(numbers_sort_as_by_a_stable_comparison_sort),
        CASE(bytes_are_unsigned_and_a_nul_is_not_the_end),
        CASE(a_key_comes_before_its_extensions_and_equal_keys_keep_their_order),
        CASE(keys_that_differ_only_far_past_the_prefix_are_settled),
        CASE(keys_that_leave_a_long_shared_start_at_any_depth_are_settled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
