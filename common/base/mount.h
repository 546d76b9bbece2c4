/* File systems that several hosts share.
 *
 * A lock on a folder there holds only on the host that took it. And each host remembers, for up to
 * a minute on NFS, which names it found or missed and what size and time they had. */
#pragma once

#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/memory.h"

enum mr_mount_kind {
    MR_MOUNT_LOCAL,
    MR_MOUNT_NETWORK,
    MR_MOUNT_UNKNOWN, /* such as FUSE, which may be either */
};

int mr_mount_kind_of(const char *path, enum mr_mount_kind *kind, struct mr_error *error);
/* A word for a file's name. Processes get the same one only if they see each other's locks on the
 * folders in `folder`. It starts with the host's name, and changes when the host restarts. */
int mr_mount_lock_scope(struct mr_arena *arena, const char *folder, const char **scope,
                        struct mr_error *error);

/* As stat(2), but a shared file system asks its server. Returns -1 with errno set. */
int mr_stat_fresh(const char *path, struct stat *status);
/* Makes this host forget what it remembers of `path` and of each folder that leads to it. Call it
 * before looking for what another host may just have made, replaced or removed. */
void mr_path_refresh(const char *path);
