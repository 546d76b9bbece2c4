/* The last stages of a query, which write its result.
 *
 * Most results are written by the tasks that make their rows. Parquet and folders first need a
 * census of all rows, so those tasks keep their rows and one more stage writes them. A plain scan
 * spares Parquet that stage: it guesses the measure from a sample, and is refuted if a number does
 * not fit. The parts are the same either way. */
#pragma once

#include "jobs/sql/sql.h"
#include "jobs/sql/stages/fragment.h"

/* Finds the columns of --partition-by among the result's. */
int mr_choose_folders(struct mr_cutter *cutter, mr_texts names);
/* Comes before each round, and fits the plan to the job's spec before the first. */
int mr_prepare_result(struct mr_cutter *cutter, const struct mr_sql_job *job);
/* Takes the fragment of the plan's root. False if the result needs another round. */
bool mr_close_result(struct mr_cutter *cutter, struct mr_fragment *fragment);
/* From the summaries of one of the planner's results. */
int mr_learn_census(struct mr_cutter *cutter, size_t result);
/* For the manifest. */
struct mr_layout mr_layout_of_result(const struct mr_cutter *cutter);

/* Measures those rows of a relation that a sample of its tables gives: measure_guess.c. Returns 1,
 * or 0 if the relation is no plain scan or the sample shows nothing. */
int mr_guess_measure(struct mr_arena *arena, const struct mr_relation *relation, mr_columns columns,
                     struct mr_slice *measure, struct mr_error *error);
