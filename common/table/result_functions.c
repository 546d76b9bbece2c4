/* The functions of cell_functions.h that take computed numbers. */
#include "common/column/print.h"
#include "common/expression/kernel.h"
#include "common/format/text/quoting.h"
#include "common/format/text/recorded_types.h"
#include "common/table/cell_functions.h"

struct check {
    struct mr_function function; /* first, so that a call leads back here */
    const char *subject;
};

MR_ROW_KERNEL(check_divisor)
{
    bool is_double = call->expression->type.kind == MR_TYPE_DOUBLE;
    if (is_double ? MR_ARGUMENT(call, 1, doubles, row) == 0
                  : mr_number_argument(call, 1, row).units == 0)
        return mr_fail(call->error, MR_ERROR_INPUT,
                       "%s divides by zero; `where` can leave such rows out",
                       MR_SHOW(mr_slice_of(((struct check *)call->expression->function)->subject)));
    return is_double ? mr_give_double(call, row, MR_ARGUMENT(call, 1, doubles, row))
                     : mr_give_number(call, row, mr_number_argument(call, 1, row));
}

const struct mr_expression *mr_checked_divisor(struct mr_expression_builder *builder,
                                               const struct mr_expression *dividend,
                                               const struct mr_expression *divisor,
                                               const char *subject)
{
    struct check *check = MR_NEW(builder->arena, struct check);
    *check = (struct check){{"divisor", .kernel = check_divisor, MR_CAN_FAIL}, subject};
    return mr_own_call(builder, &check->function, divisor->type, MR_ARGUMENTS(dividend, divisor));
}

MR_ROW_KERNEL(settle)
{
    return mr_give_number(call, row, mr_quotient_settle(mr_number_argument(call, 0, row)));
}

const struct mr_expression *mr_settled_quotient(struct mr_expression_builder *builder,
                                                const struct mr_expression *number)
{
    static const struct mr_function function = {"settle", .kernel = settle};
    return number->type.is_quotient
               ? mr_own_call(builder, &function, number->type, MR_ARGUMENTS(number))
               : number;
}

/* ---- Printing ---- */

struct printing {
    struct mr_function function; /* first, likewise */
    struct mr_result_style style;
};

/* Each quotient was cut off at its last place, so a total that is exactly a half falls just short
 * of it. Rounding away the last places first makes that up. */
static void print_exact(struct mr_buffer *into, struct mr_decimal number,
                        const struct mr_result_style *style)
{
    enum { SURE_PLACES = 12 };
    if (style->adds_quotients && (style->places == MR_PLACES_UNSET || style->places < SURE_PLACES))
        number = mr_decimal_round(number, SURE_PLACES);
    if (style->date_unit != MR_NOT_A_DATE)
        mr_date_print(into, (uint32_t)number.units, style->date_unit);
    else
        mr_result_print(into, number, style->is_quotient, style->places);
}

static void print_double(struct mr_buffer *into, double real, uint64_t places)
{
    struct mr_decimal number;
    if (places != MR_PLACES_UNSET && mr_decimal_of_double(real, &number))
        mr_result_print(into, number, false, places);
    else
        mr_print_double(into, real);
}

MR_ROW_KERNEL(print_results)
{
    const struct mr_result_style *style = &((struct printing *)call->expression->function)->style;
    if (mr_argument_is_null(call, 0, row))
        return mr_give_text(call, row, MR_EMPTY_TEXT);
    if (call->arguments[0].vector.form == MR_FORM_DOUBLES)
        print_double(call->text, MR_ARGUMENT(call, 0, doubles, row), style->places);
    else
        print_exact(call->text, mr_number_argument(call, 0, row), style);
    return mr_give_made_text(call, row);
}

const struct mr_expression *mr_result_text(struct mr_expression_builder *builder,
                                           const struct mr_expression *number,
                                           struct mr_result_style style)
{
    struct printing *printing = MR_NEW(builder->arena, struct printing);
    *printing = (struct printing){
        {"print", .kernel = print_results, style.keeps_null ? 0 : MR_SEES_NULLS}, style};
    return mr_own_call(builder, &printing->function, MR_TYPE(TEXT), MR_ARGUMENTS(number));
}

const char *mr_result_recorded_type(struct mr_arena *arena, const struct mr_expression *number,
                                    struct mr_result_style style)
{
    enum mr_type_kind kind = style.date_unit == MR_DAY     ? MR_TYPE_DATE
                             : style.date_unit == MR_MONTH ? MR_TYPE_TEXT
                                                           : number->type.kind;
    return mr_record_type(arena, (struct mr_type){kind});
}

/* The row is written straight into the pool, up to a cell that needs quotes. */
MR_ROW_KERNEL(print_rows)
{
    size_t size = 1;
    for (size_t i = 0; i < call->count; i++)
        size += mr_text_argument(call, i, row).size + 1;
    char *start = mr_text_pool_reserve(call->pool, size), *to = start;
    size_t plain = 0;
    for (; plain < call->count; plain++) {
        struct mr_slice text = mr_text_argument(call, plain, row);
        if (MR_UNLIKELY(mr_needs_quotes(text, '\t')))
            break;
        memcpy(to, text.data, text.size); /* not its padding, which may be where this row is */
        to += text.size;
        *to++ = '\t';
    }
    struct mr_slice line = mr_slice_between(start, to);
    if (MR_LIKELY(plain == call->count)) {
        mr_text_pool_keep(call->pool, line.size);
    } else {
        mr_buffer_append(call->text, line);
        for (size_t i = plain; i < call->count; i++) {
            mr_append_quoted(call->text, mr_text_argument(call, i, row), '\t');
            mr_buffer_append_byte(call->text, '\t');
        }
        line = mr_text_pool_copy(call->pool, mr_buffer_slice(call->text));
        call->text->size = 0;
    }
    ((char *)line.data)[--line.size] = '\n';
    return mr_give_text(call, row, line);
}

const struct mr_expression *mr_printed_row(struct mr_expression_builder *builder,
                                           mr_expressions texts)
{
    static const struct mr_function function = {"row", .kernel = print_rows};
    return texts.count > 0 ? mr_own_call(builder, &function, MR_TYPE(TEXT), texts)
                           : mr_text_constant(builder->arena, MR_EMPTY_TEXT);
}
