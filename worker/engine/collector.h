/* Takes what a map emits, and leaves it as one file of sorted runs: combines, partitions, and
 * spills whenever the workspace is full. */
#pragma once

#include "common/sort/cutoffs.h"
#include "worker/engine/combiner.h"
#include "worker/engine/execution.h"
#include "worker/engine/partitioner.h"

struct mr_collector {
    struct mr_execution *execution;
    struct mr_partitioner_state partitioner;
    struct mr_sort_buffer buffer;
    struct mr_combiner combiner;
    bool is_combining;
    struct mr_cutoffs cutoffs;
    struct mr_run_writer *writer;
    uint64_t records, combined, spills;
};

int mr_collector_open(struct mr_collector *collector, struct mr_execution *execution);
/* `emitted` is as mr_emit_end leaves it. */
int mr_collector_add(struct mr_collector *collector, struct mr_slice emitted);
/* Spills, and from then on uses only the first `size` bytes of the workspace. */
int mr_collector_shrink(struct mr_collector *collector, size_t size);
int mr_collector_finish(struct mr_collector *collector);

struct mr_emitted {
    struct mr_record record;
    struct mr_slice partition_part;
};

MR_INLINE struct mr_emitted mr_emitted_at(const char *start)
{
    struct mr_record_head head;
    memcpy(&head, start, sizeof head);
    const char *key = start + sizeof head;
    return (struct mr_emitted){{start, key, head.key_size, head.group_size, head.value_size},
                               {key, head.partition_size}};
}

MR_INLINE struct mr_emitted mr_emitted_take(struct mr_slice *emitted)
{
    struct mr_emitted first = mr_emitted_at(emitted->data);
    *emitted = mr_slice_from(*emitted, mr_record_bytes(first.record).size);
    return first;
}
