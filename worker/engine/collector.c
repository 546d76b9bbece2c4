#include "worker/engine/collector.h"

#include <inttypes.h>

_Static_assert(MR_REDUCERS_MAX <= MR_NO_PARTITION, "a partition's number takes two bytes");

enum { LOOKUPS_AT_ONCE = 1024, SLOT_LEAD = 32, RECORD_LEAD = 16, COMBINER_TRIAL = 1 << 20 };

int mr_collector_open(struct mr_collector *collector, struct mr_execution *execution)
{
    const struct mr_engine *engine = execution->engine;
    struct mr_arena *arena = execution->task.arena;
    *collector = (struct mr_collector){
        .execution = execution,
        .buffer = {engine->workspace, engine->workspace_size,
                   .partitions = execution->shape.reducers,
                   .partition_counts = MR_NEW_ARRAY(arena, uint32_t, execution->shape.reducers),
                   .limit_per_group = execution->instance.setup.limit_per_group},
        .is_combining = execution->instance.job->combine != NULL,
    };
    if (collector->is_combining)
        mr_combiner_open(&collector->combiner, &collector->buffer);
    mr_cutoffs_open(arena, &collector->cutoffs, &collector->buffer);
    mr_partitioner_open(arena, &execution->instance, &execution->shape, &collector->partitioner);
    return mr_execution_open_runs(execution, &collector->writer);
}

static int spill(struct mr_collector *collector)
{
    struct mr_task *task = &collector->execution->task;
    if (collector->buffer.count == 0)
        return 0;
    mr_count(task, "SPILLS", 1);
    if (mr_sort_buffer_spill(&collector->buffer, collector->writer, task->error) != 0)
        return -1;
    if (collector->is_combining)
        mr_combiner_rebuild(&collector->combiner, &collector->buffer);
    mr_cutoffs_clear(&collector->cutoffs, &collector->buffer);
    mr_execution_progress(collector->execution);
    return 0;
}

int mr_collector_shrink(struct mr_collector *collector, size_t size)
{
    if (spill(collector) != 0)
        return -1;
    collector->buffer.capacity = size;
    if (collector->is_combining)
        mr_combiner_open(&collector->combiner, &collector->buffer);
    return 0;
}

MR_INLINE uint32_t partition_of(const struct mr_collector *collector,
                                const struct mr_emitted *emitted)
{
    return collector->buffer.partitions > 1
               ? mr_partition_of(&collector->partitioner, emitted->partition_part)
               : 0;
}

/* A record that is larger than the whole workspace is a spill of its own. */
static int spill_alone(struct mr_collector *collector, const struct mr_emitted *emitted)
{
    mr_run_writer_add_record(collector->writer, emitted->record);
    return mr_run_writer_end_partition(collector->writer, partition_of(collector, emitted),
                                       collector->execution->task.error);
}

/* Spills, and returns 1 if the record can now be added, or 0 if it has been written. */
static int make_room(struct mr_collector *collector, const struct mr_emitted *emitted)
{
    if (spill(collector) != 0)
        return -1;
    return mr_sort_buffer_fits(&collector->buffer, emitted->record)
               ? 1
               : spill_alone(collector, emitted);
}

static int add_plainly(struct mr_collector *collector, struct mr_slice rest)
{
    struct mr_cutoffs *cutoffs = &collector->cutoffs;
    if (collector->buffer.count >= cutoffs->next_review && rest.size > 0)
        mr_cutoffs_review(cutoffs, &collector->buffer);
    for (; rest.size > 0; collector->records++) {
        struct mr_emitted emitted = mr_emitted_take(&rest);
        if (cutoffs->pay && mr_cutoffs_drop(cutoffs, &collector->buffer, emitted.record))
            continue;
        int fits = MR_LIKELY(mr_sort_buffer_fits(&collector->buffer, emitted.record))
                       ? 1
                       : make_room(collector, &emitted);
        if (fits < 0)
            return -1;
        if (fits)
            mr_sort_buffer_add(&collector->buffer, emitted.record,
                               partition_of(collector, &emitted));
    }
    return 0;
}

static int add_new_key(struct mr_collector *collector, const struct mr_emitted *emitted,
                       uint32_t hash, struct mr_slot *slot)
{
    struct mr_combiner *combiner = &collector->combiner;
    struct mr_sort_buffer *buffer = &collector->buffer;
    if (!mr_sort_buffer_fits(buffer, emitted->record) ||
        2 * buffer->count >= combiner->size_limit) {
        int fits = make_room(collector, emitted);
        if (fits != 1)
            return fits;
        slot = mr_combiner_home(combiner, hash);
    }
    *slot = (struct mr_slot){
        hash, mr_sort_buffer_add(buffer, emitted->record, partition_of(collector, emitted))};
    if (3 * buffer->count > combiner->size && combiner->size < combiner->size_limit)
        mr_combiner_rebuild(combiner, buffer);
    return 0;
}

static int refuse_sizes(const struct mr_collector *collector, uint32_t first, uint32_t second)
{
    return mr_fail(collector->execution->task.error, MR_ERROR_USAGE,
                   "the job emitted values of %" PRIu32 " and %" PRIu32
                   " bytes for one key, but `combine` takes values of one size",
                   first, second);
}

/* Lookups overlap: while one is made, the record of a later one and the slot of one later still are
 * on their way from memory. */
static int combine_some(struct mr_collector *collector, struct mr_slice *rest)
{
    const struct mr_instance *instance = &collector->execution->instance;
    const struct mr_combiner *combiner = &collector->combiner;
    char *memory = collector->buffer.memory;
    struct mr_slice again = *rest;
    uint32_t hashes[LOOKUPS_AT_ONCE + SLOT_LEAD];
    size_t count = 0, added = 0;
    for (; count < LOOKUPS_AT_ONCE && rest->size > 0; count++) {
        hashes[count] = mr_key_hash(mr_record_key(mr_emitted_take(rest).record));
        if (count < SLOT_LEAD)
            __builtin_prefetch(mr_combiner_home(combiner, hashes[count]));
    }
    memset(hashes + count, 0, SLOT_LEAD * sizeof hashes[0]);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(mr_combiner_home(combiner, hashes[i + SLOT_LEAD]));
        mr_combiner_prefetch_record(combiner, memory, hashes[i + RECORD_LEAD]);
        struct mr_emitted emitted = mr_emitted_take(&again);
        struct mr_record record = emitted.record;
        struct mr_slot *slot = mr_combiner_find(combiner, memory, hashes[i], mr_record_key(record));
        if (slot->offset != 0) {
            struct mr_record kept = mr_record_at(memory + slot->offset);
            if (MR_UNLIKELY(kept.value_size != record.value_size))
                return refuse_sizes(collector, kept.value_size, record.value_size);
            instance->job->combine(instance->state, (char *)kept.key + record.key_size,
                                   record.key + record.key_size, record.value_size);
            continue;
        }
        added++;
        if (add_new_key(collector, &emitted, hashes[i], slot) != 0)
            return -1;
    }
    collector->records += count;
    collector->combined += count - added;
    return 0;
}

int mr_collector_add(struct mr_collector *collector, struct mr_slice emitted)
{
    while (collector->is_combining && emitted.size > 0) {
        if (combine_some(collector, &emitted) != 0)
            return -1;
        collector->is_combining =
            collector->records < COMBINER_TRIAL || collector->combined >= collector->records / 10;
    }
    return add_plainly(collector, emitted);
}

int mr_collector_finish(struct mr_collector *collector)
{
    struct mr_task *task = &collector->execution->task;
    mr_count(task, "MAP_OUTPUT_RECORDS", collector->records);
    mr_count(task, "COMBINED_RECORDS", collector->combined);
    if (spill(collector) != 0)
        return -1;
    return mr_run_writer_finish(collector->writer, collector->buffer.partitions, task->error);
}
