#include "proto/connection.h"

#include <inttypes.h>
#include <netinet/tcp.h>
#include <stdlib.h>

#include "proto/dialer.h"

enum {
    HEADER_SIZE = 4,
    HANDSHAKE_PATIENCE_MS = 10000,
    LAST_CHANCE_MS = 100,
    KEEPALIVE_SECONDS = 10,
    UNACKNOWLEDGED_MS = 30000,
};
#define READ_BYTES (64 * MR_KIB)
#define BACKLOG_THAT_PAUSES (2 * MR_MIB)
#define IDLE_BUFFER_MAX (2 * MR_MIB)

struct mr_connection {
    const struct mr_connection_handlers *handlers;
    void *owner;
    uv_timer_t timer;
    struct mr_dialer *dialer;
    uv_stream_t *stream;
    struct mr_tls *tls;
    struct mr_buffer received;
    struct mr_address peer, local;
    uint64_t patience, timeout, peer_timeout;
    bool is_server, has_said_hello, is_ready, is_paused, is_on_last_chance, is_closing;
    int open_handles;
    struct mr_error why;
};

struct write {
    uv_write_t request;
    struct mr_buffer bytes;
};

static void on_handle_closed(uv_handle_t *handle)
{
    struct mr_connection *connection = handle->data;
    if (handle != (uv_handle_t *)&connection->timer)
        free(handle);
    if (--connection->open_handles > 0)
        return;
    connection->handlers->closed(connection->owner, &connection->why);
    mr_tls_free(connection->tls);
    mr_buffer_free(&connection->received);
    free(connection);
}

void mr_connection_close(struct mr_connection *connection, const struct mr_error *why)
{
    if (connection->is_closing)
        return;
    connection->is_closing = true;
    connection->why = why != NULL ? *why : (struct mr_error){MR_ERROR_NETWORK, "closed"};
    if (connection->dialer != NULL)
        mr_dialer_cancel(connection->dialer);
    connection->open_handles = 1 + (connection->stream != NULL);
    uv_close((uv_handle_t *)&connection->timer, on_handle_closed);
    if (connection->stream != NULL)
        uv_close((uv_handle_t *)connection->stream, on_handle_closed);
    connection->stream = NULL;
}

/* Closes the connection if libuv's `status` is an error, and says whether it is still open. */
static bool survives(struct mr_connection *connection, int status)
{
    if (status < 0) {
        struct mr_error why;
        mr_error_set(&why, MR_ERROR_NETWORK, "%s",
                     status == UV_EOF ? "the connection was closed" : uv_strerror(status));
        mr_connection_close(connection, &why);
    }
    return !connection->is_closing;
}

static void on_silence(uv_timer_t *timer)
{
    struct mr_connection *connection = timer->data;
    /* Timers run before sockets are read. If it was we who stalled, the peer's bytes are waiting.
     */
    if (!connection->is_on_last_chance) {
        connection->is_on_last_chance = true;
        survives(connection, uv_timer_start(timer, on_silence, LAST_CHANCE_MS, 0));
        return;
    }
    struct mr_error why;
    mr_error_set(&why, MR_ERROR_NETWORK, "no word for %g s", (double)connection->patience / 1000);
    mr_connection_close(connection, &why);
}

void mr_connection_set_patience(struct mr_connection *connection, uint64_t milliseconds)
{
    if (connection->peer_timeout > 0 &&
        (milliseconds == 0 || milliseconds > connection->peer_timeout))
        milliseconds = connection->peer_timeout;
    connection->patience = milliseconds;
    connection->is_on_last_chance = false;
    if (!connection->is_closing)
        survives(connection, milliseconds > 0
                                 ? uv_timer_start(&connection->timer, on_silence, milliseconds, 0)
                                 : uv_timer_stop(&connection->timer));
}

size_t mr_connection_backlog(const struct mr_connection *connection)
{
    return connection->stream != NULL ? uv_stream_get_write_queue_size(connection->stream) : 0;
}

static void deliver(struct mr_connection *connection);
static void start_reading(struct mr_connection *connection);

static void on_written(uv_write_t *request, int status)
{
    struct write *write = (struct write *)request;
    struct mr_connection *connection = request->data;
    mr_buffer_free(&write->bytes);
    free(write);
    if (!survives(connection, status) || mr_connection_backlog(connection) > 0)
        return;
    if (connection->is_paused) {
        start_reading(connection);
        deliver(connection);
    }
    if (!connection->is_closing && connection->is_ready && connection->handlers->drained != NULL)
        connection->handlers->drained(connection->owner);
}

/* Takes over `bytes`. */
static void write_out(struct mr_connection *connection, struct mr_buffer bytes)
{
    if (bytes.size == 0) {
        mr_buffer_free(&bytes);
        return;
    }
    struct write *write = mr_allocate(1, sizeof *write);
    *write = (struct write){.request.data = connection, .bytes = bytes};
    uv_buf_t buffer = {bytes.data, bytes.size};
    int status = uv_write(&write->request, connection->stream, &buffer, 1, on_written);
    if (status != 0)
        on_written(&write->request, status);
}

/* `frame` starts with room for its header. */
static void send_buffer(struct mr_connection *connection, struct mr_buffer frame)
{
    struct mr_error why;
    int result = 0;
    mr_store32(frame.data, htobe32((uint32_t)(frame.size - HEADER_SIZE)));
    if (frame.size - HEADER_SIZE > MR_FRAME_SIZE_MAX)
        result = mr_fail(&why, MR_ERROR_NETWORK, "a message is larger than the limit of %zu MiB",
                         MR_FRAME_SIZE_MAX / MR_MIB);
    if (result == 0 && !connection->is_closing && connection->tls != NULL) {
        result = mr_tls_send(connection->tls, mr_buffer_slice(&frame), &why);
        mr_buffer_free(&frame);
        frame = mr_tls_take_outgoing(connection->tls);
    }
    if (result != 0)
        mr_connection_close(connection, &why);
    if (connection->is_closing)
        mr_buffer_free(&frame);
    else
        write_out(connection, frame);
}

static struct mr_buffer new_frame(void)
{
    struct mr_buffer frame = {0};
    mr_buffer_reserve(&frame, HEADER_SIZE);
    frame.size = HEADER_SIZE;
    return frame;
}

size_t mr_connection_send(struct mr_connection *connection, enum mr_message_type type,
                          const void *body)
{
    struct mr_buffer frame = new_frame();
    mr_message_pack(type, body, &frame);
    send_buffer(connection, frame);
    return frame.size;
}

void mr_connection_send_frame(struct mr_connection *connection, struct mr_slice frame)
{
    struct mr_buffer copy = new_frame();
    mr_buffer_append(&copy, frame);
    send_buffer(connection, copy);
}

void mr_connection_refuse(struct mr_connection *connection, const struct mr_error *why)
{
    mr_connection_send(connection, MR_MESSAGE_REFUSAL,
                       &(struct mr_refusal){why->kind, why->message});
}

void mr_connection_reject(struct mr_connection *connection, enum mr_message_type type)
{
    struct mr_error why;
    mr_error_set(&why, MR_ERROR_NETWORK, "the message `%s` was not expected",
                 mr_message_label(type));
    mr_connection_close(connection, &why);
}

static void take_hello(struct mr_connection *connection, struct mr_slice frame)
{
    struct mr_arena arena = {0};
    struct mr_message message;
    struct mr_error why;
    if (mr_message_unpack(&arena, frame, &message, &why) != 0) {
        mr_connection_close(connection, &why);
    } else if (message.type != MR_MESSAGE_HELLO) {
        mr_connection_reject(connection, message.type);
    } else if (((struct mr_hello *)message.body)->protocol != MR_PROTOCOL_VERSION) {
        const struct mr_hello *hello = message.body;
        mr_error_set(&why, MR_ERROR_REFUSED,
                     "refused: the peer (minimr %.40s) speaks protocol version %" PRIu64
                     ", and this program %d",
                     hello->release, hello->protocol, MR_PROTOCOL_VERSION);
        mr_connection_close(connection, &why);
    } else {
        connection->peer_timeout = ((struct mr_hello *)message.body)->timeout;
    }
    mr_arena_free(&arena);
    connection->is_ready = !connection->is_closing;
    mr_connection_set_patience(connection, 0);
    if (connection->is_ready && connection->handlers->ready != NULL)
        connection->handlers->ready(connection->owner);
}

static bool take_frame(struct mr_connection *connection, struct mr_slice *rest,
                       struct mr_slice *frame)
{
    if (rest->size < HEADER_SIZE)
        return false;
    *frame = (struct mr_slice){rest->data + HEADER_SIZE, be32toh(mr_load32(rest->data))};
    if (frame->size > MR_FRAME_SIZE_MAX) {
        struct mr_error why;
        mr_error_set(&why, MR_ERROR_NETWORK,
                     "a frame of %zu bytes is larger than the limit of %zu MiB", frame->size,
                     MR_FRAME_SIZE_MAX / MR_MIB);
        mr_connection_close(connection, &why);
    }
    if (connection->is_closing || frame->size > rest->size - HEADER_SIZE)
        return false;
    *rest = mr_slice_from(*rest, HEADER_SIZE + frame->size);
    return true;
}

static void deliver(struct mr_connection *connection)
{
    struct mr_buffer *received = &connection->received;
    struct mr_slice rest = mr_buffer_slice(received), frame;
    while (!connection->is_closing && !connection->is_paused &&
           take_frame(connection, &rest, &frame)) {
        if (connection->is_ready)
            connection->handlers->frame(connection->owner, frame);
        else
            take_hello(connection, frame);
        /* A peer that asks but does not read must wait, or its answers would fill our memory. */
        if (connection->is_server && mr_connection_backlog(connection) > BACKLOG_THAT_PAUSES)
            connection->is_paused = survives(connection, uv_read_stop(connection->stream));
    }
    mr_buffer_consume(received, received->size - rest.size);
    /* A server may have thousands of connections, so it keeps no room for an idle one. */
    if (received->size == 0 && (connection->is_server || received->capacity > IDLE_BUFFER_MAX))
        mr_buffer_free(received);
}

static void decrypt(struct mr_connection *connection, struct mr_slice bytes)
{
    struct mr_error why;
    int result = mr_tls_receive(connection->tls, bytes, &connection->received, &why);
    write_out(connection, mr_tls_take_outgoing(connection->tls)); /* also an alert that says why */
    if (result != 0) {
        mr_connection_close(connection, &why);
    } else if (!connection->has_said_hello && mr_tls_is_established(connection->tls)) {
        connection->has_said_hello = true;
        mr_connection_send(
            connection, MR_MESSAGE_HELLO,
            &(struct mr_hello){MR_PROTOCOL_VERSION, MR_VERSION, connection->timeout});
    }
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    static char shared[READ_BYTES]; /* one thread runs the loops, and each read is used at once */
    *buffer = (uv_buf_t){shared, sizeof shared};
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct mr_connection *connection = stream->data;
    if (size == 0 || !survives(connection, (int)size))
        return;
    if (connection->is_ready) /* a handshake has one deadline, however it trickles in */
        mr_connection_set_patience(connection, connection->patience);
    if (connection->tls != NULL)
        decrypt(connection, (struct mr_slice){buffer->base, (size_t)size});
    else
        mr_buffer_append(&connection->received, (struct mr_slice){buffer->base, (size_t)size});
    deliver(connection);
}

static void start_reading(struct mr_connection *connection)
{
    connection->is_paused = false;
    survives(connection, uv_read_start(connection->stream, lend_buffer, on_read));
}

struct mr_connection *mr_connection_new(uv_loop_t *loop,
                                        const struct mr_connection_handlers *handlers, void *owner)
{
    struct mr_connection *connection = mr_allocate(1, sizeof *connection);
    connection->handlers = handlers;
    connection->owner = owner;
    (void)uv_timer_init(loop, &connection->timer); /* cannot fail */
    connection->timer.data = connection;
    return connection;
}

/* The kernel finds a peer whose host has gone, which a stalled process must not be taken for. */
static int tune_socket(struct mr_connection *connection, uv_tcp_t *socket)
{
    struct sockaddr_storage peer, local;
    int descriptor, status, timeout = UNACKNOWLEDGED_MS;
    if ((status = uv_tcp_nodelay(socket, true)) != 0 ||
        (status = uv_tcp_keepalive(socket, true, KEEPALIVE_SECONDS)) != 0 ||
        (status = uv_fileno((uv_handle_t *)socket, &descriptor)) != 0 ||
        (status = uv_tcp_getpeername(socket, (struct sockaddr *)&peer, &(int){sizeof peer})) != 0 ||
        (status = uv_tcp_getsockname(socket, (struct sockaddr *)&local, &(int){sizeof local})) != 0)
        return status;
    connection->peer = mr_address_of(&peer);
    connection->local = mr_address_of(&local);
    if (setsockopt(descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, &timeout, sizeof timeout) != 0)
        return uv_translate_sys_error(errno);
    return 0;
}

static void on_socket(void *owner, uv_tcp_t *socket, int status)
{
    struct mr_connection *connection = owner;
    connection->dialer = NULL;
    connection->stream = (uv_stream_t *)socket;
    if (socket != NULL)
        socket->data = connection;
    if (!survives(connection, status) || !survives(connection, tune_socket(connection, socket)))
        return;
    start_reading(connection);
    if (!connection->is_server && !connection->is_closing)
        decrypt(connection, MR_EMPTY);
}

static void start_tls(struct mr_connection *connection, struct mr_tls_context *context)
{
    struct mr_error why;
    if (mr_tls_open(context, connection->is_server, &connection->tls, &why) != 0)
        mr_connection_close(connection, &why);
    mr_connection_set_patience(connection, HANDSHAKE_PATIENCE_MS);
}

void mr_connection_dial(struct mr_connection *connection, const struct mr_address *address,
                        struct mr_tls_context *context)
{
    start_tls(connection, context);
    if (!connection->is_closing)
        survives(connection, mr_dialer_start(connection->timer.loop, address, on_socket, connection,
                                             &connection->dialer));
}

void mr_connection_accept(struct mr_connection *connection, uv_stream_t *server,
                          struct mr_tls_context *context, uint64_t timeout)
{
    uv_tcp_t *socket = mr_allocate(1, sizeof *socket);
    (void)uv_tcp_init(server->loop, socket); /* makes no socket yet, so cannot fail */
    connection->is_server = true;
    connection->timeout = timeout;
    on_socket(connection, socket, uv_accept(server, (uv_stream_t *)socket));
    start_tls(connection, context);
}

void mr_connection_adopt(struct mr_connection *connection, int descriptor)
{
    uv_pipe_t *pipe = mr_allocate(1, sizeof *pipe);
    (void)uv_pipe_init(connection->timer.loop, pipe, false); /* cannot fail */
    pipe->data = connection;
    connection->stream = (uv_stream_t *)pipe;
    connection->is_ready = true;
    if (survives(connection, uv_pipe_open(pipe, descriptor)))
        start_reading(connection);
}

uint64_t mr_connection_peer_timeout(const struct mr_connection *connection)
{
    return connection->peer_timeout;
}

const struct mr_address *mr_connection_peer(const struct mr_connection *connection)
{
    return &connection->peer;
}

const struct mr_address *mr_connection_local(const struct mr_connection *connection)
{
    return &connection->local;
}
