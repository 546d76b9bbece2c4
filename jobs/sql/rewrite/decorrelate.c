/* Picks the cheapest way that fits a dependent join. */
#include <assert.h>

#include "jobs/sql/rewrite/decorrelate_parts.h"

static bool names_outer_column(const struct mr_flattening *flattening, struct mr_relation *relation)
{
    const mr_expressions *own = mr_own_expressions(relation);
    for (size_t i = 0; own != NULL && i < own->count; i++)
        if (mr_names_any(own->items[i], flattening->outer))
            return true;
    return false;
}

/* The right input of the join that the domain was made for. NULL if that join has been reshaped. */
static struct mr_relation *subquery_of(const struct mr_domain *domain, mr_relations relations)
{
    MR_EACH(relation, relations)
        if ((*relation)->kind == MR_JOIN && mr_input_of(*relation)->kind == MR_SHARED &&
            mr_input_of(mr_input_of(*relation)) == domain->rows)
            return (*relation)->inputs.items[1];
    return NULL;
}

/* Whether its subquery depends on the outer columns only through the domain itself. */
static bool can_stay_narrow(const struct mr_flattening *flattening, const struct mr_domain *domain,
                            mr_relations relations)
{
    struct mr_relation *subquery = subquery_of(domain, relations);
    if (subquery == NULL)
        return false;
    struct mr_arena scratch = {0};
    mr_relations own = mr_plan_relations_but(&scratch, subquery, domain->values);
    bool is_dependent = false;
    MR_EACH(relation, own)
        is_dependent = is_dependent || names_outer_column(flattening, *relation);
    mr_arena_free(&scratch);
    return !is_dependent;
}

static void mark_dependent(const struct mr_flattening *flattening, struct mr_relation *plan)
{
    mr_relations relations = mr_plan_relations(flattening->arena, plan);
    MR_EACH(relation, relations) {
        bool is_dependent = names_outer_column(flattening, *relation);
        MR_EACH(input, (*relation)->inputs)
            is_dependent |= (*input)->is_dependent;
        for (size_t i = 0; is_dependent && i < flattening->domains->count; i++) {
            struct mr_domain *domain = &flattening->domains->items[i];
            if (domain->values == *relation && can_stay_narrow(flattening, domain, relations)) {
                domain->stays_narrow = true;
                is_dependent = false;
            }
        }
        (*relation)->is_dependent = is_dependent;
    }
}

/* The first relation that is no projection or, if rows may be dropped and added, no filter or
 * unnest either. */
static struct mr_relation *foot_of(struct mr_relation *plan, bool may_change_count)
{
    while (plan->kind == MR_PROJECT ||
           (may_change_count && (plan->kind == MR_FILTER || plan->kind == MR_UNNEST)))
        plan = mr_input_of(plan);
    return plan;
}

static bool is_one_empty_row(const struct mr_relation *relation)
{
    return relation->kind == MR_VALUES && relation->values.rows == 1 &&
           relation->columns.count == 0;
}

static bool is_one_group(const struct mr_relation *relation)
{
    return relation->kind == MR_AGGREGATE && relation->aggregate.keys.count == 0;
}

/* The steps from `foot` up to `plan`, done on `base` instead, whose `passed` columns they keep. */
static struct mr_relation *replay(struct mr_arena *arena, struct mr_relation *plan,
                                  const struct mr_relation *foot, struct mr_relation *base,
                                  mr_typed_columns passed)
{
    if (plan == foot)
        return base;
    struct mr_relation *input = replay(arena, mr_input_of(plan), foot, base, passed);
    if (plan->kind == MR_PROJECT)
        return mr_project_also(arena, plan, input, passed);
    struct mr_relation *copy = mr_relation_copy(arena, plan);
    copy->inputs.items[0] = input;
    copy->columns =
        plan->kind == MR_FILTER ? input->columns : MR_JOINED(arena, passed, plan->columns);
    return copy;
}

/* A subquery that computes on one row can compute on the left rows themselves. That row is either
 * empty, as under unnest(tags), or an aggregate's, which a join with its groups supplies. */
static struct mr_relation *compute_in_place(const struct mr_flattening *flattening,
                                            const struct mr_relation *join)
{
    struct mr_relation *left = join->inputs.items[0], *right = join->inputs.items[1], *base = left;
    struct mr_relation *foot = foot_of(right, true);
    if (join->join.kind != MR_INNER_JOIN || !(is_one_empty_row(foot) || is_one_group(foot)))
        return NULL;
    if (is_one_group(foot)) {
        mr_expressions lifted = {0};
        struct mr_relation *grouped = mr_lift_through_aggregate(flattening, foot, &lifted);
        if (grouped == NULL)
            return NULL;
        base = lifted.count > 0
                   ? mr_join_groups(flattening, left, grouped, lifted)
                   : mr_relation_join(flattening->arena, MR_INNER_JOIN, left, grouped, lifted);
    }
    return mr_relation_filter(flattening->arena,
                              replay(flattening->arena, right, foot, base, left->columns),
                              join->join.conditions);
}

static struct mr_relation *join_on_lifted(const struct mr_flattening *flattening,
                                          const struct mr_relation *join)
{
    mr_expressions lifted = {0};
    struct mr_relation *right = mr_lift_conditions(flattening, join->inputs.items[1], &lifted);
    if (right == NULL)
        return NULL;
    struct mr_relation *flat = mr_relation_copy(flattening->arena, join);
    flat->inputs.items[1] = right;
    flat->join.conditions = MR_JOINED(flattening->arena, lifted, join->join.conditions);
    mr_relation_derive_columns(flattening->arena, flat);
    return flat;
}

struct mr_relation *mr_decorrelate(struct mr_arena *arena, struct mr_relation *join,
                                   mr_column_id *last_id, mr_domains *domains)
{
    struct mr_relation *right = join->inputs.items[1], *foot = foot_of(right, false);
    bool keeps_left = join->join.kind == MR_SINGLE_JOIN || join->join.kind == MR_LEFT_JOIN;
    if (keeps_left && join->join.conditions.count == 0 &&
        (is_one_empty_row(foot) || is_one_group(foot)))
        join->join.kind = MR_INNER_JOIN; /* there is always exactly one match */

    struct mr_flattening flattening = {arena, last_id, domains};
    mr_expressions named = mr_plan_outer_columns(arena, right);
    MR_EACH(column, named)
        if (mr_column_place(mr_input_of(join)->columns, (*column)->column) != MR_NO_PLACE)
            mr_expression_columns(arena, *column, &flattening.outer);
    if (flattening.outer.count == 0)
        return join;
    assert(!mr_join_keeps_unmatched(join->join.kind, 1));
    mark_dependent(&flattening, right);

    struct mr_relation *flat = compute_in_place(&flattening, join);
    if (flat == NULL)
        flat = join_on_lifted(&flattening, join);
    if (flat == NULL)
        flat = mr_join_by_domain(&flattening, join);
    return mr_relation_select(arena, flat, join->columns);
}
