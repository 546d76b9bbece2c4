/* The way to whichever master leads.
 *
 * It keeps a connection to each address, and hands its owner the leader's. A standby announces its
 * take-over on the connection that is already there, so a leader that is frozen or cut off loses
 * its followers at that moment. Until then it keeps them, even without its database. */
#pragma once

#include "proto/connection.h"

struct mr_masters_handlers {
    /* These three are about the leader's connection, as in struct mr_connection_handlers. */
    void (*ready)(void *owner, struct mr_connection *leader);
    void (*frame)(void *owner, struct mr_slice frame);
    void (*closed)(void *owner, const struct mr_error *why);
    /* Every address has been tried, and none leads. It comes again with each further answer. The
     * error is a refusal only if all have refused. `timeout` is from their hellos, or 0 if no
     * master answers at all. */
    void (*leaderless)(void *owner, const struct mr_error *why, uint64_t timeout);
};

struct mr_masters {
    /* Set these before opening. */
    uv_loop_t *loop;
    struct mr_tls_context *tls;
    mr_addresses addresses;
    bool accepts_doubt; /* a master in doubt will do, as for reading and writing a job's files */
    const struct mr_masters_handlers *handlers;
    void *owner;

    uint64_t highest_epoch;                  /* it lasts from one opening to the next */
    const struct mr_address *latest_address; /* of the leader, as it was given */
    struct mr_master_link *links, *leader;
    size_t open_handles;
    bool is_closing;
};

void mr_masters_open(struct mr_masters *masters);
/* Safe to repeat. `closed` still comes for the leader. It can be opened again once it is closed. */
void mr_masters_close(struct mr_masters *masters);
bool mr_masters_is_closed(const struct mr_masters *masters);
/* Whether the leader has said that its lease has run out. It repeats that while it lasts. */
bool mr_masters_is_in_doubt(const struct mr_masters *masters);
