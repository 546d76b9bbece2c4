#include "common/column/hash.h"

#include <math.h>

#include "common/text/scanner.h"

#define NULL_HASH 0x6a09e667f3bcc908U

MR_INLINE uint64_t hash_integer(int64_t units, int scale)
{
    for (; scale > 0 && units % 10 == 0; units /= 10)
        scale--;
    return mr_hash_word((uint64_t)units + (uint64_t)scale * 0x9e3779b97f4a7c15U);
}

static uint64_t hash_decimal(struct mr_decimal number)
{
    if (number.units != (int64_t)number.units)
        number = mr_decimal_normalize(number);
    uint64_t low = hash_integer((int64_t)number.units, number.scale);
    return number.units == (int64_t)number.units
               ? low
               : mr_hash_word(low ^ (uint64_t)(number.units >> 64));
}

MR_INLINE uint64_t hash_cell(const struct mr_vector *vector, size_t row, enum mr_vector_form form)
{
    switch (form) {
    case MR_FORM_BOOLEANS:
        return mr_hash_word(vector->booleans[row]);
    case MR_FORM_INTEGERS:
        return hash_integer(vector->integers[row], vector->scale);
    case MR_FORM_DECIMALS:
        return hash_decimal(vector->decimals[row]);
    case MR_FORM_DOUBLES: {
        double real = isnan(vector->doubles[row]) ? NAN : vector->doubles[row] + 0.0;
        return mr_hash_word(mr_load64(&real));
    }
    case MR_FORM_INTERVALS:
        return mr_hash_word((uint64_t)mr_interval_length(vector->intervals[row]));
    default:
        return mr_hash_bytes(vector->texts[row]);
    }
}

uint64_t mr_hash_scalar(const struct mr_scalar *value)
{
    struct mr_vector vector = mr_scalar_vector((struct mr_scalar *)value);
    return value->is_null ? NULL_HASH : hash_cell(&vector, 0, value->form);
}

MR_INLINE void hash_rows(struct mr_vector vector, struct mr_selection selection, bool is_first,
                         uint64_t *hashes, enum mr_vector_form form)
{
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        uint64_t hash = mr_is_null(&vector, row) ? NULL_HASH : hash_cell(&vector, row, form);
        hashes[i] = is_first ? hash : mr_hash_combine(hashes[i], hash);
    }
}

MR_WIDEST_VECTORS static void hash_whole_numbers(const int64_t *restrict numbers,
                                                 struct mr_selection selection, bool is_first,
                                                 uint64_t *restrict hashes)
{
    for (size_t i = 0; i < selection.count; i++) {
        uint64_t hash = hash_integer(numbers[mr_selected_row(selection, i)], 0);
        hashes[i] = is_first ? hash : mr_hash_combine(hashes[i], hash);
    }
}

void mr_hash_vector(const struct mr_vector *vector, struct mr_selection selection, bool is_first,
                    uint64_t *hashes)
{
    if (vector->form == MR_FORM_INTEGERS && vector->scale == 0 && vector->nulls == NULL)
        hash_whole_numbers(vector->integers, selection, is_first, hashes);
    else if (vector->form == MR_FORM_INTEGERS)
        hash_rows(*vector, selection, is_first, hashes, MR_FORM_INTEGERS);
    else if (vector->form == MR_FORM_TEXTS)
        hash_rows(*vector, selection, is_first, hashes, MR_FORM_TEXTS);
    else
        hash_rows(*vector, selection, is_first, hashes, vector->form);
}
