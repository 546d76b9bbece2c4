#include "master/journal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <sys/file.h>

#include "common/base/file.h"
#include "master/journal_upgrade.h"

#define TEXT_OF(number) #number
#define VERSION_TEXT(number) TEXT_OF(number)

static const char set_up[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -256;"
    "PRAGMA journal_size_limit = 4194304; PRAGMA secure_delete = ON; BEGIN;"
    "CREATE TABLE IF NOT EXISTS jobs (id INTEGER PRIMARY KEY, record BLOB NOT NULL) STRICT;"
    "CREATE TABLE IF NOT EXISTS entries (number INTEGER PRIMARY KEY, job INTEGER NOT NULL,"
    "                                    entry BLOB NOT NULL) STRICT;"
    "CREATE INDEX IF NOT EXISTS entries_by_job ON entries (job);"
    "CREATE TABLE IF NOT EXISTS master (epoch INTEGER, last_id INTEGER, workers INTEGER) STRICT;"
    "INSERT INTO master SELECT 0, 0, 0 WHERE NOT EXISTS (SELECT * FROM master);"
    "UPDATE master SET epoch = epoch + 1";
static const char end_set_up[] =
    "PRAGMA user_version = " VERSION_TEXT(MR_JOURNAL_VERSION) "; COMMIT";
/* Deleted rows are overwritten, but the write-ahead log keeps the pages as they were. */
static const char empty_log[] = "PRAGMA wal_checkpoint(TRUNCATE)";

static const char save_record[] = "INSERT OR REPLACE INTO jobs VALUES (?, ?)";
static const char append_entry[] = "INSERT INTO entries (job, entry) VALUES (?, ?)";

/* A statement with a number, and perhaps a record or an entry. */
struct change {
    const char *statement;
    uint64_t number;
    const struct mr_schema *schema;
    const void *object;
};

struct batch {
    struct mr_arena arena;
    MR_LIST(struct change) changes;
    bool drops_secrets;
};

struct mr_journal {
    uv_work_t work;
    uv_loop_t *loop;
    struct mr_journal_handlers handlers;
    const char *path;
    struct mr_file lock;
    sqlite3 *database; /* NULL if nothing is kept */
    struct batch gathering, writing;
    bool is_started, has_failed;
    struct mr_error error;
};

static int refuse(const struct mr_journal *journal, struct mr_error *error)
{
    return mr_fail(error, MR_ERROR_SYSTEM, "the journal %s: %s", journal->path,
                   sqlite3_errmsg(journal->database));
}

static int execute(struct mr_journal *journal, const char *statements, struct mr_error *error)
{
    return sqlite3_exec(journal->database, statements, NULL, NULL, NULL) == SQLITE_OK
               ? 0
               : refuse(journal, error);
}

static int read_number(struct mr_journal *journal, const char *query, uint64_t *number,
                       struct mr_error *error)
{
    sqlite3_stmt *statement;
    bool is_read =
        sqlite3_prepare_v2(journal->database, query, -1, &statement, NULL) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW;
    *number = is_read ? (uint64_t)sqlite3_column_int64(statement, 0) : 0;
    int result = is_read ? 0 : refuse(journal, error);
    sqlite3_finalize(statement);
    return result;
}

static int apply(struct mr_journal *journal, const struct change *change, struct mr_error *error)
{
    sqlite3_stmt *statement;
    struct mr_buffer packed = {0};
    if (change->object != NULL)
        mr_schema_pack("job", change->schema, change->object, &packed);
    bool is_done = sqlite3_prepare_v2(journal->database, change->statement, -1, &statement, NULL) ==
                       SQLITE_OK &&
                   sqlite3_bind_int64(statement, 1, (sqlite3_int64)change->number) == SQLITE_OK &&
                   (packed.size == 0 || sqlite3_bind_blob64(statement, 2, packed.data, packed.size,
                                                            SQLITE_STATIC) == SQLITE_OK) &&
                   sqlite3_step(statement) == SQLITE_DONE;
    int result = is_done ? 0 : refuse(journal, error);
    sqlite3_finalize(statement);
    mr_buffer_free(&packed);
    return result;
}

static void write_batch(uv_work_t *work)
{
    struct mr_journal *journal = work->data;
    if (journal->database == NULL)
        return;
    int result = execute(journal, "BEGIN", &journal->error);
    MR_EACH(change, journal->writing.changes)
        result = result == 0 ? apply(journal, change, &journal->error) : -1;
    journal->has_failed =
        result != 0 || execute(journal, "COMMIT", &journal->error) != 0 ||
        (journal->writing.drops_secrets && execute(journal, empty_log, &journal->error) != 0);
}

static void start_writing(struct mr_journal *journal);

static void finish_batch(uv_work_t *work, int status)
{
    struct mr_journal *journal = work->data;
    if (journal->has_failed) {
        journal->handlers.failed(journal->handlers.owner, &journal->error);
        return;
    }
    MR_EACH(change, journal->writing.changes)
        if (change->object != NULL)
            journal->handlers.saved(journal->handlers.owner, change->number);
    mr_arena_free(&journal->writing.arena);
    journal->writing = (struct batch){0};
    start_writing(journal);
}

static void start_writing(struct mr_journal *journal)
{
    if (!journal->is_started || journal->writing.changes.count > 0 ||
        journal->gathering.changes.count == 0)
        return;
    journal->writing = journal->gathering;
    journal->gathering = (struct batch){0};
    (void)uv_queue_work(journal->loop, &journal->work, write_batch,
                        finish_batch); /* fails only without a function */
}

static void add_change(struct mr_journal *journal, struct change change)
{
    struct mr_arena *arena = &journal->gathering.arena;
    if (change.object != NULL) {
        /* A large plan is much quicker to copy than to pack, so packing is left to the thread. */
        void *copy = mr_arena_allocate(arena, 1, change.schema->size);
        mr_schema_copy(arena, change.schema, change.object, copy);
        change.object = copy;
    }
    *MR_PUSH(arena, journal->gathering.changes) = change;
}

void mr_journal_save(struct mr_journal *journal, const struct mr_job_record *record)
{
    uint64_t id = record->status.id;
    add_change(journal, (struct change){"UPDATE master SET last_id = max(last_id, ?)", id});
    add_change(journal, (struct change){"DELETE FROM entries WHERE job = ?", id});
    add_change(journal, (struct change){save_record, id, &mr_job_record_schema, record});
    journal->gathering.drops_secrets |= record->had_secrets;
    start_writing(journal);
}

void mr_journal_append(struct mr_journal *journal, uint64_t id, const struct mr_entry *entry)
{
    add_change(journal, (struct change){append_entry, id, &mr_entry_schema, entry});
    start_writing(journal);
}

void mr_journal_forget(struct mr_journal *journal, uint64_t id)
{
    add_change(journal, (struct change){"DELETE FROM jobs WHERE id = ?", id});
    start_writing(journal);
}

void mr_journal_count_workers(struct mr_journal *journal, uint64_t count)
{
    add_change(journal, (struct change){"UPDATE master SET workers = ?", count});
    start_writing(journal);
}

static void release(void *object)
{
    struct mr_journal *journal = object;
    sqlite3_close(journal->database);
    mr_file_close(&journal->lock);
    mr_arena_free(&journal->gathering.arena);
    mr_arena_free(&journal->writing.arena);
}

static int lock_folder(struct mr_journal *journal, const char *folder, struct mr_error *error)
{
    if (mr_folder_create(folder, 0700, error) != 0 ||
        mr_file_open(&journal->lock, folder, O_RDONLY | O_DIRECTORY, error) != 0)
        return -1;
    if (flock(journal->lock.descriptor, LOCK_EX | LOCK_NB) == 0)
        return 0;
    if (errno == EWOULDBLOCK)
        return mr_fail(
            error, MR_ERROR_SYSTEM,
            "another master is using the state folder %s; each needs its own --state-dir", folder);
    return mr_fail_errno(error, "cannot lock %s", folder);
}

/* A row of `jobs` or `entries`. */
struct row {
    uint64_t job;
    struct mr_slice packed;
};

typedef MR_LIST(struct row) rows;

static int read_rows(struct mr_journal *journal, struct mr_arena *arena, const char *query,
                     uint64_t number, rows *found, struct mr_error *error)
{
    sqlite3_stmt *statement;
    *found = (rows){0};
    int status = sqlite3_prepare_v2(journal->database, query, -1, &statement, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_bind_int64(statement, 1, (sqlite3_int64)number);
    while (status == SQLITE_OK && (status = sqlite3_step(statement)) == SQLITE_ROW) {
        const char *bytes = sqlite3_column_blob(statement, 1);
        struct mr_slice packed = {bytes != NULL ? bytes : "",
                                  (size_t)sqlite3_column_bytes(statement, 1)};
        *MR_PUSH(arena, *found) = (struct row){(uint64_t)sqlite3_column_int64(statement, 0),
                                               {mr_arena_copy(arena, packed), packed.size}};
        status = SQLITE_OK;
    }
    int result = status == SQLITE_DONE ? 0 : refuse(journal, error);
    sqlite3_finalize(statement);
    return result;
}

typedef int job_visitor(struct mr_journal *journal, struct mr_arena *arena, struct row job,
                        void *context, struct mr_error *error);

/* In order of id, and with only one job in memory at a time. */
static int visit_jobs(struct mr_journal *journal, job_visitor *visit, void *context,
                      struct mr_error *error)
{
    static const char next_job[] = "SELECT id, record FROM jobs WHERE id > ? ORDER BY id LIMIT 1";
    int result = 0;
    rows found = {.count = 1};
    for (uint64_t id = 0; result == 0 && found.count > 0;) {
        struct mr_arena arena = {0};
        result = read_rows(journal, &arena, next_job, id, &found, error);
        if (result == 0 && found.count > 0) {
            id = found.items[0].job;
            if (visit(journal, &arena, found.items[0], context, error) != 0)
                result =
                    mr_fail_within(error, "job %" PRIu64 " in the journal %s", id, journal->path);
        }
        mr_arena_free(&arena);
    }
    error->kind = MR_ERROR_SYSTEM;
    return result;
}

static int upgrade_job(struct mr_journal *journal, struct mr_arena *arena, struct row job,
                       void *context, struct mr_error *error)
{
    struct mr_job_record record;
    mr_entries entries;
    if (mr_journal_upgrade_job(arena, job.packed, &record, &entries, error) != 0)
        return -1;
    MR_EACH(entry, entries)
        if (apply(journal, &(struct change){append_entry, job.job, &mr_entry_schema, entry},
                  error) != 0)
            return -1;
    return apply(journal, &(struct change){save_record, job.job, &mr_job_record_schema, &record},
                 error);
}

static int open_database(struct mr_journal *journal, struct mr_scheduler_settings *settings,
                         struct mr_error *error)
{
    uint64_t version;
    if (sqlite3_open(journal->path, &journal->database) != SQLITE_OK)
        return refuse(journal, error);
    if (read_number(journal, "PRAGMA user_version", &version, error) != 0)
        return -1;
    if (version > MR_JOURNAL_VERSION)
        return mr_fail(error, MR_ERROR_SYSTEM,
                       "the journal %s has format version %" PRIu64
                       ", but this minimr reads up to %d; upgrade it",
                       journal->path, version, MR_JOURNAL_VERSION);
    /* All of an upgrade is one transaction, so a failure leaves the former version whole. */
    if (execute(journal, set_up, error) != 0 ||
        (version == 1 && visit_jobs(journal, upgrade_job, NULL, error) != 0) ||
        execute(journal, end_set_up, error) != 0 ||
        (version > 0 && execute(journal, empty_log, error) != 0) ||
        read_number(journal, "SELECT epoch FROM master", &settings->epoch, error) != 0 ||
        read_number(journal, "SELECT last_id FROM master", &settings->last_id, error) != 0)
        return -1;
    return read_number(journal, "SELECT workers FROM master", &settings->former_workers, error);
}

int mr_journal_open(struct mr_arena *arena, uv_loop_t *loop, const char *folder, bool keeps,
                    const struct mr_journal_handlers *handlers, struct mr_journal **journal,
                    struct mr_scheduler_settings *settings, struct mr_error *error)
{
    struct mr_journal *made = *journal = MR_NEW(arena, struct mr_journal);
    *made = (struct mr_journal){.work.data = made, .loop = loop, .handlers = *handlers};
    mr_arena_defer(arena, release, made);
    settings->epoch = 1;
    made->path = mr_path_join(arena, folder, "journal.sqlite");
    if (lock_folder(made, folder, error) != 0)
        return -1;
    return keeps ? open_database(made, settings, error) : 0;
}

static int restore_job(struct mr_journal *journal, struct mr_arena *arena, struct row job,
                       void *scheduler, struct mr_error *error)
{
    static const char query[] = "SELECT job, entry FROM entries WHERE job = ? ORDER BY number";
    struct mr_job_record record;
    mr_entries entries = {0};
    rows found;
    if (mr_schema_unpack(arena, job.packed, &mr_job_record_schema, &record, error) != 0 ||
        read_rows(journal, arena, query, job.job, &found, error) != 0)
        return -1;
    MR_EACH(row, found)
        if (mr_schema_unpack(arena, row->packed, &mr_entry_schema, MR_PUSH(arena, entries),
                             error) != 0)
            return -1;
    return mr_scheduler_restore(scheduler, &record, entries, error);
}

int mr_journal_replay(struct mr_journal *journal, struct mr_scheduler *scheduler,
                      struct mr_error *error)
{
    return journal->database != NULL ? visit_jobs(journal, restore_job, scheduler, error) : 0;
}

void mr_journal_start(struct mr_journal *journal)
{
    journal->is_started = true;
    start_writing(journal);
}
