/* Each seed holds one of these contests. */
#include "tests/sim/contest.h"

#define SECOND ((uint64_t)1000)
#define MINUTE (60 * SECOND)

enum { POOLS = 3 };

static const char *const pools[POOLS] = {"ann", "bob", "cy"};

static const char *any_pool(struct contest *contest)
{
    return pools[below(&contest->world, POOLS)];
}

static void let_pass(struct contest *contest, uint64_t time)
{
    contest_run(contest, contest->world.now + time, NULL);
}

static uint64_t invent_weights(struct contest *contest)
{
    struct world *world = &contest->world;
    uint64_t scale = between(world, 1, 300), sum = 0;
    for (size_t pool = 0; pool < 2 || (pool < POOLS && chance(world, 50)); pool++) {
        uint64_t weight = scale * between(world, 1, 3);
        *MR_PUSH(&world->arena, contest->weights) = (struct mr_pool_weight){pools[pool], weight};
        sum += weight;
    }
    return sum;
}

/* Jobs with tasks of unlike lengths come one after another, and none runs out of them. The shares
 * are measured once the head starts, and the tasks that newcomers found running, are made up for.
 */
static void pools_share_by_weight_and_their_jobs_evenly(struct contest *contest)
{
    struct world *world = &contest->world;
    uint64_t longest = 32U << below(world, 15), weights = invent_weights(contest);
    uint64_t settling = 20 * SECOND + 40 * longest, period = 250 * longest;
    uint64_t dues[2 * POOLS] = {0}, before[2 * POOLS] = {0};
    contest->slots = between(world, 1, 3);
    contest_open(contest);
    MR_EACH(pool, contest->weights) {
        for (uint64_t jobs = between(world, 1, 2), job = 0; job < jobs; job++) {
            uint64_t task_ms = between(world, longest / 2, longest);
            uint64_t tasks = 2 * contest->slots * (settling + period) / task_ms;
            dues[contest->entrants.count] =
                period * contest->slots * pool->weight / MR_MAX(weights * jobs, 1);
            contest_enter(contest,
                          (struct entrant){pool->name, MR_PRIORITY_NORMAL, 0, 1, tasks, task_ms});
            let_pass(contest, below(world, 3 * longest));
        }
    }
    let_pass(contest, settling);
    MR_EACH(job, contest->entrants)
        before[(*job)->id - 1] = slot_time_of(contest, *job);
    let_pass(contest, period);
    for (size_t i = 0; i < contest->entrants.count; i++) {
        uint64_t got = slot_time_of(contest, contest->entrants.items[i]) - before[i];
        REQUIRE(world, 10 * got >= 9 * dues[i] && 10 * got <= 11 * dues[i],
                "job %zu had %" PRIu64 " ms of slot time, and was due %" PRIu64, i + 1, got,
                dues[i]);
    }
    world->sights[SAW_SHARES]++;
}

/* They do not take turns at having them all. */
static void two_jobs_with_long_tasks_both_hold_slots(struct contest *contest)
{
    struct world *world = &contest->world;
    uint64_t task_ms = between(world, 10, 600) * SECOND;
    contest->slots = between(world, 5, 8);
    contest_open(contest);
    for (size_t count = 0; count < 2; count++) {
        contest_enter(contest,
                      (struct entrant){any_pool(contest), MR_PRIORITY_NORMAL, 0, 1, 200, task_ms});
        let_pass(contest, between(world, task_ms, 2 * task_ms));
    }
    /* The second is first repaid for its wait, which may take all the slots for one turn. */
    let_pass(contest, 2 * task_ms);
    for (size_t look = 0; look < 20; look++) {
        let_pass(contest, below(world, task_ms));
        MR_EACH(job, contest->entrants)
            REQUIRE(world, (*job)->slots > 0, "job %" PRIu64 " holds no slot", (*job)->id);
    }
}

static struct entrant short_job(struct contest *contest, enum mr_priority priority)
{
    struct world *world = &contest->world;
    return (struct entrant){any_pool(contest),    priority, 0, between(world, 1, 4),
                            between(world, 1, 4), 20};
}

/* A slot is free when the short job gets to the front, and from there on it needs no other. */
static void a_short_job_waits_once(struct contest *contest)
{
    struct world *world = &contest->world;
    uint64_t task_ms = between(world, 4, 60) * SECOND;
    contest->slots = between(world, 1, 4);
    contest_open(contest);
    for (uint64_t count = between(world, 1, 3); count > 0; count--)
        contest_enter(contest,
                      (struct entrant){any_pool(contest), MR_PRIORITY_NORMAL, 0, 1, 200, task_ms});
    let_pass(contest, between(world, 6 * task_ms, 9 * task_ms));
    struct entrant wanted = short_job(contest, MR_PRIORITY_NORMAL);
    bool has_own_pool = chance(world, 50);
    wanted.pool = has_own_pool ? "dee" : wanted.pool;
    struct entrant *job = contest_enter(contest, wanted);
    let_pass(contest, MOMENT_MS);
    uint64_t first_free = UINT64_MAX;
    const struct turn *turn;
    LIST_FOREACH(turn, &contest->turns, running)
        first_free = MR_MIN(first_free, turn->ends);
    contest_run(contest, world->now + 20 * task_ms, job);
    REQUIRE(world, job->ended != 0 && job->ended <= job->first_started + SECOND,
            "a short job lost its slot");
    REQUIRE(world, !has_own_pool || job->first_started <= first_free + SECOND,
            "a short job did not get the first slot that came free");
    world->sights[SAW_SHORT_JOB]++;
}

static void require_least_work_lost(struct contest *contest)
{
    const struct turn *stopped, *other;
    LIST_FOREACH(stopped, &contest->turns, running) {
        LIST_FOREACH(other, &contest->turns, running) {
            enum mr_priority its = stopped->entrant->priority, others = other->entrant->priority;
            REQUIRE(&contest->world,
                    !stopped->is_stopped || other->is_stopped || its < others ||
                        (its == others && stopped->name.serial > other->name.serial),
                    "job %" PRIu64 " was pre-empted, but job %" PRIu64 " had less to lose",
                    stopped->entrant->id, other->entrant->id);
        }
    }
}

static uint64_t count_preemptions(const struct contest *contest)
{
    uint64_t count = 0;
    MR_EACH(entrant, contest->entrants)
        count += (*entrant)->preemptions;
    return count;
}

static void a_high_job_gets_past_long_tasks(struct contest *contest)
{
    struct world *world = &contest->world;
    contest->slots = between(world, 1, 6);
    contest_open(contest);
    bool has_two_levels = chance(world, 30);
    for (uint64_t count = between(world, 1, 3); count > 0; count--)
        contest_enter(contest, (struct entrant){any_pool(contest),
                                                has_two_levels ? below(world, MR_PRIORITY_HIGH)
                                                               : MR_PRIORITY_NORMAL,
                                                0, 1, 8, 10 * MINUTE});
    let_pass(contest, between(world, SECOND, 2 * MINUTE));
    for (uint64_t count = between(world, 1, 4); count > 0; count--) {
        uint64_t before = count_preemptions(contest), due = world->now + contest->preempt_after;
        struct entrant *job = contest_enter(contest, short_job(contest, MR_PRIORITY_HIGH));
        contest_run(contest, due - 1, job);
        REQUIRE(world, has_two_levels || count_preemptions(contest) == before,
                "a job took slots before --preempt-after");
        while (job->ended == 0 && world_advance(world, due + 2 * SECOND))
            require_least_work_lost(contest);
        REQUIRE(world, job->ended != 0, "a high job had no answer 2 s after --preempt-after");
        let_pass(contest, below(world, 5 * SECOND));
    }
    contest_run(contest, world->now + 600 * MINUTE, contest->entrants.items[0]);
    REQUIRE(world, contest->entrants.items[0]->ended != 0, "a job that was pre-empted never ends");
}

/* Each may be of a user who has not been seen before. */
static void come_again(struct contest *contest, struct entrant *ended)
{
    const char *pool = ended->pool[0] == '#'
                           ? mr_arena_format(&contest->world.arena, "#%" PRIu64, ended->id)
                           : ended->pool;
    contest_enter(contest, (struct entrant){pool, ended->priority, ended->max_slots, ended->stages,
                                            ended->tasks, ended->task_ms, come_again});
}

/* Other jobs keep coming, of any length, and of its priority or higher. */
static void no_job_starves(struct contest *contest)
{
    struct world *world = &contest->world;
    struct entrant victim = {any_pool(contest), below(world, MR_PRIORITY_HIGH), 0, 1,
                             between(world, 1, 2)};
    bool is_outranked = chance(world, 60);
    uint64_t rivals_ms = is_outranked ? 20 * SECOND : 8U << below(world, 10);
    victim.task_ms =
        is_outranked ? between(world, SECOND, 3 * MINUTE) : between(world, 2, 3 * rivals_ms);
    contest->slots = between(world, 1, 2);
    contest_open(contest);
    uint64_t rivals = between(world, 1, 5);
    for (uint64_t count = 0; count < rivals; count++)
        contest_enter(contest, (struct entrant){chance(world, 50) ? "#" : any_pool(contest),
                                                victim.priority + is_outranked, below(world, 3), 1,
                                                between(world, 1, 3), rivals_ms, come_again});
    let_pass(contest, below(world, 5 * rivals_ms));
    struct entrant *job = contest_enter(contest, victim);
    /* Each task, the plan and the commit wait for a turn. A task may be set back for ten minutes.
     */
    uint64_t turn = 4 * rivals * (rivals + 1) * (victim.task_ms + 3 * rivals_ms);
    uint64_t limit = (victim.tasks + 2) * (is_outranked ? 20 * MINUTE + turn : turn);
    contest_run(contest, world->now + limit, job);
    REQUIRE(world, job->ended != 0, "job %" PRIu64 " starves", job->id);
    world->sights[SAW_FLOOD] += is_outranked;
}

void fairness_run(uint64_t seed, bool is_traced, uint64_t sights[SIGHTS])
{
    static void (*const contests[])(struct contest *) = {
        pools_share_by_weight_and_their_jobs_evenly, a_short_job_waits_once,
        two_jobs_with_long_tasks_both_hold_slots, a_high_job_gets_past_long_tasks, no_job_starves};
    struct contest contest = {{seed, is_traced, sights, .random_state = ~seed, .now = START_TIME}};
    contest.preempt_after = between(&contest.world, 1, 10) * SECOND;
    trace(&contest.world, "a contest begins");
    contests[seed % MR_COUNT(contests)](&contest);
    contest_close(&contest);
}
