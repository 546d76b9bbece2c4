#include "common/expression/functions/time_reading.h"

#include <ctype.h>
#include <strings.h>

#include "common/expression/functions/time.h"

/* What a text gave for each code. Names are kept under the codes of their numbers. */
struct reading {
    struct mr_slice rest;
    int values['z' + 1];
    bool has['z' + 1];
};

static void note(struct reading *reading, char code, int value)
{
    reading->values[(unsigned char)code] = value;
    reading->has[(unsigned char)code] = true;
}

/* Returns how many digits there were. */
static int take_digits(struct mr_slice *text, int most, int *number)
{
    int count = 0;
    for (*number = 0; count < most && text->size > 0 && mr_is_digit(text->data[0]); count++) {
        *number = *number * 10 + text->data[0] - '0';
        *text = mr_slice_from(*text, 1);
    }
    return count;
}

static bool read_number(struct reading *reading, const struct mr_time_item *item)
{
    int number, count = take_digits(&reading->rest, item->width, &number);
    if (strchr("fgn", item->code) != NULL)
        note(reading, 'f', (int)((uint64_t)number * mr_powers_of_ten[9 - count] / 1000));
    else if (item->code == 'y')
        note(reading, 'Y', number + (number >= 69 ? 1900 : 2000));
    else
        note(reading, (char)(item->code == 'e' ? 'd' : item->code), number);
    return count > 0;
}

/* `size` is how much of each name is written, or 0 for all. */
static bool read_name(struct reading *reading, char code, const char *const *names, int count,
                      size_t size)
{
    for (int i = 0; i < count; i++) {
        size_t wanted = size > 0 ? size : strlen(names[i]);
        if (reading->rest.size >= wanted &&
            strncasecmp(reading->rest.data, names[i], wanted) == 0) {
            reading->rest = mr_slice_from(reading->rest, wanted);
            note(reading, code, i + 1);
            return true;
        }
    }
    return false;
}

static bool read_offset(struct reading *reading)
{
    int hours = 0, minutes = 0;
    int sign = mr_slice_skip(&reading->rest, "+") ? 1 : -mr_slice_skip(&reading->rest, "-");
    if (sign == 0 ? !read_name(reading, 'z', (const char *[]){"UTC", "GMT", "Z"}, 3, 0)
                  : take_digits(&reading->rest, 2, &hours) != 2)
        return false;
    if (sign != 0) {
        mr_slice_skip(&reading->rest, ":");
        take_digits(&reading->rest, 2, &minutes);
    }
    note(reading, 'z', sign * (hours * 60 + minutes) * 60);
    return true;
}

static bool skip_spaces(struct mr_slice *text)
{
    size_t size = text->size;
    while (text->size > 0 && isspace((unsigned char)text->data[0]))
        *text = mr_slice_from(*text, 1);
    return text->size < size;
}

static bool read_item(struct reading *reading, const struct mr_time_item *item, bool follows_space)
{
    size_t size = item->code >= 'a' ? 3 : 0;
    if (item->code == 0)
        return item->byte == ' ' ? skip_spaces(&reading->rest) || follows_space
                                 : mr_slice_skip(&reading->rest, (char[]){item->byte, '\0'});
    if (item->width > 0)
        return read_number(reading, item);
    switch (item->code | 0x20) {
    case 'a':
        return read_name(reading, 'u', mr_weekday_names, 7, size);
    case 'p':
        return read_name(reading, 'p', (const char *[]){"AM", "PM"}, 2, 0);
    case 'z':
        return read_offset(reading);
    default:
        return read_name(reading, 'm', mr_month_names, 12, size);
    }
}

/* By a week and a day in it. Week 1 starts on the first Sunday or Monday, or holds January 4. */
static int64_t day_by_week(const struct reading *reading, int year)
{
    const int *values = reading->values;
    const bool *has = reading->has;
    int first_weekday = has['U'] ? 6 : 0;
    int weekday = has['u'] ? values['u'] - 1 : has['w'] ? (values['w'] + 6) % 7 : first_weekday;
    int64_t start =
        mr_days_of((struct mr_civil_date){has['G'] ? values['G'] : year, 1, has['V'] ? 4 : 7});
    start -= (mr_weekday_of(start) + 7 - first_weekday) % 7;
    return start +
           (values[has['V']   ? 'V'
                   : has['U'] ? 'U'
                              : 'W'] -
            1) *
               7 +
           (weekday + 7 - first_weekday) % 7;
}

static bool assemble(const struct reading *reading, int64_t *timestamp)
{
    const int *values = reading->values;
    const bool *has = reading->has;
    struct mr_civil_date date = {has['Y'] ? values['Y'] : 1900, has['m'] ? values['m'] : 1,
                                 has['d'] ? values['d'] : 1};
    int hour = has['I'] ? values['I'] : values['H'];
    if (date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > mr_days_in_month(date.year, date.month) ||
        hour > (has['I'] || has['p'] ? 12 : 23) || values['M'] > 59 || values['S'] > 59 ||
        (has['j'] && (values['j'] < 1 || values['j'] > 337 + mr_days_in_month(date.year, 2))) ||
        values['U'] + values['V'] + values['W'] > 53 || values['u'] > 7 || values['w'] > 6)
        return false;
    int64_t days = mr_days_of(date);
    if (!has['d'] && has['j'])
        days = mr_days_of((struct mr_civil_date){date.year, 1, 1}) + values['j'] - 1;
    else if (!has['d'] && (has['U'] || has['V'] || has['W']))
        days = day_by_week(reading, date.year);
    hour = has['p'] ? hour % 12 + (values['p'] - 1) * 12 : hour;
    *timestamp = (((days * 24 + hour) * 60 + values['M']) * 60 + values['S'] - values['z']) *
                     MR_MICROSECONDS_A_SECOND +
                 values['f'];
    return true;
}

bool mr_time_read(mr_time_items format, struct mr_slice text, int64_t *timestamp, bool *has_offset)
{
    struct reading reading = {text};
    skip_spaces(&reading.rest);
    MR_EACH(item, format)
        if (!read_item(&reading, item, item == format.items || item[-1].byte == ' '))
            return false;
    skip_spaces(&reading.rest);
    *has_offset = reading.has['z'];
    return reading.rest.size == 0 && assemble(&reading, timestamp);
}
