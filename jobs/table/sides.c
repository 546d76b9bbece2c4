/* The right rows are built into the join's table as they come. The left ones wait in a stash, which
 * moves to disk when it is large, until there are no more of those. */
#include "jobs/table/sides.h"

#include "common/column/block.h"
#include "jobs/operators/join/join.h"
#include "jobs/operators/picker.h"

struct dealer {
    struct mr_operator base;
    struct mr_task *task;
    struct mr_join_operators join;
    struct mr_stash *left_blocks;
    struct mr_buffer *block;

    int64_t group;
    uint64_t in_group[2], unmatched[2], matched; /* by mr_join_side; the last is of the left */
};

static void close_group(struct dealer *dealer)
{
    uint64_t *rows = dealer->in_group;
    if (rows[MR_LEFT_SIDE] > 0 && rows[MR_RIGHT_SIDE] > 0) {
        dealer->matched += rows[MR_LEFT_SIDE];
    } else {
        dealer->unmatched[MR_LEFT_SIDE] += rows[MR_LEFT_SIDE];
        dealer->unmatched[MR_RIGHT_SIDE] += rows[MR_RIGHT_SIDE];
    }
    rows[MR_LEFT_SIDE] = rows[MR_RIGHT_SIDE] = 0;
}

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct dealer *dealer = (struct dealer *)self;
    const uint8_t *is_left = chunk->vectors[MR_SIDE_IS_LEFT].booleans;
    const int64_t *groups = chunk->vectors[MR_SIDE_GROUP_NUMBER].integers;
    for (size_t i = 0; i < chunk->selection.count; i++) {
        size_t row = mr_selected_row(chunk->selection, i);
        if (groups[row] != dealer->group)
            close_group(dealer);
        dealer->group = groups[row];
        dealer->in_group[is_left[row] ? MR_LEFT_SIDE : MR_RIGHT_SIDE]++;
    }
    uint16_t room[MR_CHUNK_ROWS];
    struct mr_chunk side = *chunk;
    side.selection = mr_select_flagged(is_left, false, chunk->selection, room);
    if (side.selection.count > 0 && dealer->join.build->push(dealer->join.build, &side) < 0)
        return -1;
    side.selection = mr_select_flagged(is_left, true, chunk->selection, room);
    if (side.selection.count == 0)
        return 0;
    dealer->block->size = 0;
    mr_block_encode(dealer->block, &side);
    return mr_stash_add(dealer->left_blocks, mr_buffer_slice(dealer->block), self->context->error);
}

static int probe(struct dealer *dealer, struct mr_block_decoder *decoder)
{
    struct mr_error *error = dealer->base.context->error;
    struct mr_slice block;
    int more, pushed = 0;
    mr_stash_rewind(dealer->left_blocks);
    while (pushed == 0 && (more = mr_stash_next(dealer->left_blocks, &block, error)) != 0) {
        struct mr_chunk rows;
        if (more < 0 || mr_block_decode(decoder, block, &rows, error) != 0)
            return -1;
        mr_progress(dealer->task);
        pushed = dealer->join.probe->push(dealer->join.probe, &rows);
    }
    return pushed < 0 ? -1 : 0;
}

static int finish(struct mr_operator *self)
{
    struct dealer *dealer = (struct dealer *)self;
    struct mr_block_decoder decoder = {0};
    close_group(dealer);
    mr_count(dealer->task, MR_LEFT_MATCHED, dealer->matched);
    mr_count(dealer->task, MR_LEFT_UNMATCHED, dealer->unmatched[MR_LEFT_SIDE]);
    mr_count(dealer->task, MR_RIGHT_UNMATCHED, dealer->unmatched[MR_RIGHT_SIDE]);
    mr_buffer_free(dealer->block);
    int result = dealer->join.build->finish(dealer->join.build) != 0 ? -1 : probe(dealer, &decoder);
    mr_block_decoder_free(&decoder);
    return result != 0 ? -1 : dealer->join.probe->finish(dealer->join.probe);
}

struct mr_operator *mr_join_of_sides_new(struct mr_task *task, struct mr_operator_context *context,
                                         const struct mr_relation *join, struct mr_operator *next)
{
    struct dealer *dealer = MR_NEW(context->arena, struct dealer);
    *dealer = (struct dealer){{push, finish, next, context},
                              task,
                              mr_join_new(context, join, MR_RIGHT_SIDE, next),
                              mr_stash_new(context->arena, context->scratch_folder),
                              mr_buffer_new(context->arena)};
    return &dealer->base;
}
