/* sum, avg and count_if: their types, and the sums of intervals. */
#include "jobs/operators/aggregate/methods.h"

struct interval_sum {
    mr_int128 microseconds;
    int64_t months, days, count;
};

static struct interval_sum *sum_of(const struct mr_accumulator *accumulator, size_t group)
{
    return (struct interval_sum *)accumulator->states.data + group;
}

static void add_sums(struct interval_sum *sum, struct interval_sum more, int sign)
{
    sum->microseconds += sign * more.microseconds;
    sum->months += sign * more.months;
    sum->days += sign * more.days;
    sum->count += sign * more.count;
}

static void add_signed(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                       struct mr_groups groups, int sign)
{
    for (size_t i = 0; i < rows->selection.count; i++) {
        size_t row = mr_selected_row(rows->selection, i);
        struct mr_interval value = rows->vectors->intervals[row];
        add_sums(sum_of(accumulator, mr_group_of(groups, row)),
                 (struct interval_sum){value.microseconds, value.months, value.days, 1}, sign);
    }
}

static void add(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                struct mr_groups groups)
{
    add_signed(accumulator, rows, groups, 1);
}

static void take_back(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                      struct mr_groups groups)
{
    add_signed(accumulator, rows, groups, -1);
}

static void save(struct mr_accumulator *accumulator, size_t first, size_t count,
                 struct mr_vector_builder *into)
{
    for (size_t group = first; group < first + count; group++) {
        struct mr_slice bytes = {(char *)sum_of(accumulator, group), sizeof(struct interval_sum)};
        mr_vector_append_scalar(into, mr_text_scalar(bytes));
    }
}

static void merge(struct mr_accumulator *accumulator, const struct mr_chunk *saved,
                  struct mr_groups groups)
{
    for (size_t i = 0; i < saved->selection.count; i++) {
        size_t row = mr_selected_row(saved->selection, i);
        struct interval_sum more;
        memcpy(&more, saved->vectors->texts[row].data, sizeof more);
        add_sums(sum_of(accumulator, mr_group_of(groups, row)), more, 1);
    }
}

/* What is left over of the months goes to the days, and of those to the time. */
static bool divide(struct interval_sum sum, int64_t divisor, struct mr_interval *quotient)
{
    mr_int128 days = sum.days + (mr_int128)(sum.months % divisor) * 30;
    mr_int128 microseconds = (sum.microseconds + days % divisor * MR_MICROSECONDS_A_DAY) / divisor;
    *quotient = (struct mr_interval){(int32_t)(sum.months / divisor), (int32_t)(days / divisor),
                                     (int64_t)microseconds};
    return quotient->months == sum.months / divisor && quotient->days == days / divisor &&
           quotient->microseconds == microseconds;
}

static int conclude(const struct mr_aggregator *aggregator, struct mr_accumulator *accumulator,
                    size_t first, size_t count, struct mr_vector_builder *into,
                    struct mr_error *error)
{
    for (size_t group = first; group < first + count; group++) {
        struct interval_sum sum = *sum_of(accumulator, group);
        struct mr_scalar result = {MR_FORM_INTERVALS, .is_null = sum.count == 0};
        if (!result.is_null &&
            !divide(sum, aggregator->variant == MR_MEAN ? sum.count : 1, &result.interval))
            return mr_fail_at(error, aggregator->call->span, MR_ERROR_INPUT,
                              "the sum overflows: it is too long for an interval");
        mr_vector_append_scalar(into, result);
    }
    return 0;
}

static const struct mr_accumulator_kind interval_sum_kind = {
    sizeof(struct interval_sum), add, take_back, 1, {MR_TYPE_TEXT}, save, merge,
};

/* The type in which values of this kind are added. */
static struct mr_type summand_type(enum mr_type_kind kind, int variant)
{
    if (variant == MR_COUNT_IF || (variant == MR_SUM && kind == MR_TYPE_BOOLEAN))
        return MR_TYPE(BOOLEAN);
    if (variant == MR_MEAN && (kind == MR_TYPE_DATE || kind == MR_TYPE_TIMESTAMP))
        return MR_TYPE(TIMESTAMP);
    if (kind == MR_TYPE_DOUBLE || kind == MR_TYPE_INTERVAL)
        return (struct mr_type){kind};
    return MR_TYPE(NUMBER);
}

static int resolve(struct mr_expression_builder *builder,
                   const struct mr_aggregate_function *function,
                   struct mr_aggregate_signature *signature)
{
    const struct mr_expression **argument = signature->arguments.items;
    struct mr_type type = summand_type((*argument)->type.kind, function->variant);
    if (mr_signature_coerce(builder, function, signature, 0, type) != 0)
        return -1;
    if (type.kind == MR_TYPE_BOOLEAN)
        *argument = mr_build_cast(builder, MR_CAST, *argument,
                                  (struct mr_cast_target){MR_TYPE(NUMBER)}, (*argument)->span);
    if (*argument == NULL)
        return -1;
    signature->result = (*argument)->type;
    signature->result.is_quotient |= function->variant == MR_MEAN && type.kind == MR_TYPE_NUMBER;
    return 0;
}

static void prepare(struct mr_arena *arena, struct mr_aggregator *aggregator, mr_sort_keys order)
{
    mr_aggregator_add_arguments(arena, aggregator);
    enum mr_type_kind kind = aggregator->operands.items[0].type.kind;
    if (kind == MR_TYPE_INTERVAL) {
        aggregator->kind = &interval_sum_kind;
        aggregator->of_states = conclude;
    } else if (kind == MR_TYPE_DOUBLE) {
        mr_prepare_real_sum(aggregator);
    } else {
        mr_prepare_exact_sum(aggregator);
    }
}

const struct mr_aggregate_method mr_sum_method = {1, 1, resolve, prepare};
