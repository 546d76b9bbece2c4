#include <inttypes.h>

#include "master/scheduler/state.h"

struct mr_stage_status mr_stage_status_of(const struct mr_scheduled_stage *stage)
{
    struct mr_stage_status status = stage->tally.status;
    status.tasks = (struct mr_progress){
        stage->tasks.count, stage->is_released ? stage->tasks.count : stage->done, stage->attempts};
    return status;
}

static void add_counters(struct mr_arena *arena, mr_counters *sum, mr_counters more)
{
    MR_EACH(counter, more)
        mr_counters_add(arena, sum, counter->name, counter->value);
}

void mr_step_sum_up(struct mr_arena *arena, const struct mr_step *step, struct mr_step_tally *tally)
{
    MR_EACH(stage, step->stages) {
        *MR_PUSH(arena, tally->stages) = mr_stage_status_of(*stage);
        add_counters(arena, &tally->counters, (*stage)->tally.counters);
    }
}

/* Steps that run side by side finish in any order, but their stages are listed in theirs. */
static void insert_stage(struct mr_arena *arena, mr_stage_statuses *stages,
                         const struct mr_stage_status *stage)
{
    struct mr_stage_status *place = MR_PUSH(arena, *stages);
    for (; place > stages->items && place[-1].step > stage->step; place--)
        *place = place[-1];
    mr_schema_copy(arena, &mr_stage_status_schema, stage, place);
}

void mr_status_add(struct mr_arena *arena, struct mr_status *status,
                   const struct mr_step_tally *tally)
{
    MR_EACH(stage, tally->stages) {
        struct mr_progress *sum = stage->kind == MR_MAP ? &status->maps : &status->reduces;
        sum->total += stage->tasks.total;
        sum->done += stage->tasks.done;
        sum->attempts += stage->tasks.attempts;
        insert_stage(arena, &status->stages, stage);
    }
    add_counters(arena, &status->counters, tally->counters);
}

/* It is called when no build can go on with the job. */
static const char *missing_worker(const struct mr_scheduler *scheduler, struct mr_arena *arena,
                                  const struct mr_scheduled_job *job)
{
    if (scheduler->usable_workers == 0)
        return "a worker to join; none is up";
    MR_EACH(step, job->steps)
        if (step->phase != MR_STEP_CLOSED && !mr_step_has_worker(scheduler, step))
            return mr_arena_format(arena, "a worker that has the job %s", step->spec.job);
    return mr_arena_format(arena, "workers of one build that have the jobs %s",
                           job->record.status.job);
}

static bool lacks_worker(const struct mr_scheduler *scheduler, const struct mr_scheduled_job *job)
{
    const struct mr_build *build = mr_job_next_build(scheduler, job);
    if (build == NULL)
        return true;
    MR_EACH(step, job->steps)
        if (step->phase != MR_STEP_CLOSED && step->phase != MR_STEP_WAITING &&
            !mr_build_offers(build, step))
            return true;
    return false;
}

/* It names the job of the highest priority that has held a slot longest. */
static const char *describe_queue(const struct mr_scheduler *scheduler, struct mr_arena *arena)
{
    for (size_t priority = MR_PRIORITIES; priority-- > 0;) {
        const struct mr_scheduled_job *ahead = TAILQ_FIRST(&scheduler->levels[priority].busy_jobs);
        if (ahead == NULL)
            continue;
        const struct mr_status *status = &ahead->record.status;
        return mr_arena_format(arena, "a free slot, behind job %" PRIu64 " (%s%spriority %s)",
                               status->id, status->owner, status->owner[0] != '\0' ? ", " : "",
                               mr_priority_names[priority]);
    }
    return "a free slot";
}

static const char *waits_for(const struct mr_scheduler *scheduler, struct mr_arena *arena,
                             const struct mr_scheduled_job *job)
{
    if (job->record.is_swept || job->running > 0 || job->is_shown_ended)
        return NULL;
    if (job->is_restored && scheduler->recovery_ends != 0)
        return "the workers to return after a restart or take-over";
    MR_EACH(step, job->steps) {
        const struct mr_host *host = mr_host_awaited(step);
        if (host != NULL)
            return mr_arena_format(
                arena, "the host %s, which is not up or lacks the job, or has another build",
                host->name);
    }
    if (lacks_worker(scheduler, job))
        return missing_worker(scheduler, arena, job);
    return job->durable_writes == job->writes ? describe_queue(scheduler, arena) : NULL;
}

static struct mr_status status_of(const struct mr_scheduler *scheduler, struct mr_arena *arena,
                                  const struct mr_scheduled_job *job, bool lists_stages)
{
    struct mr_status status = job->record.status;
    struct mr_step_tally running = {0};
    status.stages.count = lists_stages ? status.stages.count : 0;
    if (status.state == MR_JOB_SUCCEEDED && job->is_shown_ended)
        status.percent = 100;
    if (job->record.is_swept && job->is_shown_ended)
        return status;
    mr_schema_copy(arena, &mr_status_schema, &status, &status);
    MR_EACH(step, job->steps) {
        mr_step_sum_up(arena, step, &running);
        status.saying = step->saying[0] != '\0' ? step->saying : status.saying;
    }
    mr_status_add(arena, &status, &running);
    status.stages.count = lists_stages ? status.stages.count : 0;
    status.slots = job->running;
    status.waiting = waits_for(scheduler, arena, job);
    if (mr_status_is_final(&status) && !job->is_shown_ended) {
        status.state = MR_JOB_RUNNING;
        status.error = NULL;
        status.finished_ms = 0;
    }
    return status;
}

static bool is_shown(const struct mr_scheduled_job *job)
{
    return job->is_durable && job->record.fate != MR_FATE_REMOVED;
}

bool mr_scheduler_shows(const struct mr_scheduler *scheduler, uint64_t id)
{
    const struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    return job != NULL && is_shown(job);
}

struct mr_job_news mr_scheduler_news(const struct mr_scheduler *scheduler, uint64_t id)
{
    const struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    return (struct mr_job_news){job->is_durable, job->durable_writes >= job->order_write,
                                job->is_shown_ended};
}

bool mr_scheduler_status(const struct mr_scheduler *scheduler, struct mr_arena *arena, uint64_t id,
                         struct mr_status *status)
{
    const struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    if (job != NULL && job->is_durable)
        *status = status_of(scheduler, arena, job, true);
    return job != NULL && job->is_durable;
}

bool mr_scheduler_log(const struct mr_scheduler *scheduler, struct mr_arena *arena, uint64_t id,
                      mr_texts *lines)
{
    const struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    if (job != NULL)
        *lines = mr_job_log_lines(arena, job);
    return job != NULL;
}

const struct mr_job_record *mr_scheduler_record(const struct mr_scheduler *scheduler, uint64_t id)
{
    const struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    return job != NULL ? &job->record : NULL;
}

struct mr_attempt_view mr_attempt_view_of(const struct mr_running *attempt, uint64_t now,
                                          enum mr_ending ending)
{
    return (struct mr_attempt_view){attempt->name,
                                    attempt->worker->registration.name,
                                    attempt->started,
                                    now,
                                    ending,
                                    attempt->is_backup,
                                    attempt->is_retry,
                                    attempt->is_preempted};
}

mr_attempt_views mr_scheduler_attempts(const struct mr_scheduler *scheduler, struct mr_arena *arena,
                                       uint64_t id, uint64_t now)
{
    const struct mr_scheduled_job *job = mr_job_by_id(scheduler, id);
    const struct mr_running *attempt;
    mr_attempt_views views = {0};
    if (job == NULL)
        return views;
    TAILQ_FOREACH(attempt, &job->attempts, in_job)
        *MR_PUSH(arena, views) = mr_attempt_view_of(
            attempt, now, attempt->task != NULL ? MR_ENDING_NONE : MR_ENDING_STOPPED);
    return views;
}

enum mr_job_standing mr_scheduler_standing(const struct mr_scheduler *scheduler, const char *uid)
{
    const struct mr_scheduled_job *job = mr_job_by_uid(scheduler, uid);
    return job == NULL ? MR_JOB_UNKNOWN : job->record.is_swept ? MR_JOB_OVER : MR_JOB_LIVE;
}

static bool passes(const struct mr_scheduled_job *job, const struct mr_job_filter *filter)
{
    const struct mr_status *status = &job->record.status;
    enum mr_job_state state =
        mr_status_is_final(status) && !job->is_shown_ended ? MR_JOB_RUNNING : status->state;
    return is_shown(job) && (filter->states == 0 || (filter->states >> state & 1)) &&
           (filter->owner == NULL || strcmp(filter->owner, status->owner) == 0) &&
           (filter->pool == NULL || strcmp(filter->pool, status->pool) == 0);
}

struct mr_job_list mr_scheduler_jobs(const struct mr_scheduler *scheduler, struct mr_arena *arena,
                                     const struct mr_job_filter *filter, uint64_t now)
{
    struct mr_job_list list = {.now_ms = now};
    uint64_t ended = 0;
    for (size_t i = 0; filter->ended_max != 0 && i < scheduler->job_count; i++)
        ended += scheduler->jobs[i]->is_shown_ended && passes(scheduler->jobs[i], filter);
    for (size_t i = 0; i < scheduler->job_count; i++) {
        const struct mr_scheduled_job *job = scheduler->jobs[i];
        if (!passes(job, filter))
            continue;
        if (job->is_shown_ended && ended - list.left_out > filter->ended_max)
            list.left_out++;
        else
            *MR_PUSH(arena, list.jobs) = status_of(scheduler, arena, job, false);
    }
    return list;
}

struct mr_worker_list mr_scheduler_workers(const struct mr_scheduler *scheduler,
                                           struct mr_arena *arena)
{
    struct mr_worker_list list = {0};
    const struct mr_worker *worker;
    TAILQ_FOREACH(worker, &scheduler->workers, in_cluster) {
        const struct mr_registration *known = &worker->registration;
        if (worker->is_ready || worker->state == MR_WORKER_LOST)
            *MR_PUSH(arena, list.workers) = (struct mr_worker_status){
                known->name,           worker->state,      known->address,
                known->slots,          worker->running,    .version = known->version,
                .build = known->build, .jobs = known->jobs};
    }
    return list;
}
