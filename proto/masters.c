#include "proto/masters.h"

#include <stdlib.h>

enum { FIRST_RETRY_MS = 10, LONGEST_RETRY_MS = 500 };

struct mr_master_link {
    struct mr_masters *masters;
    const struct mr_address *address;
    struct mr_connection *connection;
    uv_timer_t timer; /* for the next try */
    uint64_t retry_ms;
    bool has_answered; /* on this connection */
    struct mr_leadership leadership;
    struct mr_error trouble; /* why it does not lead; empty until it has been tried */
};

#define EACH_LINK(link, masters)                                                                   \
    for (struct mr_master_link * (link) = (masters)->links;                                        \
         (link) < (masters)->links + (masters)->addresses.count; (link)++)

/* A master with a journal of its own has no rival, and its epochs are not compared. */
static bool is_sole(const struct mr_master_link *link)
{
    return mr_connection_peer_timeout(link->connection) == 0;
}

static bool will_do(const struct mr_master_link *link)
{
    struct mr_leadership leadership = link->leadership;
    if (link->masters->accepts_doubt && leadership.role == MR_ROLE_IN_DOUBT)
        leadership.role = MR_ROLE_LEADER;
    return link->has_answered &&
           (is_sole(link) || mr_leadership_is_followed(leadership, link->masters->highest_epoch));
}

static void tell_of_no_leader(struct mr_masters *masters)
{
    struct mr_error why = {MR_ERROR_REFUSED};
    uint64_t timeout = 0;
    EACH_LINK(link, masters)
    {
        if (link->trouble.message[0] == '\0')
            return;
        if (masters->addresses.count > 1)
            mr_error_append(&why, "%s%s: ", link > masters->links ? "; " : "",
                            mr_address_text(link->address).text);
        mr_error_append(&why, "%s", link->trouble.message);
        why.kind = link->trouble.kind == MR_ERROR_REFUSED ? why.kind : MR_ERROR_NETWORK;
        if (link->has_answered)
            timeout = MR_MAX(timeout, mr_connection_peer_timeout(link->connection));
    }
    masters->handlers->leaderless(masters->owner, &why, timeout);
}

static void choose(struct mr_masters *masters)
{
    if (masters->leader != NULL || masters->is_closing)
        return;
    EACH_LINK(link, masters)
    {
        if (will_do(link)) {
            masters->leader = link;
            masters->latest_address = link->address;
            masters->handlers->ready(masters->owner, link->connection);
            return;
        }
    }
    tell_of_no_leader(masters);
}

/* A master that has been replaced may not reach its database, so it learns of that from us. */
static void leave_outdated(struct mr_masters *masters)
{
    struct mr_leadership latest = {MR_ROLE_LEADER, masters->highest_epoch};
    EACH_LINK(link, masters)
    {
        if (!link->has_answered || !mr_leadership_is_outdated(link->leadership, latest.epoch))
            continue;
        mr_error_set(&link->trouble, MR_ERROR_NETWORK, "another master has taken over");
        if (link == masters->leader)
            mr_connection_close(link->connection, &link->trouble);
        else
            mr_connection_send(link->connection, MR_MESSAGE_LEADERSHIP, &latest);
    }
}

static void hear(struct mr_master_link *link, struct mr_leadership leadership)
{
    struct mr_masters *masters = link->masters;
    link->has_answered = true;
    link->leadership = leadership;
    mr_error_set(&link->trouble, MR_ERROR_NETWORK, "%s",
                 leadership.role == MR_ROLE_STANDBY ? "it stands by"
                                                    : "it cannot reach its database");
    masters->highest_epoch = MR_MAX(masters->highest_epoch, leadership.epoch);
    leave_outdated(masters);
    choose(masters);
}

static void on_ready(void *owner)
{
    struct mr_master_link *link = owner;
    link->has_answered = is_sole(link);
    if (link->has_answered)
        choose(link->masters);
}

static void take_leadership(struct mr_master_link *link, struct mr_slice frame)
{
    struct mr_arena arena = {0};
    struct mr_message message;
    struct mr_error why;
    if (mr_message_unpack(&arena, frame, &message, &why) != 0)
        mr_connection_close(link->connection, &why);
    else
        hear(link, *(struct mr_leadership *)message.body);
    mr_arena_free(&arena);
}

static bool is_of_type(struct mr_slice frame, enum mr_message_type type)
{
    return mr_slice_equal(mr_schema_label(frame), mr_slice_of(mr_message_label(type)));
}

static void on_frame(void *owner, struct mr_slice frame)
{
    struct mr_master_link *link = owner;
    if (is_of_type(frame, MR_MESSAGE_LEADERSHIP)) {
        take_leadership(link, frame);
    } else if (link == link->masters->leader) {
        if (link->retry_ms > FIRST_RETRY_MS && !is_of_type(frame, MR_MESSAGE_REFUSAL))
            link->retry_ms = FIRST_RETRY_MS;
        link->masters->handlers->frame(link->masters->owner, frame);
    }
}

static void count_closed_handle(struct mr_masters *masters)
{
    if (--masters->open_handles > 0)
        return;
    free(masters->links);
    masters->links = NULL;
}

static void on_timer(uv_timer_t *timer);

static void retry_later(struct mr_master_link *link)
{
    (void)uv_timer_start(&link->timer, on_timer, link->retry_ms, 0); /* fails only when closing */
    link->retry_ms = MR_MIN(2 * link->retry_ms, LONGEST_RETRY_MS);
}

static void on_closed(void *owner, const struct mr_error *why)
{
    struct mr_master_link *link = owner;
    struct mr_masters *masters = link->masters;
    link->connection = NULL;
    link->has_answered = false;
    link->leadership = (struct mr_leadership){0};
    link->trouble = *why;
    retry_later(link);
    if (link == masters->leader) {
        masters->leader = NULL;
        masters->handlers->closed(masters->owner, why);
    }
    choose(masters);
    count_closed_handle(masters);
}

static void dial(struct mr_master_link *link)
{
    static const struct mr_connection_handlers handlers = {on_ready, on_frame, NULL, on_closed};
    link->masters->open_handles++;
    link->connection = mr_connection_new(link->masters->loop, &handlers, link);
    mr_connection_dial(link->connection, link->address, link->masters->tls);
}

static void on_timer(uv_timer_t *timer)
{
    dial(timer->data);
}

void mr_masters_open(struct mr_masters *masters)
{
    masters->is_closing = false;
    masters->open_handles = masters->addresses.count;
    masters->links = mr_allocate(masters->addresses.count, sizeof *masters->links);
    EACH_LINK(link, masters)
    {
        link->masters = masters;
        link->address = &masters->addresses.items[link - masters->links];
        link->retry_ms = FIRST_RETRY_MS;
        (void)uv_timer_init(masters->loop, &link->timer); /* cannot fail */
        link->timer.data = link;
        dial(link);
    }
}

static void on_timer_closed(uv_handle_t *timer)
{
    count_closed_handle(((struct mr_master_link *)timer->data)->masters);
}

void mr_masters_close(struct mr_masters *masters)
{
    if (masters->is_closing || mr_masters_is_closed(masters))
        return;
    masters->is_closing = true;
    EACH_LINK(link, masters)
    {
        uv_close((uv_handle_t *)&link->timer, on_timer_closed);
        if (link->connection != NULL)
            mr_connection_close(link->connection, NULL);
    }
}

bool mr_masters_is_closed(const struct mr_masters *masters)
{
    return masters->links == NULL;
}

bool mr_masters_is_in_doubt(const struct mr_masters *masters)
{
    return masters->leader != NULL && masters->leader->leadership.role == MR_ROLE_IN_DOUBT;
}
