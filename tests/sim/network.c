#include "tests/sim/sim.h"

struct mr_slice pack(struct world *world, enum mr_message_type type, const void *body)
{
    world->scratch.size = 0;
    mr_message_pack(type, body, &world->scratch);
    return (struct mr_slice){mr_arena_copy(&world->arena, mr_buffer_slice(&world->scratch)),
                             world->scratch.size};
}

struct mr_message unpack(struct world *world, struct mr_arena *arena, struct mr_slice frame)
{
    struct mr_message message;
    struct mr_error error;
    REQUIRE(world, mr_message_unpack(arena, frame, &message, &error) == 0, "%s", error.message);
    return message;
}

static void notice_close(struct world *world, struct link *link, enum side side)
{
    if (!link->is_open[side])
        return;
    trace(world, "%s sees the end of %s's connection", side == AT_MASTER ? "master" : "worker",
          link->worker->registration.name);
    link_close(world, link, side);
    if (side == AT_MASTER)
        master_notice_close(world, link);
    else
        worker_notice_close(world, link->worker);
}

/* An empty frame is the end of the stream. */
static void arrive(struct world *world, const struct event *event)
{
    struct link *link = event->subject;
    enum side side = (enum side)event->stamp;
    if (!link->is_open[side] || link->is_cut)
        return;
    if (event->frame.size == 0)
        notice_close(world, link, side);
    else if (side == AT_MASTER)
        master_receive(world, link, event->frame);
    else
        worker_receive(world, link->worker, event->frame);
}

void link_send(struct world *world, struct link *link, enum side to, struct mr_slice frame)
{
    uint64_t delay = below(world, world->network_delay * (chance(world, 3) ? 10 : 1));
    link->last_arrival[to] = MR_MAX(link->last_arrival[to], world->now + delay);
    world->digest = world->digest * 31 + link->last_arrival[to];
    for (size_t i = 0; i < frame.size; i += 7)
        world->digest = world->digest * 31 + (unsigned char)frame.data[i];
    schedule(world, link->last_arrival[to] - world->now,
             (struct event){arrive, link, to == AT_WORKER ? link->worker : NULL, to, frame});
}

void link_close(struct world *world, struct link *link, enum side side)
{
    if (!link->is_open[side])
        return;
    link->is_open[side] = false;
    world->has_lost_runs = true;
    if (side == AT_MASTER && link->left_at == 0)
        link->left_at = world->now;
    link_send(world, link, side == AT_MASTER ? AT_WORKER : AT_MASTER, MR_EMPTY);
}

void link_expire(struct world *world, const struct event *event)
{
    notice_close(world, event->subject, AT_MASTER);
}

static void give_up_on_master(struct world *world, const struct event *event)
{
    notice_close(world, event->subject, AT_WORKER);
}

void link_cut(struct world *world, struct link *link)
{
    link->is_cut = true;
    schedule(world, chance(world, 50) ? WORKER_TIMEOUT : below(world, 50),
             (struct event){link_expire, link});
    schedule(world, below(world, chance(world, 50) ? 2 * WORKER_TIMEOUT : 50),
             (struct event){give_up_on_master, link, link->worker});
}
