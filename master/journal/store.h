/* Where a journal's bytes are kept. Every call blocks, and one thread at a time may make them.
 *
 * An error of the kind MR_ERROR_NETWORK says that the store is away or busy, so the same call is to
 * be made again. MR_ERROR_REFUSED says that this master no longer leads. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

#define MR_JOURNAL_VERSION 2

/* The numbers are also in postgres.sql. */
enum mr_change_kind {
    MR_CHANGE_RECORD,  /* replaces all that is kept of the job */
    MR_CHANGE_ENTRY,   /* adds to that */
    MR_CHANGE_FORGET,  /* removes it. The id stays used */
    MR_CHANGE_WORKERS, /* `number` is how many are connected */
};

struct mr_change {
    enum mr_change_kind kind;
    uint64_t number; /* the job's id */
    struct mr_slice packed;
    bool drops_secrets; /* what it replaces had some */
};

typedef MR_LIST(struct mr_change) mr_changes;

struct mr_stored_job {
    uint64_t id;
    struct mr_slice record;
    mr_slices entries;
};

/* The job is gone after the call. */
typedef int mr_stored_job_visitor(void *context, const struct mr_stored_job *job,
                                  struct mr_error *error);

enum mr_claim { MR_CLAIM_HELD_BY_OTHER, MR_CLAIM_LAPSED, MR_CLAIM_WON };

struct mr_store {
    const char *name; /* for messages; it holds no password */
    uint64_t lease;   /* in ms; 0 if only one master can open the store */
    /* As they were when this master's epoch began. */
    uint64_t epoch, last_id, workers;

    /* In order of id. */
    int (*read)(struct mr_store *store, mr_stored_job_visitor *visit, void *context,
                struct mr_error *error);
    /* All of them durably, or none. It renews the lease, also if there is no change. */
    int (*write)(struct mr_store *store, mr_changes changes, struct mr_error *error);

    /* The rest is only for a store with a lease. */

    /* Begins an epoch if the lease was given up, or with `may_seize`, also if it has lapsed. */
    int (*claim)(struct mr_store *store, bool may_seize, enum mr_claim *claim,
                 struct mr_error *error);
    /* Gives the lease up, if it is still ours. The next epoch will be above `highest_epoch`. */
    int (*release)(struct mr_store *store, uint64_t highest_epoch, struct mr_error *error);
    /* Any thread may call this. From now on, calls wait only briefly for the database. */
    void (*hurry)(struct mr_store *store);
};

static inline int mr_store_check_version(const struct mr_store *store, uint64_t version,
                                         struct mr_error *error)
{
    if (version <= MR_JOURNAL_VERSION)
        return 0;
    return mr_fail(error, MR_ERROR_SYSTEM,
                   "the journal %s has format version %llu, but this minimr reads up to %d; "
                   "upgrade it",
                   store->name, (unsigned long long)version, MR_JOURNAL_VERSION);
}
