#include "common/value/number_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The digits read so far: units * 10^zeros. Trailing zeros wait in `zeros`, so that any number of
 * them after the mark does no harm. */
struct digits {
    mr_uint128 units;
    int64_t significant, zeros, seen;
    int64_t held; /* how many of the significant digits `units` has room for */
};

static bool skip_any(struct mr_slice *text, const char *const *words)
{
    for (; text->size > 0 && *words != NULL; words++)
        if (text->data[0] == **words && mr_slice_skip(text, *words))
            return true;
    return false;
}

#define SPACES " ", "\u00a0", "\u202f", "\u2009"

static void skip_spaces(struct mr_slice *text)
{
    static const char *const spaces[] = {SPACES, "\t", "\u3000", NULL};
    /* Each starts with a byte that is a blank or, being outside ASCII, negative. */
    while (text->size > 0 && (signed char)text->data[0] <= ' ' && skip_any(text, spaces))
        continue;
}

/* Of a code and a sign, as in "USD $5" or "$5 CAD", the code says more. False for any other two. */
static bool take_currency(struct mr_slice *text, struct mr_amount *amount, bool *has_code)
{
    skip_spaces(text);
    if (text->size == 0 || mr_is_digit(text->data[0]))
        return true;
    bool is_code = text->data[0] >= 'A' && text->data[0] <= 'Z';
    mr_currency currency = mr_currency_take(text);
    if (currency == MR_NO_CURRENCY)
        return true;
    if (amount->currency != MR_NO_CURRENCY && is_code == *has_code)
        return false;
    amount->currency = *has_code ? amount->currency : currency;
    *has_code |= is_code;
    return take_currency(text, amount, has_code);
}

/* -1, 1, or 0 if there is none. */
static int take_sign(struct mr_slice *text)
{
    if (mr_slice_skip(text, "-") || mr_slice_skip(text, "\u2212"))
        return -1;
    return mr_slice_skip(text, "+");
}

static int64_t take_digits(struct mr_slice *text, struct digits *digits)
{
    int64_t count = 0;
    for (; text->size > 0 && mr_is_digit(text->data[0]); *text = mr_slice_from(*text, 1), count++) {
        if (text->data[0] == '0') {
            digits->zeros += digits->significant > 0;
            continue;
        }
        digits->significant += digits->zeros + 1;
        if (digits->significant <= MR_DECIMAL_DIGITS_MAX) {
            digits->units = digits->units * mr_power_of_ten((int)digits->zeros + 1) +
                            (unsigned)(text->data[0] - '0');
            digits->held = digits->significant;
        }
        digits->zeros = 0;
    }
    digits->seen += count;
    return count;
}

/* Skips the sign between groups of three, if a digit follows it. All must be like the first. */
static bool skip_group_sign(struct mr_slice *text, char mark, const char **used)
{
    const char *const signs[] = {mark == '.' ? "," : ".", "'", "\u2019", SPACES};
    for (size_t i = 0; text->size > 0 && i < MR_COUNT(signs); i++) {
        struct mr_slice rest = *text;
        if (rest.data[0] == signs[i][0] && (*used == NULL || strcmp(*used, signs[i]) == 0) &&
            mr_slice_skip(&rest, signs[i]) && rest.size > 0 && mr_is_digit(rest.data[0])) {
            *text = rest;
            *used = signs[i];
            return true;
        }
    }
    return false;
}

static bool take_whole_part(struct mr_slice *text, char mark, struct digits *digits)
{
    bool starts_with_zero = text->size > 0 && text->data[0] == '0';
    int64_t first_group = take_digits(text, digits);
    if (first_group == 0 || first_group > 3 || starts_with_zero)
        return true;
    for (const char *used = NULL; skip_group_sign(text, mark, &used);)
        if (take_digits(text, digits) != 3)
            return false;
    return true;
}

static bool take_exponent(struct mr_slice *text, int64_t *exponent)
{
    enum { FAR_TOO_LARGE = 1000000000 };
    if (mr_slice_equal((struct mr_slice){text->data, MR_MIN(text->size, 3)}, mr_slice_of("EUR")) ||
        (!mr_slice_skip(text, "e") && !mr_slice_skip(text, "E")))
        return true;
    int sign = take_sign(text);
    size_t before = text->size;
    for (; text->size > 0 && mr_is_digit(text->data[0]); *text = mr_slice_from(*text, 1))
        *exponent = MR_MIN(*exponent * 10 + (text->data[0] - '0'), FAR_TOO_LARGE);
    *exponent *= sign < 0 ? -1 : 1;
    return text->size < before;
}

/* Writes backwards from `end`, at least `least` digits, and returns where they start. */
static char *put_digits(char *end, mr_uint128 magnitude, int least)
{
    char *at = end;
    for (; MR_UNLIKELY(magnitude > UINT64_MAX); magnitude /= 10)
        *--at = (char)('0' + (int)(magnitude % 10));
    for (uint64_t rest = (uint64_t)magnitude; rest > 0 || end - at < least; rest /= 10)
        *--at = (char)('0' + (int)(rest % 10));
    return at;
}

static double nearest_double(const struct digits *digits, int64_t exponent)
{
    char text[MR_DECIMAL_DIGITS_MAX + sizeof "e-9223372036854775808"];
    char *end = text + MR_DECIMAL_DIGITS_MAX;
    (void)snprintf(end, sizeof text - MR_DECIMAL_DIGITS_MAX, "e%" PRId64,
                   exponent + digits->significant - digits->held);
    return strtod(put_digits(end, digits->units, 1), NULL);
}

static enum mr_number_status assemble(const struct digits *digits, int64_t exponent, int sign,
                                      struct mr_amount *amount)
{
    exponent = digits->significant > 0 ? exponent + digits->zeros : 0;
    int64_t added_zeros = MR_MAX(exponent, 0);
    if (digits->significant + added_zeros > MR_DECIMAL_DIGITS_MAX ||
        -exponent > MR_DECIMAL_SCALE_MAX) {
        amount->nearest = (sign < 0 ? -1 : 1) * nearest_double(digits, exponent);
        return MR_NUMBER_TOO_LONG;
    }
    mr_int128 units = (mr_int128)(digits->units * mr_power_of_ten((int)added_zeros));
    amount->number = (struct mr_decimal){sign < 0 ? -units : units, (int)(added_zeros - exponent)};
    return MR_NUMBER_OK;
}

/* What stands round the digits. */
struct trimmings {
    int sign;
    bool is_in_brackets, has_code;
};

/* A sign or an opening bracket may come before the currency or after it. */
static bool take_front(struct mr_slice *text, struct trimmings *trimmings, struct mr_amount *amount)
{
    skip_spaces(text);
    for (int turn = 0; turn < 2 && text->size > 0 && !mr_is_digit(text->data[0]); turn++) {
        size_t size = text->size;
        if (trimmings->sign == 0) {
            trimmings->is_in_brackets = mr_slice_skip(text, "(");
            trimmings->sign = trimmings->is_in_brackets ? -1 : take_sign(text);
        }
        if (!take_currency(text, amount, &trimmings->has_code))
            return false;
        if (text->size == size)
            break;
    }
    return true;
}

/* So may a closing bracket, or a minus that follows the digits. */
static bool take_back(struct mr_slice *text, struct trimmings *trimmings, struct mr_amount *amount)
{
    bool had_currency = amount->currency != MR_NO_CURRENCY;
    for (int turn = 0; turn < 2 && text->size > 0; turn++) {
        if (trimmings->is_in_brackets)
            trimmings->is_in_brackets = !mr_slice_skip(text, ")");
        else if (trimmings->sign == 0 && (trimmings->sign = take_sign(text)) > 0)
            return false; /* 100+ is "over a hundred" */
        if (!take_currency(text, amount, &trimmings->has_code))
            return false;
    }
    amount->has_currency_last = !had_currency && amount->currency != MR_NO_CURRENCY;
    return text->size == 0 && !trimmings->is_in_brackets;
}

static enum mr_number_status parse(struct mr_slice text, char mark, struct mr_amount *amount)
{
    struct digits digits = {0};
    struct trimmings trimmings = {0};
    int64_t exponent = 0;
    *amount = (struct mr_amount){0};
    if (!take_front(&text, &trimmings, amount) || !take_whole_part(&text, mark, &digits))
        return MR_NUMBER_MALFORMED;
    bool has_mark = text.size > 0 && text.data[0] == mark;
    text = mr_slice_from(text, has_mark);
    int64_t places = has_mark ? take_digits(&text, &digits) : 0;
    if (has_mark && places == 0) /* a price tag's 5,- is five, not minus five */
        mr_slice_skip(&text, "-");
    if (digits.seen == 0 || !take_exponent(&text, &exponent) ||
        !take_back(&text, &trimmings, amount))
        return MR_NUMBER_MALFORMED;
    return assemble(&digits, exponent - places, trimmings.sign, amount);
}

/* Chinese and Japanese keyboards give U+FF01 to U+FF3F, which is ef bc 81 on, for ! to _. */
static struct mr_slice narrowed(struct mr_slice text, char *into)
{
    size_t size = 0;
    while (text.size > 0) {
        bool is_wide = text.size >= 3 && mr_slice_skip(&text, "\xef\xbc");
        into[size++] = (char)(is_wide ? (unsigned char)text.data[0] - 0x81 + '!' : text.data[0]);
        text = mr_slice_from(text, 1);
    }
    return (struct mr_slice){into, size};
}

enum mr_number_status mr_amount_parse(struct mr_slice text, char mark, struct mr_amount *amount)
{
    char narrow[160];
    enum mr_number_status status = parse(text, mark, amount);
    if (status == MR_NUMBER_MALFORMED && text.size <= sizeof narrow && mr_slice_holds(text, '\xef'))
        return parse(narrowed(text, narrow), mark, amount);
    return status;
}

enum mr_number_status mr_number_parse_any(struct mr_slice text, char mark,
                                          struct mr_decimal *number)
{
    struct mr_amount amount;
    enum mr_number_status status = mr_amount_parse(text, mark, &amount);
    *number = amount.number;
    return status;
}

__attribute__((noinline)) static void print_long(struct mr_buffer *into, mr_int128 units, int scale,
                                                 int least_places)
{
    struct mr_decimal number = {units, scale};
    enum { ROOM = MR_DECIMAL_DIGITS_MAX + 2 };
    char digits[ROOM + MR_PADDING];
    const char *start = put_digits(digits + ROOM, mr_decimal_magnitude(number), number.scale + 1);
    struct mr_slice whole = mr_slice_between(start, digits + ROOM - number.scale);
    struct mr_slice fraction = {whole.data + whole.size, (size_t)number.scale};
    while (fraction.size > (size_t)least_places && fraction.data[fraction.size - 1] == '0')
        fraction.size--;

    char *to = mr_buffer_reserve(into, (size_t)2 * ROOM);
    *to = '-';
    to += number.units < 0;
    mr_padded_copy(to, whole);
    to += whole.size;
    *to = '.';
    to += fraction.size > 0 || least_places > 0;
    mr_padded_copy(to, fraction);
    to += fraction.size;
    for (size_t places = fraction.size; places < (size_t)least_places; places++)
        *to++ = '0';
    into->size = (size_t)(to - into->data);
}

/* A digit's value in each byte, the first lowest. The multiplications divide every lane at once. */
static uint64_t eight_digits(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007fU;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000fU;
    return tens | (twos - tens * 10) << 8;
}

void mr_units_print(struct mr_buffer *into, mr_int128 units, int scale, int least_places)
{
    struct mr_decimal number = {units, scale};
    mr_uint128 magnitude = mr_decimal_magnitude(number);
    if (MR_UNLIKELY(magnitude >= 100000000 || MR_MAX(number.scale, least_places) >= 8)) {
        print_long(into, units, scale, least_places);
        return;
    }
    uint64_t digits = eight_digits((uint32_t)magnitude);
    int ones = 7 - number.scale; /* the place of the last whole digit */
    int first = __builtin_ctzll(digits | (uint64_t)1 << 8 * ones) / 8;
    int places = MR_MAX(number.scale - __builtin_clzll(digits | 1) / 8, least_places);

    char *to = mr_buffer_reserve(into, sizeof "-12345678.12345678");
    *to = '-';
    to += number.units < 0;
    mr_store64(to, htole64(digits >> 8 * first | MR_EACH_BYTE('0')));
    to += ones + 1 - first;
    *to = '.';
    to += places > 0;
    mr_store64(to, htole64(digits >> 8 * ones >> 8 | MR_EACH_BYTE('0')));
    into->size = (size_t)(to + places - into->data);
}

void mr_integer_print(struct mr_buffer *into, uint64_t number)
{
    mr_number_print(into, (struct mr_decimal){(mr_int128)number, 0}, 0);
}

void mr_result_print(struct mr_buffer *into, struct mr_decimal number, bool is_quotient,
                     uint64_t places)
{
    if (places != MR_PLACES_UNSET)
        mr_number_print(into, mr_decimal_round(number, (int)places), (int)places);
    else
        mr_number_print(into, is_quotient ? mr_decimal_round(number, MR_QUOTIENT_PLACES) : number,
                        0);
}
