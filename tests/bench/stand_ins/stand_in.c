#include "tests/bench/stand_ins/stand_in.h"

#include <stdlib.h>

#include "common/base/file.h"
#include "common/base/log.h"

/* The first three are the real worker's. */
enum { FIRST_RETRY_MS = 10, LONGEST_RETRY_MS = 500, HEARTBEATS_PER_TIMEOUT = 5, HOLD_POLL_MS = 10 };

static void start_timer(uv_timer_t *timer, uv_timer_cb callback, uint64_t delay, uint64_t repeat)
{
    (void)uv_timer_start(timer, callback, delay, repeat); /* fails only once we are stopping */
}

/* NULL for a task that leaves nothing with its worker. */
static struct holdings *holdings_of(const struct crowd *crowd, const struct mr_attempt *attempt)
{
    if (attempt->kind == MR_MAP)
        return &crowd->by_task[attempt->index];
    return attempt->kind == MR_REDUCE ? &crowd->by_task[crowd->settings.maps + attempt->index]
                                      : NULL;
}

static void describe(struct holding *holding, const struct mr_attempt *attempt)
{
    holding->attempt = *attempt;
    holding->attempt.job = memcpy(holding->job, attempt->job, MR_UID_SIZE);
}

static void finish(struct stand_in *stand_in, const struct mr_report *report)
{
    struct holdings *of_task = holdings_of(stand_in->crowd, &report->attempt);
    if (of_task != NULL && report->outcome == MR_SUCCEEDED) {
        struct holding *holding = mr_allocate(1, sizeof *holding);
        holding->holder = stand_in;
        describe(holding, &report->attempt);
        LIST_INSERT_HEAD(&stand_in->holdings, holding, of_stand_in);
        LIST_INSERT_HEAD(of_task, holding, of_task);
    }
    mr_connection_send(stand_in->master, MR_MESSAGE_REPORT, report);
}

/* Drops the attempt with this serial, or with 0 all of them. */
static void drop(struct stand_in *stand_in, uint64_t serial)
{
    for (struct holding *holding = LIST_FIRST(&stand_in->holdings), *next; holding != NULL;
         holding = next) {
        next = LIST_NEXT(holding, of_stand_in);
        if (serial != 0 && holding->attempt.serial != serial)
            continue;
        LIST_REMOVE(holding, of_stand_in);
        LIST_REMOVE(holding, of_task);
        free(holding);
    }
}

static void check_hold(uv_timer_t *timer)
{
    struct crowd *crowd = timer->data;
    struct mr_arena arena = {0};
    if (crowd->straggler == NULL || mr_path_exists(crowd->settings.hold_while))
        return;
    finish(crowd->straggler, (struct mr_report[]){task_success(&arena, &crowd->held_up.attempt)});
    crowd->straggler = NULL;
    mr_arena_free(&arena);
}

static void take(struct stand_in *stand_in, struct mr_arena *arena,
                 struct mr_assignment *assignment)
{
    struct crowd *crowd = stand_in->crowd;
    const char *hold = crowd->settings.hold_while;
    if (assignment->attempt.kind != MR_MAP || assignment->attempt.index > 0 || hold == NULL ||
        !mr_path_exists(hold)) {
        finish(stand_in, (struct mr_report[]){task_run(arena, stand_in, assignment)});
        return;
    }
    crowd->straggler = stand_in;
    describe(&crowd->held_up, &assignment->attempt);
    start_timer(&crowd->hold_timer, check_hold, HOLD_POLL_MS, HOLD_POLL_MS);
}

static void send_heartbeat(uv_timer_t *timer)
{
    mr_connection_send(((struct stand_in *)timer->data)->master, MR_MESSAGE_HEARTBEAT, NULL);
}

static void on_welcome(struct stand_in *stand_in, struct mr_arena *arena,
                       const struct mr_welcome *welcome)
{
    uint64_t interval = welcome->worker_timeout / HEARTBEATS_PER_TIMEOUT;
    const struct holding *holding;
    stand_in->retry_ms = FIRST_RETRY_MS;
    start_timer(&stand_in->timer, send_heartbeat, interval, interval);
    LIST_FOREACH(holding, &stand_in->holdings, of_stand_in)
        mr_connection_send(stand_in->master, MR_MESSAGE_OFFER,
                           (struct mr_report[]){task_success(arena, &holding->attempt)});
    mr_connection_send(stand_in->master, MR_MESSAGE_READY, NULL);
}

static void obey(struct stand_in *stand_in, struct mr_arena *arena, struct mr_message message)
{
    struct mr_error why;
    if (message.type == MR_MESSAGE_WELCOME) {
        on_welcome(stand_in, arena, message.body);
    } else if (message.type == MR_MESSAGE_ASSIGN) {
        take(stand_in, arena, message.body);
    } else if (message.type == MR_MESSAGE_KILL) {
        drop(stand_in, ((struct mr_attempt *)message.body)->serial);
    } else if (message.type == MR_MESSAGE_RELEASE) {
        drop(stand_in, 0);
    } else if (message.type == MR_MESSAGE_REFUSAL) {
        mr_error_set(&why, MR_ERROR_REFUSED, "%s", ((struct mr_refusal *)message.body)->text);
        mr_connection_close(stand_in->master, &why);
    } else if (message.type != MR_MESSAGE_WARNING && /* which `mrctl workers` shows too */
               message.type != MR_MESSAGE_LEADERSHIP) {
        mr_connection_reject(stand_in->master, message.type);
    }
}

static void on_frame(void *owner, struct mr_slice frame)
{
    struct stand_in *stand_in = owner;
    struct mr_arena arena = {0};
    struct mr_message message;
    struct mr_error why;
    if (mr_message_unpack(&arena, frame, &message, &why) != 0)
        mr_connection_close(stand_in->master, &why);
    else
        obey(stand_in, &arena, message);
    mr_arena_free(&arena);
}

static void on_ready(void *owner)
{
    struct stand_in *stand_in = owner;
    mr_connection_send(stand_in->master, MR_MESSAGE_REGISTER, &stand_in->registration);
}

static void try_to_connect(uv_timer_t *timer);

static void on_closed(void *owner, const struct mr_error *why)
{
    struct stand_in *stand_in = owner;
    stand_in->master = NULL;
    if (stand_in->crowd->straggler == stand_in)
        stand_in->crowd->straggler = NULL;
    if (why->kind == MR_ERROR_REFUSED)
        mr_log("%s: %s", stand_in->registration.name, why->message);
    start_timer(&stand_in->timer, try_to_connect, stand_in->retry_ms, 0);
    stand_in->retry_ms = MR_MIN(2 * stand_in->retry_ms, LONGEST_RETRY_MS);
}

static void try_to_connect(uv_timer_t *timer)
{
    static const struct mr_connection_handlers handlers = {on_ready, on_frame, NULL, on_closed};
    struct stand_in *stand_in = timer->data;
    stand_in->master = mr_connection_new(timer->loop, &handlers, stand_in);
    mr_connection_dial(stand_in->master, &stand_in->crowd->master, stand_in->crowd->listener.tls);
}

void stand_in_start(struct stand_in *stand_in)
{
    (void)uv_timer_init(&stand_in->crowd->daemon.loop, &stand_in->timer); /* cannot fail */
    stand_in->timer.data = stand_in;
    stand_in->retry_ms = FIRST_RETRY_MS;
    start_timer(&stand_in->timer, try_to_connect, 0, 0);
}

void stand_in_stop(struct stand_in *stand_in)
{
    uv_close((uv_handle_t *)&stand_in->timer, NULL);
    if (stand_in->master != NULL)
        mr_connection_close(stand_in->master, NULL);
    drop(stand_in, 0);
}
