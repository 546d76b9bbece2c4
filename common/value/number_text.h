/* Numbers as people write them, and as we print them. */
#pragma once

#include "common/value/currency.h"
#include "common/value/decimal.h"

enum mr_number_status { MR_NUMBER_OK, MR_NUMBER_MALFORMED, MR_NUMBER_TOO_LONG };

/* A number, with what stood round it. */
struct mr_amount {
    struct mr_decimal number; /* if the status is MR_NUMBER_OK */
    double nearest;           /* if it is MR_NUMBER_TOO_LONG; infinite past a double's range */
    mr_currency currency;
    bool has_currency_last;
};

/* The whole text must be one number: perhaps a sign or an accountant's brackets, a currency on
 * either side, groups of three and an exponent. `mark` is the decimal mark, '.' or ','. */
enum mr_number_status mr_amount_parse(struct mr_slice text, char mark, struct mr_amount *amount);
enum mr_number_status mr_number_parse_any(struct mr_slice text, char mark,
                                          struct mr_decimal *number);

/* Reads up to 18 digits, perhaps with the mark among them. False for any other text. */
MR_INLINE bool mr_number_parse_plain(struct mr_slice text, char mark, struct mr_decimal *number)
{
    enum { DIGITS_IN_A_WORD = 18 };
    uint64_t units = 0;
    size_t at = 0;
    if (text.size > DIGITS_IN_A_WORD)
        return false;
    for (; at < text.size && mr_is_digit(text.data[at]); at++)
        units = units * 10 + (uint64_t)(text.data[at] - '0');
    size_t whole_digits = at;
    at += at < text.size && text.data[at] == mark;
    size_t fraction_start = at;
    for (; at < text.size && mr_is_digit(text.data[at]); at++)
        units = units * 10 + (uint64_t)(text.data[at] - '0');
    if (MR_UNLIKELY(at < text.size || whole_digits == 0))
        return false;
    *number = (struct mr_decimal){(mr_int128)units, (int)(at - fraction_start)};
    return true;
}

/* As mr_amount_parse, where only an exact number is of use. */
MR_INLINE enum mr_number_status mr_number_parse(struct mr_slice text, char mark,
                                                struct mr_decimal *number)
{
    return mr_number_parse_plain(text, mark, number) ? MR_NUMBER_OK
                                                     : mr_number_parse_any(text, mark, number);
}

#define MR_EACH_BYTE(byte) (0x0101010101010101U * (unsigned char)(byte))

/* Reads padded text of up to eight digits, or seven and the mark, in one go: a loop would
 * mispredict its end for every number. False for any other text. */
MR_INLINE bool mr_number_parse_short(struct mr_slice text, char mark, struct mr_decimal *number)
{
    if (text.size < 1 || text.size > 8)
        return false;
    uint64_t word = (le64toh(mr_load64(text.data)) ^ MR_EACH_BYTE('0')) << 8 * (8 - text.size);
    uint64_t others = (((word + MR_EACH_BYTE(0x80 - 10)) | word) & MR_EACH_BYTE(0x80)) >> 7;
    int scale = 0;
    if (others != 0) {
        uint64_t other = others * 0xff, whole = others - 1;
        if ((others & whole) != 0 || ((word ^ MR_EACH_BYTE(mark ^ '0')) & other) != 0 ||
            text.size == 1)
            return false;
        word = (word & whole) << 8 | (word & ~(whole | other));
        scale = __builtin_clzll(others) / 8;
    }
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    *number = (struct mr_decimal){(uint32_t)(word * 10000 + (word >> 32)), scale};
    return true;
}

void mr_units_print(struct mr_buffer *into, mr_int128 units, int scale, int least_places);

/* Appends the number with no exponent, and no trailing zeros past `least_places`. */
MR_INLINE void mr_number_print(struct mr_buffer *into, struct mr_decimal number, int least_places)
{
    mr_units_print(into, number.units, number.scale,
                   least_places); /* in registers, unlike a struct */
}

void mr_integer_print(struct mr_buffer *into, uint64_t number);

#define MR_PLACES_UNSET UINT64_MAX

/* A computed result: to exactly `places` places if they are set; else in full, or to
 * MR_QUOTIENT_PLACES if a division went into it. */
void mr_result_print(struct mr_buffer *into, struct mr_decimal number, bool is_quotient,
                     uint64_t places);
