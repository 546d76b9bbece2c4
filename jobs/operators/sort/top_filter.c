#include "jobs/operators/sort/top_filter.h"

#define SIGN_BIT ((uint64_t)1 << 63)
#define EXACT_IN_A_DOUBLE ((int64_t)1 << 53)

struct mr_top_filter {
    struct mr_key_field key;
    size_t limit;
    uint64_t *lowest; /* the `limit` lowest scores so far, as a heap with the highest first */
    uint64_t scores[MR_CHUNK_ROWS];
    uint16_t kept[MR_CHUNK_ROWS];
};

struct mr_top_filter *mr_top_filter_new(struct mr_arena *arena, struct mr_key_field key,
                                        size_t limit)
{
    struct mr_top_filter *filter = MR_NEW(arena, struct mr_top_filter);
    filter->key = key;
    filter->limit = limit;
    filter->lowest = MR_NEW_ARRAY(arena, uint64_t, limit);
    memset(filter->lowest, 0xff, limit * sizeof *filter->lowest);
    return filter;
}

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

static void score_rows(struct mr_top_filter *filter, const struct mr_chunk *chunk)
{
    const struct mr_vector vector = chunk->vectors[filter->key.vector];
    const enum mr_type_kind kind = filter->key.type.kind;
    const uint64_t flip = filter->key.is_descending ? UINT64_MAX : 0;
    const uint64_t null = filter->key.has_nulls_first ? 0 : UINT64_MAX;
    for (size_t i = 0; i < chunk->selection.count; i++) {
        size_t row = mr_selected_row(chunk->selection, i);
        filter->scores[i] =
            mr_is_null(&vector, row) ? null : score_value(kind, &vector, row) ^ flip;
    }
}

static void replace_highest(struct mr_top_filter *filter, uint64_t score)
{
    uint64_t *heap = filter->lowest;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < filter->limit; at = child) {
        child += child + 1 < filter->limit && heap[child + 1] > heap[child];
        if (heap[child] <= score)
            break;
        heap[at] = heap[child];
    }
    heap[at] = score;
}

struct mr_selection mr_top_filter_apply(struct mr_top_filter *filter, const struct mr_chunk *chunk)
{
    const uint64_t *scores = filter->scores;
    size_t count = chunk->selection.count, kept = 0;
    if (!can_score(filter->key.type.kind, &chunk->vectors[filter->key.vector], chunk->selection))
        return chunk->selection;
    score_rows(filter, chunk);
    /* From the better end, since a log is often in order and its latest rows are wanted. */
    bool is_falling = count > 0 && scores[count - 1] < scores[0];
    for (size_t i = 0; i < count; i++) {
        uint64_t score = scores[is_falling ? count - 1 - i : i];
        if (MR_UNLIKELY(score < filter->lowest[0]))
            replace_highest(filter, score);
    }
    for (size_t i = 0; i < count; i++) {
        filter->kept[kept] = (uint16_t)mr_selected_row(chunk->selection, i);
        kept += scores[i] <= filter->lowest[0];
    }
    return (struct mr_selection){filter->kept, kept};
}
