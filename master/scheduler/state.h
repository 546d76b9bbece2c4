/* The scheduler's insides, shared by the files of this folder. A job has steps, a step has a graph
 * of stages, a stage has tasks, and a task has attempts.
 *
 *   scheduler.c   events, each followed by dispatch
 *   workers.c     workers joining and leaving
 *   draining.c    how a worker leaves with little loss
 *   builds.c      which workers a job may use, and when it must start again
 *   jobs.c        a job's start and end
 *   history.c     how long an ended job and its result are kept
 *   steps.c       a step's moves, which the journal has as entries
 *   stages.c      a stage's start and end
 *   demand.c      which stages must run, and whose runs can go
 *   tasks.c       a task's winner, and its loss
 *   attempts.c    attempts, and what their reports mean
 *   frontier.c    a stage's results, believed in the order of its tasks
 *   priorities.c  which priority goes next
 *   shares.c      which of its pools and jobs, by way of fair_queue.c
 *   placement.c   which of its tasks, and where
 *   preemption.c  slots that a higher priority takes
 *   backups.c     second attempts of tasks that take too long
 *   hosts.c       tasks that must run on a named worker
 *   assignment.c  what a task is told
 *   progress.c    how far a job has come
 *   status.c      what users are told
 *   log.c         a job's log and notes
 */
#pragma once

#include <sys/queue.h>

#include "master/scheduler/fair_queue.h"
#include "master/scheduler/scheduler.h"

struct mr_running;
struct mr_scheduled_stage;
struct mr_step;
struct mr_scheduled_job;

/* What a task reported, kept until the tasks before it are believed. One slow task can hold up all
 * the others, so this is small, and its arena is nearly always empty. */
struct mr_unverified {
    struct mr_arena arena;
    bool began_at_record;
    uint64_t begin, end, lines;
    struct mr_task_result result;
    struct mr_report *troubles; /* its outcome, cause, bad records and notes; NULL if it has none */
    size_t counter_count;
    struct mr_counter counters[];
};

struct mr_host {
    const char *name;
    struct mr_worker *worker; /* NULL while it is not up, or cannot run the step */
};

struct mr_scheduled_task {
    struct mr_scheduled_stage *stage;
    uint64_t index;
    struct mr_heap_link queued; /* while it wants a slot */
    struct mr_host *host;       /* where it must run, or NULL */
    struct mr_running *attempts[2];
    uint32_t starts, failures, fetch_failures;
    bool is_done;
    const char *last_cause;
    mr_numbers failed_on;     /* workers' ids */
    size_t failures_blamed;   /* those of them that have been counted against their workers */
    uint64_t first_preempted; /* when, or 0 */

    uint64_t serial; /* of the winner */
    mr_parts parts;
    struct mr_worker *holder; /* of a done task's runs */
    LIST_ENTRY(mr_scheduled_task) held;
    struct mr_worker *heir; /* that is copying them, or NULL */
    uint64_t moved_after;   /* attempts up to this serial were told of a former holder */
    struct mr_unverified *unverified;
    uint64_t begin; /* of a task up to the frontier: where its first record is */
};

/* A plan, a commit and a sweep are stages too, of one task. */
struct mr_scheduled_stage {
    struct mr_step *step;
    enum mr_task_kind kind;
    uint64_t id;
    struct mr_stage spec;
    uint64_t awaited_write; /* of the job: it starts no task until that is durable */

    MR_LIST(struct mr_scheduled_task) tasks; /* fewer than the spec's, once they have enough rows */
    uint64_t done, attempts;
    size_t queued;
    struct mr_heap queue, *host_queues; /* for each of the step's hosts, if any task has one */
    struct mr_heap watchlist;
    uint64_t winners_ms, winners_timed;

    size_t frontier;    /* the tasks before it are believed */
    uint64_t line_base; /* lines of its file before the frontier's task */
    struct mr_stage_tally tally;
    uint64_t tally_write; /* the job's write that holds the tally, or 0 */

    bool is_volatile;   /* it is nondeterministic, or reads what is */
    bool has_been_read; /* as its runs are now */
    bool is_needed, is_released;
    bool has_last_reader;             /* no plan will add another */
    bool has_reader, has_busy_reader; /* scratch for demand.c */

    struct mr_arena holders_arena; /* a cache, emptied when any task's runs move */
    mr_holders holders;
};

typedef MR_LIST(struct mr_scheduled_stage *) mr_scheduled_stages;

enum mr_step_phase {
    MR_STEP_WAITING,    /* for the steps that it reads */
    MR_STEP_RUNNING,    /* plans and stages */
    MR_STEP_COMMITTING, /* its stages are gone */
    MR_STEP_CLOSED,     /* it is committed, or the job has ended */
};

struct mr_step {
    struct mr_scheduled_job *job;
    uint64_t index;
    struct mr_spec spec;
    enum mr_step_phase phase;
    uint64_t generation;    /* how often it has dropped its stages */
    uint64_t refutations;   /* those times that its plan was wrong, since the job last started */
    const char *location;   /* of its result, once that is committed */
    uint64_t release_write; /* unless 0: when this is durable, workers can drop former stages */

    MR_LIST(struct mr_host) hosts;
    uint64_t hosts_deadline;
    char saying[400];
    double share_done;   /* from 0 to 1 */
    uint64_t tasks_done; /* when that was last worked out */

    /* The rest lasts for one generation, or for the commit or the sweep. */
    struct mr_arena arena;
    mr_scheduled_stages stages;
    struct mr_scheduled_stage *control; /* the plan, commit or sweep that is due, or NULL */
    uint64_t plans;
    struct mr_slice result;
    mr_parts parts;
    mr_texts counter_names; /* that the unverified share */
};

struct mr_label {
    char text[96];
};

/* An attempt. It holds its slot until its worker reports, even when it has been told to stop. */
struct mr_running {
    LIST_ENTRY(mr_running) on_worker;
    TAILQ_ENTRY(mr_running) in_job;
    struct mr_scheduled_job *job;
    struct mr_scheduled_task *task; /* NULL once it is not wanted */
    struct mr_worker *worker;
    struct mr_attempt name;
    struct mr_label label; /* as "map 3" */
    char job_uid[MR_UID_SIZE + 1];
    uint64_t started;
    struct mr_heap_link watched; /* while it may yet get a backup */
    uint64_t spared_until;       /* by pre-emption */
    bool begins_at_record, is_backup, is_retry, is_preempted;
};

struct mr_offered_job {
    const char *name;
    uint64_t workers; /* that are usable */
};

/* The workers that run one and the same program. It lasts while a worker or a job has it. */
struct mr_build {
    LIST_ENTRY(mr_build) in_cluster;
    struct mr_arena arena;
    const char *id;
    uint64_t workers, jobs;
    uint64_t usable_workers, usable_slots; /* up and ready */
    MR_LIST(struct mr_offered_job) offered;
    struct mr_heap free_workers;
};

LIST_HEAD(mr_held_tasks, mr_scheduled_task);

struct mr_departure {
    uint64_t deadline;
    uint64_t last_job; /* the id of the last that may still read its disk */
    struct mr_held_tasks being_copied, left_behind; /* in place of the worker's `held` */
    uint64_t failed_copies;                         /* in a row */
    bool has_held_runs;
    uint64_t readers_deadline; /* unless 0: it has nothing left to do but to serve readers */
    uint64_t last_serial;      /* that had been given out by then */
};

struct mr_worker {
    TAILQ_ENTRY(mr_worker) in_cluster;
    LIST_ENTRY(mr_worker) draining;
    struct mr_arena arena;
    struct mr_registration registration;
    struct mr_build *build;
    uint64_t id;
    void *link;
    enum mr_worker_state state;
    bool is_ready, is_dismissed;
    bool is_host; /* some job's --hosts has named it */
    uint64_t running, kept_slots;
    uint64_t slow_in_job;     /* the id of the job in which a backup has just beaten it, or 0 */
    struct mr_heap_link free; /* while it can take a task */
    LIST_HEAD(mr_worker_attempts, mr_running) attempts;
    struct mr_held_tasks held;
    struct mr_departure departure; /* if it is draining */
    size_t holder_place;           /* scratch for assignment.c */
};

struct mr_suspect {
    uint64_t worker, strikes;
};

/* The unfinished jobs of one priority. */
struct mr_level {
    LIST_HEAD(mr_scheduled_pools, mr_scheduled_pool) pools;
    struct mr_fair_queue queue; /* of the pools */
    uint64_t slots;
    TAILQ_HEAD(mr_busy_jobs, mr_scheduled_job) busy_jobs; /* in the order in which they got slots */
    double debt_ms;                                       /* to the levels below */
};

/* Those of them that are in one pool. */
struct mr_scheduled_pool {
    LIST_ENTRY(mr_scheduled_pool) in_level;
    struct mr_account account;
    struct mr_fair_queue queue; /* of the jobs */
    uint64_t jobs;
    char name[];
};

struct mr_job_share {
    struct mr_scheduled_pool *pool; /* NULL once it is swept */
    struct mr_account account;
    TAILQ_ENTRY(mr_scheduled_job) busy;
    struct mr_heap_link first_served;
    uint64_t head_start; /* what is left of it, in ms */
    uint64_t waited_ms, counted_until;
    struct mr_worker *kept_on; /* a slot waits there, until this write is durable */
    uint64_t kept_for_write;
};

/* A job's place in the history. */
struct mr_filing {
    uint64_t holders;
    bool is_taken;         /* which takes effect when the last holder has gone */
    struct mr_heap *queue; /* NULL while it is in none */
    struct mr_heap_link by_age, in_spool;
    uint64_t log_bytes;
};

struct mr_history {
    struct mr_heap untaken, remembered; /* oldest first */
    struct mr_heap removed;
    struct mr_heap spooled;           /* those of the untaken that have a result there */
    uint64_t result_bytes, log_bytes; /* of the untaken */
    uint64_t readers_return_by;       /* after a restart nothing is dropped until then; or 0 */
};

struct mr_scheduled_job {
    struct mr_arena arena;
    struct mr_job_record record;
    MR_LIST(struct mr_step) steps; /* none once it is swept */
    const char *output;            /* the user's folder, or the spool's */
    bool overwrite;
    uint64_t timeout, max_slots;

    struct mr_build *build;       /* NULL until its first attempt */
    struct mr_build *hosts_build; /* of the first of its hosts that is up, or NULL */
    uint64_t hosts_found_at;      /* the scheduler's count of worker changes */
    uint64_t restarts;

    uint64_t writes, durable_writes; /* to the journal */
    uint64_t order_write;            /* the last that a user's order made */
    bool is_durable, is_restored, is_shown_ended;
    uint64_t running;
    TAILQ_HEAD(mr_job_attempts, mr_running) attempts; /* oldest first */
    struct mr_heap_link timer;
    struct mr_job_share share;
    MR_LIST(struct mr_suspect) suspects;
    uint64_t sweep_deadline; /* unless 0: it waits for a slot, and users wait for it until then */
    struct mr_filing filing;

    char **log; /* a ring */
    uint64_t log_count;
};

struct mr_scheduler {
    struct mr_scheduler_settings settings;
    struct mr_scheduler_actions actions;
    uint64_t now, last_serial, last_worker_id;
    uint64_t recovery_ends; /* 0 once the former workers are back, or given up on */

    struct mr_scheduled_job **jobs; /* by id */
    size_t job_count, live_jobs;
    struct mr_heap timers;
    struct mr_level levels[MR_PRIORITIES];
    uint64_t levels_counted_until;
    struct mr_heap first_served; /* jobs that go past the queues */
    uint64_t next_review;        /* for pre-emption, or 0 */
    struct mr_history history;

    TAILQ_HEAD(mr_workers, mr_worker) workers;
    LIST_HEAD(mr_builds, mr_build) builds;
    LIST_HEAD(mr_draining_workers, mr_worker) draining_workers;
    uint64_t next_drain_review; /* or 0 */
    uint64_t last_heir;         /* a worker's id */
    size_t connected_workers, lost_workers;
    uint64_t worker_changes;
    uint64_t usable_workers; /* up and ready */
};

/* workers.c */
void mr_worker_send(struct mr_scheduler *scheduler, const struct mr_worker *worker,
                    enum mr_message_type type, const void *body);
/* Call it when the worker's load or state has changed. */
void mr_worker_refresh(struct mr_scheduler *scheduler, struct mr_worker *worker);
bool mr_worker_is_usable(const struct mr_worker *worker);
bool mr_worker_has_free_slot(const struct mr_worker *worker);
int mr_workers_add(struct mr_scheduler *scheduler, const struct mr_registration *registration,
                   void *link, struct mr_worker **worker, struct mr_error *error);
void mr_worker_set_state(struct mr_scheduler *scheduler, struct mr_worker *worker,
                         enum mr_worker_state state, bool is_ready);
void mr_worker_lose(struct mr_scheduler *scheduler, struct mr_worker *worker, const char *why);
void mr_workers_free(struct mr_scheduler *scheduler);

/* draining.c */
void mr_draining_begin(struct mr_scheduler *scheduler, struct mr_worker *worker);
/* Whether it may run the job's tasks that read its own disk. */
bool mr_worker_can_host(const struct mr_worker *worker, const struct mr_scheduled_job *job);
/* The worker has a copy of the runs of a task that is done elsewhere, or has failed to make one. */
void mr_draining_consider_copy(struct mr_scheduler *scheduler, struct mr_scheduled_task *task,
                               struct mr_worker *worker, const struct mr_report *report);
void mr_draining_forget_heir(struct mr_scheduler *scheduler, const struct mr_worker *heir);
/* After dispatch. It sets `next_drain_review`. */
void mr_draining_review(struct mr_scheduler *scheduler);

/* builds.c */
/* It is made if it is new. */
struct mr_build *mr_build_named(struct mr_scheduler *scheduler, const char *id);
void mr_build_free_if_unused(struct mr_build *build);
/* Adds a usable worker to its build's totals, or with -1 takes it out. */
void mr_build_count_usable(const struct mr_worker *worker, uint64_t sign);
bool mr_build_offers(const struct mr_build *build, const struct mr_step *step);
void mr_job_set_build(struct mr_scheduled_job *job, struct mr_build *build);
/* Where its next task must run. NULL if it has no build, and none can run all its steps. */
struct mr_build *mr_job_next_build(const struct mr_scheduler *scheduler,
                                   const struct mr_scheduled_job *job);
bool mr_job_must_restart(const struct mr_scheduler *scheduler, const struct mr_scheduled_job *job);
/* Whether any worker that is up can run it, now or once it has a free slot. */
bool mr_step_has_worker(const struct mr_scheduler *scheduler, const struct mr_step *step);

/* jobs.c */
struct mr_scheduled_job *mr_job_by_id(const struct mr_scheduler *scheduler, uint64_t id);
struct mr_scheduled_job *mr_job_by_uid(const struct mr_scheduler *scheduler, const char *uid);
int mr_job_accept(struct mr_scheduler *scheduler, const struct mr_submission *submission,
                  uint64_t *id, struct mr_error *error);
int mr_job_restore(struct mr_scheduler *scheduler, const struct mr_job_record *record,
                   mr_entries entries, struct mr_error *error);
/* Gives its record to the action `save` or `discard`. */
void mr_job_write(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                  void (*action)(void *owner, const struct mr_job_record *record));
/* After each of these three, the job's stages and tasks of before are gone. */
void mr_job_end(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                enum mr_job_state state, const char *error, bool is_usage_error);
void mr_step_fail(struct mr_scheduler *scheduler, struct mr_step *step, const char *error,
                  bool is_usage_error);
void mr_job_swept(struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
/* False once it is too late to cancel or time out. */
bool mr_job_can_be_stopped(const struct mr_scheduled_job *job);
void mr_job_forget(struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
void mr_jobs_free(struct mr_scheduler *scheduler);

/* history.c */
/* Puts the job in the queue where it now belongs, if any. */
void mr_history_refresh(struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
/* Drops results and forgets jobs, until every limit holds. */
void mr_history_prune(struct mr_scheduler *scheduler);
/* When it must be pruned next, or UINT64_MAX. */
uint64_t mr_history_deadline(const struct mr_scheduler *scheduler);

/* steps.c */
bool mr_step_is_last(const struct mr_step *step);
bool mr_step_reads(const struct mr_step *step, const struct mr_step *earlier);
/* Opens the steps that can start, and the last commit once it is all that is left. */
void mr_steps_open(struct mr_scheduled_job *job);
/* Makes a move that the journal has. */
int mr_step_replay(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                   const struct mr_entry *entry, struct mr_error *error);
/* Each of these five may make a move, after which the step's stages, or the job's, are gone. */
void mr_step_planned(struct mr_scheduler *scheduler, struct mr_step *step,
                     const struct mr_step_plan *plan, struct mr_arena *arena);
void mr_step_refuted(struct mr_scheduler *scheduler, struct mr_step *step, const char *cause);
void mr_step_finish_if_complete(struct mr_scheduler *scheduler, struct mr_step *step);
void mr_step_committed(struct mr_scheduler *scheduler, struct mr_step *step, const char *location);
void mr_step_clear(struct mr_scheduler *scheduler, struct mr_step *step);
void mr_steps_set_priority(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                           enum mr_priority priority);
void mr_steps_restart(struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
void mr_step_save_tally(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage);

/* stages.c */
/* Each queues the tasks, which start once the job's latest write is durable. The first borrows what
 * the spec points to, which must last as long as the step's arena. */
void mr_stage_open(struct mr_step *step, const struct mr_stage *spec);
void mr_control_open(struct mr_step *step, enum mr_task_kind kind, const struct mr_stage *spec);
struct mr_scheduled_stage *mr_stage_producer(const struct mr_scheduled_stage *stage,
                                             const struct mr_edge *edge);
/* Drops the tasks from `count` on. */
void mr_stage_cut(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage, size_t count);
/* Every stage that may have read this one's runs, also through others, starts again. */
void mr_stage_restart_readers(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage);
/* It frees what is not in the step's arena. The tasks must be retired, unless all is ending. */
void mr_stage_free(struct mr_scheduled_stage *stage);

/* Every task's result has been believed once. Its runs may have gone since. */
static inline bool mr_stage_is_verified(const struct mr_scheduled_stage *stage)
{
    return stage->frontier == stage->tasks.count;
}

/* demand.c */
/* Works out which of the step's stages are needed, and releases the runs that are not. */
void mr_demand_refresh(struct mr_scheduler *scheduler, struct mr_step *step);
/* Whether a queued task of it could start, given a slot. */
bool mr_stage_can_start(const struct mr_scheduler *scheduler,
                        const struct mr_scheduled_stage *stage);

/* tasks.c */
bool mr_task_is_running(const struct mr_scheduled_task *task);
void mr_task_enqueue(struct mr_scheduled_task *task);
void mr_task_dequeue(struct mr_scheduled_task *task);
/* Queues it, unless another attempt is running. */
void mr_task_retry(struct mr_scheduled_task *task);
struct mr_attempt mr_task_attempt_name(const struct mr_scheduled_task *task, uint64_t serial);
void mr_task_set_holder(struct mr_scheduled_task *task, struct mr_worker *holder);
/* Stops its attempts and forgets its result. Its runs are left for a release. */
void mr_task_retire(struct mr_scheduler *scheduler, struct mr_scheduled_task *task);
/* The same, but its runs are removed, and it is queued again. */
void mr_task_undo(struct mr_scheduler *scheduler, struct mr_scheduled_task *task);
/* A stage's task has come to a result, or to bad input. The step may move on. */
void mr_task_finish(struct mr_scheduler *scheduler, struct mr_scheduled_task *task,
                    struct mr_worker *worker, const struct mr_report *report, bool began_at_record);
void mr_offer_consider(struct mr_scheduler *scheduler, struct mr_worker *worker,
                       const struct mr_report *report);

/* attempts.c */
void mr_attempt_start(struct mr_scheduler *scheduler, struct mr_scheduled_task *task,
                      struct mr_worker *worker);
/* It is no longer wanted, and leaves its task. It holds its slot until its worker reports. */
void mr_attempt_stop(struct mr_scheduler *scheduler, struct mr_running *attempt);
/* With no report, the attempt was lost with its worker. `arena` is as for the event. */
void mr_attempt_end(struct mr_scheduler *scheduler, struct mr_running *attempt,
                    const struct mr_report *report, struct mr_arena *arena);

/* frontier.c */
/* Whether it must guess where its first record is, unless it is told. */
bool mr_task_guesses_begin(const struct mr_scheduled_task *task);
void mr_unverified_keep(struct mr_scheduled_task *task, const struct mr_report *report,
                        bool began_at_record);
bool mr_unverified_has_failed(const struct mr_scheduled_task *task);
void mr_unverified_free(struct mr_scheduled_task *task);
/* For messages, which outlive the path of a step's result. */
const char *mr_input_name(struct mr_arena *arena, const struct mr_scheduled_job *job,
                          const char *path);
/* Believes every task that it can. The step may move on, or the job end. */
void mr_frontier_advance(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage);
/* Ends the job with the cause in the report. */
void mr_stage_fail_with(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage,
                        const struct mr_report *report);

/* priorities.c */
/* Call it before anything about a level changes. */
void mr_levels_update(struct mr_scheduler *scheduler);
/* The one whose turn it is, or NULL if no job wants a slot. */
struct mr_level *mr_levels_choose(struct mr_scheduler *scheduler);
/* Whether a job of a higher one wants a slot. */
bool mr_priority_is_outranked(const struct mr_scheduler *scheduler, enum mr_priority priority);

/* shares.c */
/* Call it before the job counts as live. */
void mr_share_open(struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
void mr_share_close(struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
void mr_share_set_priority(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                           enum mr_priority priority);
void mr_share_set_waiting(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                          bool wants_slot);
/* How long it has wanted a slot, in all. */
uint64_t mr_share_waited_ms(struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
/* These two keep the job's count of running attempts. */
void mr_share_take_slot(struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
void mr_share_leave_slot(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                         uint64_t held_ms);
/* A job whose next task waits only for the journal keeps the slot that its last has left. */
void mr_share_keep_slot(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                        struct mr_worker *worker);
void mr_share_review_kept_slot(struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
/* NULL if no job wants a slot. */
struct mr_scheduled_job *mr_share_next_job(struct mr_scheduler *scheduler);

/* placement.c */
/* Call it when anything about the job has changed. */
void mr_job_refresh(struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
void mr_jobs_refresh_all(struct mr_scheduler *scheduler);
bool mr_worker_offers(const struct mr_worker *worker, const struct mr_step *step);
/* Counts a fault against the worker, and may set it aside for this job. */
void mr_worker_strike(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                      uint64_t worker_id, const char *cause);
/* Whether one of its tasks could start now, were it the job's turn. */
bool mr_job_has_free_slot(const struct mr_scheduler *scheduler, const struct mr_scheduled_job *job);
/* What a worker must be for a task to take a slot that came free there. */
struct mr_requirement {
    const struct mr_scheduled_task *task;
    const struct mr_build *build;
    int fitness;
};
struct mr_requirement mr_task_requirement(const struct mr_scheduler *scheduler,
                                          const struct mr_scheduled_task *task);
bool mr_worker_meets(const struct mr_worker *worker, const struct mr_requirement *requirement);
void mr_dispatch(struct mr_scheduler *scheduler);

/* preemption.c */
/* For an attempt of the task that is about to start. */
uint64_t mr_preemption_spared_until(const struct mr_scheduler *scheduler,
                                    const struct mr_scheduled_task *task);
/* After dispatch. It sets `next_review`. */
void mr_preemption_review(struct mr_scheduler *scheduler);

/* backups.c */
/* From an attempt's start, until it ends or is no longer wanted. */
void mr_backups_watch(struct mr_running *attempt);
void mr_backups_unwatch(struct mr_running *attempt);
/* Call it when `winner` has left its task, and before its twin is stopped. */
void mr_backups_learn(const struct mr_scheduler *scheduler, const struct mr_running *winner);
/* Queues those that are due, and returns when the next will be, or UINT64_MAX. */
uint64_t mr_backups_queue(const struct mr_scheduler *scheduler, struct mr_step *step);

/* hosts.c */
void mr_hosts_open(struct mr_step *step);
struct mr_host *mr_host_of_task(const struct mr_scheduled_stage *stage, uint64_t index);
bool mr_host_is_free(const struct mr_host *host);
/* Now or later. */
bool mr_step_needs_disk_of(const struct mr_step *step, const struct mr_worker *worker);
/* One that the step needs now and that is not up, or NULL. */
const struct mr_host *mr_host_awaited(const struct mr_step *step);
/* Finds the worker of each host, if any worker or the job's build has changed. */
void mr_hosts_find(const struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
/* Returns when the job gives up on such a host, or UINT64_MAX. */
uint64_t mr_hosts_refresh(const struct mr_scheduler *scheduler, struct mr_step *step);
void mr_hosts_give_up_if_late(struct mr_scheduler *scheduler, struct mr_scheduled_job *job);
/* A queued task whose host is free, or NULL. */
struct mr_scheduled_task *mr_hosts_next_task(const struct mr_scheduled_stage *stage);
void mr_hosts_describe(struct mr_arena *arena, const struct mr_running *attempt,
                       struct mr_assignment *assignment);

/* assignment.c */
void mr_assignment_send(struct mr_scheduler *scheduler, const struct mr_running *attempt);

/* progress.c */
void mr_progress_refresh(struct mr_scheduled_job *job);

/* status.c */
struct mr_stage_status mr_stage_status_of(const struct mr_scheduled_stage *stage);
/* Adds the progress and counters of the step's stages to a tally, which borrows from them. */
void mr_step_sum_up(struct mr_arena *arena, const struct mr_step *step,
                    struct mr_step_tally *tally);
/* Copies them into `status`. */
void mr_status_add(struct mr_arena *arena, struct mr_status *status,
                   const struct mr_step_tally *tally);
struct mr_attempt_view mr_attempt_view_of(const struct mr_running *attempt, uint64_t now,
                                          enum mr_ending ending);

/* log.c */
void mr_job_log(const struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                const char *format, ...) MR_PRINTF(3);
void mr_step_log(const struct mr_scheduler *scheduler, struct mr_scheduled_job *job, uint64_t step,
                 const char *format, ...) MR_PRINTF(4);
void mr_job_log_line(struct mr_scheduled_job *job, const char *line);
mr_texts mr_job_log_lines(struct mr_arena *arena, const struct mr_scheduled_job *job);
/* A text that the job has already is not added again. */
void mr_job_note(struct mr_scheduled_job *job, const char *format, ...) MR_PRINTF(2);
struct mr_label mr_task_label(const struct mr_scheduled_task *task);
