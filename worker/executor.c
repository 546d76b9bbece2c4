#include "worker/executor.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "common/base/log.h"
#include "common/base/process.h"
#include "proto/spool_prefetch.h"
#include "worker/host_storage.h"
#include "worker/shuffle/client.h"

enum { HEARTBEAT_MS = 100 };

struct executor {
    struct mr_arena arena;
    struct mr_engine engine;
    struct mr_client *worker;
    struct mr_shuffle_client shuffle;
    const char *key_path;
    uint64_t last_heartbeat;
    struct mr_report saying; /* with a text, it goes in place of the next heartbeat */
};

static void show_progress(void *owner)
{
    struct executor *executor = owner;
    uint64_t now = mr_monotonic_ms();
    struct mr_error error;
    if (now < executor->last_heartbeat + HEARTBEAT_MS)
        return;
    executor->last_heartbeat = now;
    if ((executor->saying.cause.text != NULL
             ? mr_client_send(executor->worker, MR_MESSAGE_SAYING, &executor->saying, &error)
             : mr_client_send(executor->worker, MR_MESSAGE_HEARTBEAT, NULL, &error)) != 0)
        _Exit(MR_EXIT_FAILED); /* the worker has gone, so nobody wants the result */
    executor->saying.cause.text = NULL;
}

static void say(void *owner, const char *text)
{
    ((struct executor *)owner)->saying.cause.text = text;
}

static int fetch(void *owner, mr_remote_runs_list wanted, struct mr_inbox *into,
                 mr_map_outputs *unfetched, struct mr_error *error)
{
    struct executor *executor = owner;
    struct mr_tls_context *tls = executor->shuffle.tls;
    if (tls == NULL && mr_tls_context_open(&executor->arena, executor->key_path, &tls, error) != 0)
        return -1;
    executor->shuffle.tls = tls;
    return mr_shuffle_fetch(&executor->shuffle, wanted, into, unfetched, error);
}

static int start(struct executor *executor, char **arguments, struct mr_error *error)
{
    mr_addresses masters;
    executor->engine = (struct mr_engine){arguments[0], arguments[1],   .progress = show_progress,
                                          .say = say,   .fetch = fetch, .owner = executor};
    executor->key_path = arguments[4];
    executor->engine.worker_memory = strtoull(arguments[5], NULL, 10);
    mr_given_file_limit = strtoull(arguments[6], NULL, 10);
    executor->shuffle.engine = &executor->engine;
    /* If the worker has died before this, its socket is closed, and the first read ends us. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || prctl(PR_SET_NAME, "mr-executor") != 0 ||
        signal(SIGPIPE, SIG_IGN) == SIG_ERR || signal(SIGXFSZ, SIG_IGN) == SIG_ERR ||
        fcntl(MR_EXECUTOR_SOCKET, F_SETFD, FD_CLOEXEC) != 0)
        return mr_fail_errno(error, "cannot set up the executor");
    if (mr_engine_reserve(&executor->engine, strtoull(arguments[2], NULL, 10), error) != 0 ||
        mr_addresses_parse(&executor->arena, arguments[3], &masters, error) != 0 ||
        mr_spool_attach(&executor->arena, masters, executor->key_path, 0, error) != 0 ||
        mr_host_storage_attach(&executor->arena, executor->key_path, error) != 0 ||
        mr_client_new(&executor->arena, &executor->shuffle.client, error) != 0 ||
        mr_client_new(&executor->arena, &executor->worker, error) != 0)
        return -1;
    mr_client_adopt(executor->worker, MR_EXECUTOR_SOCKET);
    return 0;
}

static void expect_files(struct mr_arena *arena, mr_stage_files files)
{
    mr_stored_files uploaded = {0};
    MR_EACH(file, files)
        if (mr_starts_with(file->stored.path, MR_SPOOL_SCHEME))
            *MR_PUSH(arena, uploaded) = file->stored;
    mr_spool_expect(arena, uploaded);
}

static int serve_one(struct executor *executor, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_assignment *assignment;
    struct mr_report report;
    int result =
        mr_client_receive(executor->worker, &arena, MR_MESSAGE_ASSIGN, (void **)&assignment, error);
    if (result == 0) {
        executor->shuffle.client->patience = assignment->fetch_timeout;
        executor->last_heartbeat = mr_monotonic_ms();
        executor->saying = (struct mr_report){assignment->attempt};
        mr_host_storage_use(assignment);
        expect_files(&arena, assignment->work.files);
        mr_engine_run(&executor->engine, &arena, assignment, &report);
        result = mr_client_send(executor->worker, MR_MESSAGE_REPORT, &report, error);
    }
    mr_arena_free(&arena);
    return result;
}

int mr_executor_main(char **arguments)
{
    struct executor executor = {0};
    struct mr_error error;
    if (start(&executor, arguments, &error) == 0)
        while (serve_one(&executor, &error) == 0)
            continue;
    mr_arena_free(&executor.arena);
    return mr_error_report(&error);
}
