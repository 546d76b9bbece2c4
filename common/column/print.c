#include "common/column/print.h"

#include <math.h>
#include <stdlib.h>

#include "common/value/number_text.h"

enum { SHOWN_DIGITS = 6, SMALL_PLACES = 4 };

struct mr_decimal mr_quotient_shown(struct mr_decimal quotient)
{
    quotient = mr_quotient_settle(quotient);
    mr_uint128 magnitude = mr_decimal_magnitude(quotient);
    int zeros = 0; /* between the mark and the first digit */
    while (zeros < quotient.scale && magnitude < mr_power_of_ten(quotient.scale - zeros - 1))
        zeros++;
    return mr_decimal_round(quotient,
                            zeros >= SMALL_PLACES ? zeros + SHOWN_DIGITS : MR_QUOTIENT_PLACES);
}

void mr_print_decimal(struct mr_buffer *into, struct mr_decimal number)
{
    mr_number_print(into, number, 0);
}

void mr_print_double(struct mr_buffer *into, double number)
{
    if (!isfinite(number)) {
        mr_buffer_append_text(into, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
        return;
    }
    struct mr_decimal digits = mr_shortest_decimal(number);
    int places = 0; /* with one digit before the mark */
    while (mr_decimal_magnitude(digits) >= mr_powers_of_ten[places + 1])
        places++;
    int exponent = places - digits.scale;
    if (exponent < -4 || exponent >= 16) {
        mr_print_decimal(into, (struct mr_decimal){digits.units, places});
        mr_buffer_format(into, "e%+03d", exponent);
        return;
    }
    for (; digits.scale < 0; digits.scale++)
        digits.units *= 10;
    mr_print_decimal(into, digits);
}

MR_INLINE void put_pair(char *to, int64_t number)
{
    to[0] = (char)('0' + number / 10);
    to[1] = (char)('0' + number % 10);
}

/* Appends a mark and two digits. */
MR_INLINE void append_part(struct mr_buffer *into, char mark, int64_t number)
{
    char *to = mr_buffer_reserve(into, 3);
    to[0] = mark;
    put_pair(to + 1, number);
    into->size += 3;
}

void mr_print_date(struct mr_buffer *into, int64_t days)
{
    struct mr_civil_date date = mr_civil_date_of(days);
    if (date.year < 1 || date.year > 9999) {
        mr_buffer_format(into, "%04d-%02d-%02d%s", date.year < 1 ? 1 - date.year : date.year,
                         date.month, date.day, date.year < 1 ? " (BC)" : "");
        return;
    }
    char *to = mr_buffer_reserve(into, 4);
    put_pair(to, date.year / 100);
    put_pair(to + 2, date.year % 100);
    into->size += 4;
    append_part(into, '-', date.month);
    append_part(into, '-', date.day);
}

/* What follows the hours. */
static void print_minutes(struct mr_buffer *into, int64_t microseconds)
{
    append_part(into, ':', microseconds / MR_MICROSECONDS_A_MINUTE % 60);
    append_part(into, ':', microseconds / MR_MICROSECONDS_A_SECOND % 60);
    int64_t fraction = microseconds % MR_MICROSECONDS_A_SECOND;
    if (fraction != 0)
        mr_buffer_append_byte(into, '.');
    for (; fraction != 0; fraction = fraction % 100000 * 10)
        mr_buffer_append_byte(into, (char)('0' + fraction / 100000));
}

void mr_print_timestamp(struct mr_buffer *into, int64_t microseconds)
{
    int64_t time = mr_floor_remainder(microseconds, MR_MICROSECONDS_A_DAY);
    mr_print_date(into, mr_floor_divide(microseconds, MR_MICROSECONDS_A_DAY));
    append_part(into, ' ', time / MR_MICROSECONDS_AN_HOUR);
    print_minutes(into, time);
}

static void print_count(struct mr_buffer *into, int count, const char *unit)
{
    if (count != 0)
        mr_buffer_format(into, "%d %s%s ", count, unit, count == 1 || count == -1 ? "" : "s");
}

void mr_print_interval(struct mr_buffer *into, struct mr_interval interval)
{
    print_count(into, interval.months / 12, "year");
    print_count(into, interval.months % 12, "month");
    print_count(into, interval.days, "day");
    if (interval.microseconds == 0 && (interval.months != 0 || interval.days != 0)) {
        into->size--;
        return;
    }
    mr_buffer_format(into, "%s%02lld", interval.microseconds < 0 ? "-" : "",
                     llabs(interval.microseconds / MR_MICROSECONDS_AN_HOUR));
    print_minutes(into, llabs(interval.microseconds % MR_MICROSECONDS_AN_HOUR));
}

void mr_print_cell(struct mr_buffer *into, struct mr_type type, const struct mr_vector *vector,
                   size_t row)
{
    if (mr_is_null(vector, row))
        return;
    switch (type.kind) {
    case MR_TYPE_NULL:
        break;
    case MR_TYPE_BOOLEAN:
        mr_buffer_append_text(into, vector->booleans[row] ? "true" : "false");
        break;
    case MR_TYPE_NUMBER:
        mr_print_decimal(into, type.is_quotient ? mr_quotient_shown(mr_number_at(vector, row))
                                                : mr_number_at(vector, row));
        break;
    case MR_TYPE_DOUBLE:
        mr_print_double(into, vector->doubles[row]);
        break;
    case MR_TYPE_DATE:
        mr_print_date(into, vector->integers[row]);
        break;
    case MR_TYPE_TIMESTAMP:
        mr_print_timestamp(into, vector->integers[row]);
        break;
    case MR_TYPE_INTERVAL:
        mr_print_interval(into, vector->intervals[row]);
        break;
    default:
        mr_buffer_append(into, vector->texts[row]);
    }
}

void mr_print_scalar(struct mr_buffer *into, struct mr_type type, struct mr_scalar value)
{
    struct mr_vector vector = mr_scalar_vector(&value);
    mr_print_cell(into, type, &vector, 0);
}

void mr_print_json_string(struct mr_buffer *into, struct mr_slice text)
{
    static const char plain[] = "\"\\\b\f\n\r\t", escaped[] = "\"\\bfnrt";
    mr_buffer_append_byte(into, '"');
    size_t start = 0;
    for (size_t at = 0; at < text.size; at++) {
        unsigned char byte = (unsigned char)text.data[at];
        if (MR_LIKELY(byte >= ' ' && byte != '"' && byte != '\\'))
            continue;
        mr_buffer_append(into, mr_slice_between(text.data + start, text.data + at));
        start = at + 1;
        const char *known = memchr(plain, byte, sizeof plain - 1);
        if (known != NULL)
            mr_buffer_append(into, (struct mr_slice){(char[]){'\\', escaped[known - plain]}, 2});
        else
            mr_buffer_format(into, "\\u%04x", byte);
    }
    mr_buffer_append(into, mr_slice_from(text, start));
    mr_buffer_append_byte(into, '"');
}

void mr_print_json(struct mr_buffer *into, struct mr_type type, struct mr_scalar value)
{
    if (value.is_null || type.kind == MR_TYPE_NULL) {
        mr_buffer_append_text(into, "null");
    } else if (type.kind == MR_TYPE_TEXT) {
        mr_print_json_string(into, value.text);
    } else if ((type.kind >= MR_TYPE_DATE && type.kind <= MR_TYPE_INTERVAL) ||
               (type.kind == MR_TYPE_DOUBLE && !isfinite(value.real))) {
        mr_buffer_append_byte(into, '"');
        mr_print_scalar(into, type, value);
        mr_buffer_append_byte(into, '"');
    } else {
        mr_print_scalar(into, type, value);
    }
}
