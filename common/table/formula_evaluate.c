#include "common/table/formula.h"

#include <assert.h>

/* Dividing only once, at the end, keeps a/3*3 exact. */
struct fraction {
    struct mr_decimal top, bottom;
};

/* Each level of brackets can leave two operands waiting. */
enum { STACK_SIZE = 2 * MR_FORMULA_DEPTH_MAX + 3 };

enum mr_outcome mr_row_number_slowly(const struct mr_row *row, size_t column,
                                     struct mr_decimal *number, struct mr_error *error)
{
    struct mr_amount amount;
    struct mr_slice cell = row->cells[column];
    enum mr_cell_status status = mr_cell_read_number(row->layout, column, cell, &amount);
    if (status == MR_CELL_MISSING)
        return MR_MISSING;
    *number = amount.number;
    int result = status == MR_CELL_READ
                     ? mr_cell_check_currency(row->layout, column, cell, amount.currency,
                                              &row->currencies[column], error)
                     : mr_cell_refuse_number(row->layout, column, cell, status, error);
    return result == 0 ? MR_PRESENT : MR_BAD;
}

static enum mr_outcome read_date(const struct mr_operation *operation, const struct mr_row *row,
                                 struct mr_decimal *number, struct mr_error *error)
{
    struct mr_moment moment;
    struct mr_slice cell = row->cells[operation->column];
    enum mr_cell_status status = mr_cell_read_moment(row->layout, cell, &moment);
    if (status == MR_CELL_READ)
        *number = (struct mr_decimal){
            mr_date_truncate(mr_moment_in_zone(row->layout, moment).date, operation->unit), 0};
    else if (status != MR_CELL_MISSING)
        mr_cell_refuse_moment(row->layout, operation->column, cell, status, error);
    return mr_outcome_of(status);
}

MR_INLINE enum mr_outcome read_operand(const struct mr_operation *operation,
                                       const struct mr_row *row, struct mr_decimal *number,
                                       struct mr_error *error)
{
    if (operation->action == MR_PUSH_COLUMN)
        return mr_row_number(row, operation->column, number, error);
    if (operation->action == MR_PUSH_DATE)
        return read_date(operation, row, number, error);
    *number = operation->constant;
    return MR_PRESENT;
}

/* Leaves the result in `a`. Without a division anywhere, every bottom is 1. */
MR_INLINE bool apply(enum mr_formula_action action, bool has_bottoms, struct fraction *a,
                     struct fraction b)
{
    if (action == MR_DIVIDE)
        b = (struct fraction){b.bottom, b.top};
    if (action == MR_SUBTRACT)
        b.top.units = -b.top.units;
    if (action == MR_MULTIPLY || action == MR_DIVIDE) {
        if (!mr_decimal_multiply(a->top, b.top, &a->top))
            return false;
    } else if ((has_bottoms && (!mr_decimal_multiply(a->top, b.bottom, &a->top) ||
                                !mr_decimal_multiply(b.top, a->bottom, &b.top))) ||
               !mr_decimal_add(a->top, b.top, &a->top)) {
        return false;
    }
    return !has_bottoms || mr_decimal_multiply(a->bottom, b.bottom, &a->bottom);
}

static enum mr_outcome refuse_result(const struct mr_formula *formula, const char *cause,
                                     struct mr_error *error)
{
    mr_error_set(error, MR_ERROR_INPUT, "%s %s", MR_SHOW(mr_slice_of(formula->name)), cause);
    return MR_BAD;
}

/* Returns why it cannot be done, or NULL. */
MR_INLINE const char *operate(const struct mr_formula *formula, enum mr_formula_action action,
                              struct fraction *a, struct fraction b)
{
    if (action == MR_DIVIDE && b.top.units == 0)
        return "divides by zero; `where` can leave such rows out";
    struct fraction left = *a;
    if (apply(action, formula->is_quotient, a, b))
        return NULL;
    /* Two quotients whose common denominator is too long are added as their values. */
    a->bottom = (struct mr_decimal){1, 0};
    if (formula->is_quotient && action <= MR_SUBTRACT &&
        mr_decimal_divide(left.top, left.bottom, &a->top) &&
        mr_decimal_divide(b.top, b.bottom, &b.top) && apply(action, false, a, b))
        return NULL;
    return "is past " MR_DECIMAL_LIMITS;
}

enum mr_outcome mr_formula_evaluate(const struct mr_formula *formula, const struct mr_row *row,
                                    struct mr_decimal *number, struct mr_error *error)
{
    struct fraction stack[STACK_SIZE + 1]; /* from 1 */
    size_t depth = 0;
    bool is_missing = false;
    stack[0] = stack[1] = (struct fraction){0};
    MR_EACH(operation, formula->operations) {
        if (operation->action < MR_NEGATE) {
            stack[++depth] = (struct fraction){.bottom = {1, 0}};
            enum mr_outcome outcome = read_operand(operation, row, &stack[depth].top, error);
            if (outcome == MR_BAD)
                return MR_BAD;
            is_missing |= outcome == MR_MISSING; /* the other cells are still checked */
        } else if (operation->action == MR_NEGATE) {
            stack[depth].top.units = -stack[depth].top.units;
        } else {
            assert(depth >= 2);
            depth--;
            const char *fault =
                is_missing ? NULL
                           : operate(formula, operation->action, &stack[depth], stack[depth + 1]);
            if (fault != NULL)
                return refuse_result(formula, fault, error);
        }
    }
    if (is_missing)
        return MR_MISSING;
    *number = stack[1].top;
    if (formula->is_quotient && !mr_decimal_divide(stack[1].top, stack[1].bottom, number))
        return refuse_result(formula, "is past " MR_DECIMAL_LIMITS, error);
    return MR_PRESENT;
}

void mr_formula_print(const struct mr_formula *formula, struct mr_decimal number, uint64_t places,
                      struct mr_buffer *into)
{
    if (formula->date_unit != MR_NOT_A_DATE)
        mr_date_print(into, (uint32_t)number.units, formula->date_unit);
    else
        mr_result_print(into, number, formula->is_quotient, places);
}
