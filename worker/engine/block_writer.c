#include "worker/engine/block_writer.h"

#include <assert.h>

#define BUFFER_SIZE_MAX (4 * MR_MIB)
enum { BUDGET_SHARE = 16 };

/* Precedes a block in the buffer. */
struct head {
    uint32_t size;
    uint32_t next; /* where the bytes of its partition's next block are, or 0 */
};

/* Where the bytes of a partition's first and last block in the buffer are, or 0. */
struct chain {
    uint32_t first, last;
};

struct mr_block_writer {
    struct mr_execution *execution;
    struct mr_run_writer *file;
    uint64_t partitions;
    struct mr_volume *volumes;
    struct chain *chains;
    struct mr_buffer *buffer;
    size_t capacity;
};

int mr_block_writer_open(struct mr_execution *execution, struct mr_budget *budget,
                         struct mr_block_writer **writer)
{
    struct mr_arena *arena = execution->task.arena;
    uint64_t partitions = execution->assignment->work.partitions;
    struct mr_block_writer *self = *writer = MR_NEW(arena, struct mr_block_writer);
    *self = (struct mr_block_writer){
        .execution = execution,
        .partitions = partitions,
        .volumes = MR_NEW_ARRAY(arena, struct mr_volume, partitions),
        .chains = MR_NEW_ARRAY(arena, struct chain, partitions),
        .buffer = mr_buffer_new(arena),
        .capacity = partitions > 1 ? MR_MIN(budget->limit / BUDGET_SHARE, BUFFER_SIZE_MAX) : 0,
    };
    mr_budget_overdraw(budget, self->capacity);
    return mr_execution_open_runs(execution, &self->file);
}

/* A small block is copied, which is cheaper than a write of its own. */
static void write_block(struct mr_run_writer *file, struct mr_slice block)
{
    if (block.size >= MR_RUN_BLOCK_BYTES) {
        mr_run_writer_add_block(file, MR_EMPTY, block);
    } else if (block.size > 0) {
        mr_buffer_append(&file->buffer, block);
        mr_run_writer_next_block(file);
    }
}

static void write_chain(struct mr_block_writer *writer, struct chain *chain)
{
    for (uint32_t at = chain->first; at != 0;) {
        struct head head;
        memcpy(&head, writer->buffer->data + at - sizeof head, sizeof head);
        write_block(writer->file, (struct mr_slice){writer->buffer->data + at, head.size});
        at = head.next;
    }
    *chain = (struct chain){0};
}

static int end_run(struct mr_block_writer *writer, uint64_t partition)
{
    return mr_run_writer_end_partition(writer->file, partition, writer->execution->task.error);
}

/* Writes a run for each partition: what the buffer has, and then `block` in its own. */
static int spill(struct mr_block_writer *writer, uint64_t partition, struct mr_slice block)
{
    for (uint64_t each = 0; each < writer->partitions; each++) {
        write_chain(writer, &writer->chains[each]);
        if (each == partition)
            write_block(writer->file, block);
        if (end_run(writer, each) != 0)
            return -1;
    }
    writer->buffer->size = 0;
    return 0;
}

static void keep(struct mr_block_writer *writer, uint64_t partition, struct mr_slice block)
{
    struct mr_buffer *buffer = writer->buffer;
    struct chain *chain = &writer->chains[partition];
    struct head head = {(uint32_t)block.size};
    mr_buffer_append(buffer, (struct mr_slice){(const char *)&head, sizeof head});
    uint32_t at = (uint32_t)buffer->size;
    mr_buffer_append(buffer, block);
    if (chain->last != 0)
        memcpy(buffer->data + chain->last - sizeof head.next, &at, sizeof at);
    *chain = (struct chain){chain->first != 0 ? chain->first : at, at};
}

int mr_block_writer_add(struct mr_block_writer *writer, uint64_t partition, struct mr_slice block,
                        uint64_t rows)
{
    struct mr_execution *execution = writer->execution;
    struct mr_volume *total = &execution->report->work.result.output;
    assert(partition < writer->partitions && block.size > 0);
    if (block.size > MR_BLOCK_SIZE_MAX)
        return mr_fail(execution->task.error, MR_ERROR_INPUT,
                       "a block of rows is larger than the limit of %zu MiB",
                       MR_BLOCK_SIZE_MAX / MR_MIB);
    writer->volumes[partition].rows += rows;
    writer->volumes[partition].bytes += block.size;
    total->rows += rows;
    total->bytes += block.size;
    mr_execution_progress(execution);
    if (writer->partitions == 1) { /* its blocks are one run as they come */
        write_block(writer->file, block);
        return writer->file->has_failed ? end_run(writer, 0) : 0;
    }
    if (writer->buffer->size + sizeof(struct head) + block.size > writer->capacity)
        return spill(writer, partition, block);
    keep(writer, partition, block);
    return 0;
}

int mr_block_writer_finish(struct mr_block_writer *writer, struct mr_slice summary)
{
    struct mr_execution *execution = writer->execution;
    const struct mr_task_result *result = &execution->report->work.result;
    if (spill(writer, 0, MR_EMPTY) != 0)
        return -1;
    write_block(writer->file, summary);
    if (end_run(writer, writer->partitions + MR_SUMMARY_PARTITION) != 0)
        return -1;
    mr_run_writer_add_block(writer->file, (struct mr_slice){(const char *)result, sizeof *result},
                            (struct mr_slice){(const char *)writer->volumes,
                                              writer->partitions * sizeof *writer->volumes});
    if (end_run(writer, writer->partitions + MR_SIZES_PARTITION) != 0)
        return -1;
    return mr_run_writer_finish(writer->file, writer->partitions + MR_EXTRA_PARTITIONS,
                                execution->task.error);
}
