/* Messages over a stream, on a libuv loop.
 *
 * A frame is a 4-byte big-endian size and a packed message. Over TCP, frames go through TLS, and
 * the first each way is a hello. Handlers are called only from the loop, never from inside one of
 * these functions. `closed` always comes, once and last; after it the connection is gone. */
#pragma once

#include <uv.h>

#include "proto/address.h"
#include "proto/messages.h"
#include "proto/tls.h"

#define MR_FRAME_SIZE_MAX (64 * MR_MIB)

struct mr_connection;

/* Only `frame` and `closed` are needed. */
struct mr_connection_handlers {
    void (*ready)(void *owner);                        /* messages may now be sent */
    void (*frame)(void *owner, struct mr_slice frame); /* borrowed */
    void (*drained)(void *owner);                      /* all that was sent is with the kernel */
    void (*closed)(void *owner, const struct mr_error *why);
};

struct mr_connection *mr_connection_new(uv_loop_t *loop,
                                        const struct mr_connection_handlers *handlers, void *owner);
/* One of these three starts it. A failure arrives as `closed`. */
void mr_connection_dial(struct mr_connection *connection, const struct mr_address *address,
                        struct mr_tls_context *context);
/* `timeout` is for our hello. */
void mr_connection_accept(struct mr_connection *connection, uv_stream_t *server,
                          struct mr_tls_context *context, uint64_t timeout);
/* One end of a socket pair, which is ready at once. */
void mr_connection_adopt(struct mr_connection *connection, int descriptor);

/* Does nothing once the connection is closing. Returns the size of the frame. */
size_t mr_connection_send(struct mr_connection *connection, enum mr_message_type type,
                          const void *body);
void mr_connection_send_frame(struct mr_connection *connection, struct mr_slice frame);
void mr_connection_refuse(struct mr_connection *connection, const struct mr_error *why);
/* Bytes that wait for the peer to read. */
size_t mr_connection_backlog(const struct mr_connection *connection);
/* Closes the connection when the peer is silent for so long; 0 is never. A peer whose hello has a
 * timeout gets no longer than that. */
void mr_connection_set_patience(struct mr_connection *connection, uint64_t milliseconds);
/* `why` may be NULL. Safe to repeat. */
void mr_connection_close(struct mr_connection *connection, const struct mr_error *why);
/* Closes it because of a message that has no place here. */
void mr_connection_reject(struct mr_connection *connection, enum mr_message_type type);
/* From its hello. */
uint64_t mr_connection_peer_timeout(const struct mr_connection *connection);
/* Of the two ends of a TCP connection. */
const struct mr_address *mr_connection_peer(const struct mr_connection *connection);
const struct mr_address *mr_connection_local(const struct mr_connection *connection);
