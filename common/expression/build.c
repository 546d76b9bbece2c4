/* Constants, the forms that are no calls, and implicit casts. Calls are resolved in function.c. */
#include "common/expression/build.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/column/parse.h"
#include "common/expression/node.h"

const struct mr_expression *mr_refuse(struct mr_expression_builder *builder,
                                      const struct mr_expression *misfit, struct mr_span span,
                                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(builder->error->message, sizeof builder->error->message, format, arguments);
    va_end(arguments);
    builder->error->kind = MR_ERROR_USAGE;
    builder->error->span = span;
    builder->misfit = misfit;
    return NULL;
}

bool mr_are_built(mr_expressions expressions)
{
    MR_EACH(expression, expressions)
        if (*expression == NULL)
            return false;
    return true;
}

const struct mr_expression *mr_build_node(struct mr_expression_builder *builder,
                                          struct mr_expression node)
{
    if (!mr_are_built(node.arguments))
        return NULL;
    const struct mr_expression *made = mr_node_simplify(builder->arena, node);
    if (made->depth > MR_EXPRESSION_DEPTH_MAX && !builder->has_no_depth_limit)
        return mr_refuse(builder, NULL, node.span,
                         "the expression is too deep: the limit is %d levels",
                         MR_EXPRESSION_DEPTH_MAX);
    return made;
}

const struct mr_expression *mr_column_expression(struct mr_arena *arena,
                                                 struct mr_typed_column column, struct mr_span span)
{
    return mr_node_copy(arena,
                        (struct mr_expression){MR_COLUMN, column.type, span, .column = column.id});
}

const struct mr_expression *mr_constant(struct mr_arena *arena, struct mr_type type,
                                        struct mr_scalar value, struct mr_span span)
{
    value = value.is_null ? mr_null_scalar(type) : mr_scalar_copy(arena, value);
    return mr_node_copy(arena, (struct mr_expression){MR_CONSTANT, type, span, .constant = value});
}

const struct mr_expression *mr_null_constant(struct mr_arena *arena, struct mr_type type)
{
    return mr_constant(arena, type, mr_null_scalar(type), (struct mr_span){0});
}

const struct mr_expression *mr_boolean_constant(struct mr_arena *arena, bool value)
{
    return mr_constant(arena, MR_TYPE(BOOLEAN), mr_boolean_scalar(value), (struct mr_span){0});
}

const struct mr_expression *mr_integer_constant(struct mr_arena *arena, int64_t value)
{
    return mr_constant(arena, MR_TYPE(NUMBER), mr_number_scalar((struct mr_decimal){value, 0}),
                       (struct mr_span){0});
}

const struct mr_expression *mr_text_constant(struct mr_arena *arena, struct mr_slice text)
{
    return mr_constant(arena, MR_TYPE(TEXT), mr_text_scalar(text), (struct mr_span){0});
}

const struct mr_expression *mr_expression_at(struct mr_arena *arena,
                                             const struct mr_expression *expression,
                                             struct mr_span span)
{
    if (expression == NULL)
        return NULL;
    struct mr_expression *copy = MR_NEW(arena, struct mr_expression);
    *copy = *expression;
    copy->span = span;
    return copy;
}

const struct mr_expression *mr_junction(struct mr_arena *arena, enum mr_expression_kind kind,
                                        mr_expressions terms)
{
    return mr_node_simplify(arena,
                            (struct mr_expression){kind, MR_TYPE(BOOLEAN), .arguments = terms});
}

/* Whether reading it as an exact number drops no digit but zeros. */
static bool fits_exactly(struct mr_slice digits, struct mr_decimal number)
{
    size_t written = 0, held = 0;
    for (size_t at = 0; at < digits.size && (digits.data[at] | 0x20) != 'e'; at++)
        written += digits.data[at] >= '1' && digits.data[at] <= '9';
    for (mr_uint128 rest = mr_decimal_magnitude(number); rest > 0; rest /= 10)
        held += rest % 10 != 0;
    return held == written;
}

const struct mr_expression *mr_build_number(struct mr_expression_builder *builder,
                                            struct mr_slice digits, struct mr_span span)
{
    struct mr_scalar value;
    bool has_exponent = mr_slice_holds(digits, 'e') || mr_slice_holds(digits, 'E');
    /* 1e6 is most often a round amount, by which money should stay exact. */
    if (mr_parse_scalar(MR_TYPE(NUMBER), digits, &value) && fits_exactly(digits, value.decimal) &&
        (!has_exponent || mr_decimal_is_short(value.decimal)))
        return mr_constant(builder->arena, MR_TYPE(NUMBER), value, span);
    if (mr_parse_scalar(MR_TYPE(DOUBLE), digits, &value))
        return mr_constant(builder->arena, MR_TYPE(DOUBLE), value, span);
    return mr_refuse(builder, NULL, span, "the number %s is malformed or too large",
                     MR_SHOW(digits));
}

static const struct mr_expression *cast_to(struct mr_expression_builder *builder,
                                           const struct mr_expression *value, struct mr_type type)
{
    const struct mr_expression *cast =
        mr_build_cast(builder, MR_CAST, value, (struct mr_cast_target){type}, value->span);
    if (cast != NULL && cast->kind != MR_CONSTANT && mr_is_text_constant(value))
        return mr_refuse(builder, NULL, value->span, "%s is not a valid %s",
                         MR_SHOW(value->constant.text), mr_type_name(builder->arena, type));
    return cast;
}

const struct mr_expression *mr_build_coercion(struct mr_expression_builder *builder,
                                              const struct mr_expression *value,
                                              struct mr_type type, const char *user)
{
    struct mr_type common;
    if (value == NULL)
        return NULL;
    if (mr_type_common(builder->arena, value->type, type, &common) && common.kind == type.kind)
        return cast_to(builder, value, common);
    if (mr_is_text_constant(value) ||
        (type.kind == MR_TYPE_BOOLEAN && value->type.kind <= MR_TYPE_DOUBLE))
        return cast_to(builder, value, type);
    return mr_refuse(builder, value, value->span,
                     "%s needs a value of type %s, but this is of type %s", user,
                     mr_type_name(builder->arena, type), mr_type_name(builder->arena, value->type));
}

int mr_common_type_of(struct mr_expression_builder *builder, mr_expressions values,
                      const char *user, struct mr_type *common)
{
    const struct mr_expression *last = NULL;
    bool has_text_constant = false;
    *common = MR_TYPE(NULL);
    MR_EACH(item, values) {
        const struct mr_expression *value = *item;
        struct mr_type known = *common;
        has_text_constant |= mr_is_text_constant(value);
        if (mr_is_text_constant(value) || value->type.kind == MR_TYPE_NULL)
            continue;
        if (!mr_type_common(builder->arena, known, value->type, common)) {
            mr_refuse(builder, known.kind == MR_TYPE_TEXT ? last : value, value->span,
                      "%s cannot mix the types %s and %s; cast one of them", user,
                      mr_type_name(builder->arena, known),
                      mr_type_name(builder->arena, value->type));
            return -1;
        }
        last = value;
    }
    if (common->kind == MR_TYPE_NULL && has_text_constant)
        *common = MR_TYPE(TEXT);
    return 0;
}

static int cast_all(struct mr_expression_builder *builder, mr_expressions values,
                    struct mr_type type, bool is_strict)
{
    MR_EACH(value, values) {
        if (!is_strict && (*value)->type.kind == type.kind && !mr_type_is_nested(type))
            continue;
        if ((*value = cast_to(builder, *value, type)) == NULL)
            return -1;
    }
    return 0;
}

int mr_conform(struct mr_expression_builder *builder, mr_expressions values, const char *user,
               struct mr_type *common)
{
    if (!mr_are_built(values) || mr_common_type_of(builder, values, user, common) != 0)
        return -1;
    return cast_all(builder, values, *common, false);
}

int mr_unify_types(struct mr_expression_builder *builder, mr_expressions values, const char *user)
{
    struct mr_type common;
    if (!mr_are_built(values) || mr_common_type_of(builder, values, user, &common) != 0)
        return -1;
    return cast_all(builder, values, common, true);
}

int mr_conform_for_equality(struct mr_expression_builder *builder, mr_expressions values,
                            const char *user)
{
    struct mr_type type = MR_TYPE(TEXT);
    MR_EACH(value, values)
        if ((*value)->type.kind != MR_TYPE_NULL && (*value)->type.kind < MR_TYPE_TEXT)
            type = (*value)->type;
    MR_EACH(value, values)
        if ((*value)->type.kind == MR_TYPE_TEXT && !mr_is_text_constant(*value))
            *value = cast_to(builder, *value, type);
    return mr_conform(builder, values, user, &type);
}

static int type_case(struct mr_expression_builder *builder, struct mr_expression *node)
{
    const struct mr_expression **parts = node->arguments.items;
    size_t last = node->arguments.count - 1;
    mr_expressions results = {0};
    for (size_t at = 0; at < last; at += 2) {
        if ((parts[at] = mr_build_coercion(builder, parts[at], MR_TYPE(BOOLEAN), "WHEN")) == NULL)
            return -1;
        *MR_PUSH(builder->arena, results) = parts[at + 1];
    }
    *MR_PUSH(builder->arena, results) = parts[last];
    if (mr_conform(builder, results, "CASE", &node->type) != 0)
        return -1;
    for (size_t i = 0; i < results.count; i++)
        parts[MR_MIN(2 * i + 1, last)] = results.items[i];
    return 0;
}

static int type_form(struct mr_expression_builder *builder, struct mr_expression *node)
{
    if (node->kind == MR_CASE)
        return type_case(builder, node);
    if (node->kind == MR_COALESCE)
        return mr_conform(builder, node->arguments, "coalesce", &node->type);
    if (node->kind == MR_IN)
        return mr_conform_for_equality(builder, node->arguments, "IN");
    MR_EACH(term, node->arguments)
        if ((*term = mr_build_coercion(builder, *term, node->type,
                                       node->kind == MR_AND ? "AND" : "OR")) == NULL)
            return -1;
    return 0;
}

const struct mr_expression *mr_build_form(struct mr_expression_builder *builder,
                                          enum mr_expression_kind kind, mr_expressions arguments,
                                          struct mr_span span)
{
    struct mr_expression node = {kind, MR_TYPE(BOOLEAN), span,
                                 mr_expressions_copy(builder->arena, arguments)};
    if (!mr_are_built(arguments) || type_form(builder, &node) != 0)
        return NULL;
    return mr_build_node(builder, node);
}

bool mr_has_order(struct mr_expression_builder *builder, struct mr_type type, struct mr_span span)
{
    if (mr_type_is_nested(type))
        mr_refuse(builder, NULL, span, "ordering values of type %s is not supported",
                  mr_type_name(builder->arena, type));
    return !mr_type_is_nested(type);
}
