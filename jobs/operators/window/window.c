/* The rows are sorted by partition, order and ties, and then taken as one sequence in which marks
 * show where partitions and peers start. Nothing is done for each partition, so a million small
 * ones cost no more than one large one. */
#include "jobs/operators/window/window.h"

#include "jobs/operators/parts.h"
#include "jobs/operators/picker.h"
#include "jobs/operators/window/call.h"

/* Batches shrink so that their results have about this much text, and start small in case. */
#define BATCH_TEXT_BYTES MR_MIB
enum { FIRST_BATCH_ROWS = 16 };

struct window {
    struct mr_operator base;
    struct mr_row_sorter *sorter;
    struct mr_window_scope scope;
    MR_LIST(struct mr_running_call *) calls;
    struct mr_window_reach reach; /* of all calls */

    struct mr_row_cursor block;
    /* The partition and the peers of each row of the block, and where the last ones began. */
    struct mr_row_range ranges[MR_START_MARKS][MR_CHUNK_ROWS];
    uint64_t last_begins[MR_START_MARKS];

    size_t batch_rows;
    struct mr_vector *vectors; /* of a batch: the scope's columns, then the calls' results */
    struct mr_picker output;
};

static int find_ranges(struct window *window, enum mr_start_mark mark, uint64_t ahead)
{
    const struct mr_row_cursor *block = &window->block;
    const uint8_t *starts = block->chunk.vectors[window->scope.columns.count + mark].booleans;
    struct mr_row_range *ranges = window->ranges[mark];
    size_t count = block->chunk.selection.count;
    uint64_t begin = window->last_begins[mark], end = block->first + count;
    if (mr_window_rows_find(window->scope.rows, mark, end, end + ahead, &end) != 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        ranges[i].begin = begin = starts[i] ? block->first + i : begin;
    for (size_t i = count; i-- > 0;) {
        ranges[i].end = end;
        end = starts[i] ? block->first + i : end;
    }
    window->last_begins[mark] = begin;
    return 0;
}

/* Evaluates and pushes some rows of the block. Returns as `push` does. */
static int give_batch(struct window *window, size_t first, size_t count)
{
    size_t width = window->scope.columns.count, text_size = 1;
    struct mr_window_batch batch = {window->block.first + first,
                                    {window->vectors, width, {NULL, count}},
                                    window->ranges[MR_STARTS_GROUP] + first,
                                    window->ranges[MR_STARTS_PEERS] + first};
    for (size_t i = 0; i < width; i++)
        window->vectors[i] = mr_vector_from(&window->block.chunk.vectors[i], first);
    for (size_t i = 0; i < window->calls.count; i++) {
        struct mr_running_call *call = window->calls.items[i];
        if (call->evaluate(call, &batch) != 0)
            return -1;
        window->vectors[width + i] = call->result;
        text_size += call->text_size;
    }
    size_t fitting = 1 + count * BATCH_TEXT_BYTES / text_size;
    window->batch_rows = MR_MIN(MR_MIN(fitting, 2 * window->batch_rows), MR_CHUNK_ROWS);
    return mr_push_in_parts(&window->base,
                            mr_pick(&window->output, window->vectors, batch.chunk.selection));
}

/* Gives the block that begins at `*row`, and moves on. Returns as `push` does. */
static int give_block(struct window *window, uint64_t *row)
{
    struct mr_window_reach reach = window->reach;
    if (mr_row_cursor_seek(&window->block, *row) != 0 ||
        find_ranges(window, MR_STARTS_GROUP, reach.ahead) != 0 ||
        find_ranges(window, MR_STARTS_PEERS, reach.has_last_peer ? MR_ALL_ROWS : 0) != 0)
        return -1;
    size_t count = window->block.chunk.selection.count;
    for (size_t first = 0, size; first < count; first += size) {
        size = MR_MIN(window->batch_rows, count - first);
        int result = give_batch(window, first, size);
        if (result != 0)
            return result;
    }
    *row += count;
    uint64_t oldest = *row - MR_MIN(reach.behind, *row - window->last_begins[MR_STARTS_GROUP]);
    return mr_window_rows_forget(window->scope.rows, oldest);
}

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    return mr_row_sorter_add(((struct window *)self)->sorter, chunk);
}

static int finish(struct mr_operator *self)
{
    struct window *window = (struct window *)self;
    int result = mr_row_sorter_finish(window->sorter), more = 0;
    for (uint64_t row = 0;
         result == 0 && (more = mr_window_rows_has(window->scope.rows, row)) == 1;)
        result = give_block(window, &row);
    mr_row_sorter_close(window->sorter);
    if (result < 0 || more < 0 || mr_window_rows_forget(window->scope.rows, UINT64_MAX) != 0)
        return -1;
    return mr_finish_next(self);
}

static bool keys_hold(mr_sort_keys keys, mr_column_id id)
{
    MR_EACH(key, keys)
        if (key->column == id)
            return true;
    return false;
}

/* An aggregate may follow the window's order, and a RANGE may measure along it. */
static bool call_reads(const struct mr_window_call *call, mr_sort_keys order, mr_column_id id)
{
    bool reads_order = call->function == NULL || mr_frame_reads_key(&call->frame);
    return mr_ids_hold(call->call.arguments, id) || call->call.filter == id ||
           keys_hold(call->call.order, id) || (reads_order && keys_hold(order, id));
}

/* Those of the input's columns that are needed after the sort. */
static mr_typed_columns kept_columns(struct mr_arena *arena, const struct mr_relation *window)
{
    mr_typed_columns kept = {0};
    MR_EACH(column, mr_input_of(window)->columns) {
        bool is_needed = mr_column_place(window->columns, column->id) != MR_NO_PLACE;
        MR_EACH(call, window->window.calls)
            is_needed = is_needed || call_reads(call, window->window.order, column->id);
        if (is_needed)
            *MR_PUSH(arena, kept) = *column;
    }
    return kept;
}

static struct mr_row_order order_of(struct mr_arena *arena, const struct mr_relation *window)
{
    struct mr_row_order order = {mr_input_of(window)->columns, kept_columns(arena, window),
                                 .marks_starts = true};
    MR_EACH(column, window->window.partition)
        *MR_PUSH(arena, order.keys) = (struct mr_sort_key){*column};
    order.group_keys = order.keys.count;
    MR_EACH(key, window->window.order)
        *MR_PUSH(arena, order.keys) = *key;
    order.peer_keys = order.keys.count;
    MR_EACH(column, window->window.ties)
        *MR_PUSH(arena, order.keys) = (struct mr_sort_key){*column};
    return order;
}

static void add_call(struct window *window, const struct mr_window_call *call)
{
    struct mr_window_scope *scope = &window->scope;
    struct mr_running_call *running = call->function == NULL ? mr_aggregating_new(scope, call)
                                      : mr_window_picks_value(call->function)
                                          ? mr_picking_new(scope, call)
                                          : mr_ranking_new(scope, call);
    *MR_PUSH(scope->context->arena, window->calls) = running;
    window->reach.behind = MR_MAX(window->reach.behind, running->reach.behind);
    window->reach.ahead = MR_MAX(window->reach.ahead, running->reach.ahead);
    window->reach.has_last_peer |= running->reach.has_last_peer;
}

struct mr_operator *mr_window_new(struct mr_operator_context *context,
                                  const struct mr_relation *window, struct mr_operator *next)
{
    struct mr_arena *arena = context->arena;
    struct mr_row_order order = order_of(arena, window);
    struct window *self = MR_NEW(arena, struct window);
    self->base = (struct mr_operator){push, finish, next, context};
    self->sorter = mr_row_sorter_new(context, &order);
    self->block.rows = mr_window_rows_new(context, self->sorter);
    self->scope =
        (struct mr_window_scope){context, window->window.order, order.output, self->block.rows};
    self->batch_rows = FIRST_BATCH_ROWS;

    mr_typed_columns known = {0};
    MR_EACH(column, order.output)
        *MR_PUSH(arena, known) = *column;
    MR_EACH(call, window->window.calls) {
        add_call(self, call);
        *MR_PUSH(arena, known) = call->call.result;
    }
    self->vectors = MR_NEW_ARRAY(arena, struct mr_vector, known.count);
    self->output = mr_picker_of(arena, known, window->columns);
    return &self->base;
}
