#include "common/sort/radix.h"

#include "common/text/scanner.h"

/* Counts of entries. The last is as many as stay in the cache. */
enum { FEW = 24, MANY = 2048, CACHED_MAX = 1 << 17 };
enum { DIGIT_BITS_MAX = 12, CACHED_BUCKET_BITS = 13, LOOK_AHEAD = 12, FIRST_REACH = 256 };

MR_INLINE int bit_width(uint64_t word)
{
    return word == 0 ? 0 : 64 - __builtin_clzll(word);
}

/* The bits in which some two prefixes differ. */
MR_INLINE uint64_t varying_bits(const struct mr_entry *entries, size_t count)
{
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= entries[i].prefix ^ entries[0].prefix;
    return varying;
}

/* Drops the high bits that a byte has alike in all prefixes. Text uses few of a byte's values, so
 * this lets one pass take in three digits of a number where it would have taken one. */
MR_WIDEST_VECTORS static void pack(struct mr_entry *entries, size_t count)
{
    uint64_t varying = varying_bits(entries, count), masks[8], shifts[8];
    for (int byte = 0, kept = 0; byte < 8; byte++) {
        int width = bit_width(varying >> 8 * byte & 0xff);
        masks[byte] = (((uint64_t)1 << width) - 1) << 8 * byte;
        shifts[byte] = (uint64_t)(8 * byte - kept);
        kept += width;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t packed = 0;
        for (int byte = 0; byte < 8; byte++)
            packed |= (entries[i].prefix & masks[byte]) >> shifts[byte];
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

/* Some adjacent bits of a prefix. */
struct digit {
    int shift;
    size_t values;
};

MR_INLINE size_t value_of(struct digit digit, const struct mr_entry *entry)
{
    return entry->prefix >> digit.shift & (digit.values - 1);
}

/* Leaves in `ends` where each bucket ends, and returns the size of the largest. */
MR_INLINE uint32_t deal(struct mr_entry *to, const struct mr_entry *from, size_t count,
                        struct digit digit, uint32_t *ends)
{
    uint32_t largest = 0;
    memset(ends, 0, digit.values * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[value_of(digit, &from[i])]++;
    for (uint32_t bucket = 0, start = 0; bucket < digit.values; bucket++) {
        uint32_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
        largest = MR_MAX(largest, size);
    }
    for (size_t i = 0; i < count; i++)
        to[ends[value_of(digit, &from[i])]++] = from[i];
    return largest;
}

static void radix_sort(struct mr_entry *entries, struct mr_entry *spare, size_t count);

/* Deals the entries into buckets by their highest digit, and sorts each large bucket. The small
 * ones are put in order on the way back. */
static void sort_by_one_digit(struct mr_entry *entries, struct mr_entry *spare, size_t count,
                              int top)
{
    /* Either buckets that suit two digits, or about one for each entry. */
    int wanted = bit_width(count) + (count > CACHED_MAX ? -CACHED_BUCKET_BITS : 1);
    int bits =
        top <= DIGIT_BITS_MAX && count >= MANY ? top : MR_MIN(MR_MIN(wanted, DIGIT_BITS_MAX), top);
    struct digit digit = {top - bits, (size_t)1 << bits};
    uint32_t ends[1 << DIGIT_BITS_MAX], largest = deal(spare, entries, count, digit, ends);
    for (size_t at = 0, start = 0; largest > FEW && at < digit.values; start = ends[at++])
        if (ends[at] - start > FEW)
            radix_sort(spare + start, entries + start, ends[at] - start);
    insertion_sort(entries, spare, count);
}

/* Deals them by the second digit and then by the first. That leaves so few out of order that the
 * insertion sort's branches are predicted. */
static void sort_by_two_digits(struct mr_entry *entries, struct mr_entry *spare, size_t count,
                               int top)
{
    int bits = MR_MIN(MR_MIN(bit_width(count) - 2, DIGIT_BITS_MAX), top / 2), low = top - 2 * bits;
    uint32_t ends[1 << DIGIT_BITS_MAX];
    deal(spare, entries, count, (struct digit){low, (size_t)1 << bits}, ends);
    deal(entries, spare, count, (struct digit){low + bits, (size_t)1 << bits}, ends);
    for (size_t at = 0, end; at + FEW < count; at = end) {
        uint64_t digits = entries[at].prefix >> low;
        end = at + 1;
        if (MR_LIKELY(entries[at + FEW].prefix >> low != digits))
            continue;
        while (end < count && entries[end].prefix >> low == digits)
            end++;
        radix_sort(entries + at, spare, end - at);
    }
    insertion_sort(entries, entries, count);
}

static void radix_sort(struct mr_entry *entries, struct mr_entry *spare, size_t count)
{
    int top = bit_width(varying_bits(entries, count));
    if (top > DIGIT_BITS_MAX && count >= MANY && count <= CACHED_MAX)
        sort_by_two_digits(entries, spare, count, top);
    else if (top > 0)
        sort_by_one_digit(entries, spare, count, top);
}

void mr_entries_sort(struct mr_entry *entries, struct mr_entry *spare, size_t count)
{
    if (count <= FEW) {
        insertion_sort(entries, entries, count);
        return;
    }
    if (count >= MANY)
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
