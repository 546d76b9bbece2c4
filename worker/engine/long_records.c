#include "worker/engine/long_records.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/sort/sorter.h"
#include "common/text/utf8.h"
#include "worker/engine/collector.h"

/* Of the workspace: what a record may take before it counts as long, and what is kept if it is. */
enum { USUAL_SHARE = 16, KEPT_SHARE = 8 };

/* That the programs themselves take. */
#define FIXED_MEMORY (8 * MR_MIB)

/* The size, in whole MiB, of which the worker can hold so many copies. */
static size_t size_for_copies(const struct mr_engine *engine, size_t copies)
{
    return (engine->worker_memory - FIXED_MEMORY) / copies / MR_MIB * MR_MIB;
}

/* A map holds a record as it was read and without its quotes, and may emit it as key and value. */
static size_t longest_read(const struct mr_engine *engine)
{
    return MR_MIN(size_for_copies(engine, 4), MR_RECORD_SIZE_MAX);
}

/* A reduce holds one for each of two runs and a copy of its key. A join keeps it, reads it back,
 * and writes it in a row with another. */
static size_t longest_sorted(const struct mr_engine *engine)
{
    return MR_MIN(size_for_copies(engine, 8), MR_SORTED_RECORD_MAX);
}

static double in_mib(size_t size)
{
    return (double)size / (double)MR_MIB;
}

static int refuse(const struct mr_execution *execution, size_t size)
{
    return mr_fail(
        execution->task.error, MR_ERROR_INPUT,
        "a record of %.1f MiB is too long to sort: the worker's --memory sets a limit of "
        "%zu MiB",
        in_mib(size), longest_sorted(execution->engine) / MR_MIB);
}

/* The pages after the first `kept` bytes. */
static int give_back_workspace(const struct mr_engine *engine, size_t kept, struct mr_error *error)
{
    kept += -kept % (size_t)sysconf(_SC_PAGESIZE);
    if (kept < engine->workspace_size &&
        madvise(engine->workspace + kept, engine->workspace_size - kept, MADV_DONTNEED) != 0)
        return mr_fail_errno(error, "cannot give back the sort buffer");
    return 0;
}

static int make_way(void *owner, const char *what, const char *source, size_t size,
                    struct mr_error *error)
{
    struct mr_execution *execution = owner;
    const struct mr_engine *engine = execution->engine;
    if (execution->has_made_way)
        return 0;
    execution->has_made_way = true;
    (void)fprintf(stderr, "it holds %s of %s: %.1f MiB or more\n", what, source, in_mib(size));
    if (execution->collector == NULL)
        return give_back_workspace(engine, execution->workspace_used, error);
    size_t kept = engine->workspace_size / KEPT_SHARE / MR_PADDING * MR_PADDING;
    return mr_collector_shrink(execution->collector, kept) != 0
               ? -1
               : give_back_workspace(engine, kept, error);
}

void mr_long_records_watch(struct mr_execution *execution)
{
    const struct mr_engine *engine = execution->engine;
    mr_record_limit =
        (struct mr_record_limit){longest_read(engine), engine->workspace_size / USUAL_SHARE,
                                 make_way, execution, size_for_copies(engine, 4) * 5 / 2};
}

int mr_long_records_admit(struct mr_execution *execution, struct mr_slice emitted)
{
    struct mr_record last = {0};
    while (emitted.size > 0)
        last = mr_emitted_take(&emitted).record;
    size_t size = (size_t)last.key_size + last.value_size;
    execution->has_refused_record = size > longest_sorted(execution->engine);
    if (!execution->has_refused_record)
        return mr_record_grows(execution->path != NULL ? execution->path : "the map", size,
                               execution->task.error);
    (void)refuse(execution, size);
    if (!execution->instance.setup.inputs[0].query.is_table &&
        mr_utf8_is_valid(mr_record_key(last)))
        mr_error_append(execution->task.error, "; it begins %s", MR_SHOW(mr_record_key(last)));
    return -1;
}

static void close_file(void *file)
{
    mr_file_close(file);
}

static int move_fetched_runs_to_disk(struct mr_execution *execution, mr_runs runs)
{
    struct mr_task *task = &execution->task;
    struct mr_slice fetched = {execution->engine->workspace, execution->workspace_used};
    struct mr_file *file = MR_NEW(task->arena, struct mr_file);
    mr_arena_defer(task->arena, close_file, file);
    if (mr_scratch_file_open(task->arena, task->scratch_folder, file, task->error) != 0 ||
        mr_file_write(file, fetched, task->error) != 0)
        return -1;
    MR_EACH(run, runs) {
        if (run->memory == NULL)
            continue;
        run->offset += (uint64_t)(run->memory - fetched.data);
        run->memory = NULL;
        run->file = file;
    }
    execution->workspace_used = 0;
    return 0;
}

int mr_long_records_prepare_merge(struct mr_execution *execution, mr_runs runs)
{
    size_t largest = 0;
    MR_EACH(run, runs)
        largest = MR_MAX(largest, run->largest_block);
    if (largest <= mr_record_limit.usual_size)
        return 0;
    /* The map ran on a worker with more memory. */
    if (largest > longest_sorted(execution->engine) + MR_RECORD_HEAD_MAX)
        return refuse(execution, largest);
    if (execution->workspace_used > 0 && move_fetched_runs_to_disk(execution, runs) != 0)
        return -1;
    return mr_record_grows("the maps' output", largest, execution->task.error);
}
