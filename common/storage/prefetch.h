/* For a loop that reads a little of many files in turn: where each read is slow to start, the reads
 * to come are made side by side, a few MiB at a time. Elsewhere it does nothing. */
#pragma once

#include "common/storage/storage.h"

/* As much as a reader of text asks for at first. */
#define MR_PREFETCH_BYTES (128 * MR_KIB)

struct mr_prefetch;

/* It lives as long as `arena`. */
struct mr_prefetch *mr_prefetch_new(struct mr_arena *arena);
/* Announces a read. Files must lie in one array and come in its order, their ranges ascending. */
void mr_prefetch_add(struct mr_prefetch *prefetch, const struct mr_stored_file *file,
                     uint64_t offset, size_t size);
/* That of the file's start. */
void mr_prefetch_add_start(struct mr_prefetch *prefetch, const struct mr_stored_file *file);
/* The same file, but reads of the announced range that holds `offset` cost no request until the
 * next call. Ask in the order of announcement; any may be left out. A failure is left for those
 * reads to meet. */
const struct mr_stored_file *mr_prefetch_take(struct mr_prefetch *prefetch,
                                              const struct mr_stored_file *file, uint64_t offset);
