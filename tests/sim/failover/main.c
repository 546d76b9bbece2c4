/* failover COUNT [FIRST]   runs so many seeds, from FIRST, MINIMR_SEED or 1
 * failover --trace SEED    runs one, and tells all that happens */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/sim/failover/failover.h"

enum { START_TIME = 1000000, CALM_TIME = 300 * LEASE, SEEDS_TO_SEE_ALL = 2000 };

struct world world;
uint64_t sights[SIGHTS];

static const char *const sight_names[SIGHTS] = {
    "take-overs",      "hand-overs",         "writes fenced out",         "writes repeated",
    "orders withheld", "requests postponed", "masters deposed by a peer", "tasks offered",
};

/* SplitMix64. */
uint64_t below(uint64_t limit)
{
    uint64_t bits = world.random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return limit > 0 ? (bits ^ (bits >> 31)) % limit : 0;
}

bool chance(uint64_t percent)
{
    return below(100) < percent;
}

void schedule(uint64_t delay, struct event event)
{
    struct event *kept = MR_NEW(&world.arena, struct event);
    *kept = event;
    mr_heap_put(&world.events, &kept->due, world.now + delay, ++world.event_count);
}

static __attribute__((format(printf, 1, 0))) void print_line(const char *format, va_list arguments)
{
    printf("at %" PRIu64 " ms: ", world.now - START_TIME);
    vprintf(format, arguments);
    printf("\n");
}

void trace(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (world.is_traced)
        print_line(format, arguments);
    va_end(arguments);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
void __wrap_mr_log(const char *format, ...);
void __wrap_mr_log(const char *format, ...)
{
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void broken(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("seed %" PRIu64 ", ", world.seed);
    print_line(format, arguments);
    printf("To see how: failover --trace %" PRIu64 "\n", world.seed);
    va_end(arguments);
    (void)fflush(stdout);
    _Exit(MR_EXIT_FAILED);
}

/* Clocks differ by up to a twentieth each way, which the lease allows for. */
static void invent(void)
{
    static const char *const names[MASTERS] = {"master a", "master b"};
    world.network_delay = 1U << below(7);
    world.database_delay = 1U << below(7);
    world.task_time = 64U << below(6);
    world.storm_ends = world.now + (1 + below(8)) * LEASE;
    for (size_t i = 0; i < MASTERS; i++) {
        world.masters[i] = (struct master){.host.name = names[i], .clock_speed = 950 + below(101)};
        schedule(below(50), (struct event){master_start, &world.masters[i]});
    }
    peers_invent();
    faults_schedule();
}

static void advance(void)
{
    struct event *event = MR_CONTAINER(mr_heap_first(&world.events), struct event, due);
    world.now = event->due.rank;
    if (event->host != NULL && event->host->frozen_until > world.now) {
        mr_heap_put(&world.events, &event->due, event->host->frozen_until, event->due.tie);
        return;
    }
    mr_heap_remove(&world.events, &event->due);
    for (size_t i = 0; i < MASTERS; i++)
        world.masters[i].shell.clock_offset = world.now;
    event->handle(event);
    for (size_t i = 0; i < MASTERS; i++)
        master_settle(&world.masters[i]);
}

static bool is_over(void)
{
    for (size_t i = 0; i < world.job_count; i++)
        if (!world.jobs[i].has_succeeded)
            return false;
    return world.now > world.storm_ends;
}

static void run_seed(uint64_t seed, bool is_traced)
{
    world = (struct world){seed, seed, START_TIME, .is_traced = is_traced};
    invent();
    while (!is_over()) {
        REQUIRE(world.now < world.storm_ends + CALM_TIME, "a job never ends");
        advance();
    }
    REQUIRE(!world.keeps_leader || world.database.epoch == 1,
            "the leader lost its place only because the database was away");
    for (size_t i = 0; i < MASTERS; i++)
        master_go_down(&world.masters[i]);
    mr_heap_clear(&world.events);
    mr_arena_free(&world.arena);
}

static bool parse(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return end != text && *end == '\0';
}

int main(int count, char **arguments)
{
    const char *first_text = count == 3 ? arguments[2] : getenv("MINIMR_SEED");
    bool is_traced = count == 3 && strcmp(arguments[1], "--trace") == 0, has_seen_all = true;
    uint64_t seeds = 1, first = 1;
    if (count < 2 || count > 3 || (!is_traced && !parse(arguments[1], &seeds)) ||
        (first_text != NULL && !parse(first_text, &first))) {
        (void)fputs("usage: failover COUNT [FIRST] | failover --trace SEED\n", stderr);
        return MR_EXIT_USAGE;
    }
    for (uint64_t seed = first; seed - first < seeds; seed++)
        run_seed(seed, is_traced);
    printf("%" PRIu64 " seeds from %" PRIu64 " kept every promise of two masters\n", seeds, first);
    for (size_t i = 0; i < SIGHTS; i++) {
        printf("%10" PRIu64 " %s\n", sights[i], sight_names[i]);
        has_seen_all &= sights[i] > 0;
    }
    if (has_seen_all || seeds < SEEDS_TO_SEE_ALL)
        return MR_EXIT_DONE;
    printf("but some of these never happened\n");
    return MR_EXIT_FAILED;
}
