/* A sample of sort keys: those whose hashes are least. It depends on the set of keys alone, so the
 * samples of a stage's tasks add up to the same one however the rows were divided among them. */
#pragma once

#include "common/column/row_key.h"
#include "jobs/operators/relation.h"

/* It lives as long as its arena. */
struct mr_key_sample;

struct mr_key_sample *mr_key_sample_new(struct mr_arena *arena, size_t size);
void mr_key_sample_add(struct mr_key_sample *sample, mr_key_fields fields,
                       const struct mr_chunk *chunk);
void mr_key_sample_pack(struct mr_key_sample *sample, struct mr_buffer *into);
/* Adds the keys of a packed sample. */
void mr_key_sample_merge(struct mr_key_sample *sample, struct mr_slice packed);
/* The `ranges - 1` keys, in order, that cut the sample into even ranges. */
mr_slices mr_key_sample_boundaries(struct mr_key_sample *sample, size_t ranges);

/* The fields of the keys that sort rows of `columns` in that order. */
mr_key_fields mr_fields_of_order(struct mr_arena *arena, mr_typed_columns columns,
                                 mr_sort_keys order);
