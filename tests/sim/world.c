#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/sim/sim.h"

enum { EVENTS_MAX = 2000000 };

/* SplitMix64. */
uint64_t below(struct world *world, uint64_t limit)
{
    uint64_t bits = world->random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return limit > 0 ? (bits ^ (bits >> 31)) % limit : 0;
}

uint64_t between(struct world *world, uint64_t least, uint64_t most)
{
    return least + below(world, most - least + 1);
}

bool chance(struct world *world, uint64_t percent)
{
    return below(world, 100) < percent;
}

void schedule(struct world *world, uint64_t delay, struct event event)
{
    struct event *kept = MR_NEW(&world->arena, struct event);
    *kept = event;
    mr_heap_put(&world->events, &kept->due, world->now + delay, ++world->event_count);
}

void trace(const struct world *world, const char *format, ...)
{
    if (!world->is_traced)
        return;
    va_list arguments;
    va_start(arguments, format);
    printf("%6" PRIu64 " ", world->now - START_TIME);
    vprintf(format, arguments);
    printf("\n");
    va_end(arguments);
}

void broken(const struct world *world, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("seed %" PRIu64 ", at %" PRIu64 " ms: ", world->seed, world->now - START_TIME);
    vprintf(format, arguments);
    printf("\nTo see how: sim --trace %" PRIu64 "\n", world->seed);
    va_end(arguments);
    (void)fflush(stdout);
    _Exit(MR_EXIT_FAILED);
}

static void invent_workers(struct world *world, size_t count)
{
    static const char *programs[] = {COMMON_JOB, RARE_JOB};
    for (size_t i = 0; i < count; i++) {
        struct worker *worker = MR_PUSH(&world->arena, world->workers);
        worker->registration.name = mr_arena_format(&world->arena, "w%zu", i);
        worker->registration.slots = between(world, 1, 3);
        worker->registration.jobs = (mr_texts){programs, i == 0 || chance(world, 50) ? 2 : 1};
        worker->registration.drain_timeout = below(world, 20 * world->task_time);
        worker->slowness = chance(world, 15) ? 10 : 1;
    }
    MR_EACH(worker, world->workers)
        schedule(world, below(world, 300), (struct event){worker_start, worker});
}

/* Each seed has its own pace, so that every race is close in some. */
static void invent(struct world *world)
{
    bool is_crowded = below(world, 500) == 0, is_large = below(world, 500) == 0;
    world->network_delay = 1U << below(world, 8);
    world->journal_delay = 1U << below(world, 9);
    world->task_time = 8U << below(world, 7);
    world->failure_percent = chance(world, 50) ? below(world, 30) : 0;
    world->storm_ends =
        world->now +
        between(world, 5, 70) * (world->task_time + world->network_delay + world->journal_delay);
    world->has_two_builds = chance(world, 25);
    world->master.persisted.preempt_after = below(world, 2 * world->task_time);
    master_start(world, NULL);
    invent_workers(world, is_large ? between(world, 100, 1000) : between(world, 1, 5));
    workload_invent(world, is_crowded ? MR_HISTORY_JOBS + 50
                           : is_large ? 20
                                      : between(world, 1, 3));
    faults_schedule(world);
}

static void handle(struct world *world, struct event *event)
{
    if (event->host != NULL && event->host->frozen_until > world->now) {
        mr_heap_put(&world->events, &event->due, event->host->frozen_until, event->due.tie);
        return;
    }
    mr_heap_remove(&world->events, &event->due);
    event->handle(world, event);
}

bool world_advance(struct world *world, uint64_t until)
{
    struct mr_scheduler *scheduler = world->master.scheduler;
    struct mr_heap_link *next = mr_heap_first(&world->events);
    uint64_t tick = scheduler != NULL ? mr_scheduler_deadline(scheduler) : UINT64_MAX;
    if (next != NULL && next->rank < tick && next->rank <= until) {
        world->now = next->rank;
        handle(world, MR_CONTAINER(next, struct event, due));
    } else if (tick != UINT64_MAX && tick <= until) {
        world->now = MR_MAX(world->now, tick);
        mr_scheduler_tick(scheduler, world->now);
        REQUIRE(world, mr_scheduler_deadline(scheduler) > world->now, "a tick left a timer due");
    } else {
        return false;
    }
    clients_watch(world);
    return true;
}

uint64_t world_run(uint64_t seed, bool is_traced, uint64_t sights[SIGHTS])
{
    struct world world = {seed, is_traced, sights, .random_state = seed, .now = START_TIME};
    invent(&world);
    while (world_advance(&world, UINT64_MAX))
        REQUIRE(&world, world.event_count < EVENTS_MAX, "the cluster never comes to rest");
    clients_require_ends(&world);
    audit_rest(&world);
    mr_scheduler_free(world.master.scheduler);
    mr_heap_clear(&world.events);
    mr_buffer_free(&world.scratch);
    mr_arena_free(&world.arena);
    return world.digest;
}
