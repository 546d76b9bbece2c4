/* Walks over whole plans, and the small plans that flattening is made of. */
#include "jobs/operators/aggregate/function.h"
#include "jobs/operators/window/function.h"
#include "jobs/sql/rewrite/decorrelate_parts.h"

struct walk {
    struct mr_arena *arena;
    mr_relations found, shared;
};

static void collect(struct walk *walk, struct mr_relation *relation)
{
    bool is_known = false;
    if (relation->kind == MR_SHARED) {
        MR_EACH(shared, walk->shared)
            is_known |= *shared == mr_input_of(relation);
        if (!is_known)
            *MR_PUSH(walk->arena, walk->shared) = mr_input_of(relation);
    }
    if (!is_known)
        MR_EACH(input, relation->inputs)
            collect(walk, *input);
    *MR_PUSH(walk->arena, walk->found) = relation;
}

mr_relations mr_plan_relations(struct mr_arena *arena, struct mr_relation *plan)
{
    struct walk walk = {arena};
    collect(&walk, plan);
    return walk.found;
}

mr_relations mr_plan_relations_but(struct mr_arena *arena, struct mr_relation *plan,
                                   struct mr_relation *left_out)
{
    struct walk walk = {arena};
    *MR_PUSH(arena, walk.shared) = left_out;
    collect(&walk, plan);
    return walk.found;
}

mr_expressions *mr_own_expressions(struct mr_relation *relation)
{
    switch (relation->kind) {
    case MR_FILTER:
        return &relation->conditions;
    case MR_PROJECT:
        return &relation->projection;
    case MR_JOIN:
        return &relation->join.conditions;
    default:
        return NULL;
    }
}

struct search {
    mr_typed_columns columns;
    bool is_found;
};

static bool seek_column(void *context, const struct mr_expression *node)
{
    struct search *search = context;
    search->is_found |=
        node->kind == MR_COLUMN && mr_column_place(search->columns, node->column) != MR_NO_PLACE;
    return node->has_columns && !search->is_found;
}

bool mr_names_any(const struct mr_expression *expression, mr_typed_columns columns)
{
    struct search search = {columns};
    mr_expression_walk(expression, seek_column, &search);
    return search.is_found;
}

struct outer_search {
    struct mr_arena *arena;
    const struct mr_relation *relation;
    mr_expressions found;
};

static bool note_outer_column(void *context, const struct mr_expression *node)
{
    struct outer_search *search = context;
    if (node->kind != MR_COLUMN)
        return node->has_columns;
    MR_EACH(input, search->relation->inputs)
        if (mr_column_place((*input)->columns, node->column) != MR_NO_PLACE)
            return false;
    MR_EACH(found, search->found)
        if ((*found)->column == node->column)
            return false;
    *MR_PUSH(search->arena, search->found) = node;
    return false;
}

mr_expressions mr_plan_outer_columns(struct mr_arena *arena, struct mr_relation *plan)
{
    struct mr_arena scratch = {0};
    struct outer_search search = {arena};
    mr_relations relations = mr_plan_relations(&scratch, plan);
    MR_EACH(relation, relations) {
        const mr_expressions *own = mr_own_expressions(*relation);
        search.relation = *relation;
        for (size_t i = 0; own != NULL && i < own->count; i++)
            mr_expression_walk(own->items[i], note_outer_column, &search);
    }
    mr_arena_free(&scratch);
    return search.found;
}

static void rewrite_own(struct mr_arena *arena, struct mr_relation *relation,
                        const struct mr_expression *(*replace)(void *,
                                                               const struct mr_expression *),
                        void *context)
{
    mr_expressions *own = mr_own_expressions(relation), rewritten = {0};
    if (own == NULL)
        return;
    MR_EACH(expression, *own)
        *MR_PUSH(arena, rewritten) = mr_expression_rewrite(arena, *expression, replace, context);
    *own = rewritten;
}

void mr_plan_rewrite(struct mr_arena *arena, struct mr_relation *plan,
                     const struct mr_expression *(*replace)(void *context,
                                                            const struct mr_expression *node),
                     void *context)
{
    mr_relations relations = mr_plan_relations(arena, plan);
    MR_EACH(relation, relations)
        rewrite_own(arena, *relation, replace, context);
}

mr_typed_columns mr_columns_like(struct mr_arena *arena, mr_typed_columns columns,
                                 mr_column_id *last_id)
{
    mr_typed_columns like = {0};
    MR_EACH(column, columns)
        *MR_PUSH(arena, like) = (struct mr_typed_column){++*last_id, column->type};
    return like;
}

struct renumbering {
    struct mr_arena *arena;
    mr_typed_columns from, to;
};

static void renumber(const struct renumbering *how, mr_column_id *id)
{
    size_t place = mr_column_place(how->from, *id);
    *id = place != MR_NO_PLACE ? how->to.items[place].id : *id;
}

/* Lists may be shared, so each is copied before it is changed. */
#define UNSHARE(how, list) ((list) = MR_JOINED((how)->arena, list, (__typeof__(list)){0}))

static void renumber_ids(const struct renumbering *how, mr_column_ids *ids)
{
    UNSHARE(how, *ids);
    MR_EACH(id, *ids)
        renumber(how, id);
}

static void renumber_order(const struct renumbering *how, mr_sort_keys *order)
{
    UNSHARE(how, *order);
    MR_EACH(key, *order)
        renumber(how, &key->column);
}

static const struct mr_expression *renumber_node(void *context, const struct mr_expression *node)
{
    const struct renumbering *how = context;
    size_t place = node->kind == MR_COLUMN ? mr_column_place(how->from, node->column) : MR_NO_PLACE;
    return place != MR_NO_PLACE ? mr_column_expression(how->arena, how->to.items[place], node->span)
                                : NULL;
}

static void renumber_call(const struct renumbering *how, struct mr_aggregate_call *call)
{
    renumber_ids(how, &call->arguments);
    renumber_order(how, &call->order);
    renumber(how, &call->filter);
    renumber(how, &call->result.id);
}

static void renumber_relation(struct renumbering *how, struct mr_relation *relation)
{
    UNSHARE(how, relation->columns);
    MR_EACH(column, relation->columns)
        renumber(how, &column->id);
    rewrite_own(how->arena, relation, renumber_node, how);
    switch (relation->kind) {
    case MR_UNNEST:
        renumber_ids(how, &relation->unnest.lists);
        renumber_ids(how, &relation->unnest.items);
        break;
    case MR_AGGREGATE:
        renumber_ids(how, &relation->aggregate.keys);
        UNSHARE(how, relation->aggregate.calls);
        MR_EACH(call, relation->aggregate.calls)
            renumber_call(how, call);
        break;
    case MR_JOIN:
        UNSHARE(how, relation->join.keys);
        MR_EACH(key, relation->join.keys) {
            renumber(how, &key->left);
            renumber(how, &key->right);
        }
        renumber(how, &relation->join.mark);
        break;
    case MR_WINDOW:
        renumber_ids(how, &relation->window.partition);
        renumber_order(how, &relation->window.order);
        renumber_ids(how, &relation->window.ties);
        UNSHARE(how, relation->window.calls);
        MR_EACH(call, relation->window.calls)
            renumber_call(how, &call->call);
        break;
    case MR_SORT:
        renumber_order(how, &relation->sort.keys);
        break;
    default:
        break;
    }
    if (relation->kind != MR_SHARED && relation->kind != MR_UNION_ALL) /* these make their ids */
        MR_EACH(input, relation->inputs)
            renumber_relation(how, *input);
}

void mr_plan_renumber(struct mr_arena *arena, struct mr_relation *plan, mr_column_id *last_id)
{
    struct renumbering how = {arena, plan->columns, mr_columns_like(arena, plan->columns, last_id)};
    renumber_relation(&how, plan);
}

struct mr_relation *mr_plan_use(struct mr_arena *arena, struct mr_relation *plan,
                                mr_column_id *last_id)
{
    struct mr_relation *use = mr_relation_new(arena, MR_SHARED, plan, NULL);
    use->columns = mr_columns_like(arena, plan->columns, last_id);
    return use;
}

mr_expressions mr_same_values(struct mr_arena *arena, mr_expressions conditions, mr_typed_columns a,
                              mr_typed_columns b)
{
    mr_expressions left = mr_expressions_of_columns(arena, a), same = {0};
    mr_expressions right = mr_expressions_of_columns(arena, b);
    for (size_t i = 0; i < a.count; i++)
        *MR_PUSH(arena, same) = mr_known_call(arena, "is not distinct from",
                                              MR_ARGUMENTS(left.items[i], right.items[i]));
    return MR_JOINED(arena, same, conditions);
}

struct mr_relation *mr_plan_number_rows(struct mr_arena *arena, struct mr_relation *input,
                                        mr_column_ids partition, mr_sort_keys order,
                                        mr_column_ids ties, struct mr_typed_column number)
{
    struct mr_relation *window = mr_relation_new(arena, MR_WINDOW, input, NULL);
    window->window.partition = partition;
    window->window.order = order;
    window->window.ties = ties;
    *MR_PUSH(arena, window->window.calls) = (struct mr_window_call){
        mr_window_function_named("row_number"),
        {.result = number},
        {.is_range = true, .start.edge = MR_UNBOUNDED_PRECEDING, .end.edge = MR_CURRENT_ROW}};
    mr_relation_derive_columns(arena, window);
    return window;
}

struct mr_relation *mr_project_also(struct mr_arena *arena, const struct mr_relation *project,
                                    struct mr_relation *input, mr_typed_columns passed)
{
    mr_typed_columns more = {0};
    MR_EACH(column, passed)
        if (mr_column_place(project->columns, column->id) == MR_NO_PLACE)
            *MR_PUSH(arena, more) = *column;
    mr_expressions values = mr_expressions_of_columns(arena, more);
    return mr_relation_project(arena, input, MR_JOINED(arena, project->columns, more),
                               MR_JOINED(arena, project->projection, values));
}

struct mr_relation *mr_join_groups(const struct mr_flattening *flattening, struct mr_relation *left,
                                   struct mr_relation *grouped, mr_expressions conditions)
{
    struct mr_arena *arena = flattening->arena;
    struct mr_error unused;
    struct mr_expression_builder builder = {.arena = arena, .error = &unused};
    struct mr_relation results = {MR_PROJECT};
    grouped->aggregate.calls =
        MR_JOINED(arena, grouped->aggregate.calls, (__typeof__(grouped->aggregate.calls)){0});
    MR_EACH(call, grouped->aggregate.calls) {
        bool is_count = mr_aggregate_is_count(call->function);
        *MR_PUSH(arena, results.columns) = call->result;
        call->result.id = is_count ? ++*flattening->last_id : call->result.id;
        const struct mr_expression *value = mr_column_expression(arena, call->result, call->span);
        *MR_PUSH(arena, results.projection) =
            is_count ? mr_build_form(&builder, MR_COALESCE,
                                     MR_ARGUMENTS(value, mr_integer_constant(arena, 0)), call->span)
                     : value;
    }
    mr_relation_derive_columns(arena, grouped);
    struct mr_relation *join = mr_relation_join(arena, MR_LEFT_JOIN, left, grouped, conditions);
    return mr_project_also(arena, &results, join, left->columns);
}
