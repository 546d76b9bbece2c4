/* An operator takes chunks and pushes its own to the next one. It lives as long as its task.
 * Functions return 0, or -1 with the context's error filled. */
#pragma once

#include "common/base/budget.h"
#include "jobs/operators/relation.h"

/* What all operators of a task share. */
struct mr_operator_context {
    struct mr_arena *arena;
    struct mr_error *error;
    struct mr_budget *budget;
    const char *scratch_folder;
    void (*progress)(void *owner); /* for long loops that neither read nor write */
    void *owner;
    uint64_t spilled_bytes;
};

struct mr_operator {
    /* Returns MR_HAS_ENOUGH if no later chunk can change the result. */
    int (*push)(struct mr_operator *self, const struct mr_chunk *chunk);
    /* Follows the last chunk, also if there was none. It finishes the next operator. */
    int (*finish)(struct mr_operator *self);
    struct mr_operator *next;
    struct mr_operator_context *context;
};

enum { MR_HAS_ENOUGH = 1 };
