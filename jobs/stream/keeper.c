#include "jobs/stream/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/process.h"

#define PIPE_BYTES (256 * MR_KIB)

static void tell(struct mr_command_end ending)
{
    if (write(MR_NEWS, &ending, sizeof ending) < 0)
        return; /* the executor has gone, or has heard enough */
}

static _Noreturn void give_up(void)
{
    tell((struct mr_command_end){.start_error = errno});
    _exit(MR_EXIT_FAILED);
}

static int restore_file_limit(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return -1;
    files.rlim_cur = MR_MIN(files.rlim_cur, mr_given_file_limit);
    return setrlimit(RLIMIT_NOFILE, &files);
}

static _Noreturn void become_command(const struct mr_launch *launch)
{
    sigset_t none;
    environ = (char **)launch->environment.items;
    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
        signal(SIGPIPE, SIG_DFL) != SIG_ERR && signal(SIGXFSZ, SIG_DFL) != SIG_ERR &&
        sigemptyset(&none) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
        restore_file_limit() == 0 && chdir(launch->folder) == 0)
        execvp(launch->words.items[0], (char **)launch->words.items);
    give_up();
}

/* The children of each one that dies become ours, so this goes on until none is left. */
static void kill_descendants(void)
{
    for (size_t killed = 1; killed > 0;) {
        struct mr_arena arena = {0};
        mr_numbers children = mr_process_children(&arena, getpid());
        killed = 0;
        MR_EACH(child, children)
            if (kill((pid_t)*child, SIGKILL) == 0)
                children.items[killed++] = *child;
        for (size_t i = 0; i < killed; i++)
            (void)waitpid((pid_t)children.items[i], NULL, 0); /* it is ours, and no signal comes */
        mr_arena_free(&arena);
    }
}

static void watch_until_dismissed(pid_t command)
{
    sigset_t awaited;
    if (sigemptyset(&awaited) != 0 || sigaddset(&awaited, SIGCHLD) != 0 ||
        sigaddset(&awaited, SIGTERM) != 0)
        return;
    while (sigwaitinfo(&awaited, NULL) != SIGTERM) {
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == command)
                tell((struct mr_command_end){.status = status});
    }
}

/* It leaves the executor's process group, which the worker kills at one stroke. */
static _Noreturn void become_keeper(const struct mr_launch *launch, const struct mr_file *ends,
                                    pid_t executor)
{
    sigset_t all;
    for (int channel = 0; channel < MR_CHANNELS; channel++)
        if (dup2(ends[channel].descriptor, channel) < 0)
            _exit(MR_EXIT_FAILED);
    closefrom(MR_CHANNELS);
    if (fcntl(MR_NEWS, F_SETFD, FD_CLOEXEC) != 0 || sigfillset(&all) != 0 ||
        sigprocmask(SIG_SETMASK, &all, NULL) != 0 || setsid() < 0 ||
        prctl(PR_SET_NAME, "mr-keeper") != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
        prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != executor)
        give_up();
    pid_t command = fork();
    if (command < 0)
        give_up();
    if (command == 0)
        become_command(launch);
    for (int channel = 0; channel < MR_NEWS; channel++)
        (void)close(channel); /* they are the command's alone */
    watch_until_dismissed(command);
    kill_descendants();
    _exit(MR_EXIT_DONE);
}

static int open_channel(enum mr_channel channel, struct mr_file *ours, struct mr_file *theirs,
                        struct mr_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return mr_fail_errno(error, "cannot make a pipe");
    *ours = (struct mr_file){"a pipe", ends[channel == MR_STDIN]};
    *theirs = (struct mr_file){"a pipe", ends[channel != MR_STDIN]};
    if (channel <= MR_STDOUT)
        (void)fcntl(ours->descriptor, F_SETPIPE_SZ, (int)PIPE_BYTES); /* only for speed */
    return fcntl(ours->descriptor, F_SETFL, O_NONBLOCK) == 0
               ? 0
               : mr_fail_errno(error, "cannot set up a pipe");
}

int mr_keeper_start(const struct mr_launch *launch, struct mr_keeper *keeper,
                    struct mr_error *error)
{
    struct mr_file theirs[MR_CHANNELS] = {0};
    pid_t executor = getpid();
    int result = 0;
    *keeper = (struct mr_keeper){0};
    for (enum mr_channel channel = 0; result == 0 && channel < MR_CHANNELS; channel++)
        result = open_channel(channel, &keeper->channels[channel], &theirs[channel], error);
    if (result == 0 && (keeper->process = fork()) == 0)
        become_keeper(launch, theirs, executor);
    if (keeper->process < 0)
        result = mr_fail_errno(error, "cannot start a process");
    for (int channel = 0; channel < MR_CHANNELS; channel++)
        mr_file_close(&theirs[channel]);
    return result;
}

void mr_keeper_dismiss(struct mr_keeper *keeper)
{
    if (keeper->process > 0 && kill(keeper->process, SIGTERM) == 0)
        (void)TEMP_FAILURE_RETRY(waitpid(keeper->process, NULL, 0)); /* it is our child */
    keeper->process = 0;
    for (int channel = 0; channel < MR_CHANNELS; channel++)
        mr_file_close(&keeper->channels[channel]);
}
