/* A stage: tasks that run one program. A plan makes stages, the master schedules them by their
 * edges, and only the job knows what a program means. */
#pragma once

#include "common/storage/source.h"

#define MR_STAGES_MAX 1000 /* of one step */
#define MR_STAGE_TASKS_MAX 200000
#define MR_PARTITIONS_MAX 10000

#define MR_HOST_SCHEME "local://"

/* The HOST of local://HOST/path. Empty for any other path. */
static inline struct mr_slice mr_host_in_path(const char *path)
{
    const char *host = mr_starts_with(path, MR_HOST_SCHEME) ? path + strlen(MR_HOST_SCHEME) : "";
    const char *slash = strchr(host, '/');
    return slash != NULL ? mr_slice_between(host, slash) : MR_EMPTY;
}

struct mr_stage_file {
    struct mr_stored_file stored; /* a task of local://HOST/path runs on that host */
    uint64_t layout;              /* an index into the stage's `layouts` */
    bool can_be_cut;              /* only for mr_stage_split */
};

typedef MR_LIST(struct mr_stage_file) mr_stage_files;

/* What sets one task apart. It reads a range of one file, several whole files, or none.
 *
 * A range that starts inside a file follows that of the task before. Unless it is known to begin
 * at a record, its task guesses, and runs again if it did not begin where the other ended. */
struct mr_task_spec {
    uint64_t first_file, file_count;
    struct mr_range range;
    struct mr_slice argument; /* for the job */
};

enum mr_edge_kind {
    MR_EDGE_PARTITION, /* task i reads partition i of every producer */
    MR_EDGE_BROADCAST, /* every task reads all partitions */
    MR_EDGE_SHARES,    /* task i reads what `shares[i]` says */
    MR_EDGE_SUMMARIES, /* every task reads each producer's summary, as one block */
};

/* Several partitions make tiny ones one task's; a few of the producers split a skewed one. */
struct mr_share {
    uint64_t first_partition, partition_count;
    uint64_t first_producer, producer_count;
};

/* A stage starts when all that its edges come from are complete. */
struct mr_edge {
    uint64_t stage; /* an earlier one */
    enum mr_edge_kind kind;
    MR_LIST(struct mr_share) shares;
};

typedef MR_LIST(struct mr_edge) mr_edges;

enum mr_stage_output {
    MR_OUTPUT_RUNS,  /* partitions and a summary, on the disk of the worker that ran the task */
    MR_OUTPUT_PARTS, /* files of the step's result, in order of stage and then of task */
};

struct mr_stage {
    const char *label; /* for users: "scan orders" */
    struct mr_slice program;
    MR_LIST(struct mr_task_spec) tasks; /* there may be none */
    mr_stage_files files;
    mr_slices layouts; /* how to read a file, for the job. A task is sent only those of its files */
    mr_edges edges;

    enum mr_stage_output output;
    uint64_t partitions; /* of runs; with 0, a task leaves only its summary */
    /* Unless it is 0: once the first tasks have given so many rows, the rest give nothing. */
    uint64_t enough_rows;
    /* A later plan may add a reader, so its runs stay although all present readers are done. */
    bool is_kept;
    /* Two attempts of a task may differ, so if one runs again, so does all that read the other. */
    bool is_nondeterministic;
};

struct mr_volume {
    uint64_t rows, bytes;
};

struct mr_task_result {
    struct mr_volume output;
    uint64_t input_bytes, spilled_bytes, elapsed_ms;
};

/* What a plan task gives: more stages for its step, and perhaps a wish for another plan. */
struct mr_step_plan {
    MR_LIST(struct mr_stage) stages; /* their ids follow those of the step's earlier plans */
    mr_numbers released;             /* earlier stages that will get no more readers */
    mr_texts notes;                  /* for the user */

    bool has_sequel;
    mr_numbers awaited;   /* the stages whose results the next plan reads */
    struct mr_slice memo; /* for the next plan */

    struct mr_slice result; /* of the last plan: how the commit learns the result's columns */
};
