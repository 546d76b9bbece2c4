#include "jobs/operators/window/rows.h"

#include <assert.h>
#include <stdlib.h>

#include "common/column/block.h"

/* So many blocks stay in memory whatever the budget says: all that most windows ever hold. */
enum { BLOCKS_ALWAYS_HELD = 3 };
/* So many decoded blocks that no cursor is on are kept, for a cursor that goes to and fro. */
enum { IDLE_VIEWS = 2 };

struct block {
    uint64_t first, end;
    uint64_t first_marked[MR_START_MARKS]; /* `end` if no row has the mark */
    struct mr_buffer bytes;                /* has no data if it is on disk */
    struct mr_spilled_block spilled;
};

/* A decoded block, which the cursors that are on it share. */
struct mr_block_view {
    uint64_t first, last_use;
    size_t cursors;
    struct mr_buffer bytes;
    struct mr_block_decoder decoder;
    struct mr_chunk chunk;
};

struct mr_window_rows {
    struct mr_operator_context *context;
    struct mr_row_sorter *sorter;
    uint64_t taken;
    bool has_taken_all;
    uint64_t searched[MR_START_MARKS]; /* what the last search for each mark gave */

    struct block *blocks; /* those from `oldest` to `count` are not forgotten */
    size_t oldest, count, capacity;
    size_t blocks_on_disk, reserved;
    struct mr_spill *spill;
    struct mr_buffer encoded;

    MR_LIST(struct mr_block_view *) views;
    uint64_t moves;
};

static struct block *add_block(struct mr_window_rows *rows)
{
    if (rows->oldest > 0 && rows->oldest >= rows->count / 2) {
        rows->count -= rows->oldest;
        memmove(rows->blocks, rows->blocks + rows->oldest, rows->count * sizeof *rows->blocks);
        rows->oldest = 0;
    }
    if (rows->count == rows->capacity) {
        rows->capacity = 2 * rows->capacity + BLOCKS_ALWAYS_HELD;
        rows->blocks = mr_reallocate(rows->blocks, rows->capacity, sizeof *rows->blocks);
    }
    return &rows->blocks[rows->count++];
}

/* It takes at most half of the memory that others leave it. */
static int store(struct mr_window_rows *rows, struct block *block, struct mr_slice bytes)
{
    struct mr_budget *budget = rows->context->budget;
    size_t held = rows->count - rows->oldest - rows->blocks_on_disk; /* with this one */
    if (held > BLOCKS_ALWAYS_HELD && rows->reserved + 2 * bytes.size > mr_budget_left(budget)) {
        rows->blocks_on_disk++;
        return mr_spill_write(rows->spill, bytes, &block->spilled);
    }
    mr_budget_overdraw(budget, bytes.size);
    rows->reserved += bytes.size;
    mr_buffer_append(&block->bytes, bytes);
    return 0;
}

static int take_block(struct mr_window_rows *rows)
{
    struct mr_chunk chunk;
    int more = mr_row_sorter_next(rows->sorter, &chunk);
    rows->has_taken_all = more == 0;
    if (more != 1)
        return more;
    size_t count = chunk.selection.count;
    struct block *block = add_block(rows);
    *block = (struct block){rows->taken, rows->taken + count};
    rows->taken += count;
    for (size_t mark = 0; mark < MR_START_MARKS; mark++) {
        const uint8_t *marks = chunk.vectors[chunk.width - MR_START_MARKS + mark].booleans;
        const uint8_t *first = memchr(marks, 1, count);
        block->first_marked[mark] =
            block->first + (first != NULL ? (size_t)(first - marks) : count);
    }
    rows->encoded.size = 0;
    mr_block_encode(&rows->encoded, &chunk);
    return store(rows, block, mr_buffer_slice(&rows->encoded));
}

int mr_window_rows_has(struct mr_window_rows *rows, uint64_t row)
{
    while (row >= rows->taken && !rows->has_taken_all)
        if (take_block(rows) != 0)
            return -1;
    return row < rows->taken;
}

static const struct block *block_of(const struct mr_window_rows *rows, uint64_t row)
{
    size_t low = rows->oldest, high = rows->count;
    assert(low < high && rows->blocks[low].first <= row && row < rows->taken);
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(rows->blocks[middle].first <= row ? &low : &high) = middle;
    }
    return &rows->blocks[low];
}

int mr_window_rows_find(struct mr_window_rows *rows, enum mr_start_mark mark, uint64_t from,
                        uint64_t horizon, uint64_t *found)
{
    uint64_t row = MR_MAX(from, rows->searched[mark]);
    int more = 0;
    while (row < horizon && (more = mr_window_rows_has(rows, row)) == 1) {
        const struct block *block = block_of(rows, row);
        row = block->first_marked[mark];
        if (row < block->end)
            break;
    }
    *found = rows->searched[mark] = row;
    return more < 0 ? -1 : 0;
}

int mr_window_rows_forget(struct mr_window_rows *rows, uint64_t row)
{
    for (; rows->oldest < rows->count && rows->blocks[rows->oldest].end <= row; rows->oldest++) {
        struct mr_buffer *bytes = &rows->blocks[rows->oldest].bytes;
        rows->blocks_on_disk -= bytes->data == NULL;
        rows->reserved -= bytes->size;
        mr_budget_release(rows->context->budget, bytes->size);
        mr_buffer_free(bytes);
    }
    return rows->blocks_on_disk == 0 ? mr_spill_clear(rows->spill) : 0;
}

/* The view that has the block, or else one that is free for it. */
static struct mr_block_view *view_for(struct mr_window_rows *rows, const struct block *block)
{
    struct mr_block_view *stalest = NULL;
    size_t idle = 0;
    MR_EACH(each, rows->views) {
        struct mr_block_view *view = *each;
        if (view->first == block->first)
            return view;
        idle += view->cursors == 0;
        if (view->cursors == 0 && (stalest == NULL || view->last_use < stalest->last_use))
            stalest = view;
    }
    if (stalest != NULL && idle > IDLE_VIEWS)
        return stalest;
    struct mr_block_view *view = mr_allocate(1, sizeof *view);
    view->first = UINT64_MAX;
    *MR_PUSH(rows->context->arena, rows->views) = view;
    return view;
}

static int decode(struct mr_window_rows *rows, const struct block *block,
                  struct mr_block_view *view)
{
    bool is_on_disk = block->bytes.data == NULL;
    if (is_on_disk && mr_spill_read(rows->spill, block->spilled, &view->bytes) != 0)
        return -1;
    view->first = block->first;
    return mr_block_decode(&view->decoder,
                           mr_buffer_slice(is_on_disk ? &view->bytes : &block->bytes), &view->chunk,
                           rows->context->error);
}

int mr_row_cursor_move(struct mr_row_cursor *cursor, uint64_t row)
{
    struct mr_window_rows *rows = cursor->rows;
    const struct block *block = block_of(rows, row);
    if (cursor->view != NULL) {
        cursor->view->cursors--;
        cursor->view->last_use = ++rows->moves;
    }
    struct mr_block_view *view = view_for(rows, block);
    int result = view->first == block->first ? 0 : decode(rows, block, view);
    view->cursors++;
    *cursor = (struct mr_row_cursor){rows, block->first, view->chunk, view};
    mr_note_progress(rows->context);
    return result;
}

static void release(void *object)
{
    struct mr_window_rows *rows = object;
    for (size_t i = rows->oldest; i < rows->count; i++)
        mr_buffer_free(&rows->blocks[i].bytes);
    MR_EACH(view, rows->views) {
        mr_buffer_free(&(*view)->bytes);
        mr_block_decoder_free(&(*view)->decoder);
        free(*view);
    }
    free(rows->blocks);
    mr_buffer_free(&rows->encoded);
}

struct mr_window_rows *mr_window_rows_new(struct mr_operator_context *context,
                                          struct mr_row_sorter *sorter)
{
    struct mr_window_rows *rows = MR_NEW(context->arena, struct mr_window_rows);
    *rows = (struct mr_window_rows){
        context, sorter, .spill = mr_spill_new(context->arena, mr_operator_spills(context))};
    mr_arena_defer(context->arena, release, rows);
    return rows;
}
