#include "jobs/sql/rewrite/rewrite.h"

#include "jobs/operators/window/function.h"

static void limit_sort(struct mr_relation *limit)
{
    struct mr_relation *below = mr_input_of(limit);
    while (below->kind == MR_PROJECT)
        below = mr_input_of(below);
    uint64_t rows = 0;
    if (below->kind == MR_SORT && below->sort.limit == 0 && limit->limit.count != MR_NO_LIMIT &&
        !__builtin_add_overflow(limit->limit.offset, limit->limit.count, &rows))
        below->sort.limit = rows;
}

/* A value is computed only for the rows that the limit keeps. Else it would fail or not by how many
 * more rows happened to be in the same chunk. */
static void compute_after(struct mr_arena *arena, struct mr_relation *limit)
{
    struct mr_relation project = *mr_input_of(limit), *input = mr_input_of(&project);
    struct mr_relation *lowered =
        mr_relation_limit(arena, input, limit->limit.offset, limit->limit.count);
    *limit = *mr_relation_project(arena, lowered, project.columns, project.projection);
}

static bool has_risky_projection(const struct mr_relation *relation)
{
    for (; relation->kind == MR_PROJECT; relation = mr_input_of(relation))
        if (mr_any_is_risky(relation->projection))
            return true;
    return false;
}

static void place_limit(struct mr_plan *plan, struct mr_relation *limit)
{
    for (; has_risky_projection(mr_input_of(limit)); limit = mr_input_of(limit))
        compute_after(plan->arena, limit);
    if (mr_plan_uses(plan, MR_GROUP_LIMIT))
        limit_sort(limit);
}

static bool is_column(const struct mr_expression *expression, mr_column_id id)
{
    return expression->kind == MR_COLUMN && expression->column == id;
}

/* What a condition says of a row's number. */
struct cutoff {
    uint64_t highest; /* that the number can be, or 0 if there is no such bound */
    bool says_no_more;
};

static struct cutoff cutoff_of(const struct mr_expression *condition, mr_column_id number)
{
    static const struct {
        const char *name;
        size_t column, bound; /* places among the arguments */
        enum { AT_MOST, BELOW, EQUAL, BETWEEN } kind;
    } forms[] = {{"<=", 0, 1, AT_MOST},     {"<", 0, 1, BELOW}, {"=", 0, 1, EQUAL},
                 {">=", 1, 0, AT_MOST},     {">", 1, 0, BELOW}, {"=", 1, 0, EQUAL},
                 {"between", 0, 2, BETWEEN}};
    for (size_t i = 0; i < MR_COUNT(forms); i++) {
        if (!mr_expression_calls(condition, forms[i].name) ||
            !is_column(condition->arguments.items[forms[i].column], number))
            continue;
        const struct mr_expression *bound = condition->arguments.items[forms[i].bound];
        if (bound->kind != MR_CONSTANT || bound->type.kind != MR_TYPE_NUMBER ||
            bound->constant.is_null)
            continue;
        struct mr_decimal value = bound->constant.decimal;
        if (value.scale != 0 || value.units <= 0 || value.units > INT32_MAX)
            continue;
        uint64_t highest = (uint64_t)value.units - (forms[i].kind == BELOW);
        return (struct cutoff){highest,
                               forms[i].kind == EQUAL ? highest == 1 : forms[i].kind != BETWEEN};
    }
    return (struct cutoff){0};
}

/* The first rows of a partition keep their numbers and ranks when the others are gone. */
static bool looks_only_back(const struct mr_relation *window)
{
    MR_EACH(call, window->window.calls)
        if (call->function == NULL || call->function->kind > MR_DENSE_RANK)
            return false;
    return true;
}

static void limit_groups(struct mr_arena *arena, struct mr_relation *window, uint64_t limit)
{
    mr_sort_keys keys = {0};
    MR_EACH(column, window->window.partition)
        *MR_PUSH(arena, keys) = (struct mr_sort_key){*column};
    MR_EACH(key, window->window.order)
        *MR_PUSH(arena, keys) = *key;
    MR_EACH(column, window->window.ties)
        *MR_PUSH(arena, keys) = (struct mr_sort_key){*column};
    struct mr_relation *sort = mr_relation_sort(arena, mr_input_of(window), keys);
    sort->sort.group_keys = window->window.partition.count;
    sort->sort.limit = limit;
    sort->sort.is_unordered = true;
    window->inputs.items[0] = sort;
}

static void drop_condition(struct mr_arena *arena, struct mr_relation *filter,
                           const struct mr_expression *dropped)
{
    mr_expressions kept = {0};
    MR_EACH(condition, filter->conditions)
        if (*condition != dropped)
            *MR_PUSH(arena, kept) = *condition;
    if (kept.count > 0)
        filter->conditions = kept;
    else
        *filter = *mr_relation_select(arena, mr_input_of(filter), filter->columns);
}

/* A sort below the window takes over the cutoff. If nothing else reads the number, pruning then
 * drops the window. */
static void limit_window(struct mr_arena *arena, struct mr_relation *filter)
{
    struct mr_relation *window = mr_input_of(filter);
    if (window->kind != MR_WINDOW || !looks_only_back(window))
        return;
    MR_EACH(call, window->window.calls)
        MR_EACH(condition, filter->conditions) {
            struct cutoff cutoff = cutoff_of(*condition, call->call.result.id);
            if (call->function->kind != MR_ROW_NUMBER || cutoff.highest == 0)
                continue;
            limit_groups(arena, window, cutoff.highest);
            if (cutoff.says_no_more)
                drop_condition(arena, filter, *condition);
            return;
        }
}

static void visit(void *context, struct mr_relation *relation)
{
    struct mr_plan *plan = context;
    if (relation->kind == MR_LIMIT && relation->limit.count == 0)
        *relation = *mr_empty_relation(plan->arena, relation->columns);
    else if (relation->kind == MR_LIMIT)
        place_limit(plan, relation);
    else if (relation->kind == MR_FILTER && mr_plan_uses(plan, MR_GROUP_LIMIT))
        limit_window(plan->arena, relation);
}

void mr_limit_sorts(struct mr_plan *plan)
{
    mr_plan_walk(plan, visit, plan);
}
