/* Where a task's rows go. A sink is the last operator. */
#pragma once

#include "jobs/operators/operator.h"
#include "jobs/sql/task/program.h"

/* The sink for the program's output, which it borrows. NULL on failure. */
struct mr_operator *mr_output_open(struct mr_operator_context *context, struct mr_stage_run *run,
                                   const struct mr_program *program);

/* Writes the task's part of the result, or one for each of its folders. NULL on failure. */
struct mr_operator *mr_result_sink_new(struct mr_operator_context *context,
                                       struct mr_stage_run *run, const struct mr_program *program);
/* Deals out rows to the stage's partitions, as blocks. */
struct mr_operator *mr_exchange_writer_new(struct mr_operator_context *context,
                                           struct mr_stage_run *run,
                                           const struct mr_program *program);
