#include "jobs/operators/hash/slots.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { FIRST_CAPACITY = 256 };

#define HUGE_PAGE (2 * MR_MIB)

static uint64_t *empty_slots(size_t capacity)
{
    size_t size = capacity * sizeof(uint64_t);
    char *memory = mr_reallocate(NULL, size, 1);
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= 2 * HUGE_PAGE) /* only a hint, against the TLB misses of random searches */
        (void)madvise(memory + skipped, size - HUGE_PAGE, MADV_HUGEPAGE);
    /* Zeroing by hand costs one fault a page; calloc's pages would be read first, and cost two. */
    explicit_bzero(memory, size);
    return (uint64_t *)memory;
}

void mr_slots_reserve(struct mr_slots *slots, size_t count)
{
    size_t capacity = MR_MAX(slots->capacity, FIRST_CAPACITY);
    while (capacity < 2 * count)
        capacity *= 2;
    if (capacity == slots->capacity)
        return;
    struct mr_slots larger = {empty_slots(capacity), capacity, 32 - __builtin_ctzll(capacity)};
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
