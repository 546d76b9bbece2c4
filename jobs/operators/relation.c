#include "jobs/operators/relation.h"

#include <assert.h>

#include "common/expression/build.h"

struct mr_relation *mr_relation_new(struct mr_arena *arena, enum mr_relation_kind kind,
                                    struct mr_relation *first, struct mr_relation *second)
{
    struct mr_relation *relation = MR_NEW(arena, struct mr_relation);
    relation->kind = kind;
    if (first != NULL)
        *MR_PUSH(arena, relation->inputs) = first;
    if (second != NULL)
        *MR_PUSH(arena, relation->inputs) = second;
    return relation;
}

struct mr_relation *mr_relation_copy(struct mr_arena *arena, const struct mr_relation *relation)
{
    struct mr_relation *copy = MR_NEW(arena, struct mr_relation);
    *copy = *relation;
    copy->inputs = (mr_relations){0};
    MR_EACH(input, relation->inputs)
        *MR_PUSH(arena, copy->inputs) = *input;
    return copy;
}

static void append_columns(struct mr_arena *arena, mr_typed_columns *into, mr_typed_columns more)
{
    MR_EACH(column, more)
        *MR_PUSH(arena, *into) = *column;
}

static mr_typed_columns join_columns(struct mr_arena *arena, const struct mr_relation *join)
{
    mr_typed_columns columns = {0};
    append_columns(arena, &columns, join->inputs.items[0]->columns);
    if (mr_join_gives_right(join->join.kind))
        append_columns(arena, &columns, join->inputs.items[1]->columns);
    if (join->join.kind == MR_MARK_JOIN)
        *MR_PUSH(arena, columns) = (struct mr_typed_column){join->join.mark, MR_TYPE(BOOLEAN)};
    return columns;
}

void mr_relation_derive_columns(struct mr_arena *arena, struct mr_relation *relation)
{
    mr_typed_columns columns = {0};
    switch (relation->kind) {
    case MR_FILTER:
    case MR_SORT:
    case MR_LIMIT:
    case MR_BLOOM_FILTER:
        columns = mr_input_of(relation)->columns;
        break;
    case MR_AGGREGATE:
        columns =
            mr_columns_with_ids(arena, mr_input_of(relation)->columns, relation->aggregate.keys);
        MR_EACH(call, relation->aggregate.calls)
            *MR_PUSH(arena, columns) = call->result;
        break;
    case MR_JOIN:
        columns = join_columns(arena, relation);
        break;
    case MR_WINDOW:
        append_columns(arena, &columns, mr_input_of(relation)->columns);
        MR_EACH(call, relation->window.calls)
            *MR_PUSH(arena, columns) = call->call.result;
        break;
    default:
        return;
    }
    relation->columns = columns;
}

static struct mr_relation *passing_on(struct mr_arena *arena, enum mr_relation_kind kind,
                                      struct mr_relation *input)
{
    struct mr_relation *relation = mr_relation_new(arena, kind, input, NULL);
    relation->columns = input->columns;
    relation->rows = input->rows;
    return relation;
}

struct mr_relation *mr_relation_filter(struct mr_arena *arena, struct mr_relation *input,
                                       mr_expressions conditions)
{
    if (conditions.count == 0)
        return input;
    struct mr_relation *filter = passing_on(arena, MR_FILTER, input);
    filter->conditions = conditions;
    return filter;
}

struct mr_relation *mr_relation_project(struct mr_arena *arena, struct mr_relation *input,
                                        mr_typed_columns columns, mr_expressions projection)
{
    struct mr_relation *project = passing_on(arena, MR_PROJECT, input);
    project->columns = columns;
    project->projection = projection;
    return project;
}

struct mr_relation *mr_relation_select(struct mr_arena *arena, struct mr_relation *input,
                                       mr_typed_columns columns)
{
    bool is_same = columns.count == input->columns.count;
    for (size_t i = 0; is_same && i < columns.count; i++)
        is_same = columns.items[i].id == input->columns.items[i].id;
    if (is_same)
        return input;
    return mr_relation_project(arena, input, columns, mr_expressions_of_columns(arena, columns));
}

mr_column_ids mr_relation_compute(struct mr_arena *arena, struct mr_relation **relation,
                                  mr_expressions values, mr_column_id *last_id)
{
    mr_column_ids ids = {0};
    struct mr_relation *project = NULL;
    MR_EACH(value, values) {
        if ((*value)->kind == MR_COLUMN) {
            *MR_PUSH(arena, ids) = (*value)->column;
            continue;
        }
        if (project == NULL) {
            project = *relation = mr_relation_new(arena, MR_PROJECT, *relation, NULL);
            project->rows = mr_input_of(project)->rows;
            append_columns(arena, &project->columns, mr_input_of(project)->columns);
            project->projection = mr_expressions_of_columns(arena, project->columns);
        }
        *MR_PUSH(arena, project->columns) = (struct mr_typed_column){++*last_id, (*value)->type};
        *MR_PUSH(arena, project->projection) = *value;
        *MR_PUSH(arena, ids) = *last_id;
    }
    return ids;
}

struct mr_relation *mr_relation_join(struct mr_arena *arena, enum mr_join_kind kind,
                                     struct mr_relation *left, struct mr_relation *right,
                                     mr_expressions conditions)
{
    struct mr_relation *join = mr_relation_new(arena, MR_JOIN, left, right);
    join->join.kind = kind;
    join->join.conditions = conditions;
    mr_relation_derive_columns(arena, join);
    return join;
}

struct mr_relation *mr_relation_sort(struct mr_arena *arena, struct mr_relation *input,
                                     mr_sort_keys keys)
{
    struct mr_relation *sort = passing_on(arena, MR_SORT, input);
    sort->sort.keys = keys;
    return sort;
}

struct mr_relation *mr_relation_limit(struct mr_arena *arena, struct mr_relation *input,
                                      uint64_t offset, uint64_t count)
{
    struct mr_relation *limit = passing_on(arena, MR_LIMIT, input);
    limit->limit.offset = offset;
    limit->limit.count = count;
    return limit;
}

size_t mr_column_place(mr_typed_columns columns, mr_column_id id)
{
    /* The columns of a wide table have consecutive ids, and need no search. */
    size_t guess = columns.count > 0 ? id - columns.items[0].id : 0;
    if (guess < columns.count && columns.items[guess].id == id)
        return guess;
    for (size_t place = 0; place < columns.count; place++)
        if (columns.items[place].id == id)
            return place;
    return MR_NO_PLACE;
}

mr_typed_columns mr_columns_with_ids(struct mr_arena *arena, mr_typed_columns columns,
                                     mr_column_ids ids)
{
    mr_typed_columns found = {0};
    MR_EACH(id, ids) {
        size_t place = mr_column_place(columns, *id);
        assert(place < columns.count);
        *MR_PUSH(arena, found) = columns.items[place];
    }
    return found;
}

mr_column_ids mr_ids_of_columns(struct mr_arena *arena, mr_typed_columns columns)
{
    mr_column_ids ids = {0};
    MR_EACH(column, columns)
        *MR_PUSH(arena, ids) = column->id;
    return ids;
}

mr_types mr_types_of_columns(struct mr_arena *arena, mr_typed_columns columns)
{
    mr_types types = {0};
    MR_EACH(column, columns)
        *MR_PUSH(arena, types) = column->type;
    return types;
}

mr_expressions mr_expressions_of_columns(struct mr_arena *arena, mr_typed_columns columns)
{
    mr_expressions expressions = {0};
    MR_EACH(column, columns)
        *MR_PUSH(arena, expressions) = mr_column_expression(arena, *column, (struct mr_span){0});
    return expressions;
}

bool mr_ids_hold(mr_column_ids ids, mr_column_id id)
{
    MR_EACH(held, ids)
        if (*held == id)
            return true;
    return false;
}

static void read_ids(struct mr_arena *arena, mr_column_ids more, mr_column_ids *ids)
{
    MR_EACH(id, more)
        *MR_PUSH(arena, *ids) = *id;
}

static void read_keys(struct mr_arena *arena, mr_sort_keys keys, mr_column_ids *ids)
{
    MR_EACH(key, keys)
        *MR_PUSH(arena, *ids) = key->column;
}

static void read_expressions(struct mr_arena *arena, mr_expressions expressions, mr_column_ids *ids)
{
    MR_EACH(expression, expressions) {
        mr_typed_columns columns = {0};
        mr_expression_columns(arena, *expression, &columns);
        MR_EACH(column, columns)
            *MR_PUSH(arena, *ids) = column->id;
    }
}

static void read_call(struct mr_arena *arena, const struct mr_aggregate_call *call,
                      mr_column_ids *ids)
{
    read_ids(arena, call->arguments, ids);
    read_keys(arena, call->order, ids);
    if (call->filter != 0)
        *MR_PUSH(arena, *ids) = call->filter;
}

void mr_relation_reads(struct mr_arena *arena, const struct mr_relation *relation,
                       mr_column_ids *ids)
{
    switch (relation->kind) {
    case MR_FILTER:
        read_expressions(arena, relation->conditions, ids);
        break;
    case MR_PROJECT:
        read_expressions(arena, relation->projection, ids);
        break;
    case MR_UNNEST:
        read_ids(arena, relation->unnest.lists, ids);
        break;
    case MR_AGGREGATE:
        read_ids(arena, relation->aggregate.keys, ids);
        MR_EACH(call, relation->aggregate.calls)
            read_call(arena, call, ids);
        break;
    case MR_JOIN:
        for (size_t side = 0; side < 2; side++)
            read_ids(arena, mr_join_key_columns(arena, relation->join.keys, side), ids);
        read_expressions(arena, relation->join.conditions, ids);
        break;
    case MR_WINDOW:
        read_ids(arena, relation->window.partition, ids);
        read_keys(arena, relation->window.order, ids);
        read_ids(arena, relation->window.ties, ids);
        MR_EACH(call, relation->window.calls)
            read_call(arena, &call->call, ids);
        break;
    case MR_SORT:
        read_keys(arena, relation->sort.keys, ids);
        break;
    case MR_BLOOM_FILTER:
        read_ids(arena, relation->bloom.keys, ids);
        break;
    default:
        break;
    }
}

void mr_relation_walk(struct mr_relation *relation,
                      void (*visit)(void *context, struct mr_relation *relation), void *context)
{
    MR_EACH(input, relation->inputs)
        mr_relation_walk(*input, visit, context);
    visit(context, relation);
}

mr_column_ids mr_join_key_columns(struct mr_arena *arena, mr_join_keys keys, size_t side)
{
    mr_column_ids ids = {0};
    MR_EACH(key, keys)
        *MR_PUSH(arena, ids) = side == 0 ? key->left : key->right;
    return ids;
}

bool mr_join_keeps_unmatched(enum mr_join_kind kind, size_t side)
{
    if (side == 1)
        return kind == MR_RIGHT_JOIN || kind == MR_FULL_JOIN;
    return kind != MR_INNER_JOIN && kind != MR_RIGHT_JOIN && kind != MR_SEMI_JOIN;
}

bool mr_join_gives_right(enum mr_join_kind kind)
{
    return kind != MR_SEMI_JOIN && kind != MR_ANTI_JOIN && kind != MR_MARK_JOIN;
}
