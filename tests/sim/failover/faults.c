/* Each fault mends by itself, so every job must end. */
#include "tests/sim/failover/failover.h"

/* From a lone fault to the next epoch: the lease, and a few polls and trips. */
enum { TAKE_OVER_MS = LEASE + LEASE / 2, SETTLED_MS = 500, LONG_MS = 3 * LEASE };

static void require_take_over(const struct event *event)
{
    REQUIRE(world.database.epoch > event->stamp, "no master has taken over in time");
}

static uint64_t duration(void)
{
    return world.has_lone_fault ? LONG_MS : below(LONG_MS);
}

static void prolong(uint64_t *until)
{
    uint64_t end = world.now + duration();
    *until = MR_MAX(*until, end);
}

/* Mostly the leader. */
static struct master *pick_master(const char *fate, uint64_t take_over_within)
{
    struct master *master = &world.masters[below(MASTERS)];
    if (master->holder != world.database.holder && (world.has_lone_fault || chance(70)))
        master = &world.masters[master == world.masters];
    trace("fault: %s %s", master->host.name, fate);
    if (world.has_lone_fault)
        schedule(take_over_within,
                 (struct event){require_take_over, .stamp = world.database.epoch});
    return master;
}

static void restart_later(struct master *master)
{
    master_go_down(master);
    master->host.frozen_until = 0;
    schedule(duration(), (struct event){master_start, master});
}

static void kill_master(const struct event *event)
{
    struct master *master = pick_master("is killed", TAKE_OVER_MS);
    if (master->is_up)
        restart_later(master);
}

static void stop_master(const struct event *event)
{
    struct master *master = pick_master("is stopped", SETTLED_MS);
    if (!master->is_up)
        return;
    restart_later(master);
    database_release(master->holder);
}

static void freeze_master(const struct event *event)
{
    prolong(&pick_master("freezes", TAKE_OVER_MS)->host.frozen_until);
}

static void cut_master_off(const struct event *event)
{
    prolong(&pick_master("is cut off", TAKE_OVER_MS)->host.cut_until);
}

static void cut_from_database(const struct event *event)
{
    prolong(&pick_master("is cut off from the database", TAKE_OVER_MS)->cut_from_database_until);
}

static void stop_database(const struct event *event)
{
    trace("fault: the database is away");
    world.keeps_leader = world.has_lone_fault;
    world.database.away_until = world.now + below(LONG_MS);
}

static void trouble_peer(const struct event *event)
{
    struct host *host = &world.peers.items[below(world.peers.count)]->host;
    trace("fault: %s freezes or is cut off", host->name);
    prolong(chance(50) ? &host->frozen_until : &host->cut_until);
}

void faults_schedule(void)
{
    static void (*const faults[])(const struct event *event) = {
        kill_master,       stop_master,   freeze_master, cut_master_off,
        cut_from_database, stop_database, trouble_peer,
    };
    uint64_t span = world.storm_ends - world.now;
    world.has_lone_fault = chance(25);
    if (world.has_lone_fault) {
        schedule(SETTLED_MS + below(span), (struct event){faults[below(MR_COUNT(faults) - 1)]});
        world.storm_ends += SETTLED_MS + LONG_MS + LEASE;
        return;
    }
    for (size_t kind = 0; kind < MR_COUNT(faults); kind++)
        for (uint64_t count = chance(50) ? 1 + below(4) : 0; count > 0; count--)
            schedule(below(span), (struct event){faults[kind]});
}
