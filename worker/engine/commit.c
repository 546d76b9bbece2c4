#include <stdlib.h>

#include "common/storage/manifest.h"
#include "common/view/preview.h"
#include "jobs/presentation.h"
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

/* NULL if they are only maps and reduces, of which the counters tell. */
static json_t *stages_to_json(mr_stage_statuses stages)
{
    bool are_plain = true;
    MR_EACH(stage, stages)
        are_plain = are_plain && mr_stage_is_plain(stage);
    if (are_plain)
        return NULL;
    json_t *list = json_array();
    MR_EACH(stage, stages)
        json_array_append_new(list, mr_schema_to_json(&mr_stage_status_schema, stage));
    return list;
}

static struct mr_slice write_manifest(struct mr_arena *arena, struct mr_manifest manifest,
                                      const struct mr_commit_order *order)
{
    manifest.presentation = mr_present_steps(&order->steps);
    manifest.stages = stages_to_json(order->stages);
    struct mr_slice text = mr_manifest_write(arena, &manifest, &order->steps, order->counters);
    json_decref(manifest.presentation);
    json_decref(manifest.stages);
    return text;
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
        write_manifest(arena, manifest, order),
        assignment->attempt.serial,
    };
    struct mr_destination destination = mr_execution_destination(execution);
    const struct mr_storage *storage;
    if (mr_storage_find(destination.output, &storage, execution->task.error) != 0 ||
        storage->publish(arena, &destination, &publication, &execution->report->commit.location,
                         execution->task.error) != 0)
        return -1;
    if (order->wants_preview)
        add_preview(execution);
    return 0;
}
