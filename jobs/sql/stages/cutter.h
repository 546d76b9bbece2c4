/* Cuts a plan into stages, in rounds.
 *
 * A round walks up from the leaves, and gathers into a fragment all that can run in the same tasks.
 * Where rows must move, the fragment becomes a stage, and in the plan an exchange takes its place.
 * What stands above an exchange waits for the next round, which knows how much the stage really
 * gave: so it broadcasts what is small, merges tiny partitions and splits large ones.
 *
 * None of these choices changes the result's rows. Its parts depend on the input's size and on the
 * rows, and those of a plain scan on the splits. */
#pragma once

#include "jobs/sql/plan.h"
#include "jobs/sql/task/program.h"

#define MR_QUERY_STAGES_MAX 400 /* which leaves room for the plans between them */

/* The splits of one scan. */
struct mr_scan_input {
    const char *name;
    uint64_t bytes;
    struct mr_stage splits; /* only its files, layouts and tasks */
};

/* What later rounds know of a stage. */
struct mr_cut_stage {
    uint64_t id, tasks, partitions;
    const char *label;
    mr_texts lines; /* its program, for EXPLAIN */
    bool is_complete, is_kept, is_sampled, has_census;
    double estimated_rows, estimated_bytes;

    uint64_t rows, bytes;
    /* Bytes, and some for each row: a column of one value takes none, but is no less work. */
    uint64_t size;
    mr_numbers partition_sizes, task_sizes;
    uint64_t input_bytes, spilled_bytes, elapsed_ms, slowest_ms;
    mr_slices boundaries; /* of the parts into which its sample divides its rows */
};

enum mr_cutting { MR_TO_RUN, MR_TO_EXPLAIN, MR_TO_ANALYZE };

/* How the result reaches its parts: result.h. Zeroed, its last tasks write tab-separated text. */
struct mr_delivery {
    struct mr_writing writing;
    bool is_prepared;
    bool needs_census;     /* and no stage that takes one has been cut */
    bool has_steady_tasks; /* rows in turn keep the tasks that they had, on any cluster */
};

struct mr_cutter {
    struct mr_plan plan;
    enum mr_cutting purpose;
    mr_columns result;
    struct mr_delivery delivery;
    bool has_guessed_types;
    uint64_t partitions;  /* of every hashed exchange, so that any two fit together */
    uint64_t parts_max;   /* of a sorted result */
    bool has_fixed_parts; /* --reducers said so */
    MR_LIST(struct mr_scan_input) inputs;
    MR_LIST(struct mr_cut_stage) stages;
    bool is_finished; /* the stage that gives the result is among them */

    /* The rest is of one round. */
    struct mr_planner *planner;
    MR_LIST(struct mr_stage) added; /* the last of `stages` */
    mr_relations held;              /* these wait for a Bloom filter */
};

struct mr_cutter_setup {
    uint64_t input_bytes; /* of all tables that the query names */
    uint64_t reducers;    /* 0 to choose */
    const char *(*name_of)(void *context, const struct mr_table *table); /* for labels */
    void *context;
};

/* Splits the tables of a rewritten plan. */
int mr_cutter_start(struct mr_cutter *cutter, const struct mr_cutter_setup *setup);
/* Gives a stage the table's files, and a task for each split. */
int mr_split_table(struct mr_planner *planner, const struct mr_table *table,
                   struct mr_stage *stage);
/* All but what is of one round. */
void mr_code_cutter(struct mr_coder *coder, struct mr_cutter *cutter);

/* Takes in the results that the planner holds. */
int mr_cutter_learn(struct mr_cutter *cutter);
/* Cuts off the stages that can be decided now. */
int mr_cutter_round(struct mr_cutter *cutter);
/* Hands the round's stages to the planner. Returns those that another round must wait for. */
mr_numbers mr_cutter_submit(struct mr_cutter *cutter);
/* Runs all rounds at once, on the estimates in place of results. */
int mr_cutter_rehearse(struct mr_cutter *cutter);
