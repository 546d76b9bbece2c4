#include "common/format/parquet/statistics.h"

#include <math.h>

#include "common/format/parquet/values.h"

/* The old bounds were compared as signed, and parquet-cpp 1 did the same to decimals' bytes. */
static bool can_trust(const struct mr_parquet_file *file, const struct mr_parquet_leaf *leaf,
                      bool is_old)
{
    struct mr_slice writer = file->writer;
    if (leaf->physical == PHYSICAL_INT96)
        return false;
    switch (leaf->meaning) {
    case MEANS_SIGNED:
        return leaf->physical < PHYSICAL_BYTES ||
               (!is_old && leaf->width > 0 && !mr_slice_skip(&writer, "parquet-cpp version 1."));
    case MEANS_DATE:
    case MEANS_TIMESTAMP:
        return true;
    case MEANS_FLOAT:
        return leaf->physical < PHYSICAL_BYTES;
    case MEANS_UNSIGNED:
    case MEANS_TEXT:
        return !is_old;
    default:
        return false;
    }
}

static struct mr_scalar decode(const struct mr_parquet_field *field,
                               const struct mr_parquet_leaf *leaf, struct mr_slice bytes)
{
    struct mr_scalar bound = mr_null_scalar(field->type);
    struct mr_parquet_values values = {leaf};
    struct mr_error ignored;
    if (leaf->meaning == MEANS_TEXT) /* one that was cut short is still a bound */
        return bytes.size > 0 ? mr_text_scalar(bytes) : bound;
    if (bytes.size == leaf->width && mr_parquet_values_take(&values, &bytes, 1, 1, &ignored) == 0)
        bound = mr_scalar_at(field->type, &values.vector, 0);
    mr_parquet_values_free(&values);
    bound.is_null |= bound.form == MR_FORM_DOUBLES && isnan(bound.real);
    return bound;
}

struct mr_bounds mr_bounds_of(const struct mr_parquet_file *file,
                              const struct mr_parquet_field *field,
                              const struct mr_parquet_chunk *chunk, mr_column_id column)
{
    const struct mr_parquet_leaf *leaf = &file->schema.leaves.items[field->first_leaf];
    struct mr_thrift_struct statistics = mr_thrift_open(&chunk->statistics);
    const struct mr_thrift_value *nulls = &statistics.at[BOUND_NULLS];
    struct mr_bounds bounds = {column, true, (uint64_t)nulls->integer != chunk->values,
                               mr_null_scalar(field->type), mr_null_scalar(field->type)};
    bounds.may_be_null = !nulls->is_present || nulls->integer != 0 || leaf->meaning == MEANS_NULL ||
                         mr_may_hold_not_a_time(leaf);
    bool is_old = !statistics.at[BOUND_MIN].is_present;
    if (can_trust(file, leaf, is_old)) {
        bounds.least = decode(field, leaf, statistics.at[is_old ? BOUND_OLD_MIN : BOUND_MIN].bytes);
        bounds.greatest =
            decode(field, leaf, statistics.at[is_old ? BOUND_OLD_MAX : BOUND_MAX].bytes);
    }
    return bounds;
}

static const struct mr_bounds *bounds_for(const struct mr_expression *value, mr_bounds_list list)
{
    MR_EACH(bounds, list)
        if (value->kind == MR_COLUMN && bounds->column == value->column)
            return bounds;
    return NULL;
}

enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };

/* How the values may stand to a constant. No bound counts NaN, which is the greatest double. */
static unsigned possible_orders(const struct mr_bounds *bounds, const struct mr_expression *other)
{
    const struct mr_scalar *constant = &other->constant;
    if (!bounds->may_have_values)
        return 0;
    if (other->kind != MR_CONSTANT || constant->is_null || constant->form != bounds->least.form)
        return BELOW | EQUAL | ABOVE;
    int low = bounds->least.is_null ? -1 : mr_scalar_compare(&bounds->least, constant);
    int high = bounds->greatest.is_null ? 1 : mr_scalar_compare(&bounds->greatest, constant);
    unsigned orders =
        (low < 0 ? BELOW : 0) | (low <= 0 && high >= 0 ? EQUAL : 0) | (high > 0 ? ABOVE : 0);
    return constant->form == MR_FORM_DOUBLES ? orders | (isnan(constant->real) ? EQUAL : ABOVE)
                                             : orders;
}

static bool may_compare(const struct mr_expression *call, mr_bounds_list list)
{
    static const struct {
        const char *name;
        unsigned orders, swapped;
    } comparisons[] = {
        {"=", EQUAL, EQUAL}, {"<>", BELOW | ABOVE, BELOW | ABOVE},
        {"<", BELOW, ABOVE}, {"<=", BELOW | EQUAL, ABOVE | EQUAL},
        {">", ABOVE, BELOW}, {">=", ABOVE | EQUAL, BELOW | EQUAL},
    };
    const struct mr_expression *left = call->arguments.items[0], *right = call->arguments.items[1];
    const struct mr_bounds *of_left = bounds_for(left, list), *of_right = bounds_for(right, list);
    for (size_t i = 0; i < MR_COUNT(comparisons); i++)
        if (mr_expression_calls(call, comparisons[i].name))
            return (of_left == NULL ||
                    (possible_orders(of_left, right) & comparisons[i].orders) != 0) &&
                   (of_right == NULL ||
                    (possible_orders(of_right, left) & comparisons[i].swapped) != 0);
    return true;
}

static bool may_be_among(const struct mr_bounds *bounds, mr_expressions list)
{
    for (size_t i = 1; i < list.count; i++)
        if ((possible_orders(bounds, list.items[i]) & EQUAL) != 0)
            return true;
    return false;
}

bool mr_may_pass(const struct mr_expression *filter, mr_bounds_list bounds)
{
    if (filter->kind == MR_AND || filter->kind == MR_OR) {
        MR_EACH(term, filter->arguments)
            if (mr_may_pass(*term, bounds) == (filter->kind == MR_OR))
                return filter->kind == MR_OR;
        return filter->kind == MR_AND;
    }
    if (filter->kind == MR_CALL && filter->arguments.count == 2)
        return may_compare(filter, bounds);
    const struct mr_bounds *known =
        filter->arguments.count > 0 ? bounds_for(filter->arguments.items[0], bounds) : NULL;
    if (known == NULL)
        return true;
    if (filter->kind == MR_IN)
        return may_be_among(known, filter->arguments);
    if (mr_expression_calls(filter, "is null"))
        return known->may_be_null;
    return known->may_have_values || !mr_expression_calls(filter, "is not null");
}
