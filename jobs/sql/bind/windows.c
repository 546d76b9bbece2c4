/* Windows: their keys and frames, and the relations that compute the calls over them. */
#include "jobs/sql/bind/block.h"

/* The window with what it takes from the one that it names, which must stand before `before`. */
static struct mr_window_syntax complete(struct mr_block *block, struct mr_window_syntax window,
                                        size_t before)
{
    if (window.base.text == NULL)
        return window;
    mr_texts known = {0};
    const struct mr_window_syntax *named = block->select->windows.items;
    while (before > 0 && !mr_same_name(named[before - 1].name.text, window.base.text))
        *MR_PUSH(block->binder->arena, known) = named[--before].name.text;
    if (before == 0) {
        mr_bind_fail_unknown(block->binder, "window", window.base, known);
        return window;
    }
    struct mr_window_syntax base = complete(block, named[before - 1], before - 1);
    if ((window.partition.count > 0 && base.partition.count > 0) ||
        (window.order.count > 0 && base.order.count > 0) || (window.has_frame && base.has_frame))
        mr_bind_fail(block->binder, window.span,
                     "a window can add a clause to the one that it names, but not replace one");
    struct mr_window_syntax whole = base.has_frame ? base : window;
    whole.partition = window.partition.count > 0 ? window.partition : base.partition;
    whole.order = window.order.count > 0 ? window.order : base.order;
    return whole;
}

static const struct mr_expression *bind_offset(struct mr_block *block, const struct mr_term *offset)
{
    if (offset == NULL)
        return NULL;
    const struct mr_expression *value = mr_bind_term(block, offset);
    return value->kind == MR_CONSTANT
               ? value
               : mr_bind_fail(block->binder, offset->span, "a frame's offset must be a constant");
}

void mr_bind_window(struct mr_block *block, const struct mr_window_syntax *over,
                    struct mr_pending *pending)
{
    struct mr_binder *binder = block->binder;
    struct mr_window_syntax window = complete(block, *over, block->select->windows.count);
    mr_types types = {0};
    MR_EACH(term, window.partition)
        *MR_PUSH(binder->arena, pending->operands) = mr_bind_term(block, *term);
    pending->shape.partition = window.partition.count;
    MR_EACH(ordering, window.order) {
        const struct mr_expression *key = mr_bind_term(block, ordering->term);
        mr_bind_note_ordered(binder, key);
        *MR_PUSH(binder->arena, pending->operands) = key;
        *MR_PUSH(binder->arena, types) = key->type;
        *MR_PUSH(binder->arena, pending->window_order) =
            (struct mr_sort_key){0, ordering->is_descending, ordering->has_nulls_first};
    }
    struct mr_window_frame *frame = &pending->call.frame;
    *frame = (struct mr_window_frame){window.is_range,
                                      {window.start.edge, bind_offset(block, window.start.offset)},
                                      {window.end.edge, bind_offset(block, window.end.offset)}};
    if (!binder->has_failed && mr_window_frame_resolve(&binder->builder, frame, types) != 0)
        mr_bind_fail_building(binder, window.span, pending->operands);
}

/* A function that counts rows follows the order of a subquery, if its window gives it none. */
static bool takes_order_of_input(const struct mr_pending *pending)
{
    const struct mr_window_function *function = pending->call.function;
    return pending->window_order.count == 0 && function != NULL &&
           (function->kind == MR_ROW_NUMBER || function->kind == MR_NTILE ||
            function->kind == MR_LAG || function->kind == MR_LEAD);
}

/* A window with one call and no input. `columns` hold the pending's operands. */
static struct mr_relation *window_of(struct mr_block *block, const struct mr_pending *pending,
                                     const mr_column_id *columns)
{
    struct mr_arena *arena = block->binder->arena;
    struct mr_relation *window = mr_relation_new(arena, MR_WINDOW, NULL, NULL);
    struct mr_window_call call = pending->call;
    call.call = mr_call_on_columns(arena, pending, columns);
    *MR_PUSH(arena, window->window.calls) = call;
    window->span = pending->term->span;
    size_t at = pending->shape.arguments + pending->shape.filters + pending->shape.orderings;
    for (size_t i = 0; i < pending->shape.partition; i++, at++)
        if (!mr_ids_hold(window->window.partition, columns[at]))
            *MR_PUSH(arena, window->window.partition) = columns[at];
    MR_EACH(key, pending->window_order)
        *MR_PUSH(arena, window->window.order) =
            (struct mr_sort_key){columns[at++], key->is_descending, key->has_nulls_first};
    if (takes_order_of_input(pending))
        window->window.order = block->from.order;
    return window;
}

static bool have_same_keys(const struct mr_relation *a, const struct mr_relation *b)
{
    bool are_same = a->window.partition.count == b->window.partition.count &&
                    a->window.order.count == b->window.order.count;
    for (size_t i = 0; are_same && i < a->window.partition.count; i++)
        are_same = mr_ids_hold(b->window.partition, a->window.partition.items[i]);
    for (size_t i = 0; are_same && i < a->window.order.count; i++) {
        struct mr_sort_key x = a->window.order.items[i], y = b->window.order.items[i];
        are_same = x.column == y.column && x.is_descending == y.is_descending &&
                   x.has_nulls_first == y.has_nulls_first;
    }
    return are_same;
}

static void add_window(struct mr_arena *arena, mr_relations *windows, struct mr_relation *window)
{
    MR_EACH(known, *windows)
        if (have_same_keys(*known, window)) {
            *MR_PUSH(arena, (*known)->window.calls) = window->window.calls.items[0];
            return;
        }
    *MR_PUSH(arena, *windows) = window;
}

static bool is_key(const struct mr_relation *window, mr_column_id column)
{
    MR_EACH(key, window->window.order)
        if (key->column == column)
            return true;
    return mr_ids_hold(window->window.partition, column);
}

/* Rows that agree in every `used` column cannot be told apart in the result, so their order is of
 * no account. A window that numbers them sets them apart, for the windows after it. */
static void break_ties(struct mr_arena *arena, struct mr_relation *window, mr_column_ids *used)
{
    size_t known = used->count;
    MR_EACH(call, window->window.calls)
        if (mr_window_call_sees_ties(call))
            *MR_PUSH(arena, *used) = call->call.result.id;
    for (size_t i = 0; used->count > known && i < known; i++)
        if (!is_key(window, used->items[i]) &&
            mr_column_place(mr_input_of(window)->columns, used->items[i]) != MR_NO_PLACE)
            *MR_PUSH(arena, window->window.ties) = used->items[i];
}

void mr_attach_windows(struct mr_block *block, mr_expressions values)
{
    struct mr_arena *arena = block->binder->arena;
    struct mr_needs needs = mr_needs_of(block, values);
    mr_expressions operands = {0};
    MR_EACH(pending, needs.pendings)
        if ((*pending)->kind == MR_PENDING_WINDOW)
            MR_EACH(operand, (*pending)->operands)
                *MR_PUSH(arena, operands) = *operand;
    mr_attach(block, operands);
    mr_column_ids columns = mr_bind_compute(block->binder, &block->from.relation, operands);
    *MR_PUSH(arena, columns) = 0; /* so that a call with no operands has a place too */
    mr_relations windows = {0};
    size_t at = 0;
    MR_EACH(pending, needs.pendings)
        if ((*pending)->kind == MR_PENDING_WINDOW) {
            add_window(arena, &windows, window_of(block, *pending, &columns.items[at]));
            at += (*pending)->operands.count;
            (*pending)->is_attached = true;
        }
    MR_EACH(key, block->from.order)
        if (!mr_ids_hold(needs.columns, key->column))
            *MR_PUSH(arena, needs.columns) = key->column;
    MR_EACH(window, windows) {
        if (!mr_bind_count_join(block->binder, (*window)->span))
            return;
        *MR_PUSH(arena, (*window)->inputs) = block->from.relation;
        break_ties(arena, *window, &needs.columns);
        mr_relation_derive_columns(arena, *window);
        mr_bind_charge(block->binder, (*window)->columns.count, (*window)->span);
        block->from.relation = *window;
    }
}
