#include "common/value/moment.h"

#include <ctype.h>
#include <strings.h>

#include "common/value/calendar.h"

#define SECOND MR_MICROSECONDS_A_SECOND
#define MINUTE MR_MICROSECONDS_A_MINUTE
#define HOUR MR_MICROSECONDS_AN_HOUR
#define DAY MR_MICROSECONDS_A_DAY

enum half_day { WHOLE_DAY, MORNING, AFTERNOON };

/* Only names that mean one offset everywhere: CST, IST and BST do not. */
static const struct zone {
    const char *name;
    int32_t hours;
} zones[] = {
    {"Z", 0},    {"UTC", 0},   {"UT", 0},    {"GMT", 0},   {"WET", 0},   {"WEST", 1},  {"CET", 1},
    {"CEST", 2}, {"EET", 2},   {"EEST", 3},  {"MSK", 3},   {"HKT", 8},   {"SGT", 8},   {"JST", 9},
    {"KST", 9},  {"AEST", 10}, {"AEDT", 11}, {"NZST", 12}, {"NZDT", 13}, {"EST", -5},  {"EDT", -4},
    {"CDT", -5}, {"MST", -7},  {"MDT", -6},  {"PST", -8},  {"PDT", -7},  {"HST", -10},
};

static void skip_spaces(struct mr_slice *text)
{
    while (mr_slice_skip(text, " ") || mr_slice_skip(text, "\u202f") ||
           mr_slice_skip(text, "\u00a0"))
        continue;
}

static size_t count_digits(struct mr_slice text)
{
    size_t count = 0;
    while (count < text.size && mr_is_digit(text.data[count]))
        count++;
    return count;
}

/* One or two digits, or -1. */
static int take_field(struct mr_slice *text)
{
    size_t size = MR_MIN(count_digits(*text), 2);
    int value = size > 0 ? 0 : -1;
    for (size_t i = 0; i < size; i++)
        value = value * 10 + (text->data[i] - '0');
    *text = mr_slice_from(*text, size);
    return value;
}

static bool skip_word(struct mr_slice *text, const char *word)
{
    size_t size = strlen(word);
    if (text->size < size || strncasecmp(text->data, word, size) != 0 ||
        (text->size > size && isalpha((unsigned char)text->data[size])))
        return false;
    *text = mr_slice_from(*text, size);
    return true;
}

static enum half_day take_half_day(struct mr_slice *text)
{
    static const char *const words[][2] = {
        {"am", "pm"}, {"a.m.", "p.m."}, {"上午", "下午"}, {"凌晨", "晚上"}};
    skip_spaces(text);
    for (size_t i = 0; i < MR_COUNT(words) && text->size > 0 && !mr_is_digit(text->data[0]); i++)
        for (int half = 0; half < 2; half++)
            if (skip_word(text, words[i][half]))
                return half == 0 ? MORNING : AFTERNOON;
    return WHOLE_DAY;
}

/* Digits past the sixth are dropped. */
static void take_fraction(struct mr_slice *text, struct mr_moment *moment)
{
    if (text->size < 2 || !mr_slice_holds(mr_slice_of(".,:"), text->data[0]) ||
        !mr_is_digit(text->data[1]))
        return;
    *text = mr_slice_from(*text, 1);
    size_t size = count_digits(*text);
    int64_t unit = SECOND;
    for (size_t i = 0; i < size; i++)
        moment->microseconds += (unit /= 10) * (text->data[i] - '0');
    moment->precision = MR_TO_FRACTION;
    *text = mr_slice_from(*text, size);
}

/* What follows the hour, as in 8:30:05, 083005 or 8时30分5秒. */
static bool take_minutes(struct mr_slice *text, bool is_compact, struct mr_moment *moment)
{
    static const int64_t units[] = {MINUTE, SECOND};
    static const char *const chinese_units[] = {"分", "秒"};
    bool is_chinese = mr_slice_skip(text, "时") || mr_slice_skip(text, "点");
    for (size_t i = 0; i < MR_COUNT(units); i++) {
        if (is_chinese || is_compact ? count_digits(*text) == 0 : !mr_slice_skip(text, ":"))
            break;
        int value = take_field(text);
        if (value < 0 || value > 59 + (units[i] == SECOND))
            return false;
        moment->microseconds += MR_MIN(value, 59) * units[i]; /* a leap second is the one before */
        moment->precision++;
        mr_slice_skip(text, chinese_units[i]);
    }
    if (moment->precision == MR_TO_SECOND)
        take_fraction(text, moment);
    return true;
}

static bool take_clock(struct mr_slice *text, struct mr_moment *moment)
{
    enum half_day half = take_half_day(text);
    skip_spaces(text);
    size_t digits = count_digits(*text);
    int hour = take_field(text);
    const char *after_hour = text->data;
    moment->precision = MR_TO_HOUR;
    if (hour < 0 || (digits > 2 && digits != 6) || !take_minutes(text, digits == 6, moment))
        return false;
    bool is_bare_number = text->data == after_hour;
    half = half != WHOLE_DAY ? half : take_half_day(text);
    if (half != WHOLE_DAY && hour <= 12)
        hour = hour % 12 + (half == AFTERNOON ? 12 : 0);
    moment->microseconds += hour * HOUR;
    return moment->microseconds <= DAY && (!is_bare_number || half != WHOLE_DAY);
}

static bool take_offset(struct mr_slice *text, struct mr_moment *moment)
{
    skip_spaces(text);
    int sign = mr_slice_skip(text, "-") ? -1 : mr_slice_skip(text, "+");
    if (sign == 0)
        return true;
    int hours = take_field(text);
    int minutes = mr_slice_skip(text, ":") || count_digits(*text) > 0 ? take_field(text) : 0;
    moment->has_offset = true;
    moment->offset = sign * (hours * 60 + minutes) * 60;
    return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

static void take_zone_name(struct mr_slice *text, struct mr_moment *moment)
{
    skip_spaces(text);
    struct mr_slice name = {text->data, 0};
    while (name.size < text->size && isupper((unsigned char)name.data[name.size]))
        name.size++;
    if (name.size == 0 || name.size > strlen("AEDT"))
        return;
    *text = mr_slice_from(*text, name.size);
    for (size_t i = 0; i < MR_COUNT(zones) && !moment->has_offset; i++) {
        moment->has_offset = mr_slice_equal(name, mr_slice_of(zones[i].name));
        moment->offset = moment->has_offset ? zones[i].hours * 3600 : 0;
    }
}

/* An offset overrules a name on either side of it: GMT+8, +0800 CST. */
static bool is_zone_or_nothing(struct mr_slice text, struct mr_moment *moment)
{
    if (text.size == 0)
        return true;
    take_zone_name(&text, moment);
    if (!take_offset(&text, moment))
        return false;
    take_zone_name(&text, moment);
    moment->has_unknown_zone = !moment->has_offset;
    return text.size == 0;
}

static struct mr_moment with_clock(struct mr_moment moment, int64_t clock)
{
    struct mr_civil_date date = mr_civil_date_of(mr_floor_divide(clock, DAY));
    moment.date = (uint32_t)(date.year * 10000 + date.month * 100 + date.day);
    moment.microseconds = mr_floor_remainder(clock, DAY);
    return moment;
}

enum mr_date_status mr_moment_parse(struct mr_slice text, enum mr_date_order order,
                                    struct mr_moment *moment)
{
    *moment = (struct mr_moment){.precision = MR_TO_DAY};
    text = mr_slice_trim(text);
    enum mr_date_status status = mr_date_take(&text, order, &moment->date);
    if (status == MR_DATE_MALFORMED)
        return status;
    while (text.size > 0 && mr_slice_holds(mr_slice_of(" ,T:"), text.data[0]))
        text = mr_slice_from(text, 1);
    if (text.size == 0)
        return status;
    mr_slice_skip(&text, "at ");
    if (!take_clock(&text, moment) || !is_zone_or_nothing(text, moment))
        return MR_DATE_MALFORMED;
    if (moment->microseconds == DAY && status == MR_DATE_OK) /* 24:00 */
        *moment = with_clock(*moment, mr_moment_clock(moment));
    return status;
}

enum mr_date_status mr_period_parse(struct mr_slice text, enum mr_date_order order,
                                    struct mr_moment *moment)
{
    enum mr_date_status status = mr_moment_parse(text, order, moment);
    if (status != MR_DATE_MALFORMED)
        return status;
    *moment = (struct mr_moment){.precision = MR_TO_MONTH};
    text = mr_slice_trim(text);
    if (mr_month_parse(text, &moment->date))
        return MR_DATE_OK;
    if (count_digits(text) != strlen("yyyy"))
        return MR_DATE_MALFORMED;
    int century = take_field(&text), year = century * 100 + take_field(&text);
    *moment = (struct mr_moment){(uint32_t)year * 10000 + 101, .precision = MR_TO_YEAR};
    mr_slice_skip(&text, "年");
    return text.size == 0 && year > 0 ? MR_DATE_OK : MR_DATE_MALFORMED;
}

bool mr_time_parse(struct mr_slice text, struct mr_moment *moment)
{
    *moment = (struct mr_moment){0};
    return count_digits(text) <= 2 && take_clock(&text, moment) && text.size == 0;
}

int32_t mr_moment_days(const struct mr_moment *moment)
{
    int date = (int)moment->date;
    return (int32_t)mr_days_of((struct mr_civil_date){date / 10000, date / 100 % 100, date % 100});
}

int64_t mr_moment_clock(const struct mr_moment *moment)
{
    return mr_moment_days(moment) * DAY + moment->microseconds;
}

struct mr_moment mr_moment_shift(struct mr_moment moment, int32_t offset)
{
    int64_t clock = mr_moment_clock(&moment) + (offset - moment.offset) * SECOND;
    moment.offset = offset;
    return with_clock(moment, clock);
}

/* A number that orders moments which are cut to the same precision. */
static int64_t rank(const struct mr_moment *moment, enum mr_precision precision)
{
    static const int64_t units[] = {
        [MR_TO_YEAR] = 10000,    [MR_TO_MONTH] = 100,     [MR_TO_DAY] = DAY,   [MR_TO_HOUR] = HOUR,
        [MR_TO_MINUTE] = MINUTE, [MR_TO_SECOND] = SECOND, [MR_TO_FRACTION] = 1};
    if (precision < MR_TO_DAY)
        return moment->date / units[precision];
    return mr_moment_days(moment) * (DAY / units[precision]) +
           moment->microseconds / units[precision];
}

int mr_moment_compare(const struct mr_moment *a, const struct mr_moment *b)
{
    enum mr_precision precision = MR_MIN(a->precision, b->precision);
    int64_t first = rank(a, precision), second = rank(b, precision);
    return (first > second) - (first < second);
}
