/* One attempt as the engine runs it: the job, and what the job's calls on its task lead to. */
#pragma once

#include "common/storage/sink.h"
#include "jobs/task.h"
#include "worker/engine/engine.h"

struct mr_execution {
    struct mr_task task; /* first, so that a task leads back here */
    const struct mr_engine *engine;
    const struct mr_assignment *assignment;
    struct mr_report *report;
    struct mr_instance instance;
    uint64_t started;
    size_t workspace_used; /* by fetched runs */
    uint64_t inbox_files;
    bool refutes_plan;
    bool has_made_way, has_refused_record; /* see long_records.h */

    struct mr_shape shape; /* of a plain job */
    /* Where emitted records go. */
    int (*consume)(void *consumer, struct mr_slice emitted);
    void *consumer;
    struct mr_collector *collector; /* of a map that sorts */
    struct mr_sink sink;            /* where rows go */
    const char *path;               /* of the file that is being read */
    char saying[MR_SAYING_SIZE_MAX];
};

static inline void mr_execution_progress(const struct mr_execution *execution)
{
    execution->engine->progress(execution->engine->owner);
}

/* The assignment's, with the means to show progress. */
static inline struct mr_destination mr_execution_destination(const struct mr_execution *execution)
{
    struct mr_destination destination = execution->assignment->destination;
    destination.progress = execution->engine->progress;
    destination.owner = execution->engine->owner;
    return destination;
}

/* Sets the job up. The execution must not be moved, and ends with `arena`. */
int mr_execution_open(struct mr_execution *execution, struct mr_arena *arena,
                      struct mr_error *error);
/* NULL for an input of plain lines. */
int mr_execution_table(struct mr_execution *execution, const struct mr_shape *shape, size_t input,
                       const struct mr_table **table);
/* Tells a plain job its inputs' columns. */
int mr_execution_describe(struct mr_execution *execution, const struct mr_shape *shape);
/* The same, from the shape that its plan has packed, unless that is a survey's. */
int mr_execution_follow_plan(struct mr_execution *execution, struct mr_slice packed_shape);
/* Tells the job where its map or reduce stands, and starts it. */
int mr_execution_start(struct mr_execution *execution);
/* A name in the scratch folder, which it makes if need be. */
int mr_execution_scratch_path(struct mr_execution *execution, const char *name, const char **path);
/* The file in which this attempt leaves its runs. */
int mr_execution_open_runs(struct mr_execution *execution, struct mr_run_writer **writer);
/* Between these two, the job's rows go to this attempt's part file. */
int mr_execution_open_part(struct mr_execution *execution);
int mr_execution_finish_part(struct mr_execution *execution);

/* Those of a map's or a survey's files. */
int mr_unpack_input_layouts(struct mr_execution *execution, struct mr_input_layout **layouts);
/* Passes a range of a file through the job's map, and what it emits to the consumer. */
int mr_map_range(struct mr_execution *execution, const struct mr_stored_file *file,
                 const struct mr_input_layout *layout, struct mr_range range);

/* The tasks. Each fills in the report, or fails with the task's error. */
int mr_run_plan(struct mr_execution *execution);
int mr_run_map(struct mr_execution *execution);
int mr_run_survey(struct mr_execution *execution);
int mr_run_reduce(struct mr_execution *execution);
int mr_run_stage_task(struct mr_execution *execution);
int mr_run_commit(struct mr_execution *execution);
