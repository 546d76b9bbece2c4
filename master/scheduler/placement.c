#include "master/scheduler/state.h"

enum { STRIKES_ALLOWED = 2, SWEEP_PATIENCE_MS = 100 };

/* Users hear of the end once the job's files are gone, unless the sweep gets no slot. Either must
 * be in the journal first, or a restart would take the news back. Returns when to look again. */
static uint64_t show_end(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    struct mr_job_record *record = &job->record;
    if (record->phase != MR_SWEEP || job->durable_writes < job->writes)
        return UINT64_MAX;
    job->is_shown_ended = record->is_swept || record->is_sweep_deferred;
    if (job->is_shown_ended || job->running > 0 || scheduler->recovery_ends != 0) {
        job->sweep_deadline = 0;
        return UINT64_MAX;
    }
    if (job->sweep_deadline == 0)
        job->sweep_deadline = scheduler->now + SWEEP_PATIENCE_MS;
    if (scheduler->now < job->sweep_deadline)
        return job->sweep_deadline;
    record->is_sweep_deferred = true;
    mr_job_write(scheduler, job, scheduler->actions.save);
    return UINT64_MAX;
}

static bool has_task_to_start(const struct mr_scheduler *scheduler, const struct mr_step *step)
{
    MR_EACH(stage, step->stages)
        if (mr_stage_can_start(scheduler, *stage))
            return true;
    return step->control != NULL && mr_stage_can_start(scheduler, step->control);
}

void mr_job_refresh(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    const struct mr_status *status = &job->record.status;
    bool has_timeout = job->timeout > 0 && mr_job_can_be_stopped(job), is_runnable = false;
    uint64_t deadline = has_timeout ? status->submitted_ms + job->timeout : UINT64_MAX;
    mr_hosts_find(scheduler, job);
    MR_EACH(step, job->steps) {
        uint64_t backup_due = mr_backups_queue(scheduler, step);
        mr_demand_refresh(scheduler, step);
        uint64_t hosts_due = mr_hosts_refresh(scheduler, step);
        deadline = MR_MIN(deadline, MR_MIN(backup_due, hosts_due));
        is_runnable = is_runnable || has_task_to_start(scheduler, step);
    }
    uint64_t sweep_due = show_end(scheduler, job);
    /* A restart is left to a tick, since our callers may be in the middle of the job's stages. */
    deadline = mr_job_must_restart(scheduler, job) ? scheduler->now : MR_MIN(deadline, sweep_due);
    if (deadline != UINT64_MAX)
        mr_heap_put(&scheduler->timers, &job->timer, deadline, status->id);
    else
        mr_heap_remove(&scheduler->timers, &job->timer);
    mr_share_set_waiting(scheduler, job, is_runnable && job->running < job->max_slots);
    mr_progress_refresh(job);
    mr_share_review_kept_slot(scheduler, job);
    mr_history_refresh(scheduler, job);
    scheduler->actions.changed(scheduler->actions.owner, status->id);
}

void mr_jobs_refresh_all(struct mr_scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->job_count; i++)
        if (!scheduler->jobs[i]->record.is_swept)
            mr_job_refresh(scheduler, scheduler->jobs[i]);
}

bool mr_worker_offers(const struct mr_worker *worker, const struct mr_step *step)
{
    MR_EACH(name, worker->registration.jobs)
        if (strcmp(*name, step->spec.job) == 0)
            return true;
    return step->job->record.phase == MR_SWEEP;
}

/* For the sweep one strike is enough: a worker without the shared disk would find nothing to do. */
static bool is_set_aside(const struct mr_scheduled_job *job, uint64_t worker_id)
{
    MR_EACH(suspect, job->suspects)
        if (suspect->worker == worker_id)
            return suspect->strikes > STRIKES_ALLOWED || job->record.phase == MR_SWEEP;
    return false;
}

void mr_worker_strike(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                      uint64_t worker_id, const char *cause)
{
    struct mr_worker *worker, *struck = NULL;
    bool has_alternative = false;
    TAILQ_FOREACH(worker, &scheduler->workers, in_cluster) {
        struck = worker->id == worker_id ? worker : struck;
        has_alternative |= worker->id != worker_id && mr_worker_is_usable(worker) &&
                           worker->build == job->build && !is_set_aside(job, worker->id);
    }
    if (struck == NULL || struck->state == MR_WORKER_LOST || !has_alternative)
        return;
    struct mr_suspect *suspect = NULL;
    MR_EACH(known, job->suspects)
        suspect = known->worker == worker_id ? known : suspect;
    if (suspect == NULL)
        *(suspect = MR_PUSH(&job->arena, job->suspects)) = (struct mr_suspect){worker_id};
    if (suspect->strikes++ == STRIKES_ALLOWED)
        mr_job_note(job,
                    "warning: worker %s is set aside for this job: it keeps failing where others "
                    "succeed (%.500s)",
                    struck->registration.name, cause);
}

enum fitness { UNFIT, SET_ASIDE, HAS_FAILED_IT, FIT };

static enum fitness fitness_of(const struct mr_worker *worker, const struct mr_scheduled_task *task)
{
    const struct mr_running *first = task->attempts[task->attempts[0] == NULL];
    if (!mr_worker_is_usable(worker) || !mr_worker_offers(worker, task->stage->step) ||
        (first != NULL && first->worker == worker))
        return UNFIT;
    enum fitness fitness = is_set_aside(task->stage->step->job, worker->id) ? SET_ASIDE : FIT;
    MR_EACH(id, task->failed_on)
        fitness = *id == worker->id ? MR_MIN(fitness, HAS_FAILED_IT) : fitness;
    return first != NULL && fitness != FIT ? UNFIT : fitness;
}

/* The least loaded fit worker at or below this place of the heap. It looks past only the unfit. */
static struct mr_worker *first_fit(const struct mr_heap *free_workers, size_t place,
                                   const struct mr_scheduled_task *task)
{
    if (place > free_workers->count)
        return NULL;
    struct mr_worker *worker = MR_CONTAINER(free_workers->links[place], struct mr_worker, free);
    if (fitness_of(worker, task) == FIT)
        return worker;
    struct mr_worker *left = first_fit(free_workers, 2 * place, task),
                     *right = first_fit(free_workers, 2 * place + 1, task);
    return left == NULL || (right != NULL && right->free.rank < left->free.rank) ? right : left;
}

/* A free worker, unless a fitter one is only busy. */
static struct mr_worker *best_of_the_rest(const struct mr_scheduler *scheduler,
                                          const struct mr_build *build,
                                          const struct mr_scheduled_task *task)
{
    struct mr_worker *worker, *chosen = NULL;
    enum fitness best = SET_ASIDE;
    TAILQ_FOREACH(worker, &scheduler->workers, in_cluster) {
        enum fitness fitness = worker->build == build ? fitness_of(worker, task) : UNFIT;
        if (fitness == FIT)
            return NULL;
        if (fitness > best) {
            best = fitness;
            chosen = NULL;
        }
        if (fitness == best && worker->free.place != 0 &&
            (chosen == NULL || worker->free.rank < chosen->free.rank))
            chosen = worker;
    }
    return chosen;
}

struct choice {
    struct mr_scheduled_task *task;
    struct mr_worker *worker;
};

/* Takes the stage's next task in place of none, or of a backup. */
static void consider(const struct mr_scheduler *scheduler, const struct mr_build *build,
                     const struct mr_scheduled_stage *stage, struct choice *choice)
{
    if (stage == NULL || (choice->task != NULL && !mr_task_is_running(choice->task)) ||
        !mr_stage_can_start(scheduler, stage))
        return;
    struct mr_scheduled_task *task = mr_hosts_next_task(stage);
    struct mr_heap_link *first = mr_heap_first(&stage->queue);
    if (task != NULL) {
        *choice = (struct choice){task, task->host->worker};
        return;
    }
    if (first == NULL || (choice->task != NULL && first->rank != 0))
        return;
    task = MR_CONTAINER(first, struct mr_scheduled_task, queued);
    struct mr_worker *worker = first_fit(&build->free_workers, 1, task);
    worker = worker != NULL ? worker : best_of_the_rest(scheduler, build, task);
    if (worker != NULL)
        *choice = (struct choice){task, worker};
}

static bool has_free_draining_host(const struct mr_scheduler *scheduler)
{
    const struct mr_worker *worker;
    LIST_FOREACH(worker, &scheduler->draining_workers, draining)
        if (worker->is_host && mr_worker_has_free_slot(worker))
            return true;
    return false;
}

/* Plans and commits come first, since they are short and others wait for them. */
static struct choice choose(const struct mr_scheduler *scheduler,
                            const struct mr_scheduled_job *job)
{
    const struct mr_build *build = mr_job_next_build(scheduler, job);
    struct choice choice = {0};
    if (build == NULL || (build->free_workers.count == 0 && !has_free_draining_host(scheduler)))
        return choice;
    MR_EACH(step, job->steps)
        consider(scheduler, build, step->control, &choice);
    MR_EACH(step, job->steps)
        MR_EACH(stage, step->stages)
            consider(scheduler, build, *stage, &choice);
    return choice;
}

static bool has_free_slot(const struct mr_scheduler *scheduler)
{
    const struct mr_build *build;
    LIST_FOREACH(build, &scheduler->builds, in_cluster)
        if (build->free_workers.count > 0)
            return true;
    return has_free_draining_host(scheduler);
}

bool mr_job_has_free_slot(const struct mr_scheduler *scheduler, const struct mr_scheduled_job *job)
{
    return choose(scheduler, job).task != NULL;
}

struct mr_requirement mr_task_requirement(const struct mr_scheduler *scheduler,
                                          const struct mr_scheduled_task *task)
{
    const struct mr_build *build = mr_job_next_build(scheduler, task->stage->step->job);
    const struct mr_worker *worker = TAILQ_FIRST(&scheduler->workers);
    enum fitness best = SET_ASIDE;
    for (; task->host == NULL && worker != NULL && best != FIT;
         worker = TAILQ_NEXT(worker, in_cluster))
        if (worker->build == build)
            best = MR_MAX(best, fitness_of(worker, task));
    return (struct mr_requirement){task, build, (int)best};
}

bool mr_worker_meets(const struct mr_worker *worker, const struct mr_requirement *requirement)
{
    const struct mr_scheduled_task *task = requirement->task;
    if (task->host != NULL)
        return worker == task->host->worker;
    return worker->build == requirement->build &&
           (int)fitness_of(worker, task) >= requirement->fitness;
}

/* A job that can use no free slot leaves the queue until the others have had their pick. */
void mr_dispatch(struct mr_scheduler *scheduler)
{
    struct mr_arena arena = {0};
    MR_LIST(struct mr_scheduled_job *) passed_over = {0};
    for (struct mr_scheduled_job *job;
         has_free_slot(scheduler) && (job = mr_share_next_job(scheduler)) != NULL;) {
        struct choice choice = choose(scheduler, job);
        if (choice.task == NULL) {
            *MR_PUSH(&arena, passed_over) = job;
            mr_share_set_waiting(scheduler, job, false);
        } else if (scheduler->actions.has_room(scheduler->actions.owner)) {
            mr_attempt_start(scheduler, choice.task, choice.worker);
        } else {
            break;
        }
    }
    MR_EACH(job, passed_over)
        mr_share_set_waiting(scheduler, *job, true);
    mr_arena_free(&arena);
}
