/* A key sets four bits of one 64-bit word, so a test is one load. The low bits of its hash choose
 * the word, which lets a filter be halved by laying one half over the other. */
#include "jobs/operators/join/bloom.h"

#include "common/column/hash.h"
#include "jobs/operators/picker.h"

enum {
    BITS_A_KEY = 12,
    FILTER_SIZE_MIN = 64,
    JUDGED_ROWS = 1 << 15,   /* after which it is judged whether testing pays */
    UNTESTED_ROWS = 1 << 19, /* if not, so many pass before the next try */
};

struct bloom {
    struct mr_operator base;
    struct mr_picker keys;
    struct mr_buffer *built;
    struct mr_slice filter;
    size_t tested, passed, untested;
};

size_t mr_bloom_size(uint64_t keys, size_t most)
{
    size_t size = FILTER_SIZE_MIN;
    while (size * 8 / BITS_A_KEY < keys && 2 * size <= most)
        size *= 2;
    return size;
}

MR_INLINE size_t offset_of(uint64_t hash, size_t size)
{
    return hash & (size - sizeof(uint64_t));
}

MR_INLINE uint64_t bits_of(uint64_t hash)
{
    return htole64((uint64_t)1 << (hash >> 58) | (uint64_t)1 << (hash >> 52 & 63) |
                   (uint64_t)1 << (hash >> 46 & 63) | (uint64_t)1 << (hash >> 40 & 63));
}

/* An exchange may have chosen the rows by the same hash, so it is mixed once more. */
static void hash_keys(const struct bloom *bloom, const struct mr_chunk *chunk, uint64_t *hashes)
{
    mr_hash_vector(&chunk->vectors[bloom->keys.places[0]], chunk->selection, true, hashes);
    for (size_t i = 1; i < bloom->keys.width; i++)
        mr_hash_vector(&chunk->vectors[bloom->keys.places[i]], chunk->selection, false, hashes);
    for (size_t i = 0; i < chunk->selection.count; i++) {
        uint64_t hash = hashes[i] * 0x9e3779b97f4a7c15U;
        hashes[i] = hash ^ hash >> 32;
    }
}

static int push_build(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct bloom *bloom = (struct bloom *)self;
    struct mr_buffer filter = *bloom->built;
    uint64_t hashes[MR_CHUNK_ROWS];
    hash_keys(bloom, chunk, hashes);
    for (size_t i = 0; i < chunk->selection.count; i++) {
        char *word = filter.data + offset_of(hashes[i], filter.size);
        mr_store64(word, mr_load64(word) | bits_of(hashes[i]));
    }
    return mr_push_on(self, *chunk);
}

static void judge(struct bloom *bloom, size_t tested, size_t passed)
{
    bloom->tested += tested;
    bloom->passed += passed;
    if (bloom->tested < JUDGED_ROWS)
        return;
    if (bloom->passed > bloom->tested - bloom->tested / 8)
        bloom->untested = UNTESTED_ROWS;
    bloom->tested = bloom->passed = 0;
}

static int push_probe(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct bloom *bloom = (struct bloom *)self;
    struct mr_selection selection = chunk->selection;
    if (bloom->untested > 0) {
        bloom->untested -= MR_MIN(bloom->untested, selection.count);
        return mr_push_on(self, *chunk);
    }
    struct mr_slice filter = bloom->filter;
    uint64_t hashes[MR_CHUNK_ROWS];
    uint16_t rows[MR_CHUNK_ROWS];
    size_t count = 0;
    hash_keys(bloom, chunk, hashes);
    for (size_t i = 0; filter.size > 0 && i < selection.count; i++) {
        uint64_t bits = bits_of(hashes[i]);
        rows[count] = (uint16_t)mr_selected_row(selection, i);
        count += (mr_load64(filter.data + offset_of(hashes[i], filter.size)) & bits) == bits;
    }
    judge(bloom, selection.count, count);
    return mr_push_on(self, (struct mr_chunk){chunk->vectors, chunk->width, {rows, count}});
}

static void lay_over(struct mr_buffer *filter, struct mr_slice more)
{
    for (size_t at = 0; at < more.size; at += sizeof(uint64_t)) {
        char *word = filter->data + offset_of(at, filter->size);
        mr_store64(word, mr_load64(word) | mr_load64(more.data + at));
    }
}

void mr_bloom_merge(struct mr_buffer *filter, struct mr_slice more)
{
    if (filter->size == 0) {
        mr_buffer_append(filter, more);
    } else if (more.size > 0) {
        struct mr_slice own = mr_buffer_slice(filter);
        filter->size = MR_MIN(own.size, more.size);
        lay_over(filter, mr_slice_from(own, filter->size));
        lay_over(filter, more);
    }
}

static struct bloom *bloom_new(struct mr_operator base, mr_typed_columns input, mr_column_ids keys)
{
    struct mr_arena *arena = base.context->arena;
    struct bloom *bloom = MR_NEW(arena, struct bloom);
    bloom->base = base;
    bloom->keys = mr_picker_of(arena, input, mr_columns_with_ids(arena, input, keys));
    return bloom;
}

struct mr_operator *mr_bloom_build_new(struct mr_operator_context *context, mr_typed_columns input,
                                       mr_column_ids keys, size_t size, struct mr_buffer *filter,
                                       struct mr_operator *next)
{
    struct bloom *bloom =
        bloom_new((struct mr_operator){push_build, mr_finish_next, next, context}, input, keys);
    filter->size = 0;
    memset(mr_buffer_reserve(filter, size), 0, size);
    filter->size = size;
    bloom->built = filter;
    return &bloom->base;
}

struct mr_operator *mr_bloom_probe_new(struct mr_operator_context *context, mr_typed_columns input,
                                       mr_column_ids keys, struct mr_slice filter,
                                       struct mr_operator *next)
{
    struct bloom *bloom =
        bloom_new((struct mr_operator){push_probe, mr_finish_next, next, context}, input, keys);
    bloom->filter = filter;
    return &bloom->base;
}
