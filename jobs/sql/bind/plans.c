/* Small pieces of plans that several clauses build. */
#include "jobs/sql/bind/block.h"

struct mr_relation *mr_bind_one_row(struct mr_binder *binder)
{
    struct mr_relation *row = mr_relation_new(binder->arena, MR_VALUES, NULL, NULL);
    row->values.rows = 1;
    return row;
}

struct mr_rows mr_bind_no_rows(struct mr_binder *binder)
{
    return (struct mr_rows){mr_relation_new(binder->arena, MR_VALUES, NULL, NULL)};
}

static mr_column_id add_value(struct mr_binder *binder, struct mr_relation *project,
                              const struct mr_expression *value)
{
    struct mr_typed_column column = mr_bind_new_column(binder, value->type);
    if (value->kind == MR_COLUMN) {
        struct mr_lineage source = *mr_lineage_of(binder, value->column);
        *mr_lineage_of(binder, column.id) = (struct mr_lineage){NULL, source.table, source.field};
    }
    *MR_PUSH(binder->arena, project->columns) = column;
    *MR_PUSH(binder->arena, project->projection) = value;
    return column.id;
}

/* A column of an outer query is computed too: it is a constant here, and no relation gives it. */
mr_column_ids mr_bind_compute(struct mr_binder *binder, struct mr_relation **relation,
                              mr_expressions values)
{
    struct mr_arena *arena = binder->arena;
    struct mr_relation *input = *relation,
                       *project = mr_relation_new(arena, MR_PROJECT, input, NULL);
    mr_column_ids ids = {0};
    MR_EACH(value, values) {
        bool is_given = (*value)->kind == MR_COLUMN &&
                        mr_column_place(input->columns, (*value)->column) != MR_NO_PLACE;
        mr_column_id id = is_given ? (*value)->column : 0;
        for (size_t i = 0; id == 0 && i < project->columns.count; i++)
            if (mr_expression_equal(project->projection.items[i], *value))
                id = project->columns.items[i].id;
        *MR_PUSH(arena, ids) = id != 0 ? id : add_value(binder, project, *value);
    }
    if (project->columns.count == 0)
        return ids;
    MR_EACH(column, input->columns) {
        *MR_PUSH(arena, project->columns) = *column;
        *MR_PUSH(arena, project->projection) = mr_column_expression(arena, *column, input->span);
    }
    mr_bind_charge(binder, project->columns.count, values.items[0]->span);
    *relation = project;
    return ids;
}

struct mr_relation *mr_bind_project(struct mr_binder *binder, struct mr_relation *input,
                                    mr_expressions values)
{
    struct mr_relation *project = mr_relation_new(binder->arena, MR_PROJECT, input, NULL);
    MR_EACH(value, values) {
        add_value(binder, project, *value);
        mr_bind_charge(binder, 1, (*value)->span);
    }
    return project;
}

struct mr_relation *mr_bind_distinct(struct mr_binder *binder, struct mr_relation *input)
{
    struct mr_relation *distinct = mr_relation_new(binder->arena, MR_AGGREGATE, input, NULL);
    distinct->aggregate.keys = mr_ids_of_columns(binder->arena, input->columns);
    distinct->columns = input->columns;
    return distinct;
}

struct mr_relation *mr_bind_union(struct mr_binder *binder, mr_relations inputs)
{
    if (inputs.count == 1)
        return inputs.items[0];
    struct mr_relation *all = mr_relation_new(binder->arena, MR_UNION_ALL, NULL, NULL);
    all->inputs = inputs;
    MR_EACH(column, inputs.items[0]->columns)
        *MR_PUSH(binder->arena, all->columns) = mr_bind_new_column(binder, column->type);
    return all;
}

bool mr_bind_count_join(struct mr_binder *binder, struct mr_span span)
{
    if (++binder->joins > MR_SQL_JOINS_MAX)
        mr_bind_fail(binder, span,
                     "the query has more joins, subqueries and windows than the limit of %d",
                     MR_SQL_JOINS_MAX);
    return !binder->has_failed;
}

struct mr_relation *mr_bind_flatten(struct mr_binder *binder, struct mr_relation *join,
                                    struct mr_span span)
{
    if (binder->has_failed)
        return join;
    join->span = span;
    mr_column_id before = binder->last_id;
    struct mr_relation *flat =
        mr_decorrelate(binder->arena, join, &binder->last_id, &binder->domains);
    MR_EACH(domain, binder->domains)
        if (domain->queries > MR_DOMAIN_QUERIES_MAX)
            mr_bind_fail(binder, span,
                         "a subquery in this one would be computed for each combination of the "
                         "rows of more queries round it than the limit of %d",
                         MR_DOMAIN_QUERIES_MAX);
    size_t size = join->columns.count + (binder->last_id - before);
    if (flat != join) { /* which may have copied all of the right input */
        mr_relations copied = mr_plan_relations(binder->arena, join->inputs.items[1]);
        MR_EACH(relation, copied)
            size += 1 + (*relation)->columns.count;
    }
    mr_bind_charge(binder, size, span);
    return flat;
}

bool mr_has_fixed_order(const struct mr_relation *relation, bool by_streaming)
{
    switch (relation->kind) {
    case MR_SCAN:
    case MR_VALUES:
        return true;
    case MR_FILTER:
    case MR_PROJECT:
    case MR_UNNEST:
        return mr_has_fixed_order(mr_input_of(relation), by_streaming);
    case MR_LIMIT:
        return !by_streaming && mr_has_fixed_order(mr_input_of(relation), false);
    case MR_AGGREGATE:
        return !by_streaming && relation->aggregate.keys.count == 0;
    case MR_UNION_ALL:
        MR_EACH(input, relation->inputs)
            if (!mr_has_fixed_order(*input, true))
                return false;
        return true;
    default:
        return false;
    }
}

static void add_key(struct mr_arena *arena, mr_sort_keys *keys, struct mr_sort_key key)
{
    MR_EACH(earlier, *keys)
        if (earlier->column == key.column)
            return;
    *MR_PUSH(arena, *keys) = key;
}

struct mr_relation *mr_bind_sort(struct mr_binder *binder, struct mr_rows rows)
{
    mr_sort_keys keys = {0};
    MR_EACH(key, rows.order)
        add_key(binder->arena, &keys, *key);
    MR_EACH(column, rows.columns)
        add_key(binder->arena, &keys, (struct mr_sort_key){column->id});
    return mr_relation_sort(binder->arena, rows.relation, keys);
}
