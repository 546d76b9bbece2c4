#include <stdlib.h>

#include "common/sort/merge.h"
#include "worker/engine/execution.h"

static int find_local_runs(struct mr_execution *execution, const struct mr_holder *holder,
                           mr_runs *runs)
{
    const struct mr_attempt *attempt = &execution->assignment->attempt;
    struct mr_task *task = &execution->task;
    MR_EACH(output, holder->outputs) {
        const char *path =
            mr_runs_path(task->arena, execution->engine->work_folder, attempt->job, output->serial);
        if (mr_runs_find(task->arena, path, attempt->index, output, runs, task->error) != 0)
            *MR_PUSH(task->arena, execution->report->unfetched) = *output;
    }
    return execution->report->unfetched.count > 0 ? -1 : 0;
}

static int gather_from(struct mr_execution *execution, const struct mr_holder *holder,
                       struct mr_inbox *inbox, mr_runs *runs)
{
    const struct mr_engine *engine = execution->engine;
    struct mr_task *task = &execution->task;
    if (holder->is_local)
        return find_local_runs(execution, holder, runs);
    return engine->fetch(engine->owner, task->arena, &execution->assignment->attempt, holder, inbox,
                         runs, &execution->report->unfetched, task->error);
}

static int compare_runs(const void *left, const void *right)
{
    const struct mr_run *a = left, *b = right;
    const struct mr_map_output *from_a = a->origin, *from_b = b->origin;
    if (from_a->map != from_b->map)
        return from_a->map < from_b->map ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Leaves the runs in the order of the input. */
static int gather(struct mr_execution *execution, mr_runs *runs)
{
    const struct mr_assignment *assignment = execution->assignment;
    struct mr_inbox inbox = {execution};
    int result = 0;
    for (size_t i = 0; result == 0 && i < assignment->holders.count; i++) {
        /* Each reducer starts at another worker, so that they do not all ask the same one. */
        const struct mr_holder *holder =
            &assignment->holders.items[(i + assignment->attempt.index) % assignment->holders.count];
        size_t first = runs->count;
        result = gather_from(execution, holder, &inbox, runs);
        for (; first < runs->count; first++)
            mr_count(&execution->task,
                     holder->is_local ? "LOCAL_SHUFFLE_BYTES" : "REMOTE_SHUFFLE_BYTES",
                     runs->items[first].size);
    }
    if (result == 0)
        result = mr_inbox_finish(&inbox, *runs);
    mr_inbox_close(&inbox);
    if (runs->count > 1)
        qsort(runs->items, runs->count, sizeof *runs->items, compare_runs);
    return result;
}

struct grouping {
    struct mr_group group; /* first, so that a group leads back here */
    struct mr_merge *merge;
    uint64_t limit, taken, records;
    bool has_ended;
};

MR_INLINE bool advance_in_group(struct grouping *grouping)
{
    struct mr_merge *merge = grouping->merge;
    if (grouping->has_ended)
        return false;
    mr_merge_advance(merge);
    grouping->records++;
    grouping->has_ended =
        merge->has_ended || !mr_padded_equal(mr_record_group(merge->record), grouping->group.key);
    return !grouping->has_ended;
}

static bool next_in_group(struct mr_group *group)
{
    struct grouping *grouping = (struct grouping *)group;
    if (grouping->taken == grouping->limit || (grouping->taken > 0 && !advance_in_group(grouping)))
        return false;
    const struct mr_record *record = &grouping->merge->record;
    group->rest = mr_slice_from(mr_record_key(*record), record->group_size);
    group->value = (struct mr_slice){record->key + record->key_size, record->value_size};
    grouping->taken++;
    return true;
}

static int reduce_groups(struct mr_execution *execution, struct mr_merge *merge)
{
    const struct mr_instance *instance = &execution->instance;
    struct mr_task *task = &execution->task;
    struct mr_buffer *key = mr_buffer_new(task->arena);
    uint64_t limit = instance->setup.limit_per_group, groups = 0;
    struct grouping grouping = {{.next = next_in_group}, merge, limit > 0 ? limit : UINT64_MAX};
    for (; !merge->has_ended && !task->has_failed; groups++) {
        key->size = 0;
        mr_append_padded(key, mr_record_group(merge->record));
        grouping.group.key = mr_buffer_slice(key);
        grouping.taken = 0;
        grouping.has_ended = false;
        if (instance->job->reduce(instance->state, &grouping.group, task) != 0)
            return -1;
        while (advance_in_group(&grouping))
            continue;
    }
    mr_count(task, "REDUCE_INPUT_GROUPS", groups);
    mr_count(task, "REDUCE_INPUT_RECORDS", grouping.records);
    return task->has_failed || merge->has_failed ? -1 : 0;
}

static int reduce_merged(struct mr_execution *execution, struct mr_merge *merge)
{
    const struct mr_instance *instance = &execution->instance;
    if (merge->merges_to_disk > 0)
        mr_count(&execution->task, "MERGES_TO_DISK", merge->merges_to_disk);
    if (mr_execution_open_part(execution) != 0 || mr_execution_start(execution) != 0 ||
        reduce_groups(execution, merge) != 0 ||
        (instance->job->finish != NULL &&
         instance->job->finish(instance->state, &execution->task) != 0))
        return -1;
    return mr_execution_finish_part(execution);
}

int mr_run_reduce(struct mr_execution *execution)
{
    const struct mr_engine *engine = execution->engine;
    struct mr_task *task = &execution->task;
    struct mr_spill_context context = {task->scratch_folder, task->error,
                                       .progress = engine->progress, .owner = engine->owner};
    mr_runs runs = {0};
    struct mr_merge *merge;
    if (gather(execution, &runs) != 0)
        return -1;
    /* The inbox has the workspace, so the merge's blocks go in what that leaves of the memory. */
    int result = mr_merge_open(task->arena, context, engine->workspace_size / 3, runs, &merge);
    if (result == 0)
        result = reduce_merged(execution, merge);
    if (merge->culprit != NULL)
        *MR_PUSH(task->arena, execution->report->unfetched) =
            *(const struct mr_map_output *)merge->culprit;
    return result;
}
