#include "worker/engine/engine.h"

#include <inttypes.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/parallel.h"
#include "common/storage/s3/account.h"
#include "worker/engine/execution.h"
#include "worker/engine/long_records.h"

#define HUGE_PAGE (2 * MR_MIB)
/* The first pages are small, so that a tiny job does not wait for a huge one to be zeroed. */
#define SMALL_PAGES_BYTES (256 * MR_KIB)
/* A thread's connection takes from the memory beside the workspace, which grows with it. */
#define WORKSPACE_PER_THREAD (3 * MR_MIB)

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
    mr_parallel_threads = MR_MIN(MR_MAX(size / WORKSPACE_PER_THREAD, 1), MR_PARALLEL_THREADS_MAX);
    (void)madvise(huge, engine->workspace_size - SMALL_PAGES_BYTES,
                  MADV_HUGEPAGE); /* only a hint */
    return 0;
}

static int run_sweep(const struct mr_execution *execution, struct mr_error *error)
{
    struct mr_destination destination = mr_execution_destination(execution);
    const struct mr_storage *storage;
    if (mr_storage_find(destination.output, &storage, error) != 0)
        return 0; /* so nothing was written */
    return storage->sweep(&destination, error);
}

/* With much room, a task leaves its freed pages to the next, which need not fault them in. */
static void size_heap(size_t room)
{
    size_t usual = MR_REUSED_BUFFER_MAX;
    (void)mallopt(M_MMAP_THRESHOLD, (int)MR_MIN(MR_MAX(room / 16, usual), 32 * MR_MIB));
    (void)mallopt(M_TRIM_THRESHOLD, (int)(room > 16 * usual ? room / 4 : usual));
}

/* A plain job's memory is the workspace, and that of a job with its own stages is the heap. Each
 * may take all that the slot has, so what the other kind has left goes back first. */
static int make_room(struct mr_engine *engine, bool uses_heap, struct mr_error *error)
{
    if (uses_heap && engine->holds_workspace &&
        madvise(engine->workspace, engine->workspace_size, MADV_DONTNEED) != 0)
        return mr_fail_errno(error, "cannot give back the sort buffer");
    if (!uses_heap && engine->holds_heap)
        (void)malloc_trim(0); /* says only whether there was anything to give back */
    size_heap(uses_heap ? engine->workspace_size : 0);
    engine->holds_heap = uses_heap;
    engine->holds_workspace = !uses_heap;
    return 0;
}

/* Leaves the execution an engine with half the workspace, and the job the rest. */
static int share_workspace(struct mr_execution *execution)
{
    struct mr_engine *engine = MR_NEW(execution->task.arena, struct mr_engine);
    *engine = *execution->engine;
    size_t page = (size_t)sysconf(_SC_PAGESIZE), kept = engine->workspace_size / 2 / page * page;
    size_t rest = execution->task.facts.spare_memory = engine->workspace_size - kept;
    if (madvise(engine->workspace + kept, rest, MADV_DONTNEED) != 0)
        return mr_fail_errno(execution->task.error, "cannot give back the sort buffer");
    engine->workspace_size = kept;
    execution->engine = engine;
    return 0;
}

static int run_plain_task(struct mr_execution *execution)
{
    const struct mr_assignment *assignment = execution->assignment;
    if (mr_execution_follow_plan(execution, assignment->work.program) != 0)
        return -1;
    if (execution->shape.is_survey)
        return mr_run_survey(execution);
    if (execution->instance.setup.holds_rows && share_workspace(execution) != 0)
        return -1;
    int result =
        assignment->attempt.kind == MR_MAP ? mr_run_map(execution) : mr_run_reduce(execution);
    execution->report->work.result.elapsed_ms = mr_monotonic_ms() - execution->started;
    return result;
}

static int run(struct mr_engine *engine, struct mr_execution *execution, struct mr_arena *arena,
               struct mr_error *error)
{
    enum mr_task_kind kind = execution->assignment->attempt.kind;
    const struct mr_destination *destination = &execution->assignment->destination;
    mr_s3_set_anonymous(false, NULL);
    if (kind == MR_SWEEP)
        return run_sweep(execution, error);
    if (mr_execution_open(execution, arena, error) != 0)
        return -1;
    mr_s3_set_anonymous(execution->instance.spec.anonymous, destination->output);
    bool has_own_stages = execution->instance.job->plan != NULL;
    if (make_room(engine, has_own_stages, error) != 0)
        return -1;
    if (kind == MR_PLAN)
        return mr_run_plan(execution);
    if (kind == MR_COMMIT)
        return mr_run_commit(execution);
    return has_own_stages ? mr_run_stage_task(execution) : run_plain_task(execution);
}

static enum mr_task_outcome outcome_of_failure(const struct mr_execution *execution,
                                               const struct mr_error *error)
{
    if (execution->report->unfetched.count > 0)
        return MR_FETCH_FAILED;
    if (execution->refutes_plan)
        return MR_REFUTED;
    return error->kind == MR_ERROR_INPUT   ? MR_BAD_INPUT
           : error->kind == MR_ERROR_USAGE ? MR_BAD_USAGE
                                           : MR_FAILED;
}

void mr_engine_run(struct mr_engine *engine, struct mr_arena *arena,
                   const struct mr_assignment *assignment, struct mr_report *report)
{
    struct mr_error *error = MR_NEW(arena, struct mr_error), leftover;
    struct mr_execution *execution = MR_NEW(arena, struct mr_execution);
    *execution = (struct mr_execution){
        .engine = engine, .assignment = assignment, .report = report, .started = mr_monotonic_ms()};
    *report = (struct mr_report){assignment->attempt};
    mr_long_records_watch(execution);
    int result = run(engine, execution, arena, error);
    mr_storage_trim();
    engine->holds_heap |= execution->instance.setup.holds_rows;
    engine->holds_workspace |= execution->workspace_used > 0 || execution->inbox_files > 0;
    if (mr_scratch_remove(engine->scratch_folder, result == 0 ? error : &leftover) == 0 &&
        result == 0)
        return;
    report->cause.text = error->message;
    report->outcome = outcome_of_failure(execution, error);
}
