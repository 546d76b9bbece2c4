/* A state is the count of values, and then their sum or the best of them. */
#include "jobs/table/measure.h"

#include "common/text/utf8.h"

#define COUNT_SIZE sizeof(uint64_t)

static const struct function {
    const char *name;
    enum mr_measure_kind kind;
    size_t size;
} functions[] = {
    {"count", MR_COUNT_VALUES, 0},
    {"count_distinct", MR_COUNT_DISTINCT, 0},
    {"sum", MR_SUM, sizeof(struct mr_sum)},
    {"mean", MR_MEAN, sizeof(struct mr_sum)},
    {"avg", MR_MEAN, sizeof(struct mr_sum)},
    {"min", MR_MINIMUM, sizeof(struct mr_decimal)},
    {"max", MR_MAXIMUM, sizeof(struct mr_decimal)},
};

static const struct function *find_function(struct mr_slice name)
{
    for (size_t i = 0; i < MR_COUNT(functions); i++)
        if (mr_utf8_equal_ignoring_case(mr_slice_trim(name), mr_slice_of(functions[i].name)))
            return &functions[i];
    return NULL;
}

int mr_measure_parse(struct mr_measure *measure, const char *text, struct mr_setup *setup)
{
    struct mr_slice call = mr_slice_trim(mr_slice_of(text)), argument = MR_EMPTY;
    const char *name = mr_formula_take_name(setup->arena, &call);
    const char *bracket = memchr(call.data, '(', call.size), *last = call.data + call.size - 1;
    if (bracket != NULL && *last == ')') {
        argument = mr_slice_trim(mr_slice_between(bracket + 1, last));
        call = mr_slice_between(call.data, bracket);
    }
    const struct function *function = find_function(call);
    bool has_value = argument.size > 0 && !mr_slice_equal(argument, mr_slice_of("*"));
    if (function == NULL || (!has_value && function->kind != MR_COUNT_VALUES))
        return mr_fail(setup->error, MR_ERROR_USAGE,
                       "compute cannot do %s; it has count, count(v), count_distinct(v), sum(v), "
                       "min(v), max(v) and mean(v)",
                       MR_SHOW(mr_slice_of(text)));
    *measure = (struct mr_measure){has_value ? function->kind : MR_COUNT_ROWS,
                                   name != NULL ? name : text, .size = COUNT_SIZE + function->size};
    if (has_value)
        measure->place = mr_want(setup, mr_arena_copy(setup->arena, argument),
                                 function->size > 0 ? MR_AS_NUMBER : MR_AS_TEXT);
    return 0;
}

int mr_measure_describe(struct mr_measure *measure, struct mr_setup *setup)
{
    mr_declare_column(setup, measure->name);
    if (measure->kind == MR_COUNT_ROWS)
        return 0;
    measure->layout = setup->inputs[0].model.layout;
    measure->formula = &setup->inputs[0].model.values.items[measure->place].formula;
    enum mr_date_unit unit = measure->formula->date_unit;
    if ((measure->kind == MR_SUM || measure->kind == MR_MEAN) &&
        (unit == MR_DAY || unit == MR_MONTH))
        return mr_fail(setup->error, MR_ERROR_USAGE, "%s: dates cannot be added up", measure->name);
    return 0;
}

void mr_measure_start(const struct mr_measure *measure, const struct mr_value *row, char *state)
{
    const struct mr_value *value = &row[measure->place];
    if (measure->kind < MR_SUM) {
        mr_store64(state, measure->kind == MR_COUNT_ROWS ||
                              (measure->kind == MR_COUNT_VALUES && value->text.size > 0));
        return;
    }
    memset(state, 0, measure->size);
    if (value->is_missing)
        return;
    mr_store64(state, 1);
    if (measure->kind <= MR_MEAN) {
        struct mr_sum sum = mr_sum_of(value->number);
        memcpy(state + COUNT_SIZE, &sum, sizeof sum);
    } else {
        memcpy(state + COUNT_SIZE, &value->number, sizeof value->number);
    }
}

struct mr_slice mr_measure_distinct_text(const struct mr_measure *measure,
                                         const struct mr_value *row)
{
    struct mr_slice text = row[measure->place].text;
    return measure->formula->is_column
               ? mr_cell_as_key(measure->layout, measure->formula->column, text)
               : text;
}

static struct mr_sum sum_in(const char *state)
{
    struct mr_sum sum;
    memcpy(&sum, state + COUNT_SIZE, sizeof sum);
    return sum;
}

static struct mr_decimal best_in(const char *state)
{
    struct mr_decimal best;
    memcpy(&best, state + COUNT_SIZE, sizeof best);
    return best;
}

void mr_measure_merge(const struct mr_measure *measure, char *state, const char *other)
{
    uint64_t count = mr_load64(state), more = mr_load64(other);
    mr_store64(state, count + more);
    if (measure->kind < MR_SUM || more == 0)
        return;
    if (measure->kind <= MR_MEAN) {
        struct mr_sum sum = sum_in(state), addend = sum_in(other);
        mr_sum_add(&sum, &addend);
        memcpy(state + COUNT_SIZE, &sum, sizeof sum);
        return;
    }
    int order = mr_decimal_compare(best_in(other), best_in(state));
    if (count == 0 || (measure->kind == MR_MINIMUM ? order < 0 : order > 0))
        memcpy(state + COUNT_SIZE, other + COUNT_SIZE, sizeof(struct mr_decimal));
}

void mr_measure_count_one(char *state)
{
    mr_store64(state, mr_load64(state) + 1);
}

/* Each quotient was cut off at its last place, so a total that is exactly a half falls just short
 * of it. Rounding away the last places first makes that up. */
static void print_total(const struct mr_measure *measure, struct mr_decimal total, uint64_t places,
                        struct mr_buffer *into)
{
    enum { SURE_PLACES = 12 };
    bool has_quotients = measure->formula->is_quotient;
    if (has_quotients && (places == MR_PLACES_UNSET || places < SURE_PLACES))
        total = mr_decimal_round(total, SURE_PLACES);
    mr_result_print(into, total, has_quotients || measure->kind == MR_MEAN, places);
}

int mr_measure_print(const struct mr_measure *measure, const char *state, uint64_t places,
                     struct mr_buffer *into, struct mr_error *error)
{
    uint64_t count = mr_load64(state);
    struct mr_decimal result;
    if (measure->kind < MR_SUM)
        mr_integer_print(into, count);
    else if (count == 0)
        return 0;
    else if (measure->kind > MR_MEAN)
        mr_formula_print(measure->formula, best_in(state), places, into);
    else if (measure->kind == MR_SUM ? mr_sum_total(sum_in(state), &result)
                                     : mr_sum_mean(sum_in(state), count, &result))
        print_total(measure, result, places, into);
    else
        return mr_fail(error, MR_ERROR_INPUT, "%s is past " MR_DECIMAL_LIMITS, measure->name);
    return 0;
}
