#include "common/format/xlsx/number_format.h"

#include <math.h>
#include <stdlib.h>

#include "common/column/print.h"
#include "common/text/utf8.h"

enum { DAYS_MAX = 2958466, FALSE_LEAP_DAY = 60, DURATION_DAYS_MAX = 10000, PADDED_DIGITS_MAX = 40 };

static bool is_between(uint64_t id, uint64_t first, uint64_t last)
{
    return id >= first && id <= last;
}

/* From 27 on they depend on the language; these are the Chinese and Japanese ones. */
struct mr_number_format mr_number_format_built_in(uint64_t id)
{
    bool is_time = is_between(id, 18, 21) || is_between(id, 32, 33) || is_between(id, 45, 47);
    bool is_date = is_between(id, 14, 22) || is_between(id, 27, 36) || is_between(id, 50, 58);
    return (struct mr_number_format){is_date && !is_time, is_time || id == 22, id == 46};
}

/* Past one mark of a code, with what it quotes or brackets. [h] counts hours, so it is kept. */
static const char *after_mark(const char *code)
{
    if (*code == '"' || (*code == '[' && code[1 + strspn(code + 1, "hHmMsS")] != ']')) {
        const char *end = strchr(code + 1, *code == '"' ? '"' : ']');
        return end != NULL ? end + 1 : code + strlen(code);
    }
    return code + 1 + (strchr("\\_*", *code) != NULL && code[1] != '\0');
}

struct mr_number_format mr_number_format_of_code(const char *code)
{
    struct mr_number_format format = {0};
    size_t zeros = strspn(code, "0");
    bool has_month_or_minute = false;
    if (code[zeros] == '\0' && zeros <= PADDED_DIGITS_MAX)
        format.padded_digits = (uint8_t)zeros;
    for (; *code != '\0' && *code != ';'; code = after_mark(code)) {
        char letter = mr_ascii_lower(*code);
        format.shows_date |= letter == 'y' || letter == 'd';
        format.shows_time |= letter == 'h' || letter == 's';
        format.is_duration |= letter == ']';
        has_month_or_minute |= letter == 'm';
    }
    format.shows_date |= has_month_or_minute && !format.shows_time;
    return format;
}

/* A double of days is right to about a microsecond, so the time is rounded to milliseconds. */
static void print_moment(struct mr_buffer *into, struct mr_number_format format,
                         bool counts_from_1904, double days)
{
    int64_t time = llround(days * (double)(MR_MICROSECONDS_A_DAY / 1000)) * 1000;
    /* A format such as h:mm may hide a date, which no sum of hours comes near. */
    if (!format.shows_date && (format.is_duration || days < DURATION_DAYS_MAX)) {
        mr_print_interval(into, (struct mr_interval){.microseconds = time});
        return;
    }
    int64_t epoch = counts_from_1904 ? MR_XLSX_DAYS_FROM_1904
                                     : MR_XLSX_DAYS_FROM_1900 - (days > 0 && days < FALSE_LEAP_DAY);
    time -= epoch * MR_MICROSECONDS_A_DAY;
    if (format.shows_time || time % MR_MICROSECONDS_A_DAY != 0)
        mr_print_timestamp(into, time);
    else
        mr_print_date(into, time / MR_MICROSECONDS_A_DAY);
}

/* Programs other than spreadsheets write long ids with all their digits, and those stay. */
bool mr_number_format_print(struct mr_buffer *into, struct mr_number_format format,
                            bool counts_from_1904, const char *stored)
{
    bool is_moment = format.shows_date || format.shows_time;
    size_t size = strlen(stored);
    if (!is_moment && mr_has_only_digits(stored + (stored[0] == '-'))) {
        for (size_t digits = size; digits < format.padded_digits && stored[0] != '-'; digits++)
            mr_buffer_append_byte(into, '0');
        mr_buffer_append_text(into, stored);
        return true;
    }
    char *end;
    double number = strtod(stored, &end);
    if (end != stored + size || !isfinite(number))
        return false;
    if (is_moment && fabs(number) < DAYS_MAX)
        print_moment(into, format, counts_from_1904, number);
    else if (size <= MR_XLSX_DIGITS)
        mr_buffer_append_text(into, stored);
    else
        mr_buffer_format(into, "%.*g", MR_XLSX_DIGITS, number);
    return true;
}
