/* What master/master.c, session.c and journal.c do, without sockets or a disk. */
#include "tests/sim/sim.h"

static void send_message(void *owner, void *link, enum mr_message_type type, const void *body)
{
    struct world *world = owner;
    struct mr_slice frame = pack(world, type, body);
    struct mr_arena arena = {0};
    audit_sent(world, link, unpack(world, &arena, frame), frame);
    mr_arena_free(&arena);
    link_send(world, link, AT_WORKER, frame);
}

static void disconnect(void *world, void *link)
{
    ((struct link *)link)->joined = NULL;
    link_close(world, link, AT_MASTER);
}

static struct journal_write make_durable(struct world *world)
{
    struct master *master = &world->master;
    struct journal_write write = master->writes.items[master->writes_done++];
    if (write.entry.size > 0) {
        *MR_PUSH(&world->arena, write.job->entries) = write.entry;
    } else {
        write.job->record = write.record;
        write.job->entries = (mr_slices){0};
    }
    write.job->durable = write.place;
    master->persisted.last_id = MR_MAX(master->persisted.last_id, write.place.id);
    return write;
}

static void finish_write(struct world *world, const struct event *event)
{
    struct master *master = &world->master;
    if (master->scheduler == NULL || event->stamp != master->persisted.epoch)
        return;
    struct journal_write write = make_durable(world);
    trace(world, "journal has a write of job %" PRIu64, write.place.id);
    if (write.record.size + write.entry.size > 0)
        mr_scheduler_saved(master->scheduler, world->now, write.place.id);
}

static void start_write(struct world *world, struct journal_write write)
{
    write.place = write.job->latest;
    *MR_PUSH(&world->arena, world->master.writes) = write;
    schedule(world, below(world, world->journal_delay),
             (struct event){finish_write, .stamp = world->master.persisted.epoch});
}

static void save(void *owner, const struct mr_job_record *record)
{
    struct world *world = owner;
    struct job *job = job_by_uid(world, record->uid);
    trace(world, "master saves job %" PRIu64 " as %s%s", record->status.id,
          mr_job_state_names[record->status.state], record->is_swept ? ", swept" : "");
    job->latest.id = record->status.id;
    job->latest.state = record->status.state;
    job->latest.fate = record->fate;
    job->latest.priority = record->status.priority;
    job->latest.has_ended = record->phase == MR_SWEEP;
    job->latest.is_swept = record->is_swept;
    start_write(world, (struct journal_write){
                           job, mr_packed(&world->arena, &mr_job_record_schema, record)});
}

static void discard(void *owner, const struct mr_job_record *record)
{
    struct world *world = owner;
    const struct job *job = job_by_uid(world, record->uid);
    uint64_t days = (world->now - record->status.finished_ms) / ((uint64_t)24 * 60 * 60 * 1000);
    REQUIRE(world,
            record->fate == MR_FATE_TAKEN     ? job->is_taken
            : record->fate == MR_FATE_REMOVED ? job->is_removed
                                              : days >= MR_UNTAKEN_DAYS,
            "the outcome of job %" PRIu64 " was not kept for its user", job->id);
    save(world, record);
}

static void note_restart(struct place *place)
{
    for (size_t step = 0; step < STEPS_MAX; step++)
        place->steps[step] = (struct step_place){place->steps[step].generation + 1};
    place->build = NULL;
}

static void append(void *owner, const struct mr_job_record *record, const struct mr_entry *entry)
{
    static const char *const moves[] = {"planned",   "tallied",   "refuted",       "finished",
                                        "committed", "restarted", "a new priority"};
    struct world *world = owner;
    struct job *job = job_by_uid(world, record->uid);
    struct step_place *step = &job->latest.steps[entry->step];
    trace(world, "master writes that job %" PRIu64 ", step %" PRIu64 " has %s", record->status.id,
          entry->step, moves[entry->kind]);
    step->stages += entry->plan.stages.count;
    if (entry->kind == MR_ENTRY_TALLIED)
        step->tallied |= 1U << (entry->stage.status.stage - 1);
    if (entry->kind == MR_ENTRY_REFUTED)
        *step = (struct step_place){step->generation + 1, step->refutations + 1};
    if (entry->kind == MR_ENTRY_PLANNED)
        job->latest.build = mr_arena_text(&world->arena, entry->build);
    if (entry->kind == MR_ENTRY_RESTARTED)
        note_restart(&job->latest);
    if (entry->kind == MR_ENTRY_PRIORITY)
        job->latest.priority = entry->priority;
    REQUIRE(world, entry->kind != MR_ENTRY_RESTARTED || world->has_two_builds,
            "job %" PRIu64 " started again for no reason", job->id);
    world->sights[SAW_NEW_BUILD] += entry->kind == MR_ENTRY_RESTARTED;
    step->is_finished |= entry->kind == MR_ENTRY_FINISHED;
    step->is_committed |= entry->kind == MR_ENTRY_COMMITTED;
    world->sights[SAW_REFUTATION] += entry->kind == MR_ENTRY_REFUTED;
    start_write(world, (struct journal_write){
                           job, .entry = mr_packed(&world->arena, &mr_entry_schema, entry)});
}

static void forget(void *owner, const struct mr_job_record *record)
{
    struct world *world = owner;
    struct job *job = job_by_uid(world, record->uid);
    size_t remembered = 0;
    MR_EACH(other, world->jobs)
        remembered += other->latest.is_swept && !other->is_forgotten;
    REQUIRE(world,
            job->durable.is_swept && job->durable.fate != MR_FATE_UNTAKEN &&
                (job->is_removed || remembered > MR_HISTORY_JOBS),
            "job %" PRIu64 " was forgotten too soon", job->id);
    job->is_forgotten = true;
    world->sights[job->is_removed ? SAW_REMOVAL : SAW_PRUNING]++;
    start_write(world, (struct journal_write){job});
}

static void changed(void *owner, uint64_t id)
{
    MR_EACH(job, ((struct world *)owner)->jobs)
        job->has_news |= job->id == id;
}

static void find_room(struct world *world, const struct event *event)
{
    struct master *master = &world->master;
    master->is_full = false;
    if (master->scheduler != NULL)
        mr_scheduler_tick(master->scheduler, world->now);
}

static bool has_room(void *owner)
{
    struct world *world = owner;
    if (!world->master.is_full && chance(world, 5)) {
        trace(world, "master has no room for assignments");
        world->master.is_full = true;
        schedule(world, below(world, world->network_delay), (struct event){find_room});
    }
    return !world->master.is_full;
}

static void restore(struct world *world, const struct job *job)
{
    struct mr_arena arena = {0};
    struct mr_job_record record;
    mr_entries entries = {0};
    struct mr_error error;
    MR_EACH(packed, job->entries)
        REQUIRE(world,
                mr_schema_unpack(&arena, *packed, &mr_entry_schema, MR_PUSH(&arena, entries),
                                 &error) == 0,
                "%s", error.message);
    REQUIRE(world,
            mr_schema_unpack(&arena, job->record, &mr_job_record_schema, &record, &error) == 0 &&
                mr_scheduler_restore(world->master.scheduler, &record, entries, &error) == 0,
            "cannot restore job %" PRIu64 ": %s", job->durable.id, error.message);
    mr_arena_free(&arena);
}

void master_start(struct world *world, const struct event *event)
{
    struct master *master = &world->master;
    struct mr_scheduler_actions actions = {world,  send_message, disconnect, save,   append,
                                           forget, changed,      has_room,   discard};
    master->persisted.epoch++;
    master->persisted.worker_timeout = WORKER_TIMEOUT;
    master->recovery_ends = world->now + WORKER_TIMEOUT;
    master->awaited_workers = master->persisted.former_workers;
    trace(world, "master starts, awaiting %" PRIu64 " workers", master->awaited_workers);
    master->scheduler = mr_scheduler_new(&master->persisted, &actions, world->now);
    for (uint64_t id = 1; id <= master->persisted.last_id; id++)
        MR_EACH(job, world->jobs)
            if (job->durable.id == id && job->record.size > 0)
                restore(world, job);
    clients_reconnect(world);
}

/* Of the writes that were not answered, the first few may have reached the disk. */
void master_crash(struct world *world)
{
    struct master *master = &world->master;
    for (uint64_t kept = between(world, 0, master->writes.count - master->writes_done); kept > 0;
         kept--)
        make_durable(world);
    trace(world, "master crashes, losing %zu writes", master->writes.count - master->writes_done);
    world->sights[SAW_RESTART]++;
    world->sights[SAW_LOST_WRITE] += master->writes.count - master->writes_done;
    master->writes_done = master->writes.count;
    MR_EACH(job, world->jobs) {
        job->latest = job->durable;
        job->is_forgotten &= job->record.size == 0;
        job->was_restored = job->record.size > 0;
    }
    MR_EACH(link, world->links) {
        if ((*link)->is_open[AT_MASTER] && chance(world, 20))
            link_cut(world, *link);
        disconnect(world, *link);
    }
    mr_scheduler_free(master->scheduler);
    master->scheduler = NULL;
    schedule(world, below(world, chance(world, 80) ? 100 : 3000), (struct event){master_start});
}

static void count_workers(struct master *master)
{
    master->persisted.former_workers = mr_scheduler_connected_workers(master->scheduler);
}

static void join(struct world *world, struct link *link, const struct mr_registration *registration)
{
    struct mr_error error;
    if (mr_scheduler_join(world->master.scheduler, world->now, registration, link, &link->joined,
                          &error) != 0)
        link_close(world, link, AT_MASTER);
    count_workers(&world->master);
}

void master_receive(struct world *world, struct link *link, struct mr_slice frame)
{
    struct mr_scheduler *scheduler = world->master.scheduler;
    struct mr_arena arena = {0};
    struct mr_message message = unpack(world, &arena, frame);
    audit_received(world, link, message);
    if (message.type == MR_MESSAGE_REGISTER)
        join(world, link, message.body);
    else if (message.type == MR_MESSAGE_REPORT)
        mr_scheduler_report(scheduler, world->now, link->joined, message.body, &arena);
    else if (message.type == MR_MESSAGE_OFFER)
        mr_scheduler_offer(scheduler, world->now, link->joined, message.body);
    else if (message.type == MR_MESSAGE_READY)
        mr_scheduler_ready(scheduler, world->now, link->joined);
    else
        mr_scheduler_drain(scheduler, world->now, link->joined);
    mr_arena_free(&arena);
}

void master_notice_close(struct world *world, struct link *link)
{
    struct mr_worker *joined = link->joined;
    link->joined = NULL;
    if (joined == NULL)
        return;
    mr_scheduler_lose(world->master.scheduler, world->now, joined, "its connection ended");
    count_workers(&world->master);
}
