#include "common/storage/inputs.h"

#include <fnmatch.h>
#include <search.h>

#include "common/base/checksum.h"
#include "common/base/file.h"
#include "common/storage/codec.h"
#include "common/storage/manifest.h"

/* The files of one kind that a path has led to, for one warning about them all. */
struct tally {
    const char *first;
    size_t count;
};

struct result {
    const char *folder; /* ends in a slash */
    struct mr_manifest manifest;
    bool exists, is_listed_whole;
    size_t parts_taken;
};

struct listing {
    struct mr_inputs *inputs;
    struct mr_error *error;
    mr_stored_files found;
    struct result **owners; /* for each of those, the result that it is a part of, or NULL */
    MR_LIST(struct result *) results;
    void *by_folder; /* the same, as a tree */
    struct tally hidden, repeated, empty, former;
};

static void count(struct tally *tally, const char *path)
{
    if (tally->count++ == 0)
        tally->first = path;
}

static void warn(struct mr_inputs *inputs, struct tally tally, const char *what)
{
    const char *more =
        tally.count > 1 ? mr_arena_format(inputs->arena, " (and %zu more)", tally.count - 1) : "";
    if (tally.count > 0)
        *MR_PUSH(inputs->arena, inputs->warnings) =
            mr_arena_format(inputs->arena, "warning: %s%s %s", tally.first, more, what);
}

/* Open addressing, with 0 for a free place. Returns whether the identity is new. */
static bool put(mr_numbers table, uint64_t identity)
{
    uint64_t at = identity % table.count;
    while (table.items[at] != 0 && table.items[at] != identity)
        at = (at + 1) % table.count;
    bool is_new = table.items[at] == 0;
    table.items[at] = identity;
    return is_new;
}

static void make_room(struct mr_inputs *inputs, size_t more)
{
    size_t needed = 2 * (inputs->files.count + more) + 1;
    if (inputs->seen.count >= needed)
        return;
    mr_numbers grown = {MR_NEW_ARRAY(inputs->arena, uint64_t, 2 * needed), 2 * needed};
    MR_EACH(identity, inputs->seen)
        if (*identity != 0)
            put(grown, *identity);
    inputs->seen = grown;
}

static int compare_folders(const void *a, const void *b)
{
    return strcmp(((const struct result *)a)->folder, ((const struct result *)b)->folder);
}

static void leave_to_arena(void *result)
{
}

/* Looks for the folder's manifest once. */
static int result_in(struct listing *listing, const char *folder, struct result **result)
{
    struct mr_arena *arena = listing->inputs->arena;
    folder = mr_path_join(arena, folder, "");
    const struct result wanted = {folder};
    struct result **known = tfind(&wanted, &listing->by_folder, compare_folders);
    *result = known != NULL ? *known : MR_NEW(arena, struct result);
    if (known != NULL)
        return 0;
    *MR_PUSH(arena, listing->results) = *result;
    (*result)->folder = folder;
    if (tsearch(*result, &listing->by_folder, compare_folders) == NULL)
        return mr_fail_errno(listing->error, "cannot list %s", folder);
    int found = mr_manifest_load(arena, folder, &(*result)->manifest, listing->error);
    (*result)->exists = found > 0;
    return MR_MIN(found, 0);
}

/* A part's manifest lies beside it, or above the folders of its partition. */
static int find_owner(struct listing *listing, const struct mr_stored_file *file,
                      struct result **owner)
{
    const char *path = file->path;
    unsigned level = 0;
    do {
        struct result *result = NULL;
        path = mr_path_parent(listing->inputs->arena, path);
        if (level++ >= file->plain_folders && result_in(listing, path, &result) != 0)
            return -1;
        *owner = result != NULL && result->exists ? result : NULL;
    } while (*owner == NULL && mr_name_is_of_partition(mr_slice_of(mr_path_name(path))));
    return 0;
}

static int find_owners(struct listing *listing, bool *has_other_files)
{
    struct mr_arena *arena = listing->inputs->arena;
    listing->owners = MR_NEW_ARRAY(arena, struct result *, listing->found.count);
    for (size_t i = 0; i < listing->found.count; i++) {
        const struct mr_stored_file *file = &listing->found.items[i];
        const char *name = mr_path_name(file->path);
        struct result *result;
        if (file->is_hidden && strcmp(name, MR_MANIFEST_NAME) == 0) {
            if (result_in(listing, mr_path_parent(arena, file->path), &result) != 0)
                return -1;
            result->is_listed_whole = result->exists;
        } else if (!file->is_hidden) {
            if (mr_name_is_of_part(name) && find_owner(listing, file, &listing->owners[i]) != 0)
                return -1;
            *has_other_files |= listing->owners[i] == NULL;
        }
    }
    return 0;
}

/* What other programs leave beside data is no surprise to pass over. */
static bool may_hold_data(const struct mr_stored_file *file)
{
    return file->size > 0 &&
           fnmatch("@(_JOB.json|_SUCCESS|_?(common_)metadata|_@(started|committed)_*)",
                   mr_path_name(file->path), FNM_EXTMATCH) != 0;
}

static void take(struct listing *listing, struct mr_stored_file file)
{
    struct mr_inputs *inputs = listing->inputs;
    if (!put(inputs->seen,
             file.identity != 0 ? file.identity : mr_checksum(mr_slice_of(file.path), 0))) {
        count(&listing->repeated, file.path);
        return;
    }
    if (file.size == 0 && mr_compression_of(file.path) != MR_PLAIN)
        count(&listing->empty, file.path);
    file.identity = 0; /* plans are the smaller without it */
    *MR_PUSH(inputs->arena, inputs->files) = file;
}

static int take_part(struct listing *listing, struct result *result, struct mr_stored_file file)
{
    struct mr_inputs *inputs = listing->inputs;
    if (result->parts_taken++ == 0)
        *MR_PUSH(inputs->arena, inputs->manifests) = result->manifest.file;
    if (mr_manifest_vouch(&result->manifest, file.path + strlen(result->folder), &file,
                          listing->error) != 0)
        return -1;
    take(listing, file);
    return 0;
}

/* Names the part that is missing, if one is. */
static int check_whole(struct listing *listing, const struct result *result)
{
    mr_stored_files parts;
    return result->parts_taken == result->manifest.parts.count
               ? 0
               : mr_manifest_list_parts(listing->inputs->arena, &result->manifest, &parts,
                                        listing->error);
}

/* A result that is named itself is wanted, whatever has been put beside its parts. */
static bool is_stray(const struct listing *listing, const struct result *result, const char *path)
{
    return result->is_listed_whole &&
           strcmp(result->folder, mr_path_join(listing->inputs->arena, path, "")) != 0;
}

static int choose(struct listing *listing, const char *path)
{
    bool has_other_files = false;
    if (find_owners(listing, &has_other_files) != 0)
        return -1;
    make_room(listing->inputs, listing->found.count);
    for (size_t i = 0; i < listing->found.count; i++) {
        struct mr_stored_file *file = &listing->found.items[i];
        struct result *owner = listing->owners[i];
        if (file->is_hidden && may_hold_data(file))
            count(&listing->hidden, file->path);
        else if (!file->is_hidden && owner == NULL)
            take(listing, *file);
        else if (owner != NULL && !(has_other_files && is_stray(listing, owner, path)) &&
                 take_part(listing, owner, *file) != 0)
            return -1;
    }
    MR_EACH(result, listing->results) {
        if (has_other_files && is_stray(listing, *result, path))
            count(&listing->former, (*result)->folder);
        else if ((*result)->is_listed_whole && check_whole(listing, *result) != 0)
            return -1;
    }
    return 0;
}

int mr_inputs_add(struct mr_inputs *inputs, const char *path, struct mr_error *error)
{
    struct listing listing = {inputs, error};
    const struct mr_storage *storage;
    int found = mr_storage_find(path, &storage, error) != 0
                    ? -1
                    : storage->list(inputs->arena, path, &listing.found, error);
    found = found > 0 && choose(&listing, path) != 0 ? -1 : found;
    tdestroy(listing.by_folder, leave_to_arena);
    if (found <= 0)
        return found;
    if (inputs->files.count > MR_INPUT_FILES_MAX)
        return mr_fail(error, MR_ERROR_USAGE, "the input has more files than the limit of %d",
                       MR_INPUT_FILES_MAX);
    warn(inputs, listing.hidden,
         "is passed over, since its name starts with _; name it to read it");
    warn(inputs, listing.repeated, "is reached twice, and read once");
    warn(inputs, listing.former, "is a job's result among other files, and is passed over");
    warn(inputs, listing.empty, "has no bytes, so it is taken as empty");
    return 1;
}

int mr_inputs_refuse_table_log(const char *path, const char *name, struct mr_error *error)
{
    static const struct {
        const char *log, *format;
    } logs[] = {{"?(*/)_delta_log?(/*)", "Delta Lake"}, {"?(*/).hoodie?(/*)", "Hudi"}};
    for (size_t i = 0; i < MR_COUNT(logs); i++)
        if (fnmatch(logs[i].log, name, FNM_EXTMATCH) == 0)
            return mr_fail(error, MR_ERROR_USAGE,
                           "%s is the log of a table in %s, whose files also hold deleted rows; "
                           "export the table, or name its files with a glob",
                           path, logs[i].format);
    return 0;
}
