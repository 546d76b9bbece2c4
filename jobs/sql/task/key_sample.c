#include "jobs/sql/task/key_sample.h"

#include <stdlib.h>

#include "common/column/hash.h"

/* A prefix of a key divides rows as well as the key, unless very many share it. */
enum { PREFIX_SIZE_MAX = 244 };

struct entry {
    uint64_t hash;
    uint32_t size;
    char prefix[PREFIX_SIZE_MAX];
};

struct mr_key_sample {
    struct mr_arena *arena;
    size_t size, count;
    struct entry *entries; /* room for twice the size */
    uint64_t highest_hash; /* that can still get in */
    struct mr_buffer *key;
};

struct mr_key_sample *mr_key_sample_new(struct mr_arena *arena, size_t size)
{
    struct mr_key_sample *sample = MR_NEW(arena, struct mr_key_sample);
    *sample = (struct mr_key_sample){arena,      size,
                                     0,          MR_NEW_ARRAY(arena, struct entry, 2 * size),
                                     UINT64_MAX, mr_buffer_new(arena)};
    return sample;
}

static struct mr_slice prefix_of(const struct entry *entry)
{
    return (struct mr_slice){entry->prefix, entry->size};
}

static int by_prefix(const void *a, const void *b)
{
    return mr_slice_compare(prefix_of(a), prefix_of(b));
}

static int by_hash(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    return a->hash != b->hash ? (a->hash > b->hash) - (a->hash < b->hash) : by_prefix(a, b);
}

static void keep_least(struct mr_key_sample *sample)
{
    struct entry *entries = sample->entries;
    qsort(entries, sample->count, sizeof *entries, by_hash);
    size_t kept = 0;
    for (size_t i = 0; i < sample->count && kept < sample->size; i++)
        if (kept == 0 || by_hash(&entries[kept - 1], &entries[i]) != 0)
            entries[kept++] = entries[i];
    sample->count = kept;
    if (kept == sample->size)
        sample->highest_hash = entries[kept - 1].hash;
}

static void add(struct mr_key_sample *sample, uint64_t hash, struct mr_slice key)
{
    struct entry *entry = &sample->entries[sample->count++];
    entry->hash = hash;
    entry->size = (uint32_t)MR_MIN(key.size, PREFIX_SIZE_MAX);
    memcpy(entry->prefix, key.data, entry->size);
    if (sample->count == 2 * sample->size)
        keep_least(sample);
}

/* Few rows get in, so only those have their keys encoded. */
void mr_key_sample_add(struct mr_key_sample *sample, mr_key_fields fields,
                       const struct mr_chunk *chunk)
{
    uint64_t hashes[MR_CHUNK_ROWS] = {0};
    MR_EACH(field, fields)
        mr_hash_vector(&chunk->vectors[field->vector], chunk->selection, field == fields.items,
                       hashes);
    for (size_t i = 0; i < chunk->selection.count; i++) {
        if (hashes[i] > sample->highest_hash)
            continue;
        sample->key->size = 0;
        MR_EACH(field, fields)
            mr_key_put_row(sample->key, field, &chunk->vectors[field->vector],
                           mr_selected_row(chunk->selection, i));
        add(sample, hashes[i], mr_buffer_slice(sample->key));
    }
}

void mr_key_sample_pack(struct mr_key_sample *sample, struct mr_buffer *into)
{
    keep_least(sample);
    for (size_t i = 0; i < sample->count; i++) {
        mr_pack_number(into, sample->entries[i].hash);
        mr_pack_bytes(into, prefix_of(&sample->entries[i]));
    }
}

void mr_key_sample_merge(struct mr_key_sample *sample, struct mr_slice packed)
{
    struct mr_arena arena = {0};
    struct mr_unpacker from = {&arena, packed};
    while (from.rest.size > 0 && !from.is_damaged) {
        uint64_t hash = mr_unpack_number(&from);
        struct mr_slice prefix = mr_unpack_bytes(&from);
        if (hash <= sample->highest_hash)
            add(sample, hash, prefix);
    }
    mr_arena_free(&arena);
}

mr_slices mr_key_sample_boundaries(struct mr_key_sample *sample, size_t ranges)
{
    keep_least(sample);
    qsort(sample->entries, sample->count, sizeof *sample->entries, by_prefix);
    mr_slices boundaries = {0};
    for (size_t range = 1; range < ranges; range++)
        *MR_PUSH(sample->arena, boundaries) =
            prefix_of(&sample->entries[range * sample->count / ranges]);
    return boundaries;
}

mr_key_fields mr_fields_of_order(struct mr_arena *arena, mr_typed_columns columns,
                                 mr_sort_keys order)
{
    mr_key_fields fields = {0};
    MR_EACH(key, order) {
        size_t place = mr_column_place(columns, key->column);
        *MR_PUSH(arena, fields) =
            (struct mr_key_field){place, columns.items[place].type, key->is_descending,
                                  key->has_nulls_first, .merges_intervals = true};
    }
    return fields;
}
