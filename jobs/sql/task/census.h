/* What must be known of all rows of a result before one is written: the measure of its numbers, for
 * Parquet, and that it does not make too many folders. Each task takes a census of its own rows,
 * and a plan merges those. */
#pragma once

#include "jobs/operators/operator.h"
#include "jobs/sql/task/program.h"

/* With names of the greatest size, their manifest can still be read. */
#define MR_FOLDERS_MAX 50000
#define MR_FOLDER_PATH_SIZE_MAX 512

struct mr_census;

/* For the output's `columns` and `writing`. It lives as long as `arena`. */
struct mr_census *mr_census_new(struct mr_arena *arena, const struct mr_output *output);
/* Both fail past the limit on folders. */
int mr_census_add(struct mr_census *census, const struct mr_chunk *chunk, struct mr_error *error);
int mr_census_merge(struct mr_census *census, struct mr_slice summary, struct mr_error *error);
/* Empty unless the form needs one. */
struct mr_slice mr_census_measure(const struct mr_census *census);

/* Passes rows on, and leaves their census as the task's summary. */
struct mr_operator *mr_census_taker_new(struct mr_operator_context *context,
                                        struct mr_stage_run *run, const struct mr_output *output,
                                        struct mr_operator *next);
