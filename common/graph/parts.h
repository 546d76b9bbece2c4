/* How many parts a result has, unless the user says. */
#pragma once

#include "common/base/slice.h"

/* From the input's size alone, since the parts must not depend on the cluster. A multiple of four
 * leaves no slot idle in the last wave on the smallest machines, where that would cost most. */
static inline uint64_t mr_parts_for_input(uint64_t bytes)
{
    enum { FEW = 16, MANY = 1000, WAVE = 4 };
    uint64_t small = 1 + bytes / (64 * MR_MIB), large = 1 + bytes / (512 * MR_MIB);
    uint64_t parts = MR_MAX(MR_MIN(small, FEW), MR_MIN(large, MANY));
    return parts <= 2 ? parts : (parts + WAVE - 1) / WAVE * WAVE;
}
