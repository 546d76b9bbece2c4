/* The general method: pushes the domain down a subquery, one rule for each kind of relation. */
#include <assert.h>

#include "jobs/sql/rewrite/decorrelate_parts.h"

/* A relation's rows for each value of the domain. */
struct pushed {
    struct mr_relation *relation;
    mr_typed_columns domain; /* its columns that stand for the outer ones */
};

struct shared_plan {
    const struct mr_relation *original;
    struct mr_relation *pushed; /* gives the original's columns, then the domain's */
};

struct pushing {
    const struct mr_flattening *flattening;
    struct mr_arena *arena;
    struct mr_relation *domain;
    MR_LIST(struct shared_plan) shared;
};

static struct pushed push(struct pushing *pushing, struct mr_relation *relation);

static struct pushed use_domain(const struct pushing *pushing)
{
    struct mr_relation *use =
        mr_plan_use(pushing->arena, pushing->domain, pushing->flattening->last_id);
    return (struct pushed){use, use->columns};
}

static mr_expressions substitute(const struct pushing *pushing, mr_expressions expressions,
                                 mr_typed_columns domain)
{
    mr_expressions values = mr_expressions_of_columns(pushing->arena, domain), result = {0};
    MR_EACH(expression, expressions)
        *MR_PUSH(pushing->arena, result) = mr_expression_substitute(
            pushing->arena, *expression, pushing->flattening->outer, values);
    return result;
}

/* The relation's original columns, then the domain's. */
static struct mr_relation *push_in_order(struct pushing *pushing, struct mr_relation *relation)
{
    struct pushed pushed = push(pushing, relation);
    return mr_relation_select(pushing->arena, pushed.relation,
                              MR_JOINED(pushing->arena, relation->columns, pushed.domain));
}

/* For a union or a use, whose inputs now end with the domain. */
static struct pushed widen(const struct pushing *pushing, struct mr_relation *relation)
{
    mr_typed_columns domain =
        mr_columns_like(pushing->arena, pushing->flattening->outer, pushing->flattening->last_id);
    relation->columns = MR_JOINED(pushing->arena, relation->columns, domain);
    return (struct pushed){relation, domain};
}

/* NULL if it has not been pushed. */
static struct mr_relation *pushed_form_of(const struct pushing *pushing,
                                          const struct mr_relation *plan)
{
    MR_EACH(shared, pushing->shared)
        if (shared->original == plan)
            return shared->pushed;
    return NULL;
}

static struct mr_relation *push_shared(struct pushing *pushing, struct mr_relation *plan)
{
    struct mr_relation *pushed = pushed_form_of(pushing, plan);
    if (pushed != NULL)
        return pushed;
    pushed = push_in_order(pushing, plan);
    *MR_PUSH(pushing->arena, pushing->shared) = (struct shared_plan){plan, pushed};
    return pushed;
}

/* Without keys it gives a row even for a value that has none. */
static struct pushed push_aggregate(struct pushing *pushing, struct mr_relation *aggregate,
                                    mr_typed_columns domain)
{
    struct mr_arena *arena = pushing->arena;
    bool has_keys = aggregate->aggregate.keys.count > 0;
    mr_column_ids more = mr_ids_of_columns(arena, domain);
    aggregate->aggregate.keys = MR_JOINED(arena, aggregate->aggregate.keys, more);
    mr_relation_derive_columns(arena, aggregate);
    if (has_keys)
        return (struct pushed){aggregate, domain};
    struct pushed all = use_domain(pushing);
    mr_expressions same = mr_same_values(arena, (mr_expressions){0}, all.domain, domain);
    return (struct pushed){mr_join_groups(pushing->flattening, all.relation, aggregate, same),
                           all.domain};
}

/* The rows of each value are numbered: by the sort below, or else by what they hold. */
static struct pushed push_limit(struct pushing *pushing, const struct mr_relation *limit)
{
    struct mr_arena *arena = pushing->arena;
    struct mr_relation *input = mr_input_of(limit);
    bool is_sorted = input->kind == MR_SORT;
    struct pushed pushed = push(pushing, is_sorted ? mr_input_of(input) : input);
    struct mr_typed_column number = {++*pushing->flattening->last_id, MR_TYPE(NUMBER)};
    struct mr_relation *numbered = mr_plan_number_rows(
        arena, pushed.relation, mr_ids_of_columns(arena, pushed.domain),
        is_sorted ? input->sort.keys : (mr_sort_keys){0},
        is_sorted ? (mr_column_ids){0} : mr_ids_of_columns(arena, input->columns), number);

    const struct mr_expression *place = mr_column_expression(arena, number, limit->span);
    uint64_t skipped = limit->limit.offset, count = limit->limit.count;
    mr_expressions conditions = {0};
    if (count <= INT64_MAX - skipped)
        *MR_PUSH(arena, conditions) = mr_known_call(
            arena,
            "<=", MR_ARGUMENTS(place, mr_integer_constant(arena, (int64_t)(skipped + count))));
    if (skipped > 0)
        *MR_PUSH(arena, conditions) = mr_known_call(
            arena, ">", MR_ARGUMENTS(place, mr_integer_constant(arena, (int64_t)skipped)));
    return (struct pushed){mr_relation_filter(arena, numbered, conditions), pushed.domain};
}

/* A row of a full join has the domain on one side, or on both. */
static struct pushed merge_domains(const struct pushing *pushing, struct mr_relation *join,
                                   mr_typed_columns left, mr_typed_columns right)
{
    struct mr_arena *arena = pushing->arena;
    struct mr_error unused;
    struct mr_expression_builder builder = {.arena = arena, .error = &unused};
    struct mr_relation merged = {MR_PROJECT};
    merged.columns = mr_columns_like(arena, left, pushing->flattening->last_id);
    for (size_t i = 0; i < left.count; i++)
        *MR_PUSH(arena, merged.projection) =
            mr_build_form(&builder, MR_COALESCE,
                          MR_ARGUMENTS(mr_column_expression(arena, left.items[i], join->span),
                                       mr_column_expression(arena, right.items[i], join->span)),
                          join->span);
    return (struct pushed){mr_project_also(arena, &merged, join, join->columns), merged.columns};
}

/* A side gets the domain if it names outer columns, or if its rows come out without a match. */
static struct pushed push_join(struct pushing *pushing, struct mr_relation *join)
{
    enum mr_join_kind kind = join->join.kind;
    struct mr_relation **inputs = join->inputs.items;
    bool on_right = inputs[1]->is_dependent || mr_join_keeps_unmatched(kind, 1);
    bool on_left =
        inputs[0]->is_dependent || !on_right || (kind != MR_INNER_JOIN && kind != MR_RIGHT_JOIN);
    struct pushed left = on_left ? push(pushing, inputs[0]) : (struct pushed){inputs[0]};
    struct pushed right = on_right ? push(pushing, inputs[1]) : (struct pushed){inputs[1]};
    mr_typed_columns domain = on_left && kind != MR_RIGHT_JOIN ? left.domain : right.domain;
    inputs[0] = left.relation;
    inputs[1] = right.relation;
    join->join.conditions = substitute(pushing, join->join.conditions, domain);
    if (on_left && on_right)
        join->join.conditions =
            mr_same_values(pushing->arena, join->join.conditions, left.domain, right.domain);
    mr_relation_derive_columns(pushing->arena, join);
    return kind == MR_FULL_JOIN ? merge_domains(pushing, join, left.domain, right.domain)
                                : (struct pushed){join, domain};
}

/* The kinds that have one input, and work on its rows in their own way. */
static struct pushed push_through(struct pushing *pushing, struct mr_relation *relation)
{
    struct mr_arena *arena = pushing->arena;
    struct pushed input = push(pushing, mr_input_of(relation));
    relation->inputs.items[0] = input.relation;
    mr_expressions *own = mr_own_expressions(relation);
    if (own != NULL)
        *own = substitute(pushing, *own, input.domain);
    if (relation->kind == MR_AGGREGATE)
        return push_aggregate(pushing, relation, input.domain);
    if (relation->kind == MR_PROJECT)
        relation = mr_project_also(arena, relation, input.relation, input.domain);
    if (relation->kind == MR_UNNEST)
        relation->columns = MR_JOINED(arena, relation->columns, input.domain);
    if (relation->kind == MR_WINDOW) {
        mr_column_ids more = mr_ids_of_columns(arena, input.domain);
        relation->window.partition = MR_JOINED(arena, relation->window.partition, more);
    }
    mr_relation_derive_columns(arena, relation);
    return (struct pushed){relation, input.domain};
}

static struct pushed push(struct pushing *pushing, struct mr_relation *relation)
{
    if (!relation->is_dependent) {
        struct pushed all = use_domain(pushing);
        all.relation = mr_relation_join(pushing->arena, MR_INNER_JOIN, relation, all.relation,
                                        (mr_expressions){0});
        return all;
    }
    struct mr_relation *copy = mr_relation_copy(pushing->arena, relation);
    switch (relation->kind) {
    case MR_JOIN:
        return push_join(pushing, copy);
    case MR_LIMIT:
        return push_limit(pushing, copy);
    case MR_UNION_ALL:
        MR_EACH(input, copy->inputs)
            *input = push_in_order(pushing, *input);
        return widen(pushing, copy);
    case MR_SHARED:
        copy->inputs.items[0] = push_shared(pushing, mr_input_of(copy));
        return widen(pushing, copy);
    default:
        assert(relation->inputs.count == 1 && "a leaf names no outer column");
        return push_through(pushing, copy);
    }
}

/* Brings an inner subquery's domain up to date, once this one's has been pushed. */
static void update_domain(const struct pushing *pushing, struct mr_domain *inner)
{
    struct mr_relation *rows = pushed_form_of(pushing, inner->rows);
    struct mr_relation *values = pushed_form_of(pushing, inner->values);
    inner->rows = rows != NULL ? rows : inner->rows;
    if (values != NULL) {
        inner->values = values;
        inner->queries++;
    }
    if (!inner->stays_narrow)
        return;
    assert(rows != NULL && "a domain depends on outer columns only through its rows");
    struct mr_relation *source = inner->values;
    while (source->kind != MR_SHARED)
        source = mr_input_of(source);
    source->inputs.items[0] = rows;
    widen(pushing, source);
    inner->stays_narrow = false;
}

struct mr_relation *mr_join_by_domain(const struct mr_flattening *flattening,
                                      const struct mr_relation *join)
{
    struct mr_arena *arena = flattening->arena;
    struct mr_relation *shared = mr_input_of(join);
    struct mr_relation *left = mr_relation_new(arena, MR_SHARED, shared, NULL);
    left->columns = shared->columns;
    mr_plan_renumber(arena, shared, flattening->last_id);

    struct mr_relation *source = mr_plan_use(arena, shared, flattening->last_id);
    struct pushing pushing = {flattening, arena,
                              mr_relation_new(arena, MR_AGGREGATE, source, NULL)};
    MR_EACH(column, flattening->outer)
        *MR_PUSH(arena, pushing.domain->aggregate.keys) =
            source->columns.items[mr_column_place(left->columns, column->id)].id;
    mr_relation_derive_columns(arena, pushing.domain);

    struct pushed right = push(&pushing, join->inputs.items[1]);
    MR_EACH(inner, *flattening->domains)
        update_domain(&pushing, inner);
    *MR_PUSH(arena, *flattening->domains) = (struct mr_domain){shared, pushing.domain, 1};
    struct mr_relation *flat = mr_relation_copy(arena, join);
    flat->inputs.items[0] = left;
    flat->inputs.items[1] = right.relation;
    flat->join.conditions =
        mr_same_values(arena, join->join.conditions, flattening->outer, right.domain);
    mr_relation_derive_columns(arena, flat);
    return flat;
}
