/* The index of a hash table whose entries lie elsewhere, numbered from 0. It probes linearly. A
 * slot holds an entry's number and 32 bits of its hash, so that a mismatch seldom touches an entry
 * and growing touches none. */
#pragma once

#include "common/base/memory.h"

/* How many searches ahead a slot is fetched. */
#define MR_PREFETCH_DISTANCE 16

/* A zeroed one is empty, and needs mr_slots_reserve before any search. */
struct mr_slots {
    uint64_t *slots; /* hash << 32 | number + 1, or 0 */
    size_t capacity; /* a power of two */
    int shift;
};

/* Makes room for `count` entries in all. */
void mr_slots_reserve(struct mr_slots *slots, size_t count);
void mr_slots_free(struct mr_slots *slots);

MR_INLINE size_t mr_slots_home(const struct mr_slots *slots, uint32_t hash)
{
    return hash >> slots->shift;
}

MR_INLINE void mr_slots_prefetch(const struct mr_slots *slots, uint32_t hash)
{
    __builtin_prefetch(&slots->slots[mr_slots_home(slots, hash)]);
}

/* Moves `*at` to the first slot from there that is empty or has this hash. Returns its entry's
 * number, which for an empty slot is UINT32_MAX. */
MR_INLINE uint32_t mr_slots_seek(const struct mr_slots *slots, uint32_t hash, size_t *at)
{
    for (;; ++*at) {
        *at &= slots->capacity - 1;
        uint64_t slot = slots->slots[*at];
        if (slot >> 32 == hash || slot == 0)
            return (uint32_t)slot - 1;
    }
}

MR_INLINE void mr_slots_fill(const struct mr_slots *slots, size_t at, uint32_t hash, size_t number)
{
    slots->slots[at] = (uint64_t)hash << 32 | (number + 1);
}
