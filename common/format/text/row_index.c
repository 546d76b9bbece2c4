/* Each block of 64 bytes becomes masks with a bit for each byte. The running parity of the quotes'
 * mask tells which bytes are inside quotes; the separators and line ends outside are the stops.
 *
 * A stretch of blocks passes three loops in turn, since in one loop each step would wait for the
 * one before. The middle loop is plain arithmetic, which is done for four blocks at
 * once. One body serves all processors. Only the making of masks and the listing of bits differ. */
#include "common/format/text/row_index.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

struct block_masks {
    uint64_t separators, quotes, feeds, returns, wide;
};

/* Stretches start short, so that little is wasted where few rows are plain. */
enum { FIRST_STRETCH = 8, LONGEST_STRETCH = 128 };

enum { LANES = 4 };
typedef uint64_t lanes __attribute__((vector_size(LANES * 8), aligned(8), may_alias));

/* Masks by block. Those with one more start with the last block of the stretch before. */
struct stretch {
    size_t count;
    uint64_t separators[LONGEST_STRETCH + 1], quotes[LONGEST_STRETCH + 1];
    uint64_t feeds[LONGEST_STRETCH + 1], returns[LONGEST_STRETCH + 1];
    uint64_t starts_inside[LONGEST_STRETCH]; /* all ones or none */
    uint64_t faults[LONGEST_STRETCH]; /* the bytes at which a row shows that it is not plain */
    uint64_t stops[LONGEST_STRETCH], line_ends[LONGEST_STRETCH];

    /* Of all stretches so far. */
    uint64_t ends_inside, doubled, wide;
    size_t stop_count;
};

typedef struct block_masks masks_function(const char *block, char separator);
/* Writes `base` plus the place of each bit. It may write up to 64 entries. */
typedef void list_function(uint64_t bits, size_t base, uint16_t *into);

MR_INLINE uint64_t below_lowest(uint64_t bits)
{
    return ~bits & (bits - 1);
}

static void set_masks(struct stretch *stretch, size_t place, struct block_masks masks)
{
    stretch->separators[place] = masks.separators;
    stretch->quotes[place] = masks.quotes;
    stretch->feeds[place] = masks.feeds;
    stretch->returns[place] = masks.returns;
}

MR_INLINE void make_masks(const struct mr_row_index *index, struct mr_slice text,
                          struct stretch *stretch, masks_function *masks_of)
{
    const char separator = index->separator;
    const uint64_t has_quotes = index->has_quotes ? UINT64_MAX : 0;
    const size_t count = stretch->count = (text.size + MR_BLOCK - 1) / MR_BLOCK;
    uint64_t inside = stretch->ends_inside, wide = 0;
    for (size_t i = 0; i < count; i++) {
        struct block_masks masks = masks_of(text.data + i * MR_BLOCK, separator);
        masks.quotes &= has_quotes;
        set_masks(stretch, i + 1, masks);
        stretch->starts_inside[i] = inside;
        inside ^= 0 - (uint64_t)__builtin_parityll(masks.quotes);
        wide |= masks.wide;
    }
    stretch->ends_inside = inside;
    stretch->wide |= wide;
}

/* Escapes are faults, and so is all that lies past the text, up to a whole number of lanes. */
MR_INLINE void mark_faults(char escape, struct mr_slice text, struct stretch *stretch)
{
    memset(stretch->faults, 0, sizeof stretch->faults);
    for (size_t i = 0; escape != '\0' && i < stretch->count; i++)
        stretch->faults[i] = mr_mask_any(text.data + i * MR_BLOCK, escape, escape, escape);
    if (text.size % MR_BLOCK != 0)
        stretch->faults[stretch->count - 1] |= UINT64_MAX << text.size % MR_BLOCK;
    for (; stretch->count % LANES != 0; stretch->count++) {
        set_masks(stretch, stretch->count + 1, (struct block_masks){0});
        stretch->starts_inside[stretch->count] = 0;
        stretch->faults[stretch->count] = UINT64_MAX;
    }
}

/* Macros, since how a function passes such vectors depends on the processor. */
#define LANES_AT(masks, i) (*(lanes *)&(masks)[i])
#define SPECIAL_BYTES(stretch, i)                                                                  \
    (LANES_AT((stretch)->separators, i) | LANES_AT((stretch)->quotes, i) |                         \
     LANES_AT((stretch)->feeds, i) | LANES_AT((stretch)->returns, i))
#define BYTES_AFTER(mask, mask_before) ((mask) << 1 | (mask_before) >> 63)

/* A quote must open after a special byte and close before one. Returns whether all is plain. */
MR_INLINE bool find_stops(struct stretch *stretch)
{
    lanes doubled = {0}, faults = {0};
    for (size_t i = 0, count = stretch->count; i < count; i += LANES) {
        lanes quotes = LANES_AT(stretch->quotes, i + 1), parity = quotes;
#pragma GCC unroll 6
        for (int shift = 1; shift < 64; shift *= 2)
            parity ^= parity << shift;
        lanes outside = ~(parity ^ quotes ^ LANES_AT(stretch->starts_inside, i));
        lanes special = SPECIAL_BYTES(stretch, i + 1);
        lanes feeds = LANES_AT(stretch->feeds, i + 1), returns = LANES_AT(stretch->returns, i + 1);
        lanes after_closing = BYTES_AFTER(quotes, LANES_AT(stretch->quotes, i)) & outside;
        lanes line_ends = returns | (feeds & ~BYTES_AFTER(returns, LANES_AT(stretch->returns, i)));
        LANES_AT(stretch->faults, i) |=
            (quotes & outside & ~BYTES_AFTER(special, SPECIAL_BYTES(stretch, i))) |
            (after_closing & ~special) | ((feeds | returns) & ~outside);
        LANES_AT(stretch->line_ends, i) = line_ends;
        LANES_AT(stretch->stops, i) = (LANES_AT(stretch->separators, i + 1) & outside) | line_ends;
        faults |= LANES_AT(stretch->faults, i);
        doubled |= quotes & after_closing;
    }
    stretch->doubled |= doubled[0] | doubled[1] | doubled[2] | doubled[3];
    return (faults[0] | faults[1] | faults[2] | faults[3]) == 0;
}

static void end_at_first_fault(struct stretch *stretch)
{
    size_t last = 0;
    while (stretch->faults[last] == 0)
        last++;
    stretch->line_ends[last] &= below_lowest(stretch->faults[last]);
    stretch->count = last + 1;
}

MR_INLINE void list_stops(struct mr_row_index *index, struct stretch *stretch, size_t offset,
                          list_function *list)
{
    size_t stop_count = stretch->stop_count, row_count = index->row_count;
    for (size_t i = 0, count = stretch->count; i < count; i++) {
        uint64_t stops = stretch->stops[i], line_ends = stretch->line_ends[i];
        list(stops, offset + i * MR_BLOCK, index->stops + stop_count);
        do { /* two are written even if there is none, which spares a branch that is hard to predict
              */
            for (int j = 0; j < 2; j++, line_ends &= line_ends - 1) {
                index->row_ends[row_count] =
                    (uint16_t)(stop_count +
                               (size_t)__builtin_popcountll(stops & below_lowest(line_ends)));
                row_count += line_ends != 0;
            }
        } while (line_ends != 0);
        stop_count += (size_t)__builtin_popcountll(stops);
    }
    stretch->stop_count = stop_count;
    index->row_count = row_count;
}

MR_INLINE void build(struct mr_row_index *index, struct mr_slice text, masks_function *masks_of,
                     list_function *list)
{
    const size_t size = MR_MIN(text.size, MR_INDEXED_SIZE_MAX);
    struct stretch stretch;
    stretch.ends_inside = stretch.doubled = stretch.wide = 0;
    index->row_count = stretch.stop_count = 0;
    set_masks(&stretch, 0, (struct block_masks){.feeds = UINT64_MAX});
    bool is_plain = true;
    for (size_t at = 0, blocks = FIRST_STRETCH; at < size && is_plain;) {
        struct mr_slice part = {text.data + at, MR_MIN(size - at, blocks * MR_BLOCK)};
        make_masks(index, part, &stretch, masks_of);
        mark_faults(index->escape, part, &stretch);
        is_plain = find_stops(&stretch);
        if (!is_plain)
            end_at_first_fault(&stretch);
        list_stops(index, &stretch, at, list);
        size_t last = stretch.count;
        set_masks(&stretch, 0,
                  (struct block_masks){stretch.separators[last], stretch.quotes[last],
                                       stretch.feeds[last], stretch.returns[last]});
        at += part.size;
        blocks = MR_MIN(4 * blocks, LONGEST_STRETCH);
    }
    index->has_doubled_quote = stretch.doubled != 0;
    index->is_ascii = stretch.wide == 0;
}

MR_INLINE struct block_masks masks_by_16(const char *block, char separator)
{
    uint64_t bytes = 0;
    for (size_t at = 0; at < MR_BLOCK; at += sizeof bytes)
        bytes |= mr_load64(block + at);
    return (struct block_masks){mr_mask_any(block, separator, separator, separator),
                                mr_mask_any(block, '"', '"', '"'),
                                mr_mask_any(block, '\n', '\n', '\n'),
                                mr_mask_any(block, '\r', '\r', '\r'), bytes & 0x8080808080808080U};
}

/* Eight at a time, since the end of a loop over single bits is mispredicted in most blocks. */
MR_INLINE void list_by_counting(uint64_t bits, size_t base, uint16_t *into)
{
    do {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++, bits &= bits - 1)
            *into++ = (uint16_t)(base + (size_t)__builtin_ctzll(bits | (uint64_t)1 << 63));
    } while (bits != 0);
}

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define WITH_AVX512 __attribute__((target("avx512bw,avx512vl,avx512vbmi2,bmi,bmi2,popcnt")))

WITH_AVX2 static inline uint64_t top_bits(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

WITH_AVX2 static inline uint64_t equal_bytes(__m256i low, __m256i high, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    return top_bits(_mm256_cmpeq_epi8(low, wanted), _mm256_cmpeq_epi8(high, wanted));
}

WITH_AVX2 static inline struct block_masks masks_by_32(const char *block, char separator)
{
    __m256i low = _mm256_loadu_si256((const void *)block);
    __m256i high = _mm256_loadu_si256((const void *)(block + 32));
    return (struct block_masks){equal_bytes(low, high, separator), equal_bytes(low, high, '"'),
                                equal_bytes(low, high, '\n'), equal_bytes(low, high, '\r'),
                                top_bits(low, high)};
}

WITH_AVX2 __attribute__((flatten)) static void build_by_32(struct mr_row_index *index,
                                                           struct mr_slice text)
{
    build(index, text, masks_by_32, list_by_counting);
}

WITH_AVX512 static inline struct block_masks masks_by_64(const char *block, char separator)
{
    __m512i bytes = _mm512_loadu_si512(block);
    return (struct block_masks){_mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(separator)),
                                _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('"')),
                                _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\n')),
                                _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\r')),
                                _mm512_movepi8_mask(bytes)};
}

WITH_AVX512 static inline void list_by_compressing(uint64_t bits, size_t base, uint16_t *into)
{
    const __m512i places = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    __m512i chosen = _mm512_maskz_compress_epi8(bits, places), add = _mm512_set1_epi16((short)base);
    __m512i first = _mm512_cvtepu8_epi16(_mm512_castsi512_si256(chosen));
    _mm512_storeu_si512(into, _mm512_add_epi16(first, add));
    if (MR_UNLIKELY(__builtin_popcountll(bits) > 32)) {
        __m512i second = _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(chosen, 1));
        _mm512_storeu_si512(into + 32, _mm512_add_epi16(second, add));
    }
}

WITH_AVX512 __attribute__((flatten)) static void build_by_64(struct mr_row_index *index,
                                                             struct mr_slice text)
{
    build(index, text, masks_by_64, list_by_compressing);
}
#endif

enum mr_vector_width mr_widest_vectors(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl"))
        return MR_VECTORS_OF_64;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return MR_VECTORS_OF_32;
#endif
    return MR_VECTORS_OF_16;
}

void mr_row_index_build(struct mr_row_index *index, struct mr_slice text)
{
    switch (index->vector_width) {
#ifdef __x86_64__
    case MR_VECTORS_OF_64:
        build_by_64(index, text);
        break;
    case MR_VECTORS_OF_32:
        build_by_32(index, text);
        break;
#endif
    default:
        build(index, text, masks_by_16, list_by_counting);
    }
}
