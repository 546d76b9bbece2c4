#include "proto/client.h"

static void on_ready(void *owner)
{
    ((struct mr_client *)owner)->is_ready = true;
}

static void on_frame(void *owner, struct mr_slice frame)
{
    struct mr_client *client = owner;
    uint64_t size = frame.size;
    mr_buffer_append(&client->frames, (struct mr_slice){(char *)&size, sizeof size});
    mr_buffer_append(&client->frames, frame);
}

static void on_closed(void *owner, const struct mr_error *why)
{
    struct mr_client *client = owner;
    client->connection = NULL;
    client->is_ready = false;
    client->why_closed = *why;
}

static const struct mr_connection_handlers handlers = {on_ready, on_frame, NULL, on_closed};

static void on_leader(void *owner, struct mr_connection *leader)
{
    struct mr_client *client = owner;
    client->connection = leader;
    client->is_ready = true;
}

/* The next leader knows nothing of our request, so the caller must see the connection end. */
static void on_leader_closed(void *owner, const struct mr_error *why)
{
    mr_masters_close(&((struct mr_client *)owner)->masters);
    on_closed(owner, why);
}

static void on_leaderless(void *owner, const struct mr_error *why, uint64_t timeout)
{
    struct mr_client *client = owner;
    client->why_closed = *why;
    client->has_given_up = uv_now(&client->loop) >=
                           client->search_began + MR_MIN(2 * timeout, MR_RECONNECT_PATIENCE_MS);
}

void mr_client_hang_up(struct mr_client *client)
{
    if (client->connection != NULL)
        mr_connection_close(client->connection, NULL);
    mr_masters_close(&client->masters);
    while (client->connection != NULL || !mr_masters_is_closed(&client->masters))
        uv_run(&client->loop, UV_RUN_NOWAIT);
    client->frames.size = client->taken = 0;
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void release(void *object)
{
    struct mr_client *client = object;
    mr_client_hang_up(client);
    uv_walk(&client->loop, close_handle, NULL);
    uv_run(&client->loop, UV_RUN_DEFAULT);
    (void)uv_loop_close(&client->loop); /* nothing is left that could make it busy */
    mr_buffer_free(&client->frames);
}

int mr_client_new(struct mr_arena *arena, struct mr_client **client, struct mr_error *error)
{
    *client = MR_NEW(arena, struct mr_client);
    int status = uv_loop_init(&(*client)->loop);
    if (status != 0)
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot start an event loop: %s",
                       uv_strerror(status));
    mr_arena_defer(arena, release, *client);
    return 0;
}

static int check_open(const struct mr_client *client, struct mr_error *error)
{
    if (client->connection == NULL)
        *error = client->why_closed;
    return client->connection != NULL ? 0 : -1;
}

int mr_client_dial(struct mr_client *client, const struct mr_address *address,
                   struct mr_tls_context *tls, struct mr_error *error)
{
    mr_client_hang_up(client);
    uv_update_time(&client->loop);
    client->connection = mr_connection_new(&client->loop, &handlers, client);
    mr_connection_dial(client->connection, address, tls);
    if (client->patience > 0)
        mr_connection_set_patience(client->connection, client->patience);
    while (client->connection != NULL && !client->is_ready)
        uv_run(&client->loop, UV_RUN_ONCE);
    return check_open(client, error);
}

int mr_client_dial_leader(struct mr_client *client, mr_addresses addresses, bool accepts_doubt,
                          struct mr_tls_context *tls, struct mr_error *error)
{
    static const struct mr_masters_handlers of_masters = {on_leader, on_frame, on_leader_closed,
                                                          on_leaderless};
    struct mr_masters *masters = &client->masters;
    mr_client_hang_up(client);
    uv_update_time(&client->loop);
    *masters = (struct mr_masters){
        &client->loop, tls, addresses, accepts_doubt, &of_masters, client, masters->highest_epoch};
    client->search_began = uv_now(&client->loop);
    client->doubt_began = 0;
    client->has_given_up = false;
    mr_error_set(&client->why_closed, MR_ERROR_NETWORK, "interrupted");
    mr_masters_open(masters);
    while (client->connection == NULL && !masters->is_closing && !client->has_given_up &&
           !client->is_interrupted)
        uv_run(&client->loop, UV_RUN_ONCE);
    if (client->connection == NULL)
        mr_client_hang_up(client);
    return check_open(client, error);
}

void mr_client_adopt(struct mr_client *client, int descriptor)
{
    client->connection = mr_connection_new(&client->loop, &handlers, client);
    mr_connection_adopt(client->connection, descriptor);
}

int mr_client_send(struct mr_client *client, enum mr_message_type type, const void *body,
                   struct mr_error *error)
{
    if (check_open(client, error) != 0)
        return -1;
    mr_connection_send(client->connection, type, body);
    uv_run(&client->loop, UV_RUN_NOWAIT);
    while (client->connection != NULL && mr_connection_backlog(client->connection) > 0 &&
           !client->is_interrupted)
        uv_run(&client->loop, UV_RUN_ONCE);
    return client->frames.size > 0 ? 0 : check_open(client, error);
}

/* The connection is kept meanwhile, since an upload and a request that waits would go with it. */
static bool has_doubted_too_long(struct mr_client *client)
{
    if (client->on_doubt == NULL || !mr_masters_is_in_doubt(&client->masters)) {
        client->doubt_began = 0;
        return false;
    }
    if (client->doubt_began == 0) {
        client->doubt_began = uv_now(&client->loop);
        client->on_doubt();
    }
    return uv_now(&client->loop) - client->doubt_began >= MR_RECONNECT_PATIENCE_MS;
}

static int wait_for_frame(struct mr_client *client, struct mr_slice *frame, struct mr_error *error)
{
    if (client->taken == client->frames.size)
        client->frames.size = client->taken = 0;
    uv_update_time(&client->loop);
    if (client->connection != NULL)
        mr_connection_set_patience(client->connection, client->patience);
    bool is_overdue = false;
    while (client->frames.size == 0 && client->connection != NULL && !client->is_interrupted &&
           !is_overdue) {
        uv_run(&client->loop, UV_RUN_ONCE);
        is_overdue = has_doubted_too_long(client);
    }
    if (client->connection != NULL)
        mr_connection_set_patience(client->connection, 0);
    if (client->frames.size == 0 && is_overdue)
        return mr_fail(error, MR_ERROR_REFUSED, "the master has not reached its database for %d s",
                       MR_RECONNECT_PATIENCE_MS / 1000);
    if (client->frames.size == 0)
        return check_open(client, error) != 0 ? -1 : mr_fail(error, MR_ERROR_SYSTEM, "interrupted");
    const char *at = client->frames.data + client->taken;
    *frame = (struct mr_slice){at + sizeof(uint64_t), mr_load64(at)};
    client->taken += sizeof(uint64_t) + frame->size;
    return 0;
}

int mr_client_receive(struct mr_client *client, struct mr_arena *arena, enum mr_message_type type,
                      void **body, struct mr_error *error)
{
    struct mr_slice frame;
    struct mr_message message;
    if (wait_for_frame(client, &frame, error) != 0 ||
        mr_message_unpack(arena, frame, &message, error) != 0)
        return -1;
    const struct mr_refusal *refusal = *body = message.body;
    if (message.type == MR_MESSAGE_REFUSAL)
        return mr_fail(error, refusal->kind, "%s", refusal->text);
    if (message.type != type)
        return mr_fail(error, MR_ERROR_NETWORK, "the message `%s` was not expected",
                       mr_message_label(message.type));
    return 0;
}

int mr_client_call(struct mr_client *client, struct mr_arena *arena, struct mr_message request,
                   enum mr_message_type reply_type, void **reply, struct mr_error *error)
{
    if (mr_client_send(client, request.type, request.body, error) != 0)
        return -1;
    return mr_client_receive(client, arena, reply_type, reply, error);
}
