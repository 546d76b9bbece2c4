#include "common/expression/expression.h"

#include "common/expression/memo.h"
#include "common/expression/node.h"

static bool equal(struct mr_memo *known, const struct mr_expression *a,
                  const struct mr_expression *b)
{
    if (a == b)
        return true;
    if (!mr_nodes_alike(a, b))
        return false;
    bool is_worth_knowing = a->depth > 2;
    if (is_worth_knowing && *mr_memo_at(known, (uintptr_t)a) == b)
        return true;
    for (size_t i = 0; i < a->arguments.count; i++)
        if (!equal(known, a->arguments.items[i], b->arguments.items[i]))
            return false;
    if (is_worth_knowing)
        *mr_memo_at(known, (uintptr_t)a) = b;
    return true;
}

bool mr_expression_equal(const struct mr_expression *a, const struct mr_expression *b)
{
    struct mr_memo known = {0};
    bool are_equal = equal(&known, a, b);
    mr_memo_free(&known);
    return are_equal;
}

bool mr_expression_calls(const struct mr_expression *expression, const char *name)
{
    return expression->kind == MR_CALL &&
           mr_slice_equal(mr_function_name(expression->function), mr_slice_of(name));
}

bool mr_expression_is(const struct mr_expression *expression, bool truth)
{
    return expression->kind == MR_CONSTANT && expression->type.kind == MR_TYPE_BOOLEAN &&
           !expression->constant.is_null && expression->constant.boolean == truth;
}

struct walk {
    bool (*visit)(void *context, const struct mr_expression *node);
    void *context;
    struct mr_memo seen;
};

static void walk_from(struct walk *walk, const struct mr_expression *node)
{
    if (mr_memo_add(&walk->seen, (uintptr_t)node) && walk->visit(walk->context, node))
        MR_EACH(argument, node->arguments)
            walk_from(walk, *argument);
}

void mr_expression_walk(const struct mr_expression *expression,
                        bool (*visit)(void *context, const struct mr_expression *node),
                        void *context)
{
    struct walk walk = {visit, context};
    walk_from(&walk, expression);
    mr_memo_free(&walk.seen);
}

static size_t place_among(mr_typed_columns columns, mr_column_id id)
{
    size_t place = 0;
    while (place < columns.count && columns.items[place].id != id)
        place++;
    return place;
}

struct collection {
    struct mr_arena *arena;
    mr_typed_columns *columns;
};

static bool collect_column(void *context, const struct mr_expression *node)
{
    const struct collection *found = context;
    if (node->kind == MR_COLUMN &&
        place_among(*found->columns, node->column) == found->columns->count)
        *MR_PUSH(found->arena, *found->columns) =
            (struct mr_typed_column){node->column, node->type};
    return node->has_columns;
}

void mr_expression_columns(struct mr_arena *arena, const struct mr_expression *expression,
                           mr_typed_columns *columns)
{
    mr_expression_walk(expression, collect_column, &(struct collection){arena, columns});
}

void mr_expression_terms(struct mr_arena *arena, const struct mr_expression *expression,
                         enum mr_expression_kind kind, mr_expressions *terms)
{
    if (expression->kind != kind)
        *MR_PUSH(arena, *terms) = expression;
    else
        MR_EACH(term, expression->arguments)
            *MR_PUSH(arena, *terms) = *term;
}

struct rewrite {
    struct mr_arena *arena;
    const struct mr_expression *(*replace)(void *context, const struct mr_expression *node);
    void *context;
    struct mr_memo done;
};

static const struct mr_expression *rewrite_from(struct rewrite *rewrite,
                                                const struct mr_expression *node);

static const struct mr_expression *rewrite_arguments(struct rewrite *rewrite,
                                                     const struct mr_expression *node)
{
    struct mr_expression copy = *node;
    for (size_t i = 0; i < node->arguments.count; i++) {
        const struct mr_expression *argument = rewrite_from(rewrite, node->arguments.items[i]);
        if (argument == node->arguments.items[i])
            continue;
        if (copy.arguments.items == node->arguments.items)
            copy.arguments = mr_expressions_copy(rewrite->arena, node->arguments);
        copy.arguments.items[i] = argument;
    }
    return copy.arguments.items == node->arguments.items ? node
                                                         : mr_node_simplify(rewrite->arena, copy);
}

static const struct mr_expression *rewrite_from(struct rewrite *rewrite,
                                                const struct mr_expression *node)
{
    const struct mr_expression *result = *mr_memo_at(&rewrite->done, (uintptr_t)node);
    if (result == NULL)
        result = rewrite->replace(rewrite->context, node);
    if (result == NULL)
        result = rewrite_arguments(rewrite, node);
    *mr_memo_at(&rewrite->done, (uintptr_t)node) = result;
    return result;
}

const struct mr_expression *mr_expression_rewrite(
    struct mr_arena *arena, const struct mr_expression *expression,
    const struct mr_expression *(*replace)(void *context, const struct mr_expression *node),
    void *context)
{
    struct rewrite rewrite = {arena, replace, context};
    expression = rewrite_from(&rewrite, expression);
    mr_memo_free(&rewrite.done);
    return expression;
}

struct substitution {
    mr_typed_columns columns;
    mr_expressions values;
};

static const struct mr_expression *substitute(void *context, const struct mr_expression *node)
{
    const struct substitution *all = context;
    if (node->kind != MR_COLUMN)
        return node->has_columns ? NULL : node;
    size_t place = place_among(all->columns, node->column);
    return place < all->columns.count ? all->values.items[place] : node;
}

const struct mr_expression *mr_expression_substitute(struct mr_arena *arena,
                                                     const struct mr_expression *expression,
                                                     mr_typed_columns columns,
                                                     mr_expressions values)
{
    return mr_expression_rewrite(arena, expression, substitute,
                                 &(struct substitution){columns, values});
}

static bool is_never_true(const struct mr_expression *condition)
{
    if (condition->kind == MR_CONSTANT)
        return !mr_expression_is(condition, true);
    if (condition->kind == MR_IN)
        return mr_is_null_constant(condition->arguments.items[0]);
    if (condition->kind != MR_AND && condition->kind != MR_OR)
        return false;
    size_t count = 0;
    MR_EACH(term, condition->arguments)
        count += (*term)->depth < 8 && is_never_true(*term);
    return condition->kind == MR_AND ? count > 0 : count == condition->arguments.count;
}

/* Puts in the NULLs, and sees what folding leaves. */
bool mr_expression_rejects_nulls(const struct mr_expression *expression, mr_typed_columns columns)
{
    struct mr_arena arena = {0};
    mr_expressions nulls = {0};
    MR_EACH(column, columns)
        *MR_PUSH(&arena, nulls) = mr_null_constant(&arena, column->type);
    bool rejects = is_never_true(mr_expression_substitute(&arena, expression, columns, nulls));
    mr_arena_free(&arena);
    return rejects;
}
