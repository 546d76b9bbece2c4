/* Preloaded into a daemon under test, this fails or holds up chosen calls on files.
 *
 * $TRIPWIRE names a folder in which a test may put rules at any time. R and N count from 0:
 *
 *   R.rule       a link to "FIRST LAST ERRNO PATTERN". The calls whose "NAME PATH" matches the
 *                extended glob are counted, over all processes. Those from FIRST to LAST fail with
 *                ERRNO, or if that is 0, wait until R.released or R.N.released exists. To
 *                statfs, ERRNO is the type of file system that it is to give.
 *   R.N.call     made for each call that is counted: a link to "PID NAME PATH"
 *   boot_id      makes this another host: it is read in place of the kernel's, and a lock on a
 *                folder neither meets nor stops any other
 *   absent       a link to a path that this host remembers as missing, as an NFS client does, until
 *                it asks the server about the folder above. The link is then removed. */
#undef _FILE_OFFSET_BITS /* which would give two of the functions below one name */
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 2000, TEXT_SIZE = 2 * PATH_MAX };

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static const char *folder;

/* ASan calls mkdir as it starts, before this, and would hang in any function that it intercepts. */
__attribute__((constructor)) static void arm(void)
{
    folder = getenv("TRIPWIRE");
}

static bool read_link(const char *path, char *text)
{
    ssize_t size = readlink(path, text, PATH_MAX - 1);
    text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

static long count_call(int rule, const char *call)
{
    char path[TEXT_SIZE], text[TEXT_SIZE];
    (void)snprintf(text, sizeof text, "%d %.*s", getpid(), PATH_MAX / 2, call);
    for (long number = 0;; number++) {
        (void)snprintf(path, sizeof path, "%s/%d.%ld.call", folder, rule, number);
        if (symlink(text, path) == 0)
            return number;
        if (errno != EEXIST)
            abort();
    }
}

static void hold(int rule, long number)
{
    char of_all[TEXT_SIZE], of_this[TEXT_SIZE];
    (void)snprintf(of_all, sizeof of_all, "%s/%d.released", folder, rule);
    (void)snprintf(of_this, sizeof of_this, "%s/%d.%ld.released", folder, rule, number);
    while (access(of_all, F_OK) != 0 && access(of_this, F_OK) != 0)
        (void)usleep(POLL_MICROSECONDS);
}

/* The errno that the call is to fail with, or 0. */
static int consult(const char *call)
{
    char path[TEXT_SIZE], text[PATH_MAX];
    for (int rule = 0;; rule++) {
        (void)snprintf(path, sizeof path, "%s/%d.rule", folder, rule);
        if (!read_link(path, text))
            return 0;
        char *rest = text;
        long first = strtol(rest, &rest, 10), last = strtol(rest, &rest, 10);
        int failure = (int)strtol(rest, &rest, 10);
        long number = fnmatch(rest + 1, call, FNM_EXTMATCH) == 0 ? count_call(rule, call) : -1;
        if (number < first || number > last)
            continue;
        if (failure != 0)
            return failure;
        hold(rule, number);
    }
}

static bool trips(const char *name, const char *path)
{
    if (folder == NULL)
        return false;
    char call[TEXT_SIZE];
    int before = errno;
    (void)snprintf(call, sizeof call, "%s %s", name, path);
    int failure = consult(call);
    errno = failure != 0 ? failure : before;
    return failure != 0;
}

/* The path of a socket is like `socket:[123]`. */
static bool trips_on(const char *name, int descriptor)
{
    char link[64], path[PATH_MAX];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return read_link(link, path) && trips(name, path);
}

/* Fills `path` with the place of one of our own files, and says whether it is there. */
static bool has_own(const char *name, char *path)
{
    char text[1];
    int before = errno;
    bool is_there = folder != NULL && snprintf(path, PATH_MAX, "%s/%s", folder, name) > 0 &&
                    (readlink(path, text, sizeof text) >= 0 || errno == EINVAL);
    errno = before;
    return is_there;
}

static bool seems_absent(const char *path)
{
    char link[PATH_MAX], absent[PATH_MAX];
    if (!has_own("absent", link) || !read_link(link, absent))
        return false;
    size_t size = strlen(absent);
    if (strncmp(path, absent, size) != 0 || (path[size] != '\0' && path[size] != '/'))
        return false;
    errno = ENOENT;
    return true;
}

static void revalidate(const char *path)
{
    char link[PATH_MAX], absent[PATH_MAX];
    if (!has_own("absent", link) || !read_link(link, absent))
        return;
    *strrchr(absent, '/') = '\0';
    if (strcmp(path, absent) == 0)
        (void)unlink(link);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int open64(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    bool creates = (flags & O_CREAT) != 0;
    mode_t mode = creates ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    char boot_id[PATH_MAX];
    if (seems_absent(path))
        return -1;
    if (folder != NULL && strcmp(path, "/proc/sys/kernel/random/boot_id") == 0 &&
        has_own("boot_id", boot_id))
        path = boot_id;
    return creates && trips("create", path) ? -1 : REAL(open64)(path, flags, mode);
}

int stat64(const char *path, struct stat64 *status)
{
    return seems_absent(path) ? -1 : fstatat64(AT_FDCWD, path, status, 0);
}

int lstat64(const char *path, struct stat64 *status)
{
    return seems_absent(path) ? -1 : fstatat64(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

DIR *opendir(const char *path)
{
    return seems_absent(path) ? NULL : REAL(opendir)(path);
}

int statx(int base, const char *path, int flags, unsigned mask, struct statx *status)
{
    if (trips("statx", path))
        return -1;
    if (flags & AT_STATX_FORCE_SYNC)
        revalidate(path);
    return seems_absent(path) ? -1 : REAL(statx)(base, path, flags, mask, status);
}

int flock(int descriptor, int operation)
{
    char boot_id[PATH_MAX];
    struct stat status;
    if (has_own("boot_id", boot_id) && fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode))
        return 0;
    return REAL(flock)(descriptor, operation);
}

int mkdir(const char *path, mode_t mode)
{
    return trips("mkdir", path) ? -1 : mkdirat(AT_FDCWD, path, mode);
}

/* libuv's signal handler writes to a pipe, and there fnmatch and dlsym could wait for ever on a
 * lock that the interrupted code holds. */
ssize_t write(int descriptor, const void *bytes, size_t size)
{
    struct stat status;
    bool is_pipe = fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode);
    if (!is_pipe && trips_on("write", descriptor))
        return -1;
    return writev(descriptor, &(struct iovec){(void *)bytes, size}, 1);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    return trips_on("write", descriptor) ? -1 : REAL(pwrite64)(descriptor, bytes, size, offset);
}

int fsync(int descriptor)
{
    return trips_on("sync", descriptor) ? -1 : REAL(fsync)(descriptor);
}

int fdatasync(int descriptor)
{
    return trips_on("sync", descriptor) ? -1 : REAL(fdatasync)(descriptor);
}

/* As in the kernel, a close that fails has still freed the descriptor. */
int close(int descriptor)
{
    bool fails = trips_on("close", descriptor);
    int failure = errno, result = REAL(close)(descriptor);
    errno = fails ? failure : errno;
    return fails ? -1 : result;
}

int rename(const char *from, const char *to)
{
    return trips("rename", from) ? -1 : REAL(rename)(from, to);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    return trips("exchange", from) ? -1 : REAL(renameat2)(from_folder, from, to_folder, to, flags);
}

int remove(const char *path)
{
    return trips("remove", path) ? -1 : REAL(remove)(path);
}

int statfs64(const char *path, struct statfs64 *status)
{
    int result = REAL(statfs64)(path, status);
    if (result == 0 && trips("statfs", path))
        status->f_type = errno;
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
