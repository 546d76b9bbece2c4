/* Finds the record with a given key in a sort buffer: open addressing over hashes and offsets. */
#pragma once

#include "common/sort/sort_buffer.h"

struct mr_slot {
    uint32_t hash, offset; /* an offset of 0 is a free slot */
};

struct mr_combiner {
    struct mr_slot *slots;
    size_t size, size_limit; /* powers of two; it starts small, to stay in the cache */
};

MR_INLINE struct mr_slot *mr_combiner_home(const struct mr_combiner *combiner, uint32_t hash)
{
    return &combiner->slots[hash & (combiner->size - 1)];
}

/* Looks at the two slots where the key most likely is, and takes no branch. */
MR_INLINE void mr_combiner_prefetch_record(const struct mr_combiner *combiner, const char *records,
                                           uint32_t hash)
{
    enum { SHORT_RECORD_BYTES = 24 };
    uint32_t probe = hash + (mr_combiner_home(combiner, hash)->hash != hash);
    const char *record = records + mr_combiner_home(combiner, probe)->offset;
    __builtin_prefetch(record);
    __builtin_prefetch(record + SHORT_RECORD_BYTES);
}

/* The slot of the record with this key, or else the free one where it belongs. */
MR_INLINE struct mr_slot *mr_combiner_find(const struct mr_combiner *combiner, const char *records,
                                           uint32_t hash, struct mr_slice key)
{
    for (uint32_t probe = hash;; probe++) {
        struct mr_slot *slot = mr_combiner_home(combiner, probe);
        if (slot->offset == 0 ||
            (slot->hash == hash &&
             mr_padded_equal(key, mr_record_key(mr_record_at(records + slot->offset)))))
            return slot;
    }
}

/* Takes its slots from the end of the buffer's memory. */
void mr_combiner_open(struct mr_combiner *combiner, struct mr_sort_buffer *buffer);
/* Makes the table as large as the buffer's records need, and enters them all. */
void mr_combiner_rebuild(struct mr_combiner *combiner, const struct mr_sort_buffer *buffer);
