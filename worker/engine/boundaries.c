/* Probes lie at fixed places in the input's files joined end to end, and read on from one file into
 * the next. So the boundaries depend neither on the splits, nor on where the splits of an earlier
 * step cut its result into parts. */
#include "common/sort/sorter.h"
#include "common/storage/prefetch.h"
#include "worker/engine/collector.h"
#include "worker/engine/plan.h"

/* Few probes, since each takes a request to a remote store. */
enum {
    PROBES_PER_REDUCER = 8,
    PROBES_MAX = 4000,
    KEYS_PER_PROBE = 32,
    PROBE_BYTES = 8192,
    FETCHED_BYTES = 2 * PROBE_BYTES, /* with the search for the end of its last line */
    KEY_BYTES_MAX = 256
};
/* Of a file that can be read only from its start. */
enum { KEYS_FROM_THE_START_MAX = 20000 };

struct sampler {
    struct mr_execution *execution;
    const struct mr_plain_plan *plan;
    struct mr_sorter *keys;
    struct mr_prefetch *prefetch;
    uint64_t key_count;
    bool has_failed;

    /* Offsets are into the joined files. */
    uint64_t stride, next_probe;
    uint64_t probe_end; /* of the current probe, which still wants so many keys: */
    size_t wanted;
};

/* Stops the reading, as a failure would, when it has enough. */
static int take_keys(void *consumer, struct mr_slice emitted)
{
    struct sampler *sampler = consumer;
    for (; emitted.size > 0 && sampler->wanted > 0; sampler->wanted--, sampler->key_count++) {
        struct mr_slice part = mr_emitted_take(&emitted).partition_part;
        struct mr_record key = {.key = part.data, (uint32_t)MR_MIN(part.size, KEY_BYTES_MAX)};
        sampler->has_failed = mr_sorter_add(sampler->keys, key) != 0;
        if (sampler->has_failed)
            return -1;
    }
    return sampler->wanted > 0 ? 0 : -1;
}

/* A fault of the input ends the probe. It is left for the maps to report, in order and with its
 * line. */
static int read_keys(struct sampler *sampler, const struct mr_stage_file *file,
                     struct mr_range range)
{
    struct mr_execution *execution = sampler->execution;
    int result =
        mr_map_range(execution, mr_prefetch_take(sampler->prefetch, &file->stored, range.begin),
                     &sampler->plan->layouts.items[file->layout], range);
    execution->task.has_failed = false;
    execution->task.records.size = 0;
    if (result == 0)
        return 0;
    enum mr_error_kind kind = execution->task.error->kind;
    if (sampler->has_failed ||
        (sampler->wanted > 0 && kind != MR_ERROR_INPUT && kind != MR_ERROR_USAGE))
        return -1;
    sampler->wanted = 0;
    return 0;
}

static int find_line_start(const struct sampler *sampler, const struct mr_stage_file *file,
                           uint64_t from, uint64_t *start)
{
    struct mr_arena arena = {0};
    struct mr_source source;
    int result =
        mr_source_open(&arena, mr_prefetch_take(sampler->prefetch, &file->stored, from),
                       (struct mr_range){from, from}, &source, sampler->execution->task.error);
    *start = source.begin;
    mr_arena_free(&arena);
    return result;
}

/* Reads what the current probe covers of a file that lies at `base`. No line starts between an
 * earlier probe and `*next_line`, which keeps each probe in a long line from seeking its end. */
static int probe(struct sampler *sampler, const struct mr_stage_file *file, uint64_t base,
                 uint64_t begin, uint64_t *next_line)
{
    size_t wanted = sampler->wanted;
    if (wanted == 0 || sampler->probe_end <= base + *next_line)
        return 0;
    uint64_t end = MR_MIN(sampler->probe_end - base, file->stored.size);
    if (read_keys(sampler, file, (struct mr_range){begin, end}) != 0)
        return -1;
    return sampler->wanted == wanted ? find_line_start(sampler, file, end, next_line) : 0;
}

static int sample_file(struct sampler *sampler, const struct mr_stage_file *file, uint64_t base)
{
    uint64_t next_line = 0;
    if (probe(sampler, file, base, 0, &next_line) != 0) /* the last probe of the files before */
        return -1;
    for (; sampler->next_probe < base + file->stored.size; sampler->next_probe += sampler->stride) {
        sampler->probe_end = sampler->next_probe + MR_MIN(sampler->stride, PROBE_BYTES);
        sampler->wanted = KEYS_PER_PROBE;
        if (probe(sampler, file, base, sampler->next_probe - base, &next_line) != 0)
            return -1;
    }
    return 0;
}

/* Takes the keys of all its probes from its start. */
static int sample_uncut_file(struct sampler *sampler, const struct mr_stage_file *file,
                             uint64_t base)
{
    sampler->wanted = 0;
    for (; sampler->next_probe < base + file->stored.size; sampler->next_probe += sampler->stride)
        sampler->wanted = MR_MIN(sampler->wanted + KEYS_PER_PROBE, KEYS_FROM_THE_START_MAX);
    int result =
        sampler->wanted > 0 ? read_keys(sampler, file, (struct mr_range){0, file->stored.size}) : 0;
    sampler->wanted = 0;
    return result;
}

/* A probe reads on through small files, but has its keys before it has passed that many. */
static void announce_probes(const struct sampler *sampler)
{
    uint64_t base = 0, next_probe = 0, probe_end = 0, files_left = 0;
    MR_EACH(file, sampler->plan->maps.files) {
        uint64_t end = base + file->stored.size;
        if (!file->can_be_cut) {
            if (next_probe < end)
                mr_prefetch_add_start(sampler->prefetch, &file->stored);
            files_left = 0;
        } else if (probe_end > base && files_left > 0) {
            mr_prefetch_add(sampler->prefetch, &file->stored, 0, FETCHED_BYTES);
            files_left--;
        }
        for (; next_probe < end; next_probe += sampler->stride) {
            if (!file->can_be_cut)
                continue;
            /* The byte before shows whether a line starts there. */
            mr_prefetch_add(sampler->prefetch, &file->stored, MR_MAX(next_probe - base, 1) - 1,
                            FETCHED_BYTES);
            probe_end = next_probe + MR_MIN(sampler->stride, PROBE_BYTES);
            files_left = KEYS_PER_PROBE;
        }
        base = end;
    }
}

static int sample(struct sampler *sampler)
{
    const struct mr_plain_plan *plan = sampler->plan;
    uint64_t total = 0, base = 0;
    MR_EACH(file, plan->maps.files)
        total += file->stored.size;
    sampler->stride = 1 + total / MR_MIN(PROBES_PER_REDUCER * plan->shape.reducers, PROBES_MAX);
    announce_probes(sampler);
    MR_EACH(file, plan->maps.files) {
        if ((file->can_be_cut ? sample_file(sampler, file, base)
                              : sample_uncut_file(sampler, file, base)) != 0)
            return -1;
        base += file->stored.size;
    }
    return 0;
}

static int choose_boundaries(struct sampler *sampler, struct mr_shape *shape)
{
    struct mr_arena *arena = sampler->execution->task.arena;
    struct mr_record key = {0};
    uint64_t taken = 0;
    if (mr_sorter_finish(sampler->keys) != 0)
        return -1;
    for (size_t partition = 1; sampler->key_count > 0 && partition < shape->reducers; partition++) {
        for (; taken <= partition * sampler->key_count / shape->reducers; taken++)
            if (mr_sorter_next(sampler->keys, &key) != 1)
                return -1;
        *MR_PUSH(arena, shape->boundaries) =
            (struct mr_slice){mr_arena_copy(arena, mr_record_key(key)), key.key_size};
    }
    return 0;
}

int mr_plan_boundaries(struct mr_execution *execution, struct mr_plain_plan *plan)
{
    struct mr_task *task = &execution->task;
    struct mr_arena arena = {0};
    struct mr_budget budget = {execution->engine->workspace_size / 3}; /* what that leaves */
    struct mr_spill_context spills = {task->scratch_folder, task->error, &budget};
    struct sampler sampler = {execution, plan, mr_sorter_new(&arena, spills, 0),
                              mr_prefetch_new(&arena)};
    execution->task.is_sampling = true;
    execution->consume = take_keys;
    execution->consumer = &sampler;
    int result = sample(&sampler);
    execution->consumer = NULL;
    if (result == 0)
        result = choose_boundaries(&sampler, &plan->shape);
    mr_arena_free(&arena);
    return result;
}
