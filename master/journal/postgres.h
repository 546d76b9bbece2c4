/* The journal that several masters share, in three tables of a PostgreSQL database. A row holds the
 * lease and the epoch, and every write is conditional on both. */
#pragma once

#include "master/journal/store.h"

/* What the masters of one journal must agree on. */
struct mr_cluster {
    const char *id;
    const char *key_fingerprint; /* NULL if no master has settled it */
};

/* Refuses a master that does not belong, or else sets the fingerprint to that of its key. No other
 * master is admitted meanwhile. */
typedef int mr_admission(void *context, struct mr_cluster *cluster, struct mr_error *error);

/* Makes the tables if they are absent. It waits while the database is away, and ends with `arena`.
 */
int mr_postgres_open(struct mr_arena *arena, const char *url, uint64_t lease, mr_admission *admit,
                     void *context, struct mr_store **store, struct mr_error *error);
/* These two are one transaction. The first refuses a store that is in use or has ever had a job,
 * and the second copies all of another into it. */
int mr_postgres_begin_import(struct mr_store *store, struct mr_error *error);
int mr_postgres_import(struct mr_store *store, struct mr_store *from, struct mr_error *error);
