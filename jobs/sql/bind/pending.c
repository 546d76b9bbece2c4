/* Columns that a block has named, and that its plan does not give yet. */
#include "jobs/sql/bind/block.h"

static const char *const nouns[MR_PENDING_KINDS] = {"an aggregate", "grouping", "a window function",
                                                    "unnest", "a subquery"};

struct mr_pending *mr_pending_of(const struct mr_block *block, const struct mr_expression *node)
{
    struct mr_pending *pending =
        node->kind == MR_COLUMN ? mr_lineage_of(block->binder, node->column)->pending : NULL;
    return pending != NULL && pending->block == block ? pending : NULL;
}

struct search {
    const struct mr_block *block;
    const struct mr_pending **first;
};

static bool note_kinds(void *context, const struct mr_expression *node)
{
    const struct search *search = context;
    const struct mr_pending *pending = mr_pending_of(search->block, node);
    for (int kind = 0; pending != NULL && kind < MR_PENDING_KINDS; kind++)
        if (search->first[kind] == NULL)
            search->first[kind] = pending->first[kind];
    return node->has_columns;
}

const struct mr_pending *mr_pending_within(const struct mr_block *block,
                                           const struct mr_expression *value, unsigned kinds)
{
    const struct mr_pending *first[MR_PENDING_KINDS] = {0};
    mr_expression_walk(value, note_kinds, &(struct search){block, first});
    for (unsigned kind = 0; kind < MR_PENDING_KINDS; kind++)
        if (kinds >> kind & 1 && first[kind] != NULL)
            return first[kind];
    return NULL;
}

void mr_pending_refuse(const struct mr_block *block, const struct mr_expression *value,
                       unsigned kinds, const char *place)
{
    const struct mr_pending *found = mr_pending_within(block, value, kinds);
    if (found == NULL)
        return;
    bool is_filter = strcmp(place, "WHERE") == 0 || strcmp(place, "HAVING") == 0;
    mr_bind_fail(block->binder, found->term->span, "%s cannot be used in %s%s", nouns[found->kind],
                 place,
                 !is_filter                            ? ""
                 : found->kind == MR_PENDING_AGGREGATE ? "; HAVING filters groups"
                 : found->kind == MR_PENDING_WINDOW    ? "; QUALIFY filters by windows"
                                                       : "");
}

static bool same_expressions(mr_expressions a, mr_expressions b)
{
    bool are_same = a.count == b.count;
    for (size_t i = 0; are_same && i < a.count; i++)
        are_same = mr_expression_equal(a.items[i], b.items[i]);
    return are_same;
}

static bool same_directions(mr_sort_keys a, mr_sort_keys b)
{
    bool are_same = a.count == b.count;
    for (size_t i = 0; are_same && i < a.count; i++)
        are_same = a.items[i].is_descending == b.items[i].is_descending &&
                   a.items[i].has_nulls_first == b.items[i].has_nulls_first;
    return are_same;
}

static bool same_offset(const struct mr_expression *a, const struct mr_expression *b)
{
    return a == NULL || b == NULL ? a == b : mr_expression_equal(a, b);
}

static bool same_call(const struct mr_window_call *a, const struct mr_window_call *b)
{
    return a->function == b->function && a->call.function == b->call.function &&
           a->call.is_distinct == b->call.is_distinct && a->ignores_nulls == b->ignores_nulls &&
           same_expressions(a->call.constants, b->call.constants) &&
           same_directions(a->call.order, b->call.order) &&
           a->frame.is_range == b->frame.is_range && a->frame.start.edge == b->frame.start.edge &&
           a->frame.end.edge == b->frame.end.edge &&
           same_offset(a->frame.start.offset, b->frame.start.offset) &&
           same_offset(a->frame.end.offset, b->frame.end.offset);
}

/* Plans cannot be compared, so subqueries are the same if they are spelt alike. */
static bool is_same(struct mr_slice text, const struct mr_pending *a, const struct mr_pending *b)
{
    if (a->kind != b->kind || a->is_attached || !same_expressions(a->operands, b->operands))
        return false;
    if (a->kind == MR_PENDING_SUBQUERY)
        return mr_slice_equal(mr_span_text(text, a->term->span), mr_span_text(text, b->term->span));
    return memcmp(&a->shape, &b->shape, sizeof a->shape) == 0 && same_call(&a->call, &b->call) &&
           same_directions(a->window_order, b->window_order);
}

const struct mr_expression *mr_pending_add(struct mr_block *block, struct mr_pending pending,
                                           struct mr_type type)
{
    struct mr_binder *binder = block->binder;
    struct mr_span span = pending.term->span;
    MR_EACH(known, block->pendings)
        if (is_same(binder->script->text, *known, &pending))
            return mr_column_expression(binder->arena, (*known)->column, span);
    if (block->pendings.count == MR_COLUMNS_MAX)
        return mr_bind_fail(binder, span,
                            "a SELECT has more aggregates, windows and subqueries than the limit "
                            "of %d",
                            MR_COLUMNS_MAX);
    struct mr_pending *added = MR_NEW(binder->arena, struct mr_pending);
    *added = pending;
    added->block = block;
    added->column = mr_bind_new_column(binder, type);
    added->first[added->kind] = added;
    MR_EACH(operand, added->operands)
        mr_expression_walk(*operand, note_kinds, &(struct search){block, added->first});
    *MR_PUSH(binder->arena, block->pendings) = added;
    mr_lineage_of(binder, added->column.id)->pending = added;
    return mr_column_expression(binder->arena, added->column, span);
}

struct gathering {
    struct mr_block *block;
    struct mr_needs needs;
};

static bool gather(void *context, const struct mr_expression *node)
{
    struct gathering *gathering = context;
    struct mr_binder *binder = gathering->block->binder;
    if (node->kind != MR_COLUMN)
        return node->has_columns;
    struct mr_lineage *lineage = mr_lineage_of(binder, node->column);
    if (lineage->last_needed == binder->clock)
        return false;
    lineage->last_needed = binder->clock;
    struct mr_pending *pending = mr_pending_of(gathering->block, node);
    if (pending == NULL || pending->is_attached) {
        *MR_PUSH(binder->arena, gathering->needs.columns) = node->column;
        return false;
    }
    MR_EACH(operand, pending->operands)
        mr_expression_walk(*operand, gather, gathering);
    *MR_PUSH(binder->arena, gathering->needs.pendings) = pending;
    return false;
}

struct mr_needs mr_needs_of(struct mr_block *block, mr_expressions values)
{
    struct gathering gathering = {block};
    block->binder->clock++;
    MR_EACH(value, values)
        mr_expression_walk(*value, gather, &gathering);
    return gathering.needs;
}

static bool is_ready(struct mr_block *block, const struct mr_pending *pending)
{
    return !pending->is_attached && mr_needs_of(block, pending->operands).pendings.count == 0;
}

/* The lists that are ready are unnested side by side, in one step. */
static void attach_unnests(struct mr_block *block, mr_pendings pendings)
{
    struct mr_arena *arena = block->binder->arena;
    mr_pendings ready = {0};
    mr_expressions lists = {0};
    MR_EACH(pending, pendings)
        if ((*pending)->kind == MR_PENDING_UNNEST && is_ready(block, *pending)) {
            *MR_PUSH(arena, ready) = *pending;
            *MR_PUSH(arena, lists) = (*pending)->operands.items[0];
        }
    if (ready.count == 0)
        return;
    mr_column_ids ids = mr_bind_compute(block->binder, &block->from.relation, lists);
    struct mr_relation *unnest = mr_relation_new(arena, MR_UNNEST, block->from.relation, NULL);
    unnest->unnest.lists = ids;
    MR_EACH(column, block->from.relation->columns)
        *MR_PUSH(arena, unnest->columns) = *column;
    MR_EACH(pending, ready) {
        *MR_PUSH(arena, unnest->unnest.items) = (*pending)->column.id;
        *MR_PUSH(arena, unnest->columns) = (*pending)->column;
        (*pending)->is_attached = true;
    }
    block->from.relation = unnest;
}

void mr_attach(struct mr_block *block, mr_expressions values)
{
    mr_pendings pendings = mr_needs_of(block, values).pendings;
    for (const struct mr_relation *before = NULL;
         before != block->from.relation && !block->binder->has_failed;) {
        before = block->from.relation;
        MR_EACH(pending, pendings)
            if ((*pending)->kind == MR_PENDING_SUBQUERY && is_ready(block, *pending))
                mr_attach_subquery(block, *pending);
        attach_unnests(block, pendings);
    }
}

void mr_attach_filter(struct mr_block *block, const struct mr_expression *condition)
{
    struct mr_arena *arena = block->binder->arena;
    mr_expressions terms = {0}, plain = {0}, others = {0};
    mr_expression_terms(arena, condition, MR_AND, &terms);
    MR_EACH(term, terms) {
        bool is_plain = mr_needs_of(block, MR_ARGUMENTS(*term)).pendings.count == 0;
        mr_expressions *into = is_plain ? &plain : &others;
        if (!mr_expression_is(*term, true))
            *MR_PUSH(arena, *into) = *term;
    }
    block->from.relation = mr_relation_filter(arena, block->from.relation, plain);
    for (size_t i = 0; i < others.count;) {
        mr_expressions ready = {0};
        mr_attach(block, MR_ARGUMENTS(others.items[i]));
        do
            *MR_PUSH(arena, ready) = others.items[i++];
        while (i < others.count &&
               mr_needs_of(block, MR_ARGUMENTS(others.items[i])).pendings.count == 0);
        block->from.relation = mr_relation_filter(arena, block->from.relation, ready);
    }
}
