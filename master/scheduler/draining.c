/* A draining worker finishes its attempts, and the maps of its own disk for jobs that came before.
 * Other workers copy its runs meanwhile, but for those that are quicker to make again. It is then
 * dismissed, or at its --drain-timeout in any case. What it has left is lost like any worker's. */
#include "master/scheduler/state.h"

enum { REVIEW_INTERVAL_MS = 50, COPIES_AT_ONCE = 4, FAILED_COPIES_MAX = 3 };
enum { COPIED_BYTES_PER_MS = 100 * 1000 }; /* a gigabit network */

void mr_draining_begin(struct mr_scheduler *scheduler, struct mr_worker *worker)
{
    if (worker->state == MR_WORKER_DRAINING)
        return;
    worker->departure.last_job = scheduler->settings.last_id;
    worker->departure.deadline = scheduler->now + worker->registration.drain_timeout;
    scheduler->next_drain_review = scheduler->now;
    mr_worker_set_state(scheduler, worker, MR_WORKER_DRAINING, worker->is_ready);
}

bool mr_worker_can_host(const struct mr_worker *worker, const struct mr_scheduled_job *job)
{
    return mr_worker_is_usable(worker) ||
           (worker->state == MR_WORKER_DRAINING && worker->is_ready && !worker->is_dismissed &&
            job->record.status.id <= worker->departure.last_job);
}

/* ---- Handing runs over ---- */

static void file_under(struct mr_held_tasks *list, struct mr_scheduled_task *task)
{
    LIST_REMOVE(task, held);
    LIST_INSERT_HEAD(list, task, held);
    task->heir = NULL;
}

/* Only a task that needs nothing but a shared file, and whose readers need not start again. */
static bool is_quicker_to_make_again(const struct mr_scheduled_task *task)
{
    const struct mr_scheduled_stage *stage = task->stage;
    return task->host == NULL && !stage->is_volatile && stage->spec.edges.count == 0 &&
           stage->tally.status.bytes / COPIED_BYTES_PER_MS > stage->tally.status.task_ms;
}

/* The workers of the job's build take turns. */
static struct mr_worker *choose_heir(struct mr_scheduler *scheduler, const struct mr_build *build)
{
    struct mr_worker *worker, *first = NULL;
    if (build->usable_workers == 0)
        return NULL;
    TAILQ_FOREACH(worker, &scheduler->workers, in_cluster) {
        if (worker->build != build || !mr_worker_is_usable(worker))
            continue;
        if (worker->id > scheduler->last_heir)
            return worker;
        first = first != NULL ? first : worker;
    }
    return first;
}

static bool order_copy(struct mr_scheduler *scheduler, struct mr_scheduled_task *task)
{
    struct mr_worker *leaver = task->holder, *heir = choose_heir(scheduler, leaver->build);
    if (heir == NULL)
        return false;
    file_under(&leaver->departure.being_copied, task);
    task->heir = heir;
    scheduler->last_heir = heir->id;
    mr_worker_send(scheduler, heir, MR_MESSAGE_ADOPT,
                   &(struct mr_adoption_order){mr_task_attempt_name(task, task->serial),
                                               leaver->registration.address,
                                               scheduler->settings.worker_timeout});
    return true;
}

static void hand_over(struct mr_scheduler *scheduler, struct mr_worker *leaver)
{
    struct mr_departure *departure = &leaver->departure;
    struct mr_scheduled_task *task;
    size_t copies = 0;
    LIST_FOREACH(task, &departure->being_copied, held)
        copies++;
    while ((task = LIST_FIRST(&leaver->held)) != NULL && !leaver->is_dismissed) {
        departure->has_held_runs = true;
        if (is_quicker_to_make_again(task))
            file_under(&departure->left_behind, task);
        else if (copies++ >= COPIES_AT_ONCE || departure->failed_copies >= FAILED_COPIES_MAX ||
                 !order_copy(scheduler, task))
            return;
    }
}

void mr_draining_consider_copy(struct mr_scheduler *scheduler, struct mr_scheduled_task *task,
                               struct mr_worker *worker, const struct mr_report *report)
{
    struct mr_worker *leaver = task->holder;
    struct mr_step *step = task->stage->step;
    bool is_there = report->outcome == MR_SUCCEEDED;
    if (is_there && leaver->state == MR_WORKER_DRAINING) {
        mr_step_log(scheduler, step->job, step->index, "%s was handed over from %s to %s",
                    mr_task_label(task).text, leaver->registration.name, worker->registration.name);
        mr_task_set_holder(task, worker);
        task->moved_after = scheduler->last_serial;
        leaver->departure.failed_copies = 0;
        hand_over(scheduler, leaver);
    } else if (is_there) {
        mr_worker_send(scheduler, worker, MR_MESSAGE_KILL, &report->attempt);
    } else if (task->heir == worker) {
        mr_step_log(scheduler, step->job, step->index, "%s could not be handed over to %s: %s",
                    mr_task_label(task).text, worker->registration.name, report->cause.text);
        file_under(&leaver->held, task);
        leaver->departure.failed_copies++;
    }
}

void mr_draining_forget_heir(struct mr_scheduler *scheduler, const struct mr_worker *heir)
{
    struct mr_worker *leaver;
    LIST_FOREACH(leaver, &scheduler->draining_workers, draining) {
        for (struct mr_scheduled_task *task = LIST_FIRST(&leaver->departure.being_copied), *next;
             task != NULL; task = next) {
            next = LIST_NEXT(task, held);
            if (task->heir == heir)
                file_under(&leaver->held, task);
        }
    }
}

/* ---- Dismissal ---- */

static bool runs_own_disk(const struct mr_worker *worker)
{
    const struct mr_running *attempt;
    LIST_FOREACH(attempt, &worker->attempts, on_worker)
        if (attempt->task != NULL && attempt->task->host != NULL)
            return true;
    return false;
}

/* A worker does not stay for a step that no other could go on with. */
static bool can_go_on(const struct mr_scheduler *scheduler, const struct mr_step *step)
{
    return step->job->running > 0 || mr_step_has_worker(scheduler, step);
}

static bool is_wanted_as_host(const struct mr_scheduler *scheduler, const struct mr_worker *worker)
{
    for (size_t i = 0; worker->is_host && i < scheduler->job_count; i++)
        MR_EACH(step, scheduler->jobs[i]->steps)
            if (mr_step_needs_disk_of(step, worker) && can_go_on(scheduler, step))
                return true;
    return false;
}

static bool has_runs_to_hand_over(const struct mr_scheduler *scheduler,
                                  const struct mr_worker *worker)
{
    const struct mr_scheduled_task *task;
    const struct mr_step *stalled = NULL;
    LIST_FOREACH(task, &worker->held, held) {
        if (task->stage->step != stalled && can_go_on(scheduler, task->stage->step))
            return true;
        stalled = task->stage->step;
    }
    return !LIST_EMPTY(&worker->departure.being_copied);
}

static bool reads_from(const struct mr_running *attempt, const struct mr_worker *worker)
{
    return attempt->task != NULL && attempt->task->stage->spec.edges.count > 0 &&
           attempt->worker->build == worker->build &&
           (attempt->name.serial <= worker->departure.last_serial ||
            !LIST_EMPTY(&worker->departure.left_behind));
}

/* Whether an attempt that is running may have been told to fetch from it. */
static bool may_have_reader(const struct mr_scheduler *scheduler, const struct mr_worker *worker)
{
    const struct mr_scheduled_job *job;
    const struct mr_running *attempt;
    for (size_t priority = 0; priority < MR_PRIORITIES; priority++)
        TAILQ_FOREACH(job, &scheduler->levels[priority].busy_jobs, share.busy)
            TAILQ_FOREACH(attempt, &job->attempts, in_job)
                if (reads_from(attempt, worker))
                    return true;
    return false;
}

/* Readers fetch first of all, so they are waited for only a little. One that is too late starts
 * again at no cost. */
static bool is_needed(const struct mr_scheduler *scheduler, struct mr_worker *worker)
{
    struct mr_departure *departure = &worker->departure;
    if (worker->running > 0 || has_runs_to_hand_over(scheduler, worker) ||
        is_wanted_as_host(scheduler, worker)) {
        departure->readers_deadline = 0;
        return true;
    }
    if (departure->readers_deadline == 0) {
        departure->readers_deadline = scheduler->now + scheduler->settings.worker_timeout;
        departure->last_serial = scheduler->last_serial;
    }
    return departure->has_held_runs && scheduler->now < departure->readers_deadline &&
           may_have_reader(scheduler, worker);
}

static void review(struct mr_scheduler *scheduler, struct mr_worker *worker)
{
    hand_over(scheduler, worker);
    if (runs_own_disk(worker))
        worker->departure.deadline =
            scheduler->now + REVIEW_INTERVAL_MS + worker->registration.drain_timeout;
    if (is_needed(scheduler, worker) && scheduler->now < worker->departure.deadline)
        return;
    worker->is_dismissed = true;
    mr_worker_send(scheduler, worker, MR_MESSAGE_DISMISS, NULL);
    scheduler->worker_changes++;
    mr_jobs_refresh_all(scheduler);
}

void mr_draining_review(struct mr_scheduler *scheduler)
{
    struct mr_worker *worker;
    if (scheduler->next_drain_review == 0 || scheduler->now < scheduler->next_drain_review)
        return;
    scheduler->next_drain_review = 0;
    LIST_FOREACH(worker, &scheduler->draining_workers, draining) {
        if (!worker->is_dismissed)
            review(scheduler, worker);
        if (!worker->is_dismissed)
            scheduler->next_drain_review = scheduler->now + REVIEW_INTERVAL_MS;
    }
}
