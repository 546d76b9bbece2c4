/* Finds the record with a given key in a sort buffer: a hash table of offsets, in buckets whose
 * hashes are compared all at once. A full bucket overflows into the next. */
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "common/sort/sort_buffer.h"

#define MR_BUCKET_SLOTS 4

struct mr_bucket {
    uint32_t hashes[MR_BUCKET_SLOTS];
    uint32_t offsets[MR_BUCKET_SLOTS]; /* 0 in a free slot; those come last */
};

struct mr_combiner {
    struct mr_bucket *buckets;
    size_t size, size_limit; /* in buckets, powers of two; it starts small, to stay in the cache */
};

MR_INLINE struct mr_bucket *mr_combiner_home(const struct mr_combiner *combiner, uint32_t hash)
{
    return &combiner->buckets[hash & (combiner->size - 1)];
}

/* A bit for each of a bucket's hashes or offsets that is `wanted`. */
MR_INLINE unsigned mr_slots_with(const uint32_t numbers[MR_BUCKET_SLOTS], uint32_t wanted)
{
#ifdef __SSE2__
    __m128i all = _mm_loadu_si128((const __m128i *)numbers);
    return (unsigned)_mm_movemask_ps((__m128)_mm_cmpeq_epi32(all, _mm_set1_epi32((int)wanted)));
#else
    unsigned slots = 0;
    for (int slot = 0; slot < MR_BUCKET_SLOTS; slot++)
        slots |= (unsigned)(numbers[slot] == wanted) << slot;
    return slots;
#endif
}

/* Takes no branch. The offset of the record that most likely has the key, or of another, or 0. */
MR_INLINE uint32_t mr_combiner_guess(const struct mr_combiner *combiner, uint32_t hash)
{
    const struct mr_bucket *bucket = mr_combiner_home(combiner, hash);
    unsigned slots = mr_slots_with(bucket->hashes, hash) | 1U << (MR_BUCKET_SLOTS - 1);
    return bucket->offsets[__builtin_ctz(slots)];
}

/* The offset of the record with this key, or 0. */
uint32_t mr_combiner_find(const struct mr_combiner *combiner, const char *records, uint32_t hash,
                          struct mr_slice key);
bool mr_combiner_is_full(const struct mr_combiner *combiner, const struct mr_sort_buffer *buffer);
/* Enters the record that the buffer has just been given. */
void mr_combiner_add(struct mr_combiner *combiner, const struct mr_sort_buffer *buffer,
                     uint32_t hash, uint32_t offset);

/* Takes its buckets from the end of the memory of a buffer that is empty. */
void mr_combiner_open(struct mr_combiner *combiner, struct mr_sort_buffer *buffer);
/* For when the buffer has been emptied. */
void mr_combiner_clear(struct mr_combiner *combiner);
