/* What the functions of dates and times share. An instant is held as the clock of the query's zone,
 * so only the functions that go from or to UTC need to know that zone. */
#pragma once

#include "common/column/parse.h"
#include "common/expression/kernel.h"

extern const char *const mr_month_names[12], *const mr_weekday_names[7]; /* from Monday */

struct mr_iso_week {
    int year, week;
};

struct mr_iso_week mr_iso_week_of(int64_t days);
/* From 0. */
int mr_day_of_year(int64_t days);
/* Months are added first, and a day that the new month lacks becomes its last. */
mr_int128 mr_timestamp_plus(int64_t time, struct mr_interval interval, int64_t sign);

/* The kernels of the operators. The variant of an addition is the sign of its second term. */
int mr_add_days(struct mr_call *call);
int mr_add_interval(struct mr_call *call);
int mr_add_intervals(struct mr_call *call);
int mr_subtract_dates(struct mr_call *call);
int mr_subtract_timestamps(struct mr_call *call);
int mr_multiply_interval(struct mr_call *call);
int mr_divide_interval(struct mr_call *call);

/* Gives a time in UTC as the clock of the zone that the last argument names. */
int mr_give_on_clock(struct mr_call *call, size_t row, int64_t utc);
/* A timestamp in UTC as an instant, and back. One without a zone is taken to be in UTC. */
const struct mr_expression *mr_instant_of(struct mr_expression_builder *builder,
                                          const struct mr_expression *utc);
const struct mr_expression *mr_utc_of(struct mr_expression_builder *builder,
                                      const struct mr_expression *timestamp);

/* The unit that a constant text names; MR_TIME_UNITS, with the builder's error filled, if none. */
enum mr_time_unit mr_unit_of(struct mr_expression_builder *builder,
                             const struct mr_expression *name);
