/* Holds the runs that a reduce fetches from other workers: in the workspace, which a reduce has no
 * other use for, or in a scratch file if they outgrow it. */
#pragma once

#include "common/sort/run.h"
#include "proto/task.h"

struct mr_execution;

/* Set `execution`, and close it at the end. */
struct mr_inbox {
    struct mr_execution *execution;
    uint64_t size;
    struct mr_file file;
};

int mr_inbox_add(struct mr_inbox *inbox, struct mr_slice bytes);
/* Makes the inbox's runs, which are those with no path, ready to be read. */
int mr_inbox_finish(struct mr_inbox *inbox, mr_runs runs);
void mr_inbox_close(struct mr_inbox *inbox);
