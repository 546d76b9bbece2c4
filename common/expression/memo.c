#include "common/expression/memo.h"

#include <stdlib.h>

#include "common/column/hash.h"

struct mr_memo_entry {
    uint64_t key;
    const void *value;
};

static struct mr_memo_entry *find(const struct mr_memo *memo, uint64_t key)
{
    for (size_t at = mr_hash_word(key);; at++) {
        struct mr_memo_entry *entry = &memo->entries[at & (memo->capacity - 1)];
        if (entry->key == key || entry->key == 0)
            return entry;
    }
}

static void grow(struct mr_memo *memo)
{
    struct mr_memo old = *memo;
    memo->capacity = MR_MAX(16, 2 * old.capacity);
    memo->entries = mr_allocate(memo->capacity, sizeof *memo->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key != 0)
            *find(memo, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

const void **mr_memo_at(struct mr_memo *memo, uint64_t key)
{
    if (2 * memo->count >= memo->capacity)
        grow(memo);
    struct mr_memo_entry *entry = find(memo, key);
    memo->count += entry->key == 0;
    entry->key = key;
    return &entry->value;
}

bool mr_memo_add(struct mr_memo *memo, uint64_t key)
{
    size_t count = memo->count;
    mr_memo_at(memo, key);
    return memo->count > count;
}

void mr_memo_free(struct mr_memo *memo)
{
    free(memo->entries);
    *memo = (struct mr_memo){0};
}
