/* From the top down: a relation keeps the columns that those above it have marked as read, and
 * marks what it needs for them. One set of marks serves the whole plan, since ids are unique. */
#include "jobs/sql/rewrite/rewrite.h"

struct pruner {
    struct mr_arena *arena;
    bool *is_read; /* by id */
    bool *is_used; /* by the number of a shared plan */
};

/* Leaves those items of a list that belong to a column that is read. Each column has one item in
 * turn, as often as the list is long. */
#define KEEP_READ(pruner, columns, list)                                                           \
    do {                                                                                           \
        __typeof__(list) staying = {0};                                                            \
        for (size_t at = 0; at < (list).count && (columns).count > 0; at++)                        \
            if ((pruner)->is_read[(columns).items[at % (columns).count].id])                       \
                *MR_PUSH((pruner)->arena, staying) = (list).items[at];                             \
        (list) = staying;                                                                          \
    } while (false)

static void prune(struct pruner *pruner, struct mr_relation *relation);

static void mark(struct pruner *pruner, mr_column_ids ids)
{
    MR_EACH(id, ids)
        pruner->is_read[*id] = true;
}

static void prune_union(struct pruner *pruner, struct mr_relation *relation)
{
    MR_EACH(input, relation->inputs) {
        mr_typed_columns wanted = (*input)->columns;
        KEEP_READ(pruner, relation->columns, wanted);
        mark(pruner, mr_ids_of_columns(pruner->arena, wanted));
        prune(pruner, *input);
        *input = mr_relation_select(pruner->arena, *input, wanted);
    }
    KEEP_READ(pruner, relation->columns, relation->columns);
}

static void drop_aggregate_calls(const struct pruner *pruner, struct mr_relation *aggregate)
{
    __typeof__(aggregate->aggregate.calls) kept = {0};
    MR_EACH(call, aggregate->aggregate.calls)
        if (pruner->is_read[call->result.id])
            *MR_PUSH(pruner->arena, kept) = *call;
    aggregate->aggregate.calls = kept;
    if (kept.count == 0 && aggregate->aggregate.keys.count == 0) {
        *aggregate = *mr_empty_relation(pruner->arena, (mr_typed_columns){0});
        aggregate->values.rows = 1;
    }
}

static void drop_window_calls(const struct pruner *pruner, struct mr_relation *window)
{
    __typeof__(window->window.calls) kept = {0};
    MR_EACH(call, window->window.calls)
        if (pruner->is_read[call->call.result.id])
            *MR_PUSH(pruner->arena, kept) = *call;
    window->window.calls = kept;
    if (kept.count == 0) {
        KEEP_READ(pruner, window->columns, window->columns);
        window->kind = MR_PROJECT;
        window->projection = mr_expressions_of_columns(pruner->arena, window->columns);
    }
}

static void prune(struct pruner *pruner, struct mr_relation *relation)
{
    switch (relation->kind) {
    case MR_UNION_ALL:
        prune_union(pruner, relation);
        return;
    case MR_SCAN:
        KEEP_READ(pruner, relation->columns, relation->scan.fields);
        KEEP_READ(pruner, relation->columns, relation->scan.paths);
        break;
    case MR_VALUES:
        KEEP_READ(pruner, relation->columns, relation->values.cells);
        break;
    case MR_PROJECT:
        KEEP_READ(pruner, relation->columns, relation->projection);
        break;
    case MR_SHARED:
        KEEP_READ(pruner, relation->columns, relation->shared.origins);
        mark(pruner, relation->shared.origins);
        pruner->is_used[relation->shared.number] = true;
        break;
    case MR_AGGREGATE:
        drop_aggregate_calls(pruner, relation);
        break;
    case MR_WINDOW:
        drop_window_calls(pruner, relation);
        break;
    default:
        break;
    }
    KEEP_READ(pruner, relation->columns, relation->columns);
    mr_column_ids read = {0};
    mr_relation_reads(pruner->arena, relation, &read);
    mark(pruner, read);
    MR_EACH(input, relation->inputs)
        prune(pruner, *input);
}

void mr_prune_columns(struct mr_plan *plan)
{
    struct pruner pruner = {plan->arena, MR_NEW_ARRAY(plan->arena, bool, plan->last_id + 1),
                            MR_NEW_ARRAY(plan->arena, bool, plan->trees.count)};
    mark(&pruner, mr_ids_of_columns(plan->arena, mr_plan_root(plan)->columns));
    pruner.is_used[plan->trees.count - 1] = true;
    for (size_t i = plan->trees.count; i-- > 0;) {
        if (pruner.is_used[i])
            prune(&pruner, plan->trees.items[i]);
        else
            plan->trees.items[i] = NULL;
    }
}
