#include "worker/engine/combiner.h"

enum { SMALLEST_SIZE = 256, RECORDS_PER_BUCKET = 2 };

uint32_t mr_combiner_find(const struct mr_combiner *combiner, const char *records, uint32_t hash,
                          struct mr_slice key)
{
    for (uint32_t probe = hash;; probe++) {
        const struct mr_bucket *bucket = mr_combiner_home(combiner, probe);
        for (unsigned slots = mr_slots_with(bucket->hashes, hash); slots != 0; slots &= slots - 1) {
            uint32_t offset = bucket->offsets[__builtin_ctz(slots)];
            if (offset == 0 || mr_padded_equal(key, mr_record_key(mr_record_at(records + offset))))
                return offset;
        }
        if (bucket->offsets[MR_BUCKET_SLOTS - 1] == 0)
            return 0;
    }
}

MR_INLINE void enter(const struct mr_combiner *combiner, uint32_t hash, uint32_t offset)
{
    uint32_t probe = hash;
    while (mr_combiner_home(combiner, probe)->offsets[MR_BUCKET_SLOTS - 1] != 0)
        probe++;
    struct mr_bucket *bucket = mr_combiner_home(combiner, probe);
    int slot = __builtin_ctz(mr_slots_with(bucket->offsets, 0));
    bucket->hashes[slot] = hash;
    bucket->offsets[slot] = offset;
}

static void empty(struct mr_combiner *combiner, size_t size)
{
    combiner->size = size;
    memset(combiner->buckets, 0, size * sizeof *combiner->buckets);
}

/* Enters the records as they came, so the frequent keys keep their own buckets. */
static void grow(struct mr_combiner *combiner, const struct mr_sort_buffer *buffer)
{
    enum { AT_ONCE = 64 };
    empty(combiner, 2 * combiner->size);
    for (size_t at = 0; at < buffer->used;) {
        uint32_t hashes[AT_ONCE], offsets[AT_ONCE];
        size_t count = 0;
        for (; count < AT_ONCE && at < buffer->used; count++) {
            offsets[count] = (uint32_t)(at + MR_PARTITION_BYTES);
            struct mr_record record = mr_record_at(buffer->memory + offsets[count]);
            hashes[count] = mr_key_hash(mr_record_key(record));
            __builtin_prefetch(mr_combiner_home(combiner, hashes[count]));
            at = offsets[count] + mr_record_bytes(record).size;
        }
        for (size_t i = 0; i < count; i++)
            enter(combiner, hashes[i], offsets[i]);
    }
}

bool mr_combiner_is_full(const struct mr_combiner *combiner, const struct mr_sort_buffer *buffer)
{
    return buffer->count >= RECORDS_PER_BUCKET * combiner->size_limit;
}

void mr_combiner_add(struct mr_combiner *combiner, const struct mr_sort_buffer *buffer,
                     uint32_t hash, uint32_t offset)
{
    if (buffer->count > RECORDS_PER_BUCKET * combiner->size)
        grow(combiner, buffer);
    else
        enter(combiner, hash, offset);
}

void mr_combiner_open(struct mr_combiner *combiner, struct mr_sort_buffer *buffer)
{
    combiner->size_limit = SMALLEST_SIZE;
    while (2 * combiner->size_limit * sizeof(struct mr_bucket) <= buffer->capacity / 3)
        combiner->size_limit *= 2;
    buffer->capacity -= combiner->size_limit * sizeof(struct mr_bucket);
    combiner->buckets = (struct mr_bucket *)(buffer->memory + buffer->capacity);
    mr_combiner_clear(combiner);
}

void mr_combiner_clear(struct mr_combiner *combiner)
{
    empty(combiner, SMALLEST_SIZE);
}
