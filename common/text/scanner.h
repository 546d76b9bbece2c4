/* Finds bytes in padded text, 64 at a time. A mask has a bit for each byte, the first lowest. */
#pragma once

#include "common/base/slice.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Compiles a function once for each kind of processor, to be chosen at start-up. */
#if defined(__x86_64__) && !defined(__clang__)
#define MR_WIDEST_VECTORS __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define MR_WIDEST_VECTORS
#endif

#define MR_BLOCK 64

/* The bytes that are `one`, `two` or `three`. */
static inline uint64_t mr_mask_any_portable(const char *block, char one, char two, char three)
{
    uint64_t mask = 0;
    for (int i = 0; i < MR_BLOCK; i++)
        mask |= (uint64_t)(block[i] == one || block[i] == two || block[i] == three) << i;
    return mask;
}

/* ASCII white space: the space, and tab to carriage return. */
static inline uint64_t mr_mask_space_portable(const char *block)
{
    uint64_t mask = 0;
    for (int i = 0; i < MR_BLOCK; i++)
        mask |= (uint64_t)(block[i] == ' ' || (block[i] >= '\t' && block[i] <= '\r')) << i;
    return mask;
}

#ifdef __SSE2__
typedef signed char mr_lanes __attribute__((vector_size(16), aligned(1), may_alias));

/* Only the bits of the block's first half are sure. */
MR_INLINE uint64_t mr_mask_any_of_half(const char *block, char one, char two, char three)
{
    uint64_t mask = 0;
    for (int i = 0; i < MR_BLOCK / 2; i += 16) {
        mr_lanes bytes = *(const mr_lanes *)(block + i);
        mr_lanes hits = (bytes == one) | (bytes == two) | (bytes == three);
        mask |= (uint64_t)_mm_movemask_epi8((__m128i)hits) << i;
    }
    return mask;
}

MR_INLINE uint64_t mr_mask_any(const char *block, char one, char two, char three)
{
    return mr_mask_any_of_half(block, one, two, three) |
           mr_mask_any_of_half(block + MR_BLOCK / 2, one, two, three) << MR_BLOCK / 2;
}

MR_INLINE uint64_t mr_mask_space(const char *block)
{
    uint64_t mask = 0;
    for (int i = 0; i < MR_BLOCK; i += 16) {
        mr_lanes bytes = *(const mr_lanes *)(block + i);
        mr_lanes hits = (bytes == ' ') | ((bytes >= '\t') & (bytes <= '\r'));
        mask |= (uint64_t)_mm_movemask_epi8((__m128i)hits) << i;
    }
    return mask;
}
#else
#define mr_mask_any mr_mask_any_portable
#define mr_mask_any_of_half mr_mask_any_portable
#define mr_mask_space mr_mask_space_portable
#endif

MR_INLINE bool mr_is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* Past the LF, CR or CRLF at `at`, in a text that stops at `end`. */
MR_INLINE const char *mr_after_line_end(const char *at, const char *end)
{
    return at + 1 + (*at == '\r' && at + 1 < end && at[1] == '\n');
}

/* CRLF is one. The text is padded. */
static inline uint64_t mr_count_line_ends(struct mr_slice text)
{
    uint64_t count = 0;
    for (size_t at = 0; at < text.size; at++)
        count += text.data[at] == '\n' || (text.data[at] == '\r' && text.data[at + 1] != '\n');
    return count;
}

/* Visits each CR, LF and `wanted` byte. It has no end of its own: a line end must lie ahead. */
struct mr_scanner {
    const char *block;
    uint64_t mask;
    char wanted;
};

MR_INLINE struct mr_scanner mr_scanner_at(const char *at, char wanted)
{
    return (struct mr_scanner){at, mr_mask_any(at, '\n', '\r', wanted), wanted};
}

MR_INLINE const char *mr_scanner_next(struct mr_scanner *scanner)
{
    while (scanner->mask == 0)
        *scanner = mr_scanner_at(scanner->block + MR_BLOCK, scanner->wanted);
    const char *found = scanner->block + __builtin_ctzll(scanner->mask);
    scanner->mask &= scanner->mask - 1;
    return found;
}

/* The next one that is not before `from`. */
MR_INLINE const char *mr_scanner_from(struct mr_scanner *scanner, const char *from)
{
    const char *found;
    do
        found = mr_scanner_next(scanner);
    while (found < from);
    return found;
}
