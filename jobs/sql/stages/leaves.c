#include <math.h>

#include "jobs/sql/stages/fragment.h"

#define LIGHT_SIZE_MAX (2 * MR_MIB)
#define LIGHT_ROWS_MAX 2e6
#define TASK_SIZE_MIN (512 * MR_KIB) /* less is not worth starting a task for */
#define TASK_SIZE_MAX (8 * MR_MIB)   /* more makes tables that miss the processor's caches */

static bool wants_many_stages(const struct mr_cutter *cutter)
{
    return cutter->plan.strategy->stages == MR_MANY_STAGES;
}

static bool is_on_one_host(const struct mr_scan_input *input)
{
    MR_EACH(file, input->splits.files)
        if (mr_starts_with(file->stored.path, "local://"))
            return true;
    return false;
}

/* The bytes that it reads, or infinity if it cannot be light. */
static double weight_of(const struct mr_cutter *cutter, const struct mr_relation *relation)
{
    if (relation->rows > LIGHT_ROWS_MAX || relation->kind == MR_SHARED)
        return INFINITY;
    if (relation->kind == MR_EXCHANGE)
        return mr_is_complete(cutter, relation) ? (double)mr_stage_of(cutter, relation)->size
                                                : INFINITY;
    if (relation->kind == MR_SCAN) {
        const struct mr_scan_input *input = &cutter->inputs.items[relation->scan.input];
        return input->splits.tasks.count > 1 || is_on_one_host(input) ? INFINITY
                                                                      : (double)input->bytes;
    }
    double weight = 0;
    MR_EACH(input, relation->inputs)
        weight += weight_of(cutter, *input);
    return weight;
}

bool mr_is_light(const struct mr_cutter *cutter, const struct mr_relation *relation)
{
    return !wants_many_stages(cutter) && weight_of(cutter, relation) <= LIGHT_SIZE_MAX;
}

uint64_t mr_task_size(const struct mr_cutter *cutter, uint64_t bytes, double work)
{
    if (wants_many_stages(cutter))
        return 0;
    double to_fill_slots = fmin(work / TASK_SIZE_MIN, 2 * (double)cutter->planner->cluster_slots);
    double to_fit_memory =
        4 * (double)bytes / (double)MR_MIN(cutter->planner->task_memory, 4 * TASK_SIZE_MAX);
    double tasks = fmax(1, fmax(floor(to_fill_slots), ceil(to_fit_memory)));
    double slots = (double)MR_MAX(cutter->planner->cluster_slots, 1);
    if (tasks > slots) /* so that the last wave leaves no slot idle */
        tasks = ceil(tasks / slots) * slots;
    return (uint64_t)((double)bytes / tasks) + 1;
}

uint64_t mr_likely_tasks(const struct mr_cutter *cutter, const struct mr_relation *relation)
{
    if (relation->kind == MR_SCAN)
        return cutter->inputs.items[relation->scan.input].splits.tasks.count;
    uint64_t tasks =
        mr_is_complete(cutter, relation) ? mr_stage_of(cutter, relation)->size / TASK_SIZE_MAX : 0;
    MR_EACH(input, relation->inputs) {
        uint64_t own = mr_likely_tasks(cutter, *input);
        tasks = MR_MAX(tasks, own);
    }
    return tasks;
}

size_t mr_end_of_run(mr_numbers sizes, size_t first, uint64_t size)
{
    size_t end = first + 1;
    for (uint64_t total = sizes.items[first];
         end < sizes.count && total + sizes.items[end] / 2 < size; end++)
        total += sizes.items[end];
    return end;
}

struct mr_share mr_share_of_partitions(const struct mr_cutter *cutter,
                                       const struct mr_relation *exchange, uint64_t first,
                                       uint64_t count)
{
    return (struct mr_share){first, count, 0, mr_stage_of(cutter, exchange)->tasks};
}

static struct mr_fragment *new_fragment(struct mr_arena *arena, const struct mr_relation *leaf)
{
    struct mr_fragment *fragment = MR_NEW(arena, struct mr_fragment);
    fragment->relation = mr_relation_copy(arena, leaf);
    return fragment;
}

static struct mr_reading *add_task(struct mr_arena *arena, struct mr_fragment *fragment)
{
    mr_readings *task = MR_PUSH(arena, fragment->tasks);
    struct mr_reading *reading = MR_PUSH(arena, *task);
    reading->leaf = fragment->relation;
    return reading;
}

/* Where its readers decide the result's parts, none are merged. */
static bool has_fixed_tasks(const struct mr_cutter *cutter, const struct mr_relation *exchange)
{
    return exchange->exchange.kind == MR_RANGED ||
           (exchange->exchange.kind == MR_IN_TURN && cutter->delivery.has_steady_tasks);
}

struct mr_fragment *mr_fragment_of_exchange(struct mr_cutter *cutter,
                                            const struct mr_relation *exchange, double work)
{
    struct mr_arena *arena = cutter->plan.arena;
    const struct mr_cut_stage *stage = mr_stage_of(cutter, exchange);
    struct mr_fragment *fragment = new_fragment(arena, exchange);
    enum mr_exchange_kind kind = exchange->exchange.kind;
    if (work == 0 || kind == MR_GATHERED) {
        add_task(arena, fragment)->share =
            mr_share_of_partitions(cutter, exchange, 0, stage->partitions);
        fragment->is_whole = true;
        return fragment;
    }
    mr_numbers sizes = kind == MR_IN_TURN ? stage->task_sizes : stage->partition_sizes;
    uint64_t size = has_fixed_tasks(cutter, exchange) ? 0 : mr_task_size(cutter, stage->size, work);
    for (size_t first = 0, end = 0; first < sizes.count; first = end) {
        end = mr_end_of_run(sizes, first, size);
        add_task(arena, fragment)->share =
            kind == MR_IN_TURN ? (struct mr_share){0, 1, first, end - first}
                               : mr_share_of_partitions(cutter, exchange, first, end - first);
    }
    fragment->is_whole = fragment->tasks.count == 1;
    if (kind == MR_HASHED)
        *MR_PUSH(arena, fragment->partitionings) = exchange->exchange.keys;
    return fragment;
}

static struct mr_fragment *fragment_of_scan(struct mr_cutter *cutter,
                                            const struct mr_relation *scan)
{
    struct mr_arena *arena = cutter->plan.arena;
    struct mr_fragment *fragment = new_fragment(arena, scan);
    MR_EACH(split, cutter->inputs.items[scan->scan.input].splits.tasks)
        add_task(arena, fragment)->split = split;
    if (fragment->tasks.count == 0)
        add_task(arena, fragment);
    fragment->is_whole = fragment->tasks.count == 1 && !wants_many_stages(cutter);
    return fragment;
}

static const struct mr_task_spec *whole_table(struct mr_arena *arena,
                                              const struct mr_scan_input *input)
{
    struct mr_task_spec *all = MR_NEW(arena, struct mr_task_spec);
    all->file_count = input->splits.files.count;
    all->range = (struct mr_range){0, input->splits.files.items[0].stored.size, true};
    return all;
}

void mr_read_in_one_task(struct mr_cutter *cutter, struct mr_fragment *fragment)
{
    struct mr_arena *arena = cutter->plan.arena;
    mr_readings all = {0};
    MR_EACH(task, fragment->tasks)
        MR_EACH(reading, *task) {
            const struct mr_relation *leaf = reading->leaf;
            if (all.count > 0 && all.items[all.count - 1].leaf == leaf)
                continue;
            const struct mr_scan_input *input =
                reading->split != NULL ? &cutter->inputs.items[leaf->scan.input] : NULL;
            if (leaf->kind == MR_EXCHANGE || (input != NULL && is_on_one_host(input)))
                return;
            *MR_PUSH(arena, all) =
                (struct mr_reading){leaf, input != NULL ? whole_table(arena, input) : NULL};
        }
    fragment->tasks.items[0] = all;
    fragment->tasks.count = 1;
    fragment->is_whole = true;
}

struct mr_fragment *mr_fragment_of_leaf(struct mr_cutter *cutter, const struct mr_relation *leaf)
{
    struct mr_fragment *fragment = NULL;
    bool is_light = mr_is_light(cutter, leaf);
    if (leaf->kind == MR_SCAN) {
        fragment = fragment_of_scan(cutter, leaf);
    } else if (leaf->kind == MR_VALUES) {
        fragment = new_fragment(cutter->plan.arena, leaf);
        add_task(cutter->plan.arena, fragment);
        fragment->is_whole = true;
    } else if (mr_is_complete(cutter, leaf) || leaf->exchange.kind == MR_GATHERED) {
        bool takes_one_task = is_light && !has_fixed_tasks(cutter, leaf);
        fragment = mr_fragment_of_exchange(
            cutter, leaf, takes_one_task ? 0 : 1 + (double)mr_stage_of(cutter, leaf)->size);
    }
    if (fragment != NULL)
        fragment->is_light = is_light && fragment->is_whole;
    return fragment;
}
