#include "common/base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

#include "common/base/memory.h"

size_t mr_parallel_threads = MR_PARALLEL_THREADS_MAX;

struct queue {
    struct mr_parallel_work work;
    atomic_size_t next;
    atomic_bool has_failed;
};

struct runner {
    struct queue *queue;
    pthread_t thread;
    size_t failed_index; /* or SIZE_MAX */
    struct mr_error error;
};

/* False once there is no more to do. */
static bool run_next(struct runner *runner)
{
    struct queue *queue = runner->queue;
    size_t index = queue->next++;
    if (index >= queue->work.count || queue->has_failed)
        return false;
    if (queue->work.call(queue->work.context, index, &runner->error) == 0)
        return true;
    runner->failed_index = index;
    queue->has_failed = true;
    return false;
}

static void *run_all(void *runner)
{
    while (run_next(runner))
        continue;
    return NULL;
}

int mr_parallel_run(struct mr_parallel_work work, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct queue queue = {work};
    size_t wanted = MR_MAX(MR_MIN(work.count, mr_parallel_threads), 1), started = 1;
    struct runner *runners = MR_NEW_ARRAY(&arena, struct runner, wanted), *first_failed = runners;
    for (size_t i = 0; i < wanted; i++)
        runners[i] = (struct runner){&queue, .failed_index = SIZE_MAX};
    /* Where threads are short, those that did start do the rest. */
    while (started < wanted &&
           pthread_create(&runners[started].thread, NULL, run_all, &runners[started]) == 0)
        started++;
    while (run_next(runners))
        if (work.progress != NULL)
            work.progress(work.owner);
    for (size_t i = 1; i < started; i++) {
        (void)pthread_join(runners[i].thread, NULL); /* cannot fail */
        if (runners[i].failed_index < first_failed->failed_index)
            first_failed = &runners[i];
    }
    if (queue.has_failed)
        *error = first_failed->error;
    mr_arena_free(&arena);
    return queue.has_failed ? -1 : 0;
}
