/* Two masters with a lease, their database, workers and clients, in one process.
 *
 * The scheduler, the lease, the fence and the rule of whom to follow are the real ones. The fence
 * is linked against the connections and the journal that are made up here. Jobs are plain, since
 * the other simulator has the graphs.
 *
 *   main.c      the clock, chance, and one run from start to end
 *   network.c   connections, which keep order, and wait while they are cut
 *   database.c  what postgres.c and postgres.sql do
 *   masters.c   what master.c, session.c and journal.c do
 *   peers.c     what proto/masters.c does, with a worker or a client on top
 *   faults.c    what goes wrong
 *
 * The promises: a master holds its lease, gives orders and serves requests only while the database
 * has its epoch. No peer follows an epoch after a later one. No acknowledged job is lost, and each
 * ends well. A lone fault is over within a bound, and costs no finished task.
 */
#pragma once

#include <inttypes.h>

#include "common/base/heap.h"
#include "master/fence.h"
#include "master/journal/lease.h"

enum { MASTERS = 2, LEASE = 2000, WORKER_TIMEOUT = 2000, JOBS_MAX = 3, TASKS_MAX = 12 };

/* A machine. Its events wait while it is frozen, and its packets while it is cut off. */
struct host {
    const char *name;
    uint64_t frozen_until, cut_until;
};

struct write {
    struct mr_change change;
    bool is_answered; /* by mr_scheduler_saved */
};

typedef MR_LIST(struct write) writes;

struct mr_journal {
    struct master *master;
    struct mr_lease lease;
    writes gathering, writing;
    uint64_t changes, asked, timer;
    bool is_on_trip, is_retrying;
};

struct master {
    struct mr_master shell;
    struct mr_daemon daemon; /* only its loop's time, which stays 0 */
    struct mr_journal journal;
    struct host host;
    uint64_t clock_speed; /* in thousandths */
    uint64_t cut_from_database_until;
    uint64_t holder; /* new with each start */
    uint64_t term;   /* an event of an earlier one does nothing */
    bool is_up;
};

struct stored_job {
    struct mr_slice record;
    mr_slices entries;
};

struct database {
    uint64_t epoch, holder, expires, changes, last_id, workers;
    struct stored_job jobs[64]; /* by id */
    uint64_t away_until;
};

/* A trip to the database. */
struct request {
    struct master *master;
    uint64_t holder, epoch, changes; /* a claim has no epoch */
    bool may_seize;
    writes writes;

    bool is_answered, is_refused;
    enum mr_claim claim;
    struct database *snapshot; /* after a claim that was won */
};

enum side { AT_MASTER, AT_PEER };

struct mr_connection {
    struct mr_session session;
    struct master *master;
    struct peer *peer;
    bool is_open[2];
    uint64_t last_arrival[2];
    bool is_worker;
    struct mr_leadership leadership; /* as the peer last heard */
};

struct job {
    struct mr_submission submission;
    uint64_t tasks, id;
    uint64_t successes[TASKS_MAX];
    bool has_succeeded;
};

struct attempt {
    struct mr_attempt name;
    struct peer *worker;
    bool is_running, is_held;
};

struct peer {
    struct host host;
    struct mr_connection *connections[MASTERS], *leader;
    uint64_t highest_epoch, followed_epoch;
    struct job *job; /* of a client; NULL for a worker */
    MR_LIST(struct attempt *) attempts;
};

enum sight {
    SAW_TAKE_OVER,
    SAW_HAND_OVER,
    SAW_FENCED_WRITE,
    SAW_REPEATED_WRITE,
    SAW_WITHHELD_ORDER,
    SAW_POSTPONED_REQUEST,
    SAW_TOLD_BY_PEER,
    SAW_OFFER,
    SIGHTS
};

extern struct world {
    uint64_t seed, random_state, now, event_count;
    bool is_traced;
    struct mr_arena arena;
    struct mr_heap events;
    uint64_t storm_ends, network_delay, database_delay, task_time;
    bool has_lone_fault, keeps_leader;

    struct database database;
    struct master masters[MASTERS];
    MR_LIST(struct peer *) peers;
    struct job jobs[JOBS_MAX];
    size_t job_count;
} world;
extern uint64_t sights[SIGHTS];

struct event {
    void (*handle)(const struct event *event);
    void *subject;
    struct host *host;
    uint64_t stamp;
    struct mr_slice frame;
    struct mr_heap_link due;
};

/* main.c */
uint64_t below(uint64_t limit);
bool chance(uint64_t percent);
void schedule(uint64_t delay, struct event event);
void trace(const char *format, ...) MR_PRINTF(1);
_Noreturn void broken(const char *format, ...) MR_PRINTF(1);
#define REQUIRE(condition, ...) ((condition) ? (void)0 : broken(__VA_ARGS__))

/* network.c. It also has mr_connection_send and its kin, which send from the master. */
struct mr_message unpack(struct mr_slice frame);
void send_to_master(struct mr_connection *connection, enum mr_message_type type, const void *body);
/* The other side hears of it after all that was sent. */
void hang_up(struct mr_connection *connection, enum side side);

/* database.c */
void database_serve(struct request *request);
void database_release(uint64_t holder);

/* masters.c */
void master_start(const struct event *event);
void master_go_down(struct master *master);
void master_accept(struct master *master, struct mr_connection *connection);
void master_receive(struct mr_connection *connection, struct mr_slice frame);
void master_notice_close(struct mr_connection *connection);
/* After every event. */
void master_settle(struct master *master);
void require_in_office(const struct master *master, const char *deed);

/* peers.c */
void peers_invent(void);
void peer_receive(struct mr_connection *connection, struct mr_slice frame);
void peer_notice_close(struct mr_connection *connection);

/* faults.c */
void faults_schedule(void);
