#include "master/journal/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <sys/file.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/mount.h"
#include "master/journal/upgrade.h"

#define TEXT_OF(number) #number
#define VERSION_TEXT(number) TEXT_OF(number)

enum { LOCK_PATIENCE_MS = 250 };

static const char set_up[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -256;"
    "PRAGMA journal_size_limit = 4194304; PRAGMA secure_delete = ON; BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS jobs (id INTEGER PRIMARY KEY, record BLOB NOT NULL) STRICT;"
    "CREATE TABLE IF NOT EXISTS entries (number INTEGER PRIMARY KEY, job INTEGER NOT NULL,"
    "                                    entry BLOB NOT NULL) STRICT;"
    "CREATE INDEX IF NOT EXISTS entries_by_job ON entries (job);"
    "CREATE TABLE IF NOT EXISTS master (epoch INTEGER, last_id INTEGER, workers INTEGER) STRICT;"
    "INSERT INTO master SELECT 0, 0, 0 WHERE NOT EXISTS (SELECT * FROM master);"
    "UPDATE master SET epoch = epoch + 1";
static const char end_set_up[] =
    "PRAGMA user_version = " VERSION_TEXT(MR_JOURNAL_VERSION) "; COMMIT";

/* What each kind of change takes. ?1 is its number, and ?2 its bytes. */
static const char *const statements[][4] = {
    [MR_CHANGE_RECORD] = {"UPDATE master SET last_id = max(last_id, ?1)",
                          "DELETE FROM entries WHERE job = ?1",
                          "INSERT OR REPLACE INTO jobs VALUES (?1, ?2)"},
    [MR_CHANGE_ENTRY] = {"INSERT INTO entries (job, entry) VALUES (?1, ?2)"},
    [MR_CHANGE_FORGET] = {"DELETE FROM jobs WHERE id = ?1"},
    [MR_CHANGE_WORKERS] = {"UPDATE master SET workers = ?1"},
};

struct sqlite_store {
    struct mr_store store;
    sqlite3 *database;
    bool log_has_secrets;
};

static int refuse(const struct sqlite_store *self, struct mr_error *error)
{
    if (sqlite3_errcode(self->database) == SQLITE_BUSY)
        return mr_fail(error, MR_ERROR_NETWORK, "the journal %s: another program has locked it",
                       self->store.name);
    return mr_fail(error, MR_ERROR_SYSTEM, "the journal %s: %s", self->store.name,
                   sqlite3_errmsg(self->database));
}

static int execute(struct sqlite_store *self, const char *script, struct mr_error *error)
{
    return sqlite3_exec(self->database, script, NULL, NULL, NULL) == SQLITE_OK
               ? 0
               : refuse(self, error);
}

static int roll_back(struct sqlite_store *self)
{
    /* It fails if the error has ended the transaction already. */
    (void)sqlite3_exec(self->database, "ROLLBACK", NULL, NULL, NULL);
    return -1;
}

static int read_number(struct sqlite_store *self, const char *query, uint64_t *number,
                       struct mr_error *error)
{
    sqlite3_stmt *statement;
    bool is_read = sqlite3_prepare_v2(self->database, query, -1, &statement, NULL) == SQLITE_OK &&
                   sqlite3_step(statement) == SQLITE_ROW;
    *number = is_read ? (uint64_t)sqlite3_column_int64(statement, 0) : 0;
    int result = is_read ? 0 : refuse(self, error);
    sqlite3_finalize(statement);
    return result;
}

static int run(struct sqlite_store *self, const char *text, const struct mr_change *change,
               struct mr_error *error)
{
    sqlite3_stmt *statement;
    bool is_done = sqlite3_prepare_v2(self->database, text, -1, &statement, NULL) == SQLITE_OK &&
                   sqlite3_bind_int64(statement, 1, (sqlite3_int64)change->number) == SQLITE_OK &&
                   (sqlite3_bind_parameter_count(statement) == 1 ||
                    sqlite3_bind_blob64(statement, 2, change->packed.data, change->packed.size,
                                        SQLITE_STATIC) == SQLITE_OK) &&
                   sqlite3_step(statement) == SQLITE_DONE;
    int result = is_done ? 0 : refuse(self, error);
    sqlite3_finalize(statement);
    return result;
}

static int apply(struct sqlite_store *self, mr_changes changes, struct mr_error *error)
{
    MR_EACH(change, changes) {
        for (const char *const *text = statements[change->kind]; *text != NULL; text++)
            if (run(self, *text, change, error) != 0)
                return -1;
        self->log_has_secrets |= change->drops_secrets;
    }
    return 0;
}

/* Deleted rows are overwritten, but the write-ahead log keeps the pages as they were. If another
 * program is reading those, the next write tries again. */
static int empty_log(struct sqlite_store *self, struct mr_error *error)
{
    if (!self->log_has_secrets)
        return 0;
    int status =
        sqlite3_wal_checkpoint_v2(self->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    self->log_has_secrets = status != SQLITE_OK;
    return status == SQLITE_OK || status == SQLITE_BUSY ? 0 : refuse(self, error);
}

static int write_changes(struct mr_store *store, mr_changes changes, struct mr_error *error)
{
    struct sqlite_store *self = (struct sqlite_store *)store;
    if (execute(self, "BEGIN IMMEDIATE", error) != 0 || apply(self, changes, error) != 0 ||
        execute(self, "COMMIT", error) != 0)
        return roll_back(self);
    return empty_log(self, error);
}

/* Appends the second column of each row. `number` is the query's parameter, and becomes the first
 * column of the last row. */
static int read_blobs(struct sqlite_store *self, struct mr_arena *arena, const char *query,
                      uint64_t *number, mr_slices *found, struct mr_error *error)
{
    sqlite3_stmt *statement;
    int status = sqlite3_prepare_v2(self->database, query, -1, &statement, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_bind_int64(statement, 1, (sqlite3_int64)*number);
    while (status == SQLITE_OK && (status = sqlite3_step(statement)) == SQLITE_ROW) {
        const char *bytes = sqlite3_column_blob(statement, 1);
        struct mr_slice blob = {bytes != NULL ? bytes : "",
                                (size_t)sqlite3_column_bytes(statement, 1)};
        *MR_PUSH(arena, *found) = (struct mr_slice){mr_arena_copy(arena, blob), blob.size};
        *number = (uint64_t)sqlite3_column_int64(statement, 0);
        status = SQLITE_OK;
    }
    int result = status == SQLITE_DONE ? 0 : refuse(self, error);
    sqlite3_finalize(statement);
    return result;
}

/* Moves `job` on to the next, and returns 1; or 0 after the last. */
static int read_next_job(struct sqlite_store *self, struct mr_arena *arena,
                         struct mr_stored_job *job, struct mr_error *error)
{
    static const char next[] = "SELECT id, record FROM jobs WHERE id > ? ORDER BY id LIMIT 1";
    static const char entries[] = "SELECT job, entry FROM entries WHERE job = ? ORDER BY number";
    mr_slices records = {0};
    if (read_blobs(self, arena, next, &job->id, &records, error) != 0)
        return -1;
    if (records.count == 0)
        return 0;
    *job = (struct mr_stored_job){job->id, records.items[0]};
    return read_blobs(self, arena, entries, &job->id, &job->entries, error) == 0 ? 1 : -1;
}

/* With only one job in memory at a time. */
static int read_jobs(struct mr_store *store, mr_stored_job_visitor *visit, void *context,
                     struct mr_error *error)
{
    struct mr_stored_job job = {0};
    int found = 1;
    while (found > 0) {
        struct mr_arena arena = {0};
        found = read_next_job((struct sqlite_store *)store, &arena, &job, error);
        if (found > 0 && visit(context, &job, error) != 0)
            found = -1;
        mr_arena_free(&arena);
    }
    return found;
}

static int upgrade_job(void *context, const struct mr_stored_job *job, struct mr_error *error)
{
    struct sqlite_store *self = context;
    struct mr_arena arena = {0};
    struct mr_job_record record;
    mr_entries entries;
    mr_changes changes = {0};
    int result = mr_journal_upgrade_job(&arena, job->record, &record, &entries, error);
    if (result == 0) {
        *MR_PUSH(&arena, changes) = (struct mr_change){
            MR_CHANGE_RECORD, job->id, mr_packed(&arena, &mr_job_record_schema, &record)};
        MR_EACH(entry, entries)
            *MR_PUSH(&arena, changes) = (struct mr_change){
                MR_CHANGE_ENTRY, job->id, mr_packed(&arena, &mr_entry_schema, entry)};
        result = apply(self, changes, error);
    } else {
        error->kind = MR_ERROR_SYSTEM;
        mr_error_prefix(error, "job %" PRIu64 " in the journal %s", job->id, self->store.name);
    }
    mr_arena_free(&arena);
    return result;
}

/* All of an upgrade is one transaction, so a failure leaves the former version whole. */
static int begin_epoch(struct sqlite_store *self, struct mr_error *error)
{
    struct mr_store *store = &self->store;
    uint64_t version;
    if (read_number(self, "PRAGMA user_version", &version, error) != 0 ||
        mr_store_check_version(store, version, error) != 0)
        return -1;
    if (execute(self, set_up, error) != 0 ||
        (version == 1 && read_jobs(store, upgrade_job, self, error) != 0) ||
        read_number(self, "SELECT epoch FROM master", &store->epoch, error) != 0 ||
        read_number(self, "SELECT last_id FROM master", &store->last_id, error) != 0 ||
        read_number(self, "SELECT workers FROM master", &store->workers, error) != 0 ||
        execute(self, end_set_up, error) != 0)
        return roll_back(self);
    self->log_has_secrets = version > 0;
    return empty_log(self, error);
}

static void close_file(void *file)
{
    mr_file_close(file);
}

/* Only a lock on a file that is open for writing is seen by the other hosts of a shared disk. */
int mr_state_folder_lock(struct mr_arena *arena, const char *folder, struct mr_error *error)
{
    struct mr_file *lock = MR_NEW(arena, struct mr_file);
    mr_arena_defer(arena, close_file, lock);
    enum mr_mount_kind kind;
    if (mr_mount_kind_of(folder, &kind, error) != 0 ||
        (kind != MR_MOUNT_LOCAL
             ? mr_file_open(lock, mr_path_join(arena, folder, "lock"), O_RDWR | O_CREAT, error)
             : mr_file_open(lock, folder, O_RDONLY | O_DIRECTORY, error)) != 0)
        return -1;
    if (flock(lock->descriptor, LOCK_EX | LOCK_NB) == 0)
        return 0;
    if (errno == EWOULDBLOCK)
        return mr_fail(error, MR_ERROR_SYSTEM,
                       "another master is using the state folder %s; stop that master, or give "
                       "each its own --state-dir",
                       folder);
    return mr_fail_errno(error, "cannot lock %s", folder);
}

static int refuse_network(const char *folder, const char *journal, struct mr_error *error)
{
    enum mr_mount_kind kind;
    if (mr_mount_kind_of(folder, &kind, error) != 0)
        return -1;
    if (kind != MR_MOUNT_NETWORK)
        return 0;
    return mr_fail(error, MR_ERROR_USAGE,
                   "the state folder %s is on a network file system, where SQLite cannot keep a "
                   "journal safely; %s",
                   folder,
                   mr_path_exists(journal)
                       ? "move it to a local disk and name it with --state-dir"
                       : "name a folder on a local disk with --state-dir, or give --no-journal "
                         "to keep no jobs across a restart");
}

static void close_database(void *self)
{
    sqlite3_close(((struct sqlite_store *)self)->database);
}

int mr_sqlite_open(struct mr_arena *arena, const char *folder, struct mr_store **store,
                   struct mr_error *error)
{
    struct sqlite_store *self = MR_NEW(arena, struct sqlite_store);
    *store = &self->store;
    self->store = (struct mr_store){mr_path_join(arena, folder, MR_SQLITE_NAME), .read = read_jobs,
                                    .write = write_changes};
    if (mr_folder_create_durably(folder, 0700, error) != 0 ||
        refuse_network(folder, self->store.name, error) != 0 ||
        mr_state_folder_lock(arena, folder, error) != 0)
        return -1;
    mr_arena_defer(arena, close_database, self);
    if (sqlite3_open(self->store.name, &self->database) != SQLITE_OK ||
        sqlite3_busy_timeout(self->database, LOCK_PATIENCE_MS) != SQLITE_OK)
        return refuse(self, error);
    for (bool is_first = true; begin_epoch(self, error) != 0; is_first = false) {
        if (error->kind != MR_ERROR_NETWORK)
            return -1;
        if (is_first)
            mr_log("waiting for %s", error->message);
        sqlite3_sleep(LOCK_PATIENCE_MS);
    }
    return 0;
}
