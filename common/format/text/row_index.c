/* Each block of 64 bytes becomes masks with a bit for each byte. The running parity of the quotes'
 * mask tells which bytes are inside quotes; the separators and line ends outside are the stops.
 * One body serves all processors. Only the making of masks and the listing of bits differ. */
#include "common/format/text/row_index.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

struct block_masks {
    uint64_t separators, quotes, feeds, returns, wide;
};

/* What the last byte of a block was, each as bit 0; `inside` is all ones or none. */
struct carry {
    uint64_t inside, boundary, closing, carriage_return;
};

typedef struct block_masks masks_function(const char *block, char separator);
/* Writes `base` plus the place of each bit. It may write up to 64 entries. */
typedef void list_function(uint64_t bits, size_t base, uint16_t *into);

MR_INLINE uint64_t running_parity(uint64_t bits)
{
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* The bytes at which a row shows that it is not plain. It leaves only true separators in `masks`.
 */
MR_INLINE uint64_t follow_quotes(struct block_masks *masks, struct carry *carry, uint64_t *doubled)
{
    uint64_t inside = running_parity(masks->quotes) ^ carry->inside;
    uint64_t opening = masks->quotes & inside, closing = masks->quotes & ~inside;
    uint64_t line_ends = masks->feeds | masks->returns;
    masks->separators &= ~inside;
    uint64_t boundaries = masks->separators | line_ends;
    uint64_t after_boundary = boundaries << 1 | carry->boundary;
    uint64_t after_closing = closing << 1 | carry->closing;
    carry->inside = 0 - (inside >> 63);
    carry->boundary = boundaries >> 63;
    carry->closing = closing >> 63;
    *doubled |= opening & after_closing;
    return (opening & ~(after_boundary | after_closing)) |
           (after_closing & ~(boundaries | opening)) | (line_ends & inside);
}

MR_INLINE uint64_t below_lowest(uint64_t bits)
{
    return ~bits & (bits - 1);
}

MR_INLINE void build(struct mr_row_index *index, struct mr_slice text, masks_function *masks_of,
                     list_function *list)
{
    const size_t size = MR_MIN(text.size, MR_INDEXED_SIZE_MAX);
    const char separator = index->separator, escape = index->escape;
    const bool has_quotes = index->has_quotes;
    struct carry carry = {.boundary = 1};
    uint64_t doubled = 0, wide = 0, faults = 0;
    size_t stop_count = 0, row_count = 0;
    for (size_t at = 0; at < size && faults == 0; at += MR_BLOCK) {
        struct block_masks masks = masks_of(text.data + at, separator);
        if (has_quotes)
            faults = follow_quotes(&masks, &carry, &doubled);
        if (MR_UNLIKELY(escape != '\0'))
            faults |= mr_mask_any(text.data + at, escape, escape, escape);
        if (MR_UNLIKELY(size - at < MR_BLOCK))
            faults |= UINT64_MAX << (size - at);
        uint64_t line_ends =
            (masks.returns | (masks.feeds & ~(masks.returns << 1 | carry.carriage_return))) &
            below_lowest(faults);
        uint64_t stops = masks.separators | line_ends;
        carry.carriage_return = masks.returns >> 63;
        wide |= masks.wide;
        list(stops, at, index->stops + stop_count);
        do { /* the first is written even if there is none, which spares a branch that cannot be
                predicted */
            index->row_ends[row_count] =
                (uint16_t)(stop_count +
                           (size_t)__builtin_popcountll(stops & below_lowest(line_ends)));
            row_count += line_ends != 0;
            line_ends &= line_ends - 1;
        } while (line_ends != 0);
        stop_count += (size_t)__builtin_popcountll(stops);
    }
    index->row_count = row_count;
    index->has_doubled_quote = doubled != 0;
    index->is_ascii = wide == 0;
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
#define WITH_AVX512 __attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2,popcnt")))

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
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bw"))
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
