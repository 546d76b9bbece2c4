#include "proto/listener.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/log.h"
#include "proto/dialer.h"

enum { BACKLOG = 4096, STRANGERS_MAX = 1024, LOG_INTERVAL_MS = 200 };

struct mr_guest {
    TAILQ_ENTRY(mr_guest) link;
    struct mr_guests *list; /* that it is on, or NULL */
    struct mr_listener *listener;
    struct mr_connection *connection;
    void *owner; /* once admitted */
};

static void move_guest(struct mr_guest *guest, struct mr_guests *list)
{
    struct mr_listener *listener = guest->listener;
    listener->stranger_count += (list == &listener->strangers);
    listener->stranger_count -= (guest->list == &listener->strangers);
    if (guest->list != NULL)
        TAILQ_REMOVE(guest->list, guest, link);
    if (list != NULL)
        TAILQ_INSERT_TAIL(list, guest, link);
    guest->list = list;
}

static void on_ready(void *owner)
{
    struct mr_guest *guest = owner;
    move_guest(guest, &guest->listener->members);
    guest->owner = guest->listener->admit(guest->listener->owner, guest->connection);
}

static void on_frame(void *owner, struct mr_slice frame)
{
    struct mr_guest *guest = owner;
    guest->listener->handlers->frame(guest->owner, frame);
}

static void on_drained(void *owner)
{
    struct mr_guest *guest = owner;
    if (guest->listener->handlers->drained != NULL)
        guest->listener->handlers->drained(guest->owner);
}

static void on_closed(void *owner, const struct mr_error *why)
{
    struct mr_guest *guest = owner;
    struct mr_listener *listener = guest->listener;
    move_guest(guest, NULL);
    if (guest->owner != NULL) {
        listener->handlers->closed(guest->owner, why);
    } else if (why->kind == MR_ERROR_REFUSED && mr_monotonic_ms() >= listener->quiet_until) {
        mr_log("%s: %s", mr_address_text(mr_connection_peer(guest->connection)).text, why->message);
        listener->quiet_until = mr_monotonic_ms() + LOG_INTERVAL_MS;
    }
    free(guest);
}

static void on_connection(uv_stream_t *server, int status)
{
    static const struct mr_connection_handlers handlers = {on_ready, on_frame, on_drained,
                                                           on_closed};
    struct mr_listener *listener = server->data;
    if (status != 0) {
        mr_log("cannot accept a connection: %s", uv_strerror(status));
        return;
    }
    /* The oldest gives way, so silent connections cannot keep out one that has the key. */
    if (listener->stranger_count >= listener->stranger_limit) {
        struct mr_guest *oldest = TAILQ_FIRST(&listener->strangers);
        move_guest(oldest, NULL);
        mr_connection_close(oldest->connection, NULL);
    }
    struct mr_guest *guest = mr_allocate(1, sizeof *guest);
    guest->listener = listener;
    guest->connection = mr_connection_new(server->loop, &handlers, guest);
    move_guest(guest, &listener->strangers);
    mr_connection_accept(guest->connection, server, listener->tls, listener->timeout);
}

static int listen_at(struct mr_listener *listener, uv_loop_t *loop, const struct sockaddr *address)
{
    struct sockaddr_storage bound;
    uv_tcp_t *server = mr_allocate(1, sizeof *server);
    (void)uv_tcp_init(loop, server); /* makes no socket yet, so cannot fail */
    server->data = listener;
    int status;
    if ((status = uv_tcp_bind(server, address, 0)) != 0 ||
        (status = uv_listen((uv_stream_t *)server, BACKLOG, on_connection)) != 0 ||
        (status = uv_tcp_getsockname(server, (struct sockaddr *)&bound, &(int){sizeof bound})) !=
            0) {
        uv_close((uv_handle_t *)server, mr_handle_free);
        return status;
    }
    listener->server = server;
    listener->address = mr_address_of(&bound);
    return 0;
}

int mr_listener_open(struct mr_listener *listener, uv_loop_t *loop,
                     const struct mr_address *address, struct mr_error *error)
{
    char port[16];
    uv_getaddrinfo_t lookup = {0};
    (void)snprintf(port, sizeof port, "%u", address->port);
    TAILQ_INIT(&listener->strangers);
    TAILQ_INIT(&listener->members);
    listener->stranger_limit = (size_t)MR_MIN(STRANGERS_MAX, 1 + getdtablesize() / 4);
    int status = uv_getaddrinfo(loop, &lookup, NULL, address->host, port,
                                &(struct addrinfo){.ai_socktype = SOCK_STREAM});
    for (const struct addrinfo *at = lookup.addrinfo; at != NULL && listener->server == NULL;
         at = at->ai_next)
        status = listen_at(listener, loop, at->ai_addr);
    uv_freeaddrinfo(lookup.addrinfo);
    if (status != 0)
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot listen on %s: %s",
                       mr_address_text(address).text, uv_strerror(status));
    return 0;
}

int mr_loopback_reserve(struct mr_file *holder, struct mr_address *address, struct mr_error *error)
{
    struct sockaddr_in any = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr_storage bound = {0};
    int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor >= 0)
        *holder = (struct mr_file){"a socket", descriptor};
    if (descriptor < 0 ||
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(descriptor, (struct sockaddr *)&any, sizeof any) != 0 ||
        getsockname(descriptor, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) != 0)
        return mr_fail_errno(error, "cannot reserve a port on 127.0.0.1");
    *address = mr_address_of(&bound);
    return 0;
}

void mr_listener_close(struct mr_listener *listener)
{
    struct mr_guest *guest;
    if (listener->server == NULL)
        return;
    uv_close((uv_handle_t *)listener->server, mr_handle_free);
    listener->server = NULL;
    TAILQ_FOREACH(guest, &listener->strangers, link)
        mr_connection_close(guest->connection, NULL);
    TAILQ_FOREACH(guest, &listener->members, link)
        mr_connection_close(guest->connection, NULL);
}
