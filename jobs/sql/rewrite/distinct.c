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
    struct mr_relation *groups = mr_relation_new(arena, MR_AGGREGATE, mr_input_of(aggregate), NULL);
    MR_EACH(key, aggregate->aggregate.keys)
        *MR_PUSH(arena, groups->aggregate.keys) = *key;
    mr_column_id argument = aggregate->aggregate.calls.items[0].arguments.items[0];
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
