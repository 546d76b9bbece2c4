#include "common/base/mount.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/base/checksum.h"
#include "common/base/file.h"

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"
enum { HOST_NAME_SHOWN = 24 };

static enum mr_mount_kind kind_of_type(uint32_t type)
{
    switch (type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case 0x2fc12fc1: /* ZFS */
    case 0xca451a4e: /* bcachefs */
        return MR_MOUNT_LOCAL;
    case NFS_SUPER_MAGIC:
    case SMB_SUPER_MAGIC:
    case 0xfe534d42: /* SMB 2 */
    case 0xff534d42: /* CIFS */
    case 0x00c36400: /* CephFS */
        return MR_MOUNT_NETWORK;
    default:
        return MR_MOUNT_UNKNOWN;
    }
}

int mr_mount_kind_of(const char *path, enum mr_mount_kind *kind, struct mr_error *error)
{
    struct statfs status;
    if (statfs(path, &status) != 0)
        return mr_fail_errno(error, "cannot examine %s", path);
    *kind = kind_of_type((uint32_t)status.f_type);
    return 0;
}

/* Hosts may share a name, but not a boot id. One kernel keeps apart the locks of two mounts that
 * have different device numbers. */
int mr_mount_lock_scope(struct mr_arena *arena, const char *folder, const char **scope,
                        struct mr_error *error)
{
    char host[HOST_NAME_MAX + 1];
    struct mr_buffer *boot_id = mr_buffer_new(arena);
    struct stat status;
    if (gethostname(host, sizeof host) != 0)
        return mr_fail_errno(error, "cannot tell this host's name");
    if (stat(folder, &status) != 0)
        return mr_fail_errno(error, "cannot examine %s", folder);
    if (mr_file_load(BOOT_ID_PATH, MR_KIB, boot_id, error) != 0)
        return -1;
    *scope = mr_arena_format(arena, "%.*s-%016" PRIx64,
                             (int)MR_MIN(strcspn(host, "./"), HOST_NAME_SHOWN), host,
                             mr_checksum(mr_buffer_slice(boot_id), status.st_dev));
    return 0;
}

/* Its answer is not used, since kernels before 4.11 and old container engines refuse the call. */
static bool revalidate(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status) == 0;
}

int mr_stat_fresh(const char *path, struct stat *status)
{
    (void)revalidate(path);
    return stat(path, status);
}

/* A client trusts what it knows of the names in a folder until it sees that folder change. */
void mr_path_refresh(const char *path)
{
    char partial[PATH_MAX];
    size_t size = strlen(path);
    if (size >= sizeof partial || !revalidate(path[0] == '/' ? "/" : "."))
        return;
    for (size_t end = 1; end <= size; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        *(char *)mempcpy(partial, path, end) = '\0';
        if (!revalidate(partial))
            return; /* whoever uses the path next reports that */
    }
}
