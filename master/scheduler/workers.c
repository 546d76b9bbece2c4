#include <stdlib.h>

#include "master/scheduler/state.h"

enum { LOST_WORKERS_SHOWN = 100, SLOTS_MAX = 65536, NAME_SIZE_MAX = 300, LOAD_SCALE = 1 << 20 };

void mr_worker_send(struct mr_scheduler *scheduler, const struct mr_worker *worker,
                    enum mr_message_type type, const void *body)
{
    if (worker->state != MR_WORKER_LOST)
        scheduler->actions.send(scheduler->actions.owner, worker->link, type, body);
}

bool mr_worker_is_usable(const struct mr_worker *worker)
{
    return worker->state == MR_WORKER_UP && worker->is_ready;
}

bool mr_worker_has_free_slot(const struct mr_worker *worker)
{
    return worker->running + worker->kept_slots < worker->registration.slots;
}

/* The least loaded comes first, and of those, the one that has gone longest without a change. */
void mr_worker_refresh(struct mr_scheduler *scheduler, struct mr_worker *worker)
{
    struct mr_heap *free_workers = &worker->build->free_workers;
    uint64_t taken = worker->running + worker->kept_slots, slots = worker->registration.slots;
    if (mr_worker_is_usable(worker) && mr_worker_has_free_slot(worker))
        mr_heap_put(free_workers, &worker->free, taken * LOAD_SCALE / slots,
                    scheduler->last_serial);
    else
        mr_heap_remove(free_workers, &worker->free);
}

/* Adds the worker to the scheduler's totals, or with -1 takes it out. */
static void tally(struct mr_scheduler *scheduler, const struct mr_worker *worker, uint64_t sign)
{
    scheduler->connected_workers += sign * (worker->state != MR_WORKER_LOST);
    scheduler->lost_workers += sign * (worker->state == MR_WORKER_LOST);
    scheduler->usable_workers += sign * mr_worker_is_usable(worker);
    if (mr_worker_is_usable(worker))
        mr_build_count_usable(worker, sign);
}

void mr_worker_set_state(struct mr_scheduler *scheduler, struct mr_worker *worker,
                         enum mr_worker_state state, bool is_ready)
{
    tally(scheduler, worker, UINT64_MAX);
    scheduler->worker_changes++;
    if (worker->state == MR_WORKER_DRAINING)
        LIST_REMOVE(worker, draining);
    if (state == MR_WORKER_DRAINING)
        LIST_INSERT_HEAD(&scheduler->draining_workers, worker, draining);
    worker->state = state;
    worker->is_ready = is_ready;
    tally(scheduler, worker, 1);
    mr_worker_refresh(scheduler, worker);
    mr_jobs_refresh_all(scheduler);
}

static void remove_worker(struct mr_scheduler *scheduler, struct mr_worker *worker)
{
    tally(scheduler, worker, UINT64_MAX);
    TAILQ_REMOVE(&scheduler->workers, worker, in_cluster);
    mr_heap_remove(&worker->build->free_workers, &worker->free);
    worker->build->workers--;
    mr_build_free_if_unused(worker->build);
    mr_arena_free(&worker->arena);
    free(worker);
}

struct mr_worker *mr_scheduler_find_worker(const struct mr_scheduler *scheduler, const char *name)
{
    struct mr_worker *worker;
    TAILQ_FOREACH(worker, &scheduler->workers, in_cluster)
        if (worker->state != MR_WORKER_LOST && strcmp(worker->registration.name, name) == 0)
            break;
    return worker;
}

size_t mr_scheduler_connected_workers(const struct mr_scheduler *scheduler)
{
    return scheduler->connected_workers;
}

static void undo_all(struct mr_scheduler *scheduler, const struct mr_held_tasks *tasks)
{
    while (!LIST_EMPTY(tasks))
        mr_task_undo(scheduler, LIST_FIRST(tasks));
}

void mr_worker_lose(struct mr_scheduler *scheduler, struct mr_worker *worker, const char *why)
{
    for (size_t i = 0; i < scheduler->job_count && !worker->is_dismissed; i++)
        if (!scheduler->jobs[i]->record.is_swept)
            mr_job_log(scheduler, scheduler->jobs[i], "worker %s was lost: %s",
                       worker->registration.name, why);
    mr_worker_set_state(scheduler, worker, MR_WORKER_LOST, false);
    while (!LIST_EMPTY(&worker->attempts))
        mr_attempt_end(scheduler, LIST_FIRST(&worker->attempts), NULL, NULL);
    undo_all(scheduler, &worker->held);
    undo_all(scheduler, &worker->departure.being_copied);
    undo_all(scheduler, &worker->departure.left_behind);
    mr_draining_forget_heir(scheduler, worker);
    mr_jobs_refresh_all(scheduler);
    if (worker->is_dismissed)
        remove_worker(scheduler, worker);
}

/* Forgets the lost worker of this name, and the oldest of any others that are too many. */
static void forget_lost(struct mr_scheduler *scheduler, const char *name)
{
    for (struct mr_worker *worker = TAILQ_FIRST(&scheduler->workers), *next;
         worker != NULL && scheduler->lost_workers > 0; worker = next) {
        next = TAILQ_NEXT(worker, in_cluster);
        if (worker->state == MR_WORKER_LOST && (scheduler->lost_workers > LOST_WORKERS_SHOWN ||
                                                strcmp(worker->registration.name, name) == 0))
            remove_worker(scheduler, worker);
    }
}

/* The same process may be back before its old connection has been missed. */
static int make_way(struct mr_scheduler *scheduler, const struct mr_registration *registration,
                    struct mr_error *error)
{
    struct mr_worker *namesake = mr_scheduler_find_worker(scheduler, registration->name);
    if (namesake != NULL &&
        strcmp(namesake->registration.incarnation, registration->incarnation) != 0)
        return mr_fail(error, MR_ERROR_USAGE,
                       "a worker named %s is connected already, from %s; each needs its own --name",
                       registration->name, namesake->registration.address);
    if (namesake != NULL) {
        scheduler->actions.disconnect(scheduler->actions.owner, namesake->link);
        mr_worker_lose(scheduler, namesake, "it connected again");
    }
    forget_lost(scheduler, registration->name);
    return 0;
}

int mr_workers_add(struct mr_scheduler *scheduler, const struct mr_registration *registration,
                   void *link, struct mr_worker **worker, struct mr_error *error)
{
    if (registration->slots == 0 || registration->slots > SLOTS_MAX ||
        strlen(registration->name) > NAME_SIZE_MAX)
        return mr_fail(error, MR_ERROR_USAGE,
                       "a worker needs 1 to %d slots, and a name within the limit of %d bytes",
                       SLOTS_MAX, NAME_SIZE_MAX);
    if (make_way(scheduler, registration, error) != 0)
        return -1;
    struct mr_worker *added = *worker = mr_allocate(1, sizeof *added);
    *added = (struct mr_worker){.id = ++scheduler->last_worker_id, .link = link};
    mr_schema_copy(&added->arena, &mr_registration_schema, registration, &added->registration);
    added->build = mr_build_named(scheduler, registration->build);
    added->build->workers++;
    TAILQ_INSERT_TAIL(&scheduler->workers, added, in_cluster);
    tally(scheduler, added, 1);
    mr_worker_send(scheduler, added, MR_MESSAGE_WELCOME,
                   &(struct mr_welcome){scheduler->settings.worker_timeout});
    return 0;
}

void mr_workers_free(struct mr_scheduler *scheduler)
{
    for (struct mr_worker *worker = TAILQ_FIRST(&scheduler->workers), *next; worker != NULL;
         worker = next) {
        next = TAILQ_NEXT(worker, in_cluster);
        remove_worker(scheduler, worker);
    }
}
