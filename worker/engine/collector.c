#include "worker/engine/collector.h"

#include <inttypes.h>

_Static_assert(MR_REDUCERS_MAX <= MR_NO_PARTITION, "a partition's number takes two bytes");

enum { LOOKUPS_AT_ONCE = 256, COMBINER_TRIAL = 1 << 20 };

/* Memory that is touched for the first time is dear, above all on a virtual machine, and a small
 * buffer stays in the cache. So while maps are few, and the reducers' merges narrow, a map spills
 * early. One that combines needs all it can have. */
static size_t buffer_size(const struct mr_execution *execution)
{
    const size_t least = 48 * MR_MIB, for_each_map = 4 * MR_MIB;
    size_t enough = MR_MAX(least, for_each_map * execution->assignment->work.task_count);
    size_t all = execution->engine->workspace_size;
    return execution->instance.job->combine != NULL ? all : MR_MIN(all, enough);
}

int mr_collector_open(struct mr_collector *collector, struct mr_execution *execution)
{
    const struct mr_engine *engine = execution->engine;
    struct mr_arena *arena = execution->task.arena;
    *collector = (struct mr_collector){
        .execution = execution,
        .buffer = {engine->workspace, buffer_size(execution),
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
    collector->spills++;
    if (mr_sort_buffer_spill(&collector->buffer, collector->writer, task->error) != 0)
        return -1;
    if (collector->is_combining)
        mr_combiner_clear(&collector->combiner);
    mr_cutoffs_clear(&collector->cutoffs, &collector->buffer);
    mr_execution_progress(collector->execution);
    return 0;
}

int mr_collector_shrink(struct mr_collector *collector, size_t size)
{
    if (spill(collector) != 0)
        return -1;
    collector->buffer.capacity = MR_MIN(size, buffer_size(collector->execution));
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

/* A record that is larger than the whole buffer is a spill of its own. */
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
                       uint32_t hash)
{
    struct mr_sort_buffer *buffer = &collector->buffer;
    collector->combined--;
    if (!mr_sort_buffer_fits(buffer, emitted->record) ||
        mr_combiner_is_full(&collector->combiner, buffer)) {
        int fits = make_room(collector, emitted);
        if (fits != 1)
            return fits;
    }
    uint32_t offset = mr_sort_buffer_add(buffer, emitted->record, partition_of(collector, emitted));
    mr_combiner_add(&collector->combiner, buffer, hash, offset);
    return 0;
}

static int refuse_sizes(const struct mr_collector *collector, uint32_t first, uint32_t second)
{
    return mr_fail(collector->execution->task.error, MR_ERROR_USAGE,
                   "the job emitted values of %" PRIu32 " and %" PRIu32
                   " bytes for one key, but `combine` takes values of one size",
                   first, second);
}

/* An emitted record on its way to the one with the same key. */
struct lookup {
    struct mr_words words; /* the key's first bytes */
    const char *emitted;
    uint32_t hash, guess;
};

__attribute__((noinline)) static int combine_or_add(struct mr_collector *collector,
                                                    const struct lookup *lookup)
{
    const struct mr_instance *instance = &collector->execution->instance;
    struct mr_emitted emitted = mr_emitted_at(lookup->emitted);
    struct mr_record record = emitted.record;
    char *memory = collector->buffer.memory;
    uint32_t offset =
        mr_combiner_find(&collector->combiner, memory, lookup->hash, mr_record_key(record));
    if (offset == 0)
        return add_new_key(collector, &emitted, lookup->hash);
    struct mr_record kept = mr_record_at(memory + offset);
    if (kept.value_size != record.value_size)
        return refuse_sizes(collector, kept.value_size, record.value_size);
    instance->job->combine(instance->state, (char *)kept.key + record.key_size,
                           record.key + record.key_size, record.value_size);
    return 0;
}

MR_INLINE size_t hash_keys(struct mr_combiner combiner, struct mr_slice *emitted,
                           struct lookup *lookups)
{
    struct mr_slice rest = *emitted;
    struct lookup *lookup = lookups;
    for (; lookup < lookups + LOOKUPS_AT_ONCE && rest.size > 0; lookup++) {
        lookup->emitted = rest.data;
        struct mr_slice key = mr_record_key(mr_emitted_take(&rest).record);
        struct mr_words words = mr_words_at(key.data, key.size);
        uint32_t hash = mr_key_hash(key);
        lookup->words = words;
        lookup->hash = hash;
        __builtin_prefetch(mr_combiner_home(&combiner, hash));
    }
    *emitted = rest;
    return (size_t)(lookup - lookups);
}

MR_INLINE void guess_records(struct mr_combiner combiner, const char *memory,
                             struct lookup *lookups, size_t count)
{
    enum { SHORT_RECORD_BYTES = 24 };
    for (struct lookup *lookup = lookups; lookup < lookups + count; lookup++) {
        lookup->guess = mr_combiner_guess(&combiner, lookup->hash);
        __builtin_prefetch(memory + lookup->guess);
        __builtin_prefetch(memory + lookup->guess + SHORT_RECORD_BYTES);
    }
}

/* Whether a kept record is a short one with the same key and sizes. */
MR_INLINE bool is_alike(const char *kept, struct mr_record record, struct mr_words words)
{
    if (record.key_size > sizeof words || !mr_record_is_short(record))
        return false;
    struct mr_words own = mr_words_at(kept + MR_SHORT_HEAD, record.key_size);
    return mr_load32(kept) == mr_record_short_head(record) && own.first == words.first &&
           own.second == words.second;
}

/* Goes over the records three times, so that each pass finds in the cache what the one before has
 * asked for: first their buckets, and then the records that those lead to. */
static int combine_some(struct mr_collector *collector, struct mr_slice *emitted)
{
    const struct mr_instance *instance = &collector->execution->instance;
    char *memory = collector->buffer.memory;
    struct lookup lookups[LOOKUPS_AT_ONCE];
    size_t count = hash_keys(collector->combiner, emitted, lookups);
    guess_records(collector->combiner, memory, lookups, count);
    collector->records += count;
    collector->combined += count; /* less those that turn out to be new */
    for (struct lookup *lookup = lookups; lookup < lookups + count; lookup++) {
        struct mr_record record = mr_emitted_at(lookup->emitted).record;
        char *kept = memory + lookup->guess;
        if (MR_LIKELY(lookup->guess != 0 && is_alike(kept, record, lookup->words))) {
            instance->job->combine(instance->state, kept + MR_SHORT_HEAD + record.key_size,
                                   record.key + record.key_size, record.value_size);
            continue;
        }
        uint64_t spills = collector->spills;
        if (combine_or_add(collector, lookup) != 0)
            return -1;
        if (collector->spills != spills) /* the guesses point at records that have left */
            guess_records(collector->combiner, memory, lookups, count);
    }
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
    if (collector->spills > 0)
        mr_count(task, "SPILLS", collector->spills);
    return mr_run_writer_finish(collector->writer, collector->buffer.partitions, task->error);
}
