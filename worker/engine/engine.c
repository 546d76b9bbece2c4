#include "worker/engine/engine.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "worker/engine/execution.h"

#define HUGE_PAGE (2 * MR_MIB)
/* The first pages are small, so that a tiny job does not wait for a huge one to be zeroed. */
#define SMALL_PAGES_BYTES (256 * MR_KIB)

const char *mr_runs_path(struct mr_arena *arena, const char *work_folder, const char *job,
                         uint64_t serial)
{
    return mr_arena_format(arena, "%s/%s-%" PRIu64 ".runs", work_folder, job, serial);
}

int mr_engine_reserve(struct mr_engine *engine, size_t size, struct mr_error *error)
{
    char *memory = mmap(NULL, size + 2 * HUGE_PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return mr_fail_errno(error, "cannot reserve %zu MiB for sorting", size / MR_MIB);
    /* Or a job that forks would make us copy each page that is written afterwards. */
    if (madvise(memory, size + 2 * HUGE_PAGE, MADV_DONTFORK) != 0)
        return mr_fail_errno(error, "cannot keep the sort buffer from child processes");
    char *huge = memory + SMALL_PAGES_BYTES;
    huge += -(uintptr_t)huge % HUGE_PAGE;
    engine->workspace = huge - SMALL_PAGES_BYTES;
    engine->workspace_size = size - size % MR_PADDING;
    (void)madvise(huge, engine->workspace_size - SMALL_PAGES_BYTES,
                  MADV_HUGEPAGE); /* only a hint */
    return 0;
}

static int run_sweep(const struct mr_destination *destination, struct mr_error *error)
{
    const struct mr_storage *storage;
    if (mr_storage_find(destination->output, &storage, error) != 0)
        return 0; /* so nothing was written */
    return storage->sweep(destination, error);
}

static int run(struct mr_execution *execution, struct mr_arena *arena, struct mr_error *error)
{
    static int (*const tasks[])(struct mr_execution *) = {
        [MR_PLAN] = mr_run_plan,
        [MR_MAP] = mr_run_map,
        [MR_REDUCE] = mr_run_reduce,
        [MR_COMMIT] = mr_run_commit,
    };
    const struct mr_assignment *assignment = execution->assignment;
    if (assignment->attempt.kind == MR_SWEEP)
        return run_sweep(&assignment->destination, error);
    if (mr_execution_open(execution, arena, error) != 0 ||
        (assignment->attempt.kind != MR_PLAN &&
         mr_execution_describe(execution, &assignment->shape) != 0))
        return -1;
    return tasks[assignment->attempt.kind](execution);
}

void mr_engine_run(const struct mr_engine *engine, struct mr_arena *arena,
                   const struct mr_assignment *assignment, struct mr_report *report)
{
    struct mr_error *error = MR_NEW(arena, struct mr_error), leftover;
    struct mr_execution *execution = MR_NEW(arena, struct mr_execution);
    *execution =
        (struct mr_execution){.engine = engine, .assignment = assignment, .report = report};
    *report = (struct mr_report){assignment->attempt};
    int result = run(execution, arena, error);
    if (mr_scratch_remove(engine->scratch_folder, result == 0 ? error : &leftover) == 0 &&
        result == 0)
        return;
    report->cause.text = error->message;
    report->outcome = report->unfetched.count > 0     ? MR_FETCH_FAILED
                      : error->kind == MR_ERROR_INPUT ? MR_BAD_INPUT
                      : error->kind == MR_ERROR_USAGE ? MR_BAD_USAGE
                                                      : MR_FAILED;
}
