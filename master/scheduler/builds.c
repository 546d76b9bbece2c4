/* Two builds of a job may give different results, and a plan is a program that only its own build
 * can read. So a job belongs to the build of the worker that takes its first task. If that build
 * can no longer run it and another can, the job starts again. */
#include <stdlib.h>

#include "master/scheduler/state.h"

struct mr_build *mr_build_named(struct mr_scheduler *scheduler, const char *id)
{
    struct mr_build *build;
    LIST_FOREACH(build, &scheduler->builds, in_cluster)
        if (strcmp(build->id, id) == 0)
            return build;
    build = mr_allocate(1, sizeof *build);
    build->id = mr_arena_text(&build->arena, id);
    LIST_INSERT_HEAD(&scheduler->builds, build, in_cluster);
    return build;
}

void mr_build_free_if_unused(struct mr_build *build)
{
    if (build->workers > 0 || build->jobs > 0)
        return;
    LIST_REMOVE(build, in_cluster);
    mr_heap_clear(&build->free_workers);
    mr_arena_free(&build->arena);
    free(build);
}

static struct mr_offered_job *find_offered(const struct mr_build *build, const char *name)
{
    MR_EACH(offered, build->offered)
        if (strcmp(offered->name, name) == 0)
            return offered;
    return NULL;
}

void mr_build_count_usable(const struct mr_worker *worker, uint64_t sign)
{
    struct mr_build *build = worker->build;
    build->usable_workers += sign;
    build->usable_slots += sign * worker->registration.slots;
    MR_EACH(name, worker->registration.jobs) {
        struct mr_offered_job *offered = find_offered(build, *name);
        if (offered == NULL) {
            offered = MR_PUSH(&build->arena, build->offered);
            *offered = (struct mr_offered_job){mr_arena_text(&build->arena, *name)};
        }
        offered->workers += sign;
    }
}

bool mr_build_offers(const struct mr_build *build, const struct mr_step *step)
{
    const struct mr_offered_job *offered = find_offered(build, step->spec.job);
    return offered != NULL && offered->workers > 0;
}

void mr_job_set_build(struct mr_scheduled_job *job, struct mr_build *build)
{
    struct mr_build *former = job->build;
    if (build == former)
        return;
    job->build = build;
    job->hosts_found_at = UINT64_MAX;
    if (build != NULL)
        build->jobs++;
    if (former != NULL) {
        former->jobs--;
        mr_build_free_if_unused(former);
    }
}

enum extent { WHAT_IS_LEFT, EVERY_STEP };

static bool can_run(const struct mr_build *build, const struct mr_scheduled_job *job,
                    enum extent extent)
{
    MR_EACH(step, job->steps)
        if ((extent == EVERY_STEP || step->phase != MR_STEP_CLOSED) &&
            !mr_build_offers(build, step))
            return false;
    return build->usable_workers > 0;
}

/* Whether one more job would get a larger share of the slots there. */
static bool is_roomier(const struct mr_build *build, const struct mr_build *other)
{
    uint64_t here = build->usable_slots * (other->jobs + 1),
             there = other->usable_slots * (build->jobs + 1);
    return here != there ? here > there : build->free_workers.count > other->free_workers.count;
}

static struct mr_build *best_build(const struct mr_scheduler *scheduler,
                                   const struct mr_scheduled_job *job, enum extent extent)
{
    struct mr_build *build, *best = NULL;
    const struct mr_build *required = mr_job_can_be_stopped(job) ? job->hosts_build : NULL;
    LIST_FOREACH(build, &scheduler->builds, in_cluster)
        if ((required == NULL || build == required) && can_run(build, job, extent) &&
            (best == NULL || is_roomier(build, best)))
            best = build;
    return best;
}

/* The last commit may have published already, so there is no way back from it. Neither it nor the
 * sweep makes a row, so if they must, they go to another build. */
struct mr_build *mr_job_next_build(const struct mr_scheduler *scheduler,
                                   const struct mr_scheduled_job *job)
{
    if (job->build != NULL && (mr_job_can_be_stopped(job) || scheduler->recovery_ends != 0 ||
                               can_run(job->build, job, WHAT_IS_LEFT)))
        return job->build;
    return best_build(scheduler, job, WHAT_IS_LEFT);
}

static bool awaits_host_of_another_build(const struct mr_scheduled_job *job)
{
    MR_EACH(step, job->steps)
        if (job->hosts_build != NULL && job->hosts_build != job->build &&
            mr_host_awaited(step) != NULL)
            return true;
    return false;
}

bool mr_job_must_restart(const struct mr_scheduler *scheduler, const struct mr_scheduled_job *job)
{
    if (job->build == NULL || scheduler->recovery_ends != 0 || !mr_job_can_be_stopped(job))
        return false;
    return (!can_run(job->build, job, WHAT_IS_LEFT) || awaits_host_of_another_build(job)) &&
           best_build(scheduler, job, EVERY_STEP) != NULL;
}

bool mr_step_has_worker(const struct mr_scheduler *scheduler, const struct mr_step *step)
{
    const struct mr_build *build;
    LIST_FOREACH(build, &scheduler->builds, in_cluster)
        if ((step->job->build == NULL || step->job->build == build) && mr_build_offers(build, step))
            return true;
    return false;
}
