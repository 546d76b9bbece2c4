/* Work that mostly waits, such as requests to a remote store, done on several threads. */
#pragma once

#include "common/base/error.h"

#define MR_PARALLEL_THREADS_MAX 32

/* How many calls run at once. A process with little memory lowers it when it starts. */
extern size_t mr_parallel_threads;

struct mr_parallel_work {
    size_t count;
    /* Called on any thread, so it must not allocate from an arena that other calls use. */
    int (*call)(void *context, size_t index, struct mr_error *error);
    void *context;
    void (*progress)(void *owner); /* only on the caller's thread; may be NULL */
    void *owner;
};

/* Makes the call for each index below `count`. After a failure no further one starts, and the error
 * is that of the lowest index. No thread is left when it returns. */
int mr_parallel_run(struct mr_parallel_work work, struct mr_error *error);
