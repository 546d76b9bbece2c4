#include "jobs/operators/join/index.h"

#include <stdlib.h>

static void note_rows(struct mr_join_index *index, const uint32_t *ids, struct mr_selection stored)
{
    uint32_t *noted = (uint32_t *)mr_buffer_reserve(&index->key_of_row, stored.count * sizeof *ids);
    for (size_t i = 0; i < stored.count; i++)
        noted[i] = ids[mr_selected_row(stored, i)];
    index->key_of_row.size += stored.count * sizeof *ids;
    index->row_count += stored.count;
}

void mr_join_index_add(struct mr_join_index *index, const struct mr_chunk *keys,
                       struct mr_selection stored)
{
    uint32_t ids[MR_CHUNK_ROWS];
    if (keys->selection.count < stored.count)
        memset(ids, 0xff, sizeof ids); /* MR_NO_ROW */
    mr_key_table_add(index->keys, keys, ids);
    note_rows(index, ids, stored);
}

struct mr_selection mr_join_index_add_new(struct mr_join_index *index, const struct mr_chunk *keys,
                                          uint16_t room[MR_CHUNK_ROWS])
{
    uint32_t ids[MR_CHUNK_ROWS];
    mr_key_table_add(index->keys, keys, ids);
    size_t count = 0;
    for (size_t i = 0; i < keys->selection.count; i++) {
        size_t row = mr_selected_row(keys->selection, i);
        room[count] = (uint16_t)row;
        count += ids[row] == index->row_count + count;
    }
    index->row_count += count;
    return (struct mr_selection){room, count};
}

static bool is_unique(const struct mr_join_index *index)
{
    return mr_key_table_count(index->keys) == index->row_count;
}

size_t mr_join_index_size(const struct mr_join_index *index)
{
    size_t numbers = is_unique(index) ? 0 : mr_key_table_count(index->keys) + index->row_count;
    return mr_key_table_size(index->keys) + index->key_of_row.capacity + numbers * sizeof(uint32_t);
}

static void sort_by_key(struct mr_join_index *index)
{
    size_t key_count = mr_key_table_count(index->keys);
    const uint32_t *key_of_row = (const uint32_t *)index->key_of_row.data;
    uint32_t *starts = index->starts = mr_allocate(key_count + 1, sizeof *starts);
    for (size_t row = 0; row < index->row_count; row++)
        if (key_of_row[row] != MR_NO_ROW)
            starts[key_of_row[row]]++;
    for (size_t key = 0; key < key_count; key++)
        starts[key + 1] += starts[key];
    index->rows = mr_allocate(starts[key_count], sizeof *index->rows);
    for (size_t row = index->row_count; row-- > 0;)
        if (key_of_row[row] != MR_NO_ROW)
            index->rows[--starts[key_of_row[row]]] = (uint32_t)row;
}

void mr_join_index_seal(struct mr_join_index *index, size_t room)
{
    mr_key_table_seal(index->keys, room);
    if (!is_unique(index))
        sort_by_key(index);
    mr_buffer_free(&index->key_of_row);
}

size_t mr_join_index_find(const struct mr_join_index *index, const struct mr_chunk *keys,
                          struct mr_candidate candidates[MR_CHUNK_ROWS])
{
    if (keys->selection.count == 0 || mr_key_table_count(index->keys) == 0)
        return 0;
    uint32_t ids[MR_CHUNK_ROWS];
    uint16_t rows[MR_CHUNK_ROWS];
    size_t count = mr_key_table_find(index->keys, keys, ids, rows).count;
    for (size_t i = 0; i < count; i++)
        candidates[i] = (struct mr_candidate){rows[i], ids[rows[i]], ids[rows[i]] + 1};
    for (size_t i = 0; index->starts != NULL && i < count; i++) {
        candidates[i].at = index->starts[candidates[i].at];
        candidates[i].end = index->starts[candidates[i].end];
    }
    return count;
}

static void release(void *object)
{
    struct mr_join_index *index = object;
    mr_buffer_free(&index->key_of_row);
    free(index->starts);
    free(index->rows);
}

struct mr_join_index *mr_join_index_new(struct mr_arena *arena, mr_types key_types)
{
    struct mr_join_index *index = MR_NEW(arena, struct mr_join_index);
    index->keys = mr_key_table_new(arena, key_types, true);
    mr_arena_defer(arena, release, index);
    return index;
}
