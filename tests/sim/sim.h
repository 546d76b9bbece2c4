/* A cluster in one process, on a clock of its own. The scheduler and the codecs are the real ones;
 * all else is made up from one seed.
 *
 *   main.c      runs seeds
 *   world.c     the clock, chance, and one run from start to end
 *   workload.c  made-up jobs, and how each must end
 *   graph.c     made-up graphs of stages, and what each must give
 *   network.c   connections, which keep order but may be slow or cut
 *   master.c    the shell round the scheduler, and its journal
 *   worker.c    what a worker does with the master's messages
 *   plan.c      what plans give
 *   engine.c    what other tasks do, and the storage that they do it to
 *   client.c    users, and the promises made to them
 *   audit.c     the promises that the master's messages must keep
 *   lineage.c   those of them that are about what a task is told to read
 *   faults.c    what goes wrong
 *   contest.h   a second cluster for each seed, in which jobs compete
 */
#pragma once

#include <inttypes.h>
#include <sys/queue.h>

#include "common/base/heap.h"
#include "master/scheduler/scheduler.h"

enum { START_TIME = 1000000, WORKER_TIMEOUT = 2000, STEPS_MAX = 3, FILES_MAX = 3, LINES_MAX = 48 };
enum { STAGES_MAX = 7, EDGES_MAX = 3, PARTITIONS_MAX = 4, REFUTATIONS_MAX = 2 };

#define COMMON_JOB "common"
#define RARE_JOB "rare" /* which only some workers have */

/* ---- Jobs. Input is counted in lines of one byte, through all files of a step.
 *
 * In place of rows, tasks pass on a number: their mass. A task's mass is that of its lines and of
 * all that it reads, and it deals that out over its partitions in a way that any change of its
 * input upsets. So the parts add up to the right mass only if every row is read once, and all
 * readers have read the same runs. ---- */

enum line { RECORD, CONTINUATION, BAD_RECORD, UNREADABLE };

struct edge {
    uint64_t stage;
    enum mr_edge_kind kind;
    bool splits_producers; /* its shares do, and else they split the partitions */
};

struct stage {
    uint64_t round; /* the plan that adds it */
    bool is_scan;   /* of the step's files. Only the first stage minds their bad lines */
    uint64_t tasks; /* unless it is a scan */
    struct edge edges[EDGES_MAX];
    size_t edge_count;
    bool writes_parts, is_nondeterministic, is_volatile;
    uint64_t partitions, enough_rows;
    uint64_t awaited_by; /* a bit for each round */
    uint64_t last_round; /* that adds a reader */
};

struct step {
    enum line lines[LINES_MAX];
    uint64_t file_count, file_begins[FILES_MAX + 1], line_count;
    struct stage stages[STAGES_MAX];
    uint64_t stage_count, rounds;
    bool forgets_to_keep; /* so a later plan may read a stage that has been released */
    uint64_t needs;       /* a bit for each step that it reads */
    uint64_t max_attempts, max_bad_records;
    const char *program;
    uint64_t hosts; /* if any, the first so many workers have the files on their own disks */
    uint64_t wrong_plans, misfit_stage, misfit_line; /* so many are refuted, there */
    bool is_poisoned, is_misspelt;
    uint64_t poisoned_stage;    /* whose first task always fails; STAGES_MAX for the plan */
    const char *expected_error; /* how its error starts; NULL if it can succeed */

    uint64_t failures[STAGES_MAX + MR_SWEEP + 1][LINES_MAX]; /* by stage, then kind; and index */
    uint64_t released;                                       /* a bit for each stage */
    uint64_t released_in;                                    /* that generation */
    mr_numbers winners;                                      /* as its first commit was told */
    uint64_t winners_in;                                     /* that generation */
    uint64_t commit_fence;
    bool has_winners, is_published;
};

/* What the journal says of a job's place. */
struct place {
    uint64_t id;
    enum mr_job_state state;
    enum mr_fate fate;
    enum mr_priority priority;
    const char *build; /* of its plans, or NULL */
    bool has_ended, is_swept;
    struct step_place {
        uint64_t generation, refutations, stages;
        uint64_t tallied; /* a bit for each stage */
        bool is_finished, is_committed;
    } steps[STEPS_MAX];
};

struct job {
    struct mr_submission submission;
    struct step steps[STEPS_MAX];
    uint64_t step_count, timeout, max_slots;

    struct mr_slice record; /* the durable one */
    mr_slices entries;
    struct place durable, latest;
    bool is_forgotten, was_restored;

    bool has_staging;
    bool is_littered; /* a worker that the master had given up on planned it after the sweep */
    uint64_t fetch_failures, attempts;

    uint64_t id;
    bool is_due, is_acknowledged, has_news, was_cancelled, is_taken, is_removed;
    enum mr_job_state end; /* as it was first shown */
    const char *end_error;
};

/* ---- Workers ---- */

/* Every attempt that the master has ever assigned. */
struct attempt {
    struct mr_attempt name;
    struct job *job;
    struct link *link;
    struct mr_slice assignment; /* packed */
    const char *build;
    uint64_t refutations; /* of the step's plans, before its own */

    bool is_killed;
    bool is_reported;     /* its slot is free, as the master sees it */
    struct link *told_on; /* where the master last heard of its success, until it said to drop it */

    /* A worker that adopts its runs has a copy of all this, with its own link and what follows. */
    struct attempt *copy; /* the latest, which leads to the one before */
    bool is_being_copied;

    LIST_ENTRY(attempt) on_worker;
    bool is_running, is_held, is_corrupt, has_succeeded, has_misread;
    struct mr_slice report;              /* packed */
    uint64_t begin, end, rows;           /* what a scan read */
    uint64_t masses[PARTITIONS_MAX + 1]; /* of its partitions, and then all of it as its summary */
    uint64_t runs_read;                  /* a digest of the attempts that it was sent to */
};

struct worker {
    struct mr_registration registration;
    uint64_t starts, slowness;
    uint64_t frozen_until, failing_until, unreachable_until;
    bool is_alive, is_welcome, is_leaving;
    struct link *link;
    LIST_HEAD(attempts, attempt) running, held;
};

enum side { AT_MASTER, AT_WORKER };

struct link {
    struct worker *worker;
    uint64_t starts; /* of the worker, so far */
    bool is_open[2], is_cut;
    uint64_t last_arrival[2];

    struct mr_worker *joined; /* the master's view */
    const char *build;
    bool is_ready, is_draining;
    uint64_t busy_slots, ready_at, left_at, own_disk_read_at;
};

/* ---- The world ---- */

struct world;
struct event;
typedef void handler(struct world *world, const struct event *event);

struct event {
    handler *handle;
    void *subject;
    struct worker *host; /* it waits while that worker is frozen */
    uint64_t stamp;      /* tells a handler that the event is from a former life */
    struct mr_slice frame;
    struct mr_heap_link due;
};

struct journal_write {
    struct job *job;
    struct mr_slice record, entry; /* one of them, or none to forget the job */
    struct place place;
};

struct master {
    struct mr_scheduler *scheduler;         /* NULL while it is down */
    struct mr_scheduler_settings persisted; /* for the next start */
    MR_LIST(struct journal_write) writes;
    size_t writes_done;
    uint64_t recovery_ends, awaited_workers;
    bool is_full;
};

/* Counted over all seeds, to show that the runs reach what they are meant to. */
enum sight {
    SAW_SUCCESS,
    SAW_FAILURE,
    SAW_CANCEL,
    SAW_TIMEOUT,
    SAW_RESTART,
    SAW_LOST_WRITE,
    SAW_OFFER,
    SAW_STALE_REPORT,
    SAW_WRONG_START,
    SAW_FETCH_FAILURE,
    SAW_BACKUP,
    SAW_REPEATED_COMMIT,
    SAW_DISMISSAL,
    SAW_LATE_DISMISSAL,
    SAW_HAND_OVER,
    SAW_DRAINING_HOST,
    SAW_LOST_HOST,
    SAW_REDUCE_REDONE,
    SAW_RELEASE,
    SAW_CASCADE,
    SAW_DEEP_CASCADE,
    SAW_SEQUEL,
    SAW_REFUTATION,
    SAW_CUT,
    SAW_STEPS_SIDE_BY_SIDE,
    SAW_NEW_BUILD,
    SAW_PRIORITY_CHANGE,
    SAW_PREEMPTION,
    SAW_SHARES,
    SAW_SHORT_JOB,
    SAW_FLOOD,
    SAW_REMOVAL,
    SAW_PRUNING,
    SIGHTS
};

struct world {
    uint64_t seed;
    bool is_traced;
    uint64_t *sights;

    struct mr_arena arena;
    struct mr_buffer scratch;
    uint64_t random_state, now, digest, event_count;
    struct mr_heap events;
    uint64_t storm_ends, network_delay, journal_delay, task_time, failure_percent;
    bool has_lost_runs, has_two_builds;

    struct master master;
    MR_LIST(struct job) jobs;
    MR_LIST(struct worker) workers;
    MR_LIST(struct link *) links;
    MR_LIST(struct attempt *) attempts; /* by serial */
};

/* world.c */
/* Returns a digest of every message and its time. A broken promise ends the process. */
uint64_t world_run(uint64_t seed, bool is_traced, uint64_t sights[SIGHTS]);
/* One event or tick. False if there is none up to that time. */
bool world_advance(struct world *world, uint64_t until);
uint64_t below(struct world *world, uint64_t limit);
uint64_t between(struct world *world, uint64_t least, uint64_t most);
bool chance(struct world *world, uint64_t percent);
void schedule(struct world *world, uint64_t delay, struct event event);
void trace(const struct world *world, const char *format, ...) MR_PRINTF(2);
_Noreturn void broken(const struct world *world, const char *format, ...) MR_PRINTF(2);
#define REQUIRE(world, condition, ...) ((condition) ? (void)0 : broken(world, __VA_ARGS__))
#define PICK(world, list) (&(list).items[below(world, (list).count)])

/* workload.c */
void workload_invent(struct world *world, size_t job_count);
void put_setting(struct mr_arena *arena, struct mr_node *spec, const char *key, const char *text);
struct job *job_by_uid(const struct world *world, const char *uid);
const char *file_path(struct mr_arena *arena, const struct step *step, uint64_t file);
/* Requires the counters of a calm run. */
void require_counters(struct world *world, const struct job *job, mr_counters counters);

/* graph.c */
void graph_invent(struct world *world, struct step *step, bool has_clean_input);
uint64_t mix(uint64_t a, uint64_t b);
/* Adds a line that a scan has read to its counters, and returns its mass. */
uint64_t count_line(struct mr_arena *arena, mr_counters *counters, const struct step *step,
                    uint64_t stage, uint64_t line);
/* The same for a task that is no scan. */
uint64_t count_task(struct mr_arena *arena, mr_counters *counters, uint64_t stage, uint64_t index);
/* Adds the counters of a calm run, and returns the mass of its parts. */
uint64_t graph_evaluate(struct mr_arena *arena, const struct step *step, mr_counters *counters);

/* network.c */
struct mr_slice pack(struct world *world, enum mr_message_type type, const void *body);
struct mr_message unpack(struct world *world, struct mr_arena *arena, struct mr_slice frame);
void link_send(struct world *world, struct link *link, enum side to, struct mr_slice frame);
/* One side closes it. The other hears of that after all that was sent. */
void link_close(struct world *world, struct link *link, enum side side);
/* Nothing more gets through, and each side notices in its own time. */
void link_cut(struct world *world, struct link *link);
/* The master stops waiting for a silent worker. */
void link_expire(struct world *world, const struct event *event);

/* master.c */
void master_start(struct world *world, const struct event *event);
void master_crash(struct world *world);
void master_receive(struct world *world, struct link *link, struct mr_slice frame);
void master_notice_close(struct world *world, struct link *link);

/* worker.c */
void worker_start(struct world *world, const struct event *event);
/* It starts again later, with nothing. */
void worker_stop(struct world *world, struct worker *worker);
struct worker *worker_at(const struct world *world, const char *address);
void worker_receive(struct world *world, struct worker *worker, struct mr_slice frame);
void worker_notice_close(struct world *world, struct worker *worker);

/* plan.c and engine.c */
struct execution {
    struct world *world;
    struct mr_arena *arena;
    struct attempt *attempt;
    struct job *job;
    struct step *step;
    const struct mr_assignment *assignment;
    struct mr_report *report;
};

void execution_fail(const struct execution *run, enum mr_task_outcome outcome, const char *cause);
/* False if the task fails. Else it adds the mass that the task is to pass on. */
bool fetch_feeds(const struct execution *run, uint64_t *mass);
const char *result_location(struct mr_arena *arena, uint64_t step);
void run_plan(const struct execution *run);
void engine_run(struct world *world, struct mr_arena *arena, struct attempt *attempt,
                struct mr_report *report);

/* client.c */
void client_submit(struct world *world, const struct event *event);
void clients_reconnect(struct world *world);
/* After every event. */
void clients_watch(struct world *world);
void clients_require_ends(struct world *world);

/* audit.c */
#define NAME_FORMAT                                                                                \
    "%s %" PRIu64 " of job %" PRIu64 ", step %" PRIu64 ".%" PRIu64 ", stage %" PRIu64              \
    " (attempt %" PRIu64 ")"
#define NAME_OF(attempt)                                                                           \
    mr_task_kind_names[(attempt)->name.kind], (attempt)->name.index, (attempt)->job->latest.id,    \
        (attempt)->name.step, (attempt)->name.generation, (attempt)->name.stage,                   \
        (attempt)->name.serial
#define REQUIRE_OF(world, attempt, condition, complaint)                                           \
    REQUIRE(world, condition, NAME_FORMAT " " complaint, NAME_OF(attempt))

static inline struct step *step_of(const struct attempt *attempt)
{
    return &attempt->job->steps[attempt->name.step];
}

/* The master knows that its result is there. */
static inline bool is_on_offer(const struct attempt *attempt)
{
    return attempt->told_on != NULL && attempt->told_on->joined != NULL;
}

/* Whether it is an attempt of this task, in the step and generation of `sibling`. */
bool is_of_task(const struct attempt *attempt, const struct attempt *sibling, uint64_t stage,
                uint64_t index);
struct attempt *attempt_by_serial(const struct world *world, uint64_t serial);
/* Its latest copy on that worker, or else itself. */
struct attempt *attempt_on(const struct world *world, uint64_t serial, const struct worker *worker);
void audit_sent(struct world *world, struct link *link, struct mr_message message,
                struct mr_slice frame);
void audit_received(struct world *world, struct link *link, struct mr_message message);
void audit_rest(struct world *world);

/* lineage.c */
void audit_feeds(struct world *world, struct attempt *reader,
                 const struct mr_assignment *assignment);
void audit_commit(struct world *world, const struct attempt *commit,
                  const struct mr_assignment *assignment);

/* fairness.c */
void fairness_run(uint64_t seed, bool is_traced, uint64_t sights[SIGHTS]);

/* faults.c */
void faults_schedule(struct world *world);
