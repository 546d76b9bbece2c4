/* A TCP port. Its owner hears of a connection only when the peer has shown the key. */
#pragma once

#include <sys/queue.h>

#include "common/base/file.h"
#include "proto/connection.h"

struct mr_listener {
    /* Set these before opening. `admit` returns the owner that `handlers` are called with. */
    struct mr_tls_context *tls;
    const struct mr_connection_handlers *handlers;
    void *(*admit)(void *owner, struct mr_connection *connection);
    void *owner;
    uint64_t timeout; /* as in struct mr_hello */

    struct mr_address address; /* with the port that it really got */
    uv_tcp_t *server;
    TAILQ_HEAD(mr_guests, mr_guest) strangers, members;
    size_t stranger_count, stranger_limit;
    uint64_t quiet_until;
};

/* Blocks while it looks the name up. It can be tried again after a failure. */
int mr_listener_open(struct mr_listener *listener, uv_loop_t *loop,
                     const struct mr_address *address, struct mr_error *error);
/* Closes its connections too. Safe on one that is not open. */
void mr_listener_close(struct mr_listener *listener);

/* Finds a port at which another process can listen. While `holder` is open, the kernel gives it to
 * nobody who asks for any free one. Close `holder` also after a failure. */
int mr_loopback_reserve(struct mr_file *holder, struct mr_address *address, struct mr_error *error);
