#include "proto/daemon.h"

#include <sys/resource.h>

#include "common/base/process.h"

static void on_signal(uv_signal_t *handle, int number)
{
    struct mr_daemon *daemon = handle->data;
    daemon->on_signal(daemon->owner, number);
}

static int catch_signal(struct mr_daemon *daemon, uv_signal_t *handle, int number)
{
    int status = uv_signal_init(&daemon->loop, handle);
    if (status != 0)
        return status;
    handle->data = daemon;
    uv_unref((uv_handle_t *)handle);
    return uv_signal_start(handle, on_signal, number);
}

int mr_daemon_start(struct mr_daemon *daemon, struct mr_error *error)
{
    struct rlimit files;
    if (signal(SIGPIPE, SIG_IGN) == SIG_ERR || signal(SIGXFSZ, SIG_IGN) == SIG_ERR ||
        getrlimit(RLIMIT_NOFILE, &files) != 0 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}) != 0)
        return mr_fail_errno(error, "cannot set up the process");
    mr_given_file_limit = files.rlim_cur;
    int status;
    if ((status = uv_loop_init(&daemon->loop)) != 0 ||
        (status = catch_signal(daemon, &daemon->signals[0], SIGTERM)) != 0 ||
        (status = catch_signal(daemon, &daemon->signals[1], SIGINT)) != 0)
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot start the event loop: %s",
                       uv_strerror(status));
    return 0;
}

void mr_daemon_run(struct mr_daemon *daemon)
{
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
}
