#include "tests/sim/failover/failover.h"

static struct mr_slice pack(enum mr_message_type type, const void *body)
{
    struct mr_buffer *frame = mr_buffer_new(&world.arena);
    mr_message_pack(type, body, frame);
    return mr_buffer_slice(frame);
}

struct mr_message unpack(struct mr_slice frame)
{
    struct mr_message message;
    struct mr_error error;
    REQUIRE(mr_message_unpack(&world.arena, frame, &message, &error) == 0, "%s", error.message);
    return message;
}

/* An empty frame is the end of the stream. */
static void arrive(const struct event *event)
{
    struct mr_connection *connection = event->subject;
    enum side side = (enum side)event->stamp;
    if (!connection->is_open[side])
        return;
    if (event->frame.size > 0) {
        (side == AT_MASTER ? master_receive : peer_receive)(connection, event->frame);
        return;
    }
    connection->is_open[side] = false;
    (side == AT_MASTER ? master_notice_close : peer_notice_close)(connection);
}

static void transmit(struct mr_connection *connection, enum side to, struct mr_slice frame)
{
    struct host *master = &connection->master->host, *peer = &connection->peer->host;
    uint64_t leaves = MR_MAX(master->cut_until, peer->cut_until);
    leaves = MR_MAX(leaves, world.now) + below(world.network_delay);
    connection->last_arrival[to] = MR_MAX(connection->last_arrival[to], leaves);
    schedule(connection->last_arrival[to] - world.now,
             (struct event){arrive, connection, to == AT_MASTER ? master : peer, to, frame});
}

void send_to_master(struct mr_connection *connection, enum mr_message_type type, const void *body)
{
    transmit(connection, AT_MASTER, pack(type, body));
}

void hang_up(struct mr_connection *connection, enum side side)
{
    connection->is_open[side] = false;
    transmit(connection, side == AT_MASTER ? AT_PEER : AT_MASTER, MR_EMPTY);
}

void mr_connection_send_frame(struct mr_connection *connection, struct mr_slice frame)
{
    const char *heartbeat = mr_message_label(MR_MESSAGE_LEADERSHIP);
    if (connection->is_worker && !mr_slice_equal(mr_schema_label(frame), mr_slice_of(heartbeat)))
        require_in_office(connection->master, "gave an order");
    transmit(connection, AT_PEER,
             (struct mr_slice){mr_arena_copy(&world.arena, frame), frame.size});
}

size_t mr_connection_send(struct mr_connection *connection, enum mr_message_type type,
                          const void *body)
{
    struct mr_slice frame = pack(type, body);
    mr_connection_send_frame(connection, frame);
    return frame.size;
}

size_t mr_connection_backlog(const struct mr_connection *connection)
{
    return 0;
}
