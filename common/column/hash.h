/* Hashes of values, the same on every machine. Values of one type that are equal hash alike, in any
 * form and at any scale. All 64 bits are well mixed. */
#pragma once

#include "common/column/vector.h"

MR_INLINE uint64_t mr_hash_word(uint64_t word)
{
    word = (word ^ word >> 32) * 0xd6e8feb86659fd93U;
    word = (word ^ word >> 32) * 0xd6e8feb86659fd93U;
    return word ^ word >> 32;
}

MR_INLINE uint64_t mr_hash_combine(uint64_t hash, uint64_t next)
{
    return (hash << 23 | hash >> 41) * 0x9e3779b97f4a7c15U + next;
}

/* Of padded bytes. */
MR_INLINE uint64_t mr_hash_bytes(struct mr_slice bytes)
{
    uint64_t hash = bytes.size * 0x9e3779b97f4a7c15U;
    size_t at = 0;
    for (; at + 8 < bytes.size; at += 8) {
        hash = (hash ^ le64toh(mr_load64(bytes.data + at))) * 0xd6e8feb86659fd93U;
        hash ^= hash >> 29;
    }
    return mr_hash_word(hash ^ mr_padded_word(bytes, at));
}

uint64_t mr_hash_scalar(const struct mr_scalar *value);
/* `hashes[i]` belongs to the i-th selected row. A first column sets it, a later one is combined. */
void mr_hash_vector(const struct mr_vector *vector, struct mr_selection selection, bool is_first,
                    uint64_t *hashes);
