/* A chunk as bytes, column by column, for exchanges and spills. A block describes itself, but its
 * size must be kept beside it. */
#pragma once

#include "common/base/error.h"
#include "common/column/vector.h"

/* Appends the selected rows. */
void mr_block_encode(struct mr_buffer *into, const struct mr_chunk *chunk);

/* A zeroed one is ready for use. */
struct mr_block_decoder {
    struct mr_buffer vectors, values;
};

/* The block must be padded, and texts point into it. The chunk selects all its rows, and is good
 * until the next call. */
int mr_block_decode(struct mr_block_decoder *decoder, struct mr_slice block, struct mr_chunk *chunk,
                    struct mr_error *error);
void mr_block_decoder_free(struct mr_block_decoder *decoder);
