/* The operators of arithmetic. Exact numbers are tried in 64 bits for a whole vector, and done
 * again as decimals if any row overflows those, so a row's result never depends on its neighbours.
 */
#include <math.h>

#include "common/expression/functions/time.h"

static int division_by_zero(struct mr_call *call, size_t row)
{
    return mr_fail_in_row(call, row, "division by zero (nullif(divisor, 0) would give NULL)");
}

static bool are_integers(const struct mr_call *call)
{
    return call->arguments[0].vector.form == MR_FORM_INTEGERS &&
           call->arguments[1].vector.form == MR_FORM_INTEGERS;
}

MR_ROW_KERNEL(add_decimals)
{
    struct mr_decimal a = mr_number_argument(call, 0, row), b = mr_number_argument(call, 1, row),
                      sum;
    b.units *= call->variant;
    bool fits = call->expression->type.is_quotient ? mr_decimal_add_rounded(a, b, &sum)
                                                   : mr_decimal_add(a, b, &sum);
    return fits ? mr_give_number(call, row, sum) : mr_overflow(call, row);
}

/* The variant is the sign of the second term. */
static int add(struct mr_call *call)
{
    if (!are_integers(call))
        return add_decimals(call);
    const struct mr_operand a = call->arguments[0], b = call->arguments[1];
    const int scale = MR_MAX(a.vector.scale, b.vector.scale);
    const int64_t a_factor = (int64_t)mr_powers_of_ten[scale - a.vector.scale];
    const int64_t b_factor = (int64_t)mr_powers_of_ten[scale - b.vector.scale] * call->variant;
    const mr_rows rows = call->rows;
    int64_t *sums = call->result.integers;
    MR_EACH(row, rows) {
        int64_t first, second, sum;
        if (__builtin_mul_overflow(a.vector.integers[*row & a.mask], a_factor, &first) ||
            __builtin_mul_overflow(b.vector.integers[*row & b.mask], b_factor, &second) ||
            __builtin_add_overflow(first, second, &sum))
            return add_decimals(call);
        sums[*row] = sum;
    }
    call->result.scale = scale;
    return 0;
}

MR_ROW_KERNEL(multiply_decimals)
{
    struct mr_decimal a = mr_number_argument(call, 0, row), b = mr_number_argument(call, 1, row),
                      product;
    bool fits = call->expression->type.is_quotient ? mr_decimal_multiply_rounded(a, b, &product)
                                                   : mr_decimal_multiply(a, b, &product);
    return fits ? mr_give_number(call, row, product) : mr_overflow(call, row);
}

static int multiply(struct mr_call *call)
{
    const struct mr_operand a = call->arguments[0], b = call->arguments[1];
    if (!are_integers(call) || a.vector.scale + b.vector.scale > MR_DECIMAL_SCALE_MAX)
        return multiply_decimals(call);
    const mr_rows rows = call->rows;
    int64_t *products = call->result.integers;
    MR_EACH(row, rows) {
        int64_t product;
        if (__builtin_mul_overflow(a.vector.integers[*row & a.mask],
                                   b.vector.integers[*row & b.mask], &product))
            return multiply_decimals(call);
        products[*row] = product;
    }
    call->result.scale = a.vector.scale + b.vector.scale;
    return 0;
}

MR_ROW_KERNEL(divide)
{
    struct mr_decimal divisor = mr_number_argument(call, 1, row), quotient;
    if (divisor.units == 0)
        return division_by_zero(call, row);
    if (!mr_decimal_divide(mr_number_argument(call, 0, row), divisor, &quotient))
        return mr_overflow(call, row);
    return mr_give_number(call, row, quotient);
}

/* DuckDB truncates only if both types are integers. We have one type, so rather than guess which
 * a fraction stands for, we refuse it. */
MR_ROW_KERNEL(divide_whole)
{
    struct mr_decimal a = mr_decimal_normalize(mr_number_argument(call, 0, row));
    struct mr_decimal b = mr_decimal_normalize(mr_number_argument(call, 1, row));
    if (b.units == 0)
        return division_by_zero(call, row);
    if (a.scale != 0 || b.scale != 0)
        return mr_fail_in_row(call, row, "// divides whole numbers; write floor(a / b) for others");
    return mr_give_number(call, row, (struct mr_decimal){a.units / b.units, 0});
}

MR_ROW_KERNEL(remainder_of_decimals)
{
    struct mr_decimal divisor = mr_number_argument(call, 1, row);
    if (divisor.units == 0)
        return division_by_zero(call, row);
    return mr_give_number(call, row,
                          mr_decimal_remainder(mr_number_argument(call, 0, row), divisor));
}

MR_ROW_KERNEL(remainder_of_integers)
{
    int64_t divisor = MR_ARGUMENT(call, 1, integers, row);
    if (divisor == 0)
        return division_by_zero(call, row);
    return mr_give_integer(call, row,
                           divisor == -1 ? 0 : MR_ARGUMENT(call, 0, integers, row) % divisor);
}

static int remainder_of(struct mr_call *call)
{
    if (!are_integers(call) || call->arguments[0].vector.scale != call->arguments[1].vector.scale)
        return remainder_of_decimals(call);
    call->result.scale = call->arguments[0].vector.scale;
    return remainder_of_integers(call);
}

MR_ROW_KERNEL(negate)
{
    return mr_give_number(call, row, mr_decimal_negate(mr_number_argument(call, 0, row)));
}

MR_ROW_KERNEL(negate_double)
{
    return mr_give_double(call, row, -MR_ARGUMENT(call, 0, doubles, row));
}

/* The variant is the operator's character. */
MR_ROW_KERNEL(of_doubles)
{
    double a = MR_ARGUMENT(call, 0, doubles, row), b = MR_ARGUMENT(call, 1, doubles, row);
    int sign = call->variant;
    if (b == 0 && (sign == '/' || sign == '%'))
        return division_by_zero(call, row);
    double result = sign == '+'   ? a + b
                    : sign == '-' ? a - b
                    : sign == '*' ? a * b
                    : sign == '/' ? a / b
                                  : fmod(a, b);
    if (MR_UNLIKELY(isinf(result)) && isfinite(a) && isfinite(b))
        return mr_overflow(call, row);
    return mr_give_double(call, row, result);
}

MR_ROW_KERNEL(of_bits)
{
    struct mr_decimal a = mr_decimal_normalize(mr_number_argument(call, 0, row));
    struct mr_decimal b = mr_decimal_normalize(mr_number_argument(call, call->count - 1, row));
    int sign = call->variant;
    if (a.scale != 0 || b.scale != 0)
        return mr_fail_in_row(call, row, "only whole numbers have bits");
    if (sign == '<' &&
        (a.units < 0 || b.units < 0 || b.units > 126 || a.units >> (126 - (int)b.units) != 0))
        return mr_overflow(call, row);
    if (sign == '<')
        a.units <<= (int)b.units;
    else if (sign == '>')
        a.units = b.units < 0 || b.units > 127 ? 0 : a.units >> (int)b.units;
    else
        a.units = sign == '&'   ? a.units & b.units
                  : sign == '|' ? a.units | b.units
                  : sign == '^' ? a.units ^ b.units
                                : ~a.units;
    if (mr_decimal_magnitude(a) >= mr_power_of_ten(MR_DECIMAL_DIGITS_MAX))
        return mr_overflow(call, row);
    return mr_give_number(call, row, a);
}

MR_EXPANSION(unchanged)
{
    return arguments.items[0];
}

MR_EXPANSION(swapped)
{
    return mr_build_call(builder, mr_arena_copy(builder->arena, mr_function_name(function)),
                         MR_ARGUMENTS(arguments.items[1], arguments.items[0]), span);
}

MR_EXPANSION(negated_interval)
{
    return mr_build_call(builder, "*",
                         MR_ARGUMENTS(arguments.items[0], mr_integer_constant(builder->arena, -1)),
                         span);
}

enum {
    OPERATOR = MR_IS_SYNTAX | MR_CAN_OVERFLOW,
    DIVISION = MR_IS_SYNTAX | MR_CHECKS_OPERANDS,
};

static const struct mr_function arithmetic[] = {
    {"+,add", "nn:n", add, OPERATOR, 1, "a + b",
     "Adds numbers, days to a date, or an interval to a date, timestamp or interval."},
    {"+", "ff:f", of_doubles, OPERATOR, '+'},
    {"+", "di:d", mr_add_days, OPERATOR, 1},
    {"+", "id:d", .expand = swapped},
    {"+", "sv:s", mr_add_interval, OPERATOR, 1},
    {"+", "vs:s", .expand = swapped},
    {"+", "vv:v", mr_add_intervals, OPERATOR, 1},
    {"+", "n:n", .expand = unchanged},
    {"+", "f:f", .expand = unchanged},
    {"-,subtract", "nn:n", add, OPERATOR, -1, "a - b",
     "Subtracts the same. Two dates give days, and two timestamps an interval."},
    {"-", "ff:f", of_doubles, OPERATOR, '-'},
    {"-", "di:d", mr_add_days, OPERATOR, -1},
    {"-", "dd:i", mr_subtract_dates, MR_IS_SYNTAX},
    {"-", "sv:s", mr_add_interval, OPERATOR, -1},
    {"-", "ss:v", mr_subtract_timestamps, MR_IS_SYNTAX},
    {"-", "vv:v", mr_add_intervals, OPERATOR, -1},
    {"-", "n:n", negate, MR_IS_SYNTAX},
    {"-", "f:f", negate_double, MR_IS_SYNTAX},
    {"-", "v:v", .expand = negated_interval},
    {"*,multiply", "nn:n", multiply, OPERATOR, 0, "a * b",
     "Multiplies numbers, or an interval by a number."},
    {"*", "ff:f", of_doubles, OPERATOR, '*'},
    {"*", "vn:v", mr_multiply_interval, OPERATOR},
    {"*", "nv:v", .expand = swapped},
    {"/", "nn:q", divide, DIVISION, 0, "a / b",
     "Divides without truncating: 7 / 2 is 3.5. Dividing by zero is an error."},
    {"/", "ff:f", of_doubles, DIVISION, '/'},
    {"/", "vn:v", mr_divide_interval, DIVISION},
    {"//,divide", "nn:i", divide_whole, MR_IS_SYNTAX | MR_CAN_FAIL, 0, "a // b",
     "Divides whole numbers, towards zero: 7 // 2 is 3."},
    {"//", "ff:f", of_doubles, DIVISION, '/'},
    {"%", "nn:n", remainder_of, DIVISION, 0, "a % b", "The remainder, with the sign of a."},
    {"%", "ff:f", of_doubles, DIVISION, '%'},
    {"mod", "aa:a", .usage = "mod(a, b)", "The same as a % b.", .stands_for = "%"},
    {"&", "nn:i", of_bits, MR_IS_SYNTAX | MR_CAN_FAIL, '&', "a & b", "The bits that both have."},
    {"|", "nn:i", of_bits, MR_IS_SYNTAX | MR_CAN_FAIL, '|', "a | b", "The bits that either has."},
    {"xor", "nn:i", of_bits, MR_CAN_FAIL, '^', "xor(a, b)", "The bits that only one has."},
    {"~", "n:i", of_bits, MR_IS_SYNTAX | MR_CAN_FAIL, '~', "~a", "With every bit inverted."},
    {"<<", "nn:i", of_bits, MR_IS_SYNTAX | MR_CAN_FAIL, '<', "a << count", "Shifted left."},
    {">>", "nn:i", of_bits, MR_IS_SYNTAX | MR_CAN_FAIL, '>', "a >> count", "Shifted right."},
};
MR_FUNCTION_GROUP(mr_arithmetic, "Arithmetic", arithmetic);
