/* Moving, subtracting and truncating dates and times. */
#include "common/expression/functions/time.h"

#define DAY MR_MICROSECONDS_A_DAY

/* Months since January of the year 0. */
static int64_t month_number(int64_t days)
{
    struct mr_civil_date date = mr_civil_date_of(days);
    return (int64_t)date.year * 12 + date.month - 1;
}

static int64_t day_in_month(int64_t month, int day)
{
    struct mr_civil_date date = {(int)mr_floor_divide(month, 12),
                                 (int)mr_floor_remainder(month, 12) + 1};
    date.day = MR_MIN(day, mr_days_in_month(date.year, date.month));
    return mr_days_of(date);
}

static int64_t add_months(int64_t days, int64_t months)
{
    return months == 0 ? days
                       : day_in_month(month_number(days) + months, mr_civil_date_of(days).day);
}

MR_SHARED_ROW_KERNEL(mr_add_days)
{
    return mr_give_date(call, row,
                        MR_ARGUMENT(call, 0, integers, row) +
                            call->variant * mr_whole_argument(call, 1, row));
}

mr_int128 mr_timestamp_plus(int64_t time, struct mr_interval interval, int64_t sign)
{
    int64_t days =
        add_months(mr_floor_divide(time, DAY), sign * interval.months) + sign * interval.days;
    return (mr_int128)days * DAY + mr_floor_remainder(time, DAY) +
           (mr_int128)sign * interval.microseconds;
}

MR_SHARED_ROW_KERNEL(mr_add_interval)
{
    return mr_give_timestamp(call, row,
                             mr_timestamp_plus(MR_ARGUMENT(call, 0, integers, row),
                                               MR_ARGUMENT(call, 1, intervals, row),
                                               call->variant));
}

MR_SHARED_ROW_KERNEL(mr_add_intervals)
{
    struct mr_interval *sum = &call->result.intervals[row];
    *sum = MR_ARGUMENT(call, 0, intervals, row);
    bool fits = mr_interval_add_times(sum, MR_ARGUMENT(call, 1, intervals, row),
                                      (struct mr_decimal){call->variant, 0});
    return fits ? 0 : mr_overflow(call, row);
}

MR_SHARED_ROW_KERNEL(mr_subtract_dates)
{
    return mr_give_integer(
        call, row, MR_ARGUMENT(call, 0, integers, row) - MR_ARGUMENT(call, 1, integers, row));
}

MR_SHARED_ROW_KERNEL(mr_subtract_timestamps)
{
    mr_int128 difference =
        (mr_int128)MR_ARGUMENT(call, 0, integers, row) - MR_ARGUMENT(call, 1, integers, row);
    call->result.intervals[row] =
        (struct mr_interval){0, (int32_t)(difference / DAY), (int64_t)(difference % DAY)};
    return 0;
}

/* Only intervals of the greatest lengths have more months than a field holds. */
MR_ROW_KERNEL(normalize_interval)
{
    mr_int128 length = mr_interval_length(MR_ARGUMENT(call, 0, intervals, row));
    mr_int128 days = length / DAY, months = days / 30;
    months = MR_MAX(MR_MIN(months, INT32_MAX), INT32_MIN);
    days = MR_MAX(MR_MIN(days - months * 30, INT32_MAX), INT32_MIN);
    call->result.intervals[row] = (struct mr_interval){
        (int32_t)months, (int32_t)days, (int64_t)(length - (months * 30 + days) * DAY)};
    return 0;
}

MR_SHARED_ROW_KERNEL(mr_multiply_interval)
{
    struct mr_interval *product = &call->result.intervals[row];
    *product = (struct mr_interval){0};
    bool fits = mr_interval_add_times(product, MR_ARGUMENT(call, 0, intervals, row),
                                      mr_number_argument(call, 1, row));
    return fits ? 0 : mr_overflow(call, row);
}

/* What is left of the months goes to the days, and of those to the time. */
MR_SHARED_ROW_KERNEL(mr_divide_interval)
{
    struct mr_interval interval = MR_ARGUMENT(call, 0, intervals, row),
                       *result = &call->result.intervals[row];
    struct mr_decimal divisor =
        mr_decimal_normalize(mr_decimal_round(mr_number_argument(call, 1, row), 12));
    if (divisor.units == 0)
        return mr_fail_in_row(call, row, "division by zero");
    mr_int128 one = mr_powers_of_ten[divisor.scale], months = interval.months * one;
    mr_int128 days = interval.days * one + months % divisor.units * 30;
    mr_int128 rest = interval.microseconds * one + days % divisor.units * DAY;
    bool overflows = __builtin_add_overflow(months / divisor.units, 0, &result->months) ||
                     __builtin_add_overflow(days / divisor.units, 0, &result->days) ||
                     __builtin_add_overflow(rest / divisor.units, 0, &result->microseconds);
    return overflows ? mr_overflow(call, row) : 0;
}

static struct mr_interval unit_argument(const struct mr_call *call)
{
    return mr_time_unit_size(mr_time_unit_named(mr_text_argument(call, 0, 0)));
}

/* The start of the stretch of `width` that holds `time`. One stretch starts at `origin`. */
static mr_int128 stretch_start(int64_t time, struct mr_interval width, int64_t origin)
{
    if (width.months == 0) {
        int64_t size = (int64_t)mr_interval_length(width);
        int64_t offset = mr_floor_remainder(time, size) - mr_floor_remainder(origin, size);
        return (mr_int128)time - (offset < 0 ? offset + size : offset);
    }
    int64_t month = month_number(mr_floor_divide(time, DAY));
    month -= mr_floor_remainder(month - month_number(mr_floor_divide(origin, DAY)), width.months);
    return (mr_int128)day_in_month(month, 1) * DAY;
}

/* 2000-01-03: a Monday, in a month that starts a year, a century and a millennium. */
#define ORIGIN (10959 * DAY)

static int truncate_time(struct mr_call *call)
{
    struct mr_interval unit = unit_argument(call);
    MR_EACH(row, call->rows)
        if (mr_give_timestamp(
                call, *row, stretch_start(MR_ARGUMENT(call, 1, integers, *row), unit, ORIGIN)) != 0)
            return -1;
    return 0;
}

MR_ROW_KERNEL(time_bucket)
{
    struct mr_interval width = MR_ARGUMENT(call, 0, intervals, row);
    mr_int128 length = mr_interval_length(width);
    if (length <= 0 || length > INT64_MAX ||
        (width.months != 0 && (width.days != 0 || width.microseconds != 0)))
        return mr_fail_in_row(
            call, row, "the width must be above zero, and have either months or days and time");
    int64_t origin = call->count > 2 ? MR_ARGUMENT(call, 2, integers, row) : ORIGIN;
    return mr_give_timestamp(call, row,
                             stretch_start(MR_ARGUMENT(call, 1, integers, row), width, origin));
}

MR_EXPANSION(date_bucket)
{
    for (size_t i = 1; i < arguments.count; i++)
        arguments.items[i] =
            mr_build_coercion(builder, arguments.items[i], MR_TYPE(TIMESTAMP), "time_bucket");
    return mr_build_cast(builder, MR_CAST, mr_build_call(builder, "time_bucket", arguments, span),
                         (struct mr_cast_target){MR_TYPE(DATE)}, span);
}

static mr_int128 boundaries_between(int64_t start, int64_t end, struct mr_interval unit)
{
    if (unit.months != 0)
        return mr_floor_divide(month_number(mr_floor_divide(end, DAY)), unit.months) -
               mr_floor_divide(month_number(mr_floor_divide(start, DAY)), unit.months);
    int64_t size = unit.days != 0 ? DAY : unit.microseconds;
    return ((mr_int128)mr_floor_divide(end, size) - mr_floor_divide(start, size)) /
           MR_MAX(unit.days, 1);
}

static mr_int128 units_between(int64_t start, int64_t end, struct mr_interval unit)
{
    if (start > end)
        return -units_between(end, start, unit);
    if (unit.months == 0)
        return ((mr_int128)end - start) / mr_interval_length(unit);
    int64_t first_day = mr_floor_divide(start, DAY);
    int64_t months = month_number(mr_floor_divide(end, DAY)) - month_number(first_day);
    months -= (mr_int128)add_months(first_day, months) * DAY + mr_floor_remainder(start, DAY) > end;
    return months / unit.months;
}

/* The variant asks for whole units rather than boundaries. */
static int difference(struct mr_call *call)
{
    struct mr_interval unit = unit_argument(call);
    MR_EACH(row, call->rows) {
        int64_t start = MR_ARGUMENT(call, 1, integers, *row),
                end = MR_ARGUMENT(call, 2, integers, *row);
        mr_int128 count =
            call->variant ? units_between(start, end, unit) : boundaries_between(start, end, unit);
        mr_give_number(call, *row, (struct mr_decimal){count, 0});
    }
    return 0;
}

/* Subtracts part by part, and borrows the days of the earlier one's month. */
MR_ROW_KERNEL(age)
{
    int64_t a = MR_ARGUMENT(call, 0, integers, row), b = MR_ARGUMENT(call, 1, integers, row);
    int64_t late = MR_MAX(a, b), early = MR_MIN(a, b);
    struct mr_civil_date from = mr_civil_date_of(mr_floor_divide(early, DAY)),
                         to = mr_civil_date_of(mr_floor_divide(late, DAY));
    int64_t time = mr_floor_remainder(late, DAY) - mr_floor_remainder(early, DAY);
    int days = to.day - from.day - (time < 0), sign = a < b ? -1 : 1;
    int months = (to.year - from.year) * 12 + to.month - from.month - (days < 0);
    days += days < 0 ? mr_days_in_month(from.year, from.month) : 0;
    call->result.intervals[row] =
        (struct mr_interval){sign * months, sign * days, sign * mr_floor_remainder(time, DAY)};
    return 0;
}

MR_EXPANSION(age_today)
{
    return mr_build_call(builder, "age",
                         MR_ARGUMENTS(mr_build_call(builder, "today", (mr_expressions){0}, span),
                                      arguments.items[0]),
                         span);
}

MR_ROW_KERNEL(last_day)
{
    return mr_give_date(
        call, row,
        day_in_month(month_number(mr_floor_divide(MR_ARGUMENT(call, 0, integers, row), DAY)), 31));
}

enum mr_time_unit mr_unit_of(struct mr_expression_builder *builder,
                             const struct mr_expression *name)
{
    enum mr_time_unit unit = mr_time_unit_named(name->constant.text);
    if (unit == MR_TIME_UNITS)
        mr_refuse(
            builder, NULL, name->span,
            "%s is no unit of time; there are microsecond, millisecond, second, minute, hour, "
            "day, week, month, quarter, year, decade, century and millennium",
            MR_SHOW(name->constant.text));
    return unit;
}

MR_EXPANSION(with_unit)
{
    if (mr_unit_of(builder, arguments.items[0]) == MR_TIME_UNITS)
        return NULL;
    return mr_build_row(builder, function, mr_result_type(builder->arena, function, arguments),
                        arguments, span);
}

static const struct mr_function functions[] = {
    {"date_trunc,datetrunc", "cs:s", truncate_time, MR_CAN_OVERFLOW, 0, "date_trunc(unit, time)",
     "The timestamp at which its 'hour', 'day', 'week', 'month', 'year' or other unit starts.",
     with_unit},
    {"time_bucket", "vs|s:s", time_bucket, MR_CAN_FAIL, 0, "time_bucket(width, time[, origin])",
     "The start of its stretch of this interval. By default one starts on Monday 2000-01-03."},
    {"time_bucket", "vd|d:d", .expand = date_bucket},
    {"date_add", "aa:a", .usage = "date_add(time, interval)", "The same as time + interval.",
     .stands_for = "+"},
    {"date_diff,datediff", "css:i", difference, 0, false, "date_diff(unit, start, end)",
     "How many of the unit's boundaries lie between them.", with_unit},
    {"date_sub,datesub", "css:i", difference, 0, true, "date_sub(unit, start, end)",
     "How many whole units lie between them.", with_unit},
    {"age", "ss:v", age, 0, 0, "age([end, ]start)",
     "The difference in years, months, days and time. The end is today by default."},
    {"age", "s:v", .expand = age_today},
    {"normalized_interval", "v:v", normalize_interval, 0, 0, "normalized_interval(interval)",
     "An equal interval of under 24 hours and 30 days, with the rest in months."},
    {"last_day", "s:d", last_day, MR_CAN_OVERFLOW, 0, "last_day(time)",
     "The last day of its month."},
};
MR_FUNCTION_GROUP(mr_time_arithmetic, "Reckoning with dates and times", functions);
