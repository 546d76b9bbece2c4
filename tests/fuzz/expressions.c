/* Input: a value or a condition on one line, then a cell on each. A result must be within the
 * limits, print as a number that reads back, and change its sign when the value is negated. */
#include "common/column/parse.h"
#include "common/expression/evaluator.h"
#include "common/table/cell_functions.h"
#include "common/table/syntax.h"
#include "tests/fuzz/fuzz.h"

enum { WIDTH = 5 };

struct row {
    struct mr_row_scope *scope;
    struct mr_slice cells[WIDTH];
};

static int evaluate(struct row *row, const struct mr_expression *expression,
                    struct mr_scalar *value)
{
    struct mr_row_scope *scope = row->scope;
    size_t width = scope->columns.count;
    struct mr_chunk input = {MR_NEW_ARRAY(scope->arena, struct mr_vector, width), width, {NULL, 1}};
    struct mr_chunk result;
    for (size_t i = 0; i < width; i++)
        input.vectors[i] =
            (struct mr_vector){MR_FORM_TEXTS, .texts = &row->cells[scope->columns.items[i].field]};
    if (mr_evaluate(mr_evaluator_new(scope->arena, scope->vectors, MR_ARGUMENTS(expression)),
                    &input, &result, scope->error) != 0)
        return -1;
    *value = mr_scalar_at(expression->type, result.vectors, 0);
    return 0;
}

static const struct mr_expression *number_of(struct row *row, const struct mr_term *term)
{
    return term->cell != NULL ? mr_cell_number(row->scope, term->cell) : term->number;
}

static void require_negation(struct row *row, const char *text, struct mr_decimal value)
{
    struct mr_term negated;
    struct mr_scalar result = {0};
    /* Brackets may pass a limit, and a name that stands alone needs no backticks. */
    if (mr_term_parse(row->scope, mr_arena_format(row->scope->arena, "-(%s)", text), true,
                      &negated) != 0)
        return;
    REQUIRE(evaluate(row, number_of(row, &negated), &result) == 0 && !result.is_null);
    REQUIRE(mr_decimal_compare(result.decimal, mr_decimal_negate(value)) == 0);
}

static void try_value(struct row *row, const char *text, bool is_operand)
{
    struct mr_error *error = row->scope->error;
    struct mr_term term;
    struct mr_scalar value = {0}, printed = {0}, read = {0};
    if (is_refused(mr_term_parse(row->scope, text, is_operand, &term), error) ||
        is_refused(evaluate(row, number_of(row, &term), &value), error) || value.is_null)
        return;
    REQUIRE(value.decimal.scale >= 0 && value.decimal.scale <= MR_DECIMAL_PLACES_MAX);
    REQUIRE(mr_decimal_magnitude(value.decimal) < mr_power_of_ten(MR_DECIMAL_DIGITS_MAX));
    struct mr_result_style style = {term.date_unit, term.is_quotient, MR_PLACES_UNSET};
    REQUIRE(evaluate(row, mr_result_text(&row->scope->builder, number_of(row, &term), style),
                     &printed) == 0);
    if (term.date_unit != MR_NOT_A_DATE)
        return;
    REQUIRE(mr_parse_scalar(MR_TYPE(NUMBER), printed.text, &read));
    REQUIRE(mr_decimal_compare(
                read.decimal, term.is_quotient ? mr_decimal_round(value.decimal, MR_QUOTIENT_PLACES)
                                               : value.decimal) == 0);
    if (is_operand)
        require_negation(row, text, value.decimal);
}

static void try_condition(struct row *row, const char *text)
{
    struct mr_error *error = row->scope->error;
    struct mr_condition condition;
    const struct mr_expression *test;
    struct mr_scalar holds = {0};
    if (is_refused(mr_condition_parse(row->scope->arena, text, &condition, error), error) ||
        is_refused(mr_condition_bind(row->scope, &condition, &test), error))
        return;
    REQUIRE(is_refused(evaluate(row, test, &holds), error) || holds.form == MR_FORM_BOOLEANS);
}

void fuzz(struct mr_arena *arena, struct mr_slice input)
{
    static const char *names[WIDTH] = {"a", "b", "date", "Unit Price", "价格"};
    static const struct mr_layout layout = {
        .width = WIDTH, {names, WIDTH}, .separator = ",", .marks = "...,?"};
    static const struct mr_request request = {true};
    struct row row = {
        mr_row_scope_new(arena, &request, &layout, NULL, MR_NEW(arena, struct mr_error))};
    const char *text = mr_arena_copy(arena, take_line(&input));
    for (size_t column = 0; column < WIDTH; column++) {
        struct mr_slice cell = take_line(&input);
        row.cells[column] = (struct mr_slice){mr_arena_copy(arena, cell), cell.size};
    }
    try_value(&row, text, false);
    try_value(&row, text, true);
    try_condition(&row, text);
}
