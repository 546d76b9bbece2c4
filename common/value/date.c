#include "common/value/date.h"

#include <ctype.h>
#include <strings.h>

#include "common/value/calendar.h"
#include "common/value/moment.h"

/* One of a date's three parts: a number of so many digits, or a month's name. */
struct part {
    uint32_t value;
    size_t digits; /* 0 for a name */
    char follower; /* the byte after it */
};

static const char *const month_names[] = {"January",   "February", "March",    "April",
                                          "May",       "June",     "July",     "August",
                                          "September", "October",  "November", "December"};
static const char *const weekday_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                            "Friday", "Saturday", "Sunday"};

static void skip_bytes(struct mr_slice *text, const char *set)
{
    while (text->size > 0 && text->data[0] != '\0' && strchr(set, text->data[0]) != NULL)
        *text = mr_slice_from(*text, 1);
}

/* Takes a name, or three letters or more of it. Returns its number from 1, or 0. */
static uint32_t take_name(struct mr_slice *text, const char *const *names, size_t count)
{
    size_t size = 0;
    while (size < text->size && isalpha((unsigned char)text->data[size]))
        size++;
    for (size_t i = 0; size >= 3 && i < count; i++) {
        if ((names[i][0] | 0x20) == (text->data[0] | 0x20) &&
            strncasecmp(names[i], text->data, size) == 0) {
            *text = mr_slice_from(*text, size);
            return (uint32_t)i + 1;
        }
    }
    return 0;
}

static bool take_part(struct mr_slice *text, struct part *part)
{
    enum { LONGEST = 8 };
    *part = (struct part){0};
    while (text->size > 0 && mr_is_digit(text->data[0]) && part->digits++ < LONGEST) {
        part->value = part->value * 10 + (uint32_t)(text->data[0] - '0');
        *text = mr_slice_from(*text, 1);
    }
    if (part->digits == 0)
        part->value = take_name(text, month_names, MR_COUNT(month_names));
    if (text->size > 0)
        part->follower = text->data[0];
    if (part->digits > 0 && isalpha((unsigned char)part->follower))
        (void)(mr_slice_skip(text, "st") || mr_slice_skip(text, "nd") ||
               mr_slice_skip(text, "rd") || mr_slice_skip(text, "th"));
    return part->value > 0 || part->digits == 2; /* 00 is a year */
}

static bool take_parts(struct mr_slice *text, struct part parts[3])
{
    static const char *const chinese_units[] = {"年", "月"};
    if (!take_part(text, &parts[0]))
        return false;
    if (parts[0].digits == 8) {
        uint32_t date = parts[0].value;
        parts[0] = (struct part){date / 10000, 4};
        parts[1] = (struct part){date / 100 % 100, 2};
        parts[2] = (struct part){date % 100, 2};
        return true;
    }
    for (int i = 1; i < 3; i++) {
        mr_slice_skip(text, chinese_units[i - 1]);
        skip_bytes(text, " -/.,");
        if (!take_part(text, &parts[i]))
            return false;
    }
    (void)(mr_slice_skip(text, "日") || mr_slice_skip(text, "号"));
    return true;
}

static enum mr_date_status assemble(struct part year, struct part month, struct part day,
                                    uint32_t *date)
{
    if (year.digits != 4 || year.value < 1 || month.digits > 2 || day.digits < 1 ||
        day.digits > 2 || month.value < 1 || month.value > 12)
        return MR_DATE_MALFORMED;
    if (day.value < 1 || (int)day.value > mr_days_in_month((int)year.value, (int)month.value))
        return MR_DATE_MALFORMED;
    *date = year.value * 10000 + month.value * 100 + day.value;
    return MR_DATE_OK;
}

/* For a date that ends with its year. */
static enum mr_date_order order_of(const struct part parts[3], enum mr_date_order chosen)
{
    if (parts[0].digits == 0)
        return MR_MONTH_FIRST;
    if (parts[1].digits == 0 ||
        (chosen == MR_DATE_ORDER_UNSET && parts[0].follower == '.' && parts[2].digits == 4))
        return MR_DAY_FIRST;
    return chosen;
}

/* As in POSIX, 69 is 1969 and 68 is 2068. With points, 1.2.23 is more likely a version. */
static void widen_year(struct part parts[3])
{
    bool is_like_version =
        parts[0].follower == '.' && (parts[0].digits == 1 || parts[1].digits == 1);
    if (parts[2].digits == 2 && !is_like_version && parts[0].follower != ',' &&
        (parts[0].follower != ' ' || parts[0].digits == 0 || parts[1].digits == 0))
        parts[2] = (struct part){parts[2].value + (parts[2].value < 69 ? 2000 : 1900), 4};
}

enum mr_date_status mr_date_take(struct mr_slice *text, enum mr_date_order order, uint32_t *date)
{
    struct part parts[3];
    if (take_name(text, weekday_names, MR_COUNT(weekday_names)) != 0)
        skip_bytes(text, " ,.");
    if (!take_parts(text, parts))
        return MR_DATE_MALFORMED;
    if (parts[0].digits == 4)
        return assemble(parts[0], parts[1], parts[2], date);
    if (parts[0].follower == "年"[0] && parts[0].digits == 2) {
        parts[0] = (struct part){2000 + parts[0].value, 4};
        return assemble(parts[0], parts[1], parts[2], date);
    }
    order = order_of(parts, order);
    widen_year(parts);
    enum mr_date_status day_first = assemble(parts[2], parts[1], parts[0], date);
    if (order == MR_DAY_FIRST)
        return day_first;
    enum mr_date_status month_first = assemble(parts[2], parts[0], parts[1], date);
    if (order == MR_MONTH_FIRST)
        return month_first;
    /* Even 25/12/2023 is refused: its neighbours in the file will be ambiguous. */
    bool could_be_a_date = day_first == MR_DATE_OK || month_first == MR_DATE_OK;
    return could_be_a_date ? MR_DATE_NEEDS_ORDER : MR_DATE_MALFORMED;
}

enum mr_date_status mr_date_parse(struct mr_slice text, enum mr_date_order order, uint32_t *date)
{
    struct mr_moment moment;
    enum mr_date_status status = mr_moment_parse(text, order, &moment);
    *date = moment.date;
    return status;
}

bool mr_month_parse(struct mr_slice text, uint32_t *date)
{
    struct part first, second;
    if (!take_part(&text, &first) || (first.follower == '.' && first.digits > 0))
        return false; /* 2023.10 is a number */
    if (first.digits == 6 && text.size == 0) {
        second = (struct part){first.value % 100, 2};
        first = (struct part){first.value / 100, 4};
    } else {
        mr_slice_skip(&text, "年");
        skip_bytes(&text, " -/.,");
        if (!take_part(&text, &second))
            return false;
        mr_slice_skip(&text, "月");
    }
    bool is_year_first = first.digits == 4;
    return text.size == 0 &&
           assemble(is_year_first ? first : second, is_year_first ? second : first,
                    (struct part){1, 1}, date) == MR_DATE_OK;
}

uint32_t mr_date_truncate(uint32_t date, enum mr_date_unit unit)
{
    return unit == MR_YEAR ? date / 10000 : unit == MR_MONTH ? date / 100 : date;
}

void mr_date_print(struct mr_buffer *into, uint32_t truncated, enum mr_date_unit unit)
{
    size_t size = strlen(unit == MR_YEAR ? "yyyy" : unit == MR_MONTH ? "yyyy-mm" : "yyyy-mm-dd");
    char *to = mr_buffer_reserve(into, size);
    for (size_t at = size; at-- > 0;) {
        if (at == 4 || at == 7) {
            to[at] = '-';
        } else {
            to[at] = (char)('0' + truncated % 10);
            truncated /= 10;
        }
    }
    into->size += size;
}
