/* The parts of the plan task.
 *
 *   planner.c     what any job's plan is given, and what its calls lead to
 *   plan.c        the plan of a job that is a map and a reduce
 *   inputs.c      its files and their layouts
 *   survey.c      the stages that find its tables' columns, where a sample has not
 *   boundaries.c  its ranges, for a total order
 *   trial.c       the check of a pipeline's later steps
 */
#pragma once

#include "worker/engine/execution.h"

struct mr_planning {
    struct mr_planner planner; /* first, so that a planner leads back here */
    struct mr_execution *execution;
    mr_step_results results; /* of the steps that it may read */
    bool is_prepared;
};

struct mr_plain_plan {
    struct mr_shape shape;
    struct mr_stage maps; /* its files' layouts are indexes into those below */
    MR_LIST(struct mr_input_layout) layouts;
    /* The inputs whose columns are guessed, as bits. If it needs their surveys, it is no plan yet.
     */
    unsigned guessed_inputs;
    bool needs_surveys;
};

/* What it plans goes into the execution's report. */
void mr_planning_open(struct mr_planning *planning, struct mr_execution *execution,
                      mr_step_results results);
/* The paths of one of a plain job's inputs. */
int mr_plain_input_paths(const struct mr_planning *planning, size_t input, mr_texts *paths);
/* Lists the inputs, settles their layouts, and tells the job of them unless it needs surveys. */
int mr_plain_plan_describe(struct mr_planning *planning, struct mr_plain_plan *plan);
int mr_plain_plan(struct mr_planning *planning);

/* Settles the layouts of one input's files, and adds those files that may hold records. */
int mr_plan_input(struct mr_planning *planning, struct mr_plain_plan *plan, size_t input,
                  mr_stored_files files);
/* Adds a survey of each guessed input, and asks to plan again. */
int mr_plan_surveys(struct mr_planning *planning, const struct mr_plain_plan *plan);
/* What they found of one input, in the plan that follows them. Else none. */
int mr_surveys_of_input(struct mr_planning *planning, size_t input, mr_slices *surveys);
/* Samples keys, and sets the boundaries of a total order. */
int mr_plan_boundaries(struct mr_execution *execution, struct mr_plain_plan *plan);

/* Fails if a later step is sure to, and says which in the report. `first` has been planned. */
int mr_steps_try(const struct mr_planning *first);
