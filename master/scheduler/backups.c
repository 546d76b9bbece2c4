/* A task that has taken half as long again as its stage's winners do gets a backup. A worker that a
 * backup has beaten is known to be slow, so its further attempts in that job get theirs at once.
 * Either kind waits behind all tasks that are not running at all. */
#include "master/scheduler/state.h"

enum { BACKUP_AFTER_MS_MIN = 500 };

static struct mr_heap *watchlist_of(const struct mr_running *attempt)
{
    return &attempt->task->stage->watchlist;
}

static bool is_on_slow_worker(const struct mr_running *attempt)
{
    return attempt->worker->slow_in_job == attempt->job->record.status.id;
}

static void put_on_watchlist(struct mr_running *attempt)
{
    mr_heap_put(watchlist_of(attempt), &attempt->watched,
                is_on_slow_worker(attempt) ? 0 : attempt->started, attempt->name.serial);
}

void mr_backups_watch(struct mr_running *attempt)
{
    if (mr_is_stage_work(attempt->name.kind) && !attempt->task->stage->step->spec.no_speculation &&
        attempt->task->host == NULL && !attempt->is_backup)
        put_on_watchlist(attempt);
}

void mr_backups_unwatch(struct mr_running *attempt)
{
    mr_heap_remove(watchlist_of(attempt), &attempt->watched);
}

static void judge_pace(struct mr_worker *worker, uint64_t slow_in_job)
{
    struct mr_running *attempt;
    worker->slow_in_job = slow_in_job;
    LIST_FOREACH(attempt, &worker->attempts, on_worker)
        if (attempt->watched.place != 0)
            put_on_watchlist(attempt);
}

void mr_backups_learn(const struct mr_scheduler *scheduler, const struct mr_running *winner)
{
    const struct mr_scheduled_task *task = winner->task;
    const struct mr_running *loser = task->attempts[task->attempts[0] == NULL];
    task->stage->winners_ms += scheduler->now - winner->started;
    task->stage->winners_timed++;
    if (is_on_slow_worker(winner))
        judge_pace(winner->worker, 0);
    if (loser != NULL && loser->name.serial < winner->name.serial)
        judge_pace(loser->worker, winner->job->record.status.id);
}

static uint64_t backup_time(const struct mr_running *attempt)
{
    const struct mr_scheduled_stage *stage = attempt->task->stage;
    if (is_on_slow_worker(attempt))
        return 0;
    if (stage->winners_timed == 0)
        return UINT64_MAX;
    uint64_t usual = stage->winners_ms / stage->winners_timed;
    return attempt->started + MR_MAX(usual + usual / 2, BACKUP_AFTER_MS_MIN);
}

static uint64_t queue_due(struct mr_heap *watchlist, uint64_t now)
{
    for (struct mr_heap_link *first; (first = mr_heap_first(watchlist)) != NULL;) {
        struct mr_running *attempt = MR_CONTAINER(first, struct mr_running, watched);
        uint64_t due = backup_time(attempt);
        if (due > now)
            return due;
        mr_heap_remove(watchlist, first);
        mr_task_enqueue(attempt->task);
    }
    return UINT64_MAX;
}

uint64_t mr_backups_queue(const struct mr_scheduler *scheduler, struct mr_step *step)
{
    uint64_t next = UINT64_MAX;
    bool has_second_worker = step->job->build != NULL && step->job->build->usable_workers > 1;
    for (size_t id = 0; has_second_worker && id < step->stages.count; id++) {
        uint64_t due = queue_due(&step->stages.items[id]->watchlist, scheduler->now);
        next = MR_MIN(next, due);
    }
    return next;
}
