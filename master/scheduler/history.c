/* What becomes of a job that has ended. Its outcome, and its result in the spool, wait until a
 * client takes them or a limit drops them. After that the job is one of the last few that are only
 * remembered. A job that a client holds is in none of the queues, so nothing happens to it. */
#include <inttypes.h>

#include "master/scheduler/state.h"

#define DAY_MS ((uint64_t)24 * 60 * 60 * 1000)

static uint64_t log_bytes(const struct mr_scheduled_job *job)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < MR_MIN(job->log_count, MR_JOB_LOG_LINES); i++)
        bytes += strlen(job->log[i]);
    return bytes;
}

static void unfile(struct mr_history *history, struct mr_scheduled_job *job)
{
    struct mr_filing *filing = &job->filing;
    if (filing->queue == NULL)
        return;
    mr_heap_remove(filing->queue, &filing->by_age);
    history->result_bytes -= filing->in_spool.place != 0 ? job->record.result_bytes : 0;
    mr_heap_remove(&history->spooled, &filing->in_spool);
    history->log_bytes -= filing->log_bytes;
    filing->queue = NULL;
}

static void file(struct mr_history *history, struct mr_scheduled_job *job)
{
    const struct mr_job_record *record = &job->record;
    struct mr_filing *filing = &job->filing;
    bool is_untaken = record->fate == MR_FATE_UNTAKEN;
    filing->queue = is_untaken                        ? &history->untaken
                    : record->fate == MR_FATE_REMOVED ? &history->removed
                                                      : &history->remembered;
    mr_heap_put(filing->queue, &filing->by_age, record->fate_ms, record->status.id);
    filing->log_bytes = is_untaken ? log_bytes(job) : 0;
    history->log_bytes += filing->log_bytes;
    if (is_untaken && record->result_bytes > 0) {
        mr_heap_put(&history->spooled, &filing->in_spool, record->fate_ms, record->status.id);
        history->result_bytes += record->result_bytes;
    }
}

static void let_go(struct mr_scheduler *scheduler, struct mr_scheduled_job *job, enum mr_fate fate)
{
    unfile(&scheduler->history, job);
    job->record.fate = fate;
    job->record.fate_ms = scheduler->now;
    mr_job_write(scheduler, job, scheduler->actions.discard);
}

void mr_history_refresh(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    if (job->filing.is_taken && job->filing.holders == 0 && job->record.fate == MR_FATE_UNTAKEN)
        let_go(scheduler, job, MR_FATE_TAKEN);
    if (!job->record.is_swept || job->durable_writes < job->writes || job->running > 0 ||
        job->filing.holders > 0)
        unfile(&scheduler->history, job);
    else if (job->filing.queue == NULL)
        file(&scheduler->history, job);
}

uint64_t mr_history_deadline(const struct mr_scheduler *scheduler)
{
    const struct mr_history *history = &scheduler->history;
    const struct mr_heap_link *oldest = mr_heap_first(&history->untaken);
    if (history->readers_return_by != 0)
        return history->readers_return_by;
    return oldest != NULL ? oldest->rank + MR_UNTAKEN_DAYS * DAY_MS : UINT64_MAX;
}

/* The newest result stays whatever its size, or nobody could ever take a large one. */
static struct mr_scheduled_job *next_to_drop(const struct mr_scheduler *scheduler)
{
    const struct mr_history *history = &scheduler->history;
    if (history->readers_return_by != 0)
        return NULL;
    if (history->result_bytes > scheduler->settings.spool_size && history->spooled.count > 1)
        return MR_CONTAINER(mr_heap_first(&history->spooled), struct mr_scheduled_job,
                            filing.in_spool);
    if (history->untaken.count > MR_UNTAKEN_JOBS_MAX ||
        history->log_bytes > MR_UNTAKEN_LOG_BYTES_MAX ||
        mr_history_deadline(scheduler) <= scheduler->now)
        return MR_CONTAINER(mr_heap_first(&history->untaken), struct mr_scheduled_job,
                            filing.by_age);
    return NULL;
}

static void forget_oldest(struct mr_scheduler *scheduler, const struct mr_heap *queue, size_t kept)
{
    while (queue->count > kept) {
        struct mr_scheduled_job *job =
            MR_CONTAINER(mr_heap_first(queue), struct mr_scheduled_job, filing.by_age);
        unfile(&scheduler->history, job);
        mr_job_forget(scheduler, job);
    }
}

void mr_history_prune(struct mr_scheduler *scheduler)
{
    struct mr_history *history = &scheduler->history;
    if (scheduler->now >= history->readers_return_by)
        history->readers_return_by = 0;
    for (struct mr_scheduled_job *job; (job = next_to_drop(scheduler)) != NULL;)
        let_go(scheduler, job, MR_FATE_DROPPED);
    forget_oldest(scheduler, &history->remembered, MR_HISTORY_JOBS);
    forget_oldest(scheduler, &history->removed, 0);
}

int mr_scheduler_remove(struct mr_scheduler *scheduler, uint64_t now, uint64_t id,
                        struct mr_error *error)
{
    struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    scheduler->now = now;
    if (!job->is_shown_ended)
        return mr_fail(error, MR_ERROR_INPUT,
                       "job %" PRIu64 " has not ended; `mrctl cancel %" PRIu64 "` stops it", id,
                       id);
    let_go(scheduler, job, MR_FATE_REMOVED);
    job->order_write = job->writes;
    return 0;
}

void mr_scheduler_hold(struct mr_scheduler *scheduler, uint64_t id)
{
    struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    job->filing.holders++;
    unfile(&scheduler->history, job);
}

void mr_scheduler_release(struct mr_scheduler *scheduler, uint64_t now, uint64_t id, bool is_taken)
{
    struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    scheduler->now = now;
    job->filing.holders--;
    job->filing.is_taken |= is_taken && job->is_shown_ended;
    mr_history_refresh(scheduler, job);
    mr_history_prune(scheduler);
}

uint64_t mr_scheduler_keeper(const struct mr_scheduler *scheduler, const char *uid)
{
    const struct mr_scheduled_job *job = mr_job_by_uid(scheduler, uid);
    return job != NULL && job->record.fate == MR_FATE_UNTAKEN ? job->record.status.id : 0;
}
