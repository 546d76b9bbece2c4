#include "jobs/operators/hash/partitions.h"

#include "common/column/block.h"
#include "common/column/builder.h"
#include "common/column/hash.h"
#include "jobs/operators/hash/reservation.h"

/* The bounds on the memory in which one partition collects its next block. */
#define PENDING_MIN (32 * MR_KIB)
#define PENDING_MAX (256 * MR_KIB)

struct partition {
    struct mr_chunk_builder *pending;
    mr_spilled_blocks blocks;
    uint64_t size;
};

struct mr_hash_partitions {
    struct mr_arena *arena;
    struct mr_operator_context *context;
    struct mr_spill *spill;
    struct mr_reservation reservation;
    size_t pending_limit;
    unsigned level;
    struct partition items[MR_PARTITIONS];
    struct mr_buffer block;
    struct mr_block_decoder decoder;
};

static int write_pending(struct mr_hash_partitions *partitions, struct partition *partition)
{
    struct mr_chunk_builder *pending = partition->pending;
    if (pending->count == 0)
        return 0;
    struct mr_chunk chunk = mr_chunk_builder_view(pending, 0);
    partitions->block.size = 0;
    mr_block_encode(&partitions->block, &chunk);
    /* A block may pack its values, but it is their size in memory that matters to a reader. */
    partition->size += MR_MAX(partitions->block.size, pending->count * pending->width * 8);
    if (mr_chunk_builder_size(pending) > partitions->pending_limit)
        mr_chunk_builder_release(pending);
    else
        mr_chunk_builder_clear(pending);
    return mr_spill_write(partitions->spill, mr_buffer_slice(&partitions->block),
                          MR_PUSH(partitions->arena, partition->blocks));
}

int mr_hash_partitions_put(struct mr_hash_partitions *partitions, size_t index,
                           const struct mr_chunk *chunk)
{
    struct partition *partition = &partitions->items[index];
    if (chunk->selection.count == 0)
        return 0;
    if (partition->pending->count + chunk->selection.count > MR_CHUNK_ROWS &&
        write_pending(partitions, partition) != 0)
        return -1;
    mr_chunk_append(partition->pending, chunk);
    return mr_chunk_builder_size(partition->pending) > partitions->pending_limit
               ? write_pending(partitions, partition)
               : 0;
}

int mr_hash_partitions_add(struct mr_hash_partitions *partitions, const struct mr_chunk *chunk,
                           const struct mr_vector *keys, size_t key_count)
{
    struct mr_selection selection = chunk->selection;
    uint64_t indexes[MR_CHUNK_ROWS];
    memset(indexes, 0, selection.count * sizeof *indexes);
    for (size_t i = 0; i < key_count; i++)
        mr_hash_vector(&keys[i], selection, i == 0, indexes);

    /* An exchange may have chosen these rows by the same hash, so each level mixes it anew. */
    uint64_t salt = mr_hash_word(partitions->level + 1);
    size_t starts[MR_HASHED_PARTITIONS + 1] = {0};
    for (size_t i = 0; i < selection.count; i++) {
        indexes[i] = mr_hash_word(indexes[i] ^ salt) % MR_HASHED_PARTITIONS;
        starts[indexes[i]]++;
    }
    for (size_t i = 0; i < MR_HASHED_PARTITIONS; i++)
        starts[i + 1] += starts[i];
    uint16_t rows[MR_CHUNK_ROWS];
    for (size_t i = selection.count; i-- > 0;)
        rows[--starts[indexes[i]]] = (uint16_t)mr_selected_row(selection, i);

    struct mr_chunk part = *chunk;
    for (size_t i = 0; i < MR_HASHED_PARTITIONS; i++) {
        part.selection = (struct mr_selection){rows + starts[i], starts[i + 1] - starts[i]};
        if (mr_hash_partitions_put(partitions, i, &part) != 0)
            return -1;
    }
    return 0;
}

int mr_hash_partitions_finish(struct mr_hash_partitions *partitions)
{
    for (size_t i = 0; i < MR_PARTITIONS; i++) {
        if (write_pending(partitions, &partitions->items[i]) != 0)
            return -1;
        mr_chunk_builder_release(partitions->items[i].pending);
    }
    mr_reservation_resize(&partitions->reservation, 0);
    return 0;
}

uint64_t mr_partition_reader_size(struct mr_partition_reader reader)
{
    uint64_t size = 0;
    for (; reader.unread != 0; reader.unread &= reader.unread - 1)
        size += reader.partitions->items[__builtin_ctzll(reader.unread)].size;
    return size;
}

int mr_partition_next(struct mr_partition_reader *reader, struct mr_chunk *chunk)
{
    struct mr_hash_partitions *partitions = reader->partitions;
    for (; reader->unread != 0; reader->unread &= reader->unread - 1, reader->block = 0) {
        mr_spilled_blocks blocks = partitions->items[__builtin_ctzll(reader->unread)].blocks;
        if (reader->block == blocks.count)
            continue;
        if (mr_spill_read(partitions->spill, blocks.items[reader->block++], &partitions->block) !=
                0 ||
            mr_block_decode(&partitions->decoder, mr_buffer_slice(&partitions->block), chunk,
                            partitions->context->error) != 0)
            return -1;
        return 1;
    }
    return 0;
}

static void release(void *object)
{
    struct mr_hash_partitions *partitions = object;
    mr_reservation_resize(&partitions->reservation, 0);
    mr_buffer_free(&partitions->block);
    mr_block_decoder_free(&partitions->decoder);
}

struct mr_hash_partitions *mr_hash_partitions_new(struct mr_arena *arena,
                                                  struct mr_operator_context *context,
                                                  mr_types types, unsigned level)
{
    struct mr_hash_partitions *partitions = MR_NEW(arena, struct mr_hash_partitions);
    size_t an_eighth_in_all = context->budget->limit / 8 / MR_PARTITIONS;
    *partitions = (struct mr_hash_partitions){
        .arena = arena,
        .context = context,
        .spill = mr_spill_new(arena, mr_operator_spills(context)),
        .reservation = {context->budget},
        .pending_limit = MR_MIN(MR_MAX(an_eighth_in_all, PENDING_MIN), PENDING_MAX),
        .level = level,
    };
    for (size_t i = 0; i < MR_PARTITIONS; i++)
        partitions->items[i].pending = mr_chunk_builder_new(arena, types);
    mr_reservation_resize(&partitions->reservation, MR_PARTITIONS * partitions->pending_limit);
    mr_arena_defer(arena, release, partitions);
    return partitions;
}
