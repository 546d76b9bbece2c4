/* The commands that see a job to its end: run, submit, wait and cancel. */
#include <inttypes.h>

#include "common/base/log.h"
#include "common/storage/manifest.h"
#include "master/mrctl/download.h"
#include "master/mrctl/local_cluster.h"
#include "master/mrctl/progress.h"
#include "master/mrctl/save.h"
#include "master/mrctl/transfer.h"
#include "proto/spool.h"

enum { RECONNECT_INTERVAL_MS = 200, LOCAL_CHECK_MS = 500, CANCEL_PATIENCE_MS = 5000 };

struct follower {
    struct mr_command *command;
    struct mr_local_cluster *local; /* NULL on a real cluster */
    bool owns_job;                  /* so Ctrl-C cancels it */
    struct mr_message request;      /* what is sent on each new connection */
    struct mr_subject subject;
    bool has_uploaded;
    struct mr_progress_view view;
    uv_signal_t signals[3];
    uv_timer_t timer; /* checks a local cluster, or bounds the wait for a real one to cancel */
    int interruptions;
    bool is_cluster_dead;
};

static void interrupt(struct follower *follower)
{
    follower->interruptions++;
    follower->command->client->is_interrupted = true;
}

/* It repeats, since the loop's turn may go on to wait after it has run its timers. */
static void on_cancel_overdue(uv_timer_t *timer)
{
    interrupt(timer->data);
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct follower *follower = handle->data;
    interrupt(follower);
    if (follower->local == NULL) /* it cannot fail on a timer that is open */
        (void)uv_timer_start(&follower->timer, on_cancel_overdue, CANCEL_PATIENCE_MS,
                             RECONNECT_INTERVAL_MS);
}

static void check_local_cluster(uv_timer_t *timer)
{
    struct follower *follower = timer->data;
    follower->is_cluster_dead = !mr_local_cluster_has_workers(follower->local);
    follower->command->client->is_interrupted |= follower->is_cluster_dead;
}

static int listen_for_trouble(struct follower *follower)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    uv_loop_t *loop = &follower->command->client->loop;
    int status = uv_timer_init(loop, &follower->timer);
    follower->timer.data = follower;
    if (status == 0 && follower->local != NULL)
        status =
            uv_timer_start(&follower->timer, check_local_cluster, LOCAL_CHECK_MS, LOCAL_CHECK_MS);
    /* A closed terminal ends a local job, but leaves one on a cluster running. */
    struct sigaction hang_up;
    bool is_under_nohup = sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler == SIG_IGN;
    bool submits = follower->owns_job || follower->command->options.detach;
    size_t count = follower->local != NULL && !is_under_nohup ? MR_COUNT(numbers) : submits ? 2 : 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        status = uv_signal_init(loop, &follower->signals[i]);
        follower->signals[i].data = follower;
        status =
            status == 0 ? uv_signal_start(&follower->signals[i], on_signal, numbers[i]) : status;
    }
    return status == 0 ? 0
                       : mr_fail(&follower->command->error, MR_ERROR_SYSTEM,
                                 "cannot catch signals: %s", uv_strerror(status));
}

/* From here on a signal ends the process. One that libuv has caught and not yet passed on would be
 * dropped with its handle, so the loop takes one more turn in between. */
static void stop_listening(struct follower *follower)
{
    for (size_t i = 0; i < MR_COUNT(follower->signals); i++)
        if (follower->signals[i].data != NULL)
            (void)signal(follower->signals[i].signum, SIG_DFL); /* cannot fail */
    uv_run(&follower->command->client->loop, UV_RUN_NOWAIT);
    for (size_t i = 0; i < MR_COUNT(follower->signals); i++)
        if (follower->signals[i].data != NULL)
            (void)uv_signal_stop(&follower->signals[i]); /* cannot fail */
}

/* A master that restarts carries on with the job, so we wait for it. */
static int connect_patiently(struct mr_command *command)
{
    for (uint64_t end = mr_monotonic_ms() + MR_RECONNECT_PATIENCE_MS;
         mr_command_connect(command) != 0; uv_sleep(RECONNECT_INTERVAL_MS))
        if (command->error.kind != MR_ERROR_NETWORK || mr_monotonic_ms() > end ||
            command->client->is_interrupted)
            return -1;
    return 0;
}

/* The master may have taken a submission that it has not acknowledged. */
static int abandon(struct follower *follower)
{
    struct mr_error *error = &follower->command->error;
    mr_progress_clear(&follower->view);
    if (follower->local != NULL)
        return mr_fail(error, MR_ERROR_SYSTEM,
                       "interrupted again; not waiting for the job to stop");
    if (follower->interruptions > 0)
        mr_error_set(error, MR_ERROR_SYSTEM,
                     "interrupted before the master confirmed that the job is %s",
                     follower->owns_job ? "cancelled" : "accepted");
    if (follower->subject.id != 0)
        mr_error_append(error, "; job %" PRIu64 " may still run", follower->subject.id);
    else
        mr_error_append(error,
                        "; the job may still run, so see `mrctl list` before you submit it again");
    return -1;
}

static int reconnect(struct follower *follower)
{
    struct mr_command *command = follower->command;
    mr_progress_clear(&follower->view);
    if (follower->local != NULL)
        return mr_local_cluster_explain(follower->local, &command->error);
    if (follower->has_uploaded && follower->subject.id == 0)
        return mr_fail_within(
            &command->error,
            "lost the master before it took the job, and the upload with it; submit again");
    (void)fprintf(stderr, "warning: lost the master (%s); trying again\n", command->error.message);
    return connect_patiently(command) != 0 ? abandon(follower) : 0;
}

/* Decides what follows a failed wait. 0 means to send the request again. */
static int recover(struct follower *follower)
{
    struct mr_command *command = follower->command;
    bool was_interrupted = command->client->is_interrupted;
    command->client->is_interrupted = false;
    if (follower->interruptions > (follower->owns_job ? 1 : 0) ||
        (command->error.kind == MR_ERROR_REFUSED && follower->local == NULL))
        return abandon(follower);
    if (command->error.kind == MR_ERROR_NETWORK || follower->is_cluster_dead)
        return reconnect(follower);
    if (!was_interrupted)
        return -1;
    mr_progress_clear(&follower->view);
    if (follower->subject.id != 0 || mr_command_connect(command) == 0) /* anew, for one answer */
        return 0;
    return follower->local == NULL ? abandon(follower) : -1;
}

/* The next status. It lives in `arena`. */
static int receive_status(struct follower *follower, struct mr_arena *arena, bool must_ask,
                          struct mr_status **status)
{
    struct mr_command *command = follower->command;
    for (;; must_ask = true) {
        if (follower->subject.id != 0 && follower->interruptions > 0)
            follower->request.type = MR_MESSAGE_CANCEL;
        if ((!must_ask || mr_client_send(command->client, follower->request.type,
                                         follower->request.body, &command->error) == 0) &&
            mr_client_receive(command->client, arena, MR_MESSAGE_STATUS, (void **)status,
                              &command->error) == 0)
            return 0;
        if (recover(follower) != 0)
            return -1;
    }
}

static int follow_to_end(struct follower *follower, enum mr_message_type request,
                         struct mr_status *ended)
{
    follower->request = (struct mr_message){request, &follower->subject};
    int result = 0;
    *ended = (struct mr_status){0};
    for (bool is_first = true; result == 0 && !mr_status_is_final(ended); is_first = false) {
        struct mr_arena arena = {0};
        struct mr_status *status;
        result = receive_status(follower, &arena, is_first, &status);
        if (result == 0 && request != MR_MESSAGE_CANCEL)
            mr_progress_show(&follower->view, status);
        if (result == 0 && mr_status_is_final(status))
            mr_schema_copy(&follower->command->arena, &mr_status_schema, status, ended);
        mr_arena_free(&arena);
    }
    stop_listening(follower);
    return result;
}

/* A master that is out of reach still has it when it is back. */
static bool is_still_kept(struct mr_command *command, const char *result)
{
    struct mr_manifest manifest;
    mr_stored_files parts;
    struct mr_error ignored;
    return command->error.kind == MR_ERROR_NETWORK ||
           (mr_manifest_load(&command->arena, result, &manifest, &ignored) > 0 &&
            mr_manifest_list_parts(&command->arena, &manifest, &parts, &ignored) == 0);
}

static int fail_delivery(const struct follower *follower, const struct mr_status *status)
{
    if (follower->local == NULL && is_still_kept(follower->command, status->output))
        mr_error_append(&follower->command->error,
                        "; the job succeeded, and `mrctl wait %" PRIu64 "` fetches its result",
                        status->id);
    return -1;
}

static int conclude(struct follower *follower, const struct mr_status *status)
{
    struct mr_command *command = follower->command;
    void *done;
    if (command->options.json && mr_command_print_json(command, mr_status_to_json(status)) != 0)
        return -1;
    if (status->state != MR_JOB_SUCCEEDED)
        return mr_fail(&command->error, status->is_usage_error ? MR_ERROR_USAGE : MR_ERROR_INPUT,
                       "%s",
                       status->error != NULL ? status->error : mr_job_state_names[status->state]);
    bool is_asked_for = command->options.save != NULL || command->options.to != MR_AS_WRITTEN;
    if (status->output == NULL)
        return 0;
    bool is_spooled = mr_starts_with(status->output, MR_SPOOL_SCHEME);
    if (follower->interruptions > 0 && (is_spooled || is_asked_for)) {
        mr_error_set(&command->error, MR_ERROR_SYSTEM, "interrupted");
        return is_spooled ? fail_delivery(follower, status) : -1;
    }
    if (!is_spooled)
        return is_asked_for ? mr_result_deliver(command, status->output, false) : 0;
    bool may_download = !follower->owns_job || command->download_to != NULL;
    int is_downloaded = may_download ? mr_download(command, status->output) : 0;
    if (is_downloaded == 0 && command->options.json && !is_asked_for)
        return 0;
    bool is_onlooker = !follower->owns_job && !status->is_detached && command->options.save == NULL;
    if (is_downloaded < 0 ||
        ((!is_downloaded || is_asked_for) &&
         mr_result_deliver(command, status->output, is_onlooker) != 0 && !command->has_lost_reader))
        return fail_delivery(follower, status);
    /* `mrctl wait ID | head` is only a look. */
    if (follower->local != NULL || (command->has_lost_reader && !follower->owns_job))
        return 0;
    mr_client_hang_up(command->client); /* a late status may still be on its way */
    /* If this fails, the result stays as one that nobody has taken. */
    (void)mr_command_ask(command, MR_MESSAGE_DISCARD, &follower->subject, MR_MESSAGE_DONE, &done);
    return 0;
}

static int start(struct mr_command *command, struct mr_local_cluster *local, bool owns_job,
                 struct follower **follower)
{
    /* In the arena, so that its handles are still there when the client's loop is closed. */
    *follower = MR_NEW(&command->arena, struct follower);
    **follower = (struct follower){command, local, owns_job, .view = {command}};
    if (command->client == NULL && mr_command_connect(command) != 0)
        return -1;
    command->client->patience = 0;
    return listen_for_trouble(*follower);
}

static int submit(struct mr_command *command, const struct mr_node *steps,
                  struct mr_local_cluster *local)
{
    struct mr_submission submission = {
        .steps = *steps, .owner = mr_command_user(command), .is_detached = command->options.detach};
    struct follower *follower;
    struct mr_status *accepted, ended;
    int has_uploaded;
    if (mr_steps_find_needs(command, steps, &submission.needs) != 0 ||
        mr_uid_create(&command->arena, &submission.job, &command->error) != 0 ||
        (local != NULL && mr_local_cluster_note_job(local, &submission) != 0) ||
        (command->client == NULL && mr_command_connect(command) != 0) ||
        (has_uploaded = mr_transfer_upload(command, &submission)) < 0 ||
        start(command, local, !command->options.detach, &follower) != 0)
        return -1;
    follower->has_uploaded = has_uploaded;
    follower->request = (struct mr_message){MR_MESSAGE_SUBMIT, &submission};
    if (receive_status(follower, &command->arena, true, &accepted) != 0)
        return -1;
    follower->subject = (struct mr_subject){accepted->id, submission.job};
    if (command->options.detach)
        stop_listening(follower);
    if (command->options.detach && command->options.json)
        return mr_command_print_json(command, mr_status_to_json(accepted));
    if (command->options.detach)
        return printf("%" PRIu64 "\n", accepted->id) < 0
                   ? mr_fail_errno(&command->error, "cannot write to stdout")
                   : 0;
    if (local == NULL)
        (void)fprintf(stderr, "submitted job %" PRIu64 "\n", accepted->id);
    return follow_to_end(follower, MR_MESSAGE_WATCH, &ended) != 0 ? -1 : conclude(follower, &ended);
}

int mr_command_submit(struct mr_command *command)
{
    struct mr_node steps;
    return mr_steps_build(command, &steps) != 0 ? -1 : submit(command, &steps, NULL);
}

static int refuse_hosts(struct mr_command *command, const struct mr_node *steps)
{
    MR_EACH(step, steps->children) {
        const struct mr_node *hosts = mr_node_find(step, "hosts");
        if (hosts != NULL && (hosts->kind != MR_NODE_LIST || hosts->children.count > 0))
            return mr_fail(
                &command->error, MR_ERROR_USAGE,
                "--hosts names workers of a cluster; use `mrctl submit`, or a plain path");
    }
    return 0;
}

int mr_command_run(struct mr_command *command)
{
    struct mr_node steps;
    struct mr_local_cluster *cluster;
    if (mr_steps_build(command, &steps) != 0 || refuse_hosts(command, &steps) != 0 ||
        mr_local_cluster_start(command, &cluster) != 0)
        return -1;
    return submit(command, &steps, cluster);
}

static int follow_operand(struct mr_command *command, enum mr_message_type request,
                          struct follower **follower, struct mr_status *ended)
{
    struct mr_subject subject;
    if (mr_command_subject(command, &subject) != 0 || start(command, NULL, false, follower) != 0)
        return -1;
    (*follower)->subject = subject;
    return follow_to_end(*follower, request, ended);
}

static int connect_to_wait(struct mr_command *command)
{
    struct mr_subject subject;
    if (mr_command_subject(command, &subject) != 0)
        return -1;
    if (mr_command_connect(command) == 0)
        return 0;
    if (command->error.kind != MR_ERROR_NETWORK)
        return -1;
    (void)fprintf(stderr, "warning: %s; trying again for %d s\n", command->error.message,
                  MR_RECONNECT_PATIENCE_MS / 1000);
    return connect_patiently(command);
}

int mr_command_wait(struct mr_command *command)
{
    struct follower *follower;
    struct mr_status ended;
    if (mr_save_check(command, command->options.to) != 0 || connect_to_wait(command) != 0)
        return -1;
    return follow_operand(command, MR_MESSAGE_WATCH, &follower, &ended) != 0
               ? -1
               : conclude(follower, &ended);
}

int mr_command_cancel(struct mr_command *command)
{
    struct follower *follower;
    struct mr_status ended;
    if (follow_operand(command, MR_MESSAGE_CANCEL, &follower, &ended) != 0)
        return -1;
    if (ended.state != MR_JOB_CANCELLED)
        return mr_fail(&command->error, MR_ERROR_INPUT, "job %" PRIu64 " has %s already", ended.id,
                       mr_job_state_names[ended.state]);
    (void)fprintf(stderr, "job %" PRIu64 " is cancelled\n", ended.id);
    return 0;
}
