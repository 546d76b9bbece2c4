#include "common/sort/merge.h"
#include "worker/engine/execution.h"
#include "worker/engine/long_records.h"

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
    if (mr_feed_gather(execution, &execution->assignment->feeds.items[0], engine->workspace_size,
                       &runs) != 0 ||
        mr_long_records_prepare_merge(execution, runs) != 0)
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
