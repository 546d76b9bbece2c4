/* A whole query: WITH, its body, ORDER BY and LIMIT. Also VALUES and views. */
#include "jobs/sql/bind/block.h"

enum { QUERY_SIZE = 50 }; /* it takes the memory of about so many terms */

void mr_rename_columns(struct mr_binder *binder, mr_texts *names, mr_names aliases)
{
    if (aliases.count > names->count)
        mr_bind_fail(binder, aliases.items[names->count].span,
                     "there are %zu names for %zu columns", aliases.count, names->count);
    if (aliases.count == 0)
        return;
    mr_texts renamed = {0};
    for (size_t i = 0; i < names->count; i++)
        *MR_PUSH(binder->arena, renamed) =
            i < aliases.count ? aliases.items[i].text : names->items[i];
    mr_make_names_distinct(binder->arena, renamed);
    *names = renamed;
}

static struct mr_rows bind_named(struct mr_binder *binder, struct mr_block *outer,
                                 const struct mr_view *view)
{
    struct mr_rows rows = mr_bind_query(binder, outer, view->query);
    mr_rename_columns(binder, &rows.names, view->columns);
    return rows;
}

struct mr_rows mr_bind_view(struct mr_binder *binder, const struct mr_view *view,
                            struct mr_span use)
{
    MR_EACH(open, binder->open_views)
        if (*open == view)
            mr_bind_fail(binder, use, "the view %s is defined by itself",
                         MR_SHOW(mr_slice_of(view->name.text)));
    *MR_PUSH(binder->arena, binder->open_views) = view;
    struct mr_rows rows = bind_named(binder, NULL, view);
    binder->open_views.count--;
    return rows;
}

static struct mr_rows use_again(struct mr_binder *binder, struct mr_rows shared)
{
    struct mr_rows rows = {mr_plan_use(binder->arena, shared.relation, &binder->last_id),
                           shared.names};
    mr_typed_columns inner = shared.relation->columns;
    const struct mr_typed_column *own = rows.relation->columns.items;
    MR_EACH(column, shared.columns) {
        struct mr_typed_column used = own[mr_column_place(inner, column->id)];
        struct mr_lineage lineage = *mr_lineage_of(binder, column->id);
        *mr_lineage_of(binder, used.id) = lineage;
        *MR_PUSH(binder->arena, rows.columns) = used;
    }
    MR_EACH(key, shared.order)
        *MR_PUSH(binder->arena, rows.order) = (struct mr_sort_key){
            own[mr_column_place(inner, key->column)].id, key->is_descending, key->has_nulls_first};
    return rows;
}

/* A WITH query is bound when it is first used, among the names that its definition sees. */
struct mr_rows mr_bind_with(struct mr_binder *binder, const struct mr_view *with)
{
    size_t at = binder->withs.count - 1;
    while (binder->withs.items[at]->with != with)
        at--;
    struct mr_with_instance *instance = binder->withs.items[at];
    if (instance->rows.relation == NULL) {
        struct mr_rows rows = bind_named(binder, instance->outer, with);
        if (with->uses < 2 || with->is_inlined || binder->has_failed)
            return rows;
        instance->rows = rows;
    }
    return use_again(binder, instance->rows);
}

/* A row that names outer columns or subqueries is a SELECT of its own. */
static struct mr_relation *values_by_rows(struct mr_block **blocks, mr_expressions cells,
                                          size_t width)
{
    struct mr_binder *binder = blocks[0]->binder;
    mr_relations rows = {0};
    for (size_t first = 0; first < cells.count; first += width) {
        struct mr_block *block = blocks[rows.count];
        mr_expressions row = {cells.items + first, width};
        block->from.relation = mr_bind_one_row(binder);
        mr_attach(block, row);
        *MR_PUSH(binder->arena, rows) = mr_bind_project(binder, block->from.relation, row);
    }
    return mr_bind_union(binder, rows);
}

static void unify_column(struct mr_binder *binder, mr_expressions cells, size_t column,
                         size_t width)
{
    mr_expressions values = {0};
    for (size_t at = column; at < cells.count; at += width)
        *MR_PUSH(binder->arena, values) = cells.items[at];
    if (mr_unify_types(&binder->builder, values, "VALUES") != 0)
        mr_bind_fail_building(binder, cells.items[column]->span, values);
    for (size_t row = 0; row < values.count && !binder->has_failed; row++)
        cells.items[row * width + column] = values.items[row];
}

static struct mr_rows bind_values(struct mr_binder *binder, struct mr_block *outer,
                                  const struct mr_query *query)
{
    struct mr_arena *arena = binder->arena;
    size_t width = query->rows.items[0].count;
    struct mr_block **blocks = MR_NEW_ARRAY(arena, struct mr_block *, query->rows.count),
                    *block = NULL;
    struct mr_relation *values = mr_relation_new(arena, MR_VALUES, NULL, NULL);
    bool has_columns = false;
    if (width > MR_COLUMNS_MAX)
        mr_bind_fail(binder, query->span, "VALUES has more columns than the limit of %d",
                     MR_COLUMNS_MAX);
    MR_EACH(row, query->rows) {
        if (block == NULL || block->pendings.count > 0) {
            block = MR_NEW(arena, struct mr_block);
            *block = (struct mr_block){binder, outer};
        }
        blocks[values->values.rows++] = block;
        MR_EACH(term, *row) {
            const struct mr_expression *cell = mr_bind_term(block, *term);
            *MR_PUSH(arena, values->values.cells) = cell;
            has_columns |= cell->has_columns;
        }
    }
    mr_texts names = {0};
    for (size_t i = 0; i < width && !binder->has_failed; i++) {
        unify_column(binder, values->values.cells, i, width);
        *MR_PUSH(arena, names) = mr_arena_format(arena, "col%zu", i);
        *MR_PUSH(arena, values->columns) =
            mr_bind_new_column(binder, values->values.cells.items[i]->type);
    }
    if (binder->has_failed)
        return mr_bind_no_rows(binder);
    values = has_columns ? values_by_rows(blocks, values->values.cells, width) : values;
    return (struct mr_rows){values, names, values->columns};
}

static struct mr_rows bind_body(struct mr_binder *binder, struct mr_block *outer,
                                const struct mr_query *query)
{
    static const struct mr_star plain_star;
    static const struct mr_term star = {MR_STAR_TERM, .star = &plain_star};
    static struct mr_named_term star_item = {.term = &star};
    static const struct mr_select select_all = {.items = {&star_item, 1}};
    if (query->kind == MR_SELECT_QUERY) {
        struct mr_scope from = query->select->from != NULL
                                   ? mr_bind_from(binder, outer, query->select->from)
                                   : (struct mr_scope){mr_bind_one_row(binder)};
        return mr_bind_select(binder, outer, from, query->select, query->order);
    }
    struct mr_rows rows = query->kind == MR_VALUES_QUERY
                              ? bind_values(binder, outer, query)
                              : mr_bind_set_operation(binder, outer, query);
    if (query->order.count == 0)
        return rows;
    return mr_bind_select(binder, outer, mr_scope_of(binder, rows, NULL), &select_all,
                          query->order);
}

/* Of LIMIT or OFFSET, where NULL is as if the clause were not there. */
static uint64_t bind_count(struct mr_binder *binder, const struct mr_term *term, const char *clause,
                           uint64_t usual)
{
    if (term == NULL)
        return usual;
    const struct mr_expression *value =
        mr_bind_coercion(binder, mr_bind_constant(binder, term, clause), MR_TYPE(NUMBER), clause);
    if (value->kind == MR_CONSTANT && value->constant.is_null)
        return usual;
    mr_int128 count =
        value->kind == MR_CONSTANT ? mr_decimal_round(value->constant.decimal, 0).units : -1;
    if (count < 0)
        mr_bind_fail(binder, term->span, "%s needs a number that is not negative", clause);
    return (uint64_t)MR_MIN(count, INT64_MAX);
}

static struct mr_rows bind_limit(struct mr_binder *binder, struct mr_rows rows,
                                 const struct mr_query *query)
{
    uint64_t count = bind_count(binder, query->limit, "LIMIT", MR_NO_LIMIT);
    uint64_t offset = bind_count(binder, query->offset, "OFFSET", 0);
    if (binder->has_failed || (count == MR_NO_LIMIT && offset == 0))
        return rows;
    if (rows.order.count > 0 ? !mr_follows_series(binder, rows)
                             : !mr_has_fixed_order(rows.relation, false))
        rows.relation = mr_bind_sort(binder, rows);
    else if (count != MR_NO_LIMIT && mr_has_fixed_order(rows.relation, true))
        binder->bound->may_stop_early = true;
    rows.relation = mr_relation_limit(binder->arena, rows.relation, offset, count);
    return rows;
}

struct mr_rows mr_bind_query(struct mr_binder *binder, struct mr_block *outer,
                             const struct mr_query *query)
{
    size_t withs = binder->withs.count;
    struct mr_rows rows = mr_bind_no_rows(binder);
    if (mr_bind_descend(binder, query->span)) {
        MR_EACH(with, query->with) {
            struct mr_with_instance *instance = MR_NEW(binder->arena, struct mr_with_instance);
            *instance = (struct mr_with_instance){*with, outer};
            *MR_PUSH(binder->arena, binder->withs) = instance;
        }
        mr_bind_charge(binder, QUERY_SIZE + query->with.count, query->span);
        rows = bind_limit(binder, bind_body(binder, outer, query), query);
    }
    binder->withs.count = withs;
    binder->depth--;
    return binder->has_failed ? mr_bind_no_rows(binder) : rows;
}
