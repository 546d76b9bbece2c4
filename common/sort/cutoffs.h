/* Spares the sort those records that a limit per group would drop.
 *
 * Once a group has its limit of records in the sort buffer, the last of them in key order is its
 * cutoff: no later record with a key as high can be kept. Cutoffs are found by sorting the buffer
 * while it is small, and again as it grows, for as long as that pays. Such a review also removes
 * the records beyond the limit, so the buffer stays small even if the best records come last. */
#pragma once

#include "common/sort/sort_buffer.h"

#define MR_CUTOFF_SLOTS (1 << 16)

struct mr_cutoffs {
    uint32_t *offsets; /* by the hash of the group; one may displace another */
    bool pay;
    size_t next_review; /* at so many records in the buffer */
    uint64_t dropped;   /* since the last review */
};

void mr_cutoffs_open(struct mr_arena *arena, struct mr_cutoffs *cutoffs,
                     const struct mr_sort_buffer *buffer);
/* For when the buffer has been emptied. */
void mr_cutoffs_clear(struct mr_cutoffs *cutoffs, const struct mr_sort_buffer *buffer);
/* It may move the buffer's records. */
void mr_cutoffs_review(struct mr_cutoffs *cutoffs, struct mr_sort_buffer *buffer);

MR_INLINE uint32_t *mr_cutoff_of(const struct mr_cutoffs *cutoffs, struct mr_slice group)
{
    return &cutoffs->offsets[mr_key_hash(group) % MR_CUTOFF_SLOTS];
}

MR_INLINE bool mr_cutoffs_drop(struct mr_cutoffs *cutoffs, const struct mr_sort_buffer *buffer,
                               struct mr_record record)
{
    uint32_t offset = *mr_cutoff_of(cutoffs, mr_record_group(record));
    if (offset == 0)
        return false;
    struct mr_record cutoff = mr_record_at(buffer->memory + offset);
    bool drops = mr_padded_equal(mr_record_group(record), mr_record_group(cutoff)) &&
                 mr_slice_compare(mr_record_key(record), mr_record_key(cutoff)) >= 0;
    cutoffs->dropped += drops;
    return drops;
}
