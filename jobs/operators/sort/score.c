#include "jobs/operators/sort/score.h"

#define SIGN_BIT ((uint64_t)1 << 63)
#define EXACT_IN_A_DOUBLE ((int64_t)1 << 53)

/* A number scores as its nearest double, which is the same at any scale. One division gives that if
 * its units are exact in a double. For other numbers a score would cost more than it saves. */
static bool can_score(enum mr_type_kind kind, const struct mr_vector *vector,
                      struct mr_selection selection)
{
    if (kind != MR_TYPE_NUMBER)
        return true;
    bool is_exact = vector->form == MR_FORM_INTEGERS;
    for (size_t i = 0; is_exact && i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        is_exact = mr_is_null(vector, row) || (vector->integers[row] < EXACT_IN_A_DOUBLE &&
                                               vector->integers[row] > -EXACT_IN_A_DOUBLE);
    }
    return is_exact;
}

MR_INLINE uint64_t score_value(enum mr_type_kind kind, const struct mr_vector *vector, size_t row)
{
    switch (kind) {
    case MR_TYPE_NUMBER:
        return mr_order_of_double((double)vector->integers[row] /
                                  (double)(int64_t)mr_powers_of_ten[vector->scale]);
    case MR_TYPE_DOUBLE:
        return mr_order_of_double(vector->doubles[row]);
    case MR_TYPE_DATE:
    case MR_TYPE_TIMESTAMP:
        return (uint64_t)vector->integers[row] ^ SIGN_BIT;
    case MR_TYPE_TEXT:
        return mr_padded_word(vector->texts[row], 0);
    default:
        return 0;
    }
}

bool mr_score_rows(struct mr_key_field key, const struct mr_chunk *chunk, uint64_t *scores)
{
    const struct mr_vector vector = chunk->vectors[key.vector];
    const struct mr_selection selection = chunk->selection;
    const uint64_t flip = key.is_descending ? UINT64_MAX : 0;
    const uint64_t null = key.has_nulls_first ? 0 : UINT64_MAX;
    if (!can_score(key.type.kind, &vector, selection))
        return false;
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = mr_selected_row(selection, i);
        scores[i] =
            mr_is_null(&vector, row) ? null : score_value(key.type.kind, &vector, row) ^ flip;
    }
    return true;
}
