/* Numbers the distinct keys that it is given, from 0, in the order of their coming. A key is any
 * number of columns, and NULL is a value like another. */
#pragma once

#include "common/column/builder.h"

/* A table numbers its entries in 32 bits, so its user spills it past this many. */
#define MR_TABLE_ROWS_MAX ((size_t)1 << 30)

/* It lives as long as its arena. */
struct mr_key_table;

/* `merges_intervals` is as in a key field. */
struct mr_key_table *mr_key_table_new(struct mr_arena *arena, mr_types types,
                                      bool merges_intervals);
/* The keys are the chunk's first vectors. Sets `ids[row]` for each selected row. */
void mr_key_table_add(struct mr_key_table *table, const struct mr_chunk *keys, uint32_t *ids);
/* Ends the adding. It may spend `room` more bytes on making searches faster. */
void mr_key_table_seal(struct mr_key_table *table, size_t room);
/* Returns the selected rows whose keys it has, in `room`, and sets their `ids[row]`. */
struct mr_selection mr_key_table_find(struct mr_key_table *table, const struct mr_chunk *keys,
                                      uint32_t *ids, uint16_t room[MR_CHUNK_ROWS]);
/* Appends at most MR_CHUNK_ROWS keys to a builder for each column. Their texts last until the next
 * call. */
void mr_key_table_read(struct mr_key_table *table, size_t first, size_t count,
                       struct mr_vector_builder *into);

size_t mr_key_table_count(const struct mr_key_table *table);
size_t mr_key_table_size(const struct mr_key_table *table); /* in bytes */
/* Gives back its memory. It is then as new. */
void mr_key_table_clear(struct mr_key_table *table);
