#include "common/storage/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>

#include "common/base/checksum.h"
#include "common/base/file.h"
#include "common/base/mount.h"
#include "common/storage/inputs.h"

/* The folders that lead to the one being listed. A link back to one of them would never end. */
struct trail {
    const struct trail *parent;
    struct stat status;
};

static uint64_t stamp_of(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

/* Each hard link is a file of its own: tools make them of files that are merely equal. */
static uint64_t identity_of(const char *path, const struct stat *status)
{
    char *real = status->st_nlink > 1 ? realpath(path, NULL) : NULL;
    uint64_t place[] = {status->st_dev, status->st_ino, stamp_of(status)};
    uint64_t identity = mr_checksum_joined((struct mr_slice){(const char *)place, sizeof place},
                                           real != NULL ? mr_slice_of(real) : MR_EMPTY, 0);
    free(real);
    return identity;
}

static int add_file(struct mr_arena *arena, const char *path, const struct stat *status,
                    bool is_hidden, mr_stored_files *files, struct mr_error *error)
{
    if (files->count == MR_INPUT_FILES_MAX)
        return mr_fail(error, MR_ERROR_USAGE, "the input has more files than the limit of %d",
                       MR_INPUT_FILES_MAX);
    *MR_PUSH(arena, *files) =
        (struct mr_stored_file){path, (uint64_t)status->st_size, stamp_of(status),
                                .identity = identity_of(path, status), .is_hidden = is_hidden};
    return 0;
}

/* It is not going to be read, so it does not matter if it cannot be. */
static int list_hidden(struct mr_arena *arena, const char *path, mr_stored_files *files,
                       struct mr_error *error)
{
    struct stat status;
    if (mr_path_name(path)[0] == '.' || mr_stat_fresh(path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return 0;
    return add_file(arena, path, &status, true, files, error);
}

static int list_path(struct mr_arena *arena, const char *path, const struct trail *parent,
                     mr_stored_files *files, struct mr_error *error);

static int list_folder(struct mr_arena *arena, const char *folder, const struct trail *trail,
                       mr_stored_files *files, struct mr_error *error)
{
    for (const struct trail *above = trail->parent; above != NULL; above = above->parent)
        if (above->status.st_dev == trail->status.st_dev &&
            above->status.st_ino == trail->status.st_ino)
            return mr_fail(error, MR_ERROR_INPUT, "%s is a link to a folder that holds it", folder);
    mr_texts names;
    if (mr_folder_names(arena, folder, &names, error) != 0)
        return -1;
    MR_EACH(name, names) {
        const char *path = mr_path_join(arena, folder, *name);
        if (mr_inputs_refuse_table_log(path, *name, error) != 0 ||
            (mr_name_is_hidden(*name) ? list_hidden(arena, path, files, error)
                                      : list_path(arena, path, trail, files, error)) != 0)
            return -1;
    }
    return 0;
}

static int list_path(struct mr_arena *arena, const char *path, const struct trail *parent,
                     mr_stored_files *files, struct mr_error *error)
{
    struct trail trail = {parent};
    if (mr_stat_fresh(path, &trail.status) != 0)
        return mr_fail_errno(error, "cannot examine %s", path);
    if (S_ISDIR(trail.status.st_mode))
        return list_folder(arena, path, &trail, files, error);
    if (!S_ISREG(trail.status.st_mode))
        return mr_fail(error, MR_ERROR_USAGE, "%s is a pipe or a device; save it to a file first",
                       path);
    return add_file(arena, path, &trail.status, false, files, error);
}

/* The size of the longest leading folder that exists as it is written. */
static size_t literal_folder_size(struct mr_arena *arena, const char *path)
{
    size_t size = 0;
    for (const char *slash = path; (slash = strchr(slash, '/')) != NULL; slash++)
        if (mr_path_exists(mr_arena_copy(arena, mr_slice_between(path, slash + 1))))
            size = (size_t)(slash + 1 - path);
    return size;
}

static const char *escape_glob(struct mr_arena *arena, const char *path, size_t literal_size)
{
    struct mr_buffer pattern = {0};
    for (size_t i = 0; path[i] != '\0'; i++) {
        if (i < literal_size && strchr("*?[]{},\\", path[i]) != NULL)
            mr_buffer_append_byte(&pattern, '\\');
        mr_buffer_append_byte(&pattern, path[i]);
    }
    return mr_buffer_finish(&pattern, arena);
}

static int is_unreadable(const char *path, int number)
{
    return number != ENOENT && number != ENOTDIR;
}

/* As in `logs/?/today`, glob looks for a plain name without listing the folder that holds it. */
static int lstat_after_refresh(const char *path, struct stat *status)
{
    if (lstat(path, status) == 0)
        return 0;
    mr_path_refresh(path);
    return lstat(path, status);
}

/* Nor does it list the folders above one that braces name, as in `{a,b}/today/part-?`. */
static void *open_after_refresh(const char *path)
{
    DIR *folder = opendir(path);
    if (folder != NULL)
        return folder;
    mr_path_refresh(path);
    return opendir(path);
}

static struct dirent *read_folder(void *folder)
{
    return readdir(folder);
}

static void close_folder(void *folder)
{
    (void)closedir(folder); /* only read */
}

static int list_glob(struct mr_arena *arena, const char *path, mr_stored_files *files,
                     struct mr_error *error)
{
    const char *pattern = escape_glob(arena, path, literal_folder_size(arena, path));
    bool asks_for_hidden = mr_name_is_hidden(mr_path_name(path));
    glob_t matches = {.gl_opendir = open_after_refresh,
                      .gl_readdir = read_folder,
                      .gl_closedir = close_folder,
                      .gl_lstat = lstat_after_refresh,
                      .gl_stat = stat};
    int status = glob(pattern, GLOB_BRACE | GLOB_ALTDIRFUNC, is_unreadable, &matches), found = 0;
    if (status != 0 && status != GLOB_NOMATCH)
        found = mr_fail_errno(error, "cannot list %s", path);
    for (size_t i = 0; status == 0 && found >= 0 && i < matches.gl_pathc; i++) {
        const char *match = mr_arena_text(arena, matches.gl_pathv[i]);
        if (asks_for_hidden || !mr_name_is_hidden(mr_path_name(match)))
            found = list_path(arena, match, NULL, files, error) == 0 ? 1 : -1;
        else if (list_hidden(arena, match, files, error) != 0)
            found = -1;
    }
    globfree(&matches);
    return found;
}

int mr_disk_list(struct mr_arena *arena, const char *path, mr_stored_files *files,
                 struct mr_error *error)
{
    struct stat status;
    mr_path_refresh(path);
    if (lstat(path, &status) != 0 && errno != EACCES)
        return list_glob(arena, path, files, error);
    return list_path(arena, path, NULL, files, error) == 0 ? 1 : -1;
}

static int check_unchanged(const struct mr_file *opened, const struct mr_stored_file *file,
                           struct mr_error *error)
{
    struct stat status;
    if (fstat(opened->descriptor, &status) != 0)
        return mr_fail_errno(error, "cannot examine %s", file->path);
    if ((uint64_t)status.st_size != file->size || stamp_of(&status) != file->stamp)
        return mr_fail(error, MR_ERROR_INPUT,
                       "%s has changed since the job began, or differs between workers",
                       file->path);
    return 0;
}

static int read_once(const struct mr_stored_file *file, uint64_t offset, char *into, size_t size,
                     struct mr_error *error)
{
    struct mr_file opened;
    if (mr_file_open(&opened, file->path, O_RDONLY, error) != 0)
        return -1;
    int result = mr_file_read(&opened, offset, into, size, error);
    if (check_unchanged(&opened, file, error) != 0) /* also the better cause of a short read */
        result = -1;
    mr_file_close(&opened);
    return result;
}

/* The plan may have found the file on another host, while this one remembers a former state. */
int mr_disk_read(const struct mr_stored_file *file, uint64_t offset, char *into, size_t size,
                 struct mr_error *error)
{
    if (read_once(file, offset, into, size, error) == 0)
        return 0;
    mr_path_refresh(file->path);
    return read_once(file, offset, into, size, error);
}
