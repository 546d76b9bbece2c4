#include "master/state.h"

#include "common/base/log.h"
#include "master/journal/postgres.h"
#include "master/journal/sqlite.h"
#include "master/master.h"
#include "proto/spool_files.h"
#include "proto/token.h"

#define MARKER_NAME "README"
#define MARKER_TEXT "The masters of one minimr cluster keep their files here.\n"

static void place_folders(struct mr_arena *arena, const char *root, const char *suffix,
                          struct mr_state *state)
{
    state->spool_folder = mr_arena_format(arena, "%s/spool%s", root, suffix);
    state->page_folder = mr_arena_format(arena, "%s/page%s", root, suffix);
}

static bool was_moved(struct mr_arena *arena, const char *folder)
{
    return mr_path_exists(mr_path_join(arena, folder, MR_SQLITE_MOVED_NAME)) &&
           !mr_path_exists(mr_path_join(arena, folder, MR_SQLITE_NAME));
}

static int open_sole(struct mr_arena *arena, const struct mr_master_settings *settings,
                     struct mr_state *state, struct mr_error *error)
{
    if (!settings->no_journal && was_moved(arena, settings->state_dir))
        return mr_fail(error, MR_ERROR_USAGE,
                       "the journal of %s was moved to a database; give --journal and --spool, or "
                       "another --state-dir for a new cluster",
                       settings->state_dir);
    place_folders(arena, settings->state_dir, settings->no_journal ? "-without-journal" : "",
                  state);
    if (mr_secret_create(state->key_path, error) != 0)
        return -1;
    if (!settings->no_journal)
        return mr_sqlite_open(arena, settings->state_dir, &state->store, error) != 0
                   ? -1
                   : mr_spool_create_folder(state->spool_folder, error);
    if (mr_folder_create(state->spool_folder, 0700, error) != 0)
        return -1;
    return mr_state_folder_lock(arena, settings->state_dir, error);
}

struct candidate {
    struct mr_arena *arena;
    const struct mr_master_settings *settings;
    struct mr_state *state;
};

/* Workers stop when a master refuses their key, so this comes before the master listens. */
static int check_key(const struct candidate *candidate, const char *wanted, struct mr_error *error)
{
    const char *path = candidate->state->key_path, *name = candidate->state->store->name, *ours;
    if (!mr_path_exists(path))
        return mr_fail(error, MR_ERROR_USAGE,
                       "there is no key file %s, and the masters of the journal %s have a key "
                       "already; copy their key file there",
                       path, name);
    if (mr_key_fingerprint(candidate->arena, path, &ours, error) != 0)
        return -1;
    if (strcmp(ours, wanted) != 0)
        return mr_fail(error, MR_ERROR_USAGE,
                       "%s holds another key than the masters of the journal %s have; copy their "
                       "key file there",
                       path, name);
    return 0;
}

static int check_spool(const struct candidate *candidate, const char *root, struct mr_error *error)
{
    const char *marker = mr_path_join(candidate->arena, root, MARKER_NAME);
    int found = mr_spool_load(marker, MR_MIB, mr_buffer_new(candidate->arena), error);
    if (found != 0)
        return MR_MIN(found, 0);
    return mr_fail(error, MR_ERROR_USAGE,
                   "--spool %s is not the one that the masters of the journal %s share: there is "
                   "no %s",
                   candidate->settings->spool, candidate->state->store->name, marker);
}

static int found_cluster(const struct candidate *candidate, const char *root,
                         struct mr_cluster *cluster, struct mr_error *error)
{
    const struct mr_state *state = candidate->state;
    if (mr_spool_create_folder(state->spool_folder, error) != 0 ||
        mr_spool_save(mr_path_join(candidate->arena, root, MARKER_NAME), mr_slice_of(MARKER_TEXT),
                      error) != 0 ||
        (!mr_spool_is_in_s3(root) && mr_path_sync(root, error) != 0) ||
        mr_secret_create(state->key_path, error) != 0)
        return -1;
    return mr_key_fingerprint(candidate->arena, state->key_path, &cluster->key_fingerprint, error);
}

/* The cluster has a folder of its own, since a master removes whatever it does not know there. */
static int admit(void *context, struct mr_cluster *cluster, struct mr_error *error)
{
    const struct candidate *candidate = context;
    struct mr_arena *arena = candidate->arena;
    const char *root = mr_path_join(arena, candidate->settings->spool,
                                    mr_arena_format(arena, "minimr-%s", cluster->id));
    place_folders(arena, root, "", candidate->state);
    if (cluster->key_fingerprint == NULL)
        return found_cluster(candidate, root, cluster, error);
    if (check_key(candidate, cluster->key_fingerprint, error) != 0 ||
        check_spool(candidate, root, error) != 0)
        return -1;
    return mr_spool_create_folder(candidate->state->spool_folder, error);
}

static void remove_scratch(void *scratch)
{
    struct mr_error error;
    if (mr_private_folder_remove(scratch, &error) != 0)
        mr_log("warning: %s", error.message);
}

int mr_state_check_sharing(const struct mr_master_settings *settings, struct mr_error *error)
{
    if (settings->journal == NULL || settings->spool == NULL)
        return mr_fail(error, MR_ERROR_USAGE,
                       "--journal and --spool go together: a database, and a folder or "
                       "s3://BUCKET/PREFIX that every master reaches");
    if (settings->no_journal)
        return mr_fail(error, MR_ERROR_USAGE, "--journal and --no-journal contradict each other");
    if (mr_path_scheme_size(settings->spool) > 0 && !mr_spool_is_in_s3(settings->spool))
        return mr_fail(error, MR_ERROR_USAGE, "--spool must be a folder or s3://BUCKET/PREFIX");
    return 0;
}

static int open_shared(struct mr_arena *arena, const struct mr_master_settings *settings,
                       struct mr_state *state, struct mr_error *error)
{
    if (mr_postgres_open(arena, settings->journal, settings->lease, admit,
                         &(struct candidate){arena, settings, state}, &state->store, error) != 0)
        return -1;
    if (!mr_spool_is_in_s3(settings->spool))
        return 0;
    mr_arena_defer(arena, remove_scratch, &state->scratch);
    return mr_private_folder_open(arena, mr_temporary_folder(), "minimr-master-", &state->scratch,
                                  error);
}

int mr_state_open(struct mr_arena *arena, const struct mr_master_settings *settings,
                  struct mr_state *state, struct mr_error *error)
{
    *state = (struct mr_state){.key_path = mr_secret_path(arena, settings->key_file)};
    if (settings->journal == NULL && settings->spool == NULL)
        return open_sole(arena, settings, state, error);
    return mr_state_check_sharing(settings, error) != 0
               ? -1
               : open_shared(arena, settings, state, error);
}
