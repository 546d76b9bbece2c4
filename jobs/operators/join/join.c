/* A join starts as a table in memory, and becomes a spilled join if that outgrows its share. */
#include "jobs/operators/join/join.h"

#include "common/base/heap.h"
#include "jobs/operators/join/spilled.h"
#include "jobs/operators/join/table.h"

struct join {
    struct mr_operator build, probe;
    struct mr_join_plan plan;
    enum mr_join_side build_side;
    bool has_enough; /* the next operator has said so */
    /* One of these two is in use. Each has an arena, so that it can be freed when it is done. */
    struct mr_join_table *table;
    struct mr_spilled_join *spilled;
    struct mr_arena table_arena, spilled_arena;
};

static int spill_table(struct join *join)
{
    join->spilled = mr_spilled_join_new(&join->spilled_arena, &join->probe, &join->plan);
    struct mr_chunk_builder *rows = mr_join_table_rows(join->table);
    for (size_t first = 0; first < rows->count; first += MR_CHUNK_ROWS) {
        struct mr_chunk chunk = mr_chunk_builder_view(rows, first);
        if (mr_spilled_join_add(join->spilled, join->build_side, &chunk) != 0)
            return -1;
    }
    mr_arena_free(&join->table_arena);
    join->table = NULL;
    return 0;
}

static int push_build(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct join *join = MR_CONTAINER(self, struct join, build);
    if (join->table == NULL)
        return mr_spilled_join_add(join->spilled, join->build_side, chunk);
    return mr_join_table_add(join->table, chunk) ? 0 : spill_table(join);
}

static int finish_build(struct mr_operator *self)
{
    struct join *join = MR_CONTAINER(self, struct join, build);
    if (join->table == NULL)
        return mr_spilled_join_end_side(join->spilled, join->build_side);
    mr_join_table_seal(join->table);
    return 0;
}

/* Even an empty table takes the whole probe side, so that a bad record there fails every plan. */
static int push_probe(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct join *join = MR_CONTAINER(self, struct join, probe);
    if (join->table == NULL)
        return mr_spilled_join_add(join->spilled, mr_other_side(join->build_side), chunk);
    int status = mr_join_table_probe(join->table, chunk);
    join->has_enough = status == MR_HAS_ENOUGH;
    return status;
}

static void release(void *object)
{
    struct join *join = object;
    mr_arena_free(&join->table_arena);
    mr_arena_free(&join->spilled_arena);
}

static int finish_probe(struct mr_operator *self)
{
    struct join *join = MR_CONTAINER(self, struct join, probe);
    int status;
    if (join->table != NULL)
        status = join->has_enough ? 0 : mr_join_table_conclude(join->table);
    else if ((status = mr_spilled_join_end_side(join->spilled, mr_other_side(join->build_side))) ==
             0)
        status = mr_spilled_join_run(join->spilled);
    release(join);
    return status < 0 ? -1 : mr_finish_next(self);
}

struct mr_join_operators mr_join_new(struct mr_operator_context *context,
                                     const struct mr_relation *join, enum mr_join_side build_side,
                                     struct mr_operator *next)
{
    struct join *made = MR_NEW(context->arena, struct join);
    made->build = (struct mr_operator){push_build, finish_build, NULL, context};
    made->probe = (struct mr_operator){push_probe, finish_probe, next, context};
    made->plan = mr_join_plan_of(context->arena, join);
    made->build_side = build_side;
    made->table = mr_join_table_new(&made->table_arena, &made->probe, &made->plan, build_side);
    mr_arena_defer(context->arena, release, made);
    return (struct mr_join_operators){&made->build, &made->probe};
}
