#include "master/master.h"

#include "common/base/file.h"
#include "common/base/log.h"
#include "master/pacing.h"
#include "master/session.h"
#include "master/web/web.h"

static void stop(struct mr_master *master)
{
    if (master->is_stopping)
        return;
    master->is_stopping = true;
    mr_listener_close(&master->listener);
    mr_web_close(master->web);
    uv_close((uv_handle_t *)&master->timer, NULL);
    uv_close((uv_handle_t *)&master->before_waiting, NULL);
}

static void on_signal(void *master, int number)
{
    stop(master);
}

static void on_saved(void *owner, uint64_t id)
{
    struct mr_master *master = owner;
    mr_scheduler_saved(master->scheduler, mr_master_now(master), id);
}

/* Nothing may go on that a restart would not know of. */
static void on_journal_failed(void *owner, const struct mr_error *error)
{
    struct mr_master *master = owner;
    master->has_failed = true;
    master->failure = *error;
    stop(master);
}

static void save(void *owner, const struct mr_job_record *record)
{
    struct mr_master *master = owner;
    mr_journal_save(master->journal, record);
    mr_web_save(master->web, record);
    if (record->is_swept)
        mr_spool_discard_upload(&master->spool, record->uid);
}

static void append(void *owner, const struct mr_job_record *record, const struct mr_entry *entry)
{
    mr_journal_append(((struct mr_master *)owner)->journal, record->status.id, entry);
}

static void discard(void *owner, const struct mr_job_record *record)
{
    struct mr_master *master = owner;
    mr_journal_save(master->journal, record);
    mr_spool_discard(&master->spool, record->status.output);
}

static void forget(void *owner, const struct mr_job_record *record)
{
    struct mr_master *master = owner;
    mr_journal_forget(master->journal, record->status.id);
    mr_web_forget(master->web, record);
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
    uint64_t now = mr_master_now(master), next_update = mr_sessions_update_watchers(master);
    uint64_t deadline = MR_MIN(mr_scheduler_deadline(master->scheduler), next_update);
    deadline = mr_pacing_end_turn(master) ? now : deadline;
    /* Neither can fail on a timer that is open. */
    (void)(deadline == UINT64_MAX
               ? uv_timer_stop(&master->timer)
               : uv_timer_start(&master->timer, on_timer, deadline - MR_MIN(deadline, now), 0));
}

/* Removes what a crash has left of jobs that the journal does not know, or knows to be over. */
static int sweep_spool(struct mr_master *master, struct mr_error *error)
{
    struct mr_arena arena = {0};
    mr_texts names;
    int result = mr_folder_names(&arena, master->spool.folder, &names, error);
    for (size_t i = 0; result == 0 && i < names.count; i++) {
        const char *name = names.items[i], *dash = strchr(name, '-'),
                   *uid = dash != NULL ? dash + 1 : name;
        uid = mr_arena_format(&arena, "%.*s", MR_UID_SIZE, uid);
        bool is_result = strlen(name) == MR_UID_SIZE;
        if (is_result ? mr_scheduler_keeper(master->scheduler, uid) == 0
                      : mr_scheduler_standing(master->scheduler, uid) != MR_JOB_LIVE)
            result = mr_path_remove(mr_path_join(&arena, master->spool.folder, name), error);
    }
    mr_arena_free(&arena);
    return result;
}

static int restore(struct mr_arena *arena, struct mr_master *master, struct mr_error *error)
{
    const struct mr_master_settings *settings = master->settings;
    struct mr_scheduler_settings start = {.worker_timeout = settings->worker_timeout,
                                          .wants_previews = has_page(settings),
                                          .spool_size = settings->spool_size,
                                          .preempt_after = settings->preempt_after,
                                          .pools = settings->pool_weights};
    struct mr_journal_handlers handlers = {master, on_saved, on_journal_failed};
    struct mr_scheduler_actions actions = {
        master, mr_session_send,          mr_session_disconnect, save,    append,
        forget, mr_sessions_mark_changed, mr_pacing_has_room,    discard, attempt_ended};
    uv_loop_t *loop = &master->daemon.loop;
    master->spool =
        (struct mr_spool){loop,
                          mr_path_join(arena, settings->state_dir,
                                       settings->no_journal ? "spool-without-journal" : "spool"),
                          settings->no_journal};
    master->clock_offset = mr_epoch_ms() - uv_now(loop);
    if (mr_journal_open(arena, loop, settings->state_dir, !settings->no_journal, &handlers,
                        &master->journal, &start, error) != 0 ||
        mr_folder_create(master->spool.folder, 0700, error) != 0)
        return -1;
    master->started = mr_master_now(master);
    master->former_workers = start.former_workers;
    master->scheduler = mr_scheduler_new(&start, &actions, master->started);
    return mr_journal_replay(master->journal, master->scheduler, error) != 0
               ? -1
               : sweep_spool(master, error);
}

static int start(struct mr_arena *arena, struct mr_master *master, struct mr_error *error)
{
    const char *key_path = mr_secret_path(arena, master->settings->key_file);
    uv_loop_t *loop = &master->daemon.loop;
    struct mr_address address;
    master->listener = (struct mr_listener){NULL, &mr_session_handlers, mr_session_admit, master};
    if (mr_address_parse(master->settings->listen, MR_MASTER_PORT, &address, error) != 0 ||
        mr_secret_create(key_path, error) != 0 ||
        mr_tls_context_open(arena, key_path, &master->listener.tls, error) != 0 ||
        mr_daemon_start(&master->daemon, error) != 0 || restore(arena, master, error) != 0 ||
        mr_listener_open(&master->listener, loop, &address, error) != 0 ||
        (has_page(master->settings) &&
         mr_web_open(arena, master, key_path, &master->web, error) != 0))
        return -1;
    (void)uv_timer_init(loop, &master->timer); /* none of these three can fail */
    (void)uv_prepare_init(loop, &master->before_waiting);
    (void)uv_prepare_start(&master->before_waiting, before_waiting);
    master->timer.data = master->before_waiting.data = master;
    struct mr_address_text bound = mr_address_text(&master->listener.address);
    mr_log("listening on %s, with the key file %s and the state folder %s", bound.text, key_path,
           master->settings->state_dir);
    if (printf("%s\n", bound.text) < 0 || fflush(stdout) != 0)
        mr_log("cannot print the address: %s", strerror(errno));
    return 0;
}

int mr_master_run(struct mr_arena *arena, const struct mr_master_settings *settings,
                  struct mr_error *error)
{
    static struct mr_master master; /* libuv keeps its address until the process ends */
    master = (struct mr_master){{.on_signal = on_signal, .owner = &master}, settings};
    if (start(arena, &master, error) != 0)
        return -1;
    mr_journal_start(master.journal);
    mr_daemon_run(&master.daemon);
    mr_scheduler_free(master.scheduler);
    if (master.has_failed)
        *error = master.failure;
    return master.has_failed ? -1 : 0;
}
