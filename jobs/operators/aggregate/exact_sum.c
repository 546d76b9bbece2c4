/* Sums and means of exact numbers, and means of timestamps. A sum is kept in 128 bits at the
 * largest scale that it has met. What would overflow those goes to a wider sum beside it, so only
 * the whole total can be too large, whatever the order of its terms. */
#include "jobs/operators/aggregate/methods.h"

struct sum {
    mr_int128 units; /* has room for as many 64-bit terms as there can be rows */
    int64_t count;
    int32_t scale;
    uint32_t excess; /* which of the accumulator's extras, from 1; or 0 */
};

enum { TOTAL, COUNT, EXCESS }; /* the saved columns */

static struct sum *sums_of(const struct mr_accumulator *accumulator)
{
    return (struct sum *)accumulator->states.data;
}

static struct mr_sum *excess_of(const struct mr_accumulator *accumulator, const struct sum *sum)
{
    return (struct mr_sum *)accumulator->extras.data + sum->excess - 1;
}

static void add_excess(struct mr_accumulator *accumulator, struct sum *sum, struct mr_sum more)
{
    if (sum->excess != 0) {
        mr_sum_add(excess_of(accumulator, sum), &more);
        return;
    }
    mr_buffer_append(&accumulator->extras, (struct mr_slice){(char *)&more, sizeof more});
    sum->excess = (uint32_t)(accumulator->extras.size / sizeof more);
}

static bool is_decimal(mr_int128 units)
{
    return mr_decimal_magnitude((struct mr_decimal){units}) <
           mr_power_of_ten(MR_DECIMAL_DIGITS_MAX);
}

static void add_any(struct mr_accumulator *accumulator, struct sum *sum, struct mr_decimal term)
{
    bool is_finer = term.scale > sum->scale;
    mr_int128 coarse = is_finer ? sum->units : term.units,
              fine = is_finer ? term.units : sum->units;
    int gap = is_finer ? term.scale - sum->scale : sum->scale - term.scale;
    if ((gap > 0 && __builtin_mul_overflow(coarse, (mr_int128)mr_power_of_ten(gap), &coarse)) ||
        __builtin_add_overflow(coarse, fine, &fine) || !is_decimal(fine)) {
        add_excess(accumulator, sum, mr_sum_of(term));
        return;
    }
    sum->units = fine;
    sum->scale = MR_MAX(sum->scale, term.scale);
}

MR_INLINE void add_integer(struct mr_accumulator *accumulator, struct sum *sum, int64_t units,
                           int scale)
{
    if (MR_LIKELY(sum->scale == scale) || sum->units == 0) {
        sum->scale = scale;
        sum->units += units;
    } else {
        add_any(accumulator, sum, (struct mr_decimal){units, scale});
    }
}

/* Upper and lower halves are added apart, which needs no carries and so runs in vectors. */
static mr_int128 total_of(const int64_t *integers, struct mr_selection selection)
{
    int64_t upper = 0;
    uint64_t all = 0;
    for (size_t i = 0; i < selection.count; i++) {
        int64_t term = integers[mr_selected_row(selection, i)];
        upper += (int32_t)((uint64_t)term >> 32);
        all += (uint64_t)term;
    }
    return (mr_int128)upper * ((int64_t)1 << 32) + (all - ((uint64_t)upper << 32));
}

/* A row counts as one, unless there are `counts`. */
MR_INLINE void add_terms(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                         const struct mr_vector *counts, struct mr_groups groups)
{
    const struct mr_vector terms = rows->vectors[0];
    struct mr_selection selection = rows->selection;
    struct sum *sums = sums_of(accumulator);
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        struct sum *sum = &sums[mr_group_of(groups, row)];
        sum->count += counts != NULL ? (int64_t)mr_count_at(counts, row) : 1;
        if (terms.form == MR_FORM_INTEGERS)
            add_integer(accumulator, sum, terms.integers[row], terms.scale);
        else
            add_any(accumulator, sum, terms.decimals[row]);
    }
}

static void add(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                struct mr_groups groups)
{
    const struct mr_vector *terms = rows->vectors;
    if (groups.of_row != NULL || terms->form != MR_FORM_INTEGERS) {
        add_terms(accumulator, rows, NULL, groups);
        return;
    }
    struct sum *sum = &sums_of(accumulator)[groups.only];
    sum->count += (int64_t)rows->selection.count;
    add_any(accumulator, sum,
            (struct mr_decimal){total_of(terms->integers, rows->selection), terms->scale});
}

static void take_back(struct mr_accumulator *accumulator, const struct mr_chunk *rows,
                      struct mr_groups groups)
{
    for (size_t i = 0; i < rows->selection.count; i++) {
        size_t row = mr_selected_row(rows->selection, i);
        struct sum *sum = &sums_of(accumulator)[mr_group_of(groups, row)];
        struct mr_decimal term = mr_number_at(rows->vectors, row);
        sum->count--;
        add_any(accumulator, sum, mr_decimal_negate(term));
    }
}

static void merge(struct mr_accumulator *accumulator, const struct mr_chunk *saved,
                  struct mr_groups groups)
{
    add_terms(accumulator, saved, &saved->vectors[COUNT], groups);
    for (size_t i = 0; i < saved->selection.count; i++) {
        size_t row = mr_selected_row(saved->selection, i);
        if (mr_is_null(&saved->vectors[EXCESS], row))
            continue;
        struct mr_sum excess;
        memcpy(&excess, saved->vectors[EXCESS].texts[row].data, sizeof excess);
        add_excess(accumulator, &sums_of(accumulator)[mr_group_of(groups, row)], excess);
    }
}

/* The usual case, in which the sums are 64-bit integers at one scale. Otherwise it appends nothing,
 * and returns false. */
static bool append_narrow(const struct sum *sums, size_t count, bool is_null_if_empty,
                          struct mr_vector_builder *into)
{
    int64_t integers[MR_CHUNK_ROWS];
    uint8_t nulls[MR_CHUNK_ROWS];
    struct mr_vector vector = {.form = MR_FORM_INTEGERS, .scale = -1, .integers = integers};
    for (size_t i = 0; i < count; i++) {
        integers[i] = (int64_t)sums[i].units;
        if (vector.scale < 0 && integers[i] != 0)
            vector.scale = sums[i].scale;
        if (integers[i] != sums[i].units || sums[i].excess != 0 ||
            (sums[i].scale != vector.scale && integers[i] != 0))
            return false;
        nulls[i] = is_null_if_empty && sums[i].count == 0;
        if (nulls[i])
            vector.nulls = nulls;
    }
    vector.scale = MR_MAX(vector.scale, 0);
    mr_vector_append(into, &vector, (struct mr_selection){.count = count});
    return true;
}

static struct mr_sum wide_total(const struct mr_accumulator *accumulator, const struct sum *sum)
{
    struct mr_sum total = mr_sum_of((struct mr_decimal){sum->units, sum->scale});
    if (sum->excess != 0)
        mr_sum_add(&total, excess_of(accumulator, sum));
    return total;
}

static void save_any(const struct mr_accumulator *accumulator, const struct sum *sum,
                     struct mr_vector_builder *into)
{
    struct mr_scalar total = {MR_FORM_DECIMALS, .decimal = {sum->units, sum->scale}};
    if (sum->excess == 0 && is_decimal(sum->units)) {
        mr_vector_append_nulls(&into[EXCESS], 1);
    } else {
        struct mr_sum wide = wide_total(accumulator, sum);
        mr_vector_append_scalar(&into[EXCESS],
                                mr_text_scalar((struct mr_slice){(char *)&wide, sizeof wide}));
        total.decimal = (struct mr_decimal){0};
    }
    mr_vector_append_scalar(&into[TOTAL], total);
}

static void save(struct mr_accumulator *accumulator, size_t first, size_t count,
                 struct mr_vector_builder *into)
{
    const struct sum *sums = sums_of(accumulator) + first;
    int64_t counts[MR_CHUNK_ROWS];
    for (size_t i = 0; i < count; i++)
        counts[i] = sums[i].count;
    mr_append_integers(&into[COUNT], counts, count);
    if (append_narrow(sums, count, false, &into[TOTAL]))
        mr_vector_append_nulls(&into[EXCESS], count);
    else
        for (size_t i = 0; i < count; i++)
            save_any(accumulator, &sums[i], into);
}

/* False if it does not fit. */
static bool result_of(const struct mr_aggregator *aggregator,
                      const struct mr_accumulator *accumulator, const struct sum *sum,
                      struct mr_decimal *result)
{
    *result = (struct mr_decimal){sum->units, sum->scale};
    if (aggregator->variant == MR_MEAN)
        return mr_sum_mean(wide_total(accumulator, sum), (uint64_t)sum->count, result);
    if (sum->excess == 0 && is_decimal(sum->units))
        return true;
    struct mr_sum total = wide_total(accumulator, sum);
    return aggregator->call->result.type.is_quotient ? mr_sum_total_rounded(total, result)
                                                     : mr_sum_total(total, result);
}

static int conclude(const struct mr_aggregator *aggregator, struct mr_accumulator *accumulator,
                    size_t first, size_t count, struct mr_vector_builder *into,
                    struct mr_error *error)
{
    const struct sum *sums = sums_of(accumulator) + first;
    if (aggregator->variant != MR_MEAN && append_narrow(sums, count, true, into))
        return 0;
    for (size_t i = 0; i < count; i++) {
        struct mr_scalar result = {MR_FORM_DECIMALS, .is_null = sums[i].count == 0};
        if (!result.is_null && !result_of(aggregator, accumulator, &sums[i], &result.decimal))
            return mr_fail_at(error, aggregator->call->span, MR_ERROR_INPUT,
                              "%s overflows: its result has more than %d digits",
                              aggregator->call->function->name, MR_DECIMAL_DIGITS_MAX);
        if (aggregator->call->result.type.kind == MR_TYPE_TIMESTAMP)
            result =
                (struct mr_scalar){MR_FORM_INTEGERS, result.is_null,
                                   .integer = (int64_t)mr_decimal_round(result.decimal, 0).units};
        mr_vector_append_scalar(into, result);
    }
    return 0;
}

static const struct mr_accumulator_kind exact_sum_kind = {
    sizeof(struct sum),
    add,
    take_back,
    3,
    {MR_TYPE_NUMBER, MR_TYPE_NUMBER, MR_TYPE_TEXT},
    save,
    merge,
};

void mr_prepare_exact_sum(struct mr_aggregator *aggregator)
{
    aggregator->kind = &exact_sum_kind;
    aggregator->of_states = conclude;
}
