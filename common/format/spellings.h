/* Notices a number that a column holds in two spellings, such as the versions 1.10 and 1.1, which
 * are one key. It remembers only recent numbers, so it can miss two that stand far apart. */
#pragma once

#include "common/value/decimal.h"

/* Zeroed, it is ready for use. */
struct mr_spellings {
    const char *clash; /* the first that was met, as in "1.10 and 1.1" */
    uint64_t *slots;   /* a hash of the value, and in the last byte its scale */
};

/* `slot_count` is a power of two, and the same in each call. */
void mr_spellings_add(struct mr_arena *arena, struct mr_spellings *spellings, size_t slot_count,
                      struct mr_decimal number);
