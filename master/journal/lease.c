#include "master/journal/lease.h"

enum { RENEWALS_PER_LEASE = 5, POLL_MS = 200 };

bool mr_lease_is_held(const struct mr_lease *lease, uint64_t now)
{
    return lease->duration == 0 || now < lease->ends;
}

void mr_lease_renewed(struct mr_lease *lease, uint64_t asked)
{
    lease->ends = asked + lease->duration - lease->duration / 10;
    lease->next_contact =
        lease->duration > 0 ? asked + lease->duration / RENEWALS_PER_LEASE : UINT64_MAX;
}

static uint64_t poll_interval(const struct mr_lease *lease)
{
    return lease->duration > 0 ? MR_MIN(POLL_MS, lease->duration / 10) : POLL_MS;
}

/* Every lease lapses while the database is away. A take-over would end the tasks that have gone on
 * meanwhile, so the leader gets a head start when the database is back. */
static void defer(struct mr_lease *lease, uint64_t now)
{
    lease->defers_until = now + lease->duration / 2;
    lease->may_seize = false;
}

void mr_lease_denied(struct mr_lease *lease, uint64_t asked, uint64_t now, enum mr_claim claim)
{
    if (now - asked > lease->duration / 2)
        defer(lease, now);
    lease->may_seize = claim == MR_CLAIM_LAPSED && now >= lease->defers_until;
    lease->next_contact = lease->may_seize ? now : now + poll_interval(lease);
}

void mr_lease_unanswered(struct mr_lease *lease, uint64_t now)
{
    defer(lease, now);
    lease->next_contact = now + poll_interval(lease);
}
