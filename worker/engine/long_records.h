/* Records that are too long for the memory that the workspace leaves.
 *
 * A task that meets one gives up most of its workspace for it, and may also use what the worker's
 * other slots leave idle. One that all the worker's memory could not hold is refused at once. If
 * the other slots need their memory and the task is killed, its last lines name the record. */
#pragma once

#include "common/sort/run.h"

struct mr_execution;

/* Sets the process's limit on records, for this task's readers. */
void mr_long_records_watch(struct mr_execution *execution);
/* For what a map hands over when that is longer than usual, and so ends with a long record. */
int mr_long_records_admit(struct mr_execution *execution, struct mr_slice emitted);
/* Before a reduce's merge. It may move the runs that were fetched to disk. */
int mr_long_records_prepare_merge(struct mr_execution *execution, mr_runs runs);
