/* Finds the stored rows of a join's build side by key. Add rows, seal, then find.
 *
 * Sealing lays the rows' numbers out key by key, so those of one key are a run of positions. */
#pragma once

#include "common/base/buffer.h"
#include "jobs/operators/hash/key_table.h"

struct mr_join_index {
    struct mr_key_table *keys;
    size_t row_count;
    struct mr_buffer key_of_row; /* until it is sealed */
    uint32_t *starts;            /* the first position of each key, and then the end */
    uint32_t *rows; /* at each position. Both are NULL if every row has a key of its own */
};

/* A probing row, and the positions that it has yet to be paired with. */
struct mr_candidate {
    uint32_t row, at, end;
};

/* It lives as long as its arena. */
struct mr_join_index *mr_join_index_new(struct mr_arena *arena, mr_types key_types);
/* Notes the next `stored` rows. Only those that `keys` selects, which are among them, can be found.
 */
void mr_join_index_add(struct mr_join_index *index, const struct mr_chunk *keys,
                       struct mr_selection stored);
/* Notes just the rows that bring a new key, and returns them in `room`. */
struct mr_selection mr_join_index_add_new(struct mr_join_index *index, const struct mr_chunk *keys,
                                          uint16_t room[MR_CHUNK_ROWS]);
/* In bytes, with what sealing will need. */
size_t mr_join_index_size(const struct mr_join_index *index);
/* It may spend `room` more bytes on making searches faster. */
void mr_join_index_seal(struct mr_join_index *index, size_t room);
/* Returns how many of the selected rows have a key that it holds. */
size_t mr_join_index_find(const struct mr_join_index *index, const struct mr_chunk *keys,
                          struct mr_candidate candidates[MR_CHUNK_ROWS]);

MR_INLINE uint32_t mr_join_index_row(const struct mr_join_index *index, uint32_t position)
{
    return index->rows != NULL ? index->rows[position] : position;
}
