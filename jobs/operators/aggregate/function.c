#include "jobs/operators/aggregate/function.h"

#include <strings.h>

#include "common/expression/evaluator.h"
#include "jobs/operators/aggregate/methods.h"

const struct mr_aggregate_function mr_aggregate_functions[] = {
    {"count", "count_star", "count(*), count(x)", "How many rows there are, or how many have an x.",
     &mr_count_method, MR_COUNT_ROWS},
    {"count_if", "countif", "count_if(condition)", "How many rows meet the condition.",
     &mr_sum_method, MR_COUNT_IF},
    {"approx_count_distinct", NULL, "approx_count_distinct(x)",
     "The same as count(DISTINCT x), so it is exact.", &mr_count_method, MR_COUNT_DISTINCT},
    {"sum", "fsum kahan_sum sumkahan", "sum(x)",
     "The total of numbers or intervals. That of doubles is exact until it is rounded, once.",
     &mr_sum_method, MR_SUM},
    {"avg", "mean favg", "avg(x)", "The mean of numbers, times or intervals.", &mr_sum_method,
     MR_MEAN},
    {"min", NULL, "min(x)", "The least x.", &mr_extreme_method, MR_LEAST},
    {"max", NULL, "max(x)", "The greatest x.", &mr_extreme_method, MR_GREATEST},
    {"arg_min", "argmin min_by", "arg_min(x, by)",
     "The x of the row with the least `by`; of several such rows, the least x.",
     &mr_arg_extreme_method, MR_LEAST},
    {"arg_max", "argmax max_by", "arg_max(x, by)",
     "The x of the row with the greatest `by`; of several such rows, the least x.",
     &mr_arg_extreme_method, MR_GREATEST},
    {"any_value", NULL, "any_value(x [ORDER BY ...])",
     "The first x that is not NULL; with no order, the least.", &mr_pick_method, MR_FIRST_NOT_NULL},
    {"first", "arbitrary", "first(x [ORDER BY ...])",
     "The x of the first row; with no order, the least.", &mr_pick_method, MR_FIRST_ROW},
    {"last", NULL, "last(x [ORDER BY ...])", "The x of the last row; with no order, the greatest.",
     &mr_pick_method, MR_LAST_ROW},
    {"bool_and", "every", "bool_and(condition)", "Whether every row meets the condition.",
     &mr_truth_method, MR_LEAST},
    {"bool_or", NULL, "bool_or(condition)", "Whether any row meets the condition.",
     &mr_truth_method, MR_GREATEST},
    {"median", NULL, "median(x)",
     "The middle x. Between two numbers or times it is their mean, and otherwise the lesser.",
     &mr_median_method, MR_MEDIAN},
    {"quantile_cont", "percentile_cont", "quantile_cont(x, fraction)",
     "The value at that fraction of the way from the least x to the greatest, interpolated. A list "
     "of fractions gives a list.",
     &mr_quantile_method, MR_QUANTILE_CONT},
    {"quantile_disc", "quantile percentile_disc approx_quantile", "quantile_disc(x, fraction)",
     "The least x that has that fraction of the rows at or below it. A list of fractions gives a "
     "list.",
     &mr_quantile_method, MR_QUANTILE_DISC},
    {"mode", NULL, "mode(x)", "The most frequent x; of several, the least.", &mr_mode_method},
    {"string_agg", "group_concat listagg", "string_agg(x [, separator] [ORDER BY ...])",
     "The texts joined by the separator, or by commas. With no order, they are sorted.",
     &mr_string_agg_method},
    {"list", "array_agg", "list(x [ORDER BY ...])",
     "A list of the values, NULLs too. With no order, they are sorted.", &mr_list_method},
    {"stddev_samp", "stddev", "stddev_samp(x)", "The standard deviation of a sample.",
     &mr_variance_method, MR_STDDEV_SAMP},
    {"stddev_pop", NULL, "stddev_pop(x)", "The standard deviation of a population.",
     &mr_variance_method, MR_STDDEV_POP},
    {"var_samp", "variance", "var_samp(x)", "The variance of a sample.", &mr_variance_method,
     MR_VAR_SAMP},
    {"var_pop", NULL, "var_pop(x)", "The variance of a population.", &mr_variance_method,
     MR_VAR_POP},
    {"covar_samp", NULL, "covar_samp(y, x)", "The covariance of a sample.", &mr_covariance_method,
     MR_COVAR_SAMP},
    {"covar_pop", NULL, "covar_pop(y, x)", "The covariance of a population.", &mr_covariance_method,
     MR_COVAR_POP},
    {"corr", NULL, "corr(y, x)", "Pearson's correlation coefficient.", &mr_covariance_method,
     MR_CORR},
    {"regr_slope", NULL, "regr_slope(y, x)", "The slope of the line of least squares.",
     &mr_covariance_method, MR_REGR_SLOPE},
    {"regr_intercept", NULL, "regr_intercept(y, x)",
     "Where the line of least squares meets the y axis.", &mr_covariance_method, MR_REGR_INTERCEPT},
};

const size_t mr_aggregate_function_count = MR_COUNT(mr_aggregate_functions);

static bool is_among(const char *name, const char *words)
{
    while (words != NULL && *words != '\0') {
        size_t size = strcspn(words, " ");
        if (strncasecmp(words, name, size) == 0 && name[size] == '\0')
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

const struct mr_aggregate_function *mr_aggregate_function_named(const char *name)
{
    for (size_t i = 0; i < mr_aggregate_function_count; i++) {
        const struct mr_aggregate_function *function = &mr_aggregate_functions[i];
        if (is_among(name, function->name) || is_among(name, function->aliases))
            return function;
    }
    return NULL;
}

bool mr_aggregate_is_count(const struct mr_aggregate_function *function)
{
    return function->method == &mr_count_method;
}

int mr_aggregate_resolve(struct mr_expression_builder *builder,
                         const struct mr_aggregate_function *function, mr_expressions arguments,
                         struct mr_aggregate_signature *signature)
{
    const struct mr_aggregate_method *method = function->method;
    if (arguments.count < method->least_arguments || arguments.count > method->most_arguments)
        return mr_fail(builder->error, MR_ERROR_USAGE, "%s cannot take %zu argument%s: write %s",
                       function->name, arguments.count, arguments.count == 1 ? "" : "s",
                       function->usage);
    *signature = (struct mr_aggregate_signature){0};
    MR_EACH(argument, arguments)
        *MR_PUSH(builder->arena, signature->arguments) = *argument;
    return method->resolve(builder, function, signature);
}

int mr_signature_coerce(struct mr_expression_builder *builder,
                        const struct mr_aggregate_function *function,
                        struct mr_aggregate_signature *signature, size_t index, struct mr_type type)
{
    const struct mr_expression **argument = &signature->arguments.items[index];
    if ((*argument)->type.kind != type.kind)
        *argument = mr_build_coercion(builder, *argument, type, function->name);
    return *argument != NULL ? 0 : -1;
}

int mr_signature_check_order(struct mr_expression_builder *builder,
                             const struct mr_aggregate_signature *signature, size_t index)
{
    return mr_has_order(builder, signature->arguments.items[index]->type,
                        signature->arguments.items[index]->span)
               ? 0
               : -1;
}

int mr_signature_take_constant(struct mr_expression_builder *builder,
                               const struct mr_aggregate_function *function,
                               struct mr_aggregate_signature *signature, const char *what)
{
    const struct mr_expression *last = signature->arguments.items[--signature->arguments.count];
    struct mr_scalar value;
    if (last->has_columns)
        return mr_fail(builder->error, MR_ERROR_USAGE, "the %s of %s must be a constant", what,
                       function->name);
    if (mr_evaluate_constant(builder->arena, last, &value, builder->error) != 0)
        return -1;
    *MR_PUSH(builder->arena, signature->constants) =
        mr_constant(builder->arena, last->type, value, last->span);
    return 0;
}
