/* The job with the fewest running attempts gets the next free slot. */
#include "master/scheduler/state.h"

enum { STRIKES_ALLOWED = 2 };

/* Users hear of the end once the job's files are gone, unless there is nobody to remove them.
 * Either must be in the journal first, or a restart would take the news back. */
static void show_end(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    struct mr_job_record *record = &job->record;
    if (record->phase != MR_SWEEP || job->durable_writes < job->writes)
        return;
    if (record->is_swept || record->is_sweep_deferred) {
        job->is_shown_ended = true;
    } else if (scheduler->usable_workers == 0 && scheduler->recovery_ends == 0 &&
               job->running == 0) {
        record->is_sweep_deferred = true;
        mr_job_save(scheduler, job);
    }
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
    MR_EACH(step, job->steps) {
        uint64_t backup_due = mr_backups_queue(scheduler, step);
        mr_demand_refresh(scheduler, step);
        uint64_t hosts_due = mr_hosts_refresh(scheduler, step);
        deadline = MR_MIN(deadline, MR_MIN(backup_due, hosts_due));
        is_runnable = is_runnable || has_task_to_start(scheduler, step);
    }
    if (deadline != UINT64_MAX)
        mr_heap_put(&scheduler->timers, &job->timer, deadline, status->id);
    else
        mr_heap_remove(&scheduler->timers, &job->timer);
    if (is_runnable)
        mr_heap_put(&scheduler->runnable_jobs, &job->runnable, job->running, status->id);
    else
        mr_heap_remove(&scheduler->runnable_jobs, &job->runnable);
    mr_progress_refresh(job);
    show_end(scheduler, job);
    scheduler->actions.changed(scheduler->actions.owner, status->id);
}

void mr_jobs_refresh_all(struct mr_scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->job_count; i++)
        if (!scheduler->jobs[i]->record.is_swept)
            mr_job_refresh(scheduler, scheduler->jobs[i]);
}

bool mr_worker_can_run(const struct mr_worker *worker, const struct mr_step *step)
{
    MR_EACH(name, worker->registration.jobs)
        if (strcmp(*name, step->spec.job) == 0)
            return true;
    return step->job->record.phase == MR_SWEEP;
}

bool mr_step_has_worker(const struct mr_scheduler *scheduler, const struct mr_step *step)
{
    const struct mr_worker *worker;
    TAILQ_FOREACH(worker, &scheduler->workers, in_cluster)
        if (mr_worker_is_usable(worker) && mr_worker_can_run(worker, step))
            return true;
    return false;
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
                           !is_set_aside(job, worker->id);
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
    if (!mr_worker_is_usable(worker) || !mr_worker_can_run(worker, task->stage->step) ||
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
                                          const struct mr_scheduled_task *task)
{
    struct mr_worker *worker, *chosen = NULL;
    enum fitness best = SET_ASIDE;
    TAILQ_FOREACH(worker, &scheduler->workers, in_cluster) {
        enum fitness fitness = fitness_of(worker, task);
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
static void consider(const struct mr_scheduler *scheduler, const struct mr_scheduled_stage *stage,
                     struct choice *choice)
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
    struct mr_worker *worker = first_fit(&scheduler->free_workers, 1, task);
    worker = worker != NULL ? worker : best_of_the_rest(scheduler, task);
    if (worker != NULL)
        *choice = (struct choice){task, worker};
}

/* Plans and commits come first, since they are short and others wait for them. */
static struct choice choose(const struct mr_scheduler *scheduler,
                            const struct mr_scheduled_job *job)
{
    struct choice choice = {0};
    MR_EACH(step, job->steps)
        consider(scheduler, step->control, &choice);
    MR_EACH(step, job->steps)
        MR_EACH(stage, step->stages)
            consider(scheduler, *stage, &choice);
    return choice;
}

void mr_dispatch(struct mr_scheduler *scheduler)
{
    struct mr_arena arena = {0};
    MR_LIST(struct mr_heap_link *) passed_over = {0};
    for (struct mr_heap_link *next; scheduler->free_workers.count > 0 &&
                                    (next = mr_heap_first(&scheduler->runnable_jobs)) != NULL;) {
        struct choice choice =
            choose(scheduler, MR_CONTAINER(next, struct mr_scheduled_job, runnable));
        if (choice.task == NULL) {
            *MR_PUSH(&arena, passed_over) = next;
            mr_heap_remove(&scheduler->runnable_jobs, next);
        } else if (scheduler->actions.has_room(scheduler->actions.owner)) {
            mr_attempt_start(scheduler, choice.task, choice.worker);
        } else {
            break;
        }
    }
    MR_EACH(link, passed_over)
        mr_heap_put(&scheduler->runnable_jobs, *link, (*link)->rank, (*link)->tie);
    mr_arena_free(&arena);
}
