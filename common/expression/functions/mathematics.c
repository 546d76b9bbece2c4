/* Functions of doubles. A finite argument whose result is not finite is an error. */
#include <math.h>

#include "common/expression/kernel.h"

static int give_finite(struct mr_call *call, size_t row, double result)
{
    if (MR_UNLIKELY(!isfinite(result)) && isfinite(MR_ARGUMENT(call, 0, doubles, row)) &&
        isfinite(MR_ARGUMENT(call, call->count - 1, doubles, row)))
        return mr_fail_in_row(call, row,
                              isnan(result) ? "there is no such number" : "the result is infinite");
    return mr_give_double(call, row, result);
}

/* Defines the kernel `name` by a formula in x, the first argument, and y, the last. */
#define FORMULA(name, formula)                                                                     \
    MR_ROW_KERNEL(name)                                                                            \
    {                                                                                              \
        const double x = MR_ARGUMENT(call, 0, doubles, row);                                       \
        const double y __attribute__((unused)) = MR_ARGUMENT(call, call->count - 1, doubles, row); \
        return give_finite(call, row, formula);                                                    \
    }

FORMULA(power, pow(x, y))
FORMULA(square_root, sqrt(x))
FORMULA(cube_root, cbrt(x))
FORMULA(exponential, exp(x))
FORMULA(natural_logarithm, log(x))
FORMULA(binary_logarithm, log2(x))
FORMULA(logarithm, call->count == 1 ? log10(x) : x > 0 ? log10(y) / log10(x) : NAN)
FORMULA(sine, sin(x))
FORMULA(cosine, cos(x))
FORMULA(tangent, tan(x))
FORMULA(cotangent, 1 / tan(x))
FORMULA(arc_sine, asin(x))
FORMULA(arc_cosine, acos(x))
FORMULA(arc_tangent, atan(x))
FORMULA(angle, atan2(x, y))
FORMULA(hyperbolic_sine, sinh(x))
FORMULA(hyperbolic_cosine, cosh(x))
FORMULA(hyperbolic_tangent, tanh(x))
FORMULA(in_degrees, (x * (180 / M_PI)))
FORMULA(in_radians, (x * (M_PI / 180)))

enum kind { NOT_A_NUMBER, INFINITE, FINITE };

MR_ROW_KERNEL(is_of_kind)
{
    double real = MR_ARGUMENT(call, 0, doubles, row);
    return mr_give_boolean(call, row,
                           (isnan(real)   ? NOT_A_NUMBER
                            : isinf(real) ? INFINITE
                                          : FINITE) == call->variant);
}

MR_EXPANSION(pi)
{
    return mr_constant(builder->arena, MR_TYPE(DOUBLE), mr_double_scalar(M_PI), span);
}

static const struct mr_function mathematics[] = {
    {"pow,power,^,**", "ff:f", power, MR_CAN_FAIL, 0, "pow(x, y)", "x to the power y; also x ^ y."},
    {"sqrt", "f:f", square_root, MR_CAN_FAIL, 0, "sqrt(x)", "The square root."},
    {"cbrt", "f:f", cube_root, 0, 0, "cbrt(x)", "The cube root."},
    {"exp", "f:f", exponential, MR_CAN_FAIL, 0, "exp(x)", "e to the power x."},
    {"ln", "f:f", natural_logarithm, MR_CAN_FAIL, 0, "ln(x)", "The natural logarithm."},
    {"log", "f|f:f", logarithm, MR_CAN_FAIL, 0, "log([base, ]x)",
     "The logarithm, by default to base 10."},
    {"log10", "f:f", logarithm, MR_CAN_FAIL, 0, "log10(x)", "The logarithm to base 10."},
    {"log2", "f:f", binary_logarithm, MR_CAN_FAIL, 0, "log2(x)", "The logarithm to base 2."},
    {"pi", ":f", NULL, 0, 0, "pi()", "3.141592653589793.", pi},
    {"sin", "f:f", sine, 0, 0, "sin(x)", "The sine of an angle in radians."},
    {"cos", "f:f", cosine, 0, 0, "cos(x)", "The cosine."},
    {"tan", "f:f", tangent, 0, 0, "tan(x)", "The tangent."},
    {"cot", "f:f", cotangent, MR_CAN_FAIL, 0, "cot(x)", "The cotangent."},
    {"asin", "f:f", arc_sine, MR_CAN_FAIL, 0, "asin(x)", "The angle whose sine is x."},
    {"acos", "f:f", arc_cosine, MR_CAN_FAIL, 0, "acos(x)", "The angle whose cosine is x."},
    {"atan", "f:f", arc_tangent, 0, 0, "atan(x)", "The angle whose tangent is x."},
    {"atan2", "ff:f", angle, 0, 0, "atan2(y, x)", "The angle of the point (x, y)."},
    {"sinh", "f:f", hyperbolic_sine, MR_CAN_FAIL, 0, "sinh(x)", "The hyperbolic sine."},
    {"cosh", "f:f", hyperbolic_cosine, MR_CAN_FAIL, 0, "cosh(x)", "The hyperbolic cosine."},
    {"tanh", "f:f", hyperbolic_tangent, 0, 0, "tanh(x)", "The hyperbolic tangent."},
    {"degrees", "f:f", in_degrees, MR_CAN_OVERFLOW, 0, "degrees(x)", "Radians as degrees."},
    {"radians", "f:f", in_radians, 0, 0, "radians(x)", "Degrees as radians."},
    {"isnan", "f:b", is_of_kind, 0, NOT_A_NUMBER, "isnan(x)", "Whether it is NaN."},
    {"isinf", "f:b", is_of_kind, 0, INFINITE, "isinf(x)", "Whether it is infinite."},
    {"isfinite", "f:b", is_of_kind, 0, FINITE, "isfinite(x)", "Whether it is neither."},
};
MR_FUNCTION_GROUP(mr_mathematics, "Mathematics, in doubles", mathematics);
