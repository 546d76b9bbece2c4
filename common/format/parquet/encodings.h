/* The rarer encodings of a page's values. Each is rewritten as PLAIN, so one reader serves all. */
#pragma once

#include "common/base/buffer.h"
#include "common/format/parquet/schema.h"

/* Replaces `plain`. `encoded` is padded, and holds at most `most` values. */
int mr_parquet_make_plain(int64_t encoding, const struct mr_parquet_leaf *leaf,
                          struct mr_slice encoded, uint64_t most, struct mr_buffer *plain,
                          struct mr_error *error);
