/* A value's score is a word that never falls as the values rise in a sort's order, though many may
 * share one. A row cannot be among the first N if N rows have lower scores. */
#pragma once

#include "common/column/row_key.h"
#include "jobs/operators/relation.h"

static inline struct mr_key_field mr_field_of_sort_key(mr_typed_columns input,
                                                       struct mr_sort_key key)
{
    size_t place = mr_column_place(input, key.column);
    return (struct mr_key_field){place, input.items[place].type, key.is_descending,
                                 key.has_nulls_first};
}

/* Sets `scores[i]` for the i-th selected row. False if these values are too costly to score. */
bool mr_score_rows(struct mr_key_field key, const struct mr_chunk *chunk, uint64_t *scores);

/* `lowest` is a heap of the `limit` lowest scores so far, the highest first. It starts as all ones.
 */
MR_INLINE void mr_score_offer(uint64_t *lowest, size_t limit, uint64_t score)
{
    if (score >= lowest[0])
        return;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < limit; at = child) {
        child += child + 1 < limit && lowest[child + 1] > lowest[child];
        if (lowest[child] <= score)
            break;
        lowest[at] = lowest[child];
    }
    lowest[at] = score;
}
