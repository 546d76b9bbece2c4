/* An operator takes chunks and pushes its own to the next one. It lives as long as the context's
 * arena. Functions return 0, or -1 with the context's error filled.
 *
 * An operator is made from its relation. The chunks that it takes hold the columns of the
 * relation's input, in their order. Those that it gives hold the relation's own `columns`, which
 * may name any of the columns that it could give, in any order. A chunk may have no rows. */
#pragma once

#include "common/base/spill.h"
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

static inline struct mr_spill_context mr_operator_spills(struct mr_operator_context *context)
{
    return (struct mr_spill_context){context->scratch_folder, context->error,    context->budget,
                                     &context->spilled_bytes, context->progress, context->owner};
}

struct mr_operator {
    /* Returns MR_HAS_ENOUGH if no later chunk can change the result. Only `finish` may follow. */
    int (*push)(struct mr_operator *self, const struct mr_chunk *chunk);
    /* Follows the last chunk, also if there was none. It finishes the next operator. */
    int (*finish)(struct mr_operator *self);
    struct mr_operator *next;
    struct mr_operator_context *context;
};

enum { MR_HAS_ENOUGH = 1 };

/* Pushes a chunk to the next operator, unless it has no rows. */
static inline int mr_push_on(struct mr_operator *self, struct mr_chunk chunk)
{
    return chunk.selection.count > 0 ? self->next->push(self->next, &chunk) : 0;
}

/* The `finish` of an operator that holds no rows back. */
static inline int mr_finish_next(struct mr_operator *self)
{
    return self->next->finish(self->next);
}

static inline void mr_note_progress(const struct mr_operator_context *context)
{
    if (context->progress != NULL)
        context->progress(context->owner);
}

/* These three keep the order of their input. */
struct mr_operator *mr_filter_new(struct mr_operator_context *context,
                                  const struct mr_relation *filter, struct mr_operator *next);
struct mr_operator *mr_project_new(struct mr_operator_context *context,
                                   const struct mr_relation *project, struct mr_operator *next);
/* Gives a row for each item of a row's longest list. Shorter lists are filled with NULL. */
struct mr_operator *mr_unnest_new(struct mr_operator_context *context,
                                  const struct mr_relation *unnest, struct mr_operator *next);

/* Pushes the rows of a VALUES, and returns as `push` does. It does not finish `next`. */
int mr_values_push(struct mr_operator_context *context, const struct mr_relation *values,
                   struct mr_operator *next);
