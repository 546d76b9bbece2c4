/* Input: a script in SQL, bound to tables that have a column of each type. A plan must name only
 * columns that reach it, and an error must point into the script. */
#include "common/format/table.h"
#include "jobs/sql/bind/binder.h"
#include "jobs/sql/rewrite/decorrelate.h"
#include "jobs/sql/syntax/lexer.h"
#include "tests/fuzz/fuzz.h"

static const struct mr_column item = {"item", {MR_TYPE_NUMBER}};
static struct mr_column columns[] = {
    {"a", {MR_TYPE_NUMBER}},
    {"b", {MR_TYPE_NUMBER}},
    {"c", {MR_TYPE_TEXT}},
    {"d", {MR_TYPE_DATE}},
    {"e", {MR_TYPE_TIMESTAMP}},
    {"f", {MR_TYPE_DOUBLE}},
    {"g", {MR_TYPE_BOOLEAN}},
    {"l", {MR_TYPE_LIST, .members = &item, .member_count = 1}},
    {"s", {MR_TYPE_STRUCT, .members = &item, .member_count = 1}},
    {"n", {MR_TYPE_NULL}},
};

static int open_table(void *context, const struct mr_table_request *request,
                      const struct mr_table **table, struct mr_error *error)
{
    static struct mr_column_facts facts[MR_COUNT(columns)];
    static const struct mr_table only = {.columns = {columns, MR_COUNT(columns)}, .facts = facts};
    *table = &only;
    return 0;
}

static void require_given(const struct mr_relation *input, mr_column_ids ids)
{
    MR_EACH(id, ids)
        REQUIRE(mr_column_place(input->columns, *id) != MR_NO_PLACE);
}

static void require_keys(const struct mr_relation *input, mr_sort_keys keys)
{
    MR_EACH(key, keys)
        require_given(input, (mr_column_ids){&key->column, 1});
}

static void check_call(const struct mr_relation *input, struct mr_aggregate_call call)
{
    require_given(input, call.arguments);
    require_given(input, (mr_column_ids){&call.filter, call.filter != 0});
    require_keys(input, call.order);
}

static void check_relation(const struct mr_relation *relation)
{
    for (size_t i = 0; i < relation->columns.count; i++)
        REQUIRE(mr_column_place(relation->columns, relation->columns.items[i].id) == i);
    const struct mr_relation *input = relation->inputs.count > 0 ? mr_input_of(relation) : relation;
    switch (relation->kind) {
    case MR_AGGREGATE:
        require_given(input, relation->aggregate.keys);
        MR_EACH(call, relation->aggregate.calls)
            check_call(input, *call);
        break;
    case MR_WINDOW:
        require_given(input, relation->window.partition);
        require_given(input, relation->window.ties);
        require_keys(input, relation->window.order);
        MR_EACH(call, relation->window.calls)
            check_call(input, call->call);
        break;
    case MR_JOIN:
        MR_EACH(key, relation->join.keys) {
            require_given(input, (mr_column_ids){&key->left, 1});
            require_given(relation->inputs.items[1], (mr_column_ids){&key->right, 1});
        }
        break;
    case MR_SORT:
        require_keys(input, relation->sort.keys);
        break;
    case MR_UNNEST:
        require_given(input, relation->unnest.lists);
        break;
    case MR_UNION_ALL:
    case MR_SHARED:
        MR_EACH(each, relation->inputs)
            REQUIRE((*each)->columns.count == relation->columns.count);
        break;
    default:
        break;
    }
}

void fuzz(struct mr_arena *arena, struct mr_slice input)
{
    struct mr_node variable = {MR_NODE_TEXT, .key = "v", .text = "1"};
    struct mr_node variables = {MR_NODE_MAP, .children = {&variable, 1}};
    struct mr_catalog catalog = {{(const char *[]){"t", "u"}, 2}, open_table, NULL, &variables};
    struct mr_script script;
    struct mr_bound_query bound;
    struct mr_error error = {0};
    (void)mr_sql_is_unfinished(input);
    if (is_refused(mr_sql_parse(arena, input, &script, &error), &error) ||
        is_refused(mr_sql_bind(arena, &script, &catalog, &bound, &error), &error)) {
        REQUIRE(error.kind == MR_ERROR_USAGE && error.span.begin <= input.size);
        return;
    }
    REQUIRE(bound.names.count > 0 && bound.names.count == bound.plan->columns.count);
    REQUIRE(mr_plan_outer_columns(arena, bound.plan).count == 0);
    mr_relations relations = mr_plan_relations(arena, bound.plan);
    MR_EACH(relation, relations)
        check_relation(*relation);
}
