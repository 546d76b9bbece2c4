/* Puts an aggregate together: a fold if all its calls fold, and otherwise the halves in sorting.h.
 */
#include "jobs/operators/aggregate/aggregate.h"

#include "jobs/operators/aggregate/sorting.h"

/* Gives the results in the order in which the relation names them. */
struct arrangement {
    struct mr_operator base;
    struct mr_picker picker;
};

static void add_to_list(struct mr_arena *arena, struct mr_sorting_plan *plan,
                        struct mr_aggregator *aggregator)
{
    size_t index = 0;
    while (index < plan->lists.count &&
           !mr_aggregators_see_alike(plan->lists.items[index].items[0], aggregator))
        index++;
    mr_aggregators *list =
        index < plan->lists.count ? &plan->lists.items[index] : MR_PUSH(arena, plan->lists);
    *MR_PUSH(arena, *list) = aggregator;
}

static struct mr_sorting_plan plan_of(struct mr_arena *arena, const struct mr_relation *relation)
{
    enum mr_aggregate_phase phase = relation->aggregate.phase;
    mr_typed_columns input =
        phase == MR_FINAL_AGGREGATE ? relation->aggregate.operands : mr_input_of(relation)->columns;
    struct mr_sorting_plan plan = {{
        .input = input,
        .keys = mr_columns_with_ids(arena, input, relation->aggregate.keys),
        .takes_states = phase == MR_FINAL_AGGREGATE,
        .gives_states = phase == MR_PARTIAL_AGGREGATE,
    }};
    MR_EACH(call, relation->aggregate.calls) {
        struct mr_aggregator *aggregator = mr_aggregator_new(arena, call, input, (mr_sort_keys){0});
        if (mr_aggregator_folds(aggregator))
            *MR_PUSH(arena, plan.folded.aggregators) = aggregator;
        else
            add_to_list(arena, &plan, aggregator);
    }
    return plan;
}

mr_typed_columns mr_aggregate_partial_columns(struct mr_arena *arena,
                                              const struct mr_relation *whole,
                                              mr_column_id *last_id)
{
    struct mr_sorting_plan plan = plan_of(arena, whole);
    mr_types types = mr_fold_state_types(arena, plan.folded.aggregators);
    for (int i = 0; plan.lists.count > 0 && i < MR_ENTRY_COLUMNS; i++)
        *MR_PUSH(arena, types) = i == MR_ENTRY_COLUMN ? MR_TYPE(TEXT) : MR_TYPE(NUMBER);
    mr_typed_columns columns = plan.folded.keys;
    MR_EACH(type, types)
        *MR_PUSH(arena, columns) = (struct mr_typed_column){++*last_id, *type};
    return columns;
}

static int push_arranged(struct mr_operator *self, const struct mr_chunk *chunk)
{
    const struct arrangement *arrangement = (struct arrangement *)self;
    return mr_push_on(self, mr_pick(&arrangement->picker, chunk->vectors, chunk->selection));
}

static struct mr_operator *arrangement_new(struct mr_operator_context *context,
                                           struct mr_sorting_plan plan, mr_typed_columns wanted,
                                           struct mr_operator *next)
{
    struct mr_arena *arena = context->arena;
    mr_typed_columns given = mr_columns_joined(arena, plan.folded.keys, (mr_typed_columns){0});
    MR_EACH(aggregator, plan.folded.aggregators)
        *MR_PUSH(arena, given) = (*aggregator)->call->result;
    MR_EACH(list, plan.lists)
        MR_EACH(aggregator, *list)
            *MR_PUSH(arena, given) = (*aggregator)->call->result;
    struct arrangement *arrangement = MR_NEW(arena, struct arrangement);
    arrangement->base = (struct mr_operator){push_arranged, mr_finish_next, next, context};
    arrangement->picker = mr_picker_of(arena, given, wanted);
    return &arrangement->base;
}

struct mr_operator *mr_aggregate_new(struct mr_operator_context *context,
                                     const struct mr_relation *aggregate, struct mr_operator *next)
{
    struct mr_sorting_plan plan = plan_of(context->arena, aggregate);
    if (!plan.folded.gives_states)
        next = arrangement_new(context, plan, aggregate->columns, next);
    if (plan.lists.count == 0)
        return mr_fold_new(context, plan.folded, next);
    if (!plan.folded.gives_states)
        next = mr_sweep_new(context, plan, next);
    return plan.folded.takes_states ? next : mr_entries_new(context, plan, next);
}
