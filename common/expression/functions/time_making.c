/* Making dates, timestamps and intervals, and going between time zones. */
#include "common/expression/functions/time.h"

#include "common/value/zone.h"

#define SECOND MR_MICROSECONDS_A_SECOND

enum { YEAR_MAX = 270000 };

static bool take_date(const struct mr_call *call, size_t row, int64_t *days)
{
    int64_t year = mr_whole_argument(call, 0, row), month = mr_whole_argument(call, 1, row),
            day = mr_whole_argument(call, 2, row);
    if (year < -YEAR_MAX || year > YEAR_MAX || month < 1 || month > 12 || day < 1 ||
        day > mr_days_in_month((int)year, (int)month))
        return false;
    *days = mr_days_of((struct mr_civil_date){(int)year, (int)month, (int)day});
    return true;
}

MR_ROW_KERNEL(make_date)
{
    int64_t days = mr_whole_argument(call, 0, row);
    if (call->count > 1 && !take_date(call, row, &days))
        return mr_fail_in_row(call, row, "there is no such date");
    return mr_give_date(call, row, days);
}

/* A number times 10^digits, rounded. If that does not fit, it is out of any range. */
static mr_int128 shifted_argument(const struct mr_call *call, size_t i, size_t row, int digits)
{
    struct mr_decimal number = mr_decimal_round(mr_number_argument(call, i, row), digits);
    if (mr_decimal_magnitude(number) >= mr_power_of_ten(MR_DECIMAL_DIGITS_MAX - digits))
        return INT64_MAX;
    return number.units * (mr_int128)mr_powers_of_ten[digits - number.scale];
}

MR_ROW_KERNEL(make_timestamp)
{
    int64_t days, hour = mr_whole_argument(call, 3, row), minute = mr_whole_argument(call, 4, row);
    mr_int128 rest = shifted_argument(call, 5, row, 6);
    if (!take_date(call, row, &days) || hour < 0 || hour > 23 || minute < 0 || minute > 59 ||
        rest < 0 || rest > 60 * SECOND)
        return mr_fail_in_row(call, row, "there is no such date or time");
    return mr_give_timestamp(call, row,
                             rest + (mr_int128)((days * 24 + hour) * 60 + minute) * 60 * SECOND);
}

/* The variant is the digits by which the number's unit is above a microsecond. */
MR_ROW_KERNEL(from_epoch)
{
    return mr_give_timestamp(call, row, shifted_argument(call, 0, row, call->variant));
}

MR_EXPANSION(instant_from_epoch)
{
    return mr_instant_of(builder,
                         mr_build_row(builder, function, MR_TYPE(TIMESTAMP), arguments, span));
}

/* For a double as the first argument of a function of exact numbers. */
MR_EXPANSION(of_exact_number)
{
    arguments.items[0] = mr_build_cast(builder, MR_CAST, arguments.items[0],
                                       (struct mr_cast_target){MR_TYPE(NUMBER)}, span);
    return mr_build_call(builder, mr_arena_copy(builder->arena, mr_function_name(function)),
                         arguments, span);
}

/* As in DuckDB, only seconds and milliseconds may have a fraction. */
static const struct mr_expression *so_many(struct mr_expression_builder *builder,
                                           const struct mr_expression *count,
                                           enum mr_time_unit unit, struct mr_span span)
{
    struct mr_scalar one = {MR_FORM_INTERVALS, .interval = mr_time_unit_size(unit)};
    count = mr_build_cast(builder, MR_CAST, count, (struct mr_cast_target){MR_TYPE(NUMBER)}, span);
    if (unit != MR_SECONDS && unit != MR_MILLISECONDS)
        count = mr_build_call(builder, "trunc", MR_ARGUMENTS(count), span);
    return mr_build_call(
        builder, "*",
        MR_ARGUMENTS(mr_constant(builder->arena, MR_TYPE(INTERVAL), one, span), count), span);
}

MR_EXPANSION(to_interval)
{
    enum mr_time_unit unit = arguments.count > 1 ? mr_unit_of(builder, arguments.items[1])
                                                 : (enum mr_time_unit)function->variant;
    return unit == MR_TIME_UNITS ? NULL : so_many(builder, arguments.items[0], unit, span);
}

MR_EXPANSION(to_date)
{
    return mr_build_cast(builder, MR_CAST, arguments.items[0],
                         (struct mr_cast_target){MR_TYPE(DATE)}, span);
}

static void *open_zone(struct mr_call *call, size_t row, struct mr_arena *arena)
{
    struct mr_zone *zone;
    const char *name = mr_arena_copy(arena, mr_text_argument(call, call->count - 1, row));
    if (mr_zone_open(arena, name, &zone, call->error) == 0)
        return zone;
    call->error->span = call->expression->span;
    return NULL;
}

static struct mr_zone *zone_argument(struct mr_call *call, size_t row)
{
    return mr_prepared(call, row, 1U << (call->count - 1), open_zone);
}

int mr_give_on_clock(struct mr_call *call, size_t row, int64_t utc)
{
    struct mr_zone *zone = zone_argument(call, row);
    if (zone == NULL)
        return -1;
    return mr_give_timestamp(
        call, row, (mr_int128)utc + mr_zone_offset(zone, mr_floor_divide(utc, SECOND)) * SECOND);
}

MR_ROW_KERNEL(from_utc)
{
    return mr_give_on_clock(call, row, MR_ARGUMENT(call, 0, integers, row));
}

MR_ROW_KERNEL(to_utc)
{
    struct mr_zone *zone = zone_argument(call, row);
    int64_t clock = MR_ARGUMENT(call, 0, integers, row);
    if (zone == NULL)
        return -1;
    return mr_give_timestamp(
        call, row,
        (mr_int128)clock - mr_zone_offset_at_clock(zone, mr_floor_divide(clock, SECOND)) * SECOND);
}

/* Shifts it by `function` and the query's zone. */
static const struct mr_expression *shift(struct mr_expression_builder *builder,
                                         const char *function, const struct mr_expression *time,
                                         struct mr_type type)
{
    if (time == NULL)
        return NULL;
    struct mr_span span = time->span;
    if (builder->time_zone != NULL)
        time = mr_build_call(
            builder, function,
            MR_ARGUMENTS(time, mr_text_constant(builder->arena, mr_slice_of(builder->time_zone))),
            span);
    return mr_build_cast(builder, MR_CAST, time, (struct mr_cast_target){type}, span);
}

const struct mr_expression *mr_instant_of(struct mr_expression_builder *builder,
                                          const struct mr_expression *utc)
{
    return shift(builder, "from_utc", utc, MR_INSTANT_TYPE);
}

const struct mr_expression *mr_utc_of(struct mr_expression_builder *builder,
                                      const struct mr_expression *timestamp)
{
    return timestamp->type.has_zone ? shift(builder, "to_utc", timestamp, MR_TYPE(TIMESTAMP))
                                    : timestamp;
}

MR_EXPANSION(at_time_zone)
{
    const struct mr_expression *zone = arguments.items[0], *time = arguments.items[1];
    if (time->type.has_zone)
        return mr_build_call(builder, "from_utc", MR_ARGUMENTS(mr_utc_of(builder, time), zone),
                             span);
    return mr_instant_of(builder, mr_build_call(builder, "to_utc", MR_ARGUMENTS(time, zone), span));
}

/* The variant is the kind of the result, or MR_TYPE_NULL for an instant. */
MR_EXPANSION(now)
{
    const struct mr_expression *instant =
        mr_instant_of(builder, mr_constant(builder->arena, MR_TYPE(TIMESTAMP),
                                           mr_time_scalar(builder->now), span));
    if (function->variant == MR_TYPE_NULL)
        return instant;
    return mr_build_cast(builder, MR_CAST, instant,
                         (struct mr_cast_target){{(enum mr_type_kind)function->variant}}, span);
}

#define INTERVAL_OF(units, unit)                                                                   \
    {                                                                                              \
        "to_" units, "f:v", NULL, 0, unit, "to_" units "(n)", "An interval of n " units ".",       \
            to_interval                                                                            \
    }

static const struct mr_function functions[] = {
    {"now,current_timestamp,get_current_timestamp,transaction_timestamp", ":z", NULL, 0,
     MR_TYPE_NULL, "now()", "The instant at which the query was submitted.", now},
    {"localtimestamp,current_localtimestamp", ":s", NULL, 0, MR_TYPE_TIMESTAMP, "localtimestamp",
     "The same, as a timestamp without a zone.", now},
    {"today,current_date", ":d", NULL, 0, MR_TYPE_DATE, "today()", "Its date.", now},
    {"date", "a:d", NULL, 0, 0, "date(a)", "The same as a::date.", to_date},
    {"make_date", "iii:d", make_date, MR_CAN_FAIL, 0, "make_date(year, month, day)",
     "That date. One argument is days since 1970."},
    {"make_date", "i:d", make_date, MR_CAN_FAIL},
    {"make_timestamp", "iiiiin:s", make_timestamp, MR_CAN_FAIL, 0,
     "make_timestamp(year, month, day, hour, minute, second)",
     "That timestamp. One argument is microseconds since 1970."},
    {"make_timestamp", "i:s", from_epoch, MR_CAN_FAIL, 0},
    {"make_timestamp_ms", "i:s", from_epoch, MR_CAN_FAIL, 3, "make_timestamp_ms(milliseconds)",
     "The timestamp so long after 1970."},
    {"to_timestamp", "n:z", from_epoch, MR_CAN_FAIL, 6, "to_timestamp(seconds)",
     "The instant so long after 1970.", instant_from_epoch},
    {"to_timestamp", "f:z", .expand = of_exact_number},
    {"to_interval", "ac:v", NULL, MR_IS_SYNTAX, 0, "INTERVAL n unit",
     "So many of the unit; also INTERVAL '1 day 2 hours'.", to_interval},
    INTERVAL_OF("years", MR_YEARS),
    INTERVAL_OF("quarters", MR_QUARTERS),
    INTERVAL_OF("months", MR_MONTHS),
    INTERVAL_OF("weeks", MR_WEEKS),
    INTERVAL_OF("days", MR_DAYS),
    INTERVAL_OF("hours", MR_HOURS),
    INTERVAL_OF("minutes", MR_MINUTES),
    INTERVAL_OF("seconds", MR_SECONDS),
    INTERVAL_OF("milliseconds", MR_MILLISECONDS),
    INTERVAL_OF("microseconds", MR_MICROSECONDS),
    {"timezone", "ts:s", NULL, 0, 0, "timezone(zone, time)",
     "An instant as that zone's clock, or that zone's clock as an instant; also time AT TIME ZONE "
     "zone.",
     at_time_zone},
    {"from_utc", "st:s", from_utc, MR_CHECKS_OPERANDS, 0, "from_utc(time, zone)",
     "What that zone's clock shows at this time in UTC."},
    {"to_utc", "st:s", to_utc, MR_CHECKS_OPERANDS, 0, "to_utc(time, zone)",
     "The time in UTC at which that zone's clock shows this."},
};
MR_FUNCTION_GROUP(mr_time_makers, "Making dates and times", functions);
