/* Sums, means, variances and regressions of doubles, all from exact sums of the values and of their
 * products. So a variance loses nothing to cancellation. */
#include <math.h>

#include "jobs/operators/aggregate/methods.h"
#include "jobs/operators/aggregate/real_sum.h"

/* A state has the first one, two or five of these sums. Y is the first argument. */
enum { Y, YY, X, XX, XY };

struct counts {
    int64_t rows;
    int64_t rising, falling; /* the values of inf and of -inf. NaN counts as both */
};

struct moments {
    struct counts counts;
    struct mr_real_sum sums[];
};

#define STATE_SIZE(sums) (sizeof(struct moments) + (sums) * sizeof(struct mr_real_sum))

MR_INLINE struct moments *moments_of(const struct mr_accumulator *accumulator, size_t group,
                                     size_t sums)
{
    return (struct moments *)(accumulator->states.data + group * STATE_SIZE(sums));
}

static size_t sum_count(const struct mr_accumulator *accumulator)
{
    return (accumulator->aggregator->kind->state_size - STATE_SIZE(0)) / sizeof(struct mr_real_sum);
}

/* Counts a value that is not finite, and gives 0 for it. */
MR_INLINE struct mr_real finite_part(struct counts *counts, double value, int sign)
{
    if (MR_LIKELY(isfinite(value)))
        return mr_real_of(value);
    counts->rising += value < 0 ? 0 : sign;
    counts->falling += value > 0 ? 0 : sign;
    return (struct mr_real){0};
}

MR_INLINE struct mr_real signed_real(struct mr_real real, int sign)
{
    return (struct mr_real){sign * real.units, real.exponent};
}

MR_INLINE void add_signed(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                          struct mr_groups groups, size_t sums, int sign)
{
    struct mr_text_pool *pool = &accumulator->pool;
    struct mr_selection selection = rows->selection;
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        struct moments *state = moments_of(accumulator, mr_group_of(groups, row), sums);
        state->counts.rows += sign;
        struct mr_real y = finite_part(&state->counts, rows->vectors[0].doubles[row], sign);
        mr_real_sum_add(&state->sums[Y], signed_real(y, sign), pool);
        if (sums > YY)
            mr_real_sum_add_product(&state->sums[YY], signed_real(y, sign), y, pool);
        if (sums > X) {
            struct mr_real x = finite_part(&state->counts, rows->vectors[1].doubles[row], sign);
            mr_real_sum_add(&state->sums[X], signed_real(x, sign), pool);
            mr_real_sum_add_product(&state->sums[XX], signed_real(x, sign), x, pool);
            mr_real_sum_add_product(&state->sums[XY], signed_real(x, sign), y, pool);
        }
    }
}

static void add_to_sums(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                        struct mr_groups groups)
{
    add_signed(accumulator, rows, groups, 1, 1);
}

static void add(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                struct mr_groups groups)
{
    add_signed(accumulator, rows, groups, sum_count(accumulator), 1);
}

static void take_back(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                      struct mr_groups groups)
{
    add_signed(accumulator, rows, groups, sum_count(accumulator), -1);
}

static void save(struct mr_accumulator *accumulator, size_t first, size_t count,
                 struct mr_vector_builder *into)
{
    size_t sums = sum_count(accumulator);
    struct mr_buffer *bytes = &accumulator->scratch;
    for (size_t group = first; group < first + count; group++) {
        const struct moments *state = moments_of(accumulator, group, sums);
        bytes->size = 0;
        mr_buffer_append(bytes, (struct mr_slice){(char *)&state->counts, sizeof state->counts});
        for (size_t i = 0; i < sums; i++)
            mr_real_sum_save(&state->sums[i], bytes);
        mr_vector_append_scalar(into, mr_text_scalar(mr_buffer_slice(bytes)));
    }
}

static void merge(struct mr_accumulator *accumulator, const struct mr_chunk *saved,
                  struct mr_groups groups)
{
    size_t sums = sum_count(accumulator);
    for (size_t i = 0; i < saved->selection.count; i++) {
        size_t row = mr_selected_row(saved->selection, i);
        struct moments *state = moments_of(accumulator, mr_group_of(groups, row), sums);
        struct counts more;
        memcpy(&more, saved->vectors->texts[row].data, sizeof more);
        state->counts.rows += more.rows;
        state->counts.rising += more.rising;
        state->counts.falling += more.falling;
        struct mr_slice bytes = mr_slice_from(saved->vectors->texts[row], sizeof more);
        for (size_t sum = 0; sum < sums; sum++)
            mr_real_sum_merge(&state->sums[sum], &bytes, &accumulator->pool);
    }
}

static double divided(struct mr_rounded dividend, double divisor)
{
    return ldexp(dividend.fraction / divisor, dividend.exponent);
}

static double mean_of(const struct moments *state, int sum)
{
    return divided(mr_real_sum_total(&state->sums[sum]), (double)state->counts.rows);
}

static struct mr_rounded spread_of(const struct moments *state, int products, int a, int b)
{
    return mr_real_sum_spread((uint64_t)state->counts.rows, &state->sums[products], &state->sums[a],
                              &state->sums[b]);
}

/* Exponents are multiples of 32, so they halve exactly. */
static double correlation_of(const struct moments *state)
{
    struct mr_rounded xy = spread_of(state, XY, X, Y), xx = spread_of(state, XX, X, X),
                      yy = spread_of(state, YY, Y, Y);
    xy.exponent -= (xx.exponent + yy.exponent) / 2;
    double correlation = divided(xy, sqrt(xx.fraction * yy.fraction));
    return fabs(correlation) > 1 ? copysign(1, correlation) : correlation;
}

static double slope_of(const struct moments *state)
{
    struct mr_rounded xy = spread_of(state, XY, X, Y), xx = spread_of(state, XX, X, X);
    xy.exponent -= xx.exponent;
    return divided(xy, xx.fraction);
}

/* Of one or more finite rows. False if the result is NULL. */
static bool statistic_of(const struct moments *state, int variant, double *result)
{
    double rows = (double)state->counts.rows;
    bool is_sample =
        variant == MR_VAR_SAMP || variant == MR_STDDEV_SAMP || variant == MR_COVAR_SAMP;
    double divisor = rows * (rows - is_sample);
    if (variant == MR_VAR_SAMP || variant == MR_VAR_POP) {
        *result = divided(spread_of(state, YY, Y, Y), divisor);
    } else if (variant == MR_STDDEV_SAMP || variant == MR_STDDEV_POP) {
        struct mr_rounded spread = spread_of(state, YY, Y, Y);
        *result = ldexp(sqrt(spread.fraction / divisor), spread.exponent / 2);
    } else if (variant == MR_COVAR_SAMP || variant == MR_COVAR_POP) {
        *result = divided(spread_of(state, XY, X, Y), divisor);
    } else if (variant == MR_CORR) {
        *result = correlation_of(state);
    } else if (variant == MR_REGR_SLOPE) {
        *result = slope_of(state);
    } else {
        *result = fma(-slope_of(state), mean_of(state, X), mean_of(state, Y));
        return !isnan(*result);
    }
    return divisor > 0;
}

static int conclude_statistics(const struct mr_aggregator *aggregator,
                               struct mr_accumulator *accumulator, size_t first, size_t count,
                               struct mr_vector_builder *into, struct mr_error *error)
{
    for (size_t group = first; group < first + count; group++) {
        const struct moments *state = moments_of(accumulator, group, sum_count(accumulator));
        struct mr_scalar result = {MR_FORM_DOUBLES};
        result.is_null =
            state->counts.rows == 0 || !statistic_of(state, aggregator->variant, &result.real);
        if (!result.is_null &&
            (isinf(result.real) || state->counts.rising > 0 || state->counts.falling > 0))
            return mr_fail_at(error, aggregator->call->span, MR_ERROR_INPUT,
                              "%s is out of range: a value is infinite, NaN or too large",
                              aggregator->call->function->name);
        mr_vector_append_scalar(into, result);
    }
    return 0;
}

static int conclude_sums(const struct mr_aggregator *aggregator, struct mr_accumulator *accumulator,
                         size_t first, size_t count, struct mr_vector_builder *into,
                         struct mr_error *error)
{
    for (size_t group = first; group < first + count; group++) {
        const struct moments *state = moments_of(accumulator, group, 1);
        struct counts counts = state->counts;
        struct mr_scalar result = {MR_FORM_DOUBLES, .is_null = counts.rows == 0};
        if (counts.rising > 0) {
            result.real = counts.falling > 0 ? NAN : INFINITY;
        } else if (counts.falling > 0) {
            result.real = -INFINITY;
        } else if (counts.rows > 0) {
            result.real = aggregator->variant == MR_MEAN
                              ? mean_of(state, Y)
                              : divided(mr_real_sum_total(&state->sums[Y]), 1);
            if (isinf(result.real))
                return mr_fail_at(error, aggregator->call->span, MR_ERROR_INPUT,
                                  "sum overflows: its result is too large for a double");
        }
        mr_vector_append_scalar(into, result);
    }
    return 0;
}

static const struct mr_accumulator_kind sum_kind = {
    STATE_SIZE(1), add_to_sums, take_back, 1, {MR_TYPE_TEXT}, save, merge,
};
static const struct mr_accumulator_kind variance_kind = {
    STATE_SIZE(2), add, take_back, 1, {MR_TYPE_TEXT}, save, merge,
};
static const struct mr_accumulator_kind covariance_kind = {
    STATE_SIZE(5), add, take_back, 1, {MR_TYPE_TEXT}, save, merge,
};

void mr_prepare_real_sum(struct mr_aggregator *aggregator)
{
    aggregator->kind = &sum_kind;
    aggregator->of_states = conclude_sums;
}

static int resolve(struct mr_expression_builder *builder,
                   const struct mr_aggregate_function *function,
                   struct mr_aggregate_signature *signature)
{
    signature->result = MR_TYPE(DOUBLE);
    for (size_t i = 0; i < signature->arguments.count; i++)
        if (mr_signature_coerce(builder, function, signature, i, MR_TYPE(DOUBLE)) != 0)
            return -1;
    return 0;
}

static void prepare(struct mr_arena *arena, struct mr_aggregator *aggregator, mr_sort_keys order)
{
    mr_aggregator_add_arguments(arena, aggregator);
    aggregator->kind = aggregator->operands.count == 1 ? &variance_kind : &covariance_kind;
    aggregator->of_states = conclude_statistics;
}

const struct mr_aggregate_method mr_variance_method = {1, 1, resolve, prepare};
const struct mr_aggregate_method mr_covariance_method = {2, 2, resolve, prepare};
