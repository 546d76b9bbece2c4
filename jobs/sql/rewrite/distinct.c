#include "jobs/operators/aggregate/function.h"
#include "jobs/sql/rewrite/rewrite.h"

static bool are_all_distinct_on_one_column(const struct mr_relation *aggregate)
{
    MR_EACH(call, aggregate->aggregate.calls)
        if (!call->is_distinct || call->arguments.count != 1 || call->filter != 0 ||
            call->order.count > 0 ||
            call->arguments.items[0] != aggregate->aggregate.calls.items[0].arguments.items[0])
            return false;
    return aggregate->aggregate.calls.count > 0;
}

static void split(void *arena, struct mr_relation *aggregate)
{
    if (aggregate->kind != MR_AGGREGATE || !are_all_distinct_on_one_column(aggregate))
        return;
    mr_typed_columns input = mr_input_of(aggregate)->columns;
    mr_column_id argument = aggregate->aggregate.calls.items[0].arguments.items[0];
    if (input.items[mr_column_place(input, argument)].type.kind == MR_TYPE_INTERVAL)
        return; /* as a key, it would keep '1 day' and '24 hours' apart */
    struct mr_relation *groups = mr_relation_new(arena, MR_AGGREGATE, mr_input_of(aggregate), NULL);
    MR_EACH(key, aggregate->aggregate.keys)
        *MR_PUSH(arena, groups->aggregate.keys) = *key;
    if (!mr_ids_hold(groups->aggregate.keys, argument))
        *MR_PUSH(arena, groups->aggregate.keys) = argument;
    mr_relation_derive_columns(arena, groups);
    aggregate->inputs.items[0] = groups;
    MR_EACH(call, aggregate->aggregate.calls)
        call->is_distinct = false;
}

void mr_split_distinct_aggregates(struct mr_plan *plan)
{
    mr_plan_walk(plan, split, plan->arena);
}

/* Intervals of one length are equal, but print differently, and a month added to a date is not 30
 * days. So they are grouped in a normal form, and the group shows the least of its own spellings:
 * that comes from its rows, and does not depend on their order. */
static void normalize_keys(void *context, struct mr_relation *aggregate)
{
    struct mr_plan *plan = context;
    struct mr_arena *arena = plan->arena;
    if (aggregate->kind != MR_AGGREGATE)
        return;
    mr_typed_columns keys =
        mr_columns_with_ids(arena, mr_input_of(aggregate)->columns, aggregate->aggregate.keys);
    mr_expressions values = mr_expressions_of_columns(arena, keys);
    __typeof__(aggregate->aggregate.calls) calls = {0};
    for (size_t i = 0; i < keys.count; i++) {
        if (keys.items[i].type.kind != MR_TYPE_INTERVAL)
            continue;
        values.items[i] =
            mr_known_call(arena, "normalized_interval", MR_ARGUMENTS(values.items[i]));
        struct mr_aggregate_call *least = MR_PUSH(arena, calls);
        *least =
            (struct mr_aggregate_call){mr_aggregate_function_named("min"), .result = keys.items[i]};
        *MR_PUSH(arena, least->arguments) = keys.items[i].id;
    }
    if (calls.count == 0)
        return;
    MR_EACH(call, aggregate->aggregate.calls)
        *MR_PUSH(arena, calls) = *call;
    aggregate->aggregate.calls = calls;
    aggregate->aggregate.keys =
        mr_relation_compute(arena, &aggregate->inputs.items[0], values, &plan->last_id);
}

void mr_group_equal_intervals(struct mr_plan *plan)
{
    mr_plan_walk(plan, normalize_keys, plan);
}
