#include <stdlib.h>

#include "common/storage/manifest.h"
#include "common/view/preview.h"
#include "worker/engine/execution.h"

/* The job's end waits for this, and on a remote storage each part costs a request. */
static const struct mr_preview_effort preview_effort = {.parts = 200, .bytes = 8 * MR_MIB};

/* The result is in place by now, so a failure here is only for the page to tell. */
static void add_preview(struct mr_execution *execution)
{
    struct mr_buffer *preview = mr_buffer_new(execution->task.arena);
    struct mr_error error;
    mr_execution_progress(execution);
    if (mr_preview_write(execution->report->commit.location, preview_effort, preview, &error) != 0)
        mr_preview_write_failure(&error, preview);
    execution->report->commit.preview = mr_buffer_slice(preview);
}

static int find_layout(struct mr_execution *execution, struct mr_layout *layout)
{
    struct mr_slice result = execution->assignment->commit.result;
    if (execution->instance.job->plan != NULL)
        return mr_schema_unpack(execution->task.arena, result, &mr_layout_schema, layout,
                                execution->task.error);
    if (mr_execution_follow_plan(execution, result) != 0)
        return -1;
    *layout = execution->instance.setup.output;
    return 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct mr_part *)a)->name, ((const struct mr_part *)b)->name);
}

int mr_run_commit(struct mr_execution *execution)
{
    const struct mr_assignment *assignment = execution->assignment;
    const struct mr_commit_order *order = &assignment->commit;
    struct mr_arena *arena = execution->task.arena;
    struct mr_manifest manifest = {assignment->attempt.job, .parts = order->parts};
    if (find_layout(execution, &manifest.layout) != 0)
        return -1;
    if (manifest.layout.partitioned_by.count > 0) /* which task wrote a folder is chance */
        qsort(manifest.parts.items, manifest.parts.count, sizeof(struct mr_part), compare_names);
    struct mr_publication publication = {
        order->parts,
        mr_manifest_write(arena, &manifest, &order->steps, order->counters),
        assignment->attempt.serial,
    };
    const struct mr_storage *storage;
    if (mr_storage_find(assignment->destination.output, &storage, execution->task.error) != 0 ||
        storage->publish(arena, &assignment->destination, &publication,
                         &execution->report->commit.location, execution->task.error) != 0)
        return -1;
    if (order->wants_preview)
        add_preview(execution);
    return 0;
}
