#include "jobs/sql/rewrite/join_graph.h"

#include "jobs/sql/rewrite/rewrite.h"

/* Only a plain projection is put off, so that substitutions cannot pile up into large trees. */
static bool only_names_values(const struct mr_relation *project)
{
    MR_EACH(value, project->projection)
        if ((*value)->kind != MR_COLUMN && (*value)->kind != MR_CONSTANT)
            return false;
    return true;
}

bool mr_starts_join_graph(const struct mr_relation *relation)
{
    while (relation->kind == MR_FILTER ||
           (relation->kind == MR_PROJECT && only_names_values(relation)))
        relation = mr_input_of(relation);
    if (relation->kind != MR_JOIN || relation->join.keys.count > 0)
        return false;
    enum mr_join_kind kind = relation->join.kind;
    return kind == MR_INNER_JOIN || kind == MR_SEMI_JOIN || kind == MR_ANTI_JOIN;
}

size_t mr_join_graph_input_of(const struct mr_join_graph *graph, mr_column_id column)
{
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (mr_column_place(graph->inputs.items[i]->columns, column) != MR_NO_PLACE)
            return i;
    return MR_NO_PLACE;
}

static mr_expressions resolved(struct mr_arena *arena, const struct mr_join_graph *graph,
                               mr_expressions expressions)
{
    mr_expressions results = {0};
    MR_EACH(expression, expressions)
        *MR_PUSH(arena, results) =
            mr_expression_substitute(arena, *expression, graph->computed, graph->values);
    return results;
}

static size_t class_of(struct mr_arena *arena, struct mr_join_graph *graph,
                       const struct mr_expression *column)
{
    for (size_t i = 0; i < graph->classes.count; i++)
        if (mr_column_place(graph->classes.items[i], column->column) != MR_NO_PLACE)
            return i;
    mr_typed_columns *class = MR_PUSH(arena, graph->classes);
    *MR_PUSH(arena, *class) = (struct mr_typed_column){column->column, column->type};
    return graph->classes.count - 1;
}

static void equate(struct mr_arena *arena, struct mr_join_graph *graph, mr_expressions columns)
{
    size_t kept = class_of(arena, graph, columns.items[0]);
    size_t merged = class_of(arena, graph, columns.items[1]);
    if (kept == merged)
        return;
    MR_EACH(column, graph->classes.items[merged])
        *MR_PUSH(arena, graph->classes.items[kept]) = *column;
    graph->classes.items[merged] = (mr_typed_columns){0};
}

static void add_test(struct mr_arena *arena, struct mr_join_graph *graph, struct mr_join_test test,
                     mr_expressions conditions)
{
    mr_typed_columns read = {0};
    MR_EACH(condition, conditions)
        mr_expression_columns(arena, *condition, &read);
    MR_EACH(column, read) {
        size_t input = mr_join_graph_input_of(graph, column->id);
        if (input != MR_NO_PLACE)
            *MR_PUSH(arena, test.inputs) = input;
    }
    test.is_risky = mr_any_is_risky(conditions);
    *MR_PUSH(arena, graph->tests) = test;
}

static void add_conditions(struct mr_arena *arena, struct mr_join_graph *graph,
                           mr_expressions conditions)
{
    mr_expressions terms = {0};
    conditions = resolved(arena, graph, conditions);
    MR_EACH(condition, conditions)
        mr_expression_terms(arena, *condition, MR_AND, &terms);
    MR_EACH(term, terms) {
        if (mr_equates_columns(*term))
            equate(arena, graph, (*term)->arguments);
        else
            add_test(arena, graph, (struct mr_join_test){.condition = *term}, MR_ARGUMENTS(*term));
    }
}

static void put_off(struct mr_arena *arena, struct mr_join_graph *graph,
                    const struct mr_relation *project)
{
    mr_expressions values = resolved(arena, graph, project->projection);
    for (size_t i = 0; i < values.count; i++) {
        const struct mr_expression *value = project->projection.items[i];
        if (value->kind == MR_COLUMN && value->column == project->columns.items[i].id)
            continue;
        *MR_PUSH(arena, graph->computed) = project->columns.items[i];
        *MR_PUSH(arena, graph->values) = values.items[i];
    }
}

static void add(struct mr_arena *arena, struct mr_join_graph *graph, struct mr_relation *relation)
{
    if (!mr_starts_join_graph(relation)) {
        *MR_PUSH(arena, graph->inputs) = relation;
        return;
    }
    add(arena, graph, mr_input_of(relation));
    if (relation->kind == MR_FILTER) {
        add_conditions(arena, graph, relation->conditions);
    } else if (relation->kind == MR_PROJECT) {
        put_off(arena, graph, relation);
    } else if (relation->join.kind == MR_INNER_JOIN) {
        add(arena, graph, relation->inputs.items[1]);
        add_conditions(arena, graph, relation->join.conditions);
    } else {
        relation->join.conditions = resolved(arena, graph, relation->join.conditions);
        add_test(arena, graph, (struct mr_join_test){.join = relation}, relation->join.conditions);
    }
}

struct mr_join_graph mr_join_graph_of(struct mr_arena *arena, struct mr_relation *top)
{
    struct mr_join_graph graph = {0};
    add(arena, &graph, top);
    return graph;
}
