/* Conditions travel down a tree in the order in which they were written. A safe one goes as far as
 * its columns allow. A risky one never overtakes an earlier one, which may be its guard, and never
 * passes a relation that drops rows. */
#include "jobs/sql/rewrite/rewrite.h"

enum { SUBSTITUTED_DEPTH_MAX = 32 }; /* a deeper expression is not copied into conditions */

/* Gives the relation's rows for which all the conditions hold. */
static struct mr_relation *push(struct mr_arena *arena, struct mr_relation *relation,
                                mr_expressions conditions);

static mr_expressions joined(struct mr_arena *arena, mr_expressions first, mr_expressions second)
{
    mr_expressions terms = {0};
    MR_EACH(condition, first)
        mr_expression_terms(arena, *condition, MR_AND, &terms);
    MR_EACH(condition, second)
        mr_expression_terms(arena, *condition, MR_AND, &terms);
    return terms;
}

enum passage { SAFE_ONES_PASS, RISKY_ONES_TOO };

/* Takes out of `conditions` those that can be tested on `columns`. */
static mr_expressions take(struct mr_arena *arena, mr_expressions *conditions,
                           mr_typed_columns columns, enum passage passage)
{
    mr_expressions taken = {0}, left = {0};
    MR_EACH(condition, *conditions) {
        bool may_move = (passage == RISKY_ONES_TOO && left.count == 0) || !(*condition)->is_risky;
        if (may_move && mr_reads_only(*condition, columns))
            *MR_PUSH(arena, taken) = *condition;
        else
            *MR_PUSH(arena, left) = *condition;
    }
    *conditions = left;
    return taken;
}

static mr_expressions substituted(struct mr_arena *arena, mr_expressions conditions,
                                  mr_typed_columns columns, mr_expressions values)
{
    mr_expressions results = {0};
    MR_EACH(condition, conditions)
        mr_expression_terms(arena, mr_expression_substitute(arena, *condition, columns, values),
                            MR_AND, &results);
    return results;
}

static void push_to_input(struct mr_arena *arena, struct mr_relation *relation, size_t input,
                          mr_expressions conditions)
{
    relation->inputs.items[input] = push(arena, relation->inputs.items[input], conditions);
}

static void pass_projection(struct mr_arena *arena, struct mr_relation *project,
                            mr_expressions *conditions)
{
    mr_typed_columns plain = {0};
    bool has_deep_condition = false;
    MR_EACH(condition, *conditions)
        has_deep_condition |= (*condition)->depth > MR_EXPRESSION_DEPTH_MAX / 2;
    for (size_t i = 0; i < project->columns.count; i++)
        if (project->projection.items[i]->depth <= (has_deep_condition ? 1 : SUBSTITUTED_DEPTH_MAX))
            *MR_PUSH(arena, plain) = project->columns.items[i];
    mr_expressions taken = take(arena, conditions, plain, RISKY_ONES_TOO);
    push_to_input(arena, project, 0,
                  substituted(arena, taken, project->columns, project->projection));
}

static void pass_union(struct mr_arena *arena, struct mr_relation *relation,
                       mr_expressions *conditions)
{
    for (size_t i = 0; i < relation->inputs.count; i++) {
        mr_expressions own = mr_expressions_of_columns(arena, relation->inputs.items[i]->columns);
        push_to_input(arena, relation, i, substituted(arena, *conditions, relation->columns, own));
    }
    *conditions = (mr_expressions){0};
}

/* A condition on the keys of groups or partitions drops them whole. */
static void pass_groups(struct mr_arena *arena, struct mr_relation *relation, mr_column_ids keys,
                        mr_expressions *conditions)
{
    mr_typed_columns columns = mr_columns_with_ids(arena, mr_input_of(relation)->columns, keys);
    push_to_input(arena, relation, 0,
                  keys.count > 0 ? take(arena, conditions, columns, RISKY_ONES_TOO)
                                 : (mr_expressions){0});
}

/* ---- Joins ---- */

static bool rejects_nulls(mr_expressions conditions, const struct mr_relation *input)
{
    MR_EACH(condition, conditions)
        if (mr_expression_rejects_nulls(*condition, input->columns))
            return true;
    return false;
}

/* A row that is filled with NULL need not be made if a condition then drops it. */
static void narrow_outer_join(struct mr_relation *join, mr_expressions conditions)
{
    enum mr_join_kind kind = join->join.kind;
    if (kind != MR_LEFT_JOIN && kind != MR_RIGHT_JOIN && kind != MR_FULL_JOIN)
        return;
    struct mr_relation *left = join->inputs.items[0], *right = join->inputs.items[1];
    bool keeps_left = kind != MR_RIGHT_JOIN && !rejects_nulls(conditions, right);
    bool keeps_right = kind != MR_LEFT_JOIN && !rejects_nulls(conditions, left);
    join->join.kind = keeps_left && keeps_right   ? MR_FULL_JOIN
                      : keeps_left || keeps_right ? MR_LEFT_JOIN
                                                  : MR_INNER_JOIN;
    if (keeps_right && !keeps_left) {
        join->inputs.items[0] = right;
        join->inputs.items[1] = left;
    }
}

/* Keys become conditions like any other, unless NULL makes them more than an equality. */
static void dissolve_keys(struct mr_arena *arena, struct mr_relation *join)
{
    mr_join_keys kept = {0};
    mr_expressions equalities = {0};
    MR_EACH(key, join->join.keys) {
        if (key->is_membership && join->join.kind != MR_SEMI_JOIN) {
            *MR_PUSH(arena, kept) = *key;
            continue;
        }
        const struct mr_expression *sides[2];
        for (size_t side = 0; side < 2; side++) {
            mr_typed_columns columns = join->inputs.items[side]->columns;
            size_t place = mr_column_place(columns, side == 0 ? key->left : key->right);
            sides[side] = mr_column_expression(arena, columns.items[place], join->span);
        }
        *MR_PUSH(arena, equalities) =
            mr_known_call(arena, key->matches_null ? "is not distinct from" : "=",
                          MR_ARGUMENTS(sides[0], sides[1]));
    }
    join->join.keys = kept;
    join->join.conditions = joined(arena, equalities, join->join.conditions);
}

/* If a condition asks for one value of the mark, gives the same rows by a semi or an anti join. */
static struct mr_relation *without_mark(struct mr_arena *arena, struct mr_relation *join,
                                        mr_expressions conditions)
{
    MR_EACH(condition, conditions) {
        bool is_negated = mr_expression_calls(*condition, "not");
        const struct mr_expression *tested =
            is_negated ? (*condition)->arguments.items[0] : *condition;
        if (tested->kind != MR_COLUMN || tested->column != join->join.mark)
            continue;
        mr_typed_columns columns = join->columns;
        mr_expressions values = mr_expressions_of_columns(arena, columns);
        values.items[mr_column_place(columns, tested->column)] =
            mr_boolean_constant(arena, !is_negated);
        join->join.kind = is_negated ? MR_ANTI_JOIN : MR_SEMI_JOIN;
        join->join.mark = 0;
        mr_relation_derive_columns(arena, join);
        return mr_relation_project(arena, join, columns, values);
    }
    return NULL;
}

static void pass_join(struct mr_arena *arena, struct mr_relation *join, mr_expressions *conditions)
{
    dissolve_keys(arena, join);
    narrow_outer_join(join, *conditions);
    enum mr_join_kind kind = join->join.kind;
    mr_expressions *on = &join->join.conditions, below[2] = {{0}};
    if (kind == MR_INNER_JOIN) {
        *on = joined(arena, *on, *conditions);
        *conditions = (mr_expressions){0};
    } else if (kind != MR_FULL_JOIN) {
        bool drops_rows = kind == MR_SEMI_JOIN || kind == MR_ANTI_JOIN;
        below[0] = take(arena, conditions, mr_input_of(join)->columns,
                        drops_rows ? SAFE_ONES_PASS : RISKY_ONES_TOO);
    }
    mr_expressions known = joined(arena, below[0], *on);
    for (size_t side = 0; side < 2; side++) {
        mr_typed_columns columns = join->inputs.items[side]->columns;
        if (!mr_join_keeps_unmatched(kind, side)) {
            below[side] = joined(arena, below[side], take(arena, on, columns, SAFE_ONES_PASS));
            mr_derive_conditions(arena, known, columns, &below[side]);
        }
        push_to_input(arena, join, side, below[side]);
    }
}

/* Leaves in `conditions` those that must stay above the relation. */
static void pass(struct mr_arena *arena, struct mr_relation *relation, mr_expressions *conditions)
{
    mr_expressions taken = {0};
    switch (relation->kind) {
    case MR_PROJECT:
        pass_projection(arena, relation, conditions);
        return;
    case MR_UNION_ALL:
        pass_union(arena, relation, conditions);
        return;
    case MR_AGGREGATE:
        pass_groups(arena, relation, relation->aggregate.keys, conditions);
        return;
    case MR_WINDOW:
        pass_groups(arena, relation, relation->window.partition, conditions);
        return;
    case MR_JOIN:
        pass_join(arena, relation, conditions);
        return;
    case MR_UNNEST:
        taken = take(arena, conditions, mr_input_of(relation)->columns, SAFE_ONES_PASS);
        break;
    case MR_SORT:
        if (relation->sort.limit == 0)
            taken = take(arena, conditions, relation->columns, RISKY_ONES_TOO);
        break;
    default:
        break;
    }
    if (relation->inputs.count > 0)
        push_to_input(arena, relation, 0, taken);
}

static struct mr_relation *push(struct mr_arena *arena, struct mr_relation *relation,
                                mr_expressions conditions)
{
    if (relation->kind == MR_FILTER) {
        conditions = joined(arena, relation->conditions, conditions);
        return mr_relation_select(arena, push(arena, mr_input_of(relation), conditions),
                                  relation->columns);
    }
    mr_expressions open = {0};
    MR_EACH(condition, conditions) {
        if ((*condition)->kind != MR_CONSTANT)
            *MR_PUSH(arena, open) = *condition;
        else if (!mr_expression_is(*condition, true))
            return mr_empty_relation(arena, relation->columns);
    }
    if (relation->kind == MR_JOIN && relation->join.kind == MR_MARK_JOIN) {
        struct mr_relation *plainer = without_mark(arena, relation, open);
        relation = plainer != NULL ? plainer : relation;
    }
    pass(arena, relation, &open);
    return mr_relation_filter(arena, relation, open);
}

void mr_push_filters_down(struct mr_plan *plan)
{
    MR_EACH(tree, plan->trees)
        *tree = push(plan->arena, *tree, (mr_expressions){0});
}
