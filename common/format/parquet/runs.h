/* Small numbers as Parquet packs levels and a dictionary's codes: runs of one number, and between
 * them, numbers of a fixed count of bits. */
#pragma once

#include "common/base/buffer.h"

/* Set the first two, and zero the rest. `rest` is padded. */
struct mr_runs_reader {
    struct mr_slice rest;
    unsigned width; /* in bits, up to 32 */

    uint64_t left; /* of the present run */
    uint32_t repeated;
    const char *packed; /* NULL in a run of one number */
    uint64_t position;  /* within that */
};

/* Reads bits that stand alone, as a page's booleans do. */
struct mr_runs_reader mr_runs_of_bits(struct mr_slice bits);
/* False if there are not so many. */
bool mr_runs_read(struct mr_runs_reader *reader, uint32_t *numbers, size_t count);
/* Passes over the next `count` numbers if one run shows that they are all `number`. */
bool mr_runs_skip_repeats(struct mr_runs_reader *reader, uint32_t number, size_t count);

void mr_runs_write(struct mr_buffer *into, const uint32_t *numbers, size_t count, unsigned width);
/* With no runs and no headers, and filled up to a multiple of eight numbers. */
void mr_bits_write(struct mr_buffer *into, const uint32_t *numbers, size_t count, unsigned width);

static inline unsigned mr_bits_needed(uint64_t greatest)
{
    return greatest == 0 ? 0 : 64 - (unsigned)__builtin_clzll(greatest);
}

/* The number at `position` among padded ones of up to 64 bits. */
MR_INLINE uint64_t mr_bits_at(const char *packed, uint64_t position, unsigned width)
{
    uint64_t bit = position * width, number = le64toh(mr_load64(packed + bit / 8)) >> bit % 8;
    if (width + bit % 8 > 64)
        number |= le64toh(mr_load64(packed + bit / 8 + 8)) << (64 - bit % 8);
    return width == 64 ? number : number & (((uint64_t)1 << width) - 1);
}
