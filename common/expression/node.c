/* Making one node: its derived members, and the simplifications that constants allow. */
#include "common/expression/node.h"

#include "common/column/hash.h"
#include "common/expression/cast.h"
#include "common/expression/evaluator.h"

mr_expressions mr_expressions_copy(struct mr_arena *arena, mr_expressions expressions)
{
    mr_expressions copy = {mr_list_allocate(arena, expressions.count, sizeof(void *)),
                           expressions.count};
    for (size_t i = 0; i < copy.count; i++)
        copy.items[i] = expressions.items[i];
    return copy;
}

static bool constants_equal(const struct mr_scalar *a, const struct mr_scalar *b)
{
    if (!a->is_null && !b->is_null && a->form == MR_FORM_INTERVALS)
        return memcmp(&a->interval, &b->interval, sizeof a->interval) == 0;
    return mr_scalar_compare(a, b) == 0;
}

bool mr_nodes_alike(const struct mr_expression *a, const struct mr_expression *b)
{
    if (a->hash != b->hash || a->kind != b->kind || a->arguments.count != b->arguments.count ||
        !mr_type_equal(a->type, b->type))
        return false;
    switch (a->kind) {
    case MR_CONSTANT:
        return constants_equal(&a->constant, &b->constant);
    case MR_COLUMN:
        return a->column == b->column;
    case MR_CALL:
        return a->function == b->function;
    case MR_CAST:
    case MR_TRY_CAST:
        return memcmp(&a->bounds, &b->bounds, sizeof a->bounds) == 0;
    default:
        return true;
    }
}

static uint64_t own_hash(const struct mr_expression *node)
{
    uint64_t hash = node->kind;
    if (node->kind == MR_CONSTANT)
        return mr_hash_scalar(&node->constant);
    if (node->kind == MR_COLUMN)
        return mr_hash_combine(hash, node->column);
    if (node->kind == MR_CALL)
        for (const char *at = node->function->names; *at != '\0'; at++)
            hash = mr_hash_combine(hash, (unsigned char)*at);
    return hash;
}

/* Whether those after the first are constants, and no divisor of zero. */
static bool has_settled_operands(const struct mr_expression *call)
{
    for (size_t i = 1; i < call->arguments.count; i++) {
        const struct mr_expression *operand = call->arguments.items[i];
        if (operand->kind != MR_CONSTANT ||
            (i == 1 && operand->type.kind == MR_TYPE_NUMBER &&
             operand->constant.decimal.units == 0) ||
            (i == 1 && operand->type.kind == MR_TYPE_DOUBLE && operand->constant.real == 0))
            return false;
    }
    return true;
}

static void derive_failures(struct mr_expression *node)
{
    node->can_fail = node->is_risky = node->kind == MR_CAST && mr_cast_can_fail(node);
    if (node->kind != MR_CALL)
        return;
    unsigned traits = node->function->traits;
    node->can_fail = traits & (MR_CAN_FAIL | MR_CAN_OVERFLOW | MR_CHECKS_OPERANDS);
    node->is_risky =
        traits & MR_CAN_FAIL || (traits & MR_CHECKS_OPERANDS && !has_settled_operands(node));
}

const struct mr_expression *mr_node_copy(struct mr_arena *arena, struct mr_expression node)
{
    node.hash = own_hash(&node);
    node.depth = 1;
    node.has_columns = node.kind == MR_COLUMN;
    derive_failures(&node);
    MR_EACH(argument, node.arguments) {
        node.hash = mr_hash_combine(node.hash, (*argument)->hash);
        node.depth = MR_MAX(node.depth, (*argument)->depth + 1);
        node.can_fail |= (*argument)->can_fail;
        node.is_risky |= (*argument)->is_risky;
        node.has_columns |= (*argument)->has_columns;
    }
    node.hash = mr_hash_word(node.hash);
    return memcpy(MR_NEW(arena, struct mr_expression), &node, sizeof node);
}

/* `part`, in place of the node. Their types differ at most in being a quotient or having a zone. */
static const struct mr_expression *reduce_to(struct mr_arena *arena,
                                             const struct mr_expression *node,
                                             const struct mr_expression *part)
{
    if (mr_type_equal(node->type, part->type))
        return part;
    return mr_node_simplify(
        arena, (struct mr_expression){MR_CAST, node->type, node->span, MR_ARGUMENTS(part)});
}

static const struct mr_expression *simplify_junction(struct mr_arena *arena,
                                                     struct mr_expression node)
{
    bool decisive = node.kind == MR_OR;
    mr_expressions terms = {0};
    MR_EACH(argument, node.arguments) {
        if (mr_expression_is(*argument, decisive))
            return *argument;
        if (!mr_expression_is(*argument, !decisive))
            mr_expression_terms(arena, *argument, node.kind, &terms);
    }
    if (terms.count == 0)
        return mr_constant(arena, node.type, mr_boolean_scalar(!decisive), node.span);
    node.arguments = terms;
    return terms.count == 1 ? terms.items[0] : mr_node_copy(arena, node);
}

static const struct mr_expression *simplify_case(struct mr_arena *arena, struct mr_expression node)
{
    const struct mr_expression **parts = node.arguments.items;
    mr_expressions kept = {0};
    size_t at = 0;
    for (; at + 1 < node.arguments.count && !mr_expression_is(parts[at], true); at += 2) {
        if (parts[at]->kind == MR_CONSTANT)
            continue;
        *MR_PUSH(arena, kept) = parts[at];
        *MR_PUSH(arena, kept) = parts[at + 1];
    }
    const struct mr_expression *otherwise = parts[MR_MIN(at + 1, node.arguments.count - 1)];
    if (kept.count == 0)
        return reduce_to(arena, &node, otherwise);
    *MR_PUSH(arena, kept) = otherwise;
    node.arguments = kept;
    return mr_node_copy(arena, node);
}

static const struct mr_expression *simplify_coalesce(struct mr_arena *arena,
                                                     struct mr_expression node)
{
    mr_expressions kept = {0};
    MR_EACH(argument, node.arguments) {
        if (mr_is_null_constant(*argument))
            continue;
        *MR_PUSH(arena, kept) = *argument;
        if ((*argument)->kind == MR_CONSTANT)
            break;
    }
    if (kept.count == 0)
        return mr_constant(arena, node.type, mr_null_scalar(node.type), node.span);
    node.arguments = kept;
    return kept.count == 1 ? reduce_to(arena, &node, kept.items[0]) : mr_node_copy(arena, node);
}

/* Constants stay in the list. Any other member becomes a comparison. */
static const struct mr_expression *simplify_in(struct mr_arena *arena, struct mr_expression node)
{
    const struct mr_expression *value = node.arguments.items[0];
    mr_expressions kept = {0}, terms = {0};
    *MR_PUSH(arena, kept) = value;
    *MR_PUSH(arena, terms) = mr_boolean_constant(arena, false);
    for (size_t i = 1; i < node.arguments.count; i++) {
        const struct mr_expression *member = node.arguments.items[i];
        if (member->kind == MR_CONSTANT && node.arguments.count > 2)
            *MR_PUSH(arena, kept) = member;
        else
            *MR_PUSH(arena, terms) = mr_known_call(arena, "=", MR_ARGUMENTS(value, member));
    }
    node.arguments = kept;
    if (kept.count > 1)
        terms.items[0] = mr_node_copy(arena, node);
    return simplify_junction(arena, (struct mr_expression){MR_OR, node.type, node.span, terms});
}

static const struct mr_expression *simplify_call(struct mr_arena *arena, struct mr_expression node)
{
    bool sees_nulls = node.kind == MR_CALL && node.function->traits & MR_SEES_NULLS;
    MR_EACH(argument, node.arguments)
        if (!sees_nulls &&
            (mr_is_null_constant(*argument) || (*argument)->type.kind == MR_TYPE_NULL))
            return mr_constant(arena, node.type, mr_null_scalar(node.type), node.span);
    node.arguments = mr_expressions_copy(arena, node.arguments);
    return mr_node_copy(arena, node);
}

static const struct mr_expression *fold(struct mr_arena *arena, const struct mr_expression *node)
{
    MR_EACH(argument, node->arguments)
        if ((*argument)->kind != MR_CONSTANT)
            return node;
    struct mr_expression constant = {MR_CONSTANT, node->type, node->span};
    struct mr_error ignored;
    if (node->kind == MR_CONSTANT || node->kind == MR_COLUMN ||
        mr_evaluate_constant(arena, node, &constant.constant, &ignored) != 0)
        return node;
    return mr_node_copy(arena, constant);
}

const struct mr_expression *mr_node_simplify(struct mr_arena *arena, struct mr_expression node)
{
    switch (node.kind) {
    case MR_AND:
    case MR_OR:
        return fold(arena, simplify_junction(arena, node));
    case MR_CASE:
        return simplify_case(arena, node);
    case MR_COALESCE:
        return simplify_coalesce(arena, node);
    case MR_IN:
        return fold(arena, simplify_in(arena, node));
    default:
        return fold(arena, simplify_call(arena, node));
    }
}
