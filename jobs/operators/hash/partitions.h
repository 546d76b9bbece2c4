/* Rows on disk, divided by a hash of their keys, for a table that has outgrown its memory. One
 * partition that is still too large is divided again at the next level, by another hash.
 *
 * Add rows, finish, then read. Functions return -1 with the context's error filled. */
#pragma once

#include "jobs/operators/operator.h"

#define MR_HASHED_PARTITIONS 32
/* Those after the hashed ones get only the rows that are put there. */
#define MR_PARTITIONS (MR_HASHED_PARTITIONS + 2)

/* They live as long as their arena. */
struct mr_hash_partitions;

struct mr_hash_partitions *mr_hash_partitions_new(struct mr_arena *arena,
                                                  struct mr_operator_context *context,
                                                  mr_types types, unsigned level);
/* The keys are `key_count` vectors, with the same rows as the chunk's. */
int mr_hash_partitions_add(struct mr_hash_partitions *partitions, const struct mr_chunk *chunk,
                           const struct mr_vector *keys, size_t key_count);
int mr_hash_partitions_put(struct mr_hash_partitions *partitions, size_t index,
                           const struct mr_chunk *chunk);
int mr_hash_partitions_finish(struct mr_hash_partitions *partitions);

/* Some of the partitions, to be read as one. A copy starts where the original stands, but only one
 * can be read at a time. */
struct mr_partition_reader {
    struct mr_hash_partitions *partitions;
    uint64_t unread; /* a bit for each partition */
    size_t block;    /* the next, in the first of them */
};

static inline struct mr_partition_reader
mr_partition_reader_of(struct mr_hash_partitions *partitions, size_t index)
{
    return (struct mr_partition_reader){partitions, (uint64_t)1 << index};
}

/* Of all its partitions, in bytes. It is 0 only if they have no rows. */
uint64_t mr_partition_reader_size(struct mr_partition_reader reader);
/* 1 with a chunk that is good until the next call, or 0 at the end. */
int mr_partition_next(struct mr_partition_reader *reader, struct mr_chunk *chunk);
