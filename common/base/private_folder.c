#include "common/base/private_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/mount.h"

#define RANDOM_SIZE 6

static int remove_folder(const struct mr_private_folder *kind, const char *path,
                         struct mr_error *error)
{
    if (kind->before_removal != NULL)
        kind->before_removal(path);
    return mr_scratch_remove(path, error);
}

static void remove_if_abandoned(const struct mr_private_folder *kind, const char *path)
{
    struct mr_file folder;
    struct mr_error error;
    struct stat status;
    if (mr_file_open(&folder, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, &error) != 0)
        return; /* another user's */
    if (fstat(folder.descriptor, &status) == 0 && status.st_uid == geteuid() &&
        flock(folder.descriptor, LOCK_EX | LOCK_NB) == 0 && remove_folder(kind, path, &error) != 0)
        mr_log("%s", error.message);
    mr_file_close(&folder);
}

static int add_lock_scope(struct mr_arena *arena, const char *parent, const char **prefix,
                          struct mr_error *error)
{
    enum mr_mount_kind kind;
    const char *scope;
    if (mr_mount_kind_of(parent, &kind, error) != 0)
        return -1;
    if (kind == MR_MOUNT_LOCAL)
        return 0;
    if (mr_mount_lock_scope(arena, parent, &scope, error) != 0)
        return -1;
    *prefix = mr_arena_format(arena, "%s%s-", *prefix, scope);
    return 0;
}

int mr_private_folder_open(struct mr_arena *arena, const char *parent, const char *prefix,
                           struct mr_private_folder *folder, struct mr_error *error)
{
    mr_texts names;
    const char *draft;
    if (mr_folder_create(parent, 0700, error) != 0 ||
        add_lock_scope(arena, parent, &prefix, error) != 0 ||
        mr_folder_names(arena, parent, &names, error) != 0)
        return -1;
    MR_EACH(name, names)
        if (mr_starts_with(*name, prefix) &&
            strlen(*name) == strlen(prefix) + RANDOM_SIZE + strlen(".tmp") &&
            mr_ends_with(*name, ".tmp"))
            remove_if_abandoned(folder, mr_path_join(arena, parent, *name));
    /* It gets the name that others look for only when it is locked. */
    if (mr_folder_create_unique(arena, mr_path_join(arena, parent, prefix), &draft, error) != 0 ||
        mr_file_open(&folder->lock, draft, O_RDONLY | O_DIRECTORY, error) != 0)
        return -1;
    if (flock(folder->lock.descriptor, LOCK_EX) != 0)
        return mr_fail_errno(error, "cannot lock %s", draft);
    folder->path = mr_arena_format(arena, "%s.tmp", draft);
    return mr_path_rename(draft, folder->path, error);
}

int mr_private_folder_remove(struct mr_private_folder *folder, struct mr_error *error)
{
    int result = folder->path != NULL ? remove_folder(folder, folder->path, error) : 0;
    mr_file_close(&folder->lock);
    return result;
}
