/* Records go through a collector and a merge, in a workspace small enough to spill, and must come
 * out as a stable comparison sort leaves them. */
#include "worker/engine/collector.h"

#include <stdlib.h>

#include "common/sort/merge.h"
#include "tests/unit/unit.h"

enum { PARTITIONS = 3, GROUP_SIZE = 2 };

const struct mr_job *const mr_extra_jobs[] = {NULL};

struct pair {
    struct mr_slice key;
    uint64_t value; /* rises with arrival */
};

typedef MR_LIST(struct pair) pairs;

struct rig {
    struct mr_execution execution; /* first, so that a task leads back here */
    struct mr_error error;
    struct mr_engine engine;
    struct mr_assignment assignment;
    struct mr_job job;
    struct mr_collector collector;
    mr_counters counters;
    pairs emitted;
};

static int take_records(struct mr_task *task, struct mr_slice records)
{
    return mr_collector_add(&((struct rig *)task)->collector, records);
}

static void ignore_progress(void *owner)
{
}

static uint64_t by_first_byte(void *state, struct mr_slice part, uint64_t reducers)
{
    return (unsigned char)part.data[0];
}

static void add_up(void *state, char *into, const char *value, size_t size)
{
    mr_store64(into, mr_load64(into) + mr_load64(value));
}

static void release(void *object)
{
    struct rig *rig = object;
    mr_buffer_free(&rig->execution.task.records);
    free(rig->engine.workspace);
    assert_int_equal(mr_path_remove(rig->engine.work_folder, &rig->error), 0);
}

static struct rig *open_rig(size_t workspace_size, uint64_t limit_per_group, bool combines)
{
    static const struct mr_task_outlets outlets = {take_records};
    struct rig *rig = MR_NEW(arena, struct rig);
    const char *folder, *prefix = mr_path_join(arena, mr_temporary_folder(), "minimr-test-");
    assert_int_equal(mr_folder_create_unique(arena, prefix, &folder, &rig->error), 0);
    /* On the heap and with no room to spare, where the sanitizer sees every byte too many. */
    rig->engine = (struct mr_engine){folder, folder, mr_allocate(workspace_size, 1), workspace_size,
                                     ignore_progress};
    mr_arena_defer(arena, release, rig);
    rig->assignment = (struct mr_assignment){.attempt.job = "job"};
    rig->job = (struct mr_job){.combine = combines ? add_up : NULL, .partition = by_first_byte};
    rig->execution = (struct mr_execution){
        .task = {&rig->error, arena, .outlets = &outlets, .counters = &rig->counters},
        .engine = &rig->engine,
        .assignment = &rig->assignment,
        .shape.reducers = PARTITIONS,
        .instance = {.job = &rig->job,
                     .setup = {.partitioning = MR_BY_FUNCTION, .limit_per_group = limit_per_group}},
    };
    assert_int_equal(mr_collector_open(&rig->collector, &rig->execution), 0);
    return rig;
}

/* The key is a random group, and then `rest`. */
static void emit(struct rig *rig, struct mr_slice rest)
{
    struct mr_task *task = &rig->execution.task;
    char *key = mr_arena_allocate(arena, GROUP_SIZE + rest.size, 1);
    for (size_t at = 0; at < GROUP_SIZE; at++)
        key[at] = "\0\1\2\x80\xff"[random_below(5)];
    memcpy(key + GROUP_SIZE, rest.data, rest.size);
    struct pair pair = {{key, GROUP_SIZE + rest.size}, rig->emitted.count};
    *MR_PUSH(arena, rig->emitted) = pair;

    struct mr_buffer *record = mr_emit_begin(task);
    mr_buffer_append(record, (struct mr_slice){key, GROUP_SIZE});
    mr_emit_end_group(task);
    mr_buffer_append(record, rest);
    mr_emit_end_key(task);
    mr_buffer_append(record, (struct mr_slice){(const char *)&pair.value, sizeof pair.value});
    mr_emit_end(task);
}

static void emit_random(struct rig *rig, size_t records, struct mr_slice alphabet, size_t longest)
{
    for (size_t i = 0; i < records; i++)
        emit(rig, random_text(alphabet, longest));
}

static void read_partition(struct rig *rig, uint64_t partition, pairs *into)
{
    mr_runs runs = {0};
    struct mr_merge *merge;
    const char *folder = rig->engine.work_folder, *path = mr_runs_path(arena, folder, "job", 0);
    struct mr_spill_context context = {folder, &rig->error};
    assert_int_equal(mr_runs_find(arena, path, partition, NULL, &runs, &rig->error), 0);
    assert_int_equal(mr_merge_open(arena, context, rig->engine.workspace_size / 3, runs, &merge),
                     0);
    mr_counters_add(arena, &rig->counters, "MERGES_TO_DISK", merge->merges_to_disk);
    for (; !merge->has_ended; mr_merge_advance(merge)) {
        struct mr_slice key = mr_record_key(merge->record);
        *MR_PUSH(arena, *into) =
            (struct pair){{mr_arena_copy(arena, key), key.size}, mr_load64(key.data + key.size)};
    }
    assert_false(merge->has_failed);
}

static int by_partition_key_and_arrival(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    int order =
        (unsigned char)a->key.data[0] % PARTITIONS - (unsigned char)b->key.data[0] % PARTITIONS;
    order = order != 0 ? order : mr_slice_compare(a->key, b->key);
    return order != 0 ? order : (a->value > b->value) - (a->value < b->value);
}

/* What a reducer makes of them: only the first of each group, or the sum for each key. */
static pairs reduced(const struct rig *rig, pairs sorted)
{
    uint64_t limit = rig->execution.instance.setup.limit_per_group, taken = 0;
    pairs kept = {0};
    MR_EACH(pair, sorted) {
        struct pair *last = kept.count > 0 ? &kept.items[kept.count - 1] : NULL;
        bool is_same_group =
            last != NULL && memcmp(last->key.data, pair->key.data, GROUP_SIZE) == 0;
        taken = is_same_group ? taken + 1 : 1;
        if (rig->job.combine != NULL && is_same_group && mr_slice_equal(last->key, pair->key))
            last->value += pair->value;
        else if (limit == 0 || taken <= limit)
            *MR_PUSH(arena, kept) = *pair;
    }
    return kept;
}

static void check(struct rig *rig)
{
    pairs merged = {0};
    mr_hand_over_records(&rig->execution.task);
    assert_int_equal(mr_collector_finish(&rig->collector), 0);
    for (uint64_t partition = 0; partition < PARTITIONS; partition++)
        read_partition(rig, partition, &merged);
    assert_false(rig->execution.task.has_failed);

    qsort(rig->emitted.items, rig->emitted.count, sizeof(struct pair),
          by_partition_key_and_arrival);
    pairs expected = reduced(rig, rig->emitted), found = reduced(rig, merged);
    assert_int_equal(found.count, expected.count);
    for (size_t i = 0; i < MR_MIN(found.count, expected.count); i++) {
        assert_true(mr_slice_equal(found.items[i].key, expected.items[i].key));
        assert_int_equal(found.items[i].value, expected.items[i].value);
    }
}

TEST(equal_keys_keep_their_order_through_spills_and_merges_to_disk)
{
    struct rig *rig = open_rig(64 * MR_KIB, 0, false);
    emit_random(rig, 20000, BYTES("\0\xff\xff\xff\xff\xff"), 24);
    check(rig);
    assert_true(mr_counters_get(rig->counters, "MERGES_TO_DISK") > 0);
}

TEST(a_record_larger_than_the_workspace_takes_its_place_among_the_others)
{
    for (int combines = 0; combines < 2; combines++) {
        struct rig *rig = open_rig(32 * MR_KIB, 0, combines);
        for (int round = 0; round < 20; round++) {
            emit_random(rig, 100, BYTES("ab"), 3);
            emit_random(rig, 1, BYTES("a"), 100 * MR_KIB);
        }
        check(rig);
    }
}

TEST(a_combiner_that_grows_and_spills_loses_nothing)
{
    struct rig *rig = open_rig(256 * MR_KIB, 0, true);
    emit_random(rig, 40000, BYTES("\0\0\0\0\0\0\0a"), 20);
    check(rig);
    assert_true(mr_counters_get(rig->counters, "SPILLS") > 1);
    assert_true(mr_counters_get(rig->counters, "COMBINED_RECORDS") > 0);
}

TEST(cutoffs_drop_only_what_the_limit_would)
{
    static const uint64_t limits[] = {1, 3, 300};
    for (size_t i = 0; i < MR_COUNT(limits); i++) {
        struct rig *rig = open_rig(MR_MIB, limits[i], false);
        emit_random(rig, 18000, BYTES("\0abcdefg"), 12);
        assert_true(rig->collector.cutoffs.dropped > 0);
        emit_random(rig, 30000, BYTES("\0\1\2"), 12); /* better ones, after the cutoffs are set */
        check(rig);
    }
}

TEST(values_of_two_sizes_are_not_combined_but_refused)
{
    struct rig *rig = open_rig(64 * MR_KIB, 0, true);
    struct mr_task *task = &rig->execution.task;
    for (size_t size = 1; size <= sizeof(uint64_t); size += sizeof(uint64_t) - 1) {
        struct mr_buffer *record = mr_emit_begin(task);
        mr_buffer_append_text(record, "key");
        mr_emit_end_key(task);
        mr_buffer_append(record, (struct mr_slice){"12345678", size});
        mr_emit_end(task);
    }
    mr_hand_over_records(task);
    assert_true(task->has_failed);
    assert_contains(rig->error.message, "values of 1 and 8 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(equal_keys_keep_their_order_through_spills_and_merges_to_disk),
        CASE(a_record_larger_than_the_workspace_takes_its_place_among_the_others),
        CASE(a_combiner_that_grows_and_spills_loses_nothing),
        CASE(cutoffs_drop_only_what_the_limit_would),
        CASE(values_of_two_sizes_are_not_combined_but_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
