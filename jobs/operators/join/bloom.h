/* Bloom filters on a join's keys, one or more, by which one side drops rows that cannot match the
 * other. A filter is plain bytes, and is the same however its rows were divided among tasks. */
#pragma once

#include "common/base/buffer.h"
#include "jobs/operators/operator.h"

/* The size in bytes, a power of two, at which about 1 in 100 other keys pass, or `most`. */
size_t mr_bloom_size(uint64_t keys, size_t most);

/* Passes chunks on, and adds their `keys` to `filter`, which it first sets to `size` zeros. */
struct mr_operator *mr_bloom_build_new(struct mr_operator_context *context, mr_typed_columns input,
                                       mr_column_ids keys, size_t size, struct mr_buffer *filter,
                                       struct mr_operator *next);

/* Adds the keys of `more`. `filter` may be empty. Of two sizes, the smaller is kept. */
void mr_bloom_merge(struct mr_buffer *filter, struct mr_slice more);

/* Passes on the rows whose `keys` may be in `filter`, which it borrows. NULL counts as a value.
 * While nearly all rows pass, it tests only some chunks. */
struct mr_operator *mr_bloom_probe_new(struct mr_operator_context *context, mr_typed_columns input,
                                       mr_column_ids keys, struct mr_slice filter,
                                       struct mr_operator *next);
