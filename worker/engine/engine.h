/* Runs one task at a time, to its end. It knows no job by name and no socket. */
#pragma once

#include "proto/messages.h"
#include "worker/engine/feeds.h"

/* Freed buffers up to this size are reused, rather than given back and faulted in again. */
#define MR_REUSED_BUFFER_MAX (4 * MR_MIB)

struct mr_engine {
    const char *work_folder;    /* where this worker's tasks leave their runs */
    const char *scratch_folder; /* for this engine alone; made when needed, removed after a task */
    char *workspace;            /* for a map's sorting and a reduce's inbox; below 4 GiB */
    size_t workspace_size;

    /* Called often while a task gets on. */
    void (*progress)(void *owner);
    /* What the job says of its attempt. The text lasts until the task ends. */
    void (*say)(void *owner, const char *text);
    /* Copies runs from other workers into the inbox. If one of them is at fault, it says which
     * outputs could not be had, with a list that is borrowed from `wanted`. */
    int (*fetch)(void *owner, mr_remote_runs_list wanted, struct mr_inbox *into,
                 mr_map_outputs *unfetched, struct mr_error *error);
    void *owner;

    size_t worker_memory;             /* its --memory, for all slots */
    bool holds_workspace, holds_heap; /* a former task has left pages there */
};

/* Where the attempt with this serial leaves its runs. */
const char *mr_runs_path(struct mr_arena *arena, const char *work_folder, const char *job,
                         uint64_t serial);
/* Reserves the workspace. Its pages are taken only when they are used. */
int mr_engine_reserve(struct mr_engine *engine, size_t size, struct mr_error *error);
/* The report, which says how it went, lives in `arena`. */
void mr_engine_run(struct mr_engine *engine, struct mr_arena *arena,
                   const struct mr_assignment *assignment, struct mr_report *report);
