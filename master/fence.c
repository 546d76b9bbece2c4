#include "master/fence.h"

#include "common/base/log.h"

static struct mr_leadership leadership_of(const struct mr_master *master)
{
    if (master->scheduler == NULL)
        return (struct mr_leadership){MR_ROLE_STANDBY};
    return (struct mr_leadership){mr_master_leads(master) ? MR_ROLE_LEADER : MR_ROLE_IN_DOUBT,
                                  master->epoch};
}

void mr_fence_greet(struct mr_session *session)
{
    struct mr_master *master = session->master;
    struct mr_leadership leadership = leadership_of(master);
    if (master->listener.timeout == 0)
        return;
    master->is_fenced |= leadership.role != MR_ROLE_LEADER;
    mr_connection_send(session->connection, MR_MESSAGE_LEADERSHIP, &leadership);
}

static void greet_all(struct mr_master *master, bool even_if_unread)
{
    struct mr_session *session;
    LIST_FOREACH(session, &master->sessions, in_master)
        if (even_if_unread || mr_connection_backlog(session->connection) == 0)
            mr_fence_greet(session);
}

void mr_fence_announce(struct mr_master *master)
{
    if (leadership_of(master).role == MR_ROLE_IN_DOUBT && !master->has_logged_doubt) {
        mr_log("the lease has run out; tasks go on, but none starts and no client is answered");
        master->has_logged_doubt = master->is_fenced = true;
    }
    greet_all(master, false);
}

bool mr_fence_bars_tasks(struct mr_master *master)
{
    bool leads = mr_master_leads(master);
    master->is_fenced |= !leads;
    return !leads;
}

/* Once one message waits, all do, so that they keep their order. */
bool mr_fence_withholds(struct mr_session *session, enum mr_message_type type, const void *body)
{
    if (session->withheld.count == 0 && mr_master_leads(session->master))
        return false;
    struct mr_buffer *frame = mr_buffer_new(&session->waiting_arena);
    mr_message_pack(type, body, frame);
    *MR_PUSH(&session->waiting_arena, session->withheld) = mr_buffer_slice(frame);
    session->master->is_fenced = true;
    return true;
}

/* Running tasks go on with their files. What they write is private to their attempts. */
static bool needs_no_lease(const struct mr_master *master, struct mr_message request)
{
    if (request.type != MR_MESSAGE_SPOOL || master->scheduler == NULL)
        return false;
    enum mr_spool_operation operation = ((struct mr_spool_request *)request.body)->operation;
    return operation == MR_SPOOL_LIST || operation == MR_SPOOL_READ || operation == MR_SPOOL_APPEND;
}

/* A client that asks again without an answer, as to cancel, wants only the later one. */
bool mr_fence_postpones(struct mr_session *session, struct mr_message request,
                        struct mr_slice frame)
{
    if (mr_master_leads(session->master) || needs_no_lease(session->master, request))
        return false;
    mr_arena_free(&session->waiting_arena);
    session->postponed =
        (struct mr_slice){mr_arena_copy(&session->waiting_arena, frame), frame.size};
    session->master->is_fenced = true;
    return true;
}

static void catch_up(struct mr_session *session)
{
    struct mr_arena arena = session->waiting_arena;
    struct mr_slice request = session->postponed;
    MR_EACH(frame, session->withheld)
        mr_connection_send_frame(session->connection, *frame);
    session->waiting_arena = (struct mr_arena){0};
    session->withheld = (mr_slices){0};
    session->postponed = (struct mr_slice){0};
    if (request.size > 0)
        mr_session_handlers.frame(session, request);
    mr_arena_free(&arena);
}

void mr_fence_lift(struct mr_master *master)
{
    struct mr_session *session;
    if (!master->is_fenced || master->is_stopping || !mr_master_leads(master))
        return;
    if (master->has_logged_doubt)
        mr_log("the lease is renewed");
    master->is_fenced = master->has_logged_doubt = false;
    greet_all(master, true);
    LIST_FOREACH(session, &master->sessions, in_master)
        catch_up(session);
    mr_scheduler_tick(master->scheduler, mr_master_now(master));
}
