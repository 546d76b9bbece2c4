#include "worker/worker.h"

#include <unistd.h>

#include "common/base/log.h"
#include "common/base/mount.h"
#include "jobs/registry.h"
#include "proto/masters.h"
#include "worker/adoption.h"
#include "worker/build_id.h"

enum { KEY_POLL_MS = 100, HEARTBEATS_PER_TIMEOUT = 5 };

struct worker {
    struct mr_daemon daemon;
    struct mr_arena *arena;
    const struct mr_worker_settings *settings;
    struct mr_address listen_address, advertised;
    struct mr_registration registration;
    struct mr_tls_context *tls;
    struct mr_private_folder folder;
    struct mr_pool pool;
    struct mr_holdings holdings;
    struct mr_adoptions adoptions;
    struct mr_shuffle_server shuffle;

    struct mr_masters masters;
    struct mr_connection *master; /* the one that leads, or NULL */
    uv_timer_t timer;             /* for the next heartbeat, or the next look for the key */
    bool is_welcome, is_leaving, is_stopping, has_failed;
    struct mr_error trouble; /* the last that was logged, or what ended the worker */
};

static void stop(struct worker *worker, const struct mr_error *failure)
{
    if (worker->is_stopping)
        return;
    worker->is_stopping = true;
    worker->has_failed = failure != NULL;
    if (failure != NULL)
        worker->trouble = *failure;
    mr_masters_close(&worker->masters);
    uv_close((uv_handle_t *)&worker->timer, NULL);
    mr_listener_close(&worker->shuffle.listener);
    mr_pool_close(&worker->pool);
    mr_adoptions_close(&worker->adoptions);
    mr_holdings_clear(&worker->holdings);
}

static void start_timer(struct worker *worker, uv_timer_cb callback, uint64_t delay,
                        uint64_t repeat)
{
    (void)uv_timer_start(&worker->timer, callback, delay,
                         repeat); /* fails only once we are stopping */
}

static void log_waiting(struct worker *worker, const struct mr_error *why)
{
    if (strcmp(why->message, worker->trouble.message) != 0)
        mr_log("waiting for the master at %s: %s", worker->settings->master, why->message);
    worker->trouble = *why;
}

static int open_shuffle(struct worker *worker, const struct mr_address *reached_from,
                        struct mr_error *error)
{
    struct mr_address address =
        worker->settings->listen != NULL ? worker->listen_address : *reached_from;
    address.port = worker->listen_address.port;
    while (mr_shuffle_server_open(&worker->shuffle, worker->tls, &address, error) != 0) {
        if (worker->settings->listen != NULL || address.port == 0)
            return -1;
        address.port = 0;
    }
    return 0;
}

/* The first connection settles where we listen, and so our address and default name. */
static int introduce(struct worker *worker, struct mr_error *error)
{
    const struct mr_address *local = mr_connection_local(worker->master),
                            *bound = &worker->shuffle.listener.address;
    char host[256] = "";
    if (open_shuffle(worker, local, error) != 0)
        return -1;
    if (gethostname(host, sizeof host - 1) != 0)
        return mr_fail_errno(error, "cannot get the host's name");
    struct mr_address address = worker->settings->advertise != NULL ? worker->advertised
                                : mr_address_is_wildcard(bound)     ? *local
                                                                    : *bound;
    if (worker->advertised.port == 0)
        address.port = bound->port;
    worker->registration.address = mr_arena_text(worker->arena, mr_address_text(&address).text);
    if (worker->registration.name == NULL)
        worker->registration.name = mr_arena_format(worker->arena, "%s:%u", host, address.port);
    return 0;
}

static void on_ready(void *owner, struct mr_connection *leader)
{
    struct worker *worker = owner;
    struct mr_error error;
    worker->master = leader;
    if (worker->registration.address == NULL && introduce(worker, &error) != 0)
        stop(worker, &error);
    else
        mr_connection_send(worker->master, MR_MESSAGE_REGISTER, &worker->registration);
}

static void send_heartbeat(uv_timer_t *timer)
{
    mr_connection_send(((struct worker *)timer->data)->master, MR_MESSAGE_HEARTBEAT, NULL);
}

static void on_welcome(struct worker *worker, const struct mr_welcome *welcome)
{
    uint64_t interval = MR_MAX(welcome->worker_timeout / HEARTBEATS_PER_TIMEOUT, 1);
    mr_log("joined the master at %s as %s, serving runs at %s",
           mr_address_text(worker->masters.latest_address).text, worker->registration.name,
           worker->registration.address);
    worker->is_welcome = true;
    worker->trouble.message[0] = '\0';
    start_timer(worker, send_heartbeat, interval, interval);
    mr_holdings_offer(&worker->holdings, worker->master);
    mr_connection_send(worker->master, MR_MESSAGE_READY, NULL);
}

static bool is_allowed(const struct worker *worker, const char *name)
{
    const struct mr_job *job = mr_job_named(name);
    return !worker->settings->no_stream || job == NULL || !job->runs_commands;
}

/* The master knows which jobs we offer, but the choice is not left to it. A sweep runs no job. */
static bool may_run(const struct worker *worker, const struct mr_assignment *assignment)
{
    const struct mr_node *job = mr_node_find(&assignment->spec, "job");
    return mr_uid_is_valid(assignment->attempt.job) &&
           (assignment->attempt.kind == MR_SWEEP || job == NULL || job->kind != MR_NODE_TEXT ||
            is_allowed(worker, job->text));
}

static void obey(struct worker *worker, struct mr_message message, struct mr_slice frame)
{
    const struct mr_assignment *assignment = message.body;
    struct mr_error why;
    if (message.type == MR_MESSAGE_WELCOME) {
        on_welcome(worker, message.body);
    } else if (message.type == MR_MESSAGE_ASSIGN && may_run(worker, assignment)) {
        mr_pool_assign(&worker->pool, assignment, frame);
    } else if (message.type == MR_MESSAGE_KILL) {
        mr_pool_kill(&worker->pool, ((struct mr_attempt *)message.body)->serial);
        mr_holdings_drop(&worker->holdings, message.body);
    } else if (message.type == MR_MESSAGE_RELEASE) {
        mr_holdings_release(&worker->holdings, message.body);
    } else if (message.type == MR_MESSAGE_ADOPT) {
        mr_adoptions_start(&worker->adoptions, worker->tls, message.body);
    } else if (message.type == MR_MESSAGE_LEAVING) {
        worker->is_leaving = true; /* so that it does not rejoin a master that has forgotten */
    } else if (message.type == MR_MESSAGE_DISMISS) {
        mr_log("drained; leaving");
        stop(worker, NULL);
    } else if (message.type == MR_MESSAGE_WARNING) {
        mr_log("warning: %s", ((struct mr_refusal *)message.body)->text);
    } else if (message.type == MR_MESSAGE_REFUSAL) {
        mr_error_set(&why, MR_ERROR_NETWORK, "%s", ((struct mr_refusal *)message.body)->text);
        mr_connection_close(worker->master, &why);
    } else {
        mr_connection_reject(worker->master, message.type);
    }
}

static void on_frame(void *owner, struct mr_slice frame)
{
    struct worker *worker = owner;
    struct mr_arena arena = {0};
    struct mr_message message;
    struct mr_error why;
    if (mr_message_unpack(&arena, frame, &message, &why) != 0)
        mr_connection_close(worker->master, &why);
    else
        obey(worker, message, frame);
    mr_arena_free(&arena);
}

static void on_closed(void *owner, const struct mr_error *why)
{
    struct worker *worker = owner;
    worker->master = NULL;
    worker->is_welcome = false;
    (void)uv_timer_stop(&worker->timer); /* cannot fail */
    mr_pool_abandon(&worker->pool);      /* the master gives them to others */
    if (worker->is_leaving)
        stop(worker, NULL);
}

static void on_leaderless(void *owner, const struct mr_error *why, uint64_t lease)
{
    struct worker *worker = owner;
    struct mr_error refusal = *why;
    mr_error_prefix(&refusal, "the master at %s", worker->settings->master);
    if (why->kind == MR_ERROR_REFUSED)
        stop(worker, &refusal);
    else
        log_waiting(worker, why);
}

static void connect_if_key_is_there(uv_timer_t *timer)
{
    static const struct mr_masters_handlers handlers = {on_ready, on_frame, on_closed,
                                                        on_leaderless};
    struct worker *worker = timer->data;
    const char *key_path = worker->pool.key_path;
    struct mr_error error;
    mr_path_refresh(key_path); /* a home that is shared with the master */
    if (!mr_path_exists(key_path)) {
        mr_error_set(&error, MR_ERROR_REFUSED,
                     "there is no key file %s yet; other hosts need a copy of the master's",
                     key_path);
        log_waiting(worker, &error);
        start_timer(worker, connect_if_key_is_there, KEY_POLL_MS, 0);
    } else if (mr_tls_context_open(worker->arena, key_path, &worker->tls, &error) != 0) {
        stop(worker, &error);
    } else {
        worker->masters = (struct mr_masters){timer->loop, worker->tls, worker->masters.addresses,
                                              .handlers = &handlers, .owner = worker};
        mr_masters_open(&worker->masters);
    }
}

static void on_report(void *owner, const struct mr_report *report)
{
    struct worker *worker = owner;
    if (report->outcome == MR_SUCCEEDED && mr_is_stage_work(report->attempt.kind))
        mr_holdings_add(&worker->holdings, report);
    mr_connection_send(worker->master, MR_MESSAGE_REPORT, report);
}

/* A master that we join later is offered all that we hold. */
static void offer(void *owner, const struct mr_report *report)
{
    struct worker *worker = owner;
    if (worker->is_welcome)
        mr_connection_send(worker->master, MR_MESSAGE_OFFER, report);
}

static void on_saying(void *owner, const struct mr_report *saying)
{
    mr_connection_send(((struct worker *)owner)->master, MR_MESSAGE_SAYING, saying);
}

static void on_signal(void *owner, int number)
{
    struct worker *worker = owner;
    if (number != SIGTERM || worker->is_leaving || !worker->is_welcome) {
        stop(worker, NULL);
        return;
    }
    mr_log("draining; another signal stops the worker at once");
    worker->is_leaving = true;
    mr_connection_send(worker->master, MR_MESSAGE_LEAVING, NULL);
}

static mr_texts offered_jobs(const struct worker *worker)
{
    mr_texts all = mr_job_names(worker->arena), offered = {0};
    MR_EACH(name, all)
        if (is_allowed(worker, *name))
            *MR_PUSH(worker->arena, offered) = *name;
    return offered;
}

static int start(struct worker *worker, struct mr_error *error)
{
    const struct mr_worker_settings *settings = worker->settings;
    uv_loop_t *loop = &worker->daemon.loop;
    worker->registration =
        (struct mr_registration){settings->name, .slots = settings->slots,
                                 .jobs = offered_jobs(worker), .version = MR_VERSION};
    if (mr_build_id(worker->arena, &worker->registration.build, error) != 0 ||
        mr_addresses_parse(worker->arena, settings->master, &worker->masters.addresses, error) !=
            0 ||
        mr_address_parse(settings->listen != NULL ? settings->listen : "", MR_WORKER_PORT,
                         &worker->listen_address, error) != 0 ||
        mr_address_parse(settings->advertise != NULL ? settings->advertise : "", 0,
                         &worker->advertised, error) != 0 ||
        mr_uid_create(worker->arena, &worker->registration.incarnation, error) != 0 ||
        mr_daemon_start(&worker->daemon, error) != 0 ||
        mr_private_folder_open(worker->arena, settings->work_dir, "minimr-worker-", &worker->folder,
                               error) != 0)
        return -1;
    worker->shuffle = (struct mr_shuffle_server){
        loop, worker->folder.path, worker->registration.incarnation, &worker->holdings};
    worker->holdings = (struct mr_holdings){loop, worker->folder.path};
    worker->adoptions = (struct mr_adoptions){&worker->holdings, offer, worker};
    worker->registration.drain_timeout = settings->drain_timeout;
    worker->pool = (struct mr_pool){loop,
                                    worker->folder.path,
                                    settings->master,
                                    mr_secret_path(worker->arena, settings->key_file),
                                    settings->slots,
                                    settings->memory,
                                    on_report,
                                    worker,
                                    on_saying};
    mr_pool_open(&worker->pool);
    (void)uv_timer_init(loop, &worker->timer); /* cannot fail */
    worker->timer.data = worker;
    start_timer(worker, connect_if_key_is_there, 0, 0);
    return 0;
}

int mr_worker_run(struct mr_arena *arena, const struct mr_worker_settings *settings,
                  struct mr_error *error)
{
    static struct worker worker; /* libuv keeps its address until the process ends */
    worker = (struct worker){{.on_signal = on_signal, .owner = &worker}, arena, settings};
    if (start(&worker, error) != 0)
        return -1;
    mr_daemon_run(&worker.daemon);
    int result = mr_private_folder_remove(&worker.folder, error);
    if (worker.has_failed)
        *error = worker.trouble;
    return worker.has_failed ? -1 : result;
}
