#include "common/table/formula.h"

#include <assert.h>

/* Dividing only once, at the end, keeps a/3*3 exact. */
struct fraction {
    struct mr_decimal top, bottom;
};

/* Each level of brackets can leave two operands waiting. */
enum { STACK_SIZE = 2 * MR_FORMULA_DEPTH_MAX + 3 };

static enum mr_outcome refuse_cell(const struct mr_layout *layout, size_t column,
                                   struct mr_slice cell, const char *cause, struct mr_error *error)
{
    const char *name = layout->names.count > 0 ? layout->names.items[column] : "";
    mr_error_set(error, MR_ERROR_INPUT, "column %zu%s%.100s%s: %s %s", column + 1,
                 name[0] != '\0' ? " (" : "", name, name[0] != '\0' ? ")" : "", MR_SHOW(cell),
                 cause);
    return MR_BAD;
}

static const char *why_no_number(struct mr_slice cell, bool fits_other_mark, char mark)
{
    uint32_t date;
    if (fits_other_mark)
        return mark == ',' ? "is not a number with a decimal comma; --decimal sets the mark"
                           : "is not a number with a decimal point; --decimal sets the mark";
    if (mr_date_parse(cell, MR_DAY_FIRST, &date) == MR_DATE_OK)
        return "is not a number; day() reads a date";
    return "is not a number";
}

enum mr_outcome mr_cell_number_slowly(const struct mr_layout *layout, size_t column,
                                      struct mr_slice cell, struct mr_decimal *number,
                                      struct mr_error *error)
{
    if (mr_slice_trim(cell).size == 0)
        return MR_MISSING;
    char mark = mr_layout_mark(layout, column);
    struct mr_decimal other = {0};
    enum mr_number_status status = mr_number_parse(cell, mark == ',' ? ',' : '.', number);
    bool fits_other = mr_number_parse(cell, mark == ',' ? '.' : ',', &other) == MR_NUMBER_OK;
    if (mark == MR_MARK_UNSETTLED && fits_other) {
        if (status == MR_NUMBER_OK && mr_decimal_compare(*number, other) != 0) {
            refuse_cell(layout, column, cell,
                        "can be read in two ways; say --decimal point or --decimal comma", error);
            error->kind = MR_ERROR_USAGE;
            return MR_BAD;
        }
        *number = other;
        return MR_PRESENT;
    }
    if (status == MR_NUMBER_OK)
        return MR_PRESENT;
    return refuse_cell(layout, column, cell,
                       status == MR_NUMBER_TOO_LONG ? "is past " MR_DECIMAL_LIMITS
                                                    : why_no_number(cell, fits_other, mark),
                       error);
}

/* The same option decides every row, so this is not one bad record. */
static enum mr_outcome ask_for_date_order(const struct mr_layout *layout, size_t column,
                                          struct mr_slice cell, struct mr_error *error)
{
    refuse_cell(layout, column, cell, "needs --date-order dmy or --date-order mdy", error);
    error->kind = MR_ERROR_USAGE;
    return MR_BAD;
}

enum mr_outcome mr_cell_respell_date(const struct mr_layout *layout, size_t column,
                                     struct mr_slice *cell, struct mr_buffer *scratch,
                                     struct mr_error *error)
{
    scratch->size = 0;
    enum mr_date_status status = mr_date_respell(*cell, layout->date_order, scratch);
    if (status == MR_DATE_NEEDS_ORDER)
        return ask_for_date_order(layout, column, *cell, error);
    if (status == MR_DATE_OK)
        *cell = mr_buffer_slice(scratch);
    return MR_PRESENT;
}

static enum mr_outcome read_date(const struct mr_operation *operation,
                                 const struct mr_layout *layout, struct mr_slice cell,
                                 struct mr_decimal *number, struct mr_error *error)
{
    uint32_t date;
    if (mr_slice_trim(cell).size == 0)
        return MR_MISSING;
    enum mr_date_status status = mr_date_parse(mr_slice_trim(cell), layout->date_order, &date);
    if (status == MR_DATE_MALFORMED)
        return refuse_cell(layout, operation->column, cell, "is not a date, such as 2023-05-12",
                           error);
    if (status == MR_DATE_NEEDS_ORDER)
        return ask_for_date_order(layout, operation->column, cell, error);
    *number = (struct mr_decimal){mr_date_truncate(date, operation->unit), 0};
    return MR_PRESENT;
}

MR_INLINE enum mr_outcome read_operand(const struct mr_operation *operation,
                                       const struct mr_layout *layout, const struct mr_slice *cells,
                                       struct mr_decimal *number, struct mr_error *error)
{
    if (operation->action == MR_PUSH_COLUMN)
        return mr_cell_number(layout, operation->column, cells[operation->column], number, error);
    if (operation->action == MR_PUSH_DATE)
        return read_date(operation, layout, cells[operation->column], number, error);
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

enum mr_outcome mr_formula_evaluate(const struct mr_formula *formula,
                                    const struct mr_layout *layout, const struct mr_slice *cells,
                                    struct mr_decimal *number, struct mr_error *error)
{
    struct fraction stack[STACK_SIZE + 1]; /* from 1 */
    size_t depth = 0;
    bool is_missing = false;
    stack[0] = stack[1] = (struct fraction){0};
    MR_EACH(operation, formula->operations) {
        if (operation->action < MR_NEGATE) {
            stack[++depth] = (struct fraction){.bottom = {1, 0}};
            enum mr_outcome outcome =
                read_operand(operation, layout, cells, &stack[depth].top, error);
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
