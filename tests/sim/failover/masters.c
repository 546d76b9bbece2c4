#include "tests/sim/failover/failover.h"

enum { HEARTBEATS_PER_LEASE = 5 };

static uint64_t own_clock(const struct master *master)
{
    return world.now * master->clock_speed / 1000;
}

bool mr_journal_holds_lease(const struct mr_journal *journal)
{
    return mr_lease_is_held(&journal->lease, own_clock(journal->master));
}

void require_in_office(const struct master *master, const char *deed)
{
    REQUIRE(master->shell.epoch == world.database.epoch,
            "%s %s in epoch %" PRIu64 ", when epoch %" PRIu64 " had begun", master->host.name, deed,
            master->shell.epoch, world.database.epoch);
}

static void schedule_for(struct master *master, uint64_t delay,
                         void (*handle)(const struct event *event), void *subject)
{
    schedule(delay, (struct event){handle, subject, &master->host, master->term});
}

/* ---- The scheduler's actions ---- */

static void send_order(void *master, void *link, enum mr_message_type type, const void *body)
{
    struct mr_session *session = link;
    if (mr_fence_withholds(session, type, body))
        sights[SAW_WITHHELD_ORDER]++;
    else
        mr_connection_send(session->connection, type, body);
}

static void end_session(struct mr_session *session)
{
    LIST_REMOVE(session, in_master);
    mr_arena_free(&session->waiting_arena);
    session->withheld = (mr_slices){0};
    session->worker = NULL;
}

static void disconnect(void *master, void *link)
{
    hang_up(((struct mr_session *)link)->connection, AT_MASTER);
    end_session(link);
}

static void add_write(struct master *master, enum mr_change_kind kind, uint64_t number,
                      struct mr_slice packed)
{
    *MR_PUSH(&world.arena, master->journal.gathering) =
        (struct write){{kind, number, packed}, kind != MR_CHANGE_WORKERS};
}

static void save(void *master, const struct mr_job_record *record)
{
    add_write(master, MR_CHANGE_RECORD, record->status.id,
              mr_packed(&world.arena, &mr_job_record_schema, record));
}

static void append(void *master, const struct mr_job_record *record, const struct mr_entry *entry)
{
    add_write(master, MR_CHANGE_ENTRY, record->status.id,
              mr_packed(&world.arena, &mr_entry_schema, entry));
}

static void changed(void *owner, uint64_t id)
{
    struct mr_session *session;
    LIST_FOREACH(session, &((struct master *)owner)->shell.sessions, in_master)
        session->has_news |= session->watched == id;
}

static bool has_room(void *master)
{
    return !mr_fence_bars_tasks(&((struct master *)master)->shell);
}

/* ---- A term ---- */

static void beat(const struct event *event)
{
    struct master *master = event->subject;
    if (event->stamp != master->term)
        return;
    mr_fence_announce(&master->shell);
    if (master->shell.scheduler != NULL)
        mr_scheduler_tick(master->shell.scheduler, world.now);
    schedule_for(master, LEASE / HEARTBEATS_PER_LEASE, beat, master);
}

static void stand_by(struct master *master)
{
    trace("%s stands by", master->host.name);
    master->is_up = true;
    master->journal = (struct mr_journal){master, {LEASE}};
    master->shell = (struct mr_master){.daemon = &master->daemon,
                                       .journal = &master->journal,
                                       .listener.timeout = LEASE,
                                       .clock_offset = world.now};
    schedule_for(master, 0, beat, master);
}

void master_start(const struct event *event)
{
    struct master *master = event->subject;
    master->holder = world.event_count;
    stand_by(master);
}

void master_go_down(struct master *master)
{
    while (!LIST_EMPTY(&master->shell.sessions))
        disconnect(master, LIST_FIRST(&master->shell.sessions));
    mr_scheduler_free(master->shell.scheduler);
    master->shell.scheduler = NULL;
    master->is_up = false;
    master->term++;
}

static void step_down(struct master *master)
{
    master_go_down(master);
    stand_by(master);
}

static void restore(struct mr_scheduler *scheduler, const struct stored_job *job)
{
    struct mr_job_record record;
    mr_entries entries = {0};
    struct mr_error error;
    MR_EACH(packed, job->entries)
        REQUIRE(mr_schema_unpack(&world.arena, *packed, &mr_entry_schema,
                                 MR_PUSH(&world.arena, entries), &error) == 0,
                "%s", error.message);
    REQUIRE(mr_schema_unpack(&world.arena, job->record, &mr_job_record_schema, &record, &error) ==
                    0 &&
                mr_scheduler_restore(scheduler, &record, entries, &error) == 0,
            "cannot restore a job: %s", error.message);
}

static void lead(struct master *master, const struct database *found)
{
    struct mr_scheduler_settings settings = {.epoch = found->epoch,
                                             .last_id = found->last_id,
                                             .worker_timeout = WORKER_TIMEOUT,
                                             .former_workers = found->workers};
    struct mr_scheduler_actions actions = {.owner = master,
                                           .send = send_order,
                                           .disconnect = disconnect,
                                           .save = save,
                                           .append = append,
                                           .changed = changed,
                                           .has_room = has_room,
                                           .discard = save};
    master->shell.epoch = found->epoch;
    master->shell.former_workers = found->workers;
    master->shell.scheduler = mr_scheduler_new(&settings, &actions, world.now);
    for (uint64_t id = 1; id <= found->last_id; id++)
        restore(master->shell.scheduler, &found->jobs[id]);
    mr_fence_lift(&master->shell);
}

/* ---- The journal ---- */

static void finish_write(struct master *master)
{
    struct mr_journal *journal = &master->journal;
    mr_lease_renewed(&journal->lease, journal->asked);
    mr_fence_lift(&master->shell);
    journal->changes += journal->writing.count;
    MR_EACH(write, journal->writing)
        if (write->is_answered)
            mr_scheduler_saved(master->shell.scheduler, world.now, write->change.number);
}

static void come_back(const struct event *event)
{
    const struct request *request = event->subject;
    struct master *master = request->master;
    struct mr_journal *journal = &master->journal;
    if (event->stamp != master->term)
        return;
    journal->is_on_trip = false;
    journal->is_retrying = !request->is_answered;
    if (!request->is_answered) {
        mr_lease_unanswered(&journal->lease, own_clock(master));
    } else if (request->is_refused) {
        step_down(master);
    } else if (request->epoch > 0) {
        finish_write(master);
    } else if (request->claim == MR_CLAIM_WON) {
        mr_lease_renewed(&journal->lease, journal->asked);
        lead(master, request->snapshot);
    } else {
        mr_lease_denied(&journal->lease, journal->asked, own_clock(master), request->claim);
    }
}

static bool reaches_database(const struct master *master)
{
    return world.now >= MR_MAX(world.database.away_until, master->cut_from_database_until) &&
           world.now >= master->host.cut_until;
}

/* In a storm, an answer may be lost or very late, even where the request got through. */
static void reach_database(const struct event *event)
{
    struct request *request = event->subject;
    bool is_stormy = world.now < world.storm_ends && !world.has_lone_fault;
    if (reaches_database(request->master)) {
        database_serve(request);
        request->is_answered = !is_stormy || chance(95);
    }
    schedule(below(is_stormy && chance(3) ? 2 * LEASE : world.database_delay),
             (struct event){come_back, request, &request->master->host, event->stamp});
}

static void wake(const struct event *event)
{
}

static void go_on(struct master *master)
{
    struct mr_journal *journal = &master->journal;
    uint64_t now = own_clock(master), due = journal->lease.next_contact;
    if (journal->is_on_trip)
        return;
    if (now < due && (journal->is_retrying || journal->gathering.count == 0)) {
        if (journal->timer != due)
            schedule_for(master, (due - now) * 1000 / master->clock_speed + 2, wake, master);
        journal->timer = due;
        return;
    }
    if (!journal->is_retrying) {
        journal->writing = journal->gathering;
        journal->gathering = (writes){0};
    }
    journal->is_on_trip = true;
    journal->asked = now;
    struct request *request = MR_NEW(&world.arena, struct request);
    *request = (struct request){master,           master->holder,           master->shell.epoch,
                                journal->changes, journal->lease.may_seize, journal->writing};
    schedule(below(world.database_delay),
             (struct event){reach_database, request, .stamp = master->term});
}

/* ---- Sessions ---- */

void master_accept(struct master *master, struct mr_connection *connection)
{
    connection->session = (struct mr_session){.master = &master->shell, .connection = connection};
    LIST_INSERT_HEAD(&master->shell.sessions, &connection->session, in_master);
    mr_fence_greet(&connection->session);
}

static void count_workers(struct master *master)
{
    uint64_t count = mr_scheduler_connected_workers(master->shell.scheduler);
    if (count >= master->shell.former_workers)
        add_write(master, MR_CHANGE_WORKERS, count, MR_EMPTY);
}

static void serve_request(struct mr_session *session, struct mr_message request)
{
    struct master *master = session->connection->master;
    struct mr_scheduler *scheduler = master->shell.scheduler;
    struct mr_error error;
    require_in_office(master, "served a request");
    session->connection->is_worker = request.type == MR_MESSAGE_REGISTER;
    session->has_news = true;
    int result =
        request.type == MR_MESSAGE_REGISTER
            ? mr_scheduler_join(scheduler, world.now, request.body, session, &session->worker,
                                &error)
            : mr_scheduler_submit(scheduler, world.now, request.body, &session->watched, &error);
    REQUIRE(result == 0, "%s", error.message);
    if (request.type == MR_MESSAGE_REGISTER)
        count_workers(master);
}

static void serve_worker(struct mr_session *session, struct mr_message message)
{
    struct mr_scheduler *scheduler = session->master->scheduler;
    if (message.type == MR_MESSAGE_REPORT)
        mr_scheduler_report(scheduler, world.now, session->worker, message.body, NULL);
    else if (message.type == MR_MESSAGE_OFFER)
        mr_scheduler_offer(scheduler, world.now, session->worker, message.body);
    else
        mr_scheduler_ready(scheduler, world.now, session->worker);
}

static void on_frame(void *owner, struct mr_slice frame)
{
    struct mr_session *session = owner;
    struct mr_message message = unpack(frame);
    if (message.type == MR_MESSAGE_LEADERSHIP) {
        uint64_t epoch = session->master->epoch;
        if (epoch > 0 && ((struct mr_leadership *)message.body)->epoch > epoch) {
            sights[SAW_TOLD_BY_PEER]++;
            step_down(session->connection->master);
        }
    } else if (session->worker != NULL) {
        serve_worker(session, message);
    } else if (mr_fence_postpones(session, message, frame)) {
        sights[SAW_POSTPONED_REQUEST]++;
    } else {
        serve_request(session, message);
    }
}

const struct mr_connection_handlers mr_session_handlers = {.frame = on_frame};

void master_receive(struct mr_connection *connection, struct mr_slice frame)
{
    on_frame(&connection->session, frame);
}

void master_notice_close(struct mr_connection *connection)
{
    struct mr_worker *worker = connection->session.worker;
    end_session(&connection->session);
    if (worker != NULL)
        mr_scheduler_lose(connection->master->shell.scheduler, world.now, worker, "it hung up");
}

/* A status is not fenced, since it shows only what the journal has. */
static void update_watchers(struct mr_master *shell)
{
    struct mr_session *session;
    struct mr_status status;
    LIST_FOREACH(session, &shell->sessions, in_master) {
        if (session->watched != 0 && session->has_news &&
            mr_scheduler_status(shell->scheduler, &world.arena, session->watched, &status))
            mr_connection_send(session->connection, MR_MESSAGE_STATUS, &status);
        session->has_news = false;
    }
}

void master_settle(struct master *master)
{
    if (mr_master_leads(&master->shell))
        require_in_office(master, "held its lease");
    if (!master->is_up || master->host.frozen_until > world.now)
        return;
    update_watchers(&master->shell);
    go_on(master);
}
