/* What a task is given, and what it reports. */
#pragma once

#include "common/base/counters.h"
#include "common/config/node.h"
#include "proto/plan.h"

#define MR_BAD_RECORDS_SHOWN 10
#define MR_TASK_NOTES_MAX 20

/* A step plans, runs the stages, and commits. A sweep ends the whole job. The tasks of a stage are
 * called reduces if they read only other stages, and else maps; the scheduler treats both alike. */
enum mr_task_kind { MR_PLAN, MR_MAP, MR_REDUCE, MR_COMMIT, MR_SWEEP };
extern const char *const mr_task_kind_names[];

static inline bool mr_is_stage_work(enum mr_task_kind kind)
{
    return kind == MR_MAP || kind == MR_REDUCE;
}

struct mr_attempt {
    const char *job; /* its unique id */
    uint64_t step;
    uint64_t generation; /* how often the step has dropped its stages and started over */
    enum mr_task_kind kind;
    uint64_t stage; /* of a plan: how many stages there are before it */
    uint64_t index;
    uint64_t serial; /* rises with every attempt, also from one epoch of the master to the next */
};

/* The file of runs that an attempt has left. `map` is its task's index. */
struct mr_map_output {
    uint64_t map, serial;
};

typedef MR_LIST(struct mr_map_output) mr_map_outputs;

/* A worker, and the outputs of one stage that it has. */
struct mr_holder {
    const char *name, *address;
    bool is_local;
    struct mr_slice outputs; /* see map_outputs.h */
};

typedef MR_LIST(struct mr_holder) mr_holders;

/* An edge, as one task reads it. */
struct mr_feed {
    uint64_t stage;
    struct mr_share share; /* a producer's summary is the partition after its last */
    mr_holders holders;
};

struct mr_step_result {
    uint64_t step;
    const char *name; /* NULL if the step has none */
    const char *location;
};

typedef MR_LIST(struct mr_step_result) mr_step_results;

struct mr_plan_order {
    uint64_t cluster_slots;
    struct mr_slice memo;
    mr_step_results results; /* of the steps that this one reads */
    struct mr_node steps;    /* for a pipeline's very first plan, which checks them all */
    uint64_t refutations;    /* how many of the step's plans have turned out wrong */
};

struct mr_work_order {
    struct mr_slice program, argument;
    mr_stage_files files;
    mr_slices layouts;
    struct mr_range range;
    enum mr_stage_output output;
    uint64_t task_count, partitions;
};

struct mr_progress {
    uint64_t total, done, attempts;
};

/* The amounts are those of the tasks whose results are believed so far. */
struct mr_stage_status {
    uint64_t step, stage; /* from 1 */
    const char *label;
    enum mr_task_kind kind;
    mr_numbers reads; /* stages of the same step */
    struct mr_progress tasks;
    uint64_t rows, bytes; /* that it gave */
    uint64_t input_bytes, spilled_bytes, task_ms;
    uint64_t largest_input_bytes, slowest_task_ms; /* of one task, which shows skew */
};

typedef MR_LIST(struct mr_stage_status) mr_stage_statuses;

/* Whether it is the maps or the reduces of a job that has no other stages. */
static inline bool mr_stage_is_plain(const struct mr_stage_status *stage)
{
    return strcmp(stage->label, mr_task_kind_names[stage->kind]) == 0;
}

struct mr_commit_order {
    mr_parts parts;
    struct mr_slice result; /* as the last plan gave it */
    struct mr_node steps;
    mr_counters counters;
    bool wants_preview;
    mr_stage_statuses stages; /* of the whole job, for its last step */
};

struct mr_assignment {
    struct mr_attempt attempt;
    struct mr_node spec; /* of the step */
    struct mr_destination destination;
    uint64_t task_timeout, fetch_timeout;            /* in ms */
    uint64_t job_id, submitted_ms, earlier_attempts; /* as in struct mr_task_facts */
    MR_LIST(struct mr_feed) feeds; /* for each edge, or each stage that a plan has awaited */
    mr_holders hosts;              /* those of --hosts that it reads, by the names given there */

    /* Only the one of the attempt's kind is filled in. */
    struct mr_plan_order plan;
    struct mr_work_order work;
    struct mr_commit_order commit;
};

enum mr_task_outcome {
    MR_SUCCEEDED,
    MR_FAILED,       /* another attempt may succeed */
    MR_BAD_INPUT,    /* no other will, if this one began at a record */
    MR_BAD_USAGE,    /* the same, and the spec must change */
    MR_REFUTED,      /* the same, but the step may succeed if it plans anew */
    MR_FETCH_FAILED, /* some task's runs could not be had */
    MR_KILLED,       /* as the master asked */
};

/* Text about a place in the input, or with no path, about the task. */
struct mr_remark {
    const char *path;
    uint64_t line; /* within the task's range */
    const char *text;
};

typedef MR_LIST(struct mr_remark) mr_remarks;

struct mr_work_report {
    uint64_t begin, end, lines; /* what it really read of its last file */
    struct mr_task_result result;
    mr_remarks bad_records, notes;
    mr_parts parts;
};

struct mr_commit_report {
    const char *location;
    struct mr_slice preview; /* if it is wanted: see common/view/preview.h */
};

struct mr_report {
    struct mr_attempt attempt;
    enum mr_task_outcome outcome;
    struct mr_remark cause; /* or after a success, the last that the job said */
    mr_counters counters;
    mr_map_outputs unfetched;
    uint64_t faulty_step; /* unless 0: a first plan has failed in its check of this later step */

    /* Only the one of the attempt's kind is filled in. */
    struct mr_step_plan plan;
    struct mr_work_report work;
    struct mr_commit_report commit;
};

extern const struct mr_schema mr_stage_status_schema, mr_attempt_schema, mr_assignment_schema,
    mr_report_schema, mr_node_schema, mr_counter_schema, mr_map_output_schema, mr_remark_schema;
