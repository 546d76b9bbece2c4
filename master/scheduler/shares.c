/* Which job gets the next slot: the priority is chosen, then one of its pools by their weights, and
 * then one of that pool's jobs, evenly. Two kinds of job go past all that:
 *
 * - One whose sweep is due. That is short, frees a disk, and is all that its user waits for.
 * - One that came to a busy cluster, has used less than a second, and has just left a slot. It
 *   takes the slot back, so that a short job waits once and not before each of its stages. It is
 *   charged as ever. */
#include <stdlib.h>

#include "master/scheduler/state.h"

enum { HEAD_START_MS = 1000 };
enum { SWEEP_RANK, HEAD_START_RANK };

static struct mr_level *level_of(struct mr_scheduler *scheduler, const struct mr_scheduled_job *job)
{
    return &scheduler->levels[job->record.status.priority];
}

static uint64_t weight_of(const struct mr_scheduler *scheduler, const char *pool)
{
    MR_EACH(listed, scheduler->settings.pools)
        if (strcmp(listed->name, pool) == 0)
            return listed->weight;
    return 1;
}

static struct mr_scheduled_pool *pool_for(struct mr_scheduler *scheduler,
                                          const struct mr_scheduled_job *job)
{
    const struct mr_status *status = &job->record.status;
    struct mr_level *level = level_of(scheduler, job);
    struct mr_scheduled_pool *pool;
    LIST_FOREACH(pool, &level->pools, in_level)
        if (strcmp(pool->name, status->pool) == 0)
            return pool;
    size_t size = strlen(status->pool) + 1;
    pool = mr_allocate(1, sizeof *pool + size);
    pool->account =
        (struct mr_account){&level->queue, weight_of(scheduler, status->pool), status->id};
    memcpy(pool->name, status->pool, size);
    LIST_INSERT_HEAD(&level->pools, pool, in_level);
    return pool;
}

/* Call it before the job's slots change, or its want of one. */
static void let_time_pass(struct mr_scheduler *scheduler, struct mr_job_share *share)
{
    uint64_t elapsed = scheduler->now - share->counted_until;
    share->head_start -= MR_MIN(share->head_start, elapsed * share->account.slots);
    share->waited_ms += share->account.waiting.place != 0 ? elapsed : 0;
    share->counted_until = scheduler->now;
    mr_levels_update(scheduler);
}

static void count_slots(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                        uint64_t before, uint64_t after)
{
    struct mr_level *level = level_of(scheduler, job);
    if (before == 0 && after > 0)
        TAILQ_INSERT_TAIL(&level->busy_jobs, job, share.busy);
    if (before > 0 && after == 0)
        TAILQ_REMOVE(&level->busy_jobs, job, share.busy);
    level->slots += after - before;
}

static void set_slots(struct mr_scheduler *scheduler, struct mr_scheduled_job *job, uint64_t slots)
{
    struct mr_account *own = &job->share.account, *pool = &job->share.pool->account;
    let_time_pass(scheduler, &job->share);
    count_slots(scheduler, job, own->slots, slots);
    mr_account_set_slots(pool, scheduler->now, pool->slots - own->slots + slots);
    mr_account_set_slots(own, scheduler->now, slots);
}

static void join_pool(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    struct mr_job_share *share = &job->share;
    let_time_pass(scheduler, share);
    share->pool = pool_for(scheduler, job);
    share->pool->jobs++;
    share->account = (struct mr_account){&share->pool->queue, 1, job->record.status.id};
    set_slots(scheduler, job, job->running);
}

void mr_share_open(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    job->share.head_start = scheduler->live_jobs > 0 ? HEAD_START_MS : 0;
    join_pool(scheduler, job);
}

void mr_share_close(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    struct mr_scheduled_pool *pool = job->share.pool;
    if (pool == NULL)
        return;
    mr_share_set_waiting(scheduler, job, false);
    set_slots(scheduler, job, 0);
    job->share.pool = NULL;
    if (--pool->jobs > 0)
        return;
    LIST_REMOVE(pool, in_level);
    mr_heap_clear(&pool->queue.waiting);
    free(pool);
}

void mr_share_set_priority(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                           enum mr_priority priority)
{
    bool is_open = job->share.pool != NULL;
    mr_share_close(scheduler, job);
    job->record.status.priority = priority;
    if (is_open)
        join_pool(scheduler, job);
}

void mr_share_set_waiting(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                          bool wants_slot)
{
    struct mr_job_share *share = &job->share;
    if (share->pool == NULL)
        return;
    let_time_pass(scheduler, share);
    mr_account_set_waiting(&share->account, scheduler->now, wants_slot);
    mr_account_set_waiting(&share->pool->account, scheduler->now,
                           share->pool->queue.waiting.count > 0);
    if (!wants_slot)
        mr_heap_remove(&scheduler->first_served, &share->first_served);
    else if (job->record.phase == MR_SWEEP)
        mr_heap_put(&scheduler->first_served, &share->first_served, SWEEP_RANK,
                    job->record.status.id);
}

uint64_t mr_share_waited_ms(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    let_time_pass(scheduler, &job->share);
    return job->share.waited_ms;
}

void mr_share_take_slot(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    struct mr_job_share *share = &job->share;
    let_time_pass(scheduler, share);
    count_slots(scheduler, job, job->running, job->running + 1);
    job->running++;
    share->head_start -= share->head_start > 0;
    mr_account_serve(&share->account, scheduler->now);
    mr_account_serve(&share->pool->account, scheduler->now);
    mr_heap_remove(&scheduler->first_served, &share->first_served);
}

void mr_share_leave_slot(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                         uint64_t held_ms)
{
    mr_account_note_turn(&job->share.account, held_ms);
    mr_account_note_turn(&job->share.pool->account, held_ms);
    set_slots(scheduler, job, --job->running);
}

static void use_head_start(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    struct mr_job_share *share = &job->share;
    if (share->head_start > 0 && share->account.waiting.place != 0 &&
        share->first_served.place == 0)
        mr_heap_put(&scheduler->first_served, &share->first_served, HEAD_START_RANK,
                    job->record.status.id);
}

/* Another job would otherwise take the slot while the journal is written. */
void mr_share_keep_slot(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                        struct mr_worker *worker)
{
    struct mr_job_share *share = &job->share;
    if (share->pool == NULL || !mr_worker_is_usable(worker))
        return;
    use_head_start(scheduler, job);
    if (share->kept_on != NULL || share->account.waiting.place != 0 ||
        job->durable_writes == job->writes)
        return;
    share->kept_on = worker;
    share->kept_for_write = job->writes;
    worker->kept_slots++;
}

void mr_share_review_kept_slot(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    struct mr_worker *worker = job->share.kept_on;
    if (worker == NULL || (job->durable_writes < job->share.kept_for_write &&
                           !job->record.is_swept && mr_worker_is_usable(worker)))
        return;
    job->share.kept_on = NULL;
    worker->kept_slots--;
    mr_worker_refresh(scheduler, worker);
    if (mr_worker_is_usable(worker))
        use_head_start(scheduler, job);
}

struct mr_scheduled_job *mr_share_next_job(struct mr_scheduler *scheduler)
{
    struct mr_level *level = mr_levels_choose(scheduler);
    for (struct mr_heap_link *first; (first = mr_heap_first(&scheduler->first_served)) != NULL;) {
        struct mr_scheduled_job *job =
            MR_CONTAINER(first, struct mr_scheduled_job, share.first_served);
        if (first->rank == SWEEP_RANK || level_of(scheduler, job) == level)
            return job;
        mr_heap_remove(&scheduler->first_served, first);
    }
    if (level == NULL)
        return NULL;
    struct mr_scheduled_pool *pool = MR_CONTAINER(
        mr_fair_queue_first(&level->queue, scheduler->now), struct mr_scheduled_pool, account);
    return MR_CONTAINER(mr_fair_queue_first(&pool->queue, scheduler->now), struct mr_scheduled_job,
                        share.account);
}
