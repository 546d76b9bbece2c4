/* Makes one file of several that our writer wrote with one schema, without decoding a value.
 *
 * The whole is the magic, then each file's pages as they are, then a footer of all row groups. */
#pragma once

#include "common/storage/source.h"

struct mr_parquet_splice;

/* It lives as long as `arena`. */
struct mr_parquet_splice *mr_parquet_splice_new(struct mr_arena *arena);
/* Takes in the next file's footer, and says which of its bytes come next in the whole. */
int mr_parquet_splice_add(struct mr_parquet_splice *splice, const struct mr_stored_file *stored,
                          struct mr_range *range, struct mr_error *error);
/* Appends what follows those of the last file. There must have been one. */
void mr_parquet_splice_finish(const struct mr_parquet_splice *splice, struct mr_buffer *into);
