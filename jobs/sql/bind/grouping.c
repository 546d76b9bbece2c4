/* GROUP BY, the aggregate that it makes, and what the later clauses may then name.
 *
 * Several grouping sets are one aggregate. Each row is joined with the numbers of all the sets, the
 * number becomes a key, and a key that a set lacks is NULL there. */
#include <assert.h>
#include <strings.h>

#include "jobs/sql/bind/block.h"

static const unsigned late_kinds = ~MR_PENDING(SUBQUERY);

/* The item that a term of GROUP BY stands for, or NULL. A column comes before an alias. */
static struct mr_item *item_meant(struct mr_block *block, const struct mr_term *term)
{
    if (term->kind != MR_NAME_TERM || term->path.count > 1)
        return mr_item_at(block, term, "GROUP BY");
    struct mr_name name = {term->path.items[0], term->span};
    return mr_find_column(block->binder, block->from.columns, NULL, name) == NULL
               ? mr_find_alias(block, name.text)
               : NULL;
}

/* But for case, spaces and brackets. */
static bool are_written_alike(const char *text, struct mr_span a, struct mr_span b)
{
    for (;; a.begin++, b.begin++) {
        while (a.begin < a.end && strchr(" \t\r\n()", text[a.begin]) != NULL)
            a.begin++;
        while (b.begin < b.end && strchr(" \t\r\n()", text[b.begin]) != NULL)
            b.begin++;
        if (a.begin == a.end || b.begin == b.end)
            return a.begin == a.end && b.begin == b.end;
        if (strncasecmp(text + a.begin, text + b.begin, 1) != 0)
            return false;
    }
}

const struct mr_expression *mr_value_or_folded_key(const struct mr_block *block,
                                                   const struct mr_term *term,
                                                   const struct mr_expression *value)
{
    MR_EACH(key, block->folded_keys)
        if (mr_expression_equal(key->value, value) &&
            are_written_alike(block->binder->script->text.data, key->span, term->span))
            return mr_column_expression(block->binder->arena, key->column, term->span);
    return value;
}

/* Whether binding has reduced a key to a constant, or to one branch of its CASE. */
static bool is_folded(struct mr_block *block, const struct mr_term *term,
                      const struct mr_expression *value)
{
    bool is_case =
        term != NULL && (term->kind == MR_CASE_TERM || term->kind == MR_SIMPLE_CASE_TERM);
    return !value->has_columns ||
           (is_case && value->kind != MR_CASE && mr_pending_within(block, value, ~0U) == NULL);
}

/* A column of its own, even for a value that is a column already. */
static struct mr_typed_column compute_apart(struct mr_block *block,
                                            const struct mr_expression *value)
{
    struct mr_binder *binder = block->binder;
    value = mr_bind_form(binder, MR_COALESCE, MR_ARGUMENTS(value, value), value->span);
    mr_column_ids ids = mr_bind_compute(binder, &block->from.relation, MR_ARGUMENTS(value));
    return (struct mr_typed_column){ids.items[0], value->type};
}

/* A folded key becomes NULL in the sets that lack it, while equal values elsewhere do
 * not. So it is made a column, and the items that may name it or spell it are bound again. */
static void set_folded_keys_apart(struct mr_block *block)
{
    struct mr_binder *binder = block->binder;
    size_t first = block->items.count;
    MR_EACH(written, block->select->group.terms) {
        struct mr_item *item = item_meant(block, *written);
        const struct mr_term *term = item != NULL ? item->term : *written;
        const struct mr_expression *value = item != NULL ? item->value : mr_bind_term(block, term);
        if (binder->has_failed || !is_folded(block, term, value))
            continue;
        struct mr_typed_column column = compute_apart(block, value);
        if (term != NULL && term->arguments.count > 0)
            *MR_PUSH(binder->arena, block->folded_keys) =
                (struct mr_folded_key){term->span, value, column};
        if (item != NULL) {
            item->value = mr_column_expression(binder->arena, column, value->span);
            item->term = NULL;
        }
        first = 0;
    }
    for (block->aliases = first; block->aliases < block->items.count; block->aliases++) {
        struct mr_item *item = &block->items.items[block->aliases];
        item->value = item->term != NULL ? mr_bind_term(block, item->term) : item->value;
    }
}

static size_t key_index(const struct mr_block *block, const struct mr_expression *value)
{
    size_t index = 0;
    while (index < block->keys.count && (block->keys.items[index]->hash != value->hash ||
                                         !mr_expression_equal(block->keys.items[index], value)))
        index++;
    return index;
}

static size_t add_key(struct mr_block *block, const struct mr_expression *value)
{
    size_t index = key_index(block, value);
    if (index == MR_COLUMNS_MAX)
        mr_bind_fail(block->binder, value->span, "GROUP BY has more keys than the limit of %d",
                     MR_COLUMNS_MAX);
    else if (index == block->keys.count)
        *MR_PUSH(block->binder->arena, block->keys) = value;
    return index;
}

void mr_bind_groups(struct mr_block *block)
{
    struct mr_arena *arena = block->binder->arena;
    const struct mr_group_syntax *group = &block->select->group;
    MR_EACH(item, block->items)
        if (group->is_all && item->value->has_columns &&
            mr_pending_within(block, item->value, late_kinds) == NULL)
            add_key(block, item->value);
    if (group->sets.count > 1)
        set_folded_keys_apart(block);
    size_t *indexes = MR_NEW_ARRAY(arena, size_t, group->terms.count);
    for (size_t i = 0; i < group->terms.count; i++) {
        const struct mr_item *item = item_meant(block, group->terms.items[i]);
        const struct mr_expression *key =
            item != NULL ? item->value : mr_bind_term(block, group->terms.items[i]);
        mr_pending_refuse(block, key, late_kinds, "GROUP BY");
        indexes[i] = add_key(block, key);
    }
    MR_EACH(written, group->sets) {
        mr_numbers *set = MR_PUSH(arena, block->sets);
        MR_EACH(term, *written)
            *MR_PUSH(arena, *set) = indexes[*term];
    }
}

bool mr_block_is_grouped(const struct mr_block *block)
{
    MR_EACH(pending, block->pendings)
        if ((*pending)->kind <= MR_PENDING_GROUPING)
            return true;
    return block->keys.count > 0 || block->sets.count > 0 || block->select->having != NULL;
}

struct grouping {
    struct mr_block *block;
    mr_typed_columns ungrouped;      /* what the rows gave before */
    const struct mr_expression *set; /* the number of a row's set, if there are several */
    mr_expressions keys;             /* the columns that the aggregate gives for them */
    bool *is_own;                    /* of each key: it names a column of this block */
};

static const struct mr_expression *has_key(const struct grouping *grouping, size_t key)
{
    struct mr_binder *binder = grouping->block->binder;
    if (grouping->set == NULL)
        return mr_boolean_constant(binder->arena, true);
    mr_expressions list = {0};
    *MR_PUSH(binder->arena, list) = grouping->set;
    for (size_t set = 0; set < grouping->block->sets.count; set++)
        MR_EACH(member, grouping->block->sets.items[set])
            if (*member == key) {
                *MR_PUSH(binder->arena, list) = mr_integer_constant(binder->arena, (int64_t)set);
                break;
            }
    return list.count > grouping->block->sets.count
               ? mr_boolean_constant(binder->arena, true)
               : mr_bind_form(binder, MR_IN, list, grouping->set->span);
}

/* A bit for each argument, the first highest, which is set where that key is left out. */
static const struct mr_expression *grouping_bits(const struct grouping *grouping,
                                                 const struct mr_pending *call)
{
    struct mr_binder *binder = grouping->block->binder;
    const struct mr_expression *zero = mr_integer_constant(binder->arena, 0), *sum = zero;
    int64_t bit = INT64_C(1) << call->operands.count;
    MR_EACH(operand, call->operands) {
        size_t key = key_index(grouping->block, *operand);
        if (key == grouping->keys.count)
            return mr_bind_fail(binder, (*operand)->span, "grouping takes only keys of GROUP BY");
        const struct mr_expression *value =
            mr_bind_form(binder, MR_CASE,
                         MR_ARGUMENTS(has_key(grouping, key), zero,
                                      mr_integer_constant(binder->arena, bit /= 2)),
                         call->term->span);
        sum = mr_bind_operation(binder, "+", MR_ARGUMENTS(sum, value), call->term->span);
    }
    return sum;
}

static void fail_ungrouped(const struct grouping *grouping, const struct mr_expression *column)
{
    const char *name = "";
    MR_EACH(visible, grouping->block->from.columns)
        name = visible->column.id == column->column ? visible->name : name;
    mr_bind_fail(grouping->block->binder, column->span,
                 "the column %s must be in GROUP BY, or within an aggregate such as any_value",
                 MR_SHOW(mr_slice_of(name)));
}

static const struct mr_expression *regroup(void *context, const struct mr_expression *node);

/* Whether the terms of `key` are those of `junction` from `first` on. */
static bool is_run_of(const struct mr_expression *key, const struct mr_expression *junction,
                      size_t first)
{
    bool is_run =
        key->kind == junction->kind && first + key->arguments.count <= junction->arguments.count;
    for (size_t i = 0; is_run && i < key->arguments.count; i++)
        is_run = mr_expression_equal(key->arguments.items[i], junction->arguments.items[first + i]);
    return is_run;
}

/* `(a OR b) OR c` is one node of three terms, so a key `a OR b` is a run of its terms. */
static const struct mr_expression *regroup_junction(struct grouping *grouping,
                                                    const struct mr_expression *junction)
{
    struct mr_binder *binder = grouping->block->binder;
    mr_expressions keys = grouping->block->keys, terms = {0};
    size_t covered = 0;
    for (size_t at = 0; at < junction->arguments.count; at++) {
        for (size_t key = 0; key < keys.count; key++)
            if (grouping->is_own[key] && is_run_of(keys.items[key], junction, at)) {
                *MR_PUSH(binder->arena, terms) = grouping->keys.items[key];
                covered = MR_MAX(covered, at + keys.items[key]->arguments.count);
            }
        if (at >= covered)
            *MR_PUSH(binder->arena, terms) = junction->arguments.items[at];
    }
    if (covered == 0)
        return NULL;
    MR_EACH(term, terms)
        *term = mr_expression_rewrite(binder->arena, *term, regroup, grouping);
    return binder->has_failed ? junction
                              : mr_bind_form(binder, junction->kind, terms, junction->span);
}

/* A comparison with a midnight drops the cast from `day::timestamp`, so it may name a date whose
 * key is that cast. Returns the date from that key, or NULL. */
static const struct mr_expression *regroup_date(struct grouping *grouping,
                                                const struct mr_expression *date)
{
    struct mr_block *block = grouping->block;
    for (size_t i = 0; i < block->keys.count; i++) {
        const struct mr_expression *key = block->keys.items[i];
        if (grouping->is_own[i] && key->kind == MR_CAST && key->type.kind == MR_TYPE_TIMESTAMP &&
            mr_expression_equal(key->arguments.items[0], date))
            return mr_build_cast(&block->binder->builder, MR_CAST, grouping->keys.items[i],
                                 (struct mr_cast_target){MR_TYPE(DATE)}, date->span);
    }
    return NULL;
}

static const struct mr_expression *regroup(void *context, const struct mr_expression *node)
{
    struct grouping *grouping = context;
    struct mr_block *block = grouping->block;
    struct mr_binder *binder = block->binder;
    if (!node->has_columns || binder->has_failed)
        return node;
    size_t key = key_index(block, node);
    if (key < grouping->keys.count && grouping->is_own[key])
        return mr_expression_at(binder->arena, grouping->keys.items[key], node->span);
    if (node->kind == MR_AND || node->kind == MR_OR)
        return regroup_junction(grouping, node);
    const struct mr_expression *date =
        node->type.kind == MR_TYPE_DATE ? regroup_date(grouping, node) : NULL;
    if (date != NULL)
        return date;
    struct mr_pending *pending = mr_pending_of(block, node);
    if (pending == NULL) {
        if (node->kind == MR_COLUMN &&
            mr_column_place(grouping->ungrouped, node->column) != MR_NO_PLACE)
            fail_ungrouped(grouping, node);
        return NULL;
    }
    if (pending->kind == MR_PENDING_AGGREGATE || pending->is_regrouped)
        return node;
    if (pending->kind == MR_PENDING_GROUPING || pending->is_attached) {
        /* A subquery that was joined to the rows must be joined to the groups anew. */
        const struct mr_expression *value =
            pending->is_attached
                ? mr_expression_rewrite(binder->arena, mr_bind_term(block, pending->term), regroup,
                                        grouping)
                : grouping_bits(grouping, pending);
        return binder->has_failed ? node : value;
    }
    pending->is_regrouped = true;
    if (pending->plan != NULL) {
        mr_plan_rewrite(binder->arena, pending->plan, regroup, grouping);
        pending->operands.count = pending->members.count;
    }
    MR_EACH(operand, pending->operands)
        *operand = mr_expression_rewrite(binder->arena, *operand, regroup, grouping);
    if (pending->plan != NULL)
        mr_note_outer_columns(binder->arena, pending);
    return node;
}

/* Joins each row with each set's number, and returns the keys as each set has them. */
static mr_expressions expand_sets(struct grouping *grouping)
{
    struct mr_block *block = grouping->block;
    struct mr_arena *arena = block->binder->arena;
    struct mr_relation *numbers = mr_relation_new(arena, MR_VALUES, NULL, NULL);
    *MR_PUSH(arena, numbers->columns) = mr_bind_new_column(block->binder, MR_TYPE(NUMBER));
    for (; numbers->values.rows < block->sets.count; numbers->values.rows++)
        *MR_PUSH(arena, numbers->values.cells) =
            mr_integer_constant(arena, (int64_t)numbers->values.rows);
    block->from.relation =
        mr_relation_join(arena, MR_INNER_JOIN, block->from.relation, numbers, (mr_expressions){0});
    grouping->set = mr_column_expression(arena, numbers->columns.items[0], (struct mr_span){0});
    mr_expressions keys = {0};
    for (size_t i = 0; i < block->keys.count; i++)
        *MR_PUSH(arena, keys) =
            mr_bind_only_if(block->binder, has_key(grouping, i), block->keys.items[i]);
    return keys;
}

/* An empty set has a group even if there are no rows, so it gets a row that no call counts. Gives
 * `values`, whose first is the set's number, and then a column that is true for real rows. */
static struct mr_relation *seed_empty_sets(struct mr_block *block, mr_expressions values)
{
    struct mr_binder *binder = block->binder;
    struct mr_arena *arena = binder->arena;
    *MR_PUSH(arena, values) = mr_boolean_constant(arena, true);
    mr_relations inputs = {0};
    *MR_PUSH(arena, inputs) = mr_bind_project(binder, block->from.relation, values);
    struct mr_relation *seeds = mr_relation_new(arena, MR_VALUES, NULL, NULL);
    *MR_PUSH(arena, inputs) = seeds;
    MR_EACH(value, values)
        *MR_PUSH(arena, seeds->columns) = mr_bind_new_column(binder, (*value)->type);
    for (size_t set = 0; set < block->sets.count; set++) {
        if (block->sets.items[set].count > 0)
            continue;
        seeds->values.rows++;
        for (size_t i = 0; i < values.count; i++)
            *MR_PUSH(arena, seeds->values.cells) =
                i == 0 ? mr_integer_constant(arena, (int64_t)set)
                       : mr_null_constant(arena, values.items[i]->type);
    }
    return mr_bind_union(binder, inputs);
}

static bool has_empty_set(const struct mr_block *block)
{
    MR_EACH(set, block->sets)
        if (set->count == 0)
            return block->sets.count > 1;
    return false;
}

/* `columns` hold the operands of the block's aggregates, one call after another. */
static void add_calls(struct mr_block *block, struct mr_relation *aggregate,
                      const mr_column_id *columns, mr_column_id is_real)
{
    struct mr_arena *arena = block->binder->arena;
    MR_EACH(each, block->pendings) {
        struct mr_pending *pending = *each;
        if (pending->kind != MR_PENDING_AGGREGATE)
            continue;
        struct mr_aggregate_call call = mr_call_on_columns(arena, pending, columns);
        if (pending->uses_order && call.order.count == 0 && !call.is_distinct && is_real == 0)
            call.order = block->from.order;
        call.filter = call.filter != 0 ? call.filter : is_real;
        *MR_PUSH(arena, aggregate->aggregate.calls) = call;
        columns += pending->operands.count;
        pending->is_attached = true;
    }
}

static void aggregate_rows(struct grouping *grouping, mr_expressions operands)
{
    struct mr_block *block = grouping->block;
    struct mr_binder *binder = block->binder;
    struct mr_arena *arena = binder->arena;
    mr_expressions keys = block->sets.count > 1 ? expand_sets(grouping) : block->keys, values = {0};
    size_t first_key = grouping->set != NULL;
    if (grouping->set != NULL)
        *MR_PUSH(arena, values) = grouping->set;
    MR_EACH(key, keys)
        *MR_PUSH(arena, values) = *key;
    MR_EACH(operand, operands)
        *MR_PUSH(arena, values) = *operand;

    mr_column_ids ids; /* of the values, then of the column that tells real rows, or 0 */
    if (has_empty_set(block)) {
        block->from.relation = seed_empty_sets(block, values);
        ids = mr_ids_of_columns(arena, block->from.relation->columns);
    } else {
        ids = mr_bind_compute(binder, &block->from.relation, values);
        *MR_PUSH(arena, ids) = 0;
    }
    assert(ids.items != NULL && ids.count == values.count + 1);
    struct mr_relation *aggregate =
        mr_relation_new(arena, MR_AGGREGATE, block->from.relation, NULL);
    for (size_t i = 0; i < first_key + keys.count; i++) {
        assert(i < values.count);
        const struct mr_expression *column = mr_column_expression(
            arena, (struct mr_typed_column){ids.items[i], values.items[i]->type},
            values.items[i]->span);
        *(i < first_key ? &grouping->set : MR_PUSH(arena, grouping->keys)) = column;
        if (!mr_ids_hold(aggregate->aggregate.keys, ids.items[i]))
            *MR_PUSH(arena, aggregate->aggregate.keys) = ids.items[i];
    }
    add_calls(block, aggregate, ids.items + first_key + keys.count, ids.items[values.count]);
    mr_relation_derive_columns(arena, aggregate);
    block->from.relation = aggregate;
    block->from.order = (mr_sort_keys){0};
}

void mr_attach_groups(struct mr_block *block, mr_expressions values)
{
    struct mr_arena *arena = block->binder->arena;
    mr_expressions operands = {0};
    MR_EACH(pending, block->pendings)
        if ((*pending)->kind == MR_PENDING_AGGREGATE)
            MR_EACH(operand, (*pending)->operands)
                *MR_PUSH(arena, operands) = *operand;
    mr_attach(block, block->keys);
    mr_attach(block, operands);
    if (block->binder->has_failed)
        return;
    struct grouping grouping = {block, block->from.relation->columns,
                                .is_own = MR_NEW_ARRAY(arena, bool, block->keys.count)};
    for (size_t i = 0; i < block->keys.count; i++)
        grouping.is_own[i] = mr_names_any(block->keys.items[i], grouping.ungrouped);
    aggregate_rows(&grouping, operands);
    MR_EACH(value, values)
        *value = mr_expression_rewrite(arena, *value, regroup, &grouping);
}
