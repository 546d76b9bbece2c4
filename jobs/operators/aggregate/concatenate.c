/* string_agg and list, whose results grow with their groups. */
#include "common/column/print.h"
#include "jobs/operators/aggregate/methods.h"

/* A result is copied a few times on its way out, so it may take only this part of the budget. */
enum { BUDGET_PARTS = 4 };

static bool is_list(const struct mr_aggregator *aggregator)
{
    return aggregator->call->function->method == &mr_list_method;
}

static struct mr_scalar separator_of(const struct mr_aggregator *aggregator)
{
    mr_expressions constants = aggregator->call->constants;
    return constants.count > 0 ? constants.items[0]->constant : mr_text_scalar(mr_slice_of(","));
}

static int concatenate(const struct mr_aggregator *aggregator, struct mr_sorted_entries *entries,
                       struct mr_text_pool *pool, struct mr_buffer *text)
{
    struct mr_type type = aggregator->operands.items[aggregator->value].type;
    struct mr_slice separator = separator_of(aggregator).text;
    size_t limit = MR_MAX(entries->context->budget->limit / BUDGET_PARTS, MR_MIB);
    for (uint64_t rank = 0, end; rank < entries->count;) {
        struct mr_slice entry;
        if (entries->at(entries, rank, &entry, &end) != 0)
            return -1;
        mr_text_pool_clear(pool);
        struct mr_scalar value = mr_aggregator_value(aggregator, entry, pool);
        for (; rank < end; rank++) {
            mr_buffer_append(text, rank > 0 ? separator : MR_EMPTY);
            (is_list(aggregator) ? mr_print_json : mr_print_scalar)(text, type, value);
            if (text->size > limit)
                return mr_fail_at(entries->context->error, aggregator->call->span, MR_ERROR_INPUT,
                                  "one result of %s is longer than %zu MiB, which is all that the "
                                  "memory allows: make the groups smaller, or raise --memory",
                                  aggregator->call->function->name, limit / MR_MIB);
        }
    }
    return 0;
}

static int conclude(const struct mr_aggregator *aggregator, struct mr_sorted_entries *entries,
                    struct mr_vector_builder *into)
{
    if (separator_of(aggregator).is_null) {
        mr_vector_append_nulls(into, 1);
        return 0;
    }
    struct mr_text_pool pool = {0};
    struct mr_buffer text = {0};
    mr_buffer_append_text(&text, is_list(aggregator) ? "[" : "");
    int status = concatenate(aggregator, entries, &pool, &text);
    mr_buffer_append_text(&text, is_list(aggregator) ? "]" : "");
    if (status == 0)
        mr_vector_append_scalar(into, mr_text_scalar(mr_buffer_slice(&text)));
    mr_buffer_free(&text);
    mr_text_pool_free(&pool);
    return status;
}

/* The value keeps its type until it is printed, so that with no order 9 comes before 10. */
static int resolve_string_agg(struct mr_expression_builder *builder,
                              const struct mr_aggregate_function *function,
                              struct mr_aggregate_signature *signature)
{
    signature->result = MR_TYPE(TEXT);
    signature->uses_order = true;
    if (signature->arguments.count == 1)
        return 0;
    if (mr_signature_coerce(builder, function, signature, 1, MR_TYPE(TEXT)) != 0)
        return -1;
    return mr_signature_take_constant(builder, function, signature, "separator");
}

static int resolve_list(struct mr_expression_builder *builder,
                        const struct mr_aggregate_function *function,
                        struct mr_aggregate_signature *signature)
{
    signature->result = mr_list_type(builder->arena, signature->arguments.items[0]->type);
    signature->uses_order = true;
    return 0;
}

static void prepare(struct mr_arena *arena, struct mr_aggregator *aggregator, mr_sort_keys order)
{
    struct mr_sort_key value = {aggregator->call->arguments.items[0]};
    /* A last key that is the value itself need not be in the entry twice. */
    if (order.count > 0 && order.items[order.count - 1].column == value.column)
        value = order.items[--order.count];
    MR_EACH(key, order)
        mr_aggregator_add_operand(arena, aggregator, *key, false);
    aggregator->value = aggregator->operands.count;
    mr_aggregator_add_operand(arena, aggregator, value, !is_list(aggregator));
    aggregator->of_entries = conclude;
}

const struct mr_aggregate_method mr_string_agg_method = {1, 2, resolve_string_agg, prepare};
const struct mr_aggregate_method mr_list_method = {1, 1, resolve_list, prepare};
