/* FROM: the names that its tables bring, and their joins. */
#include "jobs/sql/bind/block.h"

struct mr_scope mr_scope_of(struct mr_binder *binder, struct mr_rows rows, const char *table)
{
    struct mr_scope scope = {rows.relation, .order = rows.order};
    for (size_t i = 0; i < rows.columns.count; i++)
        *MR_PUSH(binder->arena, scope.columns) = (struct mr_visible){
            table, rows.names.items[i], mr_name_hash(rows.names.items[i]), rows.columns.items[i]};
    return scope;
}

static struct mr_block *block_over(struct mr_binder *binder, struct mr_block *outer,
                                   struct mr_scope scope)
{
    struct mr_block *block = MR_NEW(binder->arena, struct mr_block);
    *block = (struct mr_block){binder, outer, .from = scope};
    return block;
}

struct joining {
    struct mr_binder *binder;
    const struct mr_from *from;
    enum mr_join_kind kind;
    struct mr_scope sides[2];
    mr_names shared;       /* by USING or NATURAL */
    mr_expressions merged; /* the value that each of those then has */
};

static mr_names names_in_common(const struct joining *joining)
{
    struct mr_binder *binder = joining->binder;
    mr_names names = {0};
    MR_EACH(column, joining->sides[0].columns) {
        struct mr_name name = {column->name, joining->from->span};
        if (!column->is_hidden && !column->needs_table &&
            mr_find_column(binder, joining->sides[1].columns, NULL, name) != NULL)
            *MR_PUSH(binder->arena, names) = name;
    }
    if (names.count == 0)
        mr_bind_fail(binder, joining->from->span, "NATURAL JOIN finds no column in both tables");
    return names;
}

static const struct mr_expression *bind_using(struct joining *joining)
{
    struct mr_binder *binder = joining->binder;
    mr_expressions equalities = {0};
    MR_EACH(name, joining->shared) {
        const struct mr_expression *pair[2];
        for (size_t side = 0; side < 2; side++) {
            mr_visibles columns = joining->sides[side].columns;
            const struct mr_visible *column = mr_find_column(binder, columns, NULL, *name);
            if (column == NULL)
                mr_bind_fail_unknown(binder,
                                     side == 0 ? "column on the left" : "column on the right",
                                     *name, mr_names_of_columns(binder->arena, columns));
            if (column == NULL || binder->has_failed)
                return mr_null_constant(binder->arena, MR_TYPE(BOOLEAN));
            pair[side] = mr_bind_mention(binder, column->column, name->span);
        }
        *MR_PUSH(binder->arena, equalities) =
            mr_bind_operation(binder, "=", (mr_expressions){pair, 2}, name->span);
        *MR_PUSH(binder->arena, joining->merged) =
            joining->kind == MR_FULL_JOIN
                ? mr_bind_form(binder, MR_COALESCE, (mr_expressions){pair, 2}, name->span)
                : pair[joining->kind == MR_RIGHT_JOIN];
    }
    return mr_junction(binder->arena, MR_AND, equalities);
}

/* Each shared name comes to mean one column, which stands where the left table's did. */
static mr_visibles merge_shared(const struct joining *joining, struct mr_relation **relation)
{
    struct mr_binder *binder = joining->binder;
    mr_column_ids ids = mr_bind_compute(binder, relation, joining->merged);
    mr_visibles columns = {0};
    for (size_t side = 0; side <= mr_join_gives_right(joining->kind); side++)
        MR_EACH(original, joining->sides[side].columns) {
            struct mr_visible column = *original;
            for (size_t i = 0; i < ids.count && !column.needs_table; i++) {
                column.needs_table = mr_same_name(column.name, joining->shared.items[i].text);
                if (column.needs_table && side == 0)
                    *MR_PUSH(binder->arena, columns) =
                        (struct mr_visible){NULL,
                                            column.name,
                                            column.hash,
                                            {ids.items[i], joining->merged.items[i]->type}};
            }
            *MR_PUSH(binder->arena, columns) = column;
        }
    return columns;
}

static bool is_given_by(mr_column_ids ids, const struct mr_relation *relation)
{
    MR_EACH(id, ids)
        if (mr_column_place(relation->columns, *id) != MR_NO_PLACE)
            return true;
    return false;
}

/* A subquery in the ON of an outer join is computed for the rows of the side that it names. False
 * if one names both. */
static bool attach_to_sides(struct mr_block *block, mr_expressions terms,
                            struct mr_relation **sides)
{
    mr_pendings subqueries = mr_needs_of(block, terms).pendings;
    MR_EACH(subquery, subqueries) {
        mr_column_ids named = mr_needs_of(block, (*subquery)->operands).columns;
        if (is_given_by(named, sides[0]) && is_given_by(named, sides[1]))
            return false;
        size_t side = !is_given_by(named, sides[0]);
        block->from.relation = sides[side];
        mr_attach_subquery(block, *subquery);
        sides[side] = block->from.relation;
    }
    return true;
}

static bool names_left(struct mr_binder *binder, struct mr_relation **sides)
{
    mr_expressions outer = mr_plan_outer_columns(binder->arena, sides[1]);
    MR_EACH(column, outer)
        if (mr_names_any(*column, sides[0]->columns))
            return true;
    return false;
}

static struct mr_relation *join_sides(const struct joining *joining, struct mr_block *block,
                                      const struct mr_expression *condition)
{
    struct mr_binder *binder = joining->binder;
    struct mr_arena *arena = binder->arena;
    struct mr_span span = joining->from->span;
    enum mr_join_kind kind = joining->kind;
    struct mr_relation *sides[] = {joining->sides[0].relation, joining->sides[1].relation};
    mr_expressions terms = {0};
    if (!mr_expression_is(condition, true))
        mr_expression_terms(arena, condition, MR_AND, &terms);
    if (mr_join_keeps_unmatched(kind, 1) && names_left(binder, sides))
        mr_bind_fail(binder, span, "a table in a RIGHT or FULL join cannot name those before it");
    if (kind == MR_INNER_JOIN && block->pendings.count > 0) {
        block->from.relation = mr_bind_flatten(
            binder, mr_relation_join(arena, kind, sides[0], sides[1], (mr_expressions){0}), span);
        mr_attach_filter(block, condition);
        return block->from.relation;
    }
    if (attach_to_sides(block, terms, sides))
        return mr_bind_flatten(binder, mr_relation_join(arena, kind, sides[0], sides[1], terms),
                               span);
    /* The side that may have no match is filtered by the whole of ON, for each row of the other. */
    if (kind == MR_FULL_JOIN)
        mr_bind_fail(binder, span,
                     "a subquery that names both sides of a FULL join is not supported");
    size_t kept = kind == MR_RIGHT_JOIN;
    block->from.relation = sides[1 - kept];
    mr_attach_filter(block, condition);
    return mr_bind_flatten(binder,
                           mr_relation_join(arena, kept == 1 ? MR_LEFT_JOIN : kind, sides[kept],
                                            block->from.relation, (mr_expressions){0}),
                           span);
}

static struct mr_scope bind_join(struct mr_binder *binder, struct mr_block *outer,
                                 const struct mr_from *from)
{
    struct joining joining = {binder, from, from->join.kind, .shared = from->join.using};
    struct mr_scope both = {0};
    if (!mr_bind_count_join(binder, from->span))
        return mr_scope_of(binder, mr_bind_no_rows(binder), NULL);
    joining.sides[0] = mr_bind_from(binder, outer, from->join.left);
    joining.sides[1] =
        mr_bind_from(binder, block_over(binder, outer, joining.sides[0]), from->join.right);
    for (size_t side = 0; side < 2; side++) {
        MR_EACH(column, joining.sides[side].columns)
            *MR_PUSH(binder->arena, both.columns) = *column;
        MR_EACH(scan, joining.sides[side].scans)
            *MR_PUSH(binder->arena, both.scans) = *scan;
    }
    if (from->join.is_natural)
        joining.shared = names_in_common(&joining);
    struct mr_block *block = block_over(binder, outer, both);
    const struct mr_expression *condition = joining.shared.count > 0
                                                ? bind_using(&joining)
                                                : mr_bind_condition(block, from->join.on, "ON");
    if (binder->has_failed)
        return joining.sides[0];
    both.relation = join_sides(&joining, block, condition);
    both.columns = merge_shared(&joining, &both.relation);
    return both;
}

static struct mr_scope bind_named(struct mr_binder *binder, const struct mr_from *from)
{
    const struct mr_statement **made = mr_sql_find_view(binder->views, from->name.text);
    if (made == NULL)
        return mr_bind_files(binder, from);
    return mr_scope_of(binder, mr_bind_view(binder, (*made)->view, from->span), from->name.text);
}

/* In `unnest(tags) AS tag`, the alias names the table's one column too. */
static struct mr_scope bind_function(struct mr_binder *binder, struct mr_block *outer,
                                     const struct mr_from *from)
{
    if (from->name.text == NULL || !mr_is_generator(from->name.text))
        return mr_bind_files(binder, from);
    struct mr_scope scope =
        mr_scope_of(binder, mr_bind_generator(binder, outer, from), from->name.text);
    const char *alias = from->alias.text;
    if (alias != NULL && from->columns.count == 0 && scope.columns.count == 1)
        *MR_PUSH(binder->arena, scope.columns) = (struct mr_visible){
            alias, alias, mr_name_hash(alias), scope.columns.items[0].column, .is_hidden = true};
    return scope;
}

static struct mr_scope bind_source(struct mr_binder *binder, struct mr_block *outer,
                                   const struct mr_from *from)
{
    switch (from->kind) {
    case MR_NAMED_FROM:
        return bind_named(binder, from);
    case MR_WITH_FROM:
        return mr_scope_of(binder, mr_bind_with(binder, from->with), from->name.text);
    case MR_FUNCTION_FROM:
        return bind_function(binder, outer, from);
    case MR_QUERY_FROM:
        return mr_scope_of(binder, mr_bind_query(binder, outer, from->query), NULL);
    case MR_JOINED_FROM:
        break;
    }
    return bind_join(binder, outer, from);
}

struct mr_scope mr_bind_from(struct mr_binder *binder, struct mr_block *outer,
                             const struct mr_from *from)
{
    struct mr_scope scope = bind_source(binder, outer, from);
    mr_bind_charge(binder, scope.columns.count, from->span);
    if (from->alias.text == NULL)
        return scope;
    mr_texts names = mr_names_of_columns(binder->arena, scope.columns);
    mr_rename_columns(binder, &names, from->columns);
    size_t next = 0;
    MR_EACH(column, scope.columns) {
        column->table = column->needs_table ? NULL : from->alias.text;
        if (!column->needs_table && !column->is_hidden && next < names.count) {
            column->name = names.items[next++];
            column->hash = mr_name_hash(column->name);
        }
    }
    return scope;
}
