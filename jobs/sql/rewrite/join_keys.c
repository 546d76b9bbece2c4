#include "jobs/sql/rewrite/estimate.h"
#include "jobs/sql/rewrite/rewrite.h"

/* If the condition equates a value of each input, gives the left one's and the right one's. */
static bool sides_of(const struct mr_relation *join, const struct mr_expression *condition,
                     const struct mr_expression *sides[2])
{
    if (!mr_is_equality(condition))
        return false;
    for (size_t first = 0; first < 2; first++) {
        sides[0] = condition->arguments.items[first];
        sides[1] = condition->arguments.items[1 - first];
        if (sides[0]->has_columns && sides[1]->has_columns &&
            sides[0]->type.kind == sides[1]->type.kind &&
            mr_reads_only(sides[0], join->inputs.items[0]->columns) &&
            mr_reads_only(sides[1], join->inputs.items[1]->columns))
            return true;
    }
    return false;
}

/* A key is computed for every row of its side, so a risky one takes along the conditions on that
 * side that stood before it: `a.kind = 'n' AND a.code::int = b.id`. */
static const struct mr_expression *guarded(struct mr_arena *arena, const struct mr_expression *key,
                                           mr_expressions earlier, mr_typed_columns columns)
{
    mr_expressions guards = {0};
    MR_EACH(condition, earlier)
        if (mr_reads_only(*condition, columns))
            *MR_PUSH(arena, guards) = *condition;
    if (guards.count == 0 || !key->is_risky)
        return key;
    struct mr_error ignored;
    struct mr_expression_builder builder = {arena, &ignored};
    const struct mr_expression *result = mr_build_form(
        &builder, MR_CASE,
        MR_ARGUMENTS(mr_junction(arena, MR_AND, guards), key, mr_null_constant(arena, key->type)),
        key->span);
    return result != NULL ? result : key;
}

static void take_keys(struct mr_plan *plan, struct mr_relation *join, bool takes_risky_ones)
{
    struct mr_arena *arena = plan->arena;
    mr_expressions rest = {0}, values[2] = {{0}}, taken = {0};
    MR_EACH(condition, join->join.conditions) {
        const struct mr_expression *sides[2];
        if (!sides_of(join, *condition, sides) || (!takes_risky_ones && (*condition)->is_risky)) {
            *MR_PUSH(arena, rest) = *condition;
            continue;
        }
        *MR_PUSH(arena, taken) = *condition;
        for (size_t side = 0; side < 2; side++)
            *MR_PUSH(arena, values[side]) =
                guarded(arena, sides[side], rest, join->inputs.items[side]->columns);
    }
    mr_column_ids ids[2];
    for (size_t side = 0; side < 2; side++) {
        struct mr_relation **input = &join->inputs.items[side];
        ids[side] = mr_relation_compute(arena, input, values[side], &plan->last_id);
        mr_estimate(plan, *input);
    }
    mr_join_keys keys = {0};
    for (size_t i = 0; i < taken.count; i++)
        *MR_PUSH(arena, keys) = (struct mr_join_key){ids[0].items[i], ids[1].items[i],
                                                     !mr_expression_calls(taken.items[i], "=")};
    MR_EACH(key, join->join.keys)
        *MR_PUSH(arena, keys) = *key;
    join->join.keys = keys;
    join->join.conditions = rest;
}

void mr_find_join_keys(struct mr_plan *plan, struct mr_relation *join)
{
    mr_expressions terms = {0};
    MR_EACH(condition, join->join.conditions)
        mr_expression_terms(plan->arena, *condition, MR_AND, &terms);
    join->join.conditions = terms;
    take_keys(plan, join, false);
    /* Without any key, the risky value would be computed for every row as well. */
    if (join->join.keys.count == 0)
        take_keys(plan, join, true);
}
