/* One connection to the master: a worker's, a client's, or an executor's to the spool. */
#pragma once

#include "master/master.h"
#include "master/probe.h"

struct mr_session {
    struct mr_master *master;
    struct mr_connection *connection; /* NULL once it has closed */
    struct mr_arena arena;
    bool is_spooling;
    const char *uploaded_for; /* a job's unique id */

    LIST_ENTRY(mr_session) in_master;
    /* What waits for the master to hold its lease: see fence.h. */
    struct mr_arena waiting_arena;
    mr_slices withheld;
    struct mr_slice postponed;

    LIST_ENTRY(mr_session) watching;
    uint64_t watched;             /* a job's id, or 0 */
    enum mr_message_type request; /* that began the watch */
    bool has_news;
    uint64_t next_update;
    uint64_t held; /* the id of the job that it waits for or whose result it reads, or 0 */

    /* Of a worker. */
    LIST_ENTRY(mr_session) working;
    struct mr_registration registration;
    struct mr_worker *worker; /* NULL once the scheduler has dropped it */
    struct mr_probe *probe;
    struct mr_unpacker *unpacker;
    const char *problem;
};

extern const struct mr_connection_handlers mr_session_handlers;
void *mr_session_admit(void *master, struct mr_connection *connection);

/* The scheduler's actions. */
void mr_session_send(void *master, void *session, enum mr_message_type type, const void *body);
void mr_session_disconnect(void *master, void *link);
void mr_sessions_mark_changed(void *master, uint64_t id);

/* Sends each waiting client the status that it is due. Returns when more will be, or UINT64_MAX. */
uint64_t mr_sessions_update_watchers(struct mr_master *master);

/* worker_session.c: a session from its registration on. */
int mr_worker_session_start(struct mr_session *session, const struct mr_registration *registration,
                            struct mr_error *error);
void mr_worker_session_serve(struct mr_session *session, struct mr_arena *arena,
                             struct mr_message message);
void mr_worker_session_end(struct mr_session *session, const struct mr_error *why);
/* The scheduler's list, with what is wrong with each worker's address. */
struct mr_worker_list mr_worker_sessions_list(const struct mr_master *master,
                                              struct mr_arena *arena);
