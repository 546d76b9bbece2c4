/* Subqueries within terms. Each becomes a join that adds one column to its block's rows. */
#include "jobs/sql/bind/block.h"

void mr_note_outer_columns(struct mr_arena *arena, struct mr_pending *subquery)
{
    mr_expressions outer = mr_plan_outer_columns(arena, subquery->plan);
    MR_EACH(column, outer)
        *MR_PUSH(arena, subquery->operands) = *column;
}

static const struct mr_expression *add(struct mr_block *block, struct mr_pending subquery,
                                       struct mr_type type)
{
    mr_note_outer_columns(block->binder->arena, &subquery);
    subquery.kind = MR_PENDING_SUBQUERY;
    return mr_pending_add(block, subquery, type);
}

static const struct mr_expression *add_scalar(struct mr_block *block, const struct mr_term *term,
                                              struct mr_relation *input,
                                              const struct mr_expression *value)
{
    struct mr_relation *plan = mr_bind_project(block->binder, input, MR_ARGUMENTS(value));
    return add(block, (struct mr_pending){.term = term, .plan = plan, .join = MR_SINGLE_JOIN},
               value->type);
}

/* Only whether there is a row counts, so the values are not computed. */
static const struct mr_expression *bind_exists(struct mr_block *block, const struct mr_term *term,
                                               struct mr_relation *plan)
{
    while (plan->kind == MR_PROJECT || plan->kind == MR_SORT ||
           (plan->kind == MR_LIMIT && plan->limit.offset == 0 && plan->limit.count > 0))
        plan = mr_input_of(plan);
    return add(block, (struct mr_pending){.term = term, .plan = plan, .join = MR_MARK_JOIN},
               MR_TYPE(BOOLEAN));
}

static const struct mr_expression *bind_in(struct mr_block *block, const struct mr_term *term,
                                           mr_expressions values, struct mr_rows rows)
{
    struct mr_binder *binder = block->binder;
    mr_expressions members = mr_expressions_of_columns(binder->arena, rows.columns);
    for (size_t i = 0; i < values.count; i++) {
        mr_expressions pair = MR_ARGUMENTS(values.items[i], members.items[i]);
        while (mr_unify_types(&binder->builder, pair, "IN") != 0)
            if (!mr_read_code_as_number(binder, &pair))
                return mr_bind_fail_building(binder, term->span, pair);
        values.items[i] = pair.items[0];
        members.items[i] = pair.items[1];
    }
    struct mr_pending in = {.term = term, .operands = values, .join = MR_MARK_JOIN};
    in.members = mr_bind_compute(binder, &rows.relation, members);
    in.plan = rows.relation;
    return add(block, in, MR_TYPE(BOOLEAN));
}

static const struct mr_expression *add_call(struct mr_binder *binder, struct mr_relation *aggregate,
                                            const char *name,
                                            const struct mr_typed_column *argument)
{
    struct mr_aggregate_call *call = MR_PUSH(binder->arena, aggregate->aggregate.calls);
    call->function = mr_aggregate_function_named(name);
    call->span = aggregate->span;
    call->result = mr_bind_new_column(
        binder, argument == NULL || mr_aggregate_is_count(call->function) ? MR_TYPE(NUMBER)
                                                                          : argument->type);
    if (argument != NULL)
        *MR_PUSH(binder->arena, call->arguments) = argument->id;
    return mr_column_expression(binder->arena, call->result, call->span);
}

/* A comparison other than = holds for some row if it holds for the least or for the greatest. */
static const struct mr_expression *bind_any(struct mr_block *block, const struct mr_term *term,
                                            const struct mr_expression *value, struct mr_rows rows)
{
    struct mr_binder *binder = block->binder;
    struct mr_arena *arena = binder->arena;
    struct mr_span span = term->span;
    const struct mr_typed_column *column = &rows.columns.items[0];
    struct mr_relation *summary = mr_relation_new(arena, MR_AGGREGATE, rows.relation, NULL);
    summary->span = span;
    const struct mr_expression *least = add_call(binder, summary, "min", column);
    const struct mr_expression *greatest = add_call(binder, summary, "max", column);
    const struct mr_expression *known = add_call(binder, summary, "count", column);
    const struct mr_expression *all = add_call(binder, summary, "count", NULL);
    mr_relation_derive_columns(arena, summary);

    const struct mr_expression *has_null =
        mr_bind_operation(binder, "<", MR_ARGUMENTS(known, all), span);
    const struct mr_expression *holds = mr_bind_form(
        binder, MR_OR,
        MR_ARGUMENTS(mr_bind_operation(binder, term->text, MR_ARGUMENTS(value, least), span),
                     mr_bind_operation(binder, term->text, MR_ARGUMENTS(value, greatest), span),
                     mr_bind_form(binder, MR_AND,
                                  MR_ARGUMENTS(has_null, mr_null_constant(arena, MR_TYPE(BOOLEAN))),
                                  span)),
        span);
    const struct mr_expression *has_rows =
        mr_bind_operation(binder, ">", MR_ARGUMENTS(all, mr_integer_constant(arena, 0)), span);
    return add_scalar(block, term, summary,
                      mr_bind_form(binder, MR_AND, MR_ARGUMENTS(has_rows, holds), span));
}

const struct mr_expression *mr_bind_subquery(struct mr_block *block, const struct mr_term *term)
{
    struct mr_binder *binder = block->binder;
    mr_expressions values = {0};
    if (term->kind == MR_ANY_TERM) {
        const struct mr_term *left = term->arguments.items[0];
        values =
            mr_bind_terms(block, left->kind == MR_ROW_TERM ? left->arguments : term->arguments);
    }
    mr_bind_count_join(binder, term->span);
    struct mr_rows rows = mr_bind_query(binder, block, term->query);
    if (binder->has_failed)
        return mr_null_constant(binder->arena, MR_TYPE(NULL));
    if (term->kind == MR_EXISTS_TERM)
        return bind_exists(block, term, rows.relation);
    size_t wanted = MR_MAX(values.count, 1);
    if (rows.columns.count != wanted)
        return mr_bind_fail(binder, term->query->span,
                            "this subquery must give %zu column%s, not %zu", wanted,
                            wanted > 1 ? "s" : "", rows.columns.count);
    if (values.count == 0)
        return add_scalar(block, term, rows.relation,
                          mr_column_expression(binder->arena, rows.columns.items[0], term->span));
    if (strcmp(term->text, "=") == 0)
        return bind_in(block, term, values, rows);
    if (values.count > 1)
        return mr_bind_fail(binder, term->span, "a row can be compared with a subquery only by IN");
    return bind_any(block, term, values.items[0], rows);
}

void mr_attach_subquery(struct mr_block *block, struct mr_pending *subquery)
{
    struct mr_binder *binder = block->binder;
    struct mr_arena *arena = binder->arena;
    mr_column_ids values =
        mr_bind_compute(binder, &block->from.relation,
                        (mr_expressions){subquery->operands.items, subquery->members.count});
    struct mr_relation *join =
        mr_relation_new(arena, MR_JOIN, block->from.relation, subquery->plan);
    join->join.kind = subquery->join;
    if (subquery->join == MR_MARK_JOIN)
        join->join.mark = subquery->column.id;
    else /* the projection of add_scalar */
        subquery->plan->columns.items[0].id = subquery->column.id;
    for (size_t i = 0; i < values.count; i++)
        *MR_PUSH(arena, join->join.keys) = (struct mr_join_key){
            values.items[i], subquery->members.items[i], .is_membership = true};
    mr_relation_derive_columns(arena, join);
    block->from.relation = mr_bind_flatten(binder, join, subquery->term->span);
    subquery->is_attached = true;
}
