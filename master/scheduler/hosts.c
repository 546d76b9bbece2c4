/* The workers that --hosts names. A stage has a queue for each, of the tasks that read its disk. */
#include "master/scheduler/state.h"

void mr_hosts_open(struct mr_step *step)
{
    MR_EACH(name, step->spec.hosts)
        MR_PUSH(&step->job->arena, step->hosts)->name = *name;
}

struct mr_host *mr_host_of_task(const struct mr_scheduled_stage *stage, uint64_t index)
{
    const struct mr_task_spec *task = &stage->spec.tasks.items[index];
    if (task->file_count == 0 || stage->step->hosts.count == 0)
        return NULL;
    struct mr_slice name = mr_host_in_path(stage->spec.files.items[task->first_file].stored.path);
    struct mr_host *before = index > 0 ? stage->tasks.items[index - 1].host : NULL;
    if (before != NULL && mr_slice_equal(name, mr_slice_of(before->name)))
        return before; /* a host's tasks come together, so the search is rare */
    MR_EACH(host, stage->step->hosts)
        if (mr_slice_equal(name, mr_slice_of(host->name)))
            return host;
    return NULL;
}

bool mr_host_is_free(const struct mr_host *host)
{
    return host->worker != NULL && mr_worker_has_free_slot(host->worker);
}

/* By its name, or else by the HOST of a default name, HOST:PORT. */
static struct mr_worker *find_worker(const struct mr_scheduler *scheduler,
                                     const struct mr_scheduled_job *job, const char *host)
{
    struct mr_worker *worker, *found = NULL;
    TAILQ_FOREACH(worker, &scheduler->workers, in_cluster) {
        const char *name = worker->registration.name;
        if (!mr_worker_can_host(worker, job) || !mr_starts_with(name, host))
            continue;
        if (name[strlen(host)] == '\0' || (found == NULL && name[strlen(host)] == ':'))
            found = worker;
    }
    return found;
}

static void find_workers(const struct mr_scheduler *scheduler, struct mr_step *step)
{
    struct mr_scheduled_job *job = step->job;
    MR_EACH(host, step->hosts) {
        struct mr_worker *worker = find_worker(scheduler, job, host->name);
        host->worker = NULL;
        if (worker == NULL || !mr_worker_offers(worker, step))
            continue;
        worker->is_host = true;
        if (job->hosts_build == NULL)
            job->hosts_build = worker->build;
        if (worker->build == (job->build != NULL ? job->build : job->hosts_build))
            host->worker = worker;
    }
}

void mr_hosts_find(const struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    if (job->hosts_found_at == scheduler->worker_changes)
        return;
    job->hosts_found_at = scheduler->worker_changes;
    job->hosts_build = NULL;
    MR_EACH(step, job->steps)
        find_workers(scheduler, step);
}

/* A plan may list any host's files. */
static bool needs_host(const struct mr_step *step, size_t host)
{
    MR_EACH(stage, step->stages)
        if ((*stage)->is_needed && (*stage)->host_queues != NULL &&
            (*stage)->host_queues[host].count > 0)
            return true;
    return step->control != NULL && step->control->kind == MR_PLAN;
}

bool mr_step_needs_disk_of(const struct mr_step *step, const struct mr_worker *worker)
{
    for (size_t host = 0; host < step->hosts.count; host++)
        if (step->hosts.items[host].worker == worker &&
            (step->phase == MR_STEP_WAITING || needs_host(step, host)))
            return true;
    return false;
}

const struct mr_host *mr_host_awaited(const struct mr_step *step)
{
    for (size_t host = 0; host < step->hosts.count; host++)
        if (step->hosts.items[host].worker == NULL && needs_host(step, host))
            return &step->hosts.items[host];
    return NULL;
}

uint64_t mr_hosts_refresh(const struct mr_scheduler *scheduler, struct mr_step *step)
{
    if (mr_host_awaited(step) == NULL)
        step->hosts_deadline = 0;
    else if (step->hosts_deadline == 0)
        step->hosts_deadline = scheduler->now + scheduler->settings.worker_timeout;
    return step->hosts_deadline != 0 ? step->hosts_deadline : UINT64_MAX;
}

static const char *trouble_of(const struct mr_scheduler *scheduler, const struct mr_step *step,
                              const struct mr_host *host)
{
    const struct mr_worker *worker = find_worker(scheduler, step->job, host->name);
    if (worker == NULL)
        return "is down: no worker of that name is up";
    if (!mr_worker_offers(worker, step))
        return mr_arena_format(&step->job->arena, "lacks the job %s", step->spec.job);
    return "runs another build than the job's other workers (see `mrctl workers`)";
}

void mr_hosts_give_up_if_late(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    MR_EACH(step, job->steps) {
        const struct mr_host *host = mr_host_awaited(step);
        if (host == NULL || scheduler->now < step->hosts_deadline)
            continue;
        mr_step_fail(scheduler, step,
                     mr_arena_format(&job->arena, "the host %s %s, and only it can read its files",
                                     host->name, trouble_of(scheduler, step, host)),
                     false);
        return;
    }
}

struct mr_scheduled_task *mr_hosts_next_task(const struct mr_scheduled_stage *stage)
{
    const struct mr_step *step = stage->step;
    for (size_t host = 0; stage->host_queues != NULL && host < step->hosts.count; host++) {
        struct mr_heap_link *first = mr_heap_first(&stage->host_queues[host]);
        if (first != NULL && mr_host_is_free(&step->hosts.items[host]))
            return MR_CONTAINER(first, struct mr_scheduled_task, queued);
    }
    return NULL;
}

void mr_hosts_describe(struct mr_arena *arena, const struct mr_running *attempt,
                       struct mr_assignment *assignment)
{
    MR_EACH(host, attempt->task->stage->step->hosts)
        if (attempt->name.kind == MR_PLAN || host == attempt->task->host)
            *MR_PUSH(arena, assignment->hosts) = (struct mr_holder){
                host->name, host->worker->registration.address, host->worker == attempt->worker};
}
