/* Exact quantiles, medians and modes. A negative fraction counts from the greatest value down, and
 * so does a positive one under ORDER BY ... DESC. */
#include <math.h>

#include "common/column/nested.h"
#include "common/column/print.h"
#include "jobs/operators/aggregate/methods.h"

enum { FRACTION_PLACES = 18 }; /* so that one times a count fits 128 bits */

static const struct mr_decimal half = {5, 1};

static struct mr_type value_type(const struct mr_aggregator *aggregator)
{
    return aggregator->operands.items[0].type;
}

static int value_at(const struct mr_aggregator *aggregator, struct mr_sorted_entries *entries,
                    uint64_t rank, struct mr_text_pool *pool, struct mr_scalar *value)
{
    struct mr_slice entry;
    uint64_t end;
    if (entries->at(entries, rank, &entry, &end) != 0)
        return -1;
    *value = mr_aggregator_value(aggregator, entry, pool);
    return 0;
}

/* low + (high - low) * part, to the nearest unit. */
static mr_int128 units_between(mr_int128 low, mr_int128 high, struct mr_decimal part)
{
    struct mr_decimal step = {0};
    mr_decimal_multiply_rounded((struct mr_decimal){high - low}, part, &step);
    return low + mr_decimal_round(step, 0).units;
}

/* Moves `value` by `part` of the way to `high`. False if that overflows. */
static bool interpolate(struct mr_scalar *value, struct mr_scalar high, struct mr_decimal part)
{
    if (mr_scalar_compare(value, &high) == 0)
        return true;
    if (value->form == MR_FORM_DECIMALS) {
        struct mr_decimal low = value->decimal, step = mr_decimal_negate(low);
        return mr_decimal_add_rounded(high.decimal, step, &step) &&
               mr_decimal_multiply_rounded(step, part, &step) &&
               mr_decimal_add_rounded(low, step, &value->decimal);
    }
    if (value->form == MR_FORM_DOUBLES) {
        double share = mr_decimal_to_double(part);
        value->real = fma(value->real, 1 - share, high.real * share);
    } else if (value->form == MR_FORM_INTEGERS) {
        value->integer = (int64_t)units_between(value->integer, high.integer, part);
    } else {
        mr_int128 length = units_between(mr_interval_length(value->interval),
                                         mr_interval_length(high.interval), part);
        value->interval = (struct mr_interval){0, (int32_t)(length / MR_MICROSECONDS_A_DAY),
                                               (int64_t)(length % MR_MICROSECONDS_A_DAY)};
        return mr_interval_length(value->interval) == length;
    }
    return true;
}

static bool is_continuous(int variant, enum mr_type_kind kind)
{
    return variant == MR_QUANTILE_CONT ||
           (variant == MR_MEDIAN && kind >= MR_TYPE_NUMBER && kind <= MR_TYPE_TIMESTAMP);
}

static int quantile_of(const struct mr_aggregator *aggregator, struct mr_sorted_entries *entries,
                       struct mr_decimal fraction, struct mr_text_pool *pool,
                       struct mr_scalar *value)
{
    mr_sort_keys order = aggregator->call->order;
    bool is_reversed = (fraction.units < 0) != (order.count > 0 && order.items[0].is_descending);
    fraction = mr_decimal_round(fraction, FRACTION_PLACES);
    mr_uint128 share = mr_decimal_magnitude(fraction), one = mr_power_of_ten(fraction.scale);
    if (!is_continuous(aggregator->variant, value_type(aggregator).kind)) {
        uint64_t place = (uint64_t)MR_MAX((entries->count * share + one - 1) / one, 1);
        return value_at(aggregator, entries, is_reversed ? entries->count - place : place - 1, pool,
                        value);
    }
    mr_uint128 position = (entries->count - 1) * (is_reversed ? one - share : share);
    struct mr_decimal part = {(mr_int128)(position % one), fraction.scale};
    uint64_t rank = (uint64_t)(position / one);
    struct mr_scalar high;
    if (value_at(aggregator, entries, rank, pool, value) != 0 ||
        value_at(aggregator, entries, rank + (part.units != 0), pool, &high) != 0)
        return -1;
    if (!interpolate(value, high, part))
        return mr_fail_at(entries->context->error, aggregator->call->span, MR_ERROR_INPUT,
                          "%s overflows between two values", aggregator->call->function->name);
    return 0;
}

static int list_quantiles(const struct mr_aggregator *aggregator, struct mr_sorted_entries *entries,
                          struct mr_slice fractions, struct mr_text_pool *pool,
                          struct mr_buffer *list)
{
    struct mr_json_cursor cursor = mr_json_open(fractions);
    mr_buffer_append_byte(list, '[');
    for (struct mr_slice item; mr_json_next(&cursor, NULL, &item);) {
        struct mr_scalar value, fraction = mr_scalar_of_json(MR_TYPE(NUMBER), item, pool);
        if (quantile_of(aggregator, entries, fraction.decimal, pool, &value) != 0)
            return -1;
        mr_buffer_append_text(list, list->size > 1 ? "," : "");
        mr_print_json(list, value_type(aggregator), value);
    }
    mr_buffer_append_byte(list, ']');
    return 0;
}

static int conclude_quantile(const struct mr_aggregator *aggregator,
                             struct mr_sorted_entries *entries, struct mr_vector_builder *into)
{
    mr_expressions constants = aggregator->call->constants;
    struct mr_scalar value, fraction = {MR_FORM_DECIMALS, .decimal = half};
    if (constants.count > 0)
        fraction = constants.items[0]->constant;
    struct mr_text_pool pool = {0};
    struct mr_buffer list = {0};
    int status;
    if (fraction.form == MR_FORM_DECIMALS) {
        status = quantile_of(aggregator, entries, fraction.decimal, &pool, &value);
    } else {
        status = list_quantiles(aggregator, entries, fraction.text, &pool, &list);
        value = mr_text_scalar(mr_buffer_slice(&list));
    }
    if (status == 0)
        mr_vector_append_scalar(into, value);
    mr_buffer_free(&list);
    mr_text_pool_free(&pool);
    return status;
}

static int conclude_mode(const struct mr_aggregator *aggregator, struct mr_sorted_entries *entries,
                         struct mr_vector_builder *into)
{
    mr_aggregator_append_value(aggregator, entries->most_frequent, into);
    return 0;
}

static bool is_fraction(struct mr_scalar value)
{
    return !value.is_null &&
           mr_decimal_magnitude(value.decimal) <= mr_power_of_ten(value.decimal.scale);
}

static bool holds_fractions(struct mr_scalar constant)
{
    if (constant.is_null || constant.form == MR_FORM_DECIMALS)
        return is_fraction(constant);
    struct mr_text_pool pool = {0};
    struct mr_json_cursor cursor = mr_json_open(constant.text);
    bool holds = true;
    for (struct mr_slice item; holds && mr_json_next(&cursor, NULL, &item);)
        holds = is_fraction(mr_scalar_of_json(MR_TYPE(NUMBER), item, &pool));
    mr_text_pool_free(&pool);
    return holds;
}

/* Gives the value the type in which it is interpolated, if it is. */
static int resolve_median(struct mr_expression_builder *builder,
                          const struct mr_aggregate_function *function,
                          struct mr_aggregate_signature *signature)
{
    enum mr_type_kind kind = signature->arguments.items[0]->type.kind;
    if (is_continuous(function->variant, kind)) {
        if (kind == MR_TYPE_DATE)
            kind = MR_TYPE_TIMESTAMP;
        else if (kind < MR_TYPE_NUMBER || kind > MR_TYPE_INTERVAL)
            kind = MR_TYPE_NUMBER;
        if (mr_signature_coerce(builder, function, signature, 0, (struct mr_type){kind}) != 0)
            return -1;
    }
    signature->result = signature->arguments.items[0]->type;
    return mr_signature_check_order(builder, signature, 0);
}

static int resolve_quantile(struct mr_expression_builder *builder,
                            const struct mr_aggregate_function *function,
                            struct mr_aggregate_signature *signature)
{
    const struct mr_expression **fraction = &signature->arguments.items[1];
    bool is_list = (*fraction)->type.kind == MR_TYPE_LIST;
    bool is_quotient = (*fraction)->type.is_quotient;
    if (!is_list)
        *fraction = mr_build_cast(builder, MR_CAST, *fraction,
                                  (struct mr_cast_target){MR_TYPE(NUMBER)}, (*fraction)->span);
    if (*fraction == NULL ||
        mr_signature_take_constant(builder, function, signature, "fraction") != 0 ||
        resolve_median(builder, function, signature) != 0)
        return -1;
    if (!holds_fractions(signature->constants.items[0]->constant))
        return mr_fail(builder->error, MR_ERROR_USAGE,
                       "the fraction of %s must be a number from 0 to 1, such as 0.95",
                       function->name);
    if (function->variant == MR_QUANTILE_CONT && signature->result.kind == MR_TYPE_NUMBER)
        signature->result.is_quotient |= is_quotient;
    if (is_list)
        signature->result = mr_list_type(builder->arena, signature->result);
    signature->uses_order = true;
    return 0;
}

static int resolve_mode(struct mr_expression_builder *builder,
                        const struct mr_aggregate_function *function,
                        struct mr_aggregate_signature *signature)
{
    signature->result = signature->arguments.items[0]->type;
    return 0;
}

static void prepare(struct mr_arena *arena, struct mr_aggregator *aggregator, mr_sort_keys order)
{
    mr_aggregator_add_arguments(arena, aggregator);
    bool is_mode = aggregator->call->function->method == &mr_mode_method;
    aggregator->of_entries = is_mode ? conclude_mode : conclude_quantile;
}

const struct mr_aggregate_method mr_quantile_method = {2, 2, resolve_quantile, prepare};
const struct mr_aggregate_method mr_median_method = {1, 1, resolve_median, prepare};
const struct mr_aggregate_method mr_mode_method = {1, 1, resolve_mode, prepare};
