#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "master/scheduler/state.h"

/* Serials of one epoch stay below those of the next. */
#define SERIALS_PER_EPOCH ((uint64_t)1000 * 1000 * 1000 * 1000)

struct mr_scheduler *mr_scheduler_new(const struct mr_scheduler_settings *settings,
                                      const struct mr_scheduler_actions *actions, uint64_t now)
{
    struct mr_scheduler *scheduler = mr_allocate(1, sizeof *scheduler);
    *scheduler =
        (struct mr_scheduler){*settings, *actions, now, (settings->epoch - 1) * SERIALS_PER_EPOCH};
    scheduler->recovery_ends = settings->former_workers > 0 ? now + settings->worker_timeout : 0;
    scheduler->history.readers_return_by = settings->epoch > 1 ? now + MR_RECONNECT_PATIENCE_MS : 0;
    TAILQ_INIT(&scheduler->workers);
    for (size_t priority = 0; priority < MR_PRIORITIES; priority++)
        TAILQ_INIT(&scheduler->levels[priority].busy_jobs);
    return scheduler;
}

void mr_scheduler_free(struct mr_scheduler *scheduler)
{
    if (scheduler == NULL)
        return;
    mr_heap_clear(&scheduler->timers);
    mr_heap_clear(&scheduler->history.untaken);
    mr_heap_clear(&scheduler->history.remembered);
    mr_heap_clear(&scheduler->history.spooled);
    mr_heap_clear(&scheduler->history.removed);
    mr_jobs_free(scheduler);
    mr_heap_clear(&scheduler->first_served);
    for (size_t priority = 0; priority < MR_PRIORITIES; priority++)
        mr_heap_clear(&scheduler->levels[priority].queue.waiting);
    mr_workers_free(scheduler);
    free(scheduler);
}

static void end_recovery_if_due(struct mr_scheduler *scheduler)
{
    if (scheduler->recovery_ends != 0 &&
        (scheduler->now >= scheduler->recovery_ends ||
         scheduler->usable_workers >= scheduler->settings.former_workers)) {
        scheduler->recovery_ends = 0;
        mr_jobs_refresh_all(scheduler);
    }
}

/* What follows every event. */
static void settle(struct mr_scheduler *scheduler)
{
    end_recovery_if_due(scheduler);
    mr_dispatch(scheduler);
    mr_preemption_review(scheduler);
    mr_draining_review(scheduler);
    mr_history_prune(scheduler);
}

int mr_scheduler_restore(struct mr_scheduler *scheduler, const struct mr_job_record *record,
                         mr_entries entries, struct mr_error *error)
{
    return mr_job_restore(scheduler, record, entries, error);
}

int mr_scheduler_submit(struct mr_scheduler *scheduler, uint64_t now,
                        const struct mr_submission *submission, uint64_t *id,
                        struct mr_error *error)
{
    scheduler->now = now;
    return mr_job_accept(scheduler, submission, id, error);
}

void mr_scheduler_saved(struct mr_scheduler *scheduler, uint64_t now, uint64_t id)
{
    struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    scheduler->now = now;
    job->durable_writes++;
    job->is_durable = true;
    mr_job_refresh(scheduler, job);
    settle(scheduler);
}

void mr_scheduler_cancel(struct mr_scheduler *scheduler, uint64_t now, uint64_t id)
{
    struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    scheduler->now = now;
    if (job != NULL && mr_job_can_be_stopped(job))
        mr_job_end(scheduler, job, MR_JOB_CANCELLED, "the job was cancelled", false);
    settle(scheduler);
}

int mr_scheduler_set_priority(struct mr_scheduler *scheduler, uint64_t now, uint64_t id,
                              enum mr_priority priority, struct mr_error *error)
{
    struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    scheduler->now = now;
    if (job->record.phase == MR_SWEEP)
        return mr_fail(error, MR_ERROR_INPUT, "job %" PRIu64 " has ended already", id);
    if (priority != job->record.status.priority)
        mr_steps_set_priority(scheduler, job, priority);
    mr_job_refresh(scheduler, job);
    settle(scheduler);
    return 0;
}

int mr_scheduler_join(struct mr_scheduler *scheduler, uint64_t now,
                      const struct mr_registration *registration, void *link,
                      struct mr_worker **worker, struct mr_error *error)
{
    scheduler->now = now;
    int result = mr_workers_add(scheduler, registration, link, worker, error);
    settle(scheduler);
    return result;
}

void mr_scheduler_offer(struct mr_scheduler *scheduler, uint64_t now, struct mr_worker *worker,
                        const struct mr_report *report)
{
    scheduler->now = now;
    mr_offer_consider(scheduler, worker, report);
    settle(scheduler);
}

void mr_scheduler_ready(struct mr_scheduler *scheduler, uint64_t now, struct mr_worker *worker)
{
    scheduler->now = now;
    mr_worker_set_state(scheduler, worker, worker->state, true);
    settle(scheduler);
}

/* NULL if the name is stale. */
static struct mr_running *find_attempt(const struct mr_worker *worker,
                                       const struct mr_attempt *name)
{
    struct mr_running *attempt;
    LIST_FOREACH(attempt, &worker->attempts, on_worker)
        if (attempt->name.serial == name->serial && strcmp(attempt->name.job, name->job) == 0)
            break;
    return attempt;
}

void mr_scheduler_report(struct mr_scheduler *scheduler, uint64_t now, struct mr_worker *worker,
                         const struct mr_report *report, struct mr_arena *arena)
{
    struct mr_running *attempt = find_attempt(worker, &report->attempt);
    scheduler->now = now;
    if (attempt != NULL)
        mr_attempt_end(scheduler, attempt, report, arena);
    settle(scheduler);
}

void mr_scheduler_hear(struct mr_worker *worker, const struct mr_report *saying)
{
    const struct mr_running *attempt = find_attempt(worker, &saying->attempt);
    if (attempt == NULL || attempt->task == NULL)
        return;
    struct mr_step *step = attempt->task->stage->step;
    (void)snprintf(step->saying, sizeof step->saying, "%s: %.*s", attempt->label.text,
                   (int)strcspn(saying->cause.text, "\n"), saying->cause.text);
}

void mr_scheduler_drain(struct mr_scheduler *scheduler, uint64_t now, struct mr_worker *worker)
{
    scheduler->now = now;
    mr_draining_begin(scheduler, worker);
    settle(scheduler);
}

void mr_scheduler_lose(struct mr_scheduler *scheduler, uint64_t now, struct mr_worker *worker,
                       const char *why)
{
    scheduler->now = now;
    mr_worker_lose(scheduler, worker, why);
    settle(scheduler);
}

uint64_t mr_scheduler_deadline(const struct mr_scheduler *scheduler)
{
    const struct mr_heap_link *first = mr_heap_first(&scheduler->timers);
    const uint64_t others[] = {first != NULL ? first->rank : 0, scheduler->recovery_ends,
                               scheduler->next_review, scheduler->next_drain_review};
    uint64_t deadline = mr_history_deadline(scheduler);
    for (size_t i = 0; i < MR_COUNT(others); i++)
        deadline = others[i] != 0 ? MR_MIN(deadline, others[i]) : deadline;
    return deadline;
}

static struct mr_scheduled_job *first_due(const struct mr_scheduler *scheduler)
{
    struct mr_heap_link *first = mr_heap_first(&scheduler->timers);
    return first != NULL && first->rank <= scheduler->now
               ? MR_CONTAINER(first, struct mr_scheduled_job, timer)
               : NULL;
}

static void attend_to(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    if (job->timeout > 0 && scheduler->now >= job->record.status.submitted_ms + job->timeout &&
        mr_job_can_be_stopped(job))
        mr_job_end(scheduler, job, MR_JOB_FAILED,
                   mr_arena_format(&job->arena, "the job did not end within its --timeout of %g s",
                                   (double)job->timeout / 1000),
                   false);
    else if (mr_job_must_restart(scheduler, job))
        mr_steps_restart(scheduler, job);
    else
        mr_hosts_give_up_if_late(scheduler, job);
    mr_job_refresh(scheduler, job);
}

void mr_scheduler_tick(struct mr_scheduler *scheduler, uint64_t now)
{
    scheduler->now = now;
    end_recovery_if_due(scheduler);
    do {
        for (struct mr_scheduled_job *job; (job = first_due(scheduler)) != NULL;)
            attend_to(scheduler, job);
        settle(scheduler); /* a dismissal there may make a job start again */
    } while (first_due(scheduler) != NULL);
}
