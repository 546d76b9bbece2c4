#include "jobs/operators/hash/key_table.h"

#include "jobs/operators/hash/key_bitmap.h"
#include "jobs/operators/hash/key_words.h"
#include "jobs/operators/picker.h"

enum { CACHED_SLOTS = 1 << 13 }; /* so few need not be fetched ahead */

struct mr_key_table {
    struct mr_key_words *columns;
    struct mr_key_bitmap *bitmaps; /* by column */
    size_t width, count;
    struct mr_slots slots;
    struct mr_buffer words; /* key by key */
    struct mr_buffer incoming;
};

MR_INLINE uint32_t hash_of(const uint64_t *words, size_t width)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < width; i++) {
        mr_uint128 product = (mr_uint128)(hash ^ words[i]) * 0x9e3779b97f4a7c15U;
        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return (uint32_t)(hash * 0xd6e8feb86659fd93U >> 32);
}

MR_INLINE bool words_equal(const uint64_t *a, const uint64_t *b, size_t width)
{
    uint64_t difference = 0;
    for (size_t i = 0; i < width; i++)
        difference |= a[i] ^ b[i];
    return difference == 0;
}

/* One body, specialised by a constant `width` and `may_add`. */
MR_INLINE void look_up(struct mr_key_table *table, struct mr_selection selection, uint32_t *ids,
                       size_t width, bool may_add)
{
    const struct mr_slots slots = table->slots;
    const uint64_t *key = (const uint64_t *)table->incoming.data;
    uint64_t *stored = (uint64_t *)table->words.data;
    size_t count = table->count;
    size_t prefetched = slots.capacity > CACHED_SLOTS ? selection.count : 0;
    uint32_t hashes[MR_CHUNK_ROWS];
    for (size_t i = 0; i < selection.count; i++)
        hashes[i] = hash_of(key + i * width, width);
    for (size_t i = 0; i < selection.count; i++, key += width) {
        if (i + MR_PREFETCH_DISTANCE < prefetched)
            mr_slots_prefetch(&slots, hashes[i + MR_PREFETCH_DISTANCE]);
        size_t at = mr_slots_home(&slots, hashes[i]);
        uint32_t id;
        while ((id = mr_slots_seek(&slots, hashes[i], &at)) != MR_NO_ROW &&
               !words_equal(stored + id * width, key, width))
            at++;
        if (may_add && id == MR_NO_ROW) {
            memcpy(stored + count * width, key, width * sizeof *key);
            mr_slots_fill(&slots, at, hashes[i], count);
            id = (uint32_t)count++;
        }
        ids[mr_selected_row(selection, i)] = id;
    }
    table->count = count;
    table->words.size = count * width * sizeof *key;
}

MR_INLINE void look_up_chunk(struct mr_key_table *table, const struct mr_chunk *keys, uint32_t *ids,
                             bool may_add)
{
    struct mr_selection selection = keys->selection;
    size_t size = selection.count * table->width * sizeof(uint64_t);
    uint64_t *incoming = (uint64_t *)mr_buffer_reserve(&table->incoming, size);
    for (size_t i = 0; i < table->width; i++)
        mr_key_words_encode(&table->columns[i], &keys->vectors[i], selection, may_add, incoming + i,
                            table->width);
    mr_slots_reserve(&table->slots, table->count + (may_add ? selection.count : 0));
    mr_buffer_reserve(&table->words, may_add ? size : 0);
    if (table->width == 1)
        look_up(table, selection, ids, 1, may_add);
    else if (table->width == 2)
        look_up(table, selection, ids, 2, may_add);
    else
        look_up(table, selection, ids, table->width, may_add);
}

void mr_key_table_add(struct mr_key_table *table, const struct mr_chunk *keys, uint32_t *ids)
{
    look_up_chunk(table, keys, ids, true);
}

void mr_key_table_seal(struct mr_key_table *table, size_t room)
{
    for (size_t i = 0; i < table->width && table->count > 0; i++) {
        if (mr_form_of(table->columns[i].field.type) == MR_FORM_INTEGERS)
            mr_key_bitmap_make(&table->bitmaps[i], (const uint64_t *)table->words.data + i,
                               table->width, table->count, room);
        room -= table->bitmaps[i].size;
    }
}

struct mr_selection mr_key_table_find(struct mr_key_table *table, const struct mr_chunk *keys,
                                      uint32_t *ids, uint16_t room[MR_CHUNK_ROWS])
{
    struct mr_chunk likely = *keys;
    for (size_t i = 0; i < table->width; i++) {
        const struct mr_vector *vector = &keys->vectors[i];
        if (!mr_key_bitmap_applies(&table->bitmaps[i], vector))
            continue;
        likely.selection =
            mr_key_bitmap_select(&table->bitmaps[i], vector->integers,
                                 mr_without_nulls(vector, likely.selection, room), room);
        if (table->width == 1) {
            mr_key_bitmap_number(table->bitmaps, vector->integers, likely.selection, ids);
            return likely.selection;
        }
    }
    look_up_chunk(table, &likely, ids, false);
    size_t count = 0;
    for (size_t i = 0; i < likely.selection.count; i++) {
        size_t row = mr_selected_row(likely.selection, i);
        room[count] = (uint16_t)row;
        count += ids[row] != MR_NO_ROW;
    }
    return (struct mr_selection){room, count};
}

void mr_key_table_read(struct mr_key_table *table, size_t first, size_t count,
                       struct mr_vector_builder *into)
{
    for (size_t i = 0; i < table->width; i++)
        mr_key_words_decode(&table->columns[i],
                            (const uint64_t *)table->words.data + first * table->width + i,
                            table->width, count, &into[i]);
}

size_t mr_key_table_count(const struct mr_key_table *table)
{
    return table->count;
}

size_t mr_key_table_size(const struct mr_key_table *table)
{
    size_t size = table->slots.capacity * sizeof(uint64_t) + table->words.capacity;
    for (size_t i = 0; i < table->width; i++)
        size += mr_key_words_size(&table->columns[i]) + table->bitmaps[i].size;
    return size;
}

void mr_key_table_clear(struct mr_key_table *table)
{
    for (size_t i = 0; i < table->width; i++) {
        mr_key_words_free(&table->columns[i]);
        mr_key_bitmap_free(&table->bitmaps[i]);
    }
    mr_slots_free(&table->slots);
    mr_buffer_free(&table->words);
    mr_buffer_free(&table->incoming);
    table->count = 0;
}

static void release(void *table)
{
    mr_key_table_clear(table);
}

struct mr_key_table *mr_key_table_new(struct mr_arena *arena, mr_types types, bool merges_intervals)
{
    struct mr_key_table *table = MR_NEW(arena, struct mr_key_table);
    table->width = types.count;
    table->columns = MR_NEW_ARRAY(arena, struct mr_key_words, types.count);
    table->bitmaps = MR_NEW_ARRAY(arena, struct mr_key_bitmap, types.count);
    for (size_t i = 0; i < types.count; i++)
        table->columns[i].field =
            (struct mr_key_field){.type = types.items[i], .merges_intervals = merges_intervals};
    mr_arena_defer(arena, release, table);
    return table;
}
