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
    if (mr_preview_write(execution->report->location, preview_effort, preview, &error) != 0)
        mr_preview_write_failure(&error, preview);
    execution->report->preview = mr_buffer_slice(preview);
}

int mr_run_commit(struct mr_execution *execution)
{
    const struct mr_assignment *assignment = execution->assignment;
    struct mr_arena *arena = execution->task.arena;
    struct mr_manifest manifest = {assignment->attempt.job, execution->instance.setup.output};
    mr_parts parts = {0};
    MR_EACH(part, assignment->parts) {
        if (part->attempt == 0) /* its task had no rows, and wrote no file */
            continue;
        *MR_PUSH(arena, parts) = *part;
    }
    manifest.parts = parts;
    struct mr_publication publication = {
        parts,
        mr_manifest_write(arena, &manifest, &assignment->steps, assignment->counters),
        assignment->attempt.serial,
    };
    const struct mr_storage *storage;
    if (mr_storage_find(assignment->destination.output, &storage, execution->task.error) != 0 ||
        storage->publish(arena, &assignment->destination, &publication,
                         &execution->report->location, execution->task.error) != 0)
        return -1;
    if (assignment->wants_preview)
        add_preview(execution);
    return 0;
}
