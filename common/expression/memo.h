/* A map from keys that are not zero to pointers, by which a walk meets a shared node only once. */
#pragma once

#include "common/base/memory.h"

/* A zeroed one is empty. */
struct mr_memo {
    struct mr_memo_entry *entries;
    size_t count, capacity;
};

/* The key's value, NULL at first. The place is good until the next call. */
const void **mr_memo_at(struct mr_memo *memo, uint64_t key);
/* True the first time for each key. */
bool mr_memo_add(struct mr_memo *memo, uint64_t key);
void mr_memo_free(struct mr_memo *memo);
