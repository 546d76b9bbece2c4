/* Lifts the conditions that name outer columns to the top of a subquery. What is left runs once,
 * on rows that the conditions would have dropped too. So nothing is lifted over work that could
 * fail on such a row. */
#include "jobs/sql/rewrite/decorrelate_parts.h"

/* Returns the conditions that stay. */
static mr_expressions sift(const struct mr_flattening *flattening, mr_expressions conditions,
                           mr_expressions *lifted)
{
    mr_expressions kept = {0};
    MR_EACH(condition, conditions) {
        mr_expressions *into = mr_names_any(*condition, flattening->outer) ? lifted : &kept;
        *MR_PUSH(flattening->arena, *into) = *condition;
    }
    return kept;
}

static struct mr_relation *lift_through_project(const struct mr_flattening *flattening,
                                                const struct mr_relation *project,
                                                mr_expressions *lifted)
{
    MR_EACH(value, project->projection)
        if ((*value)->is_risky || mr_names_any(*value, flattening->outer))
            return NULL;
    size_t first = lifted->count;
    struct mr_relation *input = mr_lift_conditions(flattening, mr_input_of(project), lifted);
    if (input == NULL)
        return NULL;
    mr_typed_columns named = {0}, needed = {0};
    for (size_t i = first; i < lifted->count; i++)
        mr_expression_columns(flattening->arena, lifted->items[i], &named);
    MR_EACH(column, named)
        if (mr_column_place(input->columns, column->id) != MR_NO_PLACE)
            *MR_PUSH(flattening->arena, needed) = *column;
    return mr_project_also(flattening->arena, project, input, needed);
}

static struct mr_relation *lift_through_join(const struct mr_flattening *flattening,
                                             const struct mr_relation *join, mr_expressions *lifted)
{
    enum mr_join_kind kind = join->join.kind;
    struct mr_relation *copy = mr_relation_copy(flattening->arena, join);
    copy->join.conditions = sift(flattening, join->join.conditions, lifted);
    bool is_own_lifted = copy->join.conditions.count < join->join.conditions.count;
    if (kind != MR_INNER_JOIN && (is_own_lifted || join->inputs.items[1]->is_dependent ||
                                  mr_join_keeps_unmatched(kind, 1) || kind == MR_SINGLE_JOIN))
        return NULL;
    MR_EACH(input, copy->inputs)
        if ((*input = mr_lift_conditions(flattening, *input, lifted)) == NULL)
            return NULL;
    mr_relation_derive_columns(flattening->arena, copy);
    return copy;
}

/* Which side of `inner = outer` is the subquery's own, or -1 if it is no such equality. */
static int inner_side(const struct mr_flattening *flattening, const struct mr_expression *condition,
                      mr_typed_columns inner)
{
    if (!mr_expression_calls(condition, "=") &&
        !mr_expression_calls(condition, "is not distinct from"))
        return -1;
    for (int side = 0; side < 2; side++)
        if (!mr_names_any(condition->arguments.items[side], flattening->outer) &&
            !mr_names_any(condition->arguments.items[1 - side], inner))
            return side;
    return -1;
}

struct mr_relation *mr_lift_through_aggregate(const struct mr_flattening *flattening,
                                              const struct mr_relation *aggregate,
                                              mr_expressions *lifted)
{
    struct mr_arena *arena = flattening->arena;
    mr_expressions below = {0};
    struct mr_relation *input = mr_lift_conditions(flattening, mr_input_of(aggregate), &below);
    if (input == NULL)
        return NULL;
    mr_column_ids keys = MR_JOINED(arena, aggregate->aggregate.keys, (mr_column_ids){0});
    MR_EACH(condition, below) {
        if (mr_names_any(*condition, input->columns)) {
            int side = inner_side(flattening, *condition, input->columns);
            if (side < 0)
                return NULL;
            const struct mr_expression *inner = (*condition)->arguments.items[side];
            struct mr_typed_column key = {
                mr_relation_compute(arena, &input, MR_ARGUMENTS(inner), flattening->last_id)
                    .items[0],
                inner->type};
            if (!mr_ids_hold(keys, key.id))
                *MR_PUSH(arena, keys) = key.id;
            *condition = mr_known_call(
                arena, mr_expression_calls(*condition, "=") ? "=" : "is not distinct from",
                MR_ARGUMENTS((*condition)->arguments.items[1 - side],
                             mr_column_expression(arena, key, inner->span)));
        }
        *MR_PUSH(arena, *lifted) = *condition;
    }
    struct mr_relation *grouped = mr_relation_copy(arena, aggregate);
    grouped->inputs.items[0] = input;
    grouped->aggregate.keys = keys;
    mr_relation_derive_columns(arena, grouped);
    return grouped;
}

struct mr_relation *mr_lift_conditions(const struct mr_flattening *flattening,
                                       struct mr_relation *plan, mr_expressions *lifted)
{
    if (!plan->is_dependent)
        return plan;
    struct mr_relation *input;
    switch (plan->kind) {
    case MR_FILTER:
        input = mr_lift_conditions(flattening, mr_input_of(plan), lifted);
        return input == NULL ? NULL
                             : mr_relation_filter(flattening->arena, input,
                                                  sift(flattening, plan->conditions, lifted));
    case MR_PROJECT:
        return lift_through_project(flattening, plan, lifted);
    case MR_JOIN:
        return lift_through_join(flattening, plan, lifted);
    case MR_AGGREGATE:
        return plan->aggregate.keys.count > 0 ? mr_lift_through_aggregate(flattening, plan, lifted)
                                              : NULL;
    default:
        return NULL;
    }
}
