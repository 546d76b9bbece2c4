#include "tests/sim/contest.h"

#include <stdlib.h>

static struct contest *contest_of(struct world *world)
{
    return MR_CONTAINER(world, struct contest, world);
}

static struct entrant *entrant_by_id(const struct contest *contest, uint64_t id)
{
    return contest->entrants.items[id - 1];
}

uint64_t slot_time_of(const struct contest *contest, struct entrant *entrant)
{
    entrant->slot_ms += entrant->slots * (contest->world.now - entrant->counted_until);
    entrant->counted_until = contest->world.now;
    return entrant->slot_ms;
}

static void make_plan(struct mr_arena *arena, const struct entrant *entrant,
                      struct mr_step_plan *plan)
{
    for (uint64_t id = 0; id < entrant->stages; id++) {
        struct mr_stage *stage = MR_PUSH(arena, plan->stages);
        *stage = (struct mr_stage){
            .label = "", .output = id + 1 < entrant->stages ? MR_OUTPUT_RUNS : MR_OUTPUT_PARTS};
        stage->tasks.items = MR_NEW_ARRAY(arena, struct mr_task_spec, entrant->tasks);
        stage->tasks.count = entrant->tasks;
        if (id > 0)
            *MR_PUSH(arena, stage->edges) = (struct mr_edge){id - 1, MR_EDGE_SUMMARIES};
    }
}

static void end_turn(struct world *world, const struct event *event)
{
    struct turn *turn = event->subject;
    struct mr_arena arena = {0};
    struct mr_report report = {turn->name, turn->is_stopped ? MR_KILLED : MR_SUCCEEDED,
                               .cause.text = "", .commit.location = ""};
    if (turn->is_over)
        return;
    turn->is_over = true;
    LIST_REMOVE(turn, running);
    slot_time_of(contest_of(world), turn->entrant);
    turn->entrant->slots--;
    if (turn->name.kind == MR_PLAN)
        make_plan(&arena, turn->entrant, &report.plan);
    mr_scheduler_report(world->master.scheduler, world->now, turn->seat->worker, &report, &arena);
    mr_arena_free(&arena);
}

static void start_turn(struct contest *contest, struct seat *seat,
                       const struct mr_assignment *assignment)
{
    struct world *world = &contest->world;
    struct entrant *entrant = entrant_by_id(contest, assignment->job_id);
    struct turn *turn = MR_NEW(&world->arena, struct turn);
    uint64_t duration = mr_is_stage_work(assignment->attempt.kind)
                            ? between(world, (entrant->task_ms + 1) / 2, entrant->task_ms)
                            : between(world, 1, MOMENT_MS);
    *turn = (struct turn){.entrant = entrant,
                          .seat = seat,
                          .name = assignment->attempt,
                          .ends = world->now + duration};
    turn->name.job = mr_arena_text(&world->arena, turn->name.job);
    trace(world, "job %" PRIu64 " starts %s %" PRIu64 ", for %" PRIu64 " ms", entrant->id,
          mr_task_kind_names[turn->name.kind], turn->name.index, duration);
    LIST_INSERT_HEAD(&contest->turns, turn, running);
    slot_time_of(contest, entrant);
    entrant->slots++;
    entrant->first_started = entrant->first_started != 0 ? entrant->first_started : world->now;
    REQUIRE(world, entrant->max_slots == 0 || entrant->slots <= entrant->max_slots,
            "job %" PRIu64 " has more than its --max-slots", entrant->id);
    schedule(world, duration, (struct event){end_turn, turn});
}

/* Here nothing but pre-emption stops an attempt. */
static void stop_turn(struct contest *contest, const struct mr_attempt *name)
{
    struct world *world = &contest->world;
    struct turn *turn;
    LIST_FOREACH(turn, &contest->turns, running) {
        if (turn->name.serial != name->serial)
            continue;
        trace(world, "job %" PRIu64 " loses %s %" PRIu64, turn->entrant->id,
              mr_task_kind_names[name->kind], name->index);
        turn->is_stopped = true;
        turn->entrant->preemptions++;
        world->sights[SAW_PREEMPTION]++;
        schedule(world, between(world, 1, MOMENT_MS), (struct event){end_turn, turn});
    }
}

static void send_message(void *contest, void *seat, enum mr_message_type type, const void *body)
{
    if (type == MR_MESSAGE_ASSIGN)
        start_turn(contest, seat, body);
    if (type == MR_MESSAGE_KILL)
        stop_turn(contest, body);
}

static void finish_write(struct world *world, const struct event *event)
{
    struct entrant *entrant = event->subject;
    mr_scheduler_saved(world->master.scheduler, world->now, entrant->id);
    if (entrant->ended != 0 || !mr_scheduler_news(world->master.scheduler, entrant->id).has_ended)
        return;
    REQUIRE(world,
            mr_scheduler_record(world->master.scheduler, entrant->id)->status.state ==
                MR_JOB_SUCCEEDED,
            "job %" PRIu64 " has failed, with nothing wrong", entrant->id);
    trace(world, "job %" PRIu64 " has ended", entrant->id);
    entrant->ended = world->now;
    if (entrant->on_end != NULL)
        entrant->on_end(contest_of(world), entrant);
}

static void save(void *owner, const struct mr_job_record *record)
{
    struct contest *contest = owner;
    schedule(&contest->world, between(&contest->world, 1, MOMENT_MS),
             (struct event){finish_write, entrant_by_id(contest, record->status.id)});
}

static void append(void *owner, const struct mr_job_record *record, const struct mr_entry *entry)
{
    save(owner, record);
}

static void forget(void *owner, const struct mr_job_record *record)
{
}

static void changed(void *owner, uint64_t id)
{
}

static bool has_room(void *owner)
{
    return true;
}

static void add_worker(struct contest *contest, uint64_t number, uint64_t slots)
{
    static const char *programs[] = {COMMON_JOB};
    struct world *world = &contest->world;
    struct seat *seat = MR_NEW(&world->arena, struct seat);
    const char *name = mr_arena_format(&world->arena, "w%" PRIu64, number);
    struct mr_registration registration = {name, name, name, slots, {programs, 1}, "", "a"};
    struct mr_error error;
    REQUIRE(world,
            mr_scheduler_join(world->master.scheduler, world->now, &registration, seat,
                              &seat->worker, &error) == 0,
            "%s", error.message);
    mr_scheduler_ready(world->master.scheduler, world->now, seat->worker);
}

void contest_open(struct contest *contest)
{
    struct world *world = &contest->world;
    struct mr_scheduler_settings settings = {.epoch = 1,
                                             .worker_timeout = WORKER_TIMEOUT,
                                             .preempt_after = contest->preempt_after,
                                             .pools = contest->weights};
    struct mr_scheduler_actions actions = {contest, send_message, NULL,     save, append,
                                           forget,  changed,      has_room, save};
    world->master.scheduler = mr_scheduler_new(&settings, &actions, world->now);
    for (uint64_t left = contest->slots, slots; left > 0; left -= slots) {
        slots = between(world, 1, left);
        add_worker(contest, left, slots);
    }
}

void contest_close(struct contest *contest)
{
    mr_scheduler_free(contest->world.master.scheduler);
    mr_heap_clear(&contest->world.events);
    mr_arena_free(&contest->world.arena);
}

struct entrant *contest_enter(struct contest *contest, struct entrant entrant)
{
    struct world *world = &contest->world;
    struct mr_arena *arena = &world->arena;
    struct entrant *kept = *MR_PUSH(arena, contest->entrants) = MR_NEW(arena, struct entrant);
    struct mr_node spec = {MR_NODE_MAP, .text = ""};
    struct mr_error error;
    *kept = entrant;
    kept->submitted = world->now;
    put_setting(arena, &spec, "job", COMMON_JOB);
    put_setting(arena, &spec, "max_attempts", "1");
    put_setting(arena, &spec, "no_speculation", "yes");
    put_setting(arena, &spec, "priority", mr_priority_names[entrant.priority]);
    if (entrant.max_slots > 0)
        put_setting(arena, &spec, "max_slots",
                    mr_arena_format(arena, "%" PRIu64, entrant.max_slots));
    struct mr_submission submission = {
        mr_arena_format(arena, "%0*zx", MR_UID_SIZE, contest->entrants.count),
        {MR_NODE_LIST, .text = "", .children = {&spec, 1}},
        .owner = entrant.pool};
    REQUIRE(world,
            mr_scheduler_submit(world->master.scheduler, world->now, &submission, &kept->id,
                                &error) == 0,
            "%s", error.message);
    trace(world, "job %" PRIu64 " comes to %s with the priority %s", kept->id, entrant.pool,
          mr_priority_names[entrant.priority]);
    return kept;
}

void contest_run(struct contest *contest, uint64_t until, const struct entrant *awaited)
{
    while ((awaited == NULL || awaited->ended == 0) && world_advance(&contest->world, until))
        continue;
    if (awaited == NULL || awaited->ended == 0)
        contest->world.now = until;
}
