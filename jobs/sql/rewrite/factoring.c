#include "jobs/sql/rewrite/rewrite.h"

enum { FACTORS_TRIED_MAX = 64 }; /* so that the time grows only with the length of the OR */

static mr_expressions terms_of(struct mr_arena *arena, const struct mr_expression *expression,
                               enum mr_expression_kind kind)
{
    mr_expressions terms = {0};
    mr_expression_terms(arena, expression, kind, &terms);
    return terms;
}

static mr_expressions common_factors(struct mr_arena *arena, mr_expressions branches)
{
    mr_expressions common = terms_of(arena, branches.items[0], MR_AND);
    common.count = MR_MIN(common.count, FACTORS_TRIED_MAX);
    for (size_t i = 1; i < branches.count && common.count > 0; i++) {
        mr_expressions terms = terms_of(arena, branches.items[i], MR_AND), kept = {0};
        MR_EACH(factor, common)
            if (mr_expressions_hold(terms, *factor))
                *MR_PUSH(arena, kept) = *factor;
        common = kept;
    }
    mr_expressions safe = {0};
    MR_EACH(factor, common)
        if (!(*factor)->is_risky)
            *MR_PUSH(arena, safe) = *factor;
    return safe;
}

static void factor(struct mr_arena *arena, const struct mr_expression *condition,
                   mr_expressions *into)
{
    mr_expressions common = {0}, rests = {0};
    if (condition->kind == MR_OR)
        common = common_factors(arena, condition->arguments);
    if (common.count == 0) {
        *MR_PUSH(arena, *into) = condition;
        return;
    }
    MR_EACH(branch, condition->arguments) {
        mr_expressions terms = terms_of(arena, *branch, MR_AND), rest = {0};
        MR_EACH(term, terms)
            if (!mr_expressions_hold(common, *term))
                *MR_PUSH(arena, rest) = *term;
        *MR_PUSH(arena, rests) = mr_junction(arena, MR_AND, rest);
    }
    MR_EACH(term, common)
        *MR_PUSH(arena, *into) = *term;
    *MR_PUSH(arena, *into) = mr_junction(arena, MR_OR, rests);
}

static void factor_relation(void *arena, struct mr_relation *relation)
{
    if (relation->kind != MR_FILTER && relation->kind != MR_JOIN)
        return;
    mr_expressions *conditions =
        relation->kind == MR_FILTER ? &relation->conditions : &relation->join.conditions;
    mr_expressions terms = {0}, factored = {0};
    MR_EACH(condition, *conditions)
        mr_expression_terms(arena, *condition, MR_AND, &terms);
    MR_EACH(term, terms)
        factor(arena, *term, &factored);
    *conditions = factored;
}

void mr_factor_conditions(struct mr_plan *plan)
{
    mr_plan_walk(plan, factor_relation, plan->arena);
}
