/* The methods of the aggregate functions, each with its variants. */
#pragma once

#include "jobs/operators/aggregate/aggregator.h"

enum { MR_COUNT_ROWS, MR_COUNT_DISTINCT };
extern const struct mr_aggregate_method mr_count_method;

enum { MR_SUM, MR_MEAN, MR_COUNT_IF };
extern const struct mr_aggregate_method mr_sum_method;
/* The method hands on to these, by the type of the argument. */
void mr_prepare_exact_sum(struct mr_aggregator *aggregator);
void mr_prepare_real_sum(struct mr_aggregator *aggregator);

enum {
    MR_VAR_SAMP,
    MR_VAR_POP,
    MR_STDDEV_SAMP,
    MR_STDDEV_POP,
    /* These take pairs. */
    MR_COVAR_SAMP,
    MR_COVAR_POP,
    MR_CORR,
    MR_REGR_SLOPE,
    MR_REGR_INTERCEPT,
};
extern const struct mr_aggregate_method mr_variance_method, mr_covariance_method;

enum { MR_LEAST, MR_GREATEST };
extern const struct mr_aggregate_method mr_extreme_method, mr_truth_method, mr_arg_extreme_method;

enum { MR_FIRST_ROW, MR_LAST_ROW, MR_FIRST_NOT_NULL };
extern const struct mr_aggregate_method mr_pick_method;

enum { MR_QUANTILE_DISC, MR_QUANTILE_CONT, MR_MEDIAN };
extern const struct mr_aggregate_method mr_quantile_method, mr_median_method, mr_mode_method;

extern const struct mr_aggregate_method mr_string_agg_method, mr_list_method;
