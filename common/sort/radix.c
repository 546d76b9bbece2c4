#include "common/sort/radix.h"

enum { FEW = 24, WORTH_PACKING = 2048, DIGIT_BITS_MAX = 12, LOOK_AHEAD = 12, FIRST_REACH = 256 };

MR_INLINE int bit_width(uint64_t word)
{
    return word == 0 ? 0 : 64 - __builtin_clzll(word);
}

/* The bits in which some two prefixes differ. */
static uint64_t varying_bits(const struct mr_entry *entries, size_t count)
{
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= entries[i].prefix ^ entries[0].prefix;
    return varying;
}

/* Drops the high bits that a byte has alike in all prefixes. Text uses few of a byte's values, so
 * this lets one pass take in three digits of a number where it would have taken one. */
static void pack(struct mr_entry *entries, size_t count)
{
    uint64_t varying = varying_bits(entries, count), masks[8];
    int shifts[8], kept = 0, parts = 0;
    for (int low = 0; low < 64; low += 8) {
        int width = bit_width(varying >> low & 0xff);
        masks[parts] = (((uint64_t)1 << width) - 1) << low;
        shifts[parts] = low - kept;
        kept += width;
        parts += width > 0;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t packed = 0;
        for (int part = 0; part < parts; part++)
            packed |= (entries[i].prefix & masks[part]) >> shifts[part];
        entries[i].prefix = packed;
    }
}

/* `from` may be `to`. Quick if every entry is near its place. */
MR_INLINE void insertion_sort(struct mr_entry *to, const struct mr_entry *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct mr_entry entry = from[i];
        size_t place = i;
        for (; place > 0 && to[place - 1].prefix > entry.prefix; place--)
            to[place] = to[place - 1];
        to[place] = entry;
    }
}

/* Deals the entries into buckets by their highest varying bits, and does the same to each large
 * bucket. The small ones are put in order on the way back. */
static void radix_sort(struct mr_entry *entries, struct mr_entry *spare, size_t count)
{
    int top = bit_width(varying_bits(entries, count));
    if (top == 0)
        return;
    int bits = MR_MIN(MR_MIN(bit_width(count) + 1, DIGIT_BITS_MAX), top), shift = top - bits;
    size_t buckets = (size_t)1 << bits;
    uint32_t ends[1 << DIGIT_BITS_MAX], largest = 0;
    memset(ends, 0, buckets * sizeof ends[0]);
    for (size_t i = 0; i < count; i++)
        ends[entries[i].prefix >> shift & (buckets - 1)]++;
    for (uint32_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        uint32_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
        largest = MR_MAX(largest, size);
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[entries[i].prefix >> shift & (buckets - 1)]++] = entries[i];
    for (size_t bucket = 0, start = 0; largest > FEW && bucket < buckets; start = ends[bucket++])
        if (ends[bucket] - start > FEW)
            radix_sort(spare + start, entries + start, ends[bucket] - start);
    insertion_sort(entries, spare, count);
}

void mr_entries_sort(struct mr_entry *entries, struct mr_entry *spare, size_t count)
{
    if (count <= FEW) {
        insertion_sort(entries, entries, count);
        return;
    }
    if (count >= WORTH_PACKING)
        pack(entries, count);
    radix_sort(entries, spare, count);
}

MR_INLINE struct mr_slice key_of(const struct mr_entry *entry, const char *records)
{
    return mr_record_key(mr_record_at(records + entry->offset));
}

/* If all prefixes are equal, returns how many bytes from `depth` the keys share, up to `reach`. */
static size_t load_prefixes(struct mr_entry *entries, size_t count, const char *records,
                            size_t depth, size_t reach)
{
    struct mr_slice first = mr_slice_from(key_of(entries, records), depth);
    size_t shared = MR_MIN(first.size, reach);
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            __builtin_prefetch(records + entries[i + LOOK_AHEAD].offset + MR_MIN(depth, 32));
        struct mr_slice key = key_of(&entries[i], records);
        entries[i].prefix = mr_prefix_of(key, depth);
        if (entries[i].prefix != entries[0].prefix)
            shared = 0;
        else if (i > 0 && shared > 0)
            shared =
                mr_padded_shared((struct mr_slice){first.data, shared}, mr_slice_from(key, depth));
    }
    return shared;
}

void mr_entries_settle(struct mr_entry *entries, struct mr_entry *spare, size_t count,
                       const char *records, size_t depth)
{
    if (key_of(entries, records).size <= depth + MR_PREFIX_BYTES)
        return; /* the prefixes held the keys' ends, so the keys are equal */
    depth += MR_PREFIX_BYTES;
    /* The reach grows only with what all keys have shared. Else keys of falling length would each
     * be compared to their ends at every depth, only for the last to show that it was in vain. */
    for (size_t reach = FIRST_REACH, shared;
         (shared = load_prefixes(entries, count, records, depth, reach)) > 0; reach *= 2) {
        if (key_of(entries, records).size <= depth + MR_PREFIX_BYTES)
            return;
        depth += shared;
    }
    mr_entries_sort_whole(entries, spare, count, records, depth);
}

void mr_entries_sort_whole(struct mr_entry *entries, struct mr_entry *spare, size_t count,
                           const char *records, size_t depth)
{
    mr_entries_sort(entries, spare, count);
    for (size_t at = 0, tied; at < count; at += tied)
        if ((tied = mr_entries_tied(entries + at, count - at)) > 1)
            mr_entries_settle(entries + at, spare, tied, records, depth);
}
