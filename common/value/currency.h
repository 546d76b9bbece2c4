/* The currencies that may stand beside a number. */
#pragma once

#include "common/base/slice.h"

/* The three letters of an ISO 4217 code, the first lowest. A sign stands for its commonest
 * currency: $ for USD, and ¥ for CNY. */
typedef uint32_t mr_currency;

#define MR_NO_CURRENCY 0

/* Takes a sign (€), a code (CNY) or a country's sign (HK$, US $) from the front of the text. */
mr_currency mr_currency_take(struct mr_slice *text);
/* Whether those who use it mostly write 1.250,00. */
bool mr_currency_has_decimal_comma(mr_currency currency);

struct mr_currency_name {
    char text[16];
};
/* For messages, as in "EUR (€)". */
struct mr_currency_name mr_currency_name_of(mr_currency currency);
