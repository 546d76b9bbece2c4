/* Rows wait in a chunk for each partition, so that blocks are large although each incoming chunk
 * is divided many ways. A chunk is written when it is full; all are when they hold too much. */
#include "common/column/block.h"
#include "common/column/hash.h"
#include "jobs/sql/task/key_sample.h"
#include "jobs/sql/task/sinks.h"

#define WAITING_SIZE_MAX (16 * MR_MIB)
#define BLOCK_SIZE (512 * MR_KIB) /* that wide rows reach before they fill a chunk */

struct partition {
    struct mr_chunk_builder *waiting; /* NULL until it gets a row */
    size_t size;                      /* of that one's memory */
    uint16_t first, count;            /* its rows of the incoming chunk, in `grouped` */
};

struct exchange_writer {
    struct mr_operator base;
    struct mr_stage_run *run;
    const struct mr_output *output;
    mr_types types;
    mr_numbers key_places;
    mr_key_fields fields;
    struct mr_key_sample *sample;

    struct partition *partitions;
    size_t waiting_size, waiting_limit;
    struct mr_buffer *block, *key_bytes;

    /* These three are by place in the incoming selection. */
    uint64_t hashes[MR_CHUNK_ROWS];
    struct mr_slice keys[MR_CHUNK_ROWS];
    uint16_t targets[MR_CHUNK_ROWS];
    uint16_t grouped[MR_CHUNK_ROWS];
};

static int write_block(struct exchange_writer *writer, size_t partition,
                       const struct mr_chunk *chunk)
{
    writer->block->size = 0;
    mr_block_encode(writer->block, chunk);
    return mr_stage_write_block(writer->run, partition, mr_buffer_slice(writer->block),
                                chunk->selection.count);
}

static int flush(struct exchange_writer *writer, size_t index, bool frees_memory)
{
    struct partition *partition = &writer->partitions[index];
    if (partition->waiting == NULL)
        return 0;
    if (partition->waiting->count > 0) {
        struct mr_chunk chunk = mr_chunk_builder_view(partition->waiting, 0);
        if (write_block(writer, index, &chunk) != 0)
            return -1;
    }
    if (frees_memory) {
        mr_chunk_builder_release(partition->waiting);
        writer->waiting_size -= partition->size;
        partition->size = 0;
    } else {
        mr_chunk_builder_clear(partition->waiting);
    }
    return 0;
}

static int flush_all(struct exchange_writer *writer)
{
    for (size_t index = 0; index < writer->run->partitions; index++)
        if (flush(writer, index, true) != 0)
            return -1;
    return 0;
}

static int add_rows(struct exchange_writer *writer, size_t index, const struct mr_chunk *rows)
{
    struct partition *partition = &writer->partitions[index];
    if (partition->waiting == NULL)
        partition->waiting = mr_chunk_builder_new(writer->base.context->arena, writer->types);
    bool fills_block = rows->selection.count >= MR_CHUNK_ROWS / 2;
    if ((fills_block || partition->waiting->count + rows->selection.count > MR_CHUNK_ROWS) &&
        flush(writer, index, false) != 0)
        return -1;
    if (fills_block)
        return write_block(writer, index, rows);
    mr_chunk_append(partition->waiting, rows);
    size_t size = mr_chunk_builder_size(partition->waiting);
    writer->waiting_size += size - partition->size;
    partition->size = size;
    if (size > BLOCK_SIZE)
        return flush(writer, index, true);
    return writer->waiting_size > writer->waiting_limit ? flush_all(writer) : 0;
}

static void target_by_hash(struct exchange_writer *writer, const struct mr_chunk *chunk)
{
    MR_EACH(place, writer->key_places)
        mr_hash_vector(&chunk->vectors[*place], chunk->selection, place == writer->key_places.items,
                       writer->hashes);
    /* Mixed again, since the hash tables that get a partition need all bits of the hash to vary. */
    uint64_t partitions = writer->run->partitions;
    for (size_t i = 0; i < chunk->selection.count; i++) {
        uint64_t mixed = (writer->hashes[i] * 0xa0761d6478bd642fU) >> 32;
        writer->targets[i] = (uint16_t)(mixed * partitions >> 32);
    }
}

/* How many boundaries the key has reached. */
MR_INLINE size_t range_of(mr_slices boundaries, struct mr_slice key)
{
    size_t low = 0, high = boundaries.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (mr_slice_compare(key, boundaries.items[middle]) >= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void target_by_range(struct exchange_writer *writer, const struct mr_chunk *chunk)
{
    mr_row_keys_encode(writer->fields, chunk, writer->key_bytes, writer->keys);
    for (size_t i = 0; i < chunk->selection.count; i++)
        writer->targets[i] = (uint16_t)range_of(writer->output->boundaries, writer->keys[i]);
}

/* A counting sort of the chunk's rows by their targets. */
static int deal_out(struct exchange_writer *writer, const struct mr_chunk *chunk)
{
    struct partition *partitions = writer->partitions;
    for (size_t i = 0; i < chunk->selection.count; i++)
        partitions[writer->targets[i]].count++;
    for (size_t index = 0, taken = 0; index < writer->run->partitions; index++) {
        partitions[index].first = (uint16_t)taken;
        taken += partitions[index].count;
        partitions[index].count = 0;
    }
    for (size_t i = 0; i < chunk->selection.count; i++) {
        struct partition *partition = &partitions[writer->targets[i]];
        writer->grouped[partition->first + partition->count++] =
            (uint16_t)mr_selected_row(chunk->selection, i);
    }
    for (size_t index = 0; index < writer->run->partitions; index++) {
        struct mr_selection rows = {writer->grouped + partitions[index].first,
                                    partitions[index].count};
        partitions[index].count = 0;
        if (rows.count > 0 &&
            add_rows(writer, index, &(struct mr_chunk){chunk->vectors, chunk->width, rows}) != 0)
            return -1;
    }
    return 0;
}

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct exchange_writer *writer = (struct exchange_writer *)self;
    if (chunk->selection.count == 0)
        return 0;
    if (writer->sample != NULL)
        mr_key_sample_add(writer->sample, writer->fields, chunk);
    if (writer->run->partitions == 1)
        return add_rows(writer, 0, chunk);
    if (writer->output->exchange == MR_HASHED)
        target_by_hash(writer, chunk);
    else
        target_by_range(writer, chunk);
    return deal_out(writer, chunk);
}

static int finish(struct mr_operator *self)
{
    struct exchange_writer *writer = (struct exchange_writer *)self;
    if (writer->sample != NULL) {
        struct mr_buffer *summary = mr_buffer_new(self->context->arena);
        mr_key_sample_pack(writer->sample, summary);
        mr_stage_summarize(writer->run, mr_buffer_slice(summary));
    }
    mr_budget_release(self->context->budget, writer->waiting_limit);
    return flush_all(writer);
}

struct mr_operator *mr_exchange_writer_new(struct mr_operator_context *context,
                                           struct mr_stage_run *run,
                                           const struct mr_program *program)
{
    struct mr_arena *arena = context->arena;
    const struct mr_output *output = &program->output;
    mr_typed_columns columns = program->relation->columns;
    struct exchange_writer *writer = MR_NEW(arena, struct exchange_writer);
    writer->base = (struct mr_operator){push, finish, NULL, context};
    writer->run = run;
    writer->output = output;
    writer->types = mr_types_of_columns(arena, columns);
    MR_EACH(key, output->keys)
        *MR_PUSH(arena, writer->key_places) = mr_column_place(columns, *key);
    writer->fields = mr_fields_of_order(arena, columns, output->order);
    if (output->sample_size > 0)
        writer->sample = mr_key_sample_new(arena, output->sample_size);
    writer->partitions = MR_NEW_ARRAY(arena, struct partition, run->partitions);
    writer->waiting_limit =
        MR_MIN(MR_MIN(context->budget->limit / 6, WAITING_SIZE_MAX), run->partitions * BLOCK_SIZE);
    mr_budget_overdraw(context->budget, writer->waiting_limit);
    writer->block = mr_buffer_new(arena);
    writer->key_bytes = mr_buffer_new(arena);
    return &writer->base;
}
