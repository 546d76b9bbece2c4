#include "common/sort/cutoffs.h"

enum { FIRST_REVIEW = 1 << 14, GROWTH = 4 };

void mr_cutoffs_open(struct mr_arena *arena, struct mr_cutoffs *cutoffs,
                     const struct mr_sort_buffer *buffer)
{
    *cutoffs = (struct mr_cutoffs){.next_review = SIZE_MAX};
    if (buffer->limit_per_group == 0)
        return;
    cutoffs->offsets = MR_NEW_ARRAY(arena, uint32_t, MR_CUTOFF_SLOTS);
    cutoffs->next_review = FIRST_REVIEW;
}

void mr_cutoffs_clear(struct mr_cutoffs *cutoffs)
{
    if (cutoffs->offsets == NULL)
        return;
    memset(cutoffs->offsets, 0, MR_CUTOFF_SLOTS * sizeof *cutoffs->offsets);
    *cutoffs = (struct mr_cutoffs){cutoffs->offsets, .next_review = FIRST_REVIEW};
}

void mr_cutoffs_review(struct mr_cutoffs *cutoffs, const struct mr_sort_buffer *buffer)
{
    const struct mr_entry *entries = mr_sort_buffer_sorted(buffer);
    struct mr_limiter limiter = mr_limiter_for(buffer);
    size_t surplus = 0;
    for (size_t at = 0; at < buffer->count; at++) {
        surplus += !mr_limiter_admits(&limiter, buffer->memory + entries[at].offset);
        if (limiter.taken == limiter.limit)
            *mr_cutoff_of(cutoffs, limiter.group) = entries[at].offset;
    }
    /* The first review guesses. Later ones know: input sorted the wrong way drops nothing. */
    cutoffs->pay =
        cutoffs->pay ? cutoffs->dropped > buffer->count / 2 : surplus > buffer->count / 4;
    cutoffs->next_review = cutoffs->pay ? GROWTH * buffer->count : SIZE_MAX;
}
