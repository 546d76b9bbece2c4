/* Input: a value or a condition on one line, then a cell on each. A result must be within the
 * limits, print as a number that reads back, and change its sign when the value is negated. */
#include "common/table/condition.h"
#include "tests/fuzz/fuzz.h"

enum { WIDTH = 5 };

static void require_negation(struct mr_formula_scope *scope, const char *text,
                             const struct mr_slice *cells, struct mr_decimal value)
{
    struct mr_formula negated;
    struct mr_decimal result;
    struct mr_error error;
    /* Brackets may pass a limit, and a name that stands alone needs no backticks. */
    if (mr_formula_compile(scope, mr_arena_format(scope->arena, "-(%s)", text), true, &negated,
                           &error) != 0)
        return;
    REQUIRE(mr_formula_evaluate(&negated,
                                &(struct mr_row){scope->layout, cells, (mr_currency[WIDTH]){0}},
                                &result, &error) == MR_PRESENT);
    REQUIRE(mr_decimal_compare(result, (struct mr_decimal){-value.units, value.scale}) == 0);
}

static void try_value(struct mr_formula_scope *scope, const char *text, bool is_operand,
                      const struct mr_slice *cells)
{
    struct mr_buffer *printed = mr_buffer_new(scope->arena);
    struct mr_formula formula;
    struct mr_decimal value, read;
    struct mr_error error = {0};
    if (is_refused(mr_formula_compile(scope, text, is_operand, &formula, &error), &error))
        return;
    enum mr_outcome outcome = mr_formula_evaluate(
        &formula, &(struct mr_row){scope->layout, cells, (mr_currency[WIDTH]){0}}, &value, &error);
    if (is_refused(outcome, &error) || outcome == MR_MISSING)
        return;
    REQUIRE(value.scale >= 0 && value.scale <= MR_DECIMAL_PLACES_MAX);
    REQUIRE(mr_decimal_magnitude(value) < mr_power_of_ten(MR_DECIMAL_DIGITS_MAX));
    mr_formula_print(&formula, value, MR_PLACES_UNSET, printed);
    if (formula.date_unit != MR_NOT_A_DATE)
        return;
    REQUIRE(mr_number_parse(mr_buffer_slice(printed), '.', &read) == MR_NUMBER_OK);
    REQUIRE(mr_decimal_compare(read, formula.is_quotient
                                         ? mr_decimal_round(value, MR_QUOTIENT_PLACES)
                                         : value) == 0);
    if (is_operand)
        require_negation(scope, text, cells, value);
}

static void try_condition(struct mr_formula_scope *scope, const char *text,
                          const struct mr_slice *cells)
{
    struct mr_condition condition;
    struct mr_error error = {0};
    bool holds;
    if (is_refused(mr_condition_parse(scope->arena, text, &condition, &error), &error) ||
        is_refused(mr_condition_bind(scope, &condition, &error), &error))
        return;
    enum mr_outcome outcome = mr_condition_test(
        &condition, &(struct mr_row){scope->layout, cells, (mr_currency[WIDTH]){0}},
        mr_buffer_new(scope->arena), &holds, &error);
    REQUIRE(is_refused(outcome, &error) || outcome == MR_PRESENT || !holds);
}

void fuzz(struct mr_arena *arena, struct mr_slice input)
{
    static const char *names[WIDTH] = {"a", "b", "date", "Unit Price", "价格"};
    static const struct mr_layout layout = {
        .width = WIDTH, {names, WIDTH}, .separator = ",", .marks = "...,?"};
    unsigned char uses[WIDTH] = {0};
    struct mr_formula_scope scope = {arena, &layout, uses};
    struct mr_slice cells[WIDTH];
    const char *text = mr_arena_copy(arena, take_line(&input));
    for (size_t column = 0; column < WIDTH; column++)
        cells[column] = take_line(&input);
    try_value(&scope, text, false, cells);
    try_value(&scope, text, true, cells);
    try_condition(&scope, text, cells);
}
