/* The functions that pick one row: min, max, arg_min, first and their kin. Each keeps the least
 * entry of a group, and they differ only in what an entry is made of. The min and max of numbers
 * and times have a faster state of their own. */
#include "jobs/operators/aggregate/methods.h"

struct least_entry {
    char *bytes; /* NULL while there is none */
    uint32_t size, capacity;
};

struct extreme_number {
    mr_int128 units;
    int scale;
    bool is_set;
};

static struct least_entry *entry_of(const struct mr_accumulator *accumulator, size_t group)
{
    return (struct least_entry *)accumulator->states.data + group;
}

static struct mr_slice bytes_of(const struct least_entry *least)
{
    return (struct mr_slice){least->bytes, least->size};
}

MR_INLINE void offer_entry(struct mr_accumulator *accumulator, size_t group, struct mr_slice entry)
{
    struct least_entry *least = entry_of(accumulator, group);
    if (least->bytes != NULL && mr_slice_compare(entry, bytes_of(least)) >= 0)
        return;
    if (least->bytes == NULL || entry.size > least->capacity) {
        least->capacity = (uint32_t)MR_MAX(entry.size, 2 * (size_t)least->capacity);
        least->bytes = mr_text_pool_reserve(&accumulator->pool, least->capacity);
        mr_text_pool_keep(&accumulator->pool, least->capacity);
    }
    memcpy(least->bytes, entry.data, entry.size);
    least->size = (uint32_t)entry.size;
}

static void add_entries(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                        struct mr_groups groups)
{
    struct mr_slice entries[MR_CHUNK_ROWS];
    mr_row_keys_encode(accumulator->aggregator->fields, rows, &accumulator->scratch, entries);
    for (size_t i = 0; i < rows->selection.count; i++)
        offer_entry(accumulator, mr_group_of(groups, mr_selected_row(rows->selection, i)),
                    entries[i]);
}

static void save_entries(struct mr_accumulator *accumulator, size_t first, size_t count,
                         struct mr_vector_builder *into)
{
    for (size_t group = first; group < first + count; group++) {
        const struct least_entry *least = entry_of(accumulator, group);
        if (least->bytes != NULL)
            mr_vector_append_scalar(into, mr_text_scalar(bytes_of(least)));
        else
            mr_vector_append_nulls(into, 1);
    }
}

static void merge_entries(struct mr_accumulator *accumulator, const struct mr_chunk *saved,
                          struct mr_groups groups)
{
    for (size_t i = 0; i < saved->selection.count; i++) {
        size_t row = mr_selected_row(saved->selection, i);
        if (!mr_is_null(saved->vectors, row))
            offer_entry(accumulator, mr_group_of(groups, row), saved->vectors->texts[row]);
    }
}

static int conclude_entries(const struct mr_aggregator *aggregator,
                            struct mr_accumulator *accumulator, size_t first, size_t count,
                            struct mr_vector_builder *into, struct mr_error *error)
{
    struct mr_text_pool pool = {0};
    for (size_t group = first; group < first + count; group++) {
        const struct least_entry *least = entry_of(accumulator, group);
        if (least->bytes != NULL)
            mr_vector_append_scalar(into, mr_aggregator_value(aggregator, bytes_of(least), &pool));
        else
            mr_vector_append_nulls(into, 1);
    }
    mr_text_pool_free(&pool);
    return 0;
}

static const struct mr_accumulator_kind entry_kind = {
    sizeof(struct least_entry), add_entries, NULL, 1, {MR_TYPE_TEXT}, save_entries, merge_entries,
};

static struct extreme_number *numbers_of(const struct mr_accumulator *accumulator)
{
    return (struct extreme_number *)accumulator->states.data;
}

MR_INLINE void offer_numbers(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                             struct mr_groups groups, bool wants_greatest)
{
    const struct mr_vector vector = rows->vectors[0];
    struct mr_selection selection = rows->selection;
    struct extreme_number *extremes = numbers_of(accumulator);
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        if (mr_is_null(&vector, row))
            continue;
        struct extreme_number *extreme = &extremes[mr_group_of(groups, row)];
        struct mr_decimal number = mr_number_at(&vector, row),
                          held = {extreme->units, extreme->scale};
        struct mr_decimal a = wants_greatest ? held : number, b = wants_greatest ? number : held;
        if (!extreme->is_set ||
            (MR_LIKELY(a.scale == b.scale) ? a.units < b.units : mr_decimal_compare(a, b) < 0))
            *extreme = (struct extreme_number){number.units, number.scale, true};
    }
}

static void add_numbers(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                        struct mr_groups groups)
{
    if (accumulator->aggregator->fields.items[0].is_descending)
        offer_numbers(accumulator, rows, groups, true);
    else
        offer_numbers(accumulator, rows, groups, false);
}

static void save_numbers(struct mr_accumulator *accumulator, size_t first, size_t count,
                         struct mr_vector_builder *into)
{
    struct mr_scalar value = mr_null_scalar(accumulator->aggregator->operands.items[0].type);
    for (size_t group = first; group < first + count; group++) {
        struct extreme_number extreme = numbers_of(accumulator)[group];
        value.is_null = !extreme.is_set;
        if (value.form == MR_FORM_DECIMALS)
            value.decimal = (struct mr_decimal){extreme.units, extreme.scale};
        else
            value.integer = (int64_t)extreme.units;
        mr_vector_append_scalar(into, value);
    }
}

static int conclude_numbers(const struct mr_aggregator *aggregator,
                            struct mr_accumulator *accumulator, size_t first, size_t count,
                            struct mr_vector_builder *into, struct mr_error *error)
{
    save_numbers(accumulator, first, count, into);
    return 0;
}

static const struct mr_accumulator_kind number_kind = {
    sizeof(struct extreme_number), add_numbers, NULL, 1, {MR_TYPE_NULL}, save_numbers, add_numbers,
};

static int resolve_extreme(struct mr_expression_builder *builder,
                           const struct mr_aggregate_function *function,
                           struct mr_aggregate_signature *signature)
{
    signature->result = signature->arguments.items[0]->type;
    signature->uses_order = function->method != &mr_extreme_method;
    return function->method == &mr_pick_method
               ? 0
               : mr_signature_check_order(builder, signature, signature->arguments.count - 1);
}

static int resolve_truth(struct mr_expression_builder *builder,
                         const struct mr_aggregate_function *function,
                         struct mr_aggregate_signature *signature)
{
    signature->result = MR_TYPE(BOOLEAN);
    return mr_signature_coerce(builder, function, signature, 0, MR_TYPE(BOOLEAN));
}

/* Ends an entry with the first argument. */
static void add_value(struct mr_arena *arena, struct mr_aggregator *aggregator, bool is_descending,
                      bool is_required)
{
    aggregator->value = aggregator->operands.count;
    mr_aggregator_add_operand(
        arena, aggregator,
        (struct mr_sort_key){aggregator->call->arguments.items[0], is_descending}, is_required);
    bool is_number = aggregator->value == 0 &&
                     mr_form_of(aggregator->operands.items[0].type) == MR_FORM_INTEGERS;
    aggregator->kind = is_number ? &number_kind : &entry_kind;
    aggregator->of_states = is_number ? conclude_numbers : conclude_entries;
    aggregator->is_distinct = false; /* repeats change nothing */
}

static void prepare_extreme(struct mr_arena *arena, struct mr_aggregator *aggregator,
                            mr_sort_keys order)
{
    add_value(arena, aggregator, aggregator->variant == MR_GREATEST, true);
}

static void prepare_arg_extreme(struct mr_arena *arena, struct mr_aggregator *aggregator,
                                mr_sort_keys order)
{
    const struct mr_aggregate_call *call = aggregator->call;
    struct mr_sort_key by = {call->arguments.items[1], aggregator->variant == MR_GREATEST};
    mr_aggregator_add_operand(arena, aggregator, by, true);
    MR_EACH(key, order)
        mr_aggregator_add_operand(arena, aggregator, *key, false);
    add_value(arena, aggregator, false, true);
}

static void prepare_pick(struct mr_arena *arena, struct mr_aggregator *aggregator,
                         mr_sort_keys order)
{
    bool is_last = aggregator->variant == MR_LAST_ROW;
    MR_EACH(key, order) {
        struct mr_sort_key turned = {key->column, key->is_descending != is_last,
                                     key->has_nulls_first != is_last};
        mr_aggregator_add_operand(arena, aggregator, turned, false);
    }
    add_value(arena, aggregator, is_last, aggregator->variant == MR_FIRST_NOT_NULL);
}

const struct mr_aggregate_method mr_extreme_method = {1, 1, resolve_extreme, prepare_extreme};
const struct mr_aggregate_method mr_truth_method = {1, 1, resolve_truth, prepare_extreme};
const struct mr_aggregate_method mr_arg_extreme_method = {2, 2, resolve_extreme,
                                                          prepare_arg_extreme};
const struct mr_aggregate_method mr_pick_method = {1, 1, resolve_extreme, prepare_pick};
