/* What a task reads of other stages. Runs on this worker are read where they lie. Those of others
 * are fetched into an inbox: the workspace, or a scratch file if they outgrow their room there. */
#pragma once

#include "common/sort/run.h"
#include "jobs/stage.h"
#include "proto/messages.h"

struct mr_execution;

struct mr_partition_run {
    struct mr_run run; /* its origin is an mr_map_output */
    uint64_t partition;
};

struct mr_inbox {
    struct mr_execution *execution;
    MR_LIST(struct mr_partition_run) runs; /* those that were fetched have no path yet */
    uint64_t size;                         /* of those */
    char *memory;
    size_t room;
    struct mr_file file;
};

/* What is asked of one other worker. */
struct mr_remote_runs {
    const struct mr_holder *holder;
    struct mr_fetch request;
};

typedef MR_LIST(struct mr_remote_runs) mr_remote_runs_list;

/* Lists a run, and makes room for it at the inbox's end. */
int mr_inbox_expect(struct mr_inbox *inbox, struct mr_partition_run run);
/* Fills a part of the room that has been made. */
int mr_inbox_put(struct mr_inbox *inbox, uint64_t offset, struct mr_slice bytes);

/* The feed's runs by partition, then by producer, then as they were written. They take at most
 * `room` bytes of the workspace. If another task is at fault, the report says which. */
int mr_feed_gather(struct mr_execution *execution, const struct mr_feed *feed, size_t room,
                   mr_runs *runs);
/* Reads gathered runs, for as long as the task lasts. */
struct mr_blocks *mr_blocks_open(struct mr_execution *execution, mr_runs runs);
