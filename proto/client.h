/* A connection for code that may block: it runs a loop of its own while it waits. */
#pragma once

#include "proto/masters.h"

struct mr_client {
    uv_loop_t loop;
    uint64_t patience;   /* for a reply, in ms; 0 is for ever */
    bool is_interrupted; /* set from the loop, it ends a wait for a reply with an error */
    /* Told when a wait finds the leader without its database. If it is set, such a wait ends in a
     * refusal after MR_RECONNECT_PATIENCE_MS. */
    void (*on_doubt)(void);

    struct mr_connection *connection;
    bool is_ready;
    struct mr_masters masters; /* if it was they that were dialled */
    uint64_t search_began, doubt_began;
    bool has_given_up;
    struct mr_buffer frames; /* not yet taken, each after its size */
    size_t taken;
    struct mr_error why_closed;
};

/* The client is closed with `arena`. */
int mr_client_new(struct mr_arena *arena, struct mr_client **client, struct mr_error *error);
/* Ends any earlier connection. */
int mr_client_dial(struct mr_client *client, const struct mr_address *address,
                   struct mr_tls_context *tls, struct mr_error *error);
/* The same, to the master that leads. If masters answer but none leads, it waits for a take-over.
 * A later one ends the connection. With `accepts_doubt` as in struct mr_masters. */
int mr_client_dial_leader(struct mr_client *client, mr_addresses addresses, bool accepts_doubt,
                          struct mr_tls_context *tls, struct mr_error *error);
void mr_client_adopt(struct mr_client *client, int descriptor);
void mr_client_hang_up(struct mr_client *client);

int mr_client_send(struct mr_client *client, enum mr_message_type type, const void *body,
                   struct mr_error *error);
/* Waits for a message of this type, and gives its body. A refusal becomes the error. */
int mr_client_receive(struct mr_client *client, struct mr_arena *arena, enum mr_message_type type,
                      void **body, struct mr_error *error);
/* Send, then receive. */
int mr_client_call(struct mr_client *client, struct mr_arena *arena, struct mr_message request,
                   enum mr_message_type reply_type, void **reply, struct mr_error *error);
