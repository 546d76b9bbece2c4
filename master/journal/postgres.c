#include "master/journal/postgres.h"

#include <inttypes.h>
#include <uv.h>

#include "common/base/log.h"
#include "master/journal/database.h"
#include "proto/secret.h"

#define PARAMETERS(...)                                                                            \
    ((mr_slices){(struct mr_slice[]){__VA_ARGS__}, MR_COUNT(((struct mr_slice[]){__VA_ARGS__}))})

enum { RETRY_MS = 500 };

/* The build makes it from postgres.sql. */
extern const char mr_postgres_tables[];

struct postgres_store {
    struct mr_store store;
    struct mr_database *database;
    struct mr_slice holder; /* this process */
    struct mr_slice key_fingerprint;
    uint64_t changes; /* that it knows to have made in this epoch */
};

/* For a query that gives just one row. */
static int query_row(struct postgres_store *self, struct mr_arena *arena, const char *text,
                     mr_slices parameters, struct mr_rows *row, struct mr_error *error)
{
    if (mr_database_query(self->database, arena, text, parameters, row, error) != 0)
        return -1;
    if (row->count != 1)
        return mr_fail(error, MR_ERROR_SYSTEM,
                       "the journal %s is damaged: minimr_master has %zu rows", self->store.name,
                       row->count);
    return 0;
}

/* An operator can mend whatever the database objects to, and meanwhile the tasks go on. */
static int try_later(struct mr_error *error)
{
    error->kind = MR_ERROR_NETWORK;
    return -1;
}

static int write_in(struct postgres_store *self, struct mr_arena *arena, mr_changes changes,
                    struct mr_error *error)
{
    const struct mr_store *store = &self->store;
    mr_slices kinds = {0}, numbers = {0}, bodies = {0};
    struct mr_rows made;
    MR_EACH(change, changes) {
        *MR_PUSH(arena, kinds) = mr_bigint(arena, change->kind);
        *MR_PUSH(arena, numbers) = mr_bigint(arena, change->number);
        *MR_PUSH(arena, bodies) = change->packed.size > 0 ? change->packed : MR_EMPTY;
    }
    if (query_row(self, arena, "SELECT minimr_write($1, $2, $3, $4, $5, $6, $7)",
                  PARAMETERS(self->holder, mr_bigint(arena, store->epoch),
                             mr_bigint(arena, store->lease), mr_bigint(arena, self->changes),
                             mr_array(arena, MR_ELEMENT_BIGINT, kinds),
                             mr_array(arena, MR_ELEMENT_BIGINT, numbers),
                             mr_array(arena, MR_ELEMENT_BYTEA, bodies)),
                  &made, error) != 0)
        return try_later(error);
    if (mr_rows_cell(&made, 0, 0).size == 0)
        return mr_fail(error, MR_ERROR_REFUSED, "another master has taken over");
    if (mr_rows_number(&made, 0, 0) < self->changes)
        return mr_fail(error, MR_ERROR_REFUSED,
                       "the journal %s has lost writes that it had confirmed", store->name);
    self->changes += changes.count;
    return 0;
}

static int write_changes(struct mr_store *store, mr_changes changes, struct mr_error *error)
{
    struct mr_arena arena = {0};
    int result = write_in((struct postgres_store *)store, &arena, changes, error);
    mr_arena_free(&arena);
    return result;
}

/* Visits some of the jobs after `id`, and moves that on. Returns 1, or 0 if there are none. */
static int read_page(struct postgres_store *self, struct mr_arena *arena, uint64_t *id,
                     mr_stored_job_visitor *visit, void *context, struct mr_error *error)
{
    static const char page[] =
        "WITH page AS (SELECT * FROM minimr_jobs WHERE id > $1 ORDER BY id LIMIT 100)"
        " SELECT id, record, 0 AS number FROM page UNION ALL"
        " SELECT job, entry, number FROM minimr_entries JOIN page ON job = id ORDER BY id, number";
    struct mr_rows rows;
    if (mr_database_query(self->database, arena, page, PARAMETERS(mr_bigint(arena, *id)), &rows,
                          error) != 0)
        return try_later(error);
    for (size_t row = 0; row < rows.count;) {
        *id = mr_rows_number(&rows, row, 0);
        struct mr_stored_job job = {*id, mr_rows_cell(&rows, row, 1)};
        while (++row < rows.count && mr_rows_number(&rows, row, 0) == job.id)
            *MR_PUSH(arena, job.entries) = mr_rows_cell(&rows, row, 1);
        if (visit(context, &job, error) != 0)
            return -1;
    }
    return rows.count > 0;
}

/* The renewal after each page shows that no later master had written to it. */
static int read_jobs(struct mr_store *store, mr_stored_job_visitor *visit, void *context,
                     struct mr_error *error)
{
    int found = 1;
    for (uint64_t id = 0; found > 0;) {
        struct mr_arena arena = {0};
        found = read_page((struct postgres_store *)store, &arena, &id, visit, context, error);
        if (found > 0 && write_changes(store, (mr_changes){0}, error) != 0)
            found = -1;
        mr_arena_free(&arena);
    }
    return found;
}

static int refuse_key(const struct mr_store *store, struct mr_error *error)
{
    return mr_fail(error, MR_ERROR_USAGE,
                   "the masters of the journal %s have changed their key; copy their key file here",
                   store->name);
}

/* A claim whose answer was lost has made us the holder, so that too can be claimed. */
static int claim_in(struct postgres_store *self, struct mr_arena *arena, bool may_seize,
                    enum mr_claim *claim, struct mr_error *error)
{
    static const char text[] =
        "WITH won AS (UPDATE minimr_master SET epoch = epoch + 1, holder = $1, changes = 0,"
        "    expires = clock_timestamp() + $2::bigint * interval '1 ms'"
        "    WHERE key_fingerprint = $3 AND version = $4 AND (holder IS NULL OR holder = $1 OR"
        "        ($5::bigint = 1 AND expires < clock_timestamp())) RETURNING *)"
        " SELECT was.version, was.key_fingerprint, (was.expires < clock_timestamp())::int::bigint,"
        "    won.epoch, won.last_id, won.workers FROM minimr_master AS was LEFT JOIN won ON true";
    enum { VERSION, KEY_FINGERPRINT, HAS_LAPSED, EPOCH, LAST_ID, WORKERS };
    struct mr_store *store = &self->store;
    struct mr_rows row;
    if (query_row(self, arena, text,
                  PARAMETERS(self->holder, mr_bigint(arena, store->lease), self->key_fingerprint,
                             mr_bigint(arena, MR_JOURNAL_VERSION), mr_bigint(arena, may_seize)),
                  &row, error) != 0)
        return try_later(error);
    if (mr_store_check_version(store, mr_rows_number(&row, 0, VERSION), error) != 0)
        return -1;
    if (!mr_slice_equal(mr_rows_cell(&row, 0, KEY_FINGERPRINT), self->key_fingerprint))
        return refuse_key(store, error);
    store->epoch = mr_rows_number(&row, 0, EPOCH);
    store->last_id = mr_rows_number(&row, 0, LAST_ID);
    store->workers = mr_rows_number(&row, 0, WORKERS);
    self->changes = 0;
    *claim = store->epoch > 0                      ? MR_CLAIM_WON
             : mr_rows_number(&row, 0, HAS_LAPSED) ? MR_CLAIM_LAPSED
                                                   : MR_CLAIM_HELD_BY_OTHER;
    return 0;
}

static int claim_lease(struct mr_store *store, bool may_seize, enum mr_claim *claim,
                       struct mr_error *error)
{
    struct mr_arena arena = {0};
    int result = claim_in((struct postgres_store *)store, &arena, may_seize, claim, error);
    mr_arena_free(&arena);
    return result;
}

static int release_lease(struct mr_store *store, uint64_t highest_epoch, struct mr_error *error)
{
    static const char text[] =
        "UPDATE minimr_master SET holder = NULL, epoch = greatest(epoch, $2) WHERE holder = $1";
    struct postgres_store *self = (struct postgres_store *)store;
    struct mr_arena arena = {0};
    struct mr_rows none;
    int result =
        mr_database_query(self->database, &arena, text,
                          PARAMETERS(self->holder, mr_bigint(&arena, highest_epoch)), &none, error);
    mr_arena_free(&arena);
    return result;
}

static void hurry(struct mr_store *store)
{
    mr_database_hurry(((struct postgres_store *)store)->database);
}

static int make_tables_if_absent(struct postgres_store *self, struct mr_arena *arena,
                                 struct mr_error *error)
{
    static const char first_row[] = "INSERT INTO minimr_master (version, cluster) VALUES ($1, $2)";
    struct mr_rows rows;
    const char *id;
    if (mr_database_query(self->database, arena,
                          "SELECT WHERE to_regclass('minimr_master') IS NOT NULL", (mr_slices){0},
                          &rows, error) != 0)
        return -1;
    if (rows.count > 0)
        return 0;
    if (mr_uid_create(arena, &id, error) != 0 ||
        mr_database_execute(self->database, mr_postgres_tables, error) != 0)
        return -1;
    return mr_database_query(self->database, arena, first_row,
                             PARAMETERS(mr_bigint(arena, MR_JOURNAL_VERSION), mr_slice_of(id)),
                             &rows, error);
}

static int join(struct postgres_store *self, struct mr_arena *arena, mr_admission *admit,
                void *context, struct mr_error *error)
{
    static const char begin[] = "BEGIN; SELECT pg_advisory_xact_lock(x'6d696e696d72'::bigint)";
    static const char settle_key[] =
        "UPDATE minimr_master SET key_fingerprint = $1 WHERE key_fingerprint IS NULL";
    struct mr_rows row;
    if (mr_database_connect(self->database, error) != 0 ||
        mr_database_execute(self->database, begin, error) != 0 ||
        make_tables_if_absent(self, arena, error) != 0 ||
        query_row(self, arena, "SELECT version FROM minimr_master", (mr_slices){0}, &row, error) !=
            0 ||
        mr_store_check_version(&self->store, mr_rows_number(&row, 0, 0), error) != 0 ||
        query_row(self, arena, "SELECT cluster, key_fingerprint FROM minimr_master", (mr_slices){0},
                  &row, error) != 0)
        return -1;
    struct mr_slice fingerprint = mr_rows_cell(&row, 0, 1);
    struct mr_cluster cluster = {mr_rows_cell(&row, 0, 0).data,
                                 fingerprint.size > 0 ? fingerprint.data : NULL};
    if (admit(context, &cluster, error) != 0) {
        error->kind = error->kind == MR_ERROR_NETWORK ? MR_ERROR_SYSTEM : error->kind;
        return -1;
    }
    self->key_fingerprint = mr_slice_of(cluster.key_fingerprint);
    if (mr_database_query(self->database, arena, settle_key, PARAMETERS(self->key_fingerprint),
                          &row, error) != 0)
        return -1;
    return mr_database_execute(self->database, "COMMIT", error);
}

int mr_postgres_open(struct mr_arena *arena, const char *url, uint64_t lease, mr_admission *admit,
                     void *context, struct mr_store **store, struct mr_error *error)
{
    struct postgres_store *self = MR_NEW(arena, struct postgres_store);
    const char *holder;
    if (mr_uid_create(arena, &holder, error) != 0 ||
        mr_database_new(arena, url, &self->database, error) != 0)
        return -1;
    self->holder = mr_slice_of(holder);
    self->store = (struct mr_store){.name = mr_database_name(self->database),
                                    .lease = lease,
                                    .read = read_jobs,
                                    .write = write_changes,
                                    .claim = claim_lease,
                                    .release = release_lease,
                                    .hurry = hurry};
    *store = &self->store;
    for (struct mr_error logged = {0}; join(self, arena, admit, context, error) != 0;) {
        if (error->kind != MR_ERROR_NETWORK)
            return -1;
        if (strcmp(error->message, logged.message) != 0)
            mr_log("waiting for %s", error->message);
        logged = *error;
        uv_sleep(RETRY_MS);
    }
    return 0;
}

static int import_job(void *store, const struct mr_stored_job *job, struct mr_error *error)
{
    struct mr_arena arena = {0};
    mr_changes changes = {0};
    *MR_PUSH(&arena, changes) = (struct mr_change){MR_CHANGE_RECORD, job->id, job->record};
    MR_EACH(entry, job->entries)
        *MR_PUSH(&arena, changes) = (struct mr_change){MR_CHANGE_ENTRY, job->id, *entry};
    int result = write_changes(store, changes, error);
    mr_arena_free(&arena);
    return result;
}

int mr_postgres_begin_import(struct mr_store *store, struct mr_error *error)
{
    /* The transaction is idle while the spool is copied, which may take long. */
    static const char begin[] = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0";
    enum mr_claim claim;
    if (mr_database_execute(((struct postgres_store *)store)->database, begin, error) != 0 ||
        claim_lease(store, true, &claim, error) != 0)
        return -1;
    if (claim != MR_CLAIM_WON)
        return mr_fail(error, MR_ERROR_USAGE, "a master is using the journal %s; stop it first",
                       store->name);
    if (store->last_id > 0)
        return mr_fail(error, MR_ERROR_USAGE,
                       "the journal %s has had jobs of its own; move into an empty database",
                       store->name);
    return 0;
}

int mr_postgres_import(struct mr_store *store, struct mr_store *from, struct mr_error *error)
{
    struct mr_change totals[] = {{MR_CHANGE_FORGET, from->last_id},
                                 {MR_CHANGE_WORKERS, from->workers}};
    if (write_changes(store, (mr_changes){totals, MR_COUNT(totals)}, error) != 0 ||
        from->read(from, import_job, store, error) != 0 ||
        release_lease(store, from->epoch, error) != 0)
        return -1;
    return mr_database_execute(((struct postgres_store *)store)->database, "COMMIT", error);
}
