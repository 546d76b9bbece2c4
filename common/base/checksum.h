#pragma once

#include <xxhash.h>
#if __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h> /* the same hash, on the processor's widest vectors */
#endif

#include "common/base/memory.h"

/* Covers the place in the file too, so that bytes which are whole but misplaced do not pass. */
static inline uint64_t mr_checksum(struct mr_slice bytes, uint64_t place)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, place);
}

/* The same of two pieces, as if they were one. */
uint64_t mr_checksum_joined(struct mr_slice first, struct mr_slice second, uint64_t place);

/* The checksum of bytes that come in pieces, as `xxhsum -H3` gives it. It lives as long as its
 * arena. */
struct mr_digest;

struct mr_digest *mr_digest_new(struct mr_arena *arena);
void mr_digest_add(struct mr_digest *digest, struct mr_slice bytes);
uint64_t mr_digest_value(const struct mr_digest *digest);
