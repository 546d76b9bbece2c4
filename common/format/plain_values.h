/* Numbers and times as programs write them, read from padded text without a loop. Each function
 * returns false for any other spelling, which the rules for cells then judge. Where one returns
 * true, those rules would have given the same. */
#pragma once

#include "common/value/calendar.h"
#include "common/value/number_text.h"

/* Of 9 to 16 bytes: the last eight, and those before them. */
MR_INLINE bool mr_plain_long_number(struct mr_slice text, char mark, struct mr_decimal *number)
{
    struct mr_slice head = {text.data, text.size - 8}, tail = mr_slice_from(text, head.size);
    struct mr_decimal high, low;
    if (!mr_number_parse_short(head, mark, &high) || !mr_number_parse_short(tail, mark, &low))
        return false;
    bool is_high_marked = high.scale > 0 || tail.data[-1] == mark;
    bool is_low_marked = low.scale > 0 || tail.data[7] == mark;
    *number = (struct mr_decimal){(int64_t)high.units * (is_low_marked ? 10000000 : 100000000) +
                                      (int64_t)low.units,
                                  is_high_marked ? high.scale + 8 : low.scale};
    return !(is_high_marked && is_low_marked);
}

/* Perhaps a minus, then up to 16 digits and marks, with no needless zero in front. */
MR_INLINE bool mr_plain_number(struct mr_slice text, char mark, int64_t *units, int *scale)
{
    bool is_negative = text.size > 0 && text.data[0] == '-';
    struct mr_slice digits = mr_slice_from(text, is_negative);
    struct mr_decimal number;
    if (MR_LIKELY(digits.size <= 8)
            ? !mr_number_parse_short(digits, mark, &number)
            : digits.size > 16 || !mr_plain_long_number(digits, mark, &number))
        return false;
    *units = is_negative ? -(int64_t)number.units : (int64_t)number.units;
    *scale = number.scale;
    return !((digits.data[0] == '0') & (digits.size > 1) & (digits.data[1] != mark));
}

/* Checks eight bytes against a model, which has 0 for any digit. In `*pairs`, each byte is the
 * number that the digit there makes with the next one. */
MR_INLINE bool mr_plain_pairs(const char *text, const char model[8], uint64_t digits,
                              uint64_t *pairs)
{
    uint64_t word = le64toh(mr_load64(text) ^ mr_load64(model));
    *pairs = word * 10 + (word >> 8);
    return (((word + MR_EACH_BYTE(0x80 - 10)) | word) & MR_EACH_BYTE(0x80)) == 0 &&
           (word & ~digits) == 0;
}

/* The first ten bytes, as in 2023-05-12. The leap day is left to the rules. */
MR_INLINE bool mr_plain_day(const char *text, int64_t *days)
{
    static const uint8_t month_days[16] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    static const uint16_t days_since_march[16] = {0,   306, 337, 0,   31,  61, 92,
                                                  122, 153, 184, 214, 245, 275};
    uint64_t pairs;
    unsigned tens = (unsigned char)text[8] - (unsigned)'0',
             ones = (unsigned char)text[9] - (unsigned)'0';
    if (!mr_plain_pairs(text, "0000-00-", 0x00ffff00ffffffffU, &pairs))
        return false;
    unsigned year = (pairs & 0xff) * 100 + (pairs >> 16 & 0xff), month = pairs >> 40 & 0xff;
    unsigned day = tens * 10 + ones;
    if ((ones > 9) | (tens > 3) | (year == 0) | (month > 12) | (day - 1 >= month_days[month % 16]))
        return false;
    year -= month <= 2; /* as in mr_days_of, but with no sign to mind */
    *days = (int64_t)(year * 1461 / 4 - year / 100 + year / 400 + days_since_march[month] + day) -
            719469;
    return true;
}

MR_INLINE bool mr_plain_date(struct mr_slice text, int64_t *days)
{
    return text.size == strlen("2023-05-12") && mr_plain_day(text.data, days);
}

/* As in 2023-05-12 08:30:00, with a T or a space, up to six places, and if `takes_utc` a Z. */
MR_INLINE bool mr_plain_timestamp(struct mr_slice text, bool takes_utc, int64_t *microseconds)
{
    const size_t time_at = strlen("2023-05-12 "), whole_size = time_at + strlen("08:30:00");
    int64_t days;
    uint64_t pairs;
    struct mr_decimal fraction = {0};
    if (text.size < whole_size || !mr_plain_day(text.data, &days) ||
        (text.data[time_at - 1] != ' ' && text.data[time_at - 1] != 'T') ||
        !mr_plain_pairs(text.data + time_at, "00:00:00", 0xffff00ffff00ffffU, &pairs))
        return false;
    int64_t hour = (uint8_t)pairs, minute = (uint8_t)(pairs >> 24), second = (uint8_t)(pairs >> 48);
    text.size -= takes_utc && text.data[text.size - 1] == 'Z';
    struct mr_slice rest = mr_slice_from(text, whole_size);
    if (rest.size > 0 && (rest.data[0] != '.' || rest.size > strlen(".123456") ||
                          !mr_number_parse_short(rest, '.', &fraction)))
        return false;
    *microseconds = (((days * 24 + hour) * 60 + minute) * 60 + second) * MR_MICROSECONDS_A_SECOND +
                    (int64_t)fraction.units * (int64_t)mr_powers_of_ten[6 - fraction.scale];
    return hour < 24 && minute < 60 && second < 60;
}
