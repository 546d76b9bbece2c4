#define XXH_STATIC_LINKING_ONLY /* for a state on the stack */
#include "common/base/checksum.h"

uint64_t mr_checksum_joined(struct mr_slice first, struct mr_slice second, uint64_t place)
{
    /* These calls fail only when they are given NULL. */
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    (void)XXH3_64bits_reset_withSeed(&state, place);
    (void)XXH3_64bits_update(&state, first.data, first.size);
    (void)XXH3_64bits_update(&state, second.data, second.size);
    return XXH3_64bits_digest(&state);
}

struct mr_digest {
    XXH3_state_t state;
};

struct mr_digest *mr_digest_new(struct mr_arena *arena)
{
    enum { ALIGNMENT = _Alignof(struct mr_digest) };
    char *memory = mr_arena_allocate(arena, sizeof(struct mr_digest) + ALIGNMENT, 1);
    struct mr_digest *digest = (void *)(memory + -(uintptr_t)memory % ALIGNMENT);
    (void)XXH3_64bits_reset(&digest->state);
    return digest;
}

void mr_digest_add(struct mr_digest *digest, struct mr_slice bytes)
{
    (void)XXH3_64bits_update(&digest->state, bytes.data, bytes.size);
}

uint64_t mr_digest_value(const struct mr_digest *digest)
{
    return XXH3_64bits_digest(&digest->state);
}
