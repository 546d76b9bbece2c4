/* Decides what runs where. It does no I/O and reads no clock: events come in with the time, in
 * milliseconds since 1970, and actions go out. An action must not call back into an event. */
#pragma once

#include "master/scheduler/record.h"

#define MR_LIVE_JOBS_MAX 1000
#define MR_JOB_LOG_LINES 1000
/* Limits on ended jobs whose outcome nobody has taken, and on the others. */
#define MR_UNTAKEN_DAYS 7
#define MR_UNTAKEN_JOBS_MAX 5000
#define MR_UNTAKEN_LOG_BYTES_MAX (256 * MR_MIB)
#define MR_HISTORY_JOBS 200

struct mr_scheduler;
struct mr_worker;

enum mr_ending {
    MR_ENDING_NONE, /* it is running */
    MR_ENDING_SUCCEEDED,
    MR_ENDING_FAILED,
    MR_ENDING_STOPPED, /* it was no longer wanted */
    MR_ENDING_LOST,    /* with its worker */
};

/* An attempt, for those who only watch. */
struct mr_attempt_view {
    struct mr_attempt name;
    const char *worker;
    uint64_t started, ended; /* of one that has not ended, the time of asking */
    enum mr_ending ending;
    bool is_backup, is_retry, is_preempted;
};

typedef MR_LIST(struct mr_attempt_view) mr_attempt_views;

/* All that an action is given is borrowed. */
struct mr_scheduler_actions {
    void *owner;
    /* `link` is what the worker joined with. */
    void (*send)(void *owner, void *link, enum mr_message_type type, const void *body);
    /* The scheduler has dropped this worker, and wants no more events about it. */
    void (*disconnect)(void *owner, void *link);
    /* Each of these two is answered by mr_scheduler_saved, in order, once it is durable. A record
     * replaces all that the journal has of its job. */
    void (*save)(void *owner, const struct mr_job_record *record);
    void (*append)(void *owner, const struct mr_job_record *record, const struct mr_entry *entry);
    /* The job has left the history. */
    void (*forget)(void *owner, const struct mr_job_record *record);
    /* The job's status may be different now. */
    void (*changed)(void *owner, uint64_t id);
    /* Asked before each assignment. After a no, the owner owes a tick once it has room again. */
    bool (*has_room)(void *owner);
    /* The same as `save`, and the job's result is to leave the spool. */
    void (*discard)(void *owner, const struct mr_job_record *record);
    /* May be NULL. It comes before all that follows from the end. A lost attempt has no report. */
    void (*attempt_ended)(void *owner, const struct mr_job_record *record,
                          const struct mr_attempt_view *attempt, const struct mr_report *report);
};

struct mr_pool_weight {
    const char *name;
    uint64_t weight;
};

typedef MR_LIST(struct mr_pool_weight) mr_pool_weights;

struct mr_scheduler_settings {
    uint64_t epoch;   /* from 1, higher with each start of the master */
    uint64_t last_id; /* the highest that any job has had */
    uint64_t worker_timeout;
    uint64_t former_workers; /* restored jobs wait for so many, or for the timeout */
    bool wants_previews;     /* from each job's last commit */
    bool has_no_journal;
    uint64_t spool_size; /* for the results that nobody has taken */
    uint64_t preempt_after;
    mr_pool_weights pools; /* borrowed for good; any other pool has a weight of 1 */
};

struct mr_scheduler *mr_scheduler_new(const struct mr_scheduler_settings *settings,
                                      const struct mr_scheduler_actions *actions, uint64_t now);
void mr_scheduler_free(struct mr_scheduler *scheduler);

/* ---- Events ---- */

/* Before any other event, in order of id. */
int mr_scheduler_restore(struct mr_scheduler *scheduler, const struct mr_job_record *record,
                         mr_entries entries, struct mr_error *error);
/* The same submission again gives the same id. The job has no status until it has been saved. */
int mr_scheduler_submit(struct mr_scheduler *scheduler, uint64_t now,
                        const struct mr_submission *submission, uint64_t *id,
                        struct mr_error *error);
void mr_scheduler_saved(struct mr_scheduler *scheduler, uint64_t now, uint64_t id);
/* Does nothing to a job that has ended, or whose result is being published. */
void mr_scheduler_cancel(struct mr_scheduler *scheduler, uint64_t now, uint64_t id);
/* For a job that exists. The first fails if it has ended, and the second unless it has. Neither
 * is to be acknowledged before its news `has_saved_orders`. */
int mr_scheduler_set_priority(struct mr_scheduler *scheduler, uint64_t now, uint64_t id,
                              enum mr_priority priority, struct mr_error *error);
int mr_scheduler_remove(struct mr_scheduler *scheduler, uint64_t now, uint64_t id,
                        struct mr_error *error);

/* A client holds a job, which must exist, while it waits for it or reads its result. Neither goes
 * until the last hold is released. `is_taken` says that this client has all that it wanted. */
void mr_scheduler_hold(struct mr_scheduler *scheduler, uint64_t id);
void mr_scheduler_release(struct mr_scheduler *scheduler, uint64_t now, uint64_t id, bool is_taken);

/* A worker joins, makes its offers, and is then ready for tasks. */
int mr_scheduler_join(struct mr_scheduler *scheduler, uint64_t now,
                      const struct mr_registration *registration, void *link,
                      struct mr_worker **worker, struct mr_error *error);
void mr_scheduler_offer(struct mr_scheduler *scheduler, uint64_t now, struct mr_worker *worker,
                        const struct mr_report *report);
void mr_scheduler_ready(struct mr_scheduler *scheduler, uint64_t now, struct mr_worker *worker);
/* Unless `arena` is NULL, all that the report points to lives there. The scheduler may then take it
 * and leave it empty, which spares it the copy of a plan. */
void mr_scheduler_report(struct mr_scheduler *scheduler, uint64_t now, struct mr_worker *worker,
                         const struct mr_report *report, struct mr_arena *arena);
/* What a running attempt says it is at. Nothing follows from it. */
void mr_scheduler_hear(struct mr_worker *worker, const struct mr_report *saying);
void mr_scheduler_drain(struct mr_scheduler *scheduler, uint64_t now, struct mr_worker *worker);
/* Its connection has ended. `worker` is not to be used again. */
void mr_scheduler_lose(struct mr_scheduler *scheduler, uint64_t now, struct mr_worker *worker,
                       const char *why);

/* When it next wants a tick, or UINT64_MAX. Any event may change it. */
uint64_t mr_scheduler_deadline(const struct mr_scheduler *scheduler);
void mr_scheduler_tick(struct mr_scheduler *scheduler, uint64_t now);

/* ---- Questions. The answers live in `arena`, and borrow until the next event. ---- */

/* Whether users may ask about it. A job that has been removed stays while it is held. */
bool mr_scheduler_shows(const struct mr_scheduler *scheduler, uint64_t id);
/* What a client may be told of a job that exists. It is far cheaper than a status. */
struct mr_job_news {
    bool is_saved, has_saved_orders, has_ended;
};
struct mr_job_news mr_scheduler_news(const struct mr_scheduler *scheduler, uint64_t id);
/* False if there is no such job. */
bool mr_scheduler_status(const struct mr_scheduler *scheduler, struct mr_arena *arena, uint64_t id,
                         struct mr_status *status);
bool mr_scheduler_log(const struct mr_scheduler *scheduler, struct mr_arena *arena, uint64_t id,
                      mr_texts *lines);
/* NULL if there is no such job. */
const struct mr_job_record *mr_scheduler_record(const struct mr_scheduler *scheduler, uint64_t id);
/* Those that hold a slot, oldest first. */
mr_attempt_views mr_scheduler_attempts(const struct mr_scheduler *scheduler, struct mr_arena *arena,
                                       uint64_t id, uint64_t now);
struct mr_job_list mr_scheduler_jobs(const struct mr_scheduler *scheduler, struct mr_arena *arena,
                                     const struct mr_job_filter *filter, uint64_t now);
struct mr_worker_list mr_scheduler_workers(const struct mr_scheduler *scheduler,
                                           struct mr_arena *arena);
enum mr_job_standing { MR_JOB_UNKNOWN, MR_JOB_LIVE, MR_JOB_OVER };
enum mr_job_standing mr_scheduler_standing(const struct mr_scheduler *scheduler, const char *uid);
/* The id of the job with this unique id, or 0 if there is none or its result is not to be kept. */
uint64_t mr_scheduler_keeper(const struct mr_scheduler *scheduler, const char *uid);
/* One that is connected, or NULL. */
struct mr_worker *mr_scheduler_find_worker(const struct mr_scheduler *scheduler, const char *name);
size_t mr_scheduler_connected_workers(const struct mr_scheduler *scheduler);
