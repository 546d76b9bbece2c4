#include "worker/pool.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/log.h"
#include "common/base/process.h"
#include "worker/child.h"
#include "worker/engine/engine.h"
#include "worker/executor.h"
#include "worker/removal.h"

enum { WATCHDOG_MS = 50, HEARTBEAT_SLACK_MS = 200 };
#define DAEMON_MEMORY (12 * MR_MIB)
#define WORKSPACE_MAX (1024 * MR_MIB)

struct mr_executor {
    LIST_ENTRY(mr_executor) link;
    struct mr_pool *pool;
    struct mr_child *child;
    struct mr_arena arena;
    const char *scratch_folder;

    bool is_busy, is_killed, is_abandoned;
    struct mr_attempt attempt;
    char job[MR_UID_SIZE + 1];
    uint64_t timeout, silence; /* in ms; only the time that this process was awake counts */
    enum mr_task_outcome verdict;
    const char *cause; /* if we killed it */
};

static void end_attempt(struct mr_executor *executor, const struct mr_report *report)
{
    struct mr_pool *pool = executor->pool;
    executor->is_busy = false;
    if (mr_is_stage_work(report->attempt.kind) && report->outcome != MR_SUCCEEDED) {
        struct mr_arena arena = {0};
        mr_remove_later(pool->loop, mr_runs_path(&arena, pool->work_folder, executor->job,
                                                 executor->attempt.serial));
        mr_arena_free(&arena);
    }
    if (!executor->is_abandoned)
        pool->report(pool->owner, report);
}

static void kill_executor(struct mr_executor *executor, enum mr_task_outcome verdict,
                          const char *cause)
{
    if (executor->is_killed)
        return;
    executor->is_killed = true;
    executor->verdict = verdict;
    executor->cause = cause;
    mr_child_kill(executor->child);
}

static void on_frame(void *owner, struct mr_slice frame)
{
    struct mr_executor *executor = owner;
    struct mr_arena arena = {0};
    struct mr_message message;
    struct mr_error error;
    executor->silence = 0;
    if (mr_message_unpack(&arena, frame, &message, &error) != 0)
        kill_executor(executor, MR_FAILED, "the executor sent a malformed message");
    else if (message.type == MR_MESSAGE_REPORT && executor->is_busy && !executor->is_killed)
        end_attempt(executor, message.body);
    else if (message.type == MR_MESSAGE_SAYING && !executor->is_killed)
        executor->pool->say(executor->pool->owner, message.body);
    mr_arena_free(&arena);
}

static void on_ended(void *owner, const char *how, const char *last_lines)
{
    struct mr_executor *executor = owner;
    const char *cause =
        mr_arena_format(&executor->arena, "%s%s%s", executor->is_killed ? executor->cause : how,
                        last_lines[0] != '\0' ? "; its last lines:\n" : "", last_lines);
    LIST_REMOVE(executor, link);
    if (executor->is_busy)
        end_attempt(executor,
                    &(struct mr_report){executor->attempt, executor->verdict, {.text = cause}});
    else if (!executor->is_killed)
        mr_log("an idle executor ended: %s", cause);
    if (executor->attempt.job != NULL)
        mr_remove_later(executor->pool->loop, executor->scratch_folder);
    mr_arena_free(&executor->arena);
    free(executor);
}

static struct mr_executor *start_executor(struct mr_pool *pool)
{
    /* The rest of a slot's share is for the program itself, its buffers and the job's own state. */
    uint64_t workspace =
        MR_MIN((pool->memory - DAEMON_MEMORY) / pool->slots / 8 * 5, WORKSPACE_MAX);
    struct mr_executor *executor = mr_allocate(1, sizeof *executor);
    *executor = (struct mr_executor){.pool = pool, .verdict = MR_FAILED};
    executor->scratch_folder = mr_arena_format(&executor->arena, "%s/scratch-%" PRIu64,
                                               pool->work_folder, ++pool->started);
    const char *arguments[] = {"mr-worker",
                               MR_EXECUTOR_FLAG,
                               pool->work_folder,
                               executor->scratch_folder,
                               mr_arena_format(&executor->arena, "%" PRIu64, workspace),
                               pool->master,
                               pool->key_path,
                               mr_arena_format(&executor->arena, "%" PRIu64, pool->memory),
                               mr_arena_format(&executor->arena, "%" PRIu64, mr_given_file_limit),
                               NULL};
    executor->child = mr_child_start(pool->loop, arguments, on_frame, on_ended, executor);
    LIST_INSERT_HEAD(&pool->executors, executor, link);
    return executor;
}

static void check_memory(struct mr_pool *pool)
{
#ifndef __SANITIZE_ADDRESS__ /* whose own memory would count against the budget */
    struct mr_executor *executor, *largest = NULL;
    uint64_t total = DAEMON_MEMORY / 2, most = 0;
    LIST_FOREACH(executor, &pool->executors, link) {
        uint64_t used = executor->is_killed ? 0 : mr_child_memory(executor->child);
        total += used;
        largest = used > most ? executor : largest;
        most = MR_MAX(used, most);
    }
    if (total > pool->memory && largest != NULL)
        kill_executor(largest, MR_FAILED,
                      mr_arena_format(&largest->arena,
                                      "killed at %" PRIu64
                                      " MiB, which overran the worker's --memory of %" PRIu64
                                      " MiB",
                                      most / MR_MIB, pool->memory / MR_MIB));
#endif
}

static void watch(uv_timer_t *timer)
{
    struct mr_pool *pool = timer->data;
    struct mr_executor *executor;
    bool is_any_busy = false;
    LIST_FOREACH(executor, &pool->executors, link) {
        is_any_busy |= executor->is_busy;
        executor->silence += WATCHDOG_MS;
        if (executor->is_busy && executor->timeout > 0 &&
            executor->silence > executor->timeout + HEARTBEAT_SLACK_MS)
            kill_executor(executor, MR_FAILED,
                          mr_arena_format(&executor->arena,
                                          "killed after %g s without progress (--task-timeout)",
                                          (double)executor->timeout / 1000));
    }
    check_memory(pool);
    if (!is_any_busy)
        (void)uv_timer_stop(timer); /* cannot fail */
}

void mr_pool_open(struct mr_pool *pool)
{
    (void)uv_timer_init(pool->loop, &pool->watchdog); /* cannot fail */
    pool->watchdog.data = pool;
    for (uint64_t slot = 0; slot < pool->slots; slot++)
        start_executor(pool);
}

void mr_pool_assign(struct mr_pool *pool, const struct mr_assignment *assignment,
                    struct mr_slice frame)
{
    struct mr_executor *executor;
    LIST_FOREACH(executor, &pool->executors, link)
        if (!executor->is_busy && !executor->is_killed)
            break;
    executor = executor != NULL ? executor : start_executor(pool);
    executor->is_busy = true;
    executor->attempt = assignment->attempt;
    executor->attempt.job = memcpy(executor->job, assignment->attempt.job, MR_UID_SIZE);
    executor->timeout = assignment->task_timeout;
    executor->silence = 0;
    mr_child_send(executor->child, frame);
    if (!uv_is_active((uv_handle_t *)&pool->watchdog))
        (void)uv_timer_start(&pool->watchdog, watch, WATCHDOG_MS,
                             WATCHDOG_MS); /* fails only when closing */
}

void mr_pool_kill(struct mr_pool *pool, uint64_t serial)
{
    struct mr_executor *executor;
    LIST_FOREACH(executor, &pool->executors, link)
        if (executor->is_busy && executor->attempt.serial == serial)
            kill_executor(executor, MR_KILLED, "no longer needed");
}

static void abandon(struct mr_pool *pool, bool also_idle)
{
    struct mr_executor *executor;
    LIST_FOREACH(executor, &pool->executors, link) {
        if (executor->is_busy || also_idle) {
            executor->is_abandoned = true;
            kill_executor(executor, MR_KILLED, "abandoned");
        }
    }
}

void mr_pool_abandon(struct mr_pool *pool)
{
    abandon(pool, false);
}

void mr_pool_close(struct mr_pool *pool)
{
    abandon(pool, true);
    if (pool->watchdog.data != NULL)
        uv_close((uv_handle_t *)&pool->watchdog, NULL);
}
