#include "master/move.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "master/journal/postgres.h"
#include "master/journal/sqlite.h"
#include "proto/spool_files.h"

struct census {
    mr_texts spooled; /* the names in the spool */
    uint64_t jobs;
};

/* Its plan names its spooled files by their times and places, which a copy does not keep. */
static int check_movable(void *context, const struct mr_stored_job *job, struct mr_error *error)
{
    struct census *census = context;
    struct mr_arena arena = {0};
    struct mr_job_record record;
    census->jobs++;
    int result = mr_schema_unpack(&arena, job->record, &mr_job_record_schema, &record, error);
    for (size_t i = 0; result == 0 && job->entries.count > 0 && i < census->spooled.count; i++)
        if (strstr(census->spooled.items[i], record.uid) != NULL)
            result = mr_fail(error, MR_ERROR_USAGE,
                             "job %" PRIu64 " is under way, and has uploaded input or prints its "
                             "result; start the master as before, and let it end or cancel it",
                             job->id);
    mr_arena_free(&arena);
    return result;
}

static int copy_tree(struct mr_arena *arena, const char *from, const char *to,
                     struct mr_error *error)
{
    struct stat status;
    mr_texts names;
    if (stat(from, &status) != 0)
        return errno == ENOENT ? 0 : mr_fail_errno(error, "cannot examine %s", from);
    if (!S_ISDIR(status.st_mode))
        return mr_spool_import(from, to, error);
    if (mr_spool_create_folder(to, error) != 0 || mr_folder_names(arena, from, &names, error) != 0)
        return -1;
    MR_EACH(name, names)
        if (copy_tree(arena, mr_path_join(arena, from, *name), mr_path_join(arena, to, *name),
                      error) != 0)
            return -1;
    return 0;
}

static int take_census(struct mr_arena *arena, struct mr_store *store, const char *spool,
                       struct census *census, struct mr_error *error)
{
    if (mr_path_exists(spool) && mr_folder_names(arena, spool, &census->spooled, error) != 0)
        return -1;
    return store->read(store, check_movable, census, error);
}

static int copy_state(struct mr_arena *arena, const struct mr_master_settings *settings,
                      struct mr_state *shared, struct census *census, struct mr_error *error)
{
    const char *spool = mr_path_join(arena, settings->state_dir, "spool");
    const char *page = mr_path_join(arena, settings->state_dir, "page");
    struct mr_arena of_sqlite = {0};
    struct mr_store *sqlite;
    bool is_copied = mr_sqlite_open(&of_sqlite, settings->state_dir, &sqlite, error) == 0 &&
                     take_census(arena, sqlite, spool, census, error) == 0 &&
                     mr_state_open(arena, settings, shared, error) == 0 &&
                     mr_postgres_begin_import(shared->store, error) == 0 &&
                     copy_tree(arena, spool, shared->spool_folder, error) == 0 &&
                     copy_tree(arena, page, shared->page_folder, error) == 0 &&
                     mr_postgres_import(shared->store, sqlite, error) == 0;
    mr_arena_free(&of_sqlite);
    return is_copied ? 0 : -1;
}

int mr_move_journal(struct mr_arena *arena, const struct mr_master_settings *settings,
                    struct mr_error *error)
{
    const char *journal = mr_path_join(arena, settings->state_dir, MR_SQLITE_NAME);
    const char *retired = mr_path_join(arena, settings->state_dir, MR_SQLITE_MOVED_NAME);
    struct mr_state *shared = MR_NEW(arena, struct mr_state);
    struct census census = {0};
    if (mr_state_check_sharing(settings, error) != 0)
        return -1;
    if (!mr_path_exists(journal) && mr_path_exists(retired))
        return mr_fail(
            error, MR_ERROR_USAGE,
            "the journal of %s was already moved; start the master without --move-journal",
            settings->state_dir);
    if (!mr_path_exists(journal))
        return mr_fail(error, MR_ERROR_USAGE, "there is no journal %s to move; see --state-dir",
                       journal);
    /* Else a master that is started on the folder by mistake would run the same jobs again. */
    if (copy_state(arena, settings, shared, &census, error) != 0 ||
        mr_path_rename(journal, retired, error) != 0 ||
        mr_path_sync(settings->state_dir, error) != 0)
        return -1;
    if (printf("moved %" PRIu64 " job%s to %s; the state folder %s is no longer needed\n",
               census.jobs, census.jobs == 1 ? "" : "s", shared->store->name,
               settings->state_dir) < 0)
        return mr_fail_errno(error, "cannot write to stdout");
    return 0;
}
