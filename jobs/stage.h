/* For a job that is more than a map and a reduce: it plans its own graph of stages.
 *
 * Such a job has `setup`, `plan` and `run`. `plan` runs once on a worker, and adds stages. It may
 * ask to plan again when some of them are complete, and then sees what they gave. Every plan is
 * journalled before it is used. `run` is called once for each attempt of each task, after `setup`.
 * Any task may run again, and must then give the same rows in the same partitions.
 *
 * The step's result is the parts that its stages wrote. Functions return 0, or -1 with the task's
 * error filled. All that they return or are given lasts as long as the task's arena. */
#pragma once

#include "common/base/budget.h"
#include "common/graph/stage.h"
#include "jobs/job.h"

#define MR_BLOCK_SIZE_MAX (1024 * MR_MIB)

/* What a task reads of other stages. */
struct mr_blocks {
    uint64_t size;
    int (*next)(struct mr_blocks *blocks, struct mr_slice *block);
};

/* Their size in all. */
uint64_t mr_blocks_size(const struct mr_blocks *blocks);
/* 1 with the next block, or 0 at the end. A block is padded, at any alignment, and lasts until the
 * next call. They come by partition, then by producer, then in the order of their writing. */
int mr_blocks_next(struct mr_blocks *blocks, struct mr_slice *block);

/* ---- Planning ---- */

/* What a complete stage gave. Tasks that `enough_rows` cut off are left out. */
struct mr_stage_result {
    uint64_t stage;
    struct mr_volume output;
    MR_LIST(struct mr_volume) partitions;
    MR_LIST(struct mr_task_result) tasks;
};

struct mr_planner {
    struct mr_task *task; /* for the arena, the error, mr_progress and facts.submitted_ms */
    uint64_t cluster_slots;
    size_t task_memory;  /* the budget of a task on this worker; others may have less */
    bool prints_result;  /* it goes to no folder, so one part is best */
    uint64_t next_stage; /* the id that the next added stage gets */
    /* It only checks a later step of a pipeline, on earlier results that have neither rows nor
     * types. Its stages are dropped, and it may leave `result` alone. */
    bool is_trial;

    /* What the former plan gave to mr_plan_again, and the results of the stages that it named. Both
     * are empty in a first plan. */
    struct mr_slice memo;
    MR_LIST(struct mr_stage_result) results;
    /* How often a task has called mr_stage_refute. Each time, all stages are dropped, and planning
     * starts over with ids from 0 and no memo. */
    uint64_t refutations;

    struct mr_layout result; /* for the manifest. The last plan's counts */

    /* The rest is the engine's. */
    struct mr_step_plan *plan;
    uint64_t split_size;
    const struct mr_planner_services {
        int (*list)(struct mr_planner *planner, mr_texts paths, mr_stored_files *files);
        const char *(*step_result)(const struct mr_planner *planner, const char *name);
        int (*open_summaries)(struct mr_planner *planner, size_t result, struct mr_blocks **blocks);
    } * services;
};

/* Gives the files of one table or input. A path is a file, a folder, a glob, a local:/// path or
 * `@step`; one that matches nothing is an error, as is one that the output would replace. */
int mr_plan_list(struct mr_planner *planner, mr_texts paths, mr_stored_files *files);
/* The folder of the earlier step of that name, in any letter case, or NULL if there is none. The
 * name must be among the setup's `step_names`. */
const char *mr_plan_step_result(const struct mr_planner *planner, const char *name);
/* Makes the stage's tasks from its files, by --split-size or else for the cluster's slots. */
int mr_stage_split(struct mr_planner *planner, struct mr_stage *stage);
/* Gives a stage so many tasks that read no files. */
void mr_stage_add_tasks(struct mr_planner *planner, struct mr_stage *stage, size_t count);
/* Returns the stage's id. The struct is copied, and what it points to is borrowed. */
uint64_t mr_plan_add(struct mr_planner *planner, const struct mr_stage *stage);
/* Asks for another plan once these stages, whose output is runs, are complete. Others go on. */
void mr_plan_again(struct mr_planner *planner, mr_numbers stages, struct mr_slice memo);
/* Says that no later plan will add a reader of an earlier plan's stage, so its runs can go. */
void mr_plan_release(struct mr_planner *planner, uint64_t stage);
/* A line for the user, such as "warning: ...". A job shows each text once. */
void mr_plan_note(struct mr_planner *planner, const char *text);

/* The summaries of `results.items[result]`, a block each, in the order of its tasks. */
int mr_plan_open_summaries(struct mr_planner *planner, size_t result, struct mr_blocks **blocks);

/* ---- Running a task ---- */

struct mr_part_writer {
    int (*write)(struct mr_part_writer *part, struct mr_slice bytes, uint64_t rows, bool is_last);
};

struct mr_stage_run {
    struct mr_task *task; /* for the arena, the error, scratch, mr_count, mr_progress and facts */
    struct mr_budget *budget;
    uint64_t stage, index, task_count, partitions;
    struct mr_slice program, argument;
    mr_stage_files files;
    mr_slices layouts;
    struct mr_range range; /* if there is one file; several are read whole */

    /* For the job to fill in, also when it fails. */
    struct {
        uint64_t begin, end, lines; /* where its records really were, in its last file */
    } read;
    struct {
        const char *path; /* NULL if the error is about no line */
        uint64_t line;    /* from 1, within the range; the master makes it the file's */
    } failed_at;
    uint64_t spilled_bytes;

    /* The rest is the engine's. */
    struct mr_slice summary;
    const char *part_suffix;
    bool refutes_plan;
    const struct mr_run_services {
        int (*open_edge)(struct mr_stage_run *run, size_t edge, struct mr_blocks **blocks);
        int (*write_block)(struct mr_stage_run *run, uint64_t partition, struct mr_slice block,
                           uint64_t rows);
        int (*open_part)(struct mr_stage_run *run, const char *name, struct mr_part_writer **part);
        int (*reject)(struct mr_stage_run *run, const char *path, uint64_t line, const char *cause);
        void (*note)(struct mr_stage_run *run, const char *path, uint64_t line, const char *text);
    } * services;
};

/* Opens what this task reads of an edge. It may be opened again, and is fetched only once. */
int mr_stage_open_edge(struct mr_stage_run *run, size_t edge, struct mr_blocks **blocks);

/* Copies a block, which is not empty, to a partition. About 64 KiB is a good size. */
int mr_stage_write_block(struct mr_stage_run *run, uint64_t partition, struct mr_slice block,
                         uint64_t rows);
/* Leaves a Bloom filter, a sample or the like, for a later plan or an MR_EDGE_SUMMARIES. It never
 * passes through the master. It is copied; one that is empty makes no block. */
void mr_stage_summarize(struct mr_stage_run *run, struct mr_slice summary);

/* "part-r-00007" and the ending, and that of --compress. */
const char *mr_stage_part_name(struct mr_stage_run *run, uint64_t number, const char *ending);
/* The name is unique in the step, and may have folders: "year=2023/part-r-00000.csv". The ending of
 * a compression compresses the part. Several may be open at once. */
int mr_stage_open_part(struct mr_stage_run *run, const char *name, struct mr_part_writer **part);
/* Each call goes to the storage, so pass about 1 MiB. Every part must get its last. */
int mr_part_write(struct mr_part_writer *part, struct mr_slice bytes, uint64_t rows, bool is_last);

/* Reports a bad record, at a line as in `failed_at`. Returns -1 if that is one too many. */
int mr_stage_reject(struct mr_stage_run *run, const char *path, uint64_t line, const char *cause);
/* As mr_plan_note. With a path, the text follows that place, and only the first of a text shows. */
void mr_stage_note(struct mr_stage_run *run, const char *path, uint64_t line, const char *text);
/* Says that the plan rests on a wrong guess, with the cause in the task's error and `failed_at`.
 * Returns -1, which `run` returns. After a third refutation the job fails with that cause. */
int mr_stage_refute(struct mr_stage_run *run);
