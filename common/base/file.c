#include "common/base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int mr_file_open(struct mr_file *file, const char *path, int flags, struct mr_error *error)
{
    int descriptor = open(path, flags | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return mr_fail_errno(error, "cannot %s %s", (flags & O_CREAT) ? "create" : "open", path);
    *file = (struct mr_file){path, descriptor};
    return 0;
}

int mr_file_read(const struct mr_file *file, uint64_t offset, void *into, size_t size,
                 struct mr_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(file->descriptor, (char *)into + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return mr_fail_errno(error, "cannot read %s", file->path);
        if (got == 0)
            return mr_fail(error, MR_ERROR_SYSTEM, "%s is shorter than expected", file->path);
        done += (size_t)got;
    }
    return 0;
}

int mr_file_write(const struct mr_file *file, struct mr_slice bytes, struct mr_error *error)
{
    while (bytes.size > 0) {
        ssize_t put = TEMP_FAILURE_RETRY(write(file->descriptor, bytes.data, bytes.size));
        if (put < 0)
            return mr_fail_errno(error, "cannot write %s", file->path);
        bytes = mr_slice_from(bytes, (size_t)put);
    }
    return 0;
}

int mr_file_size(const struct mr_file *file, uint64_t *size, struct mr_error *error)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return mr_fail_errno(error, "cannot examine %s", file->path);
    *size = (uint64_t)status.st_size;
    return 0;
}

int mr_file_sync(const struct mr_file *file, struct mr_error *error)
{
    return fsync(file->descriptor) == 0 ? 0 : mr_fail_errno(error, "cannot sync %s", file->path);
}

int mr_file_finish(struct mr_file *file, struct mr_error *error)
{
    const char *path = file->path;
    file->path = NULL;
    return close(file->descriptor) == 0 ? 0 : mr_fail_errno(error, "cannot close %s", path);
}

void mr_file_close(struct mr_file *file)
{
    if (file->path != NULL)
        (void)close(file->descriptor); /* only read, or given up on */
    file->path = NULL;
}

static int read_to_end(const struct mr_file *file, size_t limit, struct mr_buffer *into,
                       struct mr_error *error)
{
    enum { STEP = 16384 };
    for (size_t total = 0; total <= limit;) {
        char *room = mr_buffer_reserve(into, STEP);
        ssize_t got = TEMP_FAILURE_RETRY(read(file->descriptor, room, STEP));
        if (got <= 0)
            return got == 0 ? 0 : mr_fail_errno(error, "cannot read %s", file->path);
        into->size += (size_t)got;
        total += (size_t)got;
    }
    return mr_fail(error, MR_ERROR_INPUT, "%s is larger than the limit of %zu KiB", file->path,
                   limit / MR_KIB);
}

int mr_file_load(const char *path, size_t limit, struct mr_buffer *into, struct mr_error *error)
{
    struct mr_file file;
    if (mr_file_open(&file, path, O_RDONLY, error) != 0)
        return -1;
    int result = read_to_end(&file, limit, into, error);
    mr_file_close(&file);
    return result;
}

int mr_file_save(const char *path, struct mr_slice bytes, struct mr_error *error)
{
    struct mr_file file;
    if (mr_file_open(&file, path, O_WRONLY | O_CREAT | O_TRUNC, error) != 0)
        return -1;
    if (mr_file_write(&file, bytes, error) == 0 && mr_file_sync(&file, error) == 0)
        return mr_file_finish(&file, error);
    mr_file_close(&file);
    return -1;
}

bool mr_path_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

int mr_path_sync(const char *path, struct mr_error *error)
{
    struct mr_file file;
    if (mr_file_open(&file, path, O_RDONLY, error) != 0)
        return -1;
    /* Some file systems cannot sync a folder, and then nothing more can be done for its names. */
    int result = fsync(file.descriptor) == 0 || errno == EINVAL
                     ? 0
                     : mr_fail_errno(error, "cannot sync %s", path);
    mr_file_close(&file);
    return result;
}

int mr_path_rename(const char *from, const char *to, struct mr_error *error)
{
    return rename(from, to) == 0 ? 0 : mr_fail_errno(error, "cannot rename %s to %s", from, to);
}

int mr_folder_create(const char *path, mode_t mode, struct mr_error *error)
{
    char partial[PATH_MAX];
    size_t size = strlen(path);
    if (size >= sizeof partial)
        return mr_fail(error, MR_ERROR_USAGE, "the path %s is too long", path);
    for (size_t end = 1; end <= size; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        *(char *)mempcpy(partial, path, end) = '\0';
        if (!mr_path_exists(partial) && mkdir(partial, mode) != 0 && errno != EEXIST)
            return mr_fail_errno(error, "cannot create the folder %s", partial);
    }
    return 0;
}

int mr_folder_create_durably(const char *path, mode_t mode, struct mr_error *error)
{
    if (mr_path_exists(path))
        return 0;
    struct mr_arena arena = {0};
    const char *parent = mr_path_parent(&arena, path);
    bool is_made =
        (strcmp(parent, path) == 0 || mr_folder_create_durably(parent, mode, error) == 0) &&
        mr_folder_create(path, mode, error) == 0 && mr_path_sync(parent, error) == 0;
    mr_arena_free(&arena);
    return is_made ? 0 : -1;
}

int mr_folder_create_unique(struct mr_arena *arena, const char *prefix, const char **path,
                            struct mr_error *error)
{
    *path = mkdtemp(mr_arena_format(arena, "%sXXXXXX", prefix));
    if (*path == NULL)
        return mr_fail_errno(error, "cannot create a folder in %s", mr_path_parent(arena, prefix));
    return 0;
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

int mr_folder_names(struct mr_arena *arena, const char *folder, mr_texts *names,
                    struct mr_error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_child, alphasort); /* our locale is always C */
    if (count < 0)
        return mr_fail_errno(error, "cannot list %s", folder);
    *names = (mr_texts){0};
    for (int i = 0; i < count; i++) {
        *MR_PUSH(arena, *names) = mr_arena_text(arena, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

enum { OPEN_FOLDERS = 8 };

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

int mr_path_remove(const char *path, struct mr_error *error)
{
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        return mr_fail_errno(error, "cannot remove %s", path);
    return 0;
}

static int unlock_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    if ((type != FTW_D && type != FTW_DNR) || (status->st_mode & S_IRWXU) == S_IRWXU)
        return 0;
    if (chmod(path, S_IRWXU) != 0)
        return -1;
    return type == FTW_DNR ? nftw(path, unlock_entry, OPEN_FOLDERS, FTW_PHYS) : 0;
}

/* NFS keeps a removed file that is still open as .nfsNUMBER, until it is closed. */
static int remove_unless_open(const char *path, const struct stat *status, int type,
                              struct FTW *walk)
{
    return remove_entry(path, status, type, walk) == 0 || errno == ENOTEMPTY ||
                   (errno == EBUSY && mr_starts_with(path + walk->base, ".nfs"))
               ? 0
               : -1;
}

int mr_scratch_remove(const char *path, struct mr_error *error)
{
    if ((nftw(path, unlock_entry, OPEN_FOLDERS, FTW_PHYS) != 0 && errno != ENOENT) ||
        (nftw(path, remove_unless_open, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0 &&
         errno != ENOENT))
        return mr_fail_errno(error, "cannot remove %s", path);
    return 0;
}

const char *mr_temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen != NULL && chosen[0] != '\0' ? chosen : "/var/tmp";
}

const char *mr_path_join(struct mr_arena *arena, const char *folder, const char *name)
{
    return mr_arena_format(arena, "%s%s%s", folder, mr_ends_with(folder, "/") ? "" : "/", name);
}

const char *mr_path_parent(struct mr_arena *arena, const char *path)
{
    return dirname(mr_arena_text(arena, path));
}

const char *mr_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

/* S3://x and s3:/x count too, so that they are refused and not taken for folders. */
size_t mr_path_scheme_size(const char *path)
{
    size_t size = 0;
    while (isalnum((unsigned char)path[size]))
        size++;
    if (size == 0 || !mr_starts_with(path + size, ":/"))
        return 0;
    return size + (mr_starts_with(path + size, "://") ? strlen("://") : strlen(":/"));
}

const char *mr_path_resolve(struct mr_arena *arena, const char *base, const char *path)
{
    if (mr_path_scheme_size(path) > 0)
        return path;
    char *rest = mr_arena_format(arena, "%s/%s", path[0] == '/' ? "" : base, path);
    mr_texts parts = {0};
    for (const char *part; (part = strsep(&rest, "/")) != NULL;)
        if (part[0] != '\0' && strcmp(part, ".") != 0)
            *MR_PUSH(arena, parts) = part;
    return mr_arena_format(arena, "/%s", mr_texts_join(arena, parts, "/"));
}
