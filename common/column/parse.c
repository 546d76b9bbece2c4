#include "common/column/parse.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { EXPONENT_MAX = 9999, DOUBLE_SIZE_MAX = 400 };

static const struct {
    const char *names;
    struct mr_interval size;
} units[MR_TIME_UNITS] = {
    {"microsecond,microseconds,us,usec,usecs,usecond,useconds", {0, 0, 1}},
    {"millisecond,milliseconds,ms,msec,msecs,msecond,mseconds", {0, 0, 1000}},
    {"second,seconds,s,sec,secs", {0, 0, MR_MICROSECONDS_A_SECOND}},
    {"minute,minutes,m,min,mins", {0, 0, MR_MICROSECONDS_A_MINUTE}},
    {"hour,hours,h,hr,hrs", {0, 0, MR_MICROSECONDS_AN_HOUR}},
    {"day,days,d,dayofmonth", {0, 1}},
    {"week,weeks,w,weekofyear", {0, 7}},
    {"month,months,mon,mons", {1}},
    {"quarter,quarters", {3}},
    {"year,years,y,yr,yrs", {12}},
    {"decade,decades,dec,decs", {120}},
    {"century,centuries,c,cent", {1200}},
    {"millennium,millennia,millenniums,millenium,mil,mils", {12000}},
};

bool mr_is_among(struct mr_slice word, const char *names)
{
    for (;;) {
        size_t size = strcspn(names, ",");
        if (size == word.size && strncasecmp(names, word.data, size) == 0)
            return true;
        if (names[size] == '\0')
            return false;
        names += size + 1;
    }
}

enum mr_time_unit mr_time_unit_named(struct mr_slice name)
{
    enum mr_time_unit unit = MR_MICROSECONDS;
    while (unit < MR_TIME_UNITS && !mr_is_among(name, units[unit].names))
        unit++;
    return unit;
}

const char *mr_time_unit_name(struct mr_arena *arena, enum mr_time_unit unit)
{
    return mr_arena_copy(arena,
                         (struct mr_slice){units[unit].names, strcspn(units[unit].names, ",")});
}

struct mr_interval mr_time_unit_size(enum mr_time_unit unit)
{
    return units[unit].size;
}

bool mr_interval_add_times(struct mr_interval *sum, struct mr_interval size,
                           struct mr_decimal count)
{
    count = mr_decimal_normalize(mr_decimal_round(count, 12));
    if (count.units != (int64_t)count.units)
        return false;
    mr_int128 one = mr_powers_of_ten[count.scale];
    mr_int128 months = count.units * size.months;
    mr_int128 days = count.units * size.days + months % one * 30;
    mr_int128 rest = count.units * size.microseconds + days % one * MR_MICROSECONDS_A_DAY;
    rest = mr_decimal_round((struct mr_decimal){rest, count.scale}, 0).units;
    return !__builtin_add_overflow(sum->months, months / one, &sum->months) &&
           !__builtin_add_overflow(sum->days, days / one, &sum->days) &&
           !__builtin_add_overflow(sum->microseconds, rest, &sum->microseconds);
}

static bool is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static void skip_spaces(struct mr_slice *text)
{
    while (text->size > 0 && is_space(text->data[0]))
        *text = mr_slice_from(*text, 1);
}

static bool skip(struct mr_slice *text, char byte)
{
    if (text->size == 0 || text->data[0] != byte)
        return false;
    *text = mr_slice_from(*text, 1);
    return true;
}

static int take_sign(struct mr_slice *text)
{
    return skip(text, '+') || !skip(text, '-') ? 1 : -1;
}

/* Of 1 to `most` digits. */
static bool take_integer(struct mr_slice *text, size_t most, int *number)
{
    size_t size = 0;
    for (*number = 0; size < MR_MIN(text->size, most) && mr_is_digit(text->data[size]); size++)
        *number = *number * 10 + (text->data[size] - '0');
    *text = mr_slice_from(*text, size);
    return size > 0;
}

static struct mr_slice take_word(struct mr_slice *text)
{
    struct mr_slice word = {text->data, 0};
    while (word.size < text->size && (word.data[word.size] | 0x20) >= 'a' &&
           (word.data[word.size] | 0x20) <= 'z')
        word.size++;
    *text = mr_slice_from(*text, word.size);
    return word;
}

/* Digits with perhaps a mark. The scale may come out as any number. */
static bool take_digits(struct mr_slice *text, struct mr_decimal *number)
{
    const mr_int128 full = (mr_int128)mr_power_of_ten(MR_DECIMAL_DIGITS_MAX - 1);
    bool has_digits = false, has_mark = false;
    int first_dropped = -1;
    *number = (struct mr_decimal){0};
    for (; text->size > 0 && abs(number->scale) < EXPONENT_MAX; *text = mr_slice_from(*text, 1)) {
        char byte = text->data[0];
        if (byte == '.' && !has_mark) {
            has_mark = true;
        } else if (mr_is_digit(byte) && number->units < full) {
            number->units = number->units * 10 + (byte - '0');
            number->scale += has_mark;
            has_digits = true;
        } else if (mr_is_digit(byte)) {
            first_dropped = first_dropped < 0 ? byte - '0' : first_dropped;
            number->scale -= !has_mark;
        } else if (byte != '_' || text->size < 2 || !mr_is_digit(text->data[1]) || !has_digits) {
            break;
        }
    }
    number->units += first_dropped >= 5 && number->units < full * 10 - 1;
    return has_digits;
}

static bool parse_number(struct mr_slice text, struct mr_decimal *number)
{
    int sign = take_sign(&text), exponent = 0;
    if (!take_digits(&text, number))
        return false;
    if (skip(&text, 'e') || skip(&text, 'E')) {
        int direction = take_sign(&text);
        if (!take_integer(&text, 4, &exponent))
            return false;
        number->scale -= direction * exponent;
    }
    number->units *= sign;
    if (number->units == 0 || number->scale > 2 * MR_DECIMAL_PLACES_MAX)
        *number = (struct mr_decimal){0};
    *number = mr_decimal_round(*number, MR_DECIMAL_PLACES_MAX);
    if (text.size > 0 || number->scale >= 0)
        return text.size == 0;
    return -number->scale < MR_DECIMAL_DIGITS_MAX &&
           mr_decimal_multiply((struct mr_decimal){number->units, 0},
                               (struct mr_decimal){(mr_int128)mr_power_of_ten(-number->scale), 0},
                               number);
}

static bool parse_double(struct mr_slice text, double *real)
{
    char copy[DOUBLE_SIZE_MAX + 1], *end;
    if (text.size == 0 || text.size > DOUBLE_SIZE_MAX)
        return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    errno = 0;
    *real = strtod(copy, &end);
    return end == copy + text.size && strpbrk(copy, "xX(") == NULL &&
           !(errno == ERANGE && isinf(*real));
}

static bool take_date(struct mr_slice *text, int64_t *days)
{
    struct mr_civil_date date;
    size_t size = text->size;
    if (!take_integer(text, 6, &date.year) || size - text->size < 2 || text->size == 0)
        return false;
    char mark = text->data[0];
    if ((mark != '-' && mark != '/' && mark != ' ') || !skip(text, mark) ||
        !take_integer(text, 2, &date.month) || !skip(text, mark) ||
        !take_integer(text, 2, &date.day))
        return false;
    if (mr_slice_skip(text, " (BC)"))
        date.year = 1 - date.year;
    *days = mr_days_of(date);
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= mr_days_in_month(date.year, date.month) && llabs(*days) < MR_DAYS_MAX;
}

/* What follows the hours: minutes, and perhaps seconds with a fraction. */
static bool take_minutes(struct mr_slice *text, int64_t *microseconds)
{
    int minutes, seconds = 0, digit;
    if (!skip(text, ':') || !take_integer(text, 2, &minutes) ||
        (skip(text, ':') && !take_integer(text, 2, &seconds)))
        return false;
    *microseconds = minutes * MR_MICROSECONDS_A_MINUTE + seconds * MR_MICROSECONDS_A_SECOND;
    if (skip(text, '.'))
        for (int64_t unit = 100000; take_integer(text, 1, &digit); unit /= 10)
            *microseconds += digit * unit;
    return minutes < 60 && seconds < 60;
}

static bool parse_offset(struct mr_slice text, int64_t *offset)
{
    skip_spaces(&text);
    if (text.size == 0 || mr_is_among(text, "z,utc,gmt"))
        return true;
    int sign = skip(&text, '+') ? 1 : -skip(&text, '-'), hours, minutes = 0;
    if (sign == 0 || !take_integer(&text, 2, &hours))
        return false;
    skip(&text, ':');
    take_integer(&text, 2, &minutes);
    *offset = sign * (hours * MR_MICROSECONDS_AN_HOUR + minutes * MR_MICROSECONDS_A_MINUTE);
    return text.size == 0;
}

static bool parse_moment(struct mr_slice text, int64_t *days, int64_t *time, bool *has_offset)
{
    int hours;
    int64_t offset = 0;
    *time = 0;
    *has_offset = false;
    if (!take_date(&text, days))
        return false;
    if (text.size == 0)
        return true;
    if (!skip(&text, 'T') && !skip(&text, ' '))
        return false;
    skip_spaces(&text);
    if (!take_integer(&text, 2, &hours) || !take_minutes(&text, time))
        return false;
    *time += hours * MR_MICROSECONDS_AN_HOUR;
    if (*time > MR_MICROSECONDS_A_DAY || !parse_offset(text, &offset))
        return false;
    *time -= offset;
    *has_offset = text.size > 0;
    return true;
}

/* `3 days` or `01:30:00`. A number alone is seconds. */
static bool take_interval_term(struct mr_slice *text, struct mr_interval *sum)
{
    int sign = take_sign(text);
    struct mr_decimal count;
    int64_t rest = 0;
    if (!take_digits(text, &count) || count.scale < 0 || count.scale > MR_DECIMAL_PLACES_MAX)
        return false;
    count.units *= sign;
    enum mr_time_unit unit = MR_HOURS;
    if (text->size > 0 && text->data[0] == ':') {
        if (!take_minutes(text, &rest))
            return false;
    } else {
        skip_spaces(text);
        unit = text->size == 0 ? MR_SECONDS : mr_time_unit_named(take_word(text));
    }
    return unit != MR_TIME_UNITS && mr_interval_add_times(sum, units[unit].size, count) &&
           !__builtin_add_overflow(sum->microseconds, sign * rest, &sum->microseconds);
}

static bool parse_interval(struct mr_slice text, struct mr_interval *interval)
{
    struct mr_interval sum = {0};
    skip(&text, '@');
    skip_spaces(&text);
    do {
        if (!take_interval_term(&text, &sum))
            return false;
        skip_spaces(&text);
    } while (text.size > 0 && !mr_is_among(text, "ago"));
    *interval = (struct mr_interval){0};
    return mr_interval_add_times(interval, sum, (struct mr_decimal){text.size > 0 ? -1 : 1, 0});
}

static struct mr_slice trim(struct mr_slice text)
{
    skip_spaces(&text);
    while (text.size > 0 && is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

bool mr_parse_timestamp(struct mr_slice text, int64_t *timestamp, bool *has_offset)
{
    int64_t days, time;
    if (!parse_moment(trim(text), &days, &time, has_offset))
        return false;
    *timestamp = days * MR_MICROSECONDS_A_DAY + time;
    return true;
}

bool mr_parse_scalar(struct mr_type type, struct mr_slice text, struct mr_scalar *value)
{
    int64_t time;
    bool has_offset;
    *value = (struct mr_scalar){mr_null_scalar(type).form, .text = text};
    if (type.kind == MR_TYPE_TEXT)
        return true;
    text = trim(text);
    switch (type.kind) {
    case MR_TYPE_BOOLEAN:
        value->boolean = mr_is_among(text, "true,t,yes,y,1");
        return value->boolean || mr_is_among(text, "false,f,no,n,0");
    case MR_TYPE_NUMBER:
        return parse_number(text, &value->decimal);
    case MR_TYPE_DOUBLE:
        return parse_double(text, &value->real);
    case MR_TYPE_DATE:
        return parse_moment(text, &value->integer, &time, &has_offset);
    case MR_TYPE_TIMESTAMP:
        return mr_parse_timestamp(text, &value->integer, &has_offset);
    case MR_TYPE_INTERVAL:
        return parse_interval(text, &value->interval);
    default:
        return false;
    }
}
