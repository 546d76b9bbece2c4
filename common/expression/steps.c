/* From expressions to steps. */
#include "common/expression/steps.h"

#include <assert.h>

#include "common/expression/cast.h"
#include "common/expression/memo.h"

struct compiler {
    struct mr_arena *arena;
    mr_typed_columns input;
    struct mr_memo columns, by_node, by_hash;
};

static void release(void *object)
{
    struct mr_preparation *preparation = object;
    mr_arena_free(&preparation->arena);
    mr_buffer_free(&preparation->settings);
}

static struct mr_operand constant_operand(struct mr_arena *arena, const struct mr_expression *node)
{
    struct mr_scalar *value = MR_NEW(arena, struct mr_scalar);
    *value = node->constant;
    if (value->form != MR_FORM_DECIMALS)
        return (struct mr_operand){mr_scalar_vector(value)};
    struct mr_decimal number =
        value->is_null ? (struct mr_decimal){0} : mr_decimal_normalize(value->decimal);
    if (!mr_decimal_is_short(number))
        return (struct mr_operand){mr_scalar_vector(value)};
    *value = (struct mr_scalar){MR_FORM_INTEGERS, value->is_null, .integer = (int64_t)number.units};
    struct mr_operand operand = {mr_scalar_vector(value)};
    operand.vector.scale = number.scale;
    return operand;
}

static void finish_step(struct compiler *compiler, struct mr_step *step)
{
    const struct mr_expression *node = step->expression;
    if (node->kind == MR_CONSTANT) {
        step->value = constant_operand(compiler->arena, node);
    } else if (node->kind == MR_COLUMN) {
        const struct mr_typed_column *column = *mr_memo_at(&compiler->columns, node->column + 1ULL);
        assert(column != NULL && "the input lacks a column");
        step->place = (size_t)(column - compiler->input.items);
    } else {
        step->operands = MR_NEW_ARRAY(compiler->arena, struct mr_operand, step->arguments.count);
        mr_arena_defer(compiler->arena, release, &step->preparation);
        MR_EACH(argument, step->arguments)
            (*argument)->uses++;
    }
}

static bool are_same(const struct mr_step *a, const struct mr_step *b)
{
    if (a->expression->kind == MR_IN)
        return mr_expression_equal(a->expression, b->expression);
    if (!mr_nodes_alike(a->expression, b->expression))
        return false;
    for (size_t i = 0; i < a->arguments.count; i++)
        if (a->arguments.items[i] != b->arguments.items[i] ||
            !mr_type_equal(a->expression->arguments.items[i]->type,
                           b->expression->arguments.items[i]->type))
            return false;
    return true;
}

static struct mr_step *compile(struct compiler *compiler, const struct mr_expression *node)
{
    while ((node->kind == MR_CAST || node->kind == MR_TRY_CAST) && mr_cast_changes_nothing(node))
        node = node->arguments.items[0];
    struct mr_step *step = (struct mr_step *)*mr_memo_at(&compiler->by_node, (uintptr_t)node);
    if (step != NULL)
        return step;
    struct mr_step *made = MR_NEW(compiler->arena, struct mr_step);
    made->expression = node;
    for (size_t i = 0; i < (node->kind == MR_IN ? 1 : node->arguments.count); i++) {
        struct mr_step *argument = compile(compiler, node->arguments.items[i]);
        *MR_PUSH(compiler->arena, made->arguments) = argument;
    }
    const void **first_alike = mr_memo_at(&compiler->by_hash, node->hash | 1);
    step = made->next_alike = (struct mr_step *)*first_alike;
    while (step != NULL && !are_same(step, made))
        step = step->next_alike;
    if (step == NULL) {
        *first_alike = step = made;
        finish_step(compiler, step);
    }
    *mr_memo_at(&compiler->by_node, (uintptr_t)node) = step;
    return step;
}

void mr_steps_compile(struct mr_evaluator *evaluator, mr_typed_columns input,
                      mr_expressions expressions)
{
    struct compiler compiler = {evaluator->arena, input};
    MR_EACH(column, input)
        *mr_memo_at(&compiler.columns, column->id + 1ULL) = column;
    MR_EACH(expression, expressions) {
        struct mr_step *root = compile(&compiler, *expression);
        root->uses++;
        *MR_PUSH(evaluator->arena, evaluator->roots) = root;
    }
    mr_memo_free(&compiler.columns);
    mr_memo_free(&compiler.by_node);
    mr_memo_free(&compiler.by_hash);
}
