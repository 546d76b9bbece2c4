/* A record as it lies in the sort buffer and in runs: sizes, key, value.
 *
 * The sizes are one little-endian word: key in 10 bits, group in 10, value in 11. If they do not
 * fit, there are three words, and the first has its top bit set. */
#pragma once

#include "common/base/slice.h"

#define MR_SHORT_HEAD 4
#define MR_RECORD_HEAD_MAX 12
#define MR_LONG_RECORD 0x80000000U

/* Its bytes are padded. */
struct mr_record {
    const char *start, *key;
    uint32_t key_size, group_size, value_size;
};

MR_INLINE struct mr_record mr_record_at(const char *start)
{
    uint32_t word = le32toh(mr_load32(start));
    if (MR_LIKELY(word < MR_LONG_RECORD))
        return (struct mr_record){start, start + MR_SHORT_HEAD, word & 1023, word >> 10 & 1023,
                                  word >> 20};
    return (struct mr_record){start, start + MR_RECORD_HEAD_MAX, word - MR_LONG_RECORD,
                              le32toh(mr_load32(start + 4)), le32toh(mr_load32(start + 8))};
}

MR_INLINE struct mr_slice mr_record_key(struct mr_record record)
{
    return (struct mr_slice){record.key, record.key_size};
}

MR_INLINE struct mr_slice mr_record_group(struct mr_record record)
{
    return (struct mr_slice){record.key, record.group_size};
}

MR_INLINE struct mr_slice mr_record_bytes(struct mr_record record)
{
    return mr_slice_between(record.start, record.key + record.key_size + record.value_size);
}

MR_INLINE bool mr_record_is_short(struct mr_record record)
{
    return (record.key_size | record.value_size >> 1) < 1024;
}

MR_INLINE uint32_t mr_record_short_head(struct mr_record record)
{
    return htole32(record.key_size | record.group_size << 10 | record.value_size << 20);
}

/* Writes a record's sizes, and returns where its key goes. */
MR_INLINE char *mr_record_write_head(char *to, struct mr_record from)
{
    if (MR_LIKELY(mr_record_is_short(from))) {
        mr_store32(to, mr_record_short_head(from));
        return to + MR_SHORT_HEAD;
    }
    mr_store32(to, htole32(from.key_size + MR_LONG_RECORD));
    mr_store32(to + 4, htole32(from.group_size));
    mr_store32(to + 8, htole32(from.value_size));
    return to + MR_RECORD_HEAD_MAX;
}

/* Copies a record's key and value from padded bytes, and returns the end of the copy. */
MR_INLINE char *mr_record_write(char *to, struct mr_record from)
{
    to = mr_record_write_head(to, from);
    mr_padded_copy(to, (struct mr_slice){from.key, (size_t)from.key_size + from.value_size});
    return to + from.key_size + from.value_size;
}

/* Sixteen bytes, with zeros past the end of the text. */
struct mr_words {
    uint64_t first, second;
};

MR_INLINE struct mr_words mr_words_at(const char *bytes, size_t size)
{
    static const uint64_t ones_then_zeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const char *mask = (const char *)ones_then_zeros + 16 - MR_MIN(size, 16);
    return (struct mr_words){mr_load64(bytes) & mr_load64(mask),
                             mr_load64(bytes + 8) & mr_load64(mask + 8)};
}

MR_INLINE bool mr_padded_equal(struct mr_slice a, struct mr_slice b)
{
    struct mr_words x = mr_words_at(a.data, a.size), y = mr_words_at(b.data, b.size);
    if (((x.first ^ y.first) | (x.second ^ y.second) | (a.size ^ b.size)) != 0)
        return false;
    return a.size <= 16 || memcmp(a.data + 16, b.data + 16, a.size - 16) == 0;
}

MR_INLINE uint64_t mr_words_hash(struct mr_words words, uint64_t seed)
{
    uint64_t a = words.first ^ 0x9e3779b97f4a7c15U, b = words.second ^ 0xc2b2ae3d27d4eb4fU ^ seed;
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64) ^ a ^ b;
}

MR_INLINE uint32_t mr_key_hash(struct mr_slice key)
{
    uint64_t hash = mr_words_hash(mr_words_at(key.data, key.size), key.size);
    for (size_t at = 16; MR_UNLIKELY(at < key.size); at += 16)
        hash = mr_words_hash(mr_words_at(key.data + at, key.size - at), hash);
    return (uint32_t)(hash * 0x9e3779b97f4a7c15U >> 32);
}
