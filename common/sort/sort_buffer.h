/* Holds records in the order of their arrival, and writes them out as a sorted run for each
 * partition. Room for sorting is kept free at the end of its memory. */
#pragma once

#include "common/sort/radix.h"
#include "common/sort/run.h"

/* Each record is stored after its partition. */
#define MR_PARTITION_BYTES sizeof(uint16_t)
#define MR_NO_PARTITION UINT16_MAX /* marks a record that is discarded */

struct mr_sort_buffer {
    char *memory;
    size_t capacity, used, count;
    size_t partitions;
    uint32_t *partition_counts;
    struct mr_slice shared; /* the prefix that all the keys have */
    uint64_t limit_per_group;
};

MR_INLINE bool mr_sort_buffer_fits(const struct mr_sort_buffer *buffer, struct mr_record record)
{
    size_t size = MR_PARTITION_BYTES + MR_RECORD_HEAD_MAX + record.key_size + record.value_size;
    size_t entries = 2 * (buffer->count + 1) * sizeof(struct mr_entry);
    return buffer->used + size + (size_t)2 * MR_PADDING + entries <= buffer->capacity;
}

/* Copies a record that fits, and returns the copy's offset, which is never 0. */
MR_INLINE uint32_t mr_sort_buffer_add(struct mr_sort_buffer *buffer, struct mr_record record,
                                      uint32_t partition)
{
    char *to = buffer->memory + buffer->used;
    memcpy(to, &(uint16_t){(uint16_t)partition}, MR_PARTITION_BYTES);
    to += MR_PARTITION_BYTES;
    buffer->used = (size_t)(mr_record_write(to, record) - buffer->memory);
    buffer->partition_counts[partition]++;
    if (MR_UNLIKELY(buffer->count++ == 0))
        buffer->shared = mr_record_key(mr_record_at(to));
    buffer->shared.size = mr_padded_shared(buffer->shared, mr_record_key(record));
    return (uint32_t)(to - buffer->memory);
}

/* Counts the records of each group as they come in order. */
struct mr_limiter {
    uint64_t limit, taken;
    struct mr_slice group;
};

static inline struct mr_limiter mr_limiter_for(const struct mr_sort_buffer *buffer)
{
    return (struct mr_limiter){buffer->limit_per_group, 0, {buffer->memory, 0}};
}

MR_INLINE bool mr_limiter_admits(struct mr_limiter *limiter, const char *record)
{
    if (limiter->limit == 0)
        return true;
    struct mr_slice group = mr_record_group(mr_record_at(record));
    limiter->taken = mr_padded_equal(group, limiter->group) ? limiter->taken + 1 : 1;
    limiter->group = group;
    return limiter->taken <= limiter->limit;
}

/* An entry for each record, by key. They are good until the next record is added. */
const struct mr_entry *mr_sort_buffer_sorted(const struct mr_sort_buffer *buffer);
/* Marks the record at an offset. Compact the buffer before it is sorted or written again. */
void mr_sort_buffer_discard(struct mr_sort_buffer *buffer, uint32_t offset);
/* Removes the discarded records. The others move, and keep their order. */
void mr_sort_buffer_compact(struct mr_sort_buffer *buffer);
/* Empties a buffer of one partition into the writer's current run, which was empty. */
void mr_sort_buffer_drain(struct mr_sort_buffer *buffer, struct mr_run_writer *writer);
/* Empties the buffer into a run for each partition. */
int mr_sort_buffer_spill(struct mr_sort_buffer *buffer, struct mr_run_writer *writer,
                         struct mr_error *error);
