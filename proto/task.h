/* What a task is given, and what it reports. */
#pragma once

#include "common/base/counters.h"
#include "common/config/node.h"
#include "common/storage/schemas.h"

#define MR_SPLITS_MAX 200000
#define MR_BAD_RECORDS_SHOWN 10

/* In the order in which a step runs them. A sweep ends the whole job. */
enum mr_task_kind { MR_PLAN, MR_MAP, MR_REDUCE, MR_COMMIT, MR_SWEEP };
extern const char *const mr_task_kind_names[];

struct mr_attempt {
    const char *job; /* its unique id */
    uint64_t step;
    enum mr_task_kind kind;
    uint64_t index;
    uint64_t serial; /* rises with every attempt, also from one epoch of the master to the next */
};

#define MR_HOST_SCHEME "local://"

/* The HOST of local://HOST/path. Empty for any other path. */
static inline struct mr_slice mr_host_in_path(const char *path)
{
    const char *host = mr_starts_with(path, MR_HOST_SCHEME) ? path + strlen(MR_HOST_SCHEME) : "";
    const char *slash = strchr(host, '/');
    return slash != NULL ? mr_slice_between(host, slash) : MR_EMPTY;
}

struct mr_input_file {
    struct mr_stored_file stored;
    uint64_t input;  /* which of the job's inputs it belongs to */
    uint64_t layout; /* an index into the layouts that come with it */
};

typedef MR_LIST(struct mr_input_file) mr_input_files;
typedef MR_LIST(struct mr_layout) mr_layouts;

/* A range of one file, or several whole files. */
struct mr_split {
    uint64_t first_file, file_count;
    struct mr_range range;
};

/* What all tasks of a step agree on. */
struct mr_shape {
    uint64_t reducers;        /* 0 for a job that only maps */
    mr_layouts models;        /* for each input, the layout that stands for all its files */
    mr_slices boundaries;     /* for a total order: where each partition but the first starts */
    bool is_nondeterministic; /* two attempts of a map may give different records */
};

struct mr_plan {
    struct mr_shape shape;
    mr_input_files files;
    mr_layouts layouts;
    MR_LIST(struct mr_split) splits;
    mr_texts notes; /* for the user */
};

struct mr_map_output {
    uint64_t map, serial;
};

typedef MR_LIST(struct mr_map_output) mr_map_outputs;

/* A worker, and the maps whose runs it has. */
struct mr_holder {
    const char *name, *address;
    bool is_local;
    mr_map_outputs outputs;
    struct mr_slice packed_outputs; /* on the wire, in their place: see map_outputs.h */
};

struct mr_assignment {
    struct mr_attempt attempt;
    struct mr_node spec; /* of the step */
    struct mr_destination destination;
    uint64_t task_timeout, fetch_timeout; /* in ms */
    struct mr_shape shape;
    uint64_t job_id, submitted_ms, maps, earlier_attempts; /* as in struct mr_task_facts */

    const char *previous_result; /* plan: of the step before, or NULL */
    uint64_t cluster_slots;      /* plan */

    mr_input_files files; /* map */
    mr_layouts layouts;
    struct mr_range range;

    MR_LIST(struct mr_holder) holders; /* reduce */
    MR_LIST(struct mr_holder) hosts; /* plan and map: those of --hosts, by the names given there */

    mr_parts parts; /* commit */
    struct mr_node steps;
    mr_counters counters;
    bool wants_preview;
};

enum mr_task_outcome {
    MR_SUCCEEDED,
    MR_FAILED,       /* another attempt may succeed */
    MR_BAD_INPUT,    /* no other will, if this one began at a record */
    MR_BAD_USAGE,    /* the same, and the spec must change */
    MR_FETCH_FAILED, /* some map's runs could not be had */
    MR_KILLED,       /* as the master asked */
};

/* Text about a place in the input, or with no path, about the task. */
struct mr_remark {
    const char *path;
    uint64_t line; /* within the map's range */
    const char *text;
};

struct mr_report {
    struct mr_attempt attempt;
    enum mr_task_outcome outcome;
    struct mr_remark cause; /* or after a success, the last that the job said */
    mr_counters counters;

    struct mr_plan plan;

    uint64_t begin, end, lines; /* map: what it really read of its last file */
    MR_LIST(struct mr_remark) bad_records;

    mr_map_outputs unfetched; /* reduce */
    struct mr_part part;      /* reduce, or a map that writes output */
    const char *location;     /* commit */
    struct mr_slice preview;  /* commit, if it is wanted: see common/view/preview.h */
};

extern const struct mr_schema mr_attempt_schema, mr_assignment_schema, mr_report_schema,
    mr_plan_schema, mr_node_schema, mr_counter_schema, mr_map_output_schema;
