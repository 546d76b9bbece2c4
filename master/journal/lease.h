/* When a master may act, and when it next turns to the database. It does no I/O and reads no clock.
 *
 * The database times the lease from when a request arrives. The holder times it from when it asked,
 * and takes a tenth off for clocks that differ in speed. So it stops before another can begin. */
#pragma once

#include "master/journal/store.h"

struct mr_lease {
    uint64_t duration;     /* in ms; 0 for a sole master, whose lease never ends */
    uint64_t ends;         /* 0 until it is won */
    uint64_t next_contact; /* or UINT64_MAX */
    uint64_t defers_until; /* to a leader that may have missed the database as we have */
    bool may_seize;        /* in the next claim */
};

bool mr_lease_is_held(const struct mr_lease *lease, uint64_t now);

/* What came of a request that was made at `asked`. */

/* A write went through, or a claim was won. */
void mr_lease_renewed(struct mr_lease *lease, uint64_t asked);
void mr_lease_denied(struct mr_lease *lease, uint64_t asked, uint64_t now, enum mr_claim claim);
void mr_lease_unanswered(struct mr_lease *lease, uint64_t now);
