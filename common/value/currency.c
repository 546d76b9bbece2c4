#include "common/value/currency.h"

#include <limits.h>
#include <stdio.h>

enum { CODE_SIZE = 3 };

/* A currency's usual sign comes before its others. */
static const struct sign {
    char text[sizeof "人民币"], code[CODE_SIZE + 1];
} signs[] = {
    {"$", "USD"},    {"€", "EUR"},    {"£", "GBP"},    {"￡", "GBP"},     {"¥", "CNY"},
    {"￥", "CNY"},   {"元", "CNY"},   {"RMB", "CNY"},  {"人民币", "CNY"}, {"円", "JPY"},
    {"日元", "JPY"}, {"美元", "USD"}, {"欧元", "EUR"}, {"港元", "HKD"},   {"港币", "HKD"},
    {"₹", "INR"},    {"₩", "KRW"},    {"원", "KRW"},   {"₽", "RUB"},    {"₺", "TRY"},
    {"₫", "VND"},    {"฿", "THB"},    {"₪", "ILS"},    {"₱", "PHP"},      {"₴", "UAH"},
    {"₦", "NGN"},    {"zł", "PLN"},   {"Kč", "CZK"},   {"Rp", "IDR"},
};

/* Before one of these signs, perhaps with a space between. */
static const struct country {
    char prefix[sizeof "US"], sign[sizeof "￥"], code[CODE_SIZE + 1];
} countries[] = {
    {"US", "$", "USD"}, {"HK", "$", "HKD"},  {"NT", "$", "TWD"}, {"R", "$", "BRL"},
    {"CA", "$", "CAD"}, {"C", "$", "CAD"},   {"AU", "$", "AUD"}, {"A", "$", "AUD"},
    {"NZ", "$", "NZD"}, {"SG", "$", "SGD"},  {"S", "$", "SGD"},  {"MX", "$", "MXN"},
    {"CN", "¥", "CNY"}, {"CN", "￥", "CNY"}, {"JP", "¥", "JPY"}, {"JP", "￥", "JPY"},
    {"GB", "£", "GBP"},
};

/* Without those that mostly name other things, as in AMD 5600, TOP 10 and CUP 2. */
static const char codes[] =
    "USD EUR CNY GBP JPY HKD CHF CAD AUD AED AFN AOA ARS AZN BAM BDT BGN BHD BND BRL BWP BYN CLP "
    "CNH COP CRC CZK DKK DOP DZD EGP ETB FJD GHS GTQ HNL HRK HUF IDR ILS INR IQD IRR ISK JMD JOD "
    "KES KGS KHR KRW KWD KZT LAK LBP LKR MAD MDL MKD MMK MNT MOP MUR MVR MXN MYR MZN NAD NGN NIO "
    "NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SEK SGD THB TJS TND TRY "
    "TTD TWD TZS UAH UGX UYU UZS VES VND XAF XCD XOF XPF ZAR ZMW ";
static const char codes_with_decimal_comma[] =
    "EUR ARS BGN BRL CLP COP CZK DKK HRK HUF IDR ISK NOK PLN PYG RON RSD RUB SEK TRY UAH UYU VND ";

static mr_currency currency_of(const char *code)
{
    const unsigned char *letters = (const unsigned char *)code;
    return letters[0] | (mr_currency)letters[1] << 8 | (mr_currency)letters[2] << 16;
}

static bool is_listed(const char *list, mr_currency currency)
{
    for (; *list != '\0'; list += CODE_SIZE + 1)
        if (currency_of(list) == currency)
            return true;
    return false;
}

static mr_currency take_with_country(struct mr_slice *text)
{
    for (size_t i = 0; i < MR_COUNT(countries); i++) {
        struct mr_slice rest = *text;
        if (text->data[0] != countries[i].prefix[0] || !mr_slice_skip(&rest, countries[i].prefix))
            continue;
        mr_slice_skip(&rest, " ");
        if (mr_slice_skip(&rest, countries[i].sign)) {
            *text = rest;
            return currency_of(countries[i].code);
        }
    }
    return MR_NO_CURRENCY;
}

static bool is_capital(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static bool is_small(char byte)
{
    return byte >= 'a' && byte <= 'z';
}

static bool starts_sign[UCHAR_MAX + 1];

__attribute__((constructor)) static void index_signs(void)
{
    for (size_t i = 0; i < MR_COUNT(signs); i++)
        starts_sign[(unsigned char)signs[i].text[0]] = true;
}

/* Layouts are found by trying words as amounts, so most texts that come here are no currency. */
static mr_currency take_sign(struct mr_slice *text)
{
    char first = text->data[0], second = text->data[text->size > 1];
    if (!starts_sign[(unsigned char)first])
        return MR_NO_CURRENCY;
    for (const struct sign *sign = signs; sign < signs + MR_COUNT(signs); sign++)
        if (first == sign->text[0] && (second == sign->text[1] || sign->text[1] == '\0') &&
            mr_slice_skip(text, sign->text))
            return currency_of(sign->code);
    return MR_NO_CURRENCY;
}

mr_currency mr_currency_take(struct mr_slice *text)
{
    if (text->size == 0)
        return MR_NO_CURRENCY;
    mr_currency by_sign = take_sign(text);
    if (by_sign != MR_NO_CURRENCY)
        return by_sign;
    if (!is_capital(text->data[0]) || text->size < 2 || is_small(text->data[1]))
        return MR_NO_CURRENCY;
    if (text->size < CODE_SIZE || !is_capital(text->data[2]) ||
        !is_listed(codes, currency_of(text->data)))
        return take_with_country(text);
    mr_currency currency = currency_of(text->data);
    *text = mr_slice_from(*text, CODE_SIZE);
    return currency;
}

bool mr_currency_has_decimal_comma(mr_currency currency)
{
    return is_listed(codes_with_decimal_comma, currency);
}

struct mr_currency_name mr_currency_name_of(mr_currency currency)
{
    struct mr_currency_name name = {
        {(char)currency, (char)(currency >> 8), (char)(currency >> 16)}};
    for (size_t i = 0; i < MR_COUNT(signs); i++) {
        if (currency_of(signs[i].code) == currency) {
            (void)snprintf(name.text + CODE_SIZE, sizeof name.text - CODE_SIZE, " (%s)",
                           signs[i].text);
            break;
        }
    }
    return name;
}
