/* strftime and strptime, with DuckDB's codes. Neither depends on a locale. */
#include "common/expression/functions/time.h"

#include <stdlib.h>

#include "common/expression/functions/time_reading.h"
#include "common/value/zone.h"

#define DAY MR_MICROSECONDS_A_DAY
#define SECOND MR_MICROSECONDS_A_SECOND

/* The codes that are numbers, with the digits that each has. */
static const char number_codes[] = "YGymdejHIMSfgnuwUWV";
static const char number_widths[] = "4422223222263911222";
static const char other_codes[] = "aAbhBpzZ";

static bool add_items(struct mr_arena *arena, mr_time_items *all, struct mr_slice format)
{
    for (const char *at = format.data, *end = at + format.size; at < end; at++) {
        if (*at != '%' || (at + 1 < end && at[1] == '%')) {
            MR_PUSH(arena, *all)->byte = *at;
            at += *at == '%';
            continue;
        }
        bool is_padded = at + 1 == end || at[1] != '-';
        at += is_padded ? 1 : 2;
        if (at >= end || *at == '\0')
            return false;
        const char *number = strchr(number_codes, *at);
        if (strchr("cxFXT", *at) != NULL)
            add_items(arena, all,
                      mr_slice_of(*at == 'c'                 ? "%Y-%m-%d %H:%M:%S"
                                  : *at == 'x' || *at == 'F' ? "%Y-%m-%d"
                                                             : "%H:%M:%S"));
        else if (number != NULL)
            *MR_PUSH(arena, *all) = (struct mr_time_item){
                *at, 0, number_widths[number - number_codes] - '0', is_padded && *at != 'e'};
        else if (strchr(other_codes, *at) != NULL)
            MR_PUSH(arena, *all)->code = *at;
        else
            return false;
    }
    return true;
}

struct format {
    mr_time_items items;
    const char *zone_name;
    struct mr_zone *zone;
};

/* The third argument, if there is one, is the query's zone. */
static void *compile(struct mr_call *call, size_t row, struct mr_arena *arena)
{
    struct format *format = MR_NEW(arena, struct format);
    if (!add_items(arena, &format->items, mr_text_argument(call, 1, row))) {
        mr_fail_in_row(
            call, row,
            "the format has an unknown code; the usual ones are %%Y %%m %%d %%H %%M %%S");
        return NULL;
    }
    format->zone_name =
        call->count > 2 ? mr_arena_copy(arena, mr_text_argument(call, 2, row)) : "UTC";
    return mr_zone_open(arena, format->zone_name, &format->zone, call->error) == 0 ? format : NULL;
}

static int64_t number_of_day(char code, int64_t days)
{
    int weekday = mr_weekday_of(days);
    switch (code) {
    case 'j':
        return mr_day_of_year(days) + 1;
    case 'u':
        return weekday + 1;
    case 'w':
        return (weekday + 1) % 7;
    case 'U':
        return (mr_day_of_year(days) + 7 - (weekday + 1) % 7) / 7;
    case 'W':
        return (mr_day_of_year(days) + 7 - weekday) / 7;
    default:
        return code == 'V' ? mr_iso_week_of(days).week : mr_iso_week_of(days).year;
    }
}

static int64_t number_of(char code, int64_t days, struct mr_civil_date date, int64_t time)
{
    switch (code) {
    case 'Y':
        return date.year;
    case 'y':
        return abs(date.year) % 100;
    case 'm':
        return date.month;
    case 'd':
    case 'e':
        return date.day;
    case 'H':
        return time / MR_MICROSECONDS_AN_HOUR;
    case 'I':
        return (time / MR_MICROSECONDS_AN_HOUR + 11) % 12 + 1;
    case 'M':
        return time / MR_MICROSECONDS_A_MINUTE % 60;
    case 'S':
        return time / SECOND % 60;
    case 'g':
        return time % SECOND / 1000;
    case 'f':
    case 'n':
        return time % SECOND * (code == 'n' ? 1000 : 1);
    default:
        return number_of_day(code, days);
    }
}

static void append_number(struct mr_buffer *into, int64_t number, int width)
{
    char digits[24], *end = digits + sizeof digits, *at = end;
    for (int64_t rest = llabs(number); rest > 0 || end - at < width; rest /= 10)
        *--at = (char)('0' + rest % 10);
    if (number < 0)
        *--at = '-';
    mr_buffer_append(into, mr_slice_between(at, end));
}

static void append_offset(struct mr_buffer *into, int32_t offset)
{
    mr_buffer_format(into, "%c%02d", offset < 0 ? '-' : '+', abs(offset) / 3600);
    if (offset % 3600 != 0)
        mr_buffer_format(into, ":%02d", abs(offset) / 60 % 60);
}

MR_ROW_KERNEL(print_time)
{
    const struct format *format = mr_prepared(call, row, 1 << 1, compile);
    if (format == NULL)
        return -1;
    int64_t clock = MR_ARGUMENT(call, 0, integers, row), days = mr_floor_divide(clock, DAY),
            time = mr_floor_remainder(clock, DAY);
    struct mr_civil_date date = mr_civil_date_of(days);
    MR_EACH(item, format->items) {
        char code = item->code;
        if (code == 0) {
            mr_buffer_append_byte(call->text, item->byte);
        } else if (item->width > 0) {
            append_number(call->text, number_of(code, days, date, time),
                          item->is_padded ? item->width : 1);
        } else if (code == 'z') {
            append_offset(call->text,
                          mr_zone_offset_at_clock(format->zone, mr_floor_divide(clock, SECOND)));
        } else if (code == 'Z' || code == 'p') {
            mr_buffer_append_text(call->text, code == 'p' ? (time < DAY / 2 ? "AM" : "PM")
                                              : mr_argument_type(call, 0).has_zone
                                                  ? format->zone_name
                                                  : "");
        } else {
            const char *name = (code | 0x20) == 'a' ? mr_weekday_names[mr_weekday_of(days)]
                                                    : mr_month_names[date.month - 1];
            mr_buffer_append(call->text, (struct mr_slice){name, code >= 'a' ? 3 : strlen(name)});
        }
    }
    return mr_give_made_text(call, row);
}

/* The variant asks for NULL in place of an error. */
MR_ROW_KERNEL(read_time)
{
    const struct format *format = mr_prepared(call, row, 1 << 1, compile);
    if (format == NULL)
        return -1;
    int64_t timestamp;
    bool has_offset;
    if (!mr_time_read(format->items, mr_text_argument(call, 0, row), &timestamp, &has_offset))
        return call->variant
                   ? mr_give_null(call, row)
                   : mr_fail_in_row(
                         call, row,
                         "the text is no time in this format (try_strptime would give NULL)");
    if (has_offset)
        timestamp += mr_zone_offset(format->zone, mr_floor_divide(timestamp, SECOND)) * SECOND;
    return mr_give_timestamp(call, row, timestamp);
}

static const struct mr_expression *with_zone(struct mr_expression_builder *builder,
                                             const struct mr_function *function,
                                             struct mr_type type, mr_expressions arguments,
                                             bool needs_zone, struct mr_span span)
{
    if (needs_zone && builder->time_zone != NULL)
        *MR_PUSH(builder->arena, arguments) =
            mr_text_constant(builder->arena, mr_slice_of(builder->time_zone));
    return mr_build_row(builder, function, type, arguments, span);
}

MR_EXPANSION(printing)
{
    return with_zone(builder, function, MR_TYPE(TEXT), arguments, arguments.items[0]->type.has_zone,
                     span);
}

MR_EXPANSION(format_first)
{
    return mr_build_call(builder, "strftime", MR_ARGUMENTS(arguments.items[1], arguments.items[0]),
                         span);
}

MR_EXPANSION(reading_one)
{
    const struct mr_expression *format = arguments.items[1];
    bool has_offset =
        mr_is_text_constant(format) && strcasestr(format->constant.text.data, "%z") != NULL;
    return with_zone(builder, function, has_offset ? MR_INSTANT_TYPE : MR_TYPE(TIMESTAMP),
                     arguments, true, span);
}

/* Each format of a constant list is tried in turn. */
MR_EXPANSION(reading_any)
{
    const struct mr_expression *list = arguments.items[1];
    const struct mr_expression *count = mr_build_call(builder, "length", MR_ARGUMENTS(list), span);
    int64_t formats = count->kind == MR_CONSTANT && !count->constant.is_null
                          ? (int64_t)count->constant.decimal.units
                          : 0;
    mr_expressions tries = {0};
    if (formats == 0)
        return mr_refuse(builder, NULL, span,
                         "the formats must be a constant list that is not empty");
    for (int64_t i = 1; i <= formats; i++) {
        const struct mr_expression *format = mr_build_call(
            builder, "[]", MR_ARGUMENTS(list, mr_integer_constant(builder->arena, i)), span);
        *MR_PUSH(builder->arena, tries) =
            mr_build_call(builder, i < formats ? "try_strptime" : function->names,
                          MR_ARGUMENTS(arguments.items[0], format), span);
    }
    return mr_build_form(builder, MR_COALESCE, tries, span);
}

static const struct mr_function functions[] = {
    {"strftime", "st:t", print_time, MR_CHECKS_OPERANDS, 0, "strftime(time, format)",
     "As text: %Y year, %m month, %d day, %H:%M:%S, %a and %b names, %V week, %-d without a zero.",
     printing},
    {"strftime", "ts:t", .expand = format_first},
    {"strptime", "tt:s", read_time, MR_CAN_FAIL | MR_IS_COSTLY, false, "strptime(text, format)",
     "The timestamp that a text spells in this format, or in one of a list.", reading_one},
    {"strptime", "tl:s", .expand = reading_any},
    {"try_strptime", "tt:s", read_time, MR_CHECKS_OPERANDS | MR_IS_COSTLY, true,
     "try_strptime(text, format)", "The same, or NULL if it spells none.", reading_one},
    {"try_strptime", "tl:s", .expand = reading_any},
};
MR_FUNCTION_GROUP(mr_time_formats, "Dates and times as text", functions);
