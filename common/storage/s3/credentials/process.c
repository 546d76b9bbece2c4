/* A profile's credential_process: a shell command that prints credentials as JSON. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/storage/s3/credentials/source.h"

#define OUTPUT_SIZE_MAX (64 * MR_KIB)

enum { TIMEOUT_SECONDS = 60, POLL_MS = 5, STATUS_NOT_FOUND = 127 };

/* Its stderr is dropped: that may hold a secret, and our errors reach the journal. */
static int set_channels(posix_spawn_file_actions_t *actions, int output)
{
    int code = posix_spawn_file_actions_adddup2(actions, output, STDOUT_FILENO);
    if (code == 0)
        code = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (code == 0)
        code = posix_spawn_file_actions_addopen(actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    return code != 0 ? code : posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1);
}

/* Our programs ignore some signals and block others, and a child would inherit both. */
static int reset_signals(posix_spawnattr_t *attributes)
{
    sigset_t all, none;
    if (sigfillset(&all) != 0 || sigemptyset(&none) != 0)
        return errno;
    int code = posix_spawnattr_setsigdefault(attributes, &all);
    if (code == 0)
        code = posix_spawnattr_setsigmask(attributes, &none);
    return code != 0 ? code
                     : posix_spawnattr_setflags(attributes,
                                                POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
}

/* Returns an errno value. */
static int spawn(const char *command, int output, pid_t *child)
{
    char *words[] = {"sh", "-c", (char *)command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int code = posix_spawn_file_actions_init(&actions);
    if (code != 0)
        return code;
    if ((code = posix_spawnattr_init(&attributes)) == 0) {
        if ((code = set_channels(&actions, output)) == 0 &&
            (code = reset_signals(&attributes)) == 0)
            code = posix_spawn(child, "/bin/sh", &actions, &attributes, words, environ);
        (void)posix_spawnattr_destroy(&attributes); /* neither can fail */
    }
    (void)posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* Takes what is in the pipe, after waiting a moment for more. */
static int read_some(int pipe, struct mr_buffer *output, struct mr_error *error)
{
    int ready = TEMP_FAILURE_RETRY(poll(&(struct pollfd){pipe, POLLIN}, 1, POLL_MS));
    ssize_t size = ready <= 0
                       ? ready
                       : TEMP_FAILURE_RETRY(read(pipe, mr_buffer_reserve(output, OUTPUT_SIZE_MAX),
                                                 OUTPUT_SIZE_MAX));
    if (size < 0)
        return mr_fail_errno(error, "cannot read from the command");
    output->size += (size_t)size;
    return output->size < OUTPUT_SIZE_MAX
               ? 0
               : mr_fail(error, MR_ERROR_SYSTEM, "the command printed %zu KiB or more",
                         OUTPUT_SIZE_MAX / MR_KIB);
}

/* It waits for the command's exit, not for the pipe's end, which an agent that the command leaves
 * running would hold open. */
static int collect(pid_t child, int pipe, struct mr_buffer *output, int *status,
                   struct mr_error *error)
{
    uint64_t deadline = mr_monotonic_ms() + TIMEOUT_SECONDS * UINT64_C(1000);
    for (int result = 0; result == 0;) {
        pid_t ended = waitpid(child, status, WNOHANG);
        if (ended < 0)
            return mr_fail_errno(error, "cannot wait for the command");
        result = read_some(pipe, output, error);
        if (ended == child)
            return result;
        if (mr_monotonic_ms() > deadline)
            result = mr_fail(error, MR_ERROR_SYSTEM, "the command took over %d s", TIMEOUT_SECONDS);
    }
    if (kill(child, SIGKILL) == 0)
        (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0)); /* it is our child */
    return -1;
}

static int check_status(int status, struct mr_error *error)
{
    if (WIFSIGNALED(status))
        return mr_fail(error, MR_ERROR_SYSTEM, "the command was ended by signal %d",
                       WTERMSIG(status));
    if (WEXITSTATUS(status) == 0)
        return 0;
    return mr_fail(error, MR_ERROR_SYSTEM, "the command ended with exit status %d; %s",
                   WEXITSTATUS(status),
                   WEXITSTATUS(status) == STATUS_NOT_FOUND ? "is its program on the PATH?"
                                                           : "run it yourself to see why");
}

static int run(const char *command, struct mr_buffer *output, struct mr_error *error)
{
    int ends[2], status = 0;
    pid_t child = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return mr_fail_errno(error, "cannot make a pipe");
    struct mr_file reading = {"a pipe", ends[0]}, writing = {"a pipe", ends[1]};
    int code = spawn(command, writing.descriptor, &child);
    int result = code != 0
                     ? mr_fail(error, MR_ERROR_SYSTEM, "cannot start /bin/sh: %s", strerror(code))
                     : collect(child, reading.descriptor, output, &status, error);
    mr_file_close(&reading);
    mr_file_close(&writing);
    return result != 0 ? -1 : check_status(status, error);
}

static int fetch(struct mr_credential_search *search)
{
    const char *command = mr_profile_value(search->profile, "credential_process");
    struct mr_buffer *output = mr_buffer_new(search->arena);
    if (command == NULL)
        return mr_source_absent(search, "the profile has none");
    if (run(command, output, search->error) != 0)
        return -1;
    return mr_source_take_json(search, mr_buffer_slice(output), "SessionToken", 1);
}

const struct mr_credential_source mr_process_source = {"credential_process", fetch};
