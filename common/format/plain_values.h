/* Numbers and times as programs write them, read from padded text without a loop. Any other
 * spelling is left to the rules for cells. What is read here, those rules would read alike. */
#pragma once

#include "common/value/calendar.h"
#include "common/value/number_text.h"

/* ---- With no branch either, so that a loop over many cells becomes vector code ---- */

#define MR_NOT_PLAIN 0xff

/* Of 1 to 8 bytes, digits but for one mark, which start `word` as mr_load64 gives it. The scale is
 * MR_NOT_PLAIN for anything else. */
MR_INLINE uint64_t mr_plain_digits(uint64_t word, uint64_t size, char mark, uint64_t *scale)
{
    word = (le64toh(word) ^ MR_EACH_BYTE('0')) << (64 - 8 * size) % 64;
    uint64_t others = (((word + MR_EACH_BYTE(0x80 - 10)) | word) & MR_EACH_BYTE(0x80)) >> 7;
    uint64_t other = (others << 8) - others, whole = others - 1, fraction = ~(whole | other);
    uint64_t faults = (others & whole) | ((word ^ MR_EACH_BYTE(mark ^ '0')) & other) |
                      ((size - 1) & ~(uint64_t)7) | (size == 1 ? others : 0);
    *scale = faults != 0 ? MR_NOT_PLAIN : (fraction & MR_EACH_BYTE(1)) * MR_EACH_BYTE(1) >> 56;
    word = others != 0 ? (word & whole) << 8 | (word & fraction) : word;
    word = (word * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ffU;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffffU;
    return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Not 0 if such a word starts with a zero that makes it a code, as in 007. */
MR_INLINE uint64_t mr_needless_zero(uint64_t word, uint64_t size, char mark)
{
    word = le64toh(word);
    uint64_t second = size > 1 ? (word >> 8 & 0xff) ^ (unsigned char)mark : 0;
    return (word & 0xff) == '0' ? second : 0;
}

#define MR_NO_PLAIN_DAY INT32_MIN

/* Days since 1970 from the three parts of 2023-05-12, as mr_load32 gives them from the offsets 0, 4
 * and 6. The leap day is left to the rules. */
MR_INLINE int32_t mr_plain_day(uint32_t year, uint32_t month, uint32_t day)
{
    const uint32_t days_past_28 = 0x3bbeecc; /* two bits for each month */
    year = le32toh(year) ^ 0x30303030;       /* 0000 */
    month = le32toh(month) ^ 0x2d30302d;     /* -00- */
    day = le32toh(day) >> 16 ^ 0x3030;
    uint32_t faults =
        (month & 0xff0000ff) |
        (((year + 0x76767676) | (month + 0x76767676) | (day + 0x76767676) | year | month | day) &
         0x80808080);
    year = (year * 10 + (year >> 8)) & 0x00ff00ff;
    year = (year & 0xff) * 100 + (year >> 16);
    month = (month >> 8 & 0xff) * 10 + (month >> 16 & 0xff) - 1;
    day = (day & 0xff) * 10 + (day >> 8) - 1;
    faults |=
        (year == 0) | (month >= 12) | (day >= 28 + (days_past_28 >> (2 * month + 2) % 32 & 3));
    /* As in mr_days_of, but with no sign to mind. */
    uint32_t since_march = month < 2 ? month + 10 : month - 2;
    year -= month < 2;
    uint32_t days = year * 1461 / 4 - year / 100 + year / 400 + (153 * since_march + 2) / 5 + day;
    return faults != 0 ? MR_NO_PLAIN_DAY : (int32_t)(days - 719468);
}

/* ---- One cell at a time ---- */

/* Perhaps a minus, then up to 16 digits and marks, with no needless zero in front. */
MR_INLINE bool mr_plain_number(struct mr_slice text, char mark, int64_t *units, int *scale)
{
    bool is_negative = text.size > 0 && text.data[0] == '-';
    text = mr_slice_from(text, is_negative);
    uint64_t places, head = mr_load64(text.data),
                     head_size = text.size > 8 ? text.size - 8 : text.size;
    uint64_t digits = mr_plain_digits(head, head_size, mark, &places);
    if (places == MR_NOT_PLAIN || mr_needless_zero(head, text.size, mark) != 0)
        return false;
    if (text.size > 8) {
        const char *tail = text.data + head_size;
        uint64_t last_places, last = mr_plain_digits(mr_load64(tail), 8, mark, &last_places);
        bool is_head_marked = places > 0 || tail[-1] == mark,
             is_tail_marked = last_places > 0 || tail[7] == mark;
        if (last_places == MR_NOT_PLAIN || (is_head_marked && is_tail_marked))
            return false;
        digits = digits * (is_tail_marked ? 10000000 : 100000000) + last;
        places = is_head_marked ? places + 8 : last_places;
    }
    *units = is_negative ? -(int64_t)digits : (int64_t)digits;
    *scale = (int)places;
    return true;
}

MR_INLINE bool mr_starts_with_plain_date(const char *text, int64_t *days)
{
    *days = mr_plain_day(mr_load32(text), mr_load32(text + 4), mr_load32(text + 6));
    return *days != MR_NO_PLAIN_DAY;
}

MR_INLINE bool mr_plain_date(struct mr_slice text, int64_t *days)
{
    return text.size == strlen("2023-05-12") && mr_starts_with_plain_date(text.data, days);
}

/* Seconds since midnight, from the eight bytes of 08:30:00. */
MR_INLINE bool mr_plain_time(const char *text, int64_t *seconds)
{
    uint64_t word = le64toh(mr_load64(text) ^ mr_load64("00:00:00")),
             pairs = word * 10 + (word >> 8);
    int64_t hour = (uint8_t)pairs, minute = (uint8_t)(pairs >> 24), second = (uint8_t)(pairs >> 48);
    *seconds = (hour * 60 + minute) * 60 + second;
    return (((word + MR_EACH_BYTE(0x80 - 10)) | word) & MR_EACH_BYTE(0x80)) == 0 &&
           (word & 0x0000ff0000ff0000U) == 0 && hour < 24 && minute < 60 && second < 60;
}

/* As in 2023-05-12 08:30:00, with a T or a space, up to six places, and if `takes_utc` a Z. */
MR_INLINE bool mr_plain_timestamp(struct mr_slice text, bool takes_utc, int64_t *microseconds)
{
    const size_t time_at = strlen("2023-05-12 "), whole_size = time_at + strlen("08:30:00");
    int64_t days, seconds;
    uint64_t fraction = 0, places = 0;
    if (text.size < whole_size || !mr_starts_with_plain_date(text.data, &days) ||
        (text.data[time_at - 1] != ' ' && text.data[time_at - 1] != 'T') ||
        !mr_plain_time(text.data + time_at, &seconds))
        return false;
    text.size -= takes_utc && text.data[text.size - 1] == 'Z';
    if (text.size > whole_size) {
        fraction = mr_plain_digits(mr_load64(text.data + whole_size), text.size - whole_size, '.',
                                   &places);
        if (text.data[whole_size] != '.' || places > 6)
            return false;
    }
    *microseconds = days * MR_MICROSECONDS_A_DAY + seconds * MR_MICROSECONDS_A_SECOND +
                    (int64_t)(fraction * mr_powers_of_ten[6 - places]);
    return true;
}
