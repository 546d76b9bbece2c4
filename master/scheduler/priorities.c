/* A higher priority is served first. Lest the lower ones starve, each level keeps count of how long
 * it has held them below a tenth of the slots that they have between them. While that is a minute
 * or more, they go first, up to that tenth. The count starts when the level gets its first job, so
 * an urgent job does not pay for how those before it treated others. */
#include "master/scheduler/state.h"

enum { PATIENCE_MS = 60000, GUARANTEED_ONE_IN = 10 };

struct lower_levels {
    uint64_t slots;
    bool have_jobs, are_waiting;
};

static bool is_waiting(const struct mr_level *level)
{
    return level->queue.waiting.count > 0;
}

static struct lower_levels sum_below(const struct mr_scheduler *scheduler,
                                     const struct mr_level *level)
{
    struct lower_levels sum = {0};
    for (const struct mr_level *lower = scheduler->levels; lower < level; lower++) {
        sum.slots += lower->slots;
        sum.have_jobs |= !LIST_EMPTY(&lower->pools);
        sum.are_waiting |= is_waiting(lower);
    }
    return sum;
}

static void count_debt(struct mr_level *level, struct lower_levels lower, uint64_t elapsed)
{
    uint64_t slots = level->slots + lower.slots;
    double rate = slots > 0 ? 1 - (double)(GUARANTEED_ONE_IN * lower.slots) / (double)slots : 0;
    if (LIST_EMPTY(&level->pools) || !lower.have_jobs)
        level->debt_ms = 0;
    else if (lower.are_waiting || rate < 0)
        level->debt_ms = MR_MAX(level->debt_ms + rate * (double)elapsed, 0);
}

void mr_levels_update(struct mr_scheduler *scheduler)
{
    uint64_t elapsed = scheduler->now - scheduler->levels_counted_until;
    if (elapsed == 0)
        return;
    scheduler->levels_counted_until = scheduler->now;
    for (size_t priority = MR_PRIORITY_NORMAL; priority < MR_PRIORITIES; priority++) {
        struct mr_level *level = &scheduler->levels[priority];
        count_debt(level, sum_below(scheduler, level), elapsed);
    }
}

static bool must_give_way(const struct mr_scheduler *scheduler, const struct mr_level *level)
{
    if (level->debt_ms < PATIENCE_MS)
        return false;
    struct lower_levels lower = sum_below(scheduler, level);
    return lower.are_waiting && GUARANTEED_ONE_IN * lower.slots <= level->slots + lower.slots;
}

struct mr_level *mr_levels_choose(struct mr_scheduler *scheduler)
{
    mr_levels_update(scheduler);
    for (size_t priority = MR_PRIORITIES; priority-- > 0;) {
        struct mr_level *level = &scheduler->levels[priority];
        if (is_waiting(level) && !must_give_way(scheduler, level))
            return level;
    }
    return NULL;
}

bool mr_priority_is_outranked(const struct mr_scheduler *scheduler, enum mr_priority priority)
{
    for (size_t higher = priority + 1; higher < MR_PRIORITIES; higher++)
        if (is_waiting(&scheduler->levels[higher]))
            return true;
    return false;
}
