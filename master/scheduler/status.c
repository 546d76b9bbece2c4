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

static const char *step_waits_for(const struct mr_scheduler *scheduler, struct mr_arena *arena,
                                  const struct mr_step *step)
{
    const struct mr_host *host = mr_host_awaited(step);
    if (host != NULL)
        return mr_arena_format(arena, "the host %s, which is not up or lacks the job", host->name);
    if (scheduler->usable_workers == 0)
        return "a worker to join; none is up";
    if (!mr_step_has_worker(scheduler, step))
        return mr_arena_format(arena, "a worker that has the job %s", step->spec.job);
    return NULL;
}

static const char *waits_for(const struct mr_scheduler *scheduler, struct mr_arena *arena,
                             const struct mr_scheduled_job *job)
{
    if (job->record.is_swept || job->running > 0 || job->is_shown_ended)
        return NULL;
    if (job->is_restored && scheduler->recovery_ends != 0)
        return "the workers to return after the master's restart";
    MR_EACH(step, job->steps) {
        bool has_tasks = step->control != NULL || step->stages.count > 0;
        const char *awaited = has_tasks ? step_waits_for(scheduler, arena, step) : NULL;
        if (awaited != NULL)
            return awaited;
    }
    return job->durable_writes == job->writes ? "a free slot" : NULL;
}

static struct mr_status status_of(const struct mr_scheduler *scheduler, struct mr_arena *arena,
                                  const struct mr_scheduled_job *job, bool lists_stages)
{
    struct mr_status status = job->record.status;
    struct mr_step_tally running = {0};
    status.stages.count = lists_stages ? status.stages.count : 0;
    mr_schema_copy(arena, &mr_status_schema, &status, &status);
    MR_EACH(step, job->steps) {
        mr_step_sum_up(arena, step, &running);
        status.saying = step->saying[0] != '\0' ? step->saying : status.saying;
    }
    mr_status_add(arena, &status, &running);
    status.stages.count = lists_stages ? status.stages.count : 0;
    status.waiting = waits_for(scheduler, arena, job);
    if (mr_status_is_final(&status) && !job->is_shown_ended) {
        status.state = MR_JOB_RUNNING;
        status.error = NULL;
        status.finished_ms = 0;
    }
    if (status.state == MR_JOB_SUCCEEDED)
        status.percent = 100;
    return status;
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
    return (struct mr_attempt_view){attempt->name,    attempt->worker->registration.name,
                                    attempt->started, now,
                                    ending,           attempt->is_backup,
                                    attempt->is_retry};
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

struct mr_job_list mr_scheduler_jobs(const struct mr_scheduler *scheduler, struct mr_arena *arena)
{
    struct mr_job_list list = {0};
    for (size_t i = 0; i < scheduler->job_count; i++)
        if (scheduler->jobs[i]->is_durable)
            *MR_PUSH(arena, list.jobs) = status_of(scheduler, arena, scheduler->jobs[i], false);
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
                known->name, worker->state, known->address, known->slots, worker->running};
    }
    return list;
}
