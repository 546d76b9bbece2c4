#include "master/mrctl/local_cluster.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/cpus.h"
#include "master/mrctl/run_folder.h"
#include "proto/listener.h"

#define LOG_SIZE_MAX (16 * MR_MIB)
#define LOG_TAIL_BYTES 1000
#define JOIN_POLL_MICROSECONDS 500

struct mr_local_cluster {
    struct mr_command *command;
    struct mr_private_folder folder;
    const char *programs;
    struct mr_file master_log, workers_log, port_holder, master_output;
    pid_t master;
    MR_LIST(pid_t) workers; /* 0 for one that has ended */
    int exit_status;        /* of the last that ended */
};

/* In a group of its own, so that Ctrl-C reaches only mrctl, which then cancels the job in order. */
static _Noreturn void become(const char *program, const char **arguments, pid_t parent, int output,
                             int log)
{
    if (setpgid(0, 0) == 0 && signal(SIGINT, SIG_DFL) != SIG_ERR &&
        prctl(PR_SET_PDEATHSIG, SIGINT) == 0 && getppid() == parent &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0)
        execv(program, (char **)arguments);
    (void)dprintf(log, "cannot run %s: %s\n", program, strerror(errno));
    _exit(MR_EXIT_FAILED);
}

static int spawn(struct mr_local_cluster *cluster, const char **arguments, int output, int log,
                 pid_t *child)
{
    const char *program = mr_path_join(&cluster->command->arena, cluster->programs, arguments[0]);
    pid_t parent = getpid(), forked = fork();
    if (forked == 0)
        become(program, arguments, parent, output, log);
    *child = MR_MAX(forked, 0);
    return forked > 0 ? 0 : mr_fail_errno(&cluster->command->error, "cannot start %s", program);
}

static void reap(struct mr_local_cluster *cluster, pid_t *child, int options)
{
    int status = 0;
    if (*child != 0 && TEMP_FAILURE_RETRY(waitpid(*child, &status, options)) != 0) {
        *child = 0;
        cluster->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : MR_EXIT_FAILED;
    }
}

static void interrupt(pid_t child)
{
    if (child != 0 && kill(child, SIGINT) != 0)
        perror("cannot stop a daemon");
}

int mr_local_cluster_note_job(struct mr_local_cluster *cluster,
                              const struct mr_submission *submission)
{
    const struct mr_node *output = mr_node_find(
        &submission->steps.children.items[submission->steps.children.count - 1], "output");
    if (output == NULL || output->text[0] != '/')
        return 0;
    return mr_run_folder_note(cluster->command, &cluster->folder, submission->job, output->text);
}

static void stop(void *object)
{
    struct mr_local_cluster *cluster = object;
    struct mr_error error;
    MR_EACH(worker, cluster->workers)
        interrupt(*worker);
    interrupt(cluster->master);
    MR_EACH(worker, cluster->workers)
        reap(cluster, worker, 0);
    reap(cluster, &cluster->master, 0);
    mr_file_close(&cluster->master_log);
    mr_file_close(&cluster->workers_log);
    mr_file_close(&cluster->port_holder);
    mr_file_close(&cluster->master_output);
    if (mr_private_folder_remove(&cluster->folder, &error) != 0)
        (void)fprintf(stderr, "warning: %s\n", error.message);
}

static size_t count_workers(struct mr_local_cluster *cluster)
{
    size_t count = 0;
    MR_EACH(worker, cluster->workers) {
        reap(cluster, worker, WNOHANG);
        count += *worker != 0;
    }
    return count;
}

bool mr_local_cluster_has_workers(struct mr_local_cluster *cluster)
{
    return count_workers(cluster) > 0;
}

int mr_local_cluster_explain(struct mr_local_cluster *cluster, struct mr_error *error)
{
    struct mr_buffer *log = mr_buffer_new(&cluster->command->arena);
    if (mr_file_load(cluster->master_log.path, LOG_SIZE_MAX, log, error) != 0 ||
        mr_file_load(cluster->workers_log.path, LOG_SIZE_MAX, log, error) != 0)
        return -1;
    mr_buffer_consume(log, log->size - MR_MIN(log->size, LOG_TAIL_BYTES));
    log->size -= log->size > 0;
    const char *tail = mr_buffer_finish(log, &cluster->command->arena),
               *last_line = strrchr(tail, '\n');
    if (cluster->exit_status == MR_EXIT_USAGE)
        return mr_fail(error, MR_ERROR_USAGE, "%s", last_line != NULL ? last_line + 1 : tail);
    return mr_fail(error, MR_ERROR_SYSTEM, "a local daemon has stopped; their last lines:\n%s",
                   tail);
}

static int open_log(struct mr_local_cluster *cluster, const char *name, struct mr_file *log)
{
    return mr_file_open(log, mr_path_join(&cluster->command->arena, cluster->folder.path, name),
                        O_WRONLY | O_CREAT | O_APPEND, &cluster->command->error);
}

/* The master's address is settled here, so that the workers can start while the master does. */
static int choose_address_and_key(struct mr_local_cluster *cluster)
{
    struct mr_command *command = cluster->command;
    struct mr_address address;
    if (mr_loopback_reserve(&cluster->port_holder, &address, &command->error) != 0)
        return -1;
    command->options.master = mr_arena_text(&command->arena, mr_address_text(&address).text);
    command->options.key_file = mr_path_join(&command->arena, cluster->folder.path, "key");
    return mr_secret_create_disposable(&command->arena, command->options.key_file, &command->error);
}

static int start_master(struct mr_local_cluster *cluster)
{
    struct mr_command *command = cluster->command;
    const char *arguments[] = {"mr-master",
                               "--listen",
                               command->options.master,
                               "--no-journal",
                               "--http=off",
                               "--worker-timeout",
                               "1d",
                               "--state-dir",
                               mr_path_join(&command->arena, cluster->folder.path, "state"),
                               "--key-file",
                               command->options.key_file,
                               NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return mr_fail_errno(&command->error, "cannot make a pipe");
    struct mr_file writing = {"a pipe", ends[1]};
    cluster->master_output = (struct mr_file){"a pipe", ends[0]};
    int result = spawn(cluster, arguments, writing.descriptor, cluster->master_log.descriptor,
                       &cluster->master);
    mr_file_close(&writing);
    return result;
}

/* The master prints its address when it listens. */
static int wait_for_master(struct mr_local_cluster *cluster)
{
    char first;
    if (TEMP_FAILURE_RETRY(read(cluster->master_output.descriptor, &first, 1)) > 0)
        return 0;
    return mr_local_cluster_explain(cluster, &cluster->command->error);
}

static int start_worker(struct mr_local_cluster *cluster, uint64_t number)
{
    struct mr_arena *arena = &cluster->command->arena;
    const struct mr_options *options = &cluster->command->options;
    const char *arguments[16] = {"mr-worker",
                                 "--master",
                                 options->master,
                                 "--listen",
                                 "127.0.0.1:0",
                                 "--key-file",
                                 options->key_file,
                                 "--work-dir",
                                 cluster->folder.path,
                                 "--name",
                                 mr_arena_format(arena, "local-%" PRIu64, number)};
    const char **next = arguments;
    while (*next != NULL)
        next++;
    uint64_t cpus = mr_usable_cpus(), share = MR_MAX(cpus / options->workers, 1);
    if (options->slots > 0 || options->workers > 1)
        *next++ =
            mr_arena_format(arena, "--slots=%" PRIu64, options->slots > 0 ? options->slots : share);
    if (options->memory > 0)
        *next = mr_arena_format(arena, "--memory=%" PRIu64, options->memory);
    int log = cluster->workers_log.descriptor;
    return spawn(cluster, arguments, log, log, MR_PUSH(arena, cluster->workers));
}

static int wait_for_workers(struct mr_local_cluster *cluster)
{
    struct mr_command *command = cluster->command;
    for (struct mr_worker_list *list;; (void)usleep(JOIN_POLL_MICROSECONDS)) {
        if (count_workers(cluster) < cluster->workers.count ||
            mr_command_ask(command, MR_MESSAGE_ASK_WORKERS, NULL, MR_MESSAGE_WORKERS,
                           (void **)&list) != 0)
            return mr_local_cluster_explain(cluster, &command->error);
        if (list->workers.count == cluster->workers.count)
            return 0;
    }
}

int mr_local_cluster_start(struct mr_command *command, struct mr_local_cluster **started)
{
    struct mr_arena *arena = &command->arena;
    struct mr_error *error = &command->error;
    struct mr_local_cluster *cluster = *started = MR_NEW(arena, struct mr_local_cluster);
    char self[PATH_MAX];
    int status = uv_exepath(self, &(size_t){sizeof self});
    if (status != 0)
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot find mrctl's own folder: %s",
                       uv_strerror(status));
    *cluster = (struct mr_local_cluster){command, .programs = mr_path_parent(arena, self)};
    if (mr_run_folder_open(command, &cluster->folder) != 0)
        return -1;
    mr_arena_defer(arena, stop, cluster);
    command->is_local = true;
    if (open_log(cluster, "master.log", &cluster->master_log) != 0 ||
        open_log(cluster, "workers.log", &cluster->workers_log) != 0 ||
        choose_address_and_key(cluster) != 0 || start_master(cluster) != 0)
        return -1;
    for (uint64_t number = 1; number <= command->options.workers; number++)
        if (start_worker(cluster, number) != 0)
            return -1;
    return wait_for_master(cluster) != 0 ? -1 : wait_for_workers(cluster);
}
