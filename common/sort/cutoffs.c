#include "common/sort/cutoffs.h"

enum { FIRST_REVIEW = 1 << 14, GROWTH = 4 };

/* No record is beyond the limit until the buffer has more than that. */
static size_t next_review(const struct mr_sort_buffer *buffer)
{
    size_t least = MR_MAX(buffer->count, MR_MIN(buffer->limit_per_group, UINT32_MAX));
    return MR_MAX(GROWTH * least, FIRST_REVIEW);
}

void mr_cutoffs_open(struct mr_arena *arena, struct mr_cutoffs *cutoffs,
                     const struct mr_sort_buffer *buffer)
{
    *cutoffs = (struct mr_cutoffs){.next_review = SIZE_MAX};
    if (buffer->limit_per_group == 0)
        return;
    cutoffs->offsets = MR_NEW_ARRAY(arena, uint32_t, MR_CUTOFF_SLOTS);
    cutoffs->next_review = next_review(buffer);
}

void mr_cutoffs_clear(struct mr_cutoffs *cutoffs, const struct mr_sort_buffer *buffer)
{
    if (cutoffs->offsets == NULL)
        return;
    if (cutoffs->pay) /* else none is set */
        memset(cutoffs->offsets, 0, MR_CUTOFF_SLOTS * sizeof *cutoffs->offsets);
    *cutoffs = (struct mr_cutoffs){cutoffs->offsets, .next_review = next_review(buffer)};
}

/* Marks the records that are beyond the limit, and returns how many they are. */
static size_t discard_surplus(struct mr_sort_buffer *buffer)
{
    const struct mr_entry *entries = mr_sort_buffer_sorted(buffer);
    struct mr_limiter limiter = mr_limiter_for(buffer);
    size_t surplus = 0;
    for (size_t at = 0; at < buffer->count; at++) {
        if (!mr_limiter_admits(&limiter, buffer->memory + entries[at].offset)) {
            mr_sort_buffer_discard(buffer, entries[at].offset);
            surplus++;
        }
    }
    return surplus;
}

static void set_cutoffs(struct mr_cutoffs *cutoffs, const struct mr_sort_buffer *buffer)
{
    const struct mr_entry *entries = mr_sort_buffer_sorted(buffer);
    struct mr_limiter limiter = mr_limiter_for(buffer);
    for (size_t at = 0; at < buffer->count; at++) {
        mr_limiter_admits(&limiter, buffer->memory + entries[at].offset);
        if (limiter.taken == limiter.limit)
            *mr_cutoff_of(cutoffs, limiter.group) = entries[at].offset;
    }
}

void mr_cutoffs_review(struct mr_cutoffs *cutoffs, struct mr_sort_buffer *buffer)
{
    uint64_t seen = buffer->count + cutoffs->dropped, dropped = cutoffs->dropped;
    size_t surplus = discard_surplus(buffer);
    /* The first review guesses. Later ones know: input sorted the wrong way meets no cutoff. */
    bool were_tried = cutoffs->pay, is_worth_it = surplus + dropped > seen / 4;
    mr_sort_buffer_compact(buffer);
    mr_cutoffs_clear(cutoffs, buffer);
    cutoffs->pay = is_worth_it && (!were_tried || dropped > seen / 4);
    if (cutoffs->pay)
        set_cutoffs(cutoffs, buffer);
    if (!is_worth_it)
        cutoffs->next_review = SIZE_MAX;
}
