#include "master/session.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/log.h"
#include "master/fence.h"
#include "master/removal.h"
#include "master/unpacker.h"
#include "master/web/web.h"
#include "proto/spool.h"

enum { UPDATE_INTERVAL_MS = 100 };

void *mr_session_admit(void *master, struct mr_connection *connection)
{
    struct mr_session *session = mr_allocate(1, sizeof *session);
    *session = (struct mr_session){master, connection};
    LIST_INSERT_HEAD(&session->master->sessions, session, in_master);
    mr_fence_greet(session);
    return session;
}

static void release(struct mr_session *session, bool is_taken)
{
    struct mr_master *master = session->master;
    if (session->held != 0)
        mr_scheduler_release(master->scheduler, mr_master_now(master), session->held, is_taken);
    session->held = 0;
}

static void watch(struct mr_session *session, uint64_t id)
{
    if (session->watched != 0)
        LIST_REMOVE(session, watching);
    if (id != 0)
        LIST_INSERT_HEAD(&session->master->watchers, session, watching);
    session->watched = id;
    session->has_news = true;
    session->next_update = 0;
}

/* In place of the job that it held, and may have watched. 0 is none. */
static void hold(struct mr_session *session, uint64_t id)
{
    if (id != 0)
        mr_scheduler_hold(session->master->scheduler, id);
    watch(session, 0);
    release(session, false);
    session->held = id;
}

void mr_sessions_mark_changed(void *master, uint64_t id)
{
    struct mr_session *session;
    LIST_FOREACH(session, &((struct mr_master *)master)->watchers, watching)
        session->has_news |= session->watched == id;
}

/* Any other job has only its outcome to give. */
static bool has_result_to_take(const struct mr_master *master, uint64_t id)
{
    const struct mr_job_record *record = mr_scheduler_record(master->scheduler, id);
    return record->status.state == MR_JOB_SUCCEEDED && mr_has_spooled_output(record);
}

static void send_status(struct mr_session *session)
{
    struct mr_arena arena = {0};
    struct mr_status status;
    if (mr_scheduler_status(session->master->scheduler, &arena, session->watched, &status))
        mr_connection_send(session->connection, MR_MESSAGE_STATUS, &status);
    mr_arena_free(&arena);
}

/* An answer is told at once; progress only now and then, and only to a client that keeps up. */
static void update_watcher(struct mr_session *session, uint64_t now)
{
    uint64_t id = session->watched;
    enum mr_message_type request = session->request;
    struct mr_job_news news = mr_scheduler_news(session->master->scheduler, id);
    bool is_order = request == MR_MESSAGE_PRIORITY || request == MR_MESSAGE_REMOVE;
    if (!news.is_saved || (is_order && !news.has_saved_orders)) {
        session->has_news = false;
    } else if (news.has_ended || (request != MR_MESSAGE_WATCH && request != MR_MESSAGE_CANCEL)) {
        send_status(session);
        watch(session, 0);
        if (request == MR_MESSAGE_WATCH && !has_result_to_take(session->master, id))
            release(session, true);
    } else if (now >= session->next_update) {
        session->has_news = mr_connection_backlog(session->connection) > 0;
        session->next_update = now + UPDATE_INTERVAL_MS;
        if (!session->has_news)
            send_status(session);
    }
}

uint64_t mr_sessions_update_watchers(struct mr_master *master)
{
    uint64_t next_update = UINT64_MAX;
    for (struct mr_session *session = LIST_FIRST(&master->watchers), *next; session != NULL;
         session = next) {
        next = LIST_NEXT(session, watching);
        if (session->has_news)
            update_watcher(session, mr_master_now(master));
        if (session->has_news && session->watched != 0)
            next_update = MR_MIN(next_update, session->next_update);
    }
    return next_update;
}

static int check_subject(const struct mr_master *master, struct mr_message message,
                         struct mr_error *error)
{
    const struct mr_subject *subject = message.body;
    uint64_t id = subject->id;
    if (subject->name[0] != '\0' &&
        mr_scheduler_standing(master->scheduler, subject->name) == MR_JOB_UNKNOWN)
        return mr_fail(error, MR_ERROR_SYSTEM,
                       "the master no longer knows this job: it has restarted without its journal");
    if (!mr_scheduler_shows(master->scheduler, id))
        return mr_fail(error, MR_ERROR_USAGE,
                       "there is no job %" PRIu64
                       ", or it was removed; the master remembers the last %d that ended, "
                       "and for %d days those that nobody has waited for",
                       id, MR_HISTORY_JOBS, MR_UNTAKEN_DAYS);
    if (message.type == MR_MESSAGE_WATCH && has_result_to_take(master, id) &&
        mr_scheduler_record(master->scheduler, id)->fate == MR_FATE_DROPPED)
        return mr_fail(error, MR_ERROR_INPUT,
                       "job %" PRIu64 " succeeded, but its result is gone: nobody took it within "
                       "%d days, or newer ones needed the room (the master's --spool-size); "
                       "submit it again",
                       id, MR_UNTAKEN_DAYS);
    return 0;
}

static int obey(struct mr_master *master, struct mr_message message, struct mr_error *error)
{
    const struct mr_subject *subject = message.body;
    uint64_t now = mr_master_now(master);
    if (message.type == MR_MESSAGE_PRIORITY)
        return mr_scheduler_set_priority(master->scheduler, now, subject->id, subject->priority,
                                         error);
    if (message.type == MR_MESSAGE_REMOVE)
        return mr_scheduler_remove(master->scheduler, now, subject->id, error);
    if (message.type == MR_MESSAGE_CANCEL)
        mr_scheduler_cancel(master->scheduler, now, subject->id);
    return 0;
}

static int serve_job_request(struct mr_session *session, struct mr_arena *arena,
                             struct mr_message message, struct mr_error *error)
{
    uint64_t id = ((const struct mr_subject *)message.body)->id;
    struct mr_log_lines log;
    if (check_subject(session->master, message, error) != 0)
        return -1;
    hold(session, id);
    if (message.type == MR_MESSAGE_ASK_LOG &&
        mr_scheduler_log(session->master->scheduler, arena, id, &log.lines)) {
        mr_connection_send(session->connection, MR_MESSAGE_LOG, &log);
    } else if (message.type == MR_MESSAGE_DISCARD) {
        release(session, true);
        mr_connection_send(session->connection, MR_MESSAGE_DONE, NULL);
    } else if (obey(session->master, message, error) == 0) {
        session->request = message.type;
        watch(session, id);
    } else {
        return -1;
    }
    return 0;
}

static int submit(struct mr_session *session, const struct mr_submission *submission,
                  struct mr_error *error)
{
    uint64_t id;
    if (mr_scheduler_submit(session->master->scheduler, mr_master_now(session->master), submission,
                            &id, error) != 0)
        return -1;
    hold(session, id);
    session->request = MR_MESSAGE_SUBMIT;
    watch(session, id);
    return 0;
}

static int drain(struct mr_session *session, const char *name, struct mr_error *error)
{
    struct mr_master *master = session->master;
    struct mr_worker *worker = mr_scheduler_find_worker(master->scheduler, name);
    if (worker == NULL)
        return mr_fail(error, MR_ERROR_USAGE, "no worker named %s is connected",
                       MR_SHOW(mr_slice_of(name)));
    const struct mr_session *other;
    LIST_FOREACH(other, &master->workers, working)
        if (other->worker == worker)
            mr_connection_send(other->connection, MR_MESSAGE_LEAVING, NULL);
    mr_scheduler_drain(master->scheduler, mr_master_now(master), worker);
    mr_connection_send(session->connection, MR_MESSAGE_DONE, NULL);
    return 0;
}

static int locate_page(struct mr_session *session, struct mr_error *error)
{
    struct mr_page page;
    if (mr_web_locate(session->master->web, &page, error) != 0)
        return -1;
    mr_connection_send(session->connection, MR_MESSAGE_PAGE, &page);
    return 0;
}

/* An upload whose job was never submitted goes with its connection. */
static void free_session(struct mr_session *session)
{
    struct mr_master *master = session->master;
    if (session->uploaded_for != NULL &&
        mr_scheduler_standing(master->scheduler, session->uploaded_for) != MR_JOB_LIVE)
        mr_remove_upload(master, session->uploaded_for);
    mr_arena_free(&session->waiting_arena);
    mr_arena_free(&session->arena);
    free(session);
}

static void on_spooled(void *owner, const struct mr_spool_reply *reply,
                       const struct mr_error *error)
{
    struct mr_session *session = owner;
    session->is_spooling = false;
    if (session->connection == NULL)
        free_session(session);
    else if (reply != NULL)
        mr_connection_send(session->connection, MR_MESSAGE_SPOOLED, reply);
    else
        mr_connection_refuse(session->connection, error);
}

/* The ended job whose result the request reads, or 0. Before the end the reader is the job's own
 * commit, whose connection stays open. */
static uint64_t job_read_by(const struct mr_master *master, struct mr_arena *arena,
                            const struct mr_spool_request *request)
{
    struct mr_slice path = mr_slice_of(request->file.path);
    if (!mr_slice_skip(&path, MR_SPOOL_SCHEME) || strcspn(path.data, "/") != MR_UID_SIZE)
        return 0;
    uint64_t id = mr_scheduler_keeper(master->scheduler,
                                      mr_arena_format(arena, "%.*s", MR_UID_SIZE, path.data));
    return id != 0 && mr_scheduler_news(master->scheduler, id).has_ended ? id : 0;
}

static int spool(struct mr_session *session, struct mr_arena *arena,
                 struct mr_spool_request *request, struct mr_error *error)
{
    if (session->is_spooling)
        return mr_fail(error, MR_ERROR_USAGE, "the spool takes one request at a time");
    if (request->operation == MR_SPOOL_PUT && session->uploaded_for == NULL &&
        mr_uid_is_valid(request->destination.job))
        session->uploaded_for = mr_arena_text(&session->arena, request->destination.job);
    hold(session, job_read_by(session->master, arena, request));
    session->is_spooling = true;
    mr_spool_serve(&session->master->spool, *arena, request, on_spooled, session);
    *arena = (struct mr_arena){0};
    return 0;
}

static int serve_client(struct mr_session *session, struct mr_arena *arena,
                        struct mr_message message, struct mr_error *error)
{
    const struct mr_scheduler *scheduler = session->master->scheduler;
    switch (message.type) {
    case MR_MESSAGE_REGISTER:
        return mr_worker_session_start(session, message.body, error);
    case MR_MESSAGE_SUBMIT:
        return submit(session, message.body, error);
    case MR_MESSAGE_QUERY:
    case MR_MESSAGE_WATCH:
    case MR_MESSAGE_CANCEL:
    case MR_MESSAGE_DISCARD:
    case MR_MESSAGE_PRIORITY:
    case MR_MESSAGE_REMOVE:
    case MR_MESSAGE_ASK_LOG:
        return serve_job_request(session, arena, message, error);
    case MR_MESSAGE_DRAIN:
        return drain(session, ((const struct mr_subject *)message.body)->name, error);
    case MR_MESSAGE_SPOOL:
        return spool(session, arena, message.body, error);
    case MR_MESSAGE_ASK_PAGE:
        return locate_page(session, error);
    case MR_MESSAGE_ASK_JOBS:
        mr_connection_send(session->connection, MR_MESSAGE_JOBS,
                           (struct mr_job_list[]){mr_scheduler_jobs(
                               scheduler, arena, message.body, mr_master_now(session->master))});
        return 0;
    case MR_MESSAGE_ASK_WORKERS:
        mr_connection_send(
            session->connection, MR_MESSAGE_WORKERS,
            (struct mr_worker_list[]){mr_worker_sessions_list(session->master, arena)});
        return 0;
    default:
        mr_connection_reject(session->connection, message.type);
        return 0;
    }
}

static void hang_up_on(struct mr_session *session, const struct mr_error *why)
{
    mr_log("%s: %s", mr_address_text(mr_connection_peer(session->connection)).text, why->message);
    mr_connection_close(session->connection, why);
}

static void hear_of_leader(struct mr_session *session, const struct mr_leadership *leadership)
{
    mr_journal_hear_of(session->master->journal, leadership->epoch);
}

static void on_worker_message(void *owner, struct mr_arena *arena, const struct mr_message *message,
                              const struct mr_error *error)
{
    struct mr_session *session = owner;
    if (session->worker == NULL || session->master->is_stopping)
        return; /* since the frame came */
    if (message == NULL)
        hang_up_on(session, error);
    else if (message->type == MR_MESSAGE_LEADERSHIP)
        hear_of_leader(session, message->body);
    else
        mr_worker_session_serve(session, arena, *message);
}

static void on_client_frame(struct mr_session *session, struct mr_slice frame)
{
    struct mr_arena arena = {0};
    struct mr_message message;
    struct mr_error error;
    if (mr_message_unpack(&arena, frame, &message, &error) != 0)
        hang_up_on(session, &error);
    else if (message.type == MR_MESSAGE_LEADERSHIP)
        hear_of_leader(session, message.body);
    else if (!mr_fence_postpones(session, message, frame) &&
             serve_client(session, &arena, message, &error) != 0)
        mr_connection_refuse(session->connection, &error);
    mr_arena_free(&arena);
}

static void on_frame(void *owner, struct mr_slice frame)
{
    struct mr_session *session = owner;
    if (session->registration.name != NULL)
        mr_unpacker_add(&session->unpacker, &session->master->daemon->loop, frame,
                        on_worker_message, session);
    else
        on_client_frame(session, frame);
}

static void on_closed(void *owner, const struct mr_error *why)
{
    struct mr_session *session = owner;
    LIST_REMOVE(session, in_master);
    hold(session, 0);
    mr_unpacker_abandon(session->unpacker);
    if (session->registration.name != NULL)
        mr_worker_session_end(session, why);
    session->connection = NULL;
    if (!session->is_spooling)
        free_session(session);
}

const struct mr_connection_handlers mr_session_handlers = {NULL, on_frame, NULL, on_closed};
