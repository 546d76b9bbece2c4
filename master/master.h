/* The master daemon: a shell that turns sockets, timers and the journal into scheduler events. */
#pragma once

#include "master/journal/journal.h"
#include "master/state.h"

#include "proto/daemon.h"
#include "proto/listener.h"
#include "proto/spool_service.h"

struct mr_master_settings {
    const char *listen, *state_dir, *key_file;
    const char *http, *http_advertise; /* NULL unless they are given */
    const char *journal, *spool;       /* likewise */
    uint64_t lease, worker_timeout, http_timeout, spool_size, preempt_after;
    const struct mr_node *pools; /* as it was given */
    mr_pool_weights pool_weights;
    bool no_journal, move_journal;
};

/* See pacing.h. */
struct mr_pacing {
    uint64_t slice_ends; /* it starts at a turn's first assignment */
    uint64_t tasks_in_slice, bytes_in_slice;
    size_t backlog; /* no less than the bytes that wait for workers to read them */
    bool is_holding_back;
};

/* One term: it stands by, leads, and stops or is deposed. A sole master leads from the start. */
struct mr_master {
    struct mr_daemon *daemon;
    const struct mr_master_settings *settings;
    const struct mr_state *state;
    struct mr_listener listener;
    struct mr_scheduler *scheduler; /* NULL while it stands by */
    struct mr_journal *journal;
    struct mr_spool spool, page_files;
    struct mr_web *web; /* NULL if there is no page */
    uint64_t epoch, clock_offset, started, former_workers;
    struct mr_pacing pacing;
    uv_timer_t timer, heartbeat;
    uv_prepare_t before_waiting;
    LIST_HEAD(mr_sessions, mr_session) sessions, watchers, workers;
    bool is_fenced, has_logged_doubt; /* see fence.h */
    bool is_stopping, is_deposed, is_signalled, has_failed;
    struct mr_error failure;
};

/* Returns when a signal stops it, or with the error that did. */
int mr_master_run(struct mr_arena *arena, const struct mr_master_settings *settings,
                  struct mr_error *error);

/* Milliseconds since 1970, on a clock that nobody can set while the master runs. */
static inline uint64_t mr_master_now(const struct mr_master *master)
{
    return master->clock_offset + uv_now(&master->daemon->loop);
}

static inline bool mr_master_leads(const struct mr_master *master)
{
    return master->scheduler != NULL && mr_journal_holds_lease(master->journal);
}
