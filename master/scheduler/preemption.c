/* A job that has waited for slots long enough, in all, stops attempts of lower priorities: the
 * lowest first, and of those the youngest. Their tasks are queued again and lose no attempt. The
 * slots are then given out as any others are.
 *
 * Two kinds of attempt are spared, so that a low job still ends: for a while, one that got its slot
 * ahead of a higher job; and for good, one whose task was first pre-empted long before. */
#include <inttypes.h>
#include <stdlib.h>

#include "master/scheduler/state.h"

enum { REVIEW_INTERVAL_MS = 100, SETBACK_MS_MAX = 10 * 60 * 1000 };

struct review {
    struct mr_scheduler *scheduler;
    struct mr_arena arena;
    MR_LIST(struct mr_running *) candidates; /* in the order in which they are to go */
    uint64_t coming_free;                    /* of earlier reviews, and not yet counted on */
};

uint64_t mr_preemption_spared_until(const struct mr_scheduler *scheduler,
                                    const struct mr_scheduled_task *task)
{
    bool is_set_back =
        task->first_preempted != 0 && scheduler->now >= task->first_preempted + SETBACK_MS_MAX;
    if (is_set_back || task->stage->kind >= MR_COMMIT)
        return UINT64_MAX;
    return mr_priority_is_outranked(scheduler, task->stage->step->job->record.status.priority)
               ? scheduler->now + scheduler->settings.preempt_after
               : 0;
}

static enum mr_priority priority_of(const struct mr_running *attempt)
{
    return attempt->job->record.status.priority;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct mr_running *a = *(struct mr_running *const *)left,
                            *b = *(struct mr_running *const *)right;
    if (priority_of(a) != priority_of(b))
        return priority_of(a) < priority_of(b) ? -1 : 1;
    return (a->name.serial < b->name.serial) - (a->name.serial > b->name.serial);
}

static void list_candidates(struct review *review)
{
    const struct mr_scheduler *scheduler = review->scheduler;
    const struct mr_scheduled_job *job;
    struct mr_running *attempt;
    for (size_t priority = 0; mr_priority_is_outranked(scheduler, priority); priority++) {
        TAILQ_FOREACH(job, &scheduler->levels[priority].busy_jobs, share.busy) {
            TAILQ_FOREACH(attempt, &job->attempts, in_job) {
                review->coming_free += attempt->is_preempted;
                if (attempt->task != NULL && attempt->spared_until <= scheduler->now)
                    *MR_PUSH(&review->arena, review->candidates) = attempt;
            }
        }
    }
    if (review->candidates.count > 1)
        qsort(review->candidates.items, review->candidates.count, sizeof(struct mr_running *),
              compare_candidates);
}

static void preempt(struct mr_scheduler *scheduler, struct mr_running *attempt,
                    const struct mr_scheduled_job *for_job)
{
    struct mr_scheduled_task *task = attempt->task;
    mr_step_log(scheduler, attempt->job, attempt->name.step, "%s gives way on %s to job %" PRIu64,
                attempt->label.text, attempt->worker->registration.name, for_job->record.status.id);
    attempt->is_preempted = true;
    if (task->first_preempted == 0)
        task->first_preempted = scheduler->now;
    mr_attempt_stop(scheduler, attempt);
    mr_task_retry(task);
    mr_job_refresh(scheduler, attempt->job);
}

/* Frees up to `most` slots for the tasks in one queue, and returns how many. Backups get none. */
static uint64_t make_room(struct review *review, const struct mr_heap *queue, uint64_t most)
{
    uint64_t wanted = 0;
    most = MR_MIN(most, review->candidates.count + review->coming_free);
    for (size_t place = 1; place <= queue->count && wanted < most; place++)
        wanted += queue->links[place]->rank == 0;
    if (wanted == 0)
        return 0;
    const struct mr_scheduled_task *task =
        MR_CONTAINER(mr_heap_first(queue), struct mr_scheduled_task, queued);
    const struct mr_scheduled_job *job = task->stage->step->job;
    struct mr_requirement requirement = mr_task_requirement(review->scheduler, task);
    uint64_t freed = MR_MIN(wanted, review->coming_free);
    review->coming_free -= freed;
    MR_EACH(each, review->candidates) {
        struct mr_running *attempt = *each;
        if (freed == wanted || priority_of(attempt) >= job->record.status.priority)
            break;
        if (attempt->task != NULL && mr_worker_meets(attempt->worker, &requirement)) {
            preempt(review->scheduler, attempt, job);
            freed++;
        }
    }
    return freed;
}

static uint64_t make_room_for_stage(struct review *review, const struct mr_scheduled_stage *stage,
                                    uint64_t most)
{
    if (stage == NULL || !mr_stage_can_start(review->scheduler, stage))
        return 0;
    uint64_t freed = make_room(review, &stage->queue, most);
    for (size_t host = 0; stage->host_queues != NULL && host < stage->step->hosts.count; host++)
        freed += make_room(review, &stage->host_queues[host], most - freed);
    return freed;
}

static void make_room_for_job(struct review *review, struct mr_scheduled_job *job)
{
    struct mr_scheduler *scheduler = review->scheduler;
    if (mr_share_waited_ms(scheduler, job) < scheduler->settings.preempt_after ||
        mr_job_next_build(scheduler, job) == NULL || mr_job_has_free_slot(scheduler, job))
        return;
    uint64_t most = job->max_slots - job->running;
    MR_EACH(step, job->steps) {
        most -= make_room_for_stage(review, step->control, most);
        MR_EACH(stage, step->stages)
            most -= make_room_for_stage(review, *stage, most);
    }
}

/* Only the queues of lower levels change meanwhile. */
static void make_room_for_level(struct review *review, const struct mr_level *level)
{
    const struct mr_scheduled_pool *pool;
    LIST_FOREACH(pool, &level->pools, in_level)
        for (size_t place = 1; place <= pool->queue.waiting.count; place++)
            make_room_for_job(review, MR_CONTAINER(pool->queue.waiting.links[place],
                                                   struct mr_scheduled_job, share.account.waiting));
}

static bool has_outranked_attempt(const struct mr_scheduler *scheduler)
{
    for (size_t priority = 0; mr_priority_is_outranked(scheduler, priority); priority++)
        if (scheduler->levels[priority].slots > 0)
            return true;
    return false;
}

void mr_preemption_review(struct mr_scheduler *scheduler)
{
    if (!has_outranked_attempt(scheduler)) {
        scheduler->next_review = 0;
        return;
    }
    if (scheduler->next_review == 0)
        scheduler->next_review = scheduler->now + REVIEW_INTERVAL_MS;
    if (scheduler->now < scheduler->next_review)
        return;
    scheduler->next_review = scheduler->now + REVIEW_INTERVAL_MS;
    struct review review = {scheduler};
    list_candidates(&review);
    for (size_t priority = MR_PRIORITY_HIGH; priority > MR_PRIORITY_LOW; priority--)
        make_room_for_level(&review, &scheduler->levels[priority]);
    mr_arena_free(&review.arena);
}
