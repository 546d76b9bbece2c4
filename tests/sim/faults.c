/* Faults come only during the storm, and each one mends by itself, so every job must then end. */
#include "tests/sim/sim.h"

static struct worker *pick_worker(struct world *world, const char *fate)
{
    struct worker *worker = PICK(world, world->workers);
    trace(world, "fault: %s %s", worker->registration.name, fate);
    return worker;
}

static bool can_speak(const struct world *world, const struct worker *worker)
{
    return worker->is_welcome && worker->frozen_until <= world->now;
}

static void crash_master(struct world *world, const struct event *event)
{
    if (world->master.scheduler != NULL)
        master_crash(world);
}

static void crash_worker(struct world *world, const struct event *event)
{
    struct worker *worker = pick_worker(world, "crashes");
    if (worker->link != NULL && chance(world, 30)) /* with its host, which says no goodbye */
        link_cut(world, worker->link);
    if (worker->is_alive)
        worker_stop(world, worker);
}

static void cut_connection(struct world *world, const struct event *event)
{
    struct worker *worker = pick_worker(world, "is cut off");
    if (worker->link != NULL)
        link_cut(world, worker->link);
}

static void freeze_worker(struct world *world, const struct event *event)
{
    struct worker *worker = pick_worker(world, "freezes");
    uint64_t duration = below(world, 3 * WORKER_TIMEOUT);
    worker->frozen_until = MR_MAX(worker->frozen_until, world->now + duration);
    if (worker->link != NULL && duration > WORKER_TIMEOUT)
        schedule(world, WORKER_TIMEOUT, (struct event){link_expire, worker->link});
}

static void fill_disk(struct world *world, const struct event *event)
{
    pick_worker(world, "fails its tasks")->failing_until = world->storm_ends;
}

static void block_shuffle(struct world *world, const struct event *event)
{
    struct worker *worker = pick_worker(world, "cannot be fetched from");
    worker->unreachable_until = between(world, world->now, world->storm_ends);
}

static void corrupt_runs(struct world *world, const struct event *event)
{
    struct worker *worker = pick_worker(world, "has bad runs");
    struct attempt *held;
    LIST_FOREACH(held, &worker->held, on_worker)
        held->is_corrupt |= chance(world, 50);
}

static void repeat_reports(struct world *world, const struct event *event)
{
    struct worker *worker = pick_worker(world, "repeats itself");
    MR_EACH(attempt, world->attempts)
        if ((*attempt)->link->worker == worker && (*attempt)->report.size > 0 &&
            can_speak(world, worker) && chance(world, 50))
            link_send(world, worker->link, AT_MASTER, (*attempt)->report);
}

/* By SIGTERM, or by `mrctl drain`, of which the master then tells the worker. */
static void drain_worker(struct world *world, const struct event *event)
{
    struct worker *worker = pick_worker(world, "is drained");
    struct mr_slice leaving = pack(world, MR_MESSAGE_LEAVING, NULL);
    if (can_speak(world, worker) && chance(world, 50)) {
        worker->is_leaving = true;
        link_send(world, worker->link, AT_MASTER, leaving);
    } else if (worker->link != NULL && worker->link->joined != NULL) {
        link_send(world, worker->link, AT_WORKER, leaving);
        master_receive(world, worker->link, leaving);
    }
}

static void cancel_job(struct world *world, const struct event *event)
{
    struct job *job = PICK(world, world->jobs);
    if (!job->is_acknowledged || world->master.scheduler == NULL || chance(world, 50))
        return;
    trace(world, "job %" PRIu64 " is cancelled", job->id);
    job->was_cancelled = true;
    mr_scheduler_cancel(world->master.scheduler, world->now, job->id);
}

static void change_priority(struct world *world, const struct event *event)
{
    struct job *job = PICK(world, world->jobs);
    struct mr_error error;
    if (!job->is_acknowledged || job->latest.has_ended || world->master.scheduler == NULL)
        return;
    world->sights[SAW_PRIORITY_CHANGE]++;
    REQUIRE(world,
            mr_scheduler_set_priority(world->master.scheduler, world->now, job->id,
                                      below(world, MR_PRIORITIES), &error) == 0,
            "%s", error.message);
}

static void submit_again(struct world *world, const struct event *event)
{
    client_submit(world, &(struct event){.subject = PICK(world, world->jobs)});
}

static void submit_to_same_output(struct world *world, const struct event *event)
{
    const struct job *job = PICK(world, world->jobs);
    struct mr_submission rival = {"ffffffffffffffffffffffffffffffff", job->submission.steps,
                                  job->submission.needs, "cy"};
    struct mr_error error;
    uint64_t id;
    if (job->is_acknowledged && !job->latest.has_ended && world->master.scheduler != NULL)
        REQUIRE(world,
                mr_scheduler_submit(world->master.scheduler, world->now, &rival, &id, &error) != 0,
                "a second job may write to the output of job %" PRIu64, job->id);
}

/* Each seed has only some kinds, since one kind can hide another. */
void faults_schedule(struct world *world)
{
    static handler *const faults[] = {
        crash_master,  crash_worker,          cut_connection,  freeze_worker, fill_disk,
        block_shuffle, corrupt_runs,          repeat_reports,  drain_worker,  cancel_job,
        submit_again,  submit_to_same_output, change_priority,
    };
    for (size_t kind = 0; kind < MR_COUNT(faults); kind++)
        for (uint64_t count = chance(world, 50) ? between(world, 1, 6) : 0; count > 0; count--)
            schedule(world, below(world, world->storm_ends - world->now),
                     (struct event){faults[kind]});
}
