#include "common/format/name_index.h"

#include "common/column/hash.h"
#include "common/text/utf8.h"

struct mr_name_slot {
    struct mr_slice name; /* its data is NULL in a free slot */
    uint64_t hash;
    size_t number;
};

static uint64_t hash_of(const struct mr_name_index *index, struct mr_slice name)
{
    struct mr_buffer lowered = {0};
    uint64_t hash = 0;
    if (index->ignores_case) {
        mr_utf8_lowercase(&lowered, name);
        name = mr_buffer_slice(&lowered);
    }
    for (size_t at = 0; at < name.size; at++)
        hash = mr_hash_combine(hash, (unsigned char)name.data[at]);
    mr_buffer_free(&lowered);
    return mr_hash_word(hash);
}

/* The slot that holds the name, or else the free one where it belongs. */
static struct mr_name_slot *slot_of(const struct mr_name_index *index, struct mr_slice name,
                                    uint64_t hash)
{
    for (size_t at = hash;; at++) {
        struct mr_name_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (slot->name.data == NULL)
            return slot;
        if (slot->hash == hash &&
            (index->ignores_case ? mr_utf8_equal_ignoring_case(slot->name, name)
                                 : mr_slice_equal(slot->name, name)))
            return slot;
    }
}

size_t mr_name_find(const struct mr_name_index *index, struct mr_slice name)
{
    if (index->count == 0)
        return MR_NO_NAME;
    const struct mr_name_slot *slot = slot_of(index, name, hash_of(index, name));
    return slot->name.data != NULL ? slot->number : MR_NO_NAME;
}

static void grow(struct mr_arena *arena, struct mr_name_index *index)
{
    struct mr_name_index old = *index;
    index->capacity = MR_MAX(2 * old.capacity, 8);
    index->slots = MR_NEW_ARRAY(arena, struct mr_name_slot, index->capacity);
    for (size_t at = 0; at < old.capacity; at++)
        if (old.slots[at].name.data != NULL)
            *slot_of(index, old.slots[at].name, old.slots[at].hash) = old.slots[at];
}

size_t mr_name_add(struct mr_arena *arena, struct mr_name_index *index, struct mr_slice name,
                   size_t number)
{
    if (2 * index->count >= index->capacity)
        grow(arena, index);
    uint64_t hash = hash_of(index, name);
    struct mr_name_slot *slot = slot_of(index, name, hash);
    if (slot->name.data == NULL) {
        *slot = (struct mr_name_slot){name, hash, number};
        index->count++;
    }
    return slot->number;
}
