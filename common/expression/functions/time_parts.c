/* The parts of dates, timestamps and intervals. */
#include "common/expression/functions/time.h"

#define DAY MR_MICROSECONDS_A_DAY

/* A variant is a unit of time, or one of these. */
enum { WEEKDAY = MR_TIME_UNITS, ISO_WEEKDAY, DAY_OF_YEAR, ISO_YEAR, YEAR_AND_WEEK };

const char *const mr_month_names[12] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
const char *const mr_weekday_names[7] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                         "Friday", "Saturday", "Sunday"};

int mr_day_of_year(int64_t days)
{
    return (int)(days - mr_days_of((struct mr_civil_date){mr_civil_date_of(days).year, 1, 1}));
}

/* A week belongs to the year of its Thursday. */
struct mr_iso_week mr_iso_week_of(int64_t days)
{
    int64_t thursday = days - mr_weekday_of(days) + 3;
    return (struct mr_iso_week){mr_civil_date_of(thursday).year, mr_day_of_year(thursday) / 7 + 1};
}

/* The first century has the years 1 to 100. */
static int ordinal(int year, int years)
{
    return year > 0 ? (year - 1) / years + 1 : year / years - 1;
}

MR_INLINE int64_t part_of_date(int part, int64_t days)
{
    struct mr_civil_date date = mr_civil_date_of(days);
    switch (part) {
    case MR_YEARS:
        return date.year;
    case MR_MONTHS:
        return date.month;
    case MR_DAYS:
        return date.day;
    case MR_QUARTERS:
        return (date.month + 2) / 3;
    case MR_DECADES:
        return date.year / 10;
    case MR_CENTURIES:
        return ordinal(date.year, 100);
    case MR_MILLENNIA:
        return ordinal(date.year, 1000);
    case MR_WEEKS:
        return mr_iso_week_of(days).week;
    case ISO_YEAR:
        return mr_iso_week_of(days).year;
    case YEAR_AND_WEEK:
        return mr_iso_week_of(days).year * 100 + mr_iso_week_of(days).week;
    case WEEKDAY:
        return (mr_weekday_of(days) + 1) % 7;
    case ISO_WEEKDAY:
        return mr_weekday_of(days) + 1;
    default:
        return mr_day_of_year(days) + 1;
    }
}

MR_INLINE int64_t part_of_time(int part, int64_t microseconds)
{
    if (part == MR_HOURS)
        return microseconds / MR_MICROSECONDS_AN_HOUR;
    if (part == MR_MINUTES)
        return microseconds / MR_MICROSECONDS_A_MINUTE % 60;
    return microseconds % MR_MICROSECONDS_A_MINUTE /
           (part == MR_SECONDS        ? 1000000
            : part == MR_MILLISECONDS ? 1000
                                      : 1);
}

static int64_t part_of_interval(int part, struct mr_interval interval)
{
    if (part < MR_DAYS)
        return part_of_time(part, interval.microseconds);
    if (part == MR_DAYS)
        return interval.days;
    if (part < MR_YEARS)
        return part == MR_MONTHS ? interval.months % 12 : interval.months % 12 / 3 + 1;
    return interval.months / mr_time_unit_size((enum mr_time_unit)part).months;
}

MR_ROW_KERNEL(part_of_any)
{
    enum mr_type_kind kind = mr_argument_type(call, 0).kind;
    if (kind == MR_TYPE_INTERVAL)
        return mr_give_integer(
            call, row, part_of_interval(call->variant, MR_ARGUMENT(call, 0, intervals, row)));
    int64_t value = MR_ARGUMENT(call, 0, integers, row);
    if (call->variant < MR_DAYS)
        return mr_give_integer(call, row,
                               part_of_time(call->variant, mr_floor_remainder(value, DAY)));
    return mr_give_integer(
        call, row,
        part_of_date(call->variant, kind == MR_TYPE_DATE ? value : mr_floor_divide(value, DAY)));
}

/* A column's dates are few, and the calendar takes several divisions for each. */
enum { REMEMBERED_DAYS = 4096 };

struct remembered_day {
    int32_t day, part;
};

static void *new_memory_of_days(struct mr_call *call, size_t row, struct mr_arena *arena)
{
    struct remembered_day *days = MR_NEW_ARRAY(arena, struct remembered_day, REMEMBERED_DAYS);
    days[0].part = (int32_t)part_of_date(call->variant, 0); /* the others cannot be day 0 */
    return days;
}

static int part(struct mr_call *call)
{
    const mr_rows rows = call->rows;
    if (mr_argument_type(call, 0).kind != MR_TYPE_DATE || call->variant < MR_DAYS ||
        rows.count < MR_CHUNK_ROWS / 8)
        return part_of_any(call);
    struct remembered_day *days = mr_prepared(call, 0, 0, new_memory_of_days);
    const struct mr_operand dates = call->arguments[0];
    int64_t *parts = call->result.integers;
    MR_EACH(row, rows) {
        int64_t day = dates.vector.integers[*row & dates.mask];
        struct remembered_day *known = &days[(uint64_t)day % REMEMBERED_DAYS];
        if (MR_UNLIKELY(known->day != day))
            *known =
                (struct remembered_day){(int32_t)day, (int32_t)part_of_date(call->variant, day)};
        parts[*row] = known->part;
    }
    return 0;
}

MR_ROW_KERNEL(name_of)
{
    int64_t days = mr_floor_divide(MR_ARGUMENT(call, 0, integers, row), DAY);
    const char *name = call->variant == MR_MONTHS ? mr_month_names[mr_civil_date_of(days).month - 1]
                                                  : mr_weekday_names[mr_weekday_of(days)];
    return mr_give_text(call, row, mr_text_pool_copy(call->pool, mr_slice_of(name)));
}

/* The variant is the digits of a second that count: 0, for seconds with their fraction, 3, 6 or 9.
 */
MR_ROW_KERNEL(since_epoch)
{
    struct mr_decimal count = {0, 6};
    if (mr_argument_type(call, 0).kind == MR_TYPE_INTERVAL) {
        struct mr_interval interval = MR_ARGUMENT(call, 0, intervals, row);
        int64_t years = call->variant == 0 ? interval.months / 12 : 0; /* of 365.25 days */
        count.units = mr_interval_length(interval) + (mr_int128)years * (DAY * 21 / 4);
    } else {
        count.units = MR_ARGUMENT(call, 0, integers, row);
    }
    if (call->variant == 3)
        count = mr_decimal_round((struct mr_decimal){count.units, 3}, 0);
    else if (call->variant > 3)
        count = (struct mr_decimal){count.units * (call->variant == 9 ? 1000 : 1), 0};
    return mr_give_number(call, row, count);
}

MR_EXPANSION(in_utc)
{
    return mr_build_row(builder, function, MR_TYPE(NUMBER),
                        MR_ARGUMENTS(mr_utc_of(builder, arguments.items[0])), span);
}

MR_EXPANSION(from_milliseconds)
{
    const struct mr_expression *microseconds = mr_build_call(
        builder, "*", MR_ARGUMENTS(arguments.items[0], mr_integer_constant(builder->arena, 1000)),
        span);
    return mr_build_call(builder, "make_timestamp", MR_ARGUMENTS(microseconds), span);
}

MR_EXPANSION(named_part)
{
    struct mr_slice name = arguments.items[0]->constant.text;
    enum mr_time_unit unit = mr_time_unit_named(name);
    const char *callee = unit != MR_TIME_UNITS      ? mr_time_unit_name(builder->arena, unit)
                         : mr_is_among(name, "dow") ? "dayofweek"
                         : mr_is_among(name, "doy") ? "dayofyear"
                                                    : name.data;
    if (unit == MR_TIME_UNITS &&
        !mr_is_among(name, "dow,dayofweek,weekday,isodow,doy,dayofyear,isoyear,yearweek,epoch"))
        return mr_refuse(
            builder, NULL, arguments.items[0]->span.end > 0 ? arguments.items[0]->span : span,
            "%s is no part of a date; there are the units from microsecond to millennium, "
            "dow, isodow, doy, isoyear, yearweek and epoch",
            MR_SHOW(name));
    return mr_build_call(builder, callee, MR_ARGUMENTS(arguments.items[1]), span);
}

/* The rows of one part: of dates and timestamps; of those and intervals; of a time of day. */
#define DAY_PART(name, others, variant, help)                                                      \
    {name others, "d:i", part, 0, variant, name "(time)", help},                                   \
    {                                                                                              \
        name, "s:i", part, 0, variant                                                              \
    }
#define DATE_PART(name, others, variant, help)                                                     \
    DAY_PART(name, others, variant, help),                                                         \
    {                                                                                              \
        name, "v:i", part, 0, variant                                                              \
    }
#define TIME_PART(name, variant, help)                                                             \
    {name, "s:i", part, 0, variant, name "(time)", help},                                          \
    {                                                                                              \
        name, "v:i", part, 0, variant                                                              \
    }

static const struct mr_function functions[] = {
    {"date_part,datepart", "ca:i", NULL, 0, 0, "date_part(part, time)",
     "The part that one of these functions gives, by its name; also extract(part FROM time).",
     named_part},
    DATE_PART("year", "", MR_YEARS,
              "The year of a date or timestamp, or the years of an interval."),
    DATE_PART("quarter", "", MR_QUARTERS, "1 to 4."),
    DATE_PART("month", "", MR_MONTHS, "1 to 12."),
    DATE_PART("day", ",dayofmonth", MR_DAYS, "1 to 31."),
    TIME_PART("hour", MR_HOURS, "0 to 23."),
    TIME_PART("minute", MR_MINUTES, "0 to 59."),
    TIME_PART("second", MR_SECONDS, "0 to 59."),
    TIME_PART("millisecond", MR_MILLISECONDS, "Since the start of the minute."),
    TIME_PART("microsecond", MR_MICROSECONDS, "Since the start of the minute."),
    DAY_PART("week", ",weekofyear", MR_WEEKS, "The ISO week, 1 to 53."),
    DAY_PART("isoyear", "", ISO_YEAR, "The year to which its ISO week belongs."),
    DAY_PART("yearweek", "", YEAR_AND_WEEK, "Both as one number: 202319."),
    DAY_PART("dayofweek", ",weekday", WEEKDAY, "0 for Sunday to 6 for Saturday."),
    DAY_PART("isodow", "", ISO_WEEKDAY, "1 for Monday to 7 for Sunday."),
    DAY_PART("dayofyear", "", DAY_OF_YEAR, "1 to 366."),
    DATE_PART("decade", "", MR_DECADES, "202 for 2023."),
    DATE_PART("century", "", MR_CENTURIES, "21 for 2023."),
    DATE_PART("millennium", "", MR_MILLENNIA, "3 for 2023."),
    {"dayname", "s:t", name_of, 0, MR_DAYS, "dayname(time)", "Monday to Sunday."},
    {"monthname", "s:t", name_of, 0, MR_MONTHS, "monthname(time)", "January to December."},
    {"epoch", "s:i", since_epoch, 0, 0, "epoch(time)", "Seconds since 1970, or in an interval.",
     in_utc},
    {"epoch", "v:i", since_epoch},
    {"epoch_ms", "s:i", since_epoch, 0, 3, "epoch_ms(time)",
     "The same in milliseconds. Of such a number, the timestamp.", in_utc},
    {"epoch_ms", "v:i", since_epoch, 0, 3},
    {"epoch_ms", "i:s", .expand = from_milliseconds},
    {"epoch_us", "s:i", since_epoch, 0, 6, "epoch_us(time)", "The same in microseconds.", in_utc},
    {"epoch_us", "v:i", since_epoch, 0, 6},
    {"epoch_ns", "s:i", since_epoch, 0, 9, "epoch_ns(time)", "The same in nanoseconds.", in_utc},
    {"epoch_ns", "v:i", since_epoch, 0, 9},
};
MR_FUNCTION_GROUP(mr_time_parts, "Parts of dates and times", functions);
