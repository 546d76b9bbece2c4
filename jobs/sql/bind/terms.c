/* From terms to typed expressions. */
#include <assert.h>

#include "jobs/sql/bind/block.h"

static const struct mr_expression *built(struct mr_binder *binder,
                                         const struct mr_expression *expression,
                                         struct mr_span span, mr_expressions operands)
{
    return expression != NULL ? expression : mr_bind_fail_building(binder, span, operands);
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names != NULL && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

/* `id = 5` casts a column of text, and would fail on its odd cells without saying where they are.
 * A column with leading zeros stays text, so as to keep them. */
static void note_implicit_casts(struct mr_binder *binder, const struct mr_expression *result,
                                mr_expressions operands)
{
    if (result == NULL || binder->has_failed || result->arguments.count != operands.count)
        return;
    for (size_t i = 0; i < operands.count; i++) {
        const struct mr_expression *used = result->arguments.items[i];
        const struct mr_column_facts *facts = mr_facts_of(binder, operands.items[i]);
        if (used->kind == MR_CAST && used->type.kind == facts->usual_kind &&
            facts->origin == MR_FROM_FILE && !facts->has_codes)
            mr_bind_note_misfit(binder, operands.items[i]);
    }
}

const struct mr_expression *mr_bind_operation(struct mr_binder *binder, const char *name,
                                              mr_expressions arguments, struct mr_span span)
{
    static const char *const ordering[] = {"<", "<=", ">", ">=", "between", NULL};
    const struct mr_expression *call = NULL;
    do
        call = mr_build_call(&binder->builder, name, arguments, span);
    while (call == NULL && mr_read_code_as_number(binder, &arguments));
    if (call != NULL && is_among(name, ordering))
        MR_EACH(argument, call->arguments)
            mr_bind_note_ordered(binder, *argument);
    note_implicit_casts(binder, call, arguments);
    return built(binder, call, span, arguments);
}

const struct mr_expression *mr_bind_form(struct mr_binder *binder, enum mr_expression_kind kind,
                                         mr_expressions arguments, struct mr_span span)
{
    const struct mr_expression *form = NULL;
    do
        form = mr_build_form(&binder->builder, kind, arguments, span);
    while (form == NULL && mr_read_code_as_number(binder, &arguments));
    note_implicit_casts(binder, form, arguments);
    return built(binder, form, span, arguments);
}

const struct mr_expression *mr_bind_coercion(struct mr_binder *binder,
                                             const struct mr_expression *value, struct mr_type type,
                                             const char *user)
{
    mr_expressions operands = MR_ARGUMENTS(value);
    const struct mr_expression *cast = NULL;
    do
        cast = mr_build_coercion(&binder->builder, operands.items[0], type, user);
    while (cast == NULL && mr_read_code_as_number(binder, &operands));
    return built(binder, cast, value->span, operands);
}

const struct mr_expression *mr_bind_only_if(struct mr_binder *binder,
                                            const struct mr_expression *condition,
                                            const struct mr_expression *value)
{
    return mr_bind_form(
        binder, MR_CASE,
        MR_ARGUMENTS(condition, value, mr_null_constant(binder->arena, value->type)), value->span);
}

const char *mr_bind_variable(struct mr_binder *binder, const struct mr_term *term)
{
    const struct mr_node *variables = binder->catalog->variables;
    const struct mr_node *found = mr_sql_variable(variables, term->text);
    if (found != NULL && found->kind == MR_NODE_TEXT)
        return found->text;
    mr_bind_fail(binder, term->span, "$%s has no value; give it one with --var %s=VALUE",
                 term->text, term->text);
    return "";
}

struct mr_cast_target mr_bind_type(struct mr_binder *binder, const struct mr_type_syntax *type)
{
    struct mr_cast_target target = {0};
    if (mr_cast_target_named(type->name, type->parameters, type->span, &target,
                             binder->builder.error) != 0)
        mr_bind_fail_building(binder, type->span, (mr_expressions){0});
    for (unsigned i = 0; i < type->list_depth; i++)
        target = (struct mr_cast_target){mr_list_type(binder->arena, target.type)};
    return target;
}

static const struct mr_expression *bind_cast(struct mr_block *block, const struct mr_term *term)
{
    struct mr_binder *binder = block->binder;
    const struct mr_expression *value = mr_bind_term(block, term->arguments.items[0]);
    struct mr_cast_target target = mr_bind_type(binder, term->type);
    enum mr_expression_kind kind = term->kind == MR_CAST_TERM ? MR_CAST : MR_TRY_CAST;
    return built(binder, mr_build_cast(&binder->builder, kind, value, target, term->span),
                 term->span, MR_ARGUMENTS(value));
}

static const struct mr_expression *bind_simple_case(struct mr_block *block,
                                                    const struct mr_term *term)
{
    mr_expressions parts = mr_bind_terms(block, term->arguments);
    assert(parts.count >= 4); /* the value, WHEN, THEN and ELSE */
    for (size_t when = 1; when + 1 < parts.count; when += 2)
        parts.items[when] =
            mr_bind_operation(block->binder, "=", MR_ARGUMENTS(parts.items[0], parts.items[when]),
                              parts.items[when]->span);
    return mr_bind_form(block->binder, MR_CASE, (mr_expressions){parts.items + 1, parts.count - 1},
                        term->span);
}

static const struct mr_expression *bind_operator(struct mr_block *block, const struct mr_term *term)
{
    static const char *const comparisons[] = {
        "=", "<>", "<", "<=", ">", ">=", "is distinct from", "is not distinct from", NULL};
    if (is_among(term->text, comparisons) && term->arguments.items[0]->kind == MR_ROW_TERM)
        return mr_bind_row_comparison(block, term);
    return mr_bind_operation(block->binder, term->text, mr_bind_terms(block, term->arguments),
                             term->span);
}

static const struct mr_expression *bind_literal(struct mr_binder *binder,
                                                const struct mr_term *term)
{
    struct mr_arena *arena = binder->arena;
    switch (term->kind) {
    case MR_TRUE_TERM:
    case MR_FALSE_TERM:
        return mr_boolean_constant(arena, term->kind == MR_TRUE_TERM);
    case MR_STRING_TERM:
        return mr_text_constant(arena, mr_slice_of(term->text));
    case MR_VARIABLE_TERM:
        return mr_text_constant(arena, mr_slice_of(mr_bind_variable(binder, term)));
    default:
        return mr_null_constant(arena, MR_TYPE(NULL));
    }
}

static const struct mr_expression *bind_by_kind(struct mr_block *block, const struct mr_term *term)
{
    struct mr_binder *binder = block->binder;
    switch (term->kind) {
    case MR_NULL_TERM:
    case MR_TRUE_TERM:
    case MR_FALSE_TERM:
    case MR_STRING_TERM:
    case MR_VARIABLE_TERM:
        return mr_expression_at(binder->arena, bind_literal(binder, term), term->span);
    case MR_NUMBER_TERM:
        return built(binder, mr_build_number(&binder->builder, mr_slice_of(term->text), term->span),
                     term->span, (mr_expressions){0});
    case MR_NAME_TERM:
        return mr_bind_name(block, term->path, term->span);
    case MR_OPERATOR_TERM:
        return bind_operator(block, term);
    case MR_CALL_TERM:
        return mr_bind_call(block, term);
    case MR_CAST_TERM:
    case MR_TRY_CAST_TERM:
        return bind_cast(block, term);
    case MR_AND_TERM:
        return mr_bind_form(binder, MR_AND, mr_bind_terms(block, term->arguments), term->span);
    case MR_OR_TERM:
        return mr_bind_or(block, term);
    case MR_CASE_TERM:
        return mr_bind_form(binder, MR_CASE, mr_bind_terms(block, term->arguments), term->span);
    case MR_SIMPLE_CASE_TERM:
        return bind_simple_case(block, term);
    case MR_IN_TERM:
        return mr_bind_in(block, term);
    case MR_SUBQUERY_TERM:
    case MR_EXISTS_TERM:
    case MR_ANY_TERM:
        return mr_bind_subquery(block, term);
    case MR_ROW_TERM:
        return mr_bind_fail(binder, term->span,
                            "a row of values is supported only in comparisons, IN and count");
    case MR_STAR_TERM:
        break;
    }
    return mr_bind_fail(binder, term->span, "* can only be an item of SELECT, or in count(*)");
}

const struct mr_expression *mr_bind_term(struct mr_block *block, const struct mr_term *term)
{
    struct mr_binder *binder = block->binder;
    const struct mr_expression *value = mr_bind_descend(binder, term->span)
                                            ? bind_by_kind(block, term)
                                            : mr_null_constant(binder->arena, MR_TYPE(NULL));
    binder->depth--;
    return mr_value_or_folded_key(block, term, value);
}

mr_expressions mr_bind_terms(struct mr_block *block, mr_terms terms)
{
    mr_expressions values = {0};
    MR_EACH(term, terms)
        *MR_PUSH(block->binder->arena, values) = mr_bind_term(block, *term);
    return values;
}

const struct mr_expression *mr_bind_condition(struct mr_block *block, const struct mr_term *term,
                                              const char *clause)
{
    if (term == NULL)
        return mr_boolean_constant(block->binder->arena, true);
    return mr_bind_coercion(block->binder, mr_bind_term(block, term), MR_TYPE(BOOLEAN), clause);
}

const struct mr_expression *mr_bind_constant(struct mr_binder *binder, const struct mr_term *term,
                                             const char *user)
{
    struct mr_block *empty = MR_NEW(binder->arena, struct mr_block);
    empty->binder = binder;
    const struct mr_expression *value = mr_bind_term(empty, term);
    if (value->kind != MR_CONSTANT)
        return mr_bind_fail(binder, term->span, "%s needs a constant%s", user,
                            value->has_columns ? "" : ", and this one has no value");
    return value;
}
