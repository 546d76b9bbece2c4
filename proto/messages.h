/* Every message between the programs. */
#pragma once

#include "common/config/spec.h"
#include "proto/leadership.h"
#include "proto/task.h"

#define MR_PROTOCOL_VERSION 2
#define MR_UID_SIZE 32
#define MR_BUILD_DIGITS_SHOWN 12
/* How long a client waits for a master that has gone away. */
#define MR_RECONNECT_PATIENCE_MS 120000

/* Each with its body, and for a request, its answer. Any request may be answered by a refusal. */
enum mr_message_type {
    MR_MESSAGE_HELLO,   /* mr_hello: the first message each way */
    MR_MESSAGE_REFUSAL, /* mr_refusal */
    MR_MESSAGE_DONE,
    /* mr_leadership: the heartbeat of a master that has a lease. To a master: a later one. */
    MR_MESSAGE_LEADERSHIP,

    /* A worker and the master. An executor and its worker use assign, heartbeat, saying and
     * report. */
    MR_MESSAGE_REGISTER, /* mr_registration -> welcome */
    MR_MESSAGE_WELCOME,  /* mr_welcome */
    MR_MESSAGE_OFFER,    /* mr_report: work that was finished before this connection */
    MR_MESSAGE_READY,    /* all offers are made */
    MR_MESSAGE_HEARTBEAT,
    MR_MESSAGE_ASSIGN,  /* mr_assignment -> report */
    MR_MESSAGE_REPORT,  /* mr_report */
    MR_MESSAGE_SAYING,  /* mr_report, whose cause is what a running attempt is at */
    MR_MESSAGE_KILL,    /* mr_attempt */
    MR_MESSAGE_RELEASE, /* mr_release */
    MR_MESSAGE_LEAVING, /* either way; then dismiss, when nothing needs this worker */
    MR_MESSAGE_DISMISS,
    MR_MESSAGE_WARNING, /* mr_refusal: for the worker's log */
    MR_MESSAGE_PROBE,   /* mr_subject with an incarnation, to a shuffle server -> done if it is that
                           one's */

    /* mrctl and the master. */
    MR_MESSAGE_SUBMIT,      /* mr_submission -> status, once the job is durable */
    MR_MESSAGE_QUERY,       /* mr_subject -> status */
    MR_MESSAGE_WATCH,       /* mr_subject -> status, again and again until the job ends */
    MR_MESSAGE_CANCEL,      /* mr_subject -> status */
    MR_MESSAGE_DISCARD,     /* mr_subject -> done: its result in the spool has been taken */
    MR_MESSAGE_PRIORITY,    /* mr_subject -> status, once the change is durable */
    MR_MESSAGE_REMOVE,      /* mr_subject -> status, likewise */
    MR_MESSAGE_STATUS,      /* mr_status */
    MR_MESSAGE_ASK_JOBS,    /* mr_job_filter -> jobs */
    MR_MESSAGE_JOBS,        /* mr_job_list */
    MR_MESSAGE_ASK_LOG,     /* mr_subject -> log */
    MR_MESSAGE_LOG,         /* mr_log_lines */
    MR_MESSAGE_ASK_WORKERS, /* -> workers */
    MR_MESSAGE_WORKERS,     /* mr_worker_list */
    MR_MESSAGE_DRAIN,       /* mr_subject -> done */
    MR_MESSAGE_ASK_PAGE,    /* -> page */
    MR_MESSAGE_PAGE,        /* mr_page */

    /* A reducer and another worker. */
    MR_MESSAGE_FETCH, /* mr_fetch -> runs, until one is the last */
    MR_MESSAGE_RUNS,  /* mr_run_data */

    /* The master and a worker, and that worker and one that is draining. */
    MR_MESSAGE_ADOPT,    /* mr_adoption_order -> offer, whose outcome tells if the copy failed */
    MR_MESSAGE_ASK_COPY, /* mr_copy_request -> copy */
    MR_MESSAGE_COPY,     /* mr_copy_piece */

    /* Anyone and the master's spool, or a worker's disk. */
    MR_MESSAGE_SPOOL,   /* mr_spool_request -> spooled */
    MR_MESSAGE_SPOOLED, /* mr_spool_reply */
};

struct mr_hello {
    uint64_t protocol;
    const char *release;
    /* In ms. Only a master that shares its journal has one, and is never silent for so long. */
    uint64_t timeout;
};

struct mr_refusal {
    enum mr_error_kind kind;
    const char *text;
};

struct mr_registration {
    const char *name;
    const char *incarnation; /* new with each start of the worker */
    const char *address;     /* of its shuffle server */
    uint64_t slots;
    mr_texts jobs;
    const char *version;
    const char *build; /* the same for workers whose programs are the same */
    uint64_t drain_timeout;
};

struct mr_welcome {
    uint64_t worker_timeout;
};

#define MR_EVERY UINT64_MAX

/* A stage's finished tasks are no longer needed, nor those of the step's earlier generations. So
 * with MR_EVERY as the generation, it is the whole step. */
struct mr_release {
    const char *job;
    uint64_t step, generation, stage;
};

static inline bool mr_release_covers(const struct mr_release *release,
                                     const struct mr_attempt *attempt)
{
    return attempt->step == release->step && strcmp(attempt->job, release->job) == 0 &&
           (attempt->generation < release->generation ||
            (attempt->generation == release->generation && attempt->stage == release->stage));
}

/* The earlier steps whose results a step reads. */
struct mr_step_needs {
    mr_numbers steps;
};

typedef MR_LIST(struct mr_step_needs) mr_needs;

struct mr_submission {
    const char *job; /* a unique id that the client chose, so it can safely submit again */
    struct mr_node steps;
    mr_needs needs; /* for each step; one that is left out reads the step before it */
    const char *owner;
    bool is_detached;
};

/* A job by its id, with its unique id as the name if the client knows it; or a worker by its name.
 */
struct mr_subject {
    uint64_t id;
    const char *name;
    enum mr_priority priority; /* that it is to have */
};

enum mr_job_state {
    MR_JOB_QUEUED,
    MR_JOB_RUNNING,
    MR_JOB_SUCCEEDED,
    MR_JOB_FAILED,
    MR_JOB_CANCELLED
};
extern const char *const mr_job_state_names[];

/* Its fields are those of `mrctl status --json`. */
struct mr_status {
    uint64_t id;
    const char *name, *job;
    const char *owner, *pool; /* empty for a job from before there were any */
    enum mr_priority priority;
    enum mr_job_state state;
    const char *error;
    bool is_usage_error;
    bool is_detached; /* its submitter did not stay for the result. Not in the JSON */
    const char *waiting;
    const char *saying;   /* the latest of a running task */
    uint64_t step, steps; /* the first that is not done, or the one that failed; from 1 */
    uint64_t percent;     /* of the whole job. It never falls, and is 100 only on success */
    uint64_t slots;       /* that it holds now */
    struct mr_progress maps, reduces; /* of all stages so far */
    mr_stage_statuses stages;         /* left out of lists of jobs */
    mr_counters counters;
    mr_texts notes;
    const char *output;
    uint64_t submitted_ms, finished_ms; /* since 1970 */
};

static inline bool mr_status_is_final(const struct mr_status *status)
{
    return status->state >= MR_JOB_SUCCEEDED;
}

static inline uint64_t mr_status_duration_ms(const struct mr_status *status, uint64_t now)
{
    uint64_t end = mr_status_is_final(status) ? status->finished_ms : now;
    return end - MR_MIN(end, status->submitted_ms);
}

/* A zeroed one lets every job through. */
struct mr_job_filter {
    uint64_t states; /* a bit for each, unless 0 */
    const char *owner, *pool;
    uint64_t ended_max; /* unless 0, only the latest so many of those that have ended */
};

/* Adds the state of this name to the filter's. */
int mr_job_filter_add_state(struct mr_job_filter *filter, const char *name, struct mr_error *error);

struct mr_job_list {
    MR_LIST(struct mr_status) jobs; /* by id */
    uint64_t left_out;              /* for `ended_max` */
    uint64_t now_ms;
};

struct mr_log_lines {
    mr_texts lines;
};

enum mr_worker_state { MR_WORKER_UP, MR_WORKER_DRAINING, MR_WORKER_LOST };
extern const char *const mr_worker_state_names[];

/* Its fields are those of `mrctl workers --json`. */
struct mr_worker_status {
    const char *name;
    enum mr_worker_state state;
    const char *address;
    uint64_t slots, running;
    const char *problem; /* with its address, or NULL */
    const char *version, *build;
    mr_texts jobs;
};

struct mr_worker_list {
    MR_LIST(struct mr_worker_status) workers;
};

struct mr_page {
    const char *address; /* a wildcard stands for the host at which the master was reached */
    bool is_advertised;  /* the master was told it, and may listen elsewhere */
};

struct mr_fetch {
    const char *job;
    uint64_t first_partition, partition_count;
    mr_map_outputs outputs;
};

struct mr_run_head {
    uint64_t output; /* an index into the fetch's outputs */
    uint64_t partition;
    uint64_t place, size, largest_block, shared_size; /* as in struct mr_run */
};

struct mr_run_data {
    MR_LIST(struct mr_run_head) runs; /* those that start here; the last may go on in the next */
    struct mr_slice bytes;            /* more of the run before, and then these */
    bool is_last;
    const char *failure;
    uint64_t failed_output;
};

struct mr_adoption_order {
    struct mr_attempt attempt;
    const char *address; /* of the worker that has its runs */
    uint64_t patience;   /* in ms */
};

struct mr_copy_request {
    struct mr_attempt attempt;
    uint64_t offset; /* in its file of runs */
};

struct mr_copy_piece {
    struct mr_slice bytes;
    bool is_last;
    struct mr_report report; /* with the last */
};

enum mr_spool_operation {
    MR_SPOOL_LIST,
    MR_SPOOL_READ,
    MR_SPOOL_PREPARE,
    MR_SPOOL_APPEND,
    MR_SPOOL_PUBLISH,
    MR_SPOOL_SWEEP,
    MR_SPOOL_PUT, /* a piece of an uploaded file, in order; `destination` names the job */
};

/* One call of struct mr_storage, with those arguments that it takes. */
struct mr_spool_request {
    enum mr_spool_operation operation;
    struct mr_stored_file file;
    uint64_t offset, size;
    struct mr_destination destination;
    mr_parts parts;
    struct mr_slice bytes;
    bool is_last;
    uint64_t attempt;
    /* To read or put several small files whole, their bytes end to end. `file` is the first. */
    mr_stored_files files;
};

struct mr_spool_reply {
    bool is_found;
    mr_stored_files files;
    struct mr_slice bytes;
    const char *location; /* of a published result; or after a last append, the part's `upload` */
};

struct mr_message {
    enum mr_message_type type;
    void *body;
};

extern const struct mr_schema mr_registration_schema, mr_status_schema, mr_worker_status_schema,
    mr_step_needs_schema;

const char *mr_message_label(enum mr_message_type type);
/* `body` is NULL for a message that has none. */
void mr_message_pack(enum mr_message_type type, const void *body, struct mr_buffer *into);
int mr_message_unpack(struct mr_arena *arena, struct mr_slice frame, struct mr_message *message,
                      struct mr_error *error);
/* A unique id goes into paths, so it is checked wherever it arrives. */
bool mr_uid_is_valid(const char *uid);
