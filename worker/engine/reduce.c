#include "common/sort/merge.h"
#include "worker/engine/execution.h"
#include "worker/engine/long_records.h"

static void advance(void *merge)
{
    mr_merge_advance(merge);
}

static int reduce_merged(struct mr_execution *execution, struct mr_merge *merge)
{
    const struct mr_instance *instance = &execution->instance;
    if (merge->merges_to_disk > 0)
        mr_count(&execution->task, "MERGES_TO_DISK", merge->merges_to_disk);
    struct mr_sorted_records records = {&merge->record, &merge->has_ended, advance, merge};
    if (mr_execution_open_part(execution) != 0 || mr_execution_start(execution) != 0 ||
        mr_task_reduce(&execution->task, instance, records) != 0 || merge->has_failed ||
        mr_task_finish_reduce(&execution->task, instance) != 0)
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
