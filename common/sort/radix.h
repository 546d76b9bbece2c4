/* A stable sort of records by key, which looks at the records as little as it can.
 *
 * Each record has a small entry with a prefix of its key. Sort the entries by prefix, then settle
 * each stretch of equal prefixes, best just before its records are used. */
#pragma once

#include "common/sort/record.h"

#define MR_PREFIX_BYTES 7

struct mr_entry {
    uint64_t prefix;
    uint32_t offset, size; /* of the record */
};

/* Seven bytes of a key from `depth`, then how many it has left, up to eight. */
MR_INLINE uint64_t mr_prefix_of(struct mr_slice key, size_t depth)
{
    size_t left = key.size - depth;
    uint64_t bytes = be64toh(mr_words_at(key.data + depth, MR_MIN(left, MR_PREFIX_BYTES)).first);
    return bytes | MR_MIN(left, MR_PREFIX_BYTES + 1);
}

/* `spare` has room for as many entries. Prefixes may change, but keep their order. */
void mr_entries_sort(struct mr_entry *entries, struct mr_entry *spare, size_t count);
/* Sorts entries whose prefixes at `depth` are equal by the rest of their keys. */
void mr_entries_settle(struct mr_entry *entries, struct mr_entry *spare, size_t count,
                       const char *records, size_t depth);

/* Both of those. */
void mr_entries_sort_whole(struct mr_entry *entries, struct mr_entry *spare, size_t count,
                           const char *records, size_t depth);

/* How many entries from the first have its prefix. */
MR_INLINE size_t mr_entries_tied(const struct mr_entry *entries, size_t count)
{
    size_t tied = 1;
    while (tied < count && entries[tied].prefix == entries[0].prefix)
        tied++;
    return tied;
}
