/* Leaves a task's blocks as one file of unsorted runs. They gather in a small buffer, which is
 * written out by partition whenever it is full, as a map's spills are.
 *
 * Two more partitions follow the job's: the task's summary, and its sizes. The sizes are one block:
 * an mr_task_result, and an mr_volume for each partition. So a plan fetches them from the workers,
 * and the master keeps nothing that grows with tasks times partitions. */
#pragma once

#include "worker/engine/execution.h"

enum { MR_SUMMARY_PARTITION, MR_SIZES_PARTITION, MR_EXTRA_PARTITIONS }; /* after the job's */

struct mr_block_writer;

/* Reserves its buffer from `budget`. */
int mr_block_writer_open(struct mr_execution *execution, struct mr_budget *budget,
                         struct mr_block_writer **writer);
/* Adds to the output in the task's result. */
int mr_block_writer_add(struct mr_block_writer *writer, uint64_t partition, struct mr_slice block,
                        uint64_t rows);
/* The task's result must be complete. */
int mr_block_writer_finish(struct mr_block_writer *writer, struct mr_slice summary);
