/* What worker/worker.c, pool.c and holdings.c do, without processes or files. */
#include <stdlib.h>

#include "tests/sim/sim.h"

struct worker *worker_at(const struct world *world, const char *address)
{
    return &world->workers.items[strtoul(address + 1, NULL, 10)];
}

static void connect_to_master(struct world *world, const struct event *event)
{
    struct worker *worker = event->subject;
    if (!worker->is_alive || event->stamp != worker->starts)
        return;
    if (world->master.scheduler == NULL) {
        schedule(world, between(world, 10, 500),
                 (struct event){connect_to_master, worker, worker, worker->starts});
        return;
    }
    worker->link = *MR_PUSH(&world->arena, world->links) = MR_NEW(&world->arena, struct link);
    *worker->link = (struct link){worker, worker->starts, {true, true}};
    link_send(world, worker->link, AT_MASTER,
              pack(world, MR_MESSAGE_REGISTER, &worker->registration));
}

/* It comes back with its old name and address, and may have been upgraded. */
void worker_start(struct world *world, const struct event *event)
{
    struct worker *worker = event->subject;
    trace(world, "%s starts", worker->registration.name);
    worker->is_alive = true;
    worker->registration.build = world->has_two_builds && chance(world, 50) ? "b" : "a";
    worker->registration.address = worker->registration.name;
    worker->registration.incarnation = mr_arena_format(&world->arena, "%" PRIu64, ++worker->starts);
    connect_to_master(world, &(struct event){.subject = worker, .stamp = worker->starts});
}

static void let_go(struct attempt *attempt)
{
    if (attempt->is_running || attempt->is_held)
        LIST_REMOVE(attempt, on_worker);
    attempt->is_running = attempt->is_held = false;
}

static void let_go_of_all(struct attempts *attempts)
{
    while (!LIST_EMPTY(attempts))
        let_go(LIST_FIRST(attempts));
}

void worker_stop(struct world *world, struct worker *worker)
{
    trace(world, "%s stops", worker->registration.name);
    if (worker->link != NULL)
        link_close(world, worker->link, AT_WORKER);
    let_go_of_all(&worker->running);
    let_go_of_all(&worker->held);
    worker->link = NULL;
    worker->is_alive = worker->is_welcome = worker->is_leaving = false;
    schedule(world, below(world, chance(world, 70) ? 200 : 5000),
             (struct event){worker_start, worker, worker});
}

void worker_notice_close(struct world *world, struct worker *worker)
{
    worker->link = NULL;
    worker->is_welcome = false;
    let_go_of_all(&worker->running);
    if (worker->is_leaving)
        worker_stop(world, worker);
    else
        schedule(world, between(world, 10, 200),
                 (struct event){connect_to_master, worker, worker, worker->starts});
}

static void report_on(struct world *world, struct attempt *attempt, const struct mr_report *report)
{
    struct worker *worker = attempt->link->worker;
    let_go(attempt);
    attempt->has_succeeded = report->outcome == MR_SUCCEEDED;
    attempt->report = pack(world, MR_MESSAGE_REPORT, report);
    if (attempt->has_succeeded && mr_is_stage_work(attempt->name.kind)) {
        attempt->is_held = true;
        LIST_INSERT_HEAD(&worker->held, attempt, on_worker);
    }
    link_send(world, attempt->link, AT_MASTER, attempt->report);
}

static void finish(struct world *world, const struct event *event)
{
    struct attempt *attempt = event->subject;
    struct mr_arena arena = {0};
    struct mr_report report = {attempt->name, .cause.text = ""};
    if (!attempt->is_running)
        return;
    engine_run(world, &arena, attempt, &report);
    report_on(world, attempt, &report);
    mr_arena_free(&arena);
}

static void start(struct world *world, struct worker *worker, struct attempt *attempt)
{
    uint64_t slowness = worker->slowness * (chance(world, 4) ? 20 : 1);
    attempt->is_running = true;
    LIST_INSERT_HEAD(&worker->running, attempt, on_worker);
    schedule(world, below(world, world->task_time * slowness),
             (struct event){finish, attempt, worker});
}

static void kill_attempt(struct world *world, struct worker *worker, struct attempt *attempt)
{
    REQUIRE(world, attempt->link->worker == worker, "a kill went to the wrong worker");
    if (attempt->is_running)
        report_on(world, attempt,
                  &(struct mr_report){attempt->name, MR_KILLED, {.text = "no longer needed"}});
    let_go(attempt);
}

static void release(struct worker *worker, const struct mr_release *release)
{
    for (struct attempt *held = LIST_FIRST(&worker->held), *next; held != NULL; held = next) {
        next = LIST_NEXT(held, on_worker);
        if (mr_release_covers(release, &held->name))
            let_go(held);
    }
}

static void offer_copy(struct world *world, struct worker *worker, const struct attempt *copy)
{
    struct mr_report failure = {copy->name, MR_FAILED, {.text = "cannot copy"}};
    const struct mr_report *report =
        copy->is_held ? unpack(world, &world->arena, copy->report).body : &failure;
    if (worker->is_welcome)
        link_send(world, worker->link, AT_MASTER, pack(world, MR_MESSAGE_OFFER, report));
}

/* The frame is the address that it copies from. */
static void finish_copy(struct world *world, const struct event *event)
{
    struct attempt *copy = event->subject;
    struct worker *heir = copy->link->worker, *leaver = worker_at(world, event->frame.data);
    const struct attempt *source = attempt_on(world, copy->name.serial, leaver);
    copy->is_being_copied = false;
    if (!heir->is_alive || heir->starts != event->stamp)
        return;
    copy->is_held = source->is_held && leaver->frozen_until <= world->now &&
                    leaver->unreachable_until <= world->now;
    copy->is_corrupt = source->is_corrupt;
    if (copy->is_held)
        LIST_INSERT_HEAD(&heir->held, copy, on_worker);
    offer_copy(world, heir, copy);
}

static void adopt(struct world *world, struct worker *worker, const struct mr_adoption_order *order)
{
    struct attempt *original = attempt_by_serial(world, order->attempt.serial);
    const struct attempt *known = attempt_on(world, order->attempt.serial, worker);
    if (known->link->worker == worker && known->is_held) {
        offer_copy(world, worker, known);
        return;
    }
    if (known->link->worker == worker && known->is_being_copied &&
        known->link->starts == worker->starts)
        return;
    struct attempt *copy = MR_NEW(&world->arena, struct attempt);
    *copy = *original;
    original->copy = copy;
    copy->link = worker->link;
    copy->told_on = NULL;
    copy->is_held = false;
    copy->is_being_copied = true;
    schedule(world, below(world, world->task_time),
             (struct event){finish_copy, copy, worker, worker->starts,
                            mr_slice_of(mr_arena_text(&world->arena, order->address))});
}

static void make_offers(struct world *world, struct mr_arena *arena, struct worker *worker)
{
    struct attempt *held;
    worker->is_welcome = true;
    LIST_FOREACH(held, &worker->held, on_worker)
        link_send(world, worker->link, AT_MASTER,
                  pack(world, MR_MESSAGE_OFFER, unpack(world, arena, held->report).body));
    link_send(world, worker->link, AT_MASTER, pack(world, MR_MESSAGE_READY, NULL));
}

void worker_receive(struct world *world, struct worker *worker, struct mr_slice frame)
{
    struct mr_arena arena = {0};
    struct mr_message message = unpack(world, &arena, frame);
    const struct mr_assignment *assignment = message.body;
    const struct mr_attempt *killed = message.body;
    if (message.type == MR_MESSAGE_WELCOME)
        make_offers(world, &arena, worker);
    else if (message.type == MR_MESSAGE_ASSIGN)
        start(world, worker, attempt_by_serial(world, assignment->attempt.serial));
    else if (message.type == MR_MESSAGE_KILL)
        kill_attempt(world, worker, attempt_on(world, killed->serial, worker));
    else if (message.type == MR_MESSAGE_RELEASE)
        release(worker, message.body);
    else if (message.type == MR_MESSAGE_ADOPT)
        adopt(world, worker, message.body);
    else if (message.type == MR_MESSAGE_LEAVING)
        worker->is_leaving = true;
    else if (message.type == MR_MESSAGE_DISMISS)
        worker_stop(world, worker);
    else
        broken(world, "a worker was sent %s", mr_message_label(message.type));
    mr_arena_free(&arena);
}
