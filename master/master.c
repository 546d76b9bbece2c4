#include "master/master.h"

#include <inttypes.h>

#include "common/base/log.h"
#include "master/fence.h"
#include "master/pacing.h"
#include "master/removal.h"
#include "master/web/web.h"

enum { HEARTBEATS_PER_LEASE = 5, TIMEOUT_MIN_MS = 3000 };

static void stop(struct mr_master *master)
{
    if (master->is_stopping)
        return;
    master->is_stopping = true;
    mr_listener_close(&master->listener);
    mr_web_close(master->web);
    mr_journal_stop(master->journal);
    uv_close((uv_handle_t *)&master->timer, NULL);
    uv_close((uv_handle_t *)&master->heartbeat, NULL);
    uv_close((uv_handle_t *)&master->before_waiting, NULL);
}

static void on_signal(void *owner, int number)
{
    struct mr_master *master = owner;
    struct mr_store *store = master->state->store;
    master->is_signalled = true;
    if (store != NULL && store->hurry != NULL)
        store->hurry(store);
    stop(master);
}

static void on_renewed(void *master)
{
    mr_fence_lift(master);
}

static void on_saved(void *owner, uint64_t id)
{
    struct mr_master *master = owner;
    mr_scheduler_saved(master->scheduler, mr_master_now(master), id);
}

/* Nothing may go on that a restart would not know of. */
static void on_journal_ended(void *owner, const struct mr_error *why)
{
    struct mr_master *master = owner;
    master->is_deposed = why->kind == MR_ERROR_REFUSED;
    master->has_failed = !master->is_deposed;
    master->failure = *why;
    if (master->is_deposed)
        mr_log("stepping down: %s", why->message);
    stop(master);
}

static void save(void *owner, const struct mr_job_record *record)
{
    struct mr_master *master = owner;
    mr_journal_save(master->journal, record);
    mr_web_save(master->web, record);
    if (record->is_swept)
        mr_remove_upload(master, record->uid);
}

static void append(void *owner, const struct mr_job_record *record, const struct mr_entry *entry)
{
    mr_journal_append(((struct mr_master *)owner)->journal, record->status.id, entry);
}

static void discard(void *owner, const struct mr_job_record *record)
{
    struct mr_master *master = owner;
    mr_journal_save(master->journal, record);
    if (mr_has_spooled_output(record))
        mr_remove_result(master, record->uid);
}

static void forget(void *owner, const struct mr_job_record *record)
{
    struct mr_master *master = owner;
    mr_journal_forget(master->journal, record->status.id);
    mr_remove_page_files(master, record->uid);
}

static bool has_room(void *master)
{
    return !mr_fence_bars_tasks(master) && mr_pacing_has_room(master);
}

static void attempt_ended(void *owner, const struct mr_job_record *record,
                          const struct mr_attempt_view *attempt, const struct mr_report *report)
{
    mr_web_attempt_ended(((struct mr_master *)owner)->web, record, attempt, report);
}

static bool has_page(const struct mr_master_settings *settings)
{
    return settings->http == NULL || strcmp(settings->http, "off") != 0;
}

static void on_timer(uv_timer_t *timer)
{
    struct mr_master *master = timer->data;
    mr_scheduler_tick(master->scheduler, mr_master_now(master));
}

/* Once for each turn of the loop, however many events it had. */
static void before_waiting(uv_prepare_t *handle)
{
    struct mr_master *master = handle->data;
    if (master->scheduler == NULL)
        return;
    uint64_t now = mr_master_now(master), next_update = mr_sessions_update_watchers(master);
    uint64_t deadline = MR_MIN(mr_scheduler_deadline(master->scheduler), next_update);
    deadline = mr_pacing_end_turn(master) ? now : deadline;
    /* Neither can fail on a timer that is open. */
    (void)(deadline == UINT64_MAX
               ? uv_timer_stop(&master->timer)
               : uv_timer_start(&master->timer, on_timer, deadline - MR_MIN(deadline, now), 0));
}

static void on_heartbeat(uv_timer_t *timer)
{
    mr_fence_announce(timer->data);
}

static int restore(struct mr_master *master, struct mr_error *error)
{
    const struct mr_master_settings *settings = master->settings;
    struct mr_scheduler_settings start = {.worker_timeout = settings->worker_timeout,
                                          .wants_previews = has_page(settings),
                                          .has_no_journal = settings->no_journal,
                                          .spool_size = settings->spool_size,
                                          .preempt_after = settings->preempt_after,
                                          .pools = settings->pool_weights};
    struct mr_scheduler_actions actions = {
        master,  mr_session_send, mr_session_disconnect,    save,
        append,  forget,          mr_sessions_mark_changed, has_room,
        discard, attempt_ended};
    mr_journal_describe(master->journal, &start);
    master->epoch = start.epoch;
    master->started = mr_master_now(master);
    master->former_workers = start.former_workers;
    master->scheduler = mr_scheduler_new(&start, &actions, master->started);
    return mr_journal_replay(master->journal, master->scheduler, error);
}

static void on_won(void *owner)
{
    struct mr_master *master = owner;
    struct mr_error error;
    if (restore(master, &error) != 0) {
        on_journal_ended(master, &error);
        return;
    }
    mr_log("leading in epoch %" PRIu64, master->epoch);
    mr_remove_leftovers(master);
    mr_fence_lift(master);
}

static bool is_sole(const struct mr_master *master)
{
    return master->settings->journal == NULL;
}

static int open_doors(struct mr_arena *arena, struct mr_master *master,
                      const struct mr_address *address, struct mr_error *error)
{
    const struct mr_master_settings *settings = master->settings;
    const char *key_path = master->state->key_path;
    /* Peers learn of a take-over from the new leader, so they need not hurry to give up on us. */
    uint64_t timeout = MR_MAX(settings->lease, settings->worker_timeout);
    master->listener =
        (struct mr_listener){master->listener.tls, &mr_session_handlers, mr_session_admit, master,
                             is_sole(master) ? 0 : MR_MAX(timeout, TIMEOUT_MIN_MS)};
    if (mr_listener_open(&master->listener, &master->daemon->loop, address, error) != 0)
        return -1;
    return has_page(settings) ? mr_web_open(arena, master, key_path, &master->web, error) : 0;
}

static void start_timers(struct mr_master *master)
{
    uv_loop_t *loop = &master->daemon->loop;
    uint64_t interval = master->settings->lease / HEARTBEATS_PER_LEASE;
    (void)uv_timer_init(loop, &master->timer); /* none of these can fail */
    (void)uv_timer_init(loop, &master->heartbeat);
    (void)uv_prepare_init(loop, &master->before_waiting);
    (void)uv_prepare_start(&master->before_waiting, before_waiting);
    if (!is_sole(master))
        (void)uv_timer_start(&master->heartbeat, on_heartbeat, interval, interval);
    master->timer.data = master->heartbeat.data = master->before_waiting.data = master;
}

static void log_start(const struct mr_master *master, bool is_first)
{
    const struct mr_state *state = master->state;
    struct mr_address_text bound = mr_address_text(&master->listener.address);
    if (is_sole(master))
        mr_log("listening on %s, with the key file %s and the state folder %s", bound.text,
               state->key_path, master->settings->state_dir);
    else
        mr_log("listening on %s and standing by, with the key file %s and the journal %s",
               bound.text, state->key_path, state->store->name);
    if (is_first && (printf("%s\n", bound.text) < 0 || fflush(stdout) != 0))
        mr_log("cannot print the address: %s", strerror(errno));
}

/* `address` gets the port that was taken, for the next term. */
static int serve_term(struct mr_arena *arena, struct mr_master *master, struct mr_address *address,
                      bool is_first, struct mr_error *error)
{
    const struct mr_state *state = master->state;
    struct mr_journal_handlers handlers = {master, on_won, on_renewed, on_saved, on_journal_ended};
    uv_loop_t *loop = &master->daemon->loop;
    master->spool = (struct mr_spool){loop, state->spool_folder, master->settings->no_journal,
                                      state->scratch.path};
    master->page_files = (struct mr_spool){loop, state->page_folder};
    master->clock_offset = mr_epoch_ms() - uv_now(loop);
    if (mr_journal_open(arena, loop, state->store, &handlers, &master->journal, error) != 0)
        return -1;
    if ((is_sole(master) && restore(master, error) != 0) ||
        open_doors(arena, master, address, error) != 0) {
        mr_journal_close(master->journal);
        return -1;
    }
    address->port = master->listener.address.port;
    start_timers(master);
    log_start(master, is_first);
    if (is_sole(master))
        mr_remove_leftovers(master);
    mr_journal_start(master->journal);
    mr_daemon_run(master->daemon);
    mr_journal_close(master->journal);
    mr_daemon_run(master->daemon); /* for the journal's handles to close */
    mr_scheduler_free(master->scheduler);
    *error = master->failure;
    return master->has_failed ? -1 : 0;
}

int mr_master_run(struct mr_arena *arena, const struct mr_master_settings *settings,
                  struct mr_error *error)
{
    /* libuv keeps their addresses until the process ends. */
    static struct mr_master master;
    static struct mr_daemon daemon = {.on_signal = on_signal, .owner = &master};
    struct mr_state *state = MR_NEW(arena, struct mr_state);
    struct mr_tls_context *tls;
    struct mr_address address;
    if (mr_address_parse(settings->listen, MR_MASTER_PORT, &address, error) != 0 ||
        mr_state_open(arena, settings, state, error) != 0 ||
        mr_tls_context_open(arena, state->key_path, &tls, error) != 0 ||
        mr_daemon_start(&daemon, error) != 0)
        return -1;
    for (bool is_first = true;; is_first = false) {
        struct mr_arena term = {0};
        master = (struct mr_master){&daemon, settings, state, .listener.tls = tls};
        int result = serve_term(&term, &master, &address, is_first, error);
        mr_arena_free(&term);
        if (result != 0 || !master.is_deposed || master.is_signalled)
            return result;
    }
}
