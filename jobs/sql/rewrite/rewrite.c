#include "jobs/sql/rewrite/rewrite.h"

#include "jobs/sql/rewrite/estimate.h"

bool mr_any_is_risky(mr_expressions expressions)
{
    MR_EACH(expression, expressions)
        if ((*expression)->is_risky)
            return true;
    return false;
}

struct column_search {
    mr_typed_columns columns;
    bool has_other;
};

static bool find_other_column(void *context, const struct mr_expression *node)
{
    struct column_search *search = context;
    if (node->kind == MR_COLUMN && mr_column_place(search->columns, node->column) == MR_NO_PLACE)
        search->has_other = true;
    return node->has_columns && !search->has_other;
}

bool mr_reads_only(const struct mr_expression *expression, mr_typed_columns columns)
{
    struct column_search search = {columns};
    mr_expression_walk(expression, find_other_column, &search);
    return !search.has_other;
}

bool mr_is_equality(const struct mr_expression *condition)
{
    return mr_expression_calls(condition, "=") ||
           mr_expression_calls(condition, "is not distinct from");
}

bool mr_equates_columns(const struct mr_expression *condition)
{
    if (!mr_expression_calls(condition, "="))
        return false;
    const struct mr_expression *a = condition->arguments.items[0],
                               *b = condition->arguments.items[1];
    return a->kind == MR_COLUMN && b->kind == MR_COLUMN && a->column != b->column &&
           a->type.kind == b->type.kind;
}

bool mr_expressions_hold(mr_expressions expressions, const struct mr_expression *expression)
{
    MR_EACH(held, expressions)
        if ((*held)->hash == expression->hash && mr_expression_equal(*held, expression))
            return true;
    return false;
}

static void prune(struct mr_plan *plan)
{
    if (mr_plan_uses(plan, MR_PRUNING))
        mr_prune_columns(plan);
}

int mr_rewrite(struct mr_plan *plan, struct mr_error *error)
{
    mr_group_equal_intervals(plan);
    if (mr_plan_uses(plan, MR_FACTORING))
        mr_factor_conditions(plan);
    if (mr_plan_uses(plan, MR_PUSHDOWN))
        mr_push_filters_down(plan);
    mr_limit_sorts(plan);
    if (mr_plan_uses(plan, MR_PRUNING))
        mr_read_nested_fields(plan);
    if (mr_plan_uses(plan, MR_SPLIT_DISTINCT))
        mr_split_distinct_aggregates(plan);
    prune(plan); /* so that samples are of the wanted columns alone */
    if (mr_sample_tables(plan, error) != 0)
        return -1;
    mr_order_joins(plan);
    prune(plan);
    if (mr_plan_uses(plan, MR_SHARED_SCANS))
        mr_share_scans(plan);
    mr_estimate_plan(plan);
    return 0;
}
