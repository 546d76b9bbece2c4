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
