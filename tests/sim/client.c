/* A user submits a job until it is acknowledged, and then looks at it whenever the scheduler says
 * that it has changed. */
#include "tests/sim/sim.h"

enum { EXTRA_FETCH_FAILURES = 12 };

void client_submit(struct world *world, const struct event *event)
{
    struct job *job = event->subject;
    struct mr_error error;
    uint64_t id;
    job->is_due = true;
    if (world->master.scheduler == NULL || job->is_forgotten)
        return;
    REQUIRE(world,
            mr_scheduler_submit(world->master.scheduler, world->now, &job->submission, &id,
                                &error) == 0,
            "a job was refused: %s", error.message);
    trace(world, "job %" PRIu64 " is submitted", id);
    REQUIRE(world, !job->is_acknowledged || id == job->id, "job %" PRIu64 " got a second id",
            job->id);
    MR_EACH(other, world->jobs)
        REQUIRE(world, other == job || !other->is_acknowledged || other->id != id,
                "the id %" PRIu64 " was used again", id);
    job->id = id;
    job->has_news = true;
}

void clients_reconnect(struct world *world)
{
    MR_EACH(job, world->jobs) {
        job->has_news = job->is_acknowledged;
        if (job->is_due && !job->is_acknowledged)
            client_submit(world, &(struct event){.subject = job});
    }
}

/* Whether the worker was of no use to the master at that time. */
static bool was_away(const struct world *world, const struct worker *worker, uint64_t time)
{
    MR_EACH(link, world->links)
        if ((*link)->worker == worker && (*link)->is_ready && (*link)->ready_at < time &&
            ((*link)->left_at == 0 || (*link)->left_at > time))
            return false;
    return true;
}

static bool has_just_cause(struct world *world, const struct job *job,
                           const struct mr_status *status)
{
    const struct step *step = &job->steps[status->step - 1];
    if (mr_starts_with(job->end_error, "the job did not end within")) {
        world->sights[SAW_TIMEOUT]++;
        return job->timeout > 0 && status->finished_ms >= status->submitted_ms + job->timeout;
    }
    if (mr_starts_with(job->end_error, "a map's runs were lost"))
        return job->fetch_failures >= step->max_attempts + EXTRA_FETCH_FAILURES;
    if (mr_starts_with(job->end_error, "the host w")) {
        const struct worker *host =
            &world->workers.items[job->end_error[strlen("the host w")] - '0'];
        world->sights[SAW_LOST_HOST]++;
        return step->hosts > 0 && (strstr(job->end_error, "another build") != NULL
                                       ? world->has_two_builds
                                       : was_away(world, host, status->finished_ms));
    }
    return step->expected_error != NULL && mr_starts_with(job->end_error, step->expected_error) &&
           status->is_usage_error == step->is_misspelt;
}

static void require_success(struct world *world, const struct job *job,
                            const struct mr_status *status)
{
    size_t stages = 0;
    for (const struct step *step = job->steps; step < job->steps + job->step_count; step++) {
        REQUIRE(world, step->expected_error == NULL, "job %" PRIu64 " should have failed with: %s",
                job->id, step->expected_error);
        stages += step->stage_count;
    }
    REQUIRE(world,
            status->maps.done == status->maps.total &&
                status->reduces.done == status->reduces.total && status->stages.count == stages,
            "job %" PRIu64 " succeeded with tasks left to do", job->id);
    require_counters(world, job, status->counters);
}

/* Most users take the outcome, some remove the job, and the rest never come for it. */
static void come_for_outcome(struct world *world, const struct event *event)
{
    struct job *job = event->subject;
    struct mr_scheduler *scheduler = world->master.scheduler;
    struct mr_error error;
    if (scheduler == NULL || chance(world, 20))
        return;
    job->is_taken = chance(world, 85);
    job->is_removed = !job->is_taken;
    mr_scheduler_hold(scheduler, job->id);
    REQUIRE(world,
            job->is_taken || mr_scheduler_remove(scheduler, world->now, job->id, &error) == 0, "%s",
            error.message);
    mr_scheduler_release(scheduler, world->now, job->id, job->is_taken);
}

static void see_end(struct world *world, struct job *job, const struct mr_status *status)
{
    job->end = status->state;
    job->end_error = mr_arena_text(&world->arena, status->error != NULL ? status->error : "");
    trace(world, "job %" PRIu64 " has %s %s", job->id, mr_job_state_names[job->end],
          job->end_error);
    REQUIRE(world, job->durable.state == job->end,
            "the end of job %" PRIu64 " was shown before the journal had it", job->id);
    world->sights[SAW_SUCCESS + (job->end - MR_JOB_SUCCEEDED)]++;
    schedule(world, below(world, world->task_time), (struct event){come_for_outcome, job});
    if (job->end == MR_JOB_SUCCEEDED)
        require_success(world, job, status);
    else
        REQUIRE(world,
                job->end == MR_JOB_CANCELLED ? job->was_cancelled
                                             : has_just_cause(world, job, status),
                "job %" PRIu64 " ended for no good reason: %s", job->id, job->end_error);
}

static void require_output_to_match(struct world *world, const struct job *job)
{
    REQUIRE(world, job->steps[job->step_count - 1].is_published == (job->end == MR_JOB_SUCCEEDED),
            "job %" PRIu64 " has %s, and its output says otherwise", job->id,
            mr_job_state_names[job->end]);
}

static void see(struct world *world, struct job *job, const struct mr_status *status)
{
    REQUIRE(world, job->durable.id == job->id,
            "job %" PRIu64 " was acknowledged before the journal had it", job->id);
    REQUIRE(world, status->priority == job->latest.priority,
            "job %" PRIu64 " has lost its priority", job->id);
    job->is_acknowledged = true;
    if (job->end_error == NULL && mr_status_is_final(status))
        see_end(world, job, status);
    if (job->end_error == NULL)
        return;
    REQUIRE(world,
            status->state == job->end &&
                strcmp(status->error != NULL ? status->error : "", job->end_error) == 0,
            "job %" PRIu64 " had %s, and now it is shown as %s", job->id,
            mr_job_state_names[job->end], mr_job_state_names[status->state]);
    require_output_to_match(world, job);
}

static void look_at(struct world *world, struct job *job)
{
    struct mr_arena arena = {0};
    struct mr_status status;
    job->has_news = false;
    if (mr_scheduler_status(world->master.scheduler, &arena, job->id, &status))
        see(world, job, &status);
    else
        REQUIRE(world, !job->is_acknowledged || job->is_forgotten, "job %" PRIu64 " is lost",
                job->id);
    mr_arena_free(&arena);
}

void clients_watch(struct world *world)
{
    MR_EACH(job, world->jobs)
        if (job->has_news && world->master.scheduler != NULL)
            look_at(world, job);
}

void clients_require_ends(struct world *world)
{
    MR_EACH(job, world->jobs) {
        REQUIRE(world, job->end_error != NULL, "job %" PRIu64 " never ends", job->id);
        look_at(world, job);
        require_output_to_match(world, job);
        REQUIRE(world, job->durable.is_swept && (!job->has_staging || job->is_littered),
                "job %" PRIu64 " left its staging folder", job->id);
    }
}
