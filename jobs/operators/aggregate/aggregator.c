#include "jobs/operators/aggregate/aggregator.h"

struct mr_aggregator *mr_aggregator_new(struct mr_arena *arena,
                                        const struct mr_aggregate_call *call,
                                        mr_typed_columns input, mr_sort_keys order)
{
    struct mr_aggregator *aggregator = MR_NEW(arena, struct mr_aggregator);
    aggregator->call = call;
    aggregator->variant = call->function->variant;
    aggregator->is_distinct = call->is_distinct;
    aggregator->input = input;
    aggregator->filter = call->filter != 0 ? mr_column_place(input, call->filter) : MR_NO_PLACE;
    /* A window's order would tell rows apart whose arguments are the same. */
    bool has_own_order = call->order.count > 0 || call->is_distinct;
    call->function->method->prepare(arena, aggregator, has_own_order ? call->order : order);
    /* Intervals that are equal are one value to DISTINCT, and tie in a call's order. */
    for (size_t i = 0; i < aggregator->fields.count; i++)
        aggregator->fields.items[i].merges_intervals =
            aggregator->fields.items[i].type.kind == MR_TYPE_INTERVAL &&
            (aggregator->is_distinct || i < aggregator->value);
    aggregator->picker = mr_picker_of(arena, input, aggregator->operands);
    return aggregator;
}

void mr_aggregator_add_operand(struct mr_arena *arena, struct mr_aggregator *aggregator,
                               struct mr_sort_key key, bool is_required)
{
    size_t index = aggregator->operands.count;
    struct mr_typed_column column =
        aggregator->input.items[mr_column_place(aggregator->input, key.column)];
    *MR_PUSH(arena, aggregator->operands) = column;
    *MR_PUSH(arena, aggregator->fields) =
        (struct mr_key_field){index, column.type, key.is_descending, key.has_nulls_first};
    if (is_required)
        *MR_PUSH(arena, aggregator->required) = index;
}

void mr_aggregator_add_arguments(struct mr_arena *arena, struct mr_aggregator *aggregator)
{
    aggregator->value = aggregator->operands.count;
    MR_EACH(argument, aggregator->call->arguments)
        mr_aggregator_add_operand(arena, aggregator, (struct mr_sort_key){*argument}, true);
}

bool mr_aggregators_see_alike(const struct mr_aggregator *a, const struct mr_aggregator *b)
{
    bool is_alike = a->filter == b->filter && a->operands.count == b->operands.count &&
                    a->required.count == b->required.count;
    for (size_t i = 0; is_alike && i < a->operands.count; i++)
        is_alike = a->operands.items[i].id == b->operands.items[i].id &&
                   a->fields.items[i].is_descending == b->fields.items[i].is_descending &&
                   a->fields.items[i].merges_intervals == b->fields.items[i].merges_intervals &&
                   a->fields.items[i].has_nulls_first == b->fields.items[i].has_nulls_first;
    for (size_t i = 0; is_alike && i < a->required.count; i++)
        is_alike = a->required.items[i] == b->required.items[i];
    return is_alike;
}

struct mr_chunk mr_aggregator_operands(const struct mr_aggregator *aggregator,
                                       const struct mr_chunk *input, uint16_t room[MR_CHUNK_ROWS])
{
    struct mr_chunk operands = mr_pick(&aggregator->picker, input->vectors, input->selection);
    if (aggregator->filter != MR_NO_PLACE) {
        const struct mr_vector *filter = &input->vectors[aggregator->filter];
        operands.selection = mr_without_nulls(filter, operands.selection, room);
        operands.selection = mr_select_flagged(filter->booleans, 1, operands.selection, room);
    }
    MR_EACH(index, aggregator->required)
        operands.selection = mr_without_nulls(&operands.vectors[*index], operands.selection, room);
    return operands;
}

struct mr_scalar mr_aggregator_value(const struct mr_aggregator *aggregator, struct mr_slice entry,
                                     struct mr_text_pool *pool)
{
    for (size_t i = 0; i < aggregator->value; i++)
        mr_key_take_scalar(&entry, &aggregator->fields.items[i], pool);
    return mr_key_take_scalar(&entry, &aggregator->fields.items[aggregator->value], pool);
}

void mr_aggregator_append_value(const struct mr_aggregator *aggregator, struct mr_slice entry,
                                struct mr_vector_builder *into)
{
    struct mr_text_pool pool = {0};
    mr_vector_append_scalar(into, mr_aggregator_value(aggregator, entry, &pool));
    mr_text_pool_free(&pool);
}

int mr_aggregator_append_sorted(const struct mr_aggregator *aggregator,
                                struct mr_sorted_entries *entries, struct mr_vector_builder *into)
{
    if (entries->count > 0)
        return aggregator->of_entries(aggregator, entries, into);
    mr_vector_append_nulls(into, 1);
    return 0;
}
