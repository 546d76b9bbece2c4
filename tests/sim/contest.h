/* Jobs that compete for slots, on a cluster where nothing fails. Their tasks only take time, so a
 * contest can last for hours of it and judge how the slots were shared.
 *
 *   contest.c    the cluster
 *   fairness.c   the contests, and what each must show
 */
#pragma once

#include "tests/sim/sim.h"

/* The most that a message, a write of the journal, a plan, a commit or a sweep takes. */
enum { MOMENT_MS = 3 };

struct contest;

struct entrant {
    const char *pool;
    enum mr_priority priority;
    uint64_t max_slots;
    uint64_t stages, tasks; /* a chain of stages, each of so many tasks */
    uint64_t task_ms;       /* each takes from half of this to all of it */
    void (*on_end)(struct contest *contest, struct entrant *entrant);

    uint64_t id, submitted, first_started, ended;
    uint64_t slots, slot_ms, counted_until;
    uint64_t preemptions;
};

struct turn {
    LIST_ENTRY(turn) running;
    struct entrant *entrant;
    struct seat *seat;
    struct mr_attempt name;
    uint64_t ends;
    bool is_stopped, is_over;
};

struct seat {
    struct mr_worker *worker;
};

struct contest {
    struct world world; /* for its clock, its chance and its scheduler */
    uint64_t slots, preempt_after;
    mr_pool_weights weights;
    MR_LIST(struct entrant *) entrants; /* by id, from 1 */
    LIST_HEAD(turns, turn) turns;
};

/* With `slots` in all, on workers of random sizes. */
void contest_open(struct contest *contest);
void contest_close(struct contest *contest);
struct entrant *contest_enter(struct contest *contest, struct entrant entrant);
/* Until that time, or until `awaited` has ended, unless it is NULL. */
void contest_run(struct contest *contest, uint64_t until, const struct entrant *awaited);
uint64_t slot_time_of(const struct contest *contest, struct entrant *entrant);
