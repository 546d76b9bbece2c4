#include "tests/sim/failover/failover.h"

static void claim(struct database *database, struct request *request)
{
    bool has_lapsed = database->expires < world.now;
    request->claim = has_lapsed ? MR_CLAIM_LAPSED : MR_CLAIM_HELD_BY_OTHER;
    if (database->holder != 0 && database->holder != request->holder &&
        !(has_lapsed && request->may_seize))
        return;
    sights[database->holder != 0 ? SAW_TAKE_OVER : SAW_HAND_OVER] += database->epoch > 0;
    database->epoch++;
    database->holder = request->holder;
    database->expires = world.now + LEASE;
    database->changes = 0;
    trace("%s wins epoch %" PRIu64, request->master->host.name, database->epoch);
    request->claim = MR_CLAIM_WON;
    request->snapshot = MR_NEW(&world.arena, struct database);
    *request->snapshot = *database;
}

static void apply(struct database *database, const struct mr_change *change)
{
    REQUIRE(change->number < MR_COUNT(database->jobs), "too many ids were used");
    struct stored_job *job = &database->jobs[change->number];
    if (change->kind == MR_CHANGE_WORKERS) {
        database->workers = change->number;
    } else if (change->kind == MR_CHANGE_ENTRY) {
        *MR_PUSH(&world.arena, job->entries) = change->packed;
    } else {
        *job = (struct stored_job){change->packed};
        database->last_id = MR_MAX(database->last_id, change->number);
    }
}

static void write_changes(struct database *database, struct request *request)
{
    request->is_refused = request->holder != database->holder || request->epoch != database->epoch;
    sights[SAW_FENCED_WRITE] += request->is_refused;
    if (request->is_refused)
        return;
    REQUIRE(request->epoch == database->epoch, "%s wrote to the journal of a later epoch",
            request->master->host.name);
    database->expires = world.now + LEASE;
    if (request->changes != database->changes) {
        sights[SAW_REPEATED_WRITE]++;
        return;
    }
    MR_EACH(write, request->writes)
        apply(database, &write->change);
    database->changes += request->writes.count;
}

void database_serve(struct request *request)
{
    (request->epoch == 0 ? claim : write_changes)(&world.database, request);
}

void database_release(uint64_t holder)
{
    if (world.database.holder == holder)
        world.database.holder = 0;
}
