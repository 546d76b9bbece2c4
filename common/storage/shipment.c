#include "common/storage/shipment.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/mount.h"

/* Listings pass over hidden names, such as __init__.py, so within a copy each name starts thus. */
#define NAME_GUARD "shipped="
#define PIECE_BYTES (4 * MR_MIB)

int mr_shipment_parse(struct mr_arena *arena, const char *text, struct mr_shipment *shipment,
                      struct mr_error *error)
{
    const char *mark = mr_path_scheme_size(text) > 0 ? strchr(text, '#')
                       : mr_path_exists(text)        ? NULL
                                                     : strrchr(mr_path_name(text), '#');
    shipment->path = mark != NULL ? mr_arena_copy(arena, mr_slice_between(text, mark)) : text;
    const char *name = shipment->name = mark != NULL ? mark + 1 : mr_path_name(text);
    if (name[0] == '\0' || strchr(name, '/') != NULL || strcmp(name, ".") == 0 ||
        strcmp(name, "..") == 0)
        return mr_fail(error, MR_ERROR_USAGE, "%s needs a plain name, as in PATH#NAME", text);
    return 0;
}

static int list_folder(struct mr_arena *arena, const char *path, const char *copy,
                       mr_shipped_files *files, struct mr_error *error)
{
    mr_texts names;
    if (mr_folder_names(arena, path, &names, error) != 0)
        return -1;
    if (names.count == 0)
        *MR_PUSH(arena, *files) =
            (struct mr_shipped_file){{path}, mr_path_join(arena, copy, NAME_GUARD)};
    MR_EACH(name, names)
        if (mr_shipment_list(arena, mr_path_join(arena, path, *name),
                             mr_arena_format(arena, "%s/" NAME_GUARD "%s", copy, *name), files,
                             error) != 0)
            return -1;
    return 0;
}

int mr_shipment_list(struct mr_arena *arena, const char *path, const char *copy,
                     mr_shipped_files *files, struct mr_error *error)
{
    struct stat status;
    mr_stored_files found = {0};
    if (files->count >= MR_SHIPMENT_FILES_MAX)
        return mr_fail(error, MR_ERROR_USAGE,
                       "the job ships more files than the limit of %d; make an archive of them",
                       MR_SHIPMENT_FILES_MAX);
    mr_path_refresh(path);
    if (stat(path, &status) != 0) {
        mr_error_set_errno(error, "cannot ship %s", path);
        error->kind = MR_ERROR_USAGE;
        return -1;
    }
    if (S_ISDIR(status.st_mode))
        return list_folder(arena, path, copy, files, error);
    if (mr_storage_list(arena, path, &found, error) < 0)
        return -1;
    MR_EACH(file, found)
        *MR_PUSH(arena, *files) = (struct mr_shipped_file){*file, copy};
    return 0;
}

struct fetch {
    const struct mr_storage *storage;
    struct mr_buffer *piece;
    void (*progress)(void *owner);
    void *owner;
    struct mr_error *error;
};

static int fetch_file(const struct fetch *fetch, const struct mr_stored_file *stored,
                      const char *target)
{
    struct mr_file file;
    if (mr_file_open(&file, target, O_WRONLY | O_CREAT | O_EXCL, fetch->error) != 0)
        return -1;
    int result = fchmod(file.descriptor, 0700) == 0
                     ? 0
                     : mr_fail_errno(fetch->error, "cannot make %s runnable", target);
    for (uint64_t offset = 0; result == 0 && offset < stored->size; offset += PIECE_BYTES) {
        size_t size = MR_MIN(stored->size - offset, PIECE_BYTES);
        char *bytes = mr_buffer_reserve(fetch->piece, size);
        result = fetch->storage->read(stored, offset, bytes, size, fetch->error);
        if (result == 0)
            result = mr_file_write(&file, (struct mr_slice){bytes, size}, fetch->error);
        fetch->progress(fetch->owner);
    }
    if (result == 0)
        return mr_file_finish(&file, fetch->error);
    mr_file_close(&file);
    return -1;
}

/* Where a file goes, given what follows the shipment's own path in its. NULL if that leads out. */
static const char *place_of(struct mr_arena *arena, const char *target, const char *within)
{
    char *rest = mr_arena_text(arena, within);
    for (const char *name; (name = strsep(&rest, "/")) != NULL;) {
        if (name[0] == '\0')
            continue;
        name += mr_starts_with(name, NAME_GUARD) ? strlen(NAME_GUARD) : 0;
        if (strcmp(name, "..") == 0)
            return NULL;
        target = mr_path_join(arena, target, name);
    }
    return target;
}

static int fetch_listed(struct mr_arena *arena, const struct fetch *fetch,
                        const struct mr_stored_file *file, const char *path, const char *target)
{
    const char *place = mr_starts_with(file->path, path)
                            ? place_of(arena, target, file->path + strlen(path))
                            : NULL;
    if (place == NULL)
        return mr_fail(fetch->error, MR_ERROR_USAGE, "%s is not within the file or folder %s",
                       file->path, path);
    if (mr_ends_with(place, "/"))
        return mr_folder_create(place, 0700, fetch->error);
    return mr_folder_create(mr_path_parent(arena, place), 0700, fetch->error) != 0
               ? -1
               : fetch_file(fetch, file, place);
}

int mr_shipment_fetch(struct mr_arena *arena, const char *path, const char *target,
                      void (*progress)(void *owner), void *owner, struct mr_error *error)
{
    struct fetch fetch = {NULL, mr_buffer_new(arena), progress, owner, error};
    mr_stored_files files = {0};
    int result = mr_storage_find(path, &fetch.storage, error) != 0
                     ? -1
                     : mr_storage_list(arena, path, &files, error);
    if (result <= 0)
        return result < 0 ? -1 : mr_fail(error, MR_ERROR_INPUT, "%s: no such file or folder", path);
    MR_EACH(file, files)
        result = result < 0 ? -1 : fetch_listed(arena, &fetch, file, path, target);
    mr_buffer_free(fetch.piece);
    return MR_MIN(result, 0);
}
