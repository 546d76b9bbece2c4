#include "common/sort/sort_buffer.h"

enum { LOOK_AHEAD = 24 };

static struct mr_entry *room_for_entries(const struct mr_sort_buffer *buffer)
{
    return (struct mr_entry *)(buffer->memory + (buffer->used / MR_PADDING + 2) * MR_PADDING);
}

/* Makes the entry of the record after the partition at `*at`, and moves on to the next. */
MR_INLINE struct mr_entry take_entry(const char *memory, const char **at, size_t depth)
{
    __builtin_prefetch(*at + 2048);
    struct mr_record record = mr_record_at(*at + MR_PARTITION_BYTES);
    struct mr_slice bytes = mr_record_bytes(record);
    *at = bytes.data + bytes.size;
    return (struct mr_entry){mr_prefix_of(mr_record_key(record), depth),
                             (uint32_t)(bytes.data - memory), (uint32_t)bytes.size};
}

const struct mr_entry *mr_sort_buffer_sorted(const struct mr_sort_buffer *buffer)
{
    struct mr_entry *entries = room_for_entries(buffer);
    const char *at = buffer->memory;
    for (size_t i = 0; i < buffer->count; i++)
        entries[i] = take_entry(buffer->memory, &at, buffer->shared.size);
    mr_entries_sort_whole(entries, entries + buffer->count, buffer->count, buffer->memory,
                          buffer->shared.size);
    return entries;
}

MR_INLINE uint16_t partition_at(const char *at)
{
    uint16_t partition;
    memcpy(&partition, at, sizeof partition);
    return partition;
}

void mr_sort_buffer_discard(struct mr_sort_buffer *buffer, uint32_t offset)
{
    char *at = buffer->memory + offset - MR_PARTITION_BYTES;
    buffer->partition_counts[partition_at(at)]--;
    memcpy(at, &(uint16_t){MR_NO_PARTITION}, MR_PARTITION_BYTES);
}

void mr_sort_buffer_compact(struct mr_sort_buffer *buffer)
{
    char *to = buffer->memory;
    for (const char *at = to, *end = at + buffer->used; at < end;) {
        size_t size =
            MR_PARTITION_BYTES + mr_record_bytes(mr_record_at(at + MR_PARTITION_BYTES)).size;
        if (partition_at(at) != MR_NO_PARTITION)
            to = (char *)memmove(to, at, size) + size;
        else
            buffer->count--;
        at += size;
    }
    buffer->used = (size_t)(to - buffer->memory);
    if (buffer->count > 0)
        buffer->shared.data = mr_record_at(buffer->memory + MR_PARTITION_BYTES).key;
}

/* Makes the entries, by partition. Afterwards `partition_counts` has where each partition ends. */
static void deal(struct mr_sort_buffer *buffer, struct mr_entry *entries)
{
    uint32_t *next = buffer->partition_counts;
    for (uint32_t partition = 0, start = 0; partition < buffer->partitions; partition++) {
        uint32_t count = next[partition];
        next[partition] = start;
        start += count;
    }
    const size_t depth = buffer->shared.size;
    for (const char *memory = buffer->memory, *at = memory, *end = at + buffer->used; at < end;) {
        uint16_t partition = partition_at(at);
        entries[next[partition]++] = take_entry(memory, &at, depth);
    }
}

/* Ties are settled here, since their records must be fetched from memory now in any case. */
static void write_partition(const struct mr_sort_buffer *buffer, struct mr_entry *entries,
                            struct mr_entry *spare, size_t count, struct mr_run_writer *writer)
{
    const char *memory = buffer->memory;
    struct mr_limiter limiter = mr_limiter_for(buffer);
    writer->shared_size = buffer->shared.size;
    mr_entries_sort(entries, spare, count);
    for (size_t at = 0, settled = 0; at < count; at++) {
        const struct mr_entry *ahead = &entries[MR_MIN(at + LOOK_AHEAD, count - 1)];
        __builtin_prefetch(memory + ahead->offset);
        __builtin_prefetch(memory + ahead->offset + MR_PADDING - 1);
        __builtin_prefetch(memory + ahead->offset + ahead->size - 1);
        if (at == settled) {
            size_t tied = mr_entries_tied(entries + at, count - at);
            if (tied > 1)
                mr_entries_settle(entries + at, spare, tied, memory, buffer->shared.size);
            settled += tied;
        }
        if (mr_limiter_admits(&limiter, memory + entries[at].offset))
            mr_run_writer_add(writer,
                              (struct mr_slice){memory + entries[at].offset, entries[at].size});
    }
}

void mr_sort_buffer_drain(struct mr_sort_buffer *buffer, struct mr_run_writer *writer)
{
    struct mr_entry *entries = room_for_entries(buffer);
    deal(buffer, entries);
    write_partition(buffer, entries, entries + buffer->count, buffer->count, writer);
    buffer->used = buffer->count = buffer->partition_counts[0] = 0;
}

int mr_sort_buffer_spill(struct mr_sort_buffer *buffer, struct mr_run_writer *writer,
                         struct mr_error *error)
{
    struct mr_entry *entries = room_for_entries(buffer);
    deal(buffer, entries);
    for (size_t partition = 0, start = 0; partition < buffer->partitions; partition++) {
        size_t end = buffer->partition_counts[partition];
        write_partition(buffer, entries + start, entries + buffer->count, end - start, writer);
        if (mr_run_writer_end_partition(writer, partition, error) != 0)
            return -1;
        buffer->partition_counts[partition] = 0;
        start = end;
    }
    buffer->used = buffer->count = 0;
    return 0;
}
