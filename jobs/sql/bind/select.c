/* One SELECT: its clauses are bound, and then planned in the order in which SQL applies them. */
#include "jobs/sql/bind/block.h"

/* All that a block computes after grouping, in one list, since each step looks at all of it. */
struct results {
    mr_expressions values; /* the items, further keys, then HAVING and QUALIFY */
    mr_sort_keys order;    /* their `column` is an index of `values` */
    mr_numbers distinct_on;
};

/* The item that a bare name means in ORDER BY, where it comes before a column. */
static const struct mr_item *item_named(struct mr_block *block, const struct mr_term *term)
{
    bool is_name = term->kind == MR_NAME_TERM && term->path.count == 1;
    const struct mr_item *found = is_name ? mr_find_alias(block, term->path.items[0]) : NULL;
    /* After a set operation there are only the result's columns, under their titles. */
    if (found != NULL || (!is_name && block->select->from != NULL))
        return found;
    const char *title = mr_term_title(block->binder, term);
    uint64_t hash = mr_name_hash(title);
    MR_EACH(item, block->items)
        if (item->hash == hash && mr_same_name(item->name, title)) {
            if (found != NULL && !mr_expression_equal(found->value, item->value))
                return NULL;
            found = item;
        }
    return found;
}

/* Returns the key's index in the results. */
static size_t bind_key(struct mr_block *block, struct results *results, const struct mr_term *term,
                       const char *clause)
{
    if (term->kind == MR_STRING_TERM || term->kind == MR_VARIABLE_TERM)
        mr_bind_fail(block->binder, term->span,
                     "%s needs a column, and this is text; a name stands in double quotes", clause);
    if (results->values.count > 2 * MR_COLUMNS_MAX)
        mr_bind_fail(block->binder, term->span, "%s has more keys than the limit of %d", clause,
                     MR_COLUMNS_MAX);
    if (block->binder->has_failed)
        return 0;
    const struct mr_item *item = mr_item_at(block, term, clause);
    item = item != NULL ? item : item_named(block, term);
    if (item != NULL)
        return (size_t)(item - block->items.items);
    const struct mr_expression *value = mr_bind_term(block, term);
    for (size_t i = 0; i < results->values.count; i++)
        if (mr_expression_equal(results->values.items[i], value))
            return i;
    *MR_PUSH(block->binder->arena, results->values) = value;
    return results->values.count - 1;
}

static void add_key(struct mr_block *block, struct results *results, size_t index,
                    const struct mr_ordering *ordering)
{
    if (index >= results->values.count) /* after an error */
        return;
    MR_EACH(key, results->order)
        if (key->column == index)
            return;
    mr_bind_note_ordered(block->binder, results->values.items[index]);
    *MR_PUSH(block->binder->arena, results->order) = (struct mr_sort_key){
        (mr_column_id)index, ordering->is_descending, ordering->has_nulls_first};
}

static struct results bind_results(struct mr_block *block, mr_orderings order)
{
    struct mr_arena *arena = block->binder->arena;
    struct results results = {0};
    MR_EACH(item, block->items)
        *MR_PUSH(arena, results.values) = item->value;
    block->is_past_grouping = block->is_in_having = true;
    const struct mr_expression *having = mr_bind_condition(block, block->select->having, "HAVING");
    block->is_in_having = false;
    mr_pending_refuse(block, having, MR_PENDING(WINDOW) | MR_PENDING(UNNEST), "HAVING");
    const struct mr_expression *qualify =
        mr_bind_condition(block, block->select->qualify, "QUALIFY");
    mr_pending_refuse(block, qualify, MR_PENDING(UNNEST), "QUALIFY");
    MR_EACH(ordering, order) {
        if (ordering->term != NULL)
            add_key(block, &results, bind_key(block, &results, ordering->term, "ORDER BY"),
                    ordering);
        for (size_t i = 0; ordering->term == NULL && i < block->items.count; i++)
            add_key(block, &results, i, ordering);
    }
    MR_EACH(term, block->select->distinct_on)
        *MR_PUSH(arena, results.distinct_on) = bind_key(block, &results, *term, "DISTINCT ON");
    block->is_past_grouping = false;
    *MR_PUSH(arena, results.values) = having;
    *MR_PUSH(arena, results.values) = qualify;
    return results;
}

/* Without an ORDER BY of its own, a block that keeps its input's rows keeps their order too. */
static void inherit_order(struct mr_block *block, struct results *results)
{
    struct mr_arena *arena = block->binder->arena;
    mr_typed_columns columns = block->from.relation->columns;
    MR_EACH(key, block->from.order) {
        const struct mr_expression *value = mr_column_expression(
            arena, columns.items[mr_column_place(columns, key->column)], (struct mr_span){0});
        size_t index = 0;
        while (index < results->values.count &&
               !mr_expression_equal(results->values.items[index], value))
            index++;
        if (index == results->values.count && block->select->is_distinct)
            return;
        if (index == results->values.count)
            *MR_PUSH(arena, results->values) = value;
        *MR_PUSH(arena, results->order) =
            (struct mr_sort_key){(mr_column_id)index, key->is_descending, key->has_nulls_first};
    }
}

/* Of the rows that agree in `keys`, it keeps the first in the result's order. */
static struct mr_relation *first_of_each(struct mr_binder *binder, struct mr_rows rows,
                                         mr_column_ids keys)
{
    struct mr_arena *arena = binder->arena;
    mr_column_ids ties = {0};
    MR_EACH(column, rows.columns)
        if (!mr_ids_hold(keys, column->id))
            *MR_PUSH(arena, ties) = column->id;
    struct mr_typed_column number = mr_bind_new_column(binder, MR_TYPE(NUMBER));
    mr_expressions conditions = {0};
    *MR_PUSH(arena, conditions) =
        mr_known_call(arena, "<=",
                      MR_ARGUMENTS(mr_column_expression(arena, number, (struct mr_span){0}),
                                   mr_integer_constant(arena, 1)));
    return mr_relation_filter(
        arena, mr_plan_number_rows(arena, rows.relation, keys, rows.order, ties, number),
        conditions);
}

static struct mr_rows project(struct mr_block *block, struct results results)
{
    struct mr_binder *binder = block->binder;
    struct mr_arena *arena = binder->arena;
    struct mr_rows rows = {mr_bind_project(binder, block->from.relation, results.values)};
    const struct mr_typed_column *columns = rows.relation->columns.items;
    MR_EACH(item, block->items) {
        *MR_PUSH(arena, rows.columns) = columns[rows.names.count];
        *MR_PUSH(arena, rows.names) = item->name;
    }
    mr_make_names_distinct(arena, rows.names);
    MR_EACH(key, results.order)
        key->column = columns[key->column].id;
    rows.order = results.order;

    mr_column_ids keys = {0};
    MR_EACH(index, results.distinct_on)
        if (!mr_ids_hold(keys, columns[*index].id))
            *MR_PUSH(arena, keys) = columns[*index].id;
    if (block->select->is_distinct && results.values.count > rows.columns.count)
        keys = mr_ids_of_columns(arena, rows.columns);
    if (keys.count > 0)
        rows.relation = first_of_each(binder, rows, keys);
    else if (block->select->is_distinct)
        rows.relation = mr_bind_distinct(binder, rows.relation);
    return rows;
}

struct mr_rows mr_bind_select(struct mr_binder *binder, struct mr_block *outer,
                              struct mr_scope from, const struct mr_select *select,
                              mr_orderings order)
{
    struct mr_block *block = MR_NEW(binder->arena, struct mr_block);
    *block = (struct mr_block){binder, outer, select, from};
    mr_bind_items(block);
    const struct mr_expression *where = mr_bind_condition(block, select->where, "WHERE");
    mr_pending_refuse(block, where, ~MR_PENDING(SUBQUERY), "WHERE");
    if (binder->has_failed)
        return mr_bind_no_rows(binder);
    mr_bind_groups(block);
    struct results results = bind_results(block, order);

    mr_attach_filter(block, where);
    if (mr_block_is_grouped(block))
        mr_attach_groups(block, results.values);
    if (binder->has_failed)
        return mr_bind_no_rows(binder);
    const struct mr_expression **filters = results.values.items + results.values.count - 2;
    mr_attach_filter(block, filters[0]);
    mr_attach_windows(block, results.values);
    mr_attach_filter(block, filters[1]);
    results.values.count -= 2;
    mr_attach(block, results.values);
    if (binder->has_failed)
        return mr_bind_no_rows(binder);
    if (order.count == 0)
        inherit_order(block, &results);
    return project(block, results);
}
