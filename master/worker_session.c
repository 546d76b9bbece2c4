#include <inttypes.h>
#include <unistd.h>

#include "common/base/log.h"
#include "master/fence.h"

void mr_session_send(void *master, void *session, enum mr_message_type type, const void *body)
{
    struct mr_connection *connection = ((struct mr_session *)session)->connection;
    struct mr_pacing *pacing = &((struct mr_master *)master)->pacing;
    if (mr_fence_withholds(session, type, body))
        return;
    pacing->bytes_in_slice += mr_connection_send(connection, type, body);
    pacing->backlog += mr_connection_backlog(connection);
}

void mr_session_disconnect(void *master, void *link)
{
    struct mr_session *session = link;
    session->worker = NULL;
    mr_connection_close(session->connection, NULL);
}

static void count_workers(struct mr_master *master)
{
    uint64_t count = mr_scheduler_connected_workers(master->scheduler);
    bool are_some_on_their_way =
        count < master->former_workers &&
        mr_master_now(master) < master->started + master->settings->worker_timeout;
    if (!master->is_stopping && !are_some_on_their_way)
        mr_journal_count_workers(master->journal, count);
}

static void warn(struct mr_session *session, const char *problem)
{
    if (problem == NULL || session->problem != NULL)
        return;
    session->problem = mr_arena_text(&session->arena, problem);
    mr_log("warning: worker %s: %s", session->registration.name, problem);
    mr_connection_send(session->connection, MR_MESSAGE_WARNING,
                       &(struct mr_refusal){MR_ERROR_NETWORK, problem});
}

static void on_probed(void *owner, const char *problem)
{
    struct mr_session *session = owner;
    session->probe = NULL;
    warn(session, problem);
}

/* The master reaches a worker on its own host at a loopback address, but no other host does. */
static void check_loopback_addresses(struct mr_master *master)
{
    struct mr_session *session;
    bool has_other_host = false;
    LIST_FOREACH(session, &master->workers, working) {
        const char *peer = mr_connection_peer(session->connection)->host;
        has_other_host |= !mr_host_is_loopback(peer) &&
                          strcmp(peer, mr_connection_local(session->connection)->host) != 0;
    }
    LIST_FOREACH(session, &master->workers, working)
        if (has_other_host && mr_host_is_loopback(session->registration.address))
            warn(session,
                 "its runs are at a loopback address, which other hosts cannot reach; give it "
                 "the master's public address, or --listen");
}

/* A quarter of the descriptors is kept for clients and files. A refused worker tries again. */
static int check_room(const struct mr_master *master, const char *name, struct mr_error *error)
{
    size_t files = (size_t)getdtablesize(), most = files - files / 4;
    if (mr_scheduler_connected_workers(master->scheduler) < most ||
        mr_scheduler_find_worker(master->scheduler, name) != NULL)
        return 0;
    return mr_fail(error, MR_ERROR_SYSTEM,
                   "the master's limit of %zu open files allows only %zu workers; raise it "
                   "(ulimit -Hn, or LimitNOFILE)",
                   files, most);
}

int mr_worker_session_start(struct mr_session *session, const struct mr_registration *registration,
                            struct mr_error *error)
{
    struct mr_master *master = session->master;
    if (check_room(master, registration->name, error) != 0 ||
        mr_scheduler_join(master->scheduler, mr_master_now(master), registration, session,
                          &session->worker, error) != 0)
        return -1;
    mr_schema_copy(&session->arena, &mr_registration_schema, registration, &session->registration);
    LIST_INSERT_HEAD(&master->workers, session, working);
    mr_connection_set_patience(session->connection, master->settings->worker_timeout);
    mr_log("worker %s joined from %s with %" PRIu64 " slots", registration->name,
           registration->address, registration->slots);
    count_workers(master);
    check_loopback_addresses(master);
    session->probe = mr_probe_start(&master->daemon->loop, master->listener.tls, registration,
                                    on_probed, session);
    return 0;
}

void mr_worker_session_serve(struct mr_session *session, struct mr_arena *arena,
                             struct mr_message message)
{
    struct mr_scheduler *scheduler = session->master->scheduler;
    uint64_t now = mr_master_now(session->master);
    if (message.type == MR_MESSAGE_REPORT)
        mr_scheduler_report(scheduler, now, session->worker, message.body, arena);
    else if (message.type == MR_MESSAGE_SAYING)
        mr_scheduler_hear(session->worker, message.body);
    else if (message.type == MR_MESSAGE_OFFER)
        mr_scheduler_offer(scheduler, now, session->worker, message.body);
    else if (message.type == MR_MESSAGE_READY)
        mr_scheduler_ready(scheduler, now, session->worker);
    else if (message.type == MR_MESSAGE_LEAVING)
        mr_scheduler_drain(scheduler, now, session->worker);
    else if (message.type != MR_MESSAGE_HEARTBEAT) /* whose arrival is all that matters */
        mr_connection_reject(session->connection, message.type);
}

void mr_worker_session_end(struct mr_session *session, const struct mr_error *why)
{
    struct mr_master *master = session->master;
    LIST_REMOVE(session, working);
    if (session->probe != NULL)
        mr_probe_cancel(session->probe);
    if (session->worker == NULL)
        return;
    mr_log("worker %s has gone: %s", session->registration.name, why->message);
    mr_scheduler_lose(master->scheduler, mr_master_now(master), session->worker, why->message);
    count_workers(master);
}

struct mr_worker_list mr_worker_sessions_list(const struct mr_master *master,
                                              struct mr_arena *arena)
{
    struct mr_worker_list list = mr_scheduler_workers(master->scheduler, arena);
    const struct mr_session *session;
    LIST_FOREACH(session, &master->workers, working)
        for (size_t i = 0; session->problem != NULL && i < list.workers.count; i++)
            if (strcmp(list.workers.items[i].name, session->registration.name) == 0)
                list.workers.items[i].problem = session->problem;
    return list;
}
