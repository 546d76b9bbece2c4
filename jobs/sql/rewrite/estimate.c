#include "jobs/sql/rewrite/estimate.h"

#include <inttypes.h>
#include <math.h>

#include "common/column/nested.h"
#include "jobs/sql/rewrite/rewrite.h"

#define ROWS_MAX 1e30 /* keeps products finite */

enum { UNKNOWN_TEXT_WIDTH = 24, ITEMS_OF_A_LIST = 4 };

double mr_row_width(struct mr_plan *plan, mr_typed_columns columns)
{
    double width = MR_SIZE_OF_A_ROW;
    MR_EACH(column, columns) {
        double known = mr_statistics_of(plan, column->id)->width;
        width += known > 0                           ? known
                 : column->type.kind >= MR_TYPE_TEXT ? UNKNOWN_TEXT_WIDTH
                                                     : MR_USUAL_WIDTH;
    }
    return width;
}

double mr_guess_selectivity(const struct mr_expression *condition)
{
    return mr_is_equality(condition) || mr_expression_calls(condition, "is null") ? 0.1 : 0.4;
}

/* Conditions are seldom independent, so each further one counts for less. */
static double guess_all(mr_expressions conditions)
{
    double share = 1;
    for (size_t i = 0; i < conditions.count; i++)
        share *= pow(mr_guess_selectivity(conditions.items[i]), 1 / (double)(i + 1));
    return share;
}

double mr_key_domain(struct mr_plan *plan, mr_join_keys keys)
{
    double domain = 1, left_rows = 1, right_rows = 1, widest = 1;
    MR_EACH(key, keys) {
        struct mr_column_statistics left = *mr_statistics_of(plan, key->left);
        struct mr_column_statistics right = *mr_statistics_of(plan, key->right);
        double values = fmax(1, fmax(left.distinct, right.distinct));
        domain = fmin(domain * values, ROWS_MAX);
        widest = fmax(widest, values);
        left_rows = fmax(left_rows, left.table_rows);
        right_rows = fmax(right_rows, right.table_rows);
    }
    /* Several keys together are most likely the smaller table's own. */
    return fmax(widest, fmin(domain, fmin(left_rows, right_rows)));
}

static double join_rows(struct mr_plan *plan, const struct mr_relation *join)
{
    double left = join->inputs.items[0]->rows, right = join->inputs.items[1]->rows;
    double matches =
        right / mr_key_domain(plan, join->join.keys) * guess_all(join->join.conditions);
    switch (join->join.kind) {
    case MR_INNER_JOIN:
        return left * matches;
    case MR_LEFT_JOIN:
        return left * fmax(matches, 1);
    case MR_RIGHT_JOIN:
        return fmax(left * matches, right);
    case MR_FULL_JOIN:
        return fmax(left * matches, fmax(left, right));
    case MR_SEMI_JOIN:
        return left * fmin(matches, 1);
    case MR_ANTI_JOIN:
        return left * fmax(1 - matches, 0.3);
    default:
        return left;
    }
}

static double distinct_rows(struct mr_plan *plan, mr_column_ids ids, double rows)
{
    double groups = 1;
    MR_EACH(id, ids) {
        double distinct = mr_statistics_of(plan, *id)->distinct;
        groups = fmin(groups * (distinct > 0 ? distinct : rows), rows);
    }
    return groups;
}

static void inherit(struct mr_plan *plan, mr_column_id heir, mr_column_id origin)
{
    struct mr_column_statistics statistics = *mr_statistics_of(plan, origin);
    if (statistics.name == NULL && heir != origin)
        statistics.name = mr_arena_format(plan->arena, "#%" PRIu32, origin);
    *mr_statistics_of(plan, heir) = statistics;
}

static void describe_projection(struct mr_plan *plan, const struct mr_relation *project)
{
    for (size_t i = 0; i < project->columns.count; i++) {
        const struct mr_expression *value = project->projection.items[i];
        mr_column_id id = project->columns.items[i].id;
        if (value->kind == MR_COLUMN) {
            inherit(plan, id, value->column);
        } else if (mr_statistics_of(plan, id)->distinct == 0) {
            mr_typed_columns read = {0};
            mr_expression_columns(plan->arena, value, &read);
            double distinct =
                distinct_rows(plan, mr_ids_of_columns(plan->arena, read), project->rows);
            *mr_statistics_of(plan, id) =
                (struct mr_column_statistics){.distinct = distinct, .table_rows = project->rows};
        }
    }
}

static void describe_columns(struct mr_plan *plan, const struct mr_relation *relation)
{
    if (relation->kind == MR_PROJECT)
        describe_projection(plan, relation);
    for (size_t i = 0; i < relation->columns.count; i++) {
        mr_column_id id = relation->columns.items[i].id;
        if (relation->kind == MR_SHARED)
            inherit(plan, id, relation->shared.origins.items[i]);
        struct mr_column_statistics *statistics = mr_statistics_of(plan, id);
        if (statistics->distinct == 0)
            statistics->distinct = statistics->table_rows = relation->rows;
    }
}

/* For each row. Those of a constant, such as a series has, are counted. */
static double items_of_lists(const struct mr_relation *unnest)
{
    const struct mr_relation *input = mr_input_of(unnest);
    if (input->kind != MR_PROJECT)
        return ITEMS_OF_A_LIST;
    const struct mr_expression *list =
        input->projection.items[mr_column_place(input->columns, unnest->unnest.lists.items[0])];
    if (list->kind != MR_CONSTANT || list->constant.is_null)
        return ITEMS_OF_A_LIST;
    struct mr_json_cursor cursor = mr_json_open(list->constant.text);
    struct mr_slice item;
    size_t count = 0;
    while (mr_json_next(&cursor, NULL, &item))
        count++;
    return (double)count;
}

static double rows_of(struct mr_plan *plan, const struct mr_relation *relation)
{
    double input = 0;
    MR_EACH(each, relation->inputs)
        input += (*each)->rows;
    switch (relation->kind) {
    case MR_SCAN:
    case MR_EXCHANGE:
        return relation->rows;
    case MR_VALUES:
        return (double)relation->values.rows;
    case MR_SHARED:
        return plan->trees.items[relation->shared.number]->rows;
    case MR_FILTER:
        return input * (relation->selectivity > 0 ? relation->selectivity
                                                  : guess_all(relation->conditions));
    case MR_UNNEST:
        return input * items_of_lists(relation);
    case MR_AGGREGATE:
        return distinct_rows(plan, relation->aggregate.keys, input);
    case MR_JOIN:
        return join_rows(plan, relation);
    case MR_SORT:
        return relation->sort.limit > 0 && relation->sort.group_keys == 0
                   ? fmin(input, (double)relation->sort.limit)
                   : input;
    case MR_LIMIT:
        return fmin(input, (double)relation->limit.count);
    default:
        return input;
    }
}

void mr_estimate(struct mr_plan *plan, struct mr_relation *relation)
{
    relation->rows = fmin(fmax(rows_of(plan, relation), 1), ROWS_MAX);
    describe_columns(plan, relation);
}

static void visit(void *plan, struct mr_relation *relation)
{
    mr_estimate(plan, relation);
}

void mr_estimate_plan(struct mr_plan *plan)
{
    mr_plan_walk(plan, visit, plan);
}
