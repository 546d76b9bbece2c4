/* UNION, INTERSECT and EXCEPT. NULLs count as equal in all three. */
#include <assert.h>

#include "jobs/sql/bind/block.h"

struct operation {
    struct mr_binder *binder;
    const struct mr_query *query;
    MR_LIST(struct mr_rows) branches;
    mr_texts names;
    mr_types types;
};

static size_t place_of_name(mr_texts names, const char *name, size_t guess)
{
    if (guess < names.count && mr_same_name(names.items[guess], name))
        return guess;
    size_t place = 0;
    while (place < names.count && !mr_same_name(names.items[place], name))
        place++;
    return place;
}

static size_t place_in_result(const struct operation *operation, const struct mr_rows *branch,
                              size_t column)
{
    return operation->query->is_by_name
               ? place_of_name(operation->names, branch->names.items[column], column)
               : column;
}

/* Where types have nothing else in common, text takes in the other. */
static void widen_types(struct operation *operation, const struct mr_rows *branch,
                        struct mr_span span)
{
    struct mr_arena *arena = operation->binder->arena;
    if (!operation->query->is_by_name && operation->names.count > 0 &&
        branch->columns.count != operation->names.count)
        mr_bind_fail(operation->binder, span,
                     "this query gives %zu columns, and the first gives %zu", branch->columns.count,
                     operation->names.count);
    for (size_t i = 0; i < branch->columns.count && !operation->binder->has_failed; i++) {
        size_t place = place_in_result(operation, branch, i);
        if (place == operation->names.count) {
            *MR_PUSH(arena, operation->names) = branch->names.items[i];
            *MR_PUSH(arena, operation->types) = MR_TYPE(NULL);
        }
        struct mr_type a = operation->types.items[place], b = branch->columns.items[i].type;
        if (mr_type_common(arena, a, b, &operation->types.items[place]))
            continue;
        operation->types.items[place] = MR_TYPE(TEXT);
        if (a.kind == MR_TYPE_TEXT || b.kind == MR_TYPE_TEXT)
            continue;
        operation->binder->bound->has_type_error = true;
        mr_bind_fail(operation->binder, span, "the column %s is %s here, and %s before",
                     MR_SHOW(mr_slice_of(branch->names.items[i])), mr_type_name(arena, b),
                     mr_type_name(arena, a));
    }
    if (operation->names.count > MR_COLUMNS_MAX)
        mr_bind_fail(operation->binder, span, "the union has more columns than the limit of %d",
                     MR_COLUMNS_MAX);
}

/* The branch's columns in the result's order and types. */
static mr_expressions values_of(const struct operation *operation, const struct mr_rows *branch)
{
    struct mr_binder *binder = operation->binder;
    struct mr_span span = operation->query->span;
    mr_expressions values = {0};
    MR_EACH(type, operation->types)
        *MR_PUSH(binder->arena, values) = mr_null_constant(binder->arena, *type);
    for (size_t i = 0; i < branch->columns.count; i++) {
        size_t place = place_in_result(operation, branch, i);
        assert(place < values.count);
        struct mr_type type = operation->types.items[place];
        const struct mr_expression *value =
            mr_column_expression(binder->arena, branch->columns.items[i], span);
        if (type.kind == MR_TYPE_TEXT && value->type.kind != MR_TYPE_TEXT)
            value = mr_build_cast(&binder->builder, MR_CAST, value, (struct mr_cast_target){type},
                                  span);
        values.items[place] = value != NULL ? mr_bind_coercion(binder, value, type, "UNION")
                                            : mr_bind_fail_building(binder, span, values);
    }
    return values;
}

static struct mr_rows rows_of(const struct operation *operation, struct mr_relation *relation)
{
    struct mr_rows rows = {relation, operation->names};
    for (size_t i = 0; i < operation->types.count; i++) {
        if (relation->kind == MR_UNION_ALL) /* a branch may not know that it holds quotients */
            relation->columns.items[i].type = operation->types.items[i];
        *MR_PUSH(operation->binder->arena, rows.columns) = relation->columns.items[i];
    }
    return rows;
}

/* Appends what puts the rows of one branch in their place: its number, and then each branch's own
 * keys, which are NULL for the rows of the others. */
static void add_order_values(const struct operation *operation, const struct mr_rows *own,
                             mr_expressions *values)
{
    struct mr_arena *arena = operation->binder->arena;
    *MR_PUSH(arena, *values) = mr_integer_constant(arena, own - operation->branches.items);
    MR_EACH(branch, operation->branches)
        MR_EACH(key, branch->order) {
            mr_typed_columns columns = branch->relation->columns;
            struct mr_typed_column column = columns.items[mr_column_place(columns, key->column)];
            *MR_PUSH(arena, *values) =
                branch == own ? mr_column_expression(arena, column, (struct mr_span){0})
                              : mr_null_constant(arena, column.type);
        }
}

static struct mr_rows unite(const struct operation *operation)
{
    struct mr_binder *binder = operation->binder;
    bool needs_order = false;
    MR_EACH(branch, operation->branches)
        needs_order |= branch->order.count > 0 || !mr_has_fixed_order(branch->relation, true);
    needs_order &= operation->query->keeps_duplicates;
    mr_relations inputs = {0};
    MR_EACH(branch, operation->branches) {
        mr_expressions values = values_of(operation, branch);
        if (needs_order)
            add_order_values(operation, branch, &values);
        *MR_PUSH(binder->arena, inputs) = mr_bind_project(binder, branch->relation, values);
        if (binder->has_failed)
            return mr_bind_no_rows(binder);
    }
    struct mr_rows rows = rows_of(operation, mr_bind_union(binder, inputs));
    if (!operation->query->keeps_duplicates)
        rows.relation = mr_bind_distinct(binder, rows.relation);
    if (!needs_order)
        return rows;
    const struct mr_typed_column *next = rows.relation->columns.items + rows.columns.count;
    MR_PUSH(binder->arena, rows.order)->column = next++->id;
    MR_EACH(branch, operation->branches)
        MR_EACH(key, branch->order)
            *MR_PUSH(binder->arena, rows.order) =
                (struct mr_sort_key){next++->id, key->is_descending, key->has_nulls_first};
    return rows;
}

/* With ALL, equal rows are numbered, and the nth on the left matches the nth on the right. */
static struct mr_relation *number_duplicates(struct mr_binder *binder, struct mr_relation *input)
{
    return mr_plan_number_rows(binder->arena, input,
                               mr_ids_of_columns(binder->arena, input->columns), (mr_sort_keys){0},
                               (mr_column_ids){0}, mr_bind_new_column(binder, MR_TYPE(NUMBER)));
}

static struct mr_rows subtract_or_intersect(const struct operation *operation)
{
    struct mr_binder *binder = operation->binder;
    const struct mr_query *query = operation->query;
    struct mr_relation *left = NULL;
    MR_EACH(branch, operation->branches) {
        struct mr_relation *right =
            mr_bind_project(binder, branch->relation, values_of(operation, branch));
        if (!mr_bind_count_join(binder, query->span))
            return mr_bind_no_rows(binder);
        if (left == NULL) {
            left = query->keeps_duplicates ? right : mr_bind_distinct(binder, right);
            continue;
        }
        mr_typed_columns columns = left->columns;
        if (query->keeps_duplicates) {
            left = number_duplicates(binder, left);
            right = number_duplicates(binder, right);
        }
        left = mr_relation_join(
            binder->arena, query->kind == MR_EXCEPT_QUERY ? MR_ANTI_JOIN : MR_SEMI_JOIN, left,
            right,
            mr_same_values(binder->arena, (mr_expressions){0}, left->columns, right->columns));
        left = mr_relation_select(binder->arena, left, columns);
    }
    return left != NULL ? rows_of(operation, left) : mr_bind_no_rows(binder);
}

struct mr_rows mr_bind_set_operation(struct mr_binder *binder, struct mr_block *outer,
                                     const struct mr_query *query)
{
    struct operation operation = {binder, query};
    MR_EACH(written, query->branches) {
        struct mr_rows branch = mr_bind_query(binder, outer, *written);
        widen_types(&operation, &branch, (*written)->span);
        *MR_PUSH(binder->arena, operation.branches) = branch;
    }
    if (binder->has_failed)
        return mr_bind_no_rows(binder);
    return query->kind == MR_UNION_QUERY ? unite(&operation) : subtract_or_intersect(&operation);
}
