#include "jobs/operators/hash/slots.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 256 };

void mr_slots_reserve(struct mr_slots *slots, size_t count)
{
    size_t capacity = MR_MAX(slots->capacity, FIRST_CAPACITY);
    while (capacity < 2 * count)
        capacity *= 2;
    if (capacity == slots->capacity)
        return;
    /* Zeroing by hand costs one fault a page; calloc's pages would be read first, and cost two. */
    struct mr_slots larger = {mr_reallocate(NULL, capacity, sizeof(uint64_t)), capacity,
                              32 - __builtin_ctzll(capacity)};
    explicit_bzero(larger.slots, capacity * sizeof(uint64_t));
    for (size_t from = 0; from < slots->capacity; from++) {
        uint64_t slot = slots->slots[from];
        if (slot == 0)
            continue;
        size_t at = mr_slots_home(&larger, (uint32_t)(slot >> 32));
        while (larger.slots[at] != 0)
            at = (at + 1) & (capacity - 1);
        larger.slots[at] = slot;
    }
    free(slots->slots);
    *slots = larger;
}

void mr_slots_free(struct mr_slots *slots)
{
    free(slots->slots);
    *slots = (struct mr_slots){0};
}
