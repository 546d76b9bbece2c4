/* The external sorter against a stable comparison sort, and the spill file. */
#include "common/sort/sorter.h"

#include <stdlib.h>

#include "tests/unit/unit.h"

enum { GROUP_SIZE = 2 };

struct pair {
    struct mr_slice key;
    uint64_t arrival;
};

struct rig {
    struct mr_error error;
    struct mr_budget budget;
    uint64_t spilled_bytes, limit;
    size_t most_reserved;
    struct mr_spill_context context;
    struct mr_sorter *sorter;
    MR_LIST(struct pair) added;
};

static struct rig *open_rig(size_t memory, uint64_t limit)
{
    struct rig *rig = MR_NEW(arena, struct rig);
    *rig = (struct rig){.budget = {memory}, .limit = limit};
    rig->context = (struct mr_spill_context){mr_temporary_folder(), &rig->error, &rig->budget,
                                             &rig->spilled_bytes};
    rig->sorter = mr_sorter_new(arena, rig->context, limit);
    return rig;
}

/* The key is one of a few groups, and then `rest`. */
static void add(struct rig *rig, struct mr_slice rest)
{
    size_t size = GROUP_SIZE + rest.size;
    char *key = mr_arena_allocate(arena, size + sizeof(uint64_t), 1);
    for (size_t at = 0; at < GROUP_SIZE; at++)
        key[at] = "\0\1\xff"[random_below(3)];
    memcpy(key + GROUP_SIZE, rest.data, rest.size);
    mr_store64(key + size, rig->added.count);
    struct pair pair = {{key, size}, rig->added.count};
    *MR_PUSH(arena, rig->added) = pair;
    struct mr_record record = {.key = key, (uint32_t)size, GROUP_SIZE, sizeof(uint64_t)};
    assert_int_equal(mr_sorter_add(rig->sorter, record), 0);
    rig->most_reserved = MR_MAX(rig->most_reserved, rig->budget.reserved);
}

static void add_random(struct rig *rig, size_t count, size_t longest)
{
    for (size_t i = 0; i < count; i++)
        add(rig, random_text(BYTES("\0ab\xff"), longest));
}

static int by_key_and_arrival(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    int order = mr_slice_compare(a->key, b->key);
    return order != 0 ? order : (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void check(struct rig *rig)
{
    struct mr_record record;
    uint64_t taken = 0;
    if (rig->added.count > 0)
        qsort(rig->added.items, rig->added.count, sizeof(struct pair), by_key_and_arrival);
    assert_int_equal(mr_sorter_finish(rig->sorter), 0);
    MR_EACH(pair, rig->added) {
        bool continues_group =
            taken > 0 && memcmp(pair[-1].key.data, pair->key.data, GROUP_SIZE) == 0;
        taken = continues_group ? taken + 1 : 1;
        if (rig->limit > 0 && taken > rig->limit)
            continue;
        assert_int_equal(mr_sorter_next(rig->sorter, &record), 1);
        assert_true(mr_slice_equal(mr_record_key(record), pair->key));
        assert_int_equal(mr_load64(record.key + record.key_size), pair->arrival);
    }
    assert_int_equal(mr_sorter_next(rig->sorter, &record), 0);
    assert_int_equal(mr_sorter_next(rig->sorter, &record), 0);
    mr_sorter_clear(rig->sorter);
    assert_int_equal(rig->budget.reserved, 0);
    rig->added.count = 0;
}

TEST(it_is_stable_within_any_budget_and_can_be_used_again)
{
    static const size_t budgets[] = {0, 2 * MR_MIB, 100 * MR_MIB};
    for (size_t i = 0; i < MR_COUNT(budgets); i++) {
        struct rig *rig = open_rig(budgets[i], 0);
        check(rig);
        add_random(rig, 50000, 10);
        check(rig);
        add_random(rig, 3, 10);
        check(rig);
        assert_int_equal(rig->spilled_bytes == 0, budgets[i] == 100 * MR_MIB);
        assert_true(rig->most_reserved <= MR_MAX(budgets[i] / 2, 256 * MR_KIB));
    }
}

TEST(records_larger_than_the_budget_take_their_places)
{
    for (uint64_t limit = 0; limit <= 40; limit += 40) {
        struct rig *rig = open_rig(0, limit);
        for (int round = 0; round < 8; round++) {
            add_random(rig, 1, 600 * MR_KIB);
            add_random(rig, 100, 3);
        }
        check(rig);
    }
}

TEST(a_limit_keeps_the_first_of_each_group)
{
    static const uint64_t limits[] = {1, 7, 3000, UINT64_MAX};
    for (size_t i = 0; i < 2 * MR_COUNT(limits); i++) {
        struct rig *rig = open_rig(i % 2 ? 0 : 100 * MR_MIB, limits[i / 2]);
        add_random(rig, 40000, 8);
        check(rig);
    }
}

TEST(a_limit_needs_little_memory_even_if_the_best_records_come_last)
{
    struct rig *rig = open_rig(100 * MR_MIB, 5);
    for (uint32_t left = 150000; left > 0; left--) {
        uint32_t word = htobe32(left);
        add(rig, (struct mr_slice){(const char *)&word, sizeof word});
    }
    check(rig);
    assert_true(rig->most_reserved <= MR_MIB);
}

TEST(a_folder_that_cannot_be_made_is_named)
{
    struct rig *rig = open_rig(0, 0);
    rig->context.folder = "/dev/null/scratch";
    struct mr_sorter *sorter = mr_sorter_new(arena, rig->context, 0);
    struct mr_record record = {.key = mr_arena_allocate(arena, MR_MIB, 1), MR_MIB};
    assert_int_equal(mr_sorter_add(sorter, record), -1);
    assert_contains(rig->error.message, "/dev/null");
}

TEST(spilled_blocks_read_back_in_any_order_until_they_are_cleared)
{
    enum { BLOCKS = 20 };
    struct rig *rig = open_rig(0, 0);
    struct mr_spill *spill = mr_spill_new(arena, rig->context);
    struct mr_buffer *read = mr_buffer_new(arena);
    struct mr_slice written[BLOCKS];
    struct mr_spilled_block blocks[BLOCKS];
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < BLOCKS; i++) {
            written[i] = random_text(BYTES("\0abc"), i * 100);
            assert_int_equal(mr_spill_write(spill, written[i], &blocks[i]), 0);
            size_t earlier = random_below(i + 1);
            assert_int_equal(mr_spill_read(spill, blocks[earlier], read), 0);
            assert_true(mr_slice_equal(mr_buffer_slice(read), written[earlier]));
        }
        blocks[1].checksum++;
        assert_int_equal(mr_spill_read(spill, blocks[1], read), -1);
        assert_contains(rig->error.message, "damaged");
        assert_int_equal(mr_spill_clear(spill), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(it_is_stable_within_any_budget_and_can_be_used_again),
        CASE(records_larger_than_the_budget_take_their_places),
        CASE(a_limit_keeps_the_first_of_each_group),
        CASE(a_limit_needs_little_memory_even_if_the_best_records_come_last),
        CASE(a_folder_that_cannot_be_made_is_named),
        CASE(spilled_blocks_read_back_in_any_order_until_they_are_cleared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
