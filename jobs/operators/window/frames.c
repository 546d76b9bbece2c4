#include "jobs/operators/window/frames.h"

#include "common/expression/evaluator.h"

struct edge {
    enum mr_frame_edge kind;
    bool is_end;
    int64_t shift; /* in a ROWS frame, from the current row */

    /* In a RANGE with an offset, it lies where the keys pass a bound: the row's key, shifted. */
    struct mr_evaluator *bounds;
    struct mr_type bound_type;
    struct mr_scalar last_bound;
    uint64_t row;
    struct mr_row_cursor cursor;
};

struct mr_frame_finder {
    struct mr_window_scope *scope;
    bool is_range;
    struct edge start, end;
    struct mr_sort_key key;
    size_t key_place;
    struct mr_type key_type;
};

static int64_t shift_of(enum mr_frame_edge edge, const struct mr_expression *offset)
{
    int64_t count = mr_edge_has_offset(edge) ? mr_row_count_of(offset->constant.decimal) : 0;
    return edge == MR_PRECEDING ? -count : count;
}

struct mr_window_reach mr_frame_reach(const struct mr_window_frame *frame, bool reads_start)
{
    enum mr_frame_edge start = frame->start.edge, end = frame->end.edge;
    uint64_t to_the_end = end == MR_UNBOUNDED_FOLLOWING ? MR_ALL_ROWS : 0;
    if (mr_frame_reads_key(frame))
        return (struct mr_window_reach){MR_ALL_ROWS, MR_ALL_ROWS, true};
    if (frame->is_range)
        return (struct mr_window_reach){reads_start ? MR_ALL_ROWS : 0, to_the_end,
                                        end == MR_CURRENT_ROW};
    int64_t from = shift_of(start, frame->start.offset), to = shift_of(end, frame->end.offset);
    /* One more, for the rows that were at the edges of the frame before this one. */
    uint64_t behind = 1 + (uint64_t)-MR_MIN(MR_MIN(from, to), 0);
    return (struct mr_window_reach){reads_start && start == MR_UNBOUNDED_PRECEDING ? MR_ALL_ROWS
                                                                                   : behind,
                                    MR_MAX(to_the_end, (uint64_t)MR_MAX(MR_MAX(from, to), 0))};
}

static struct edge edge_of(const struct mr_frame_finder *finder, enum mr_frame_edge kind,
                           const struct mr_expression *offset, bool is_end)
{
    const struct mr_window_scope *scope = finder->scope;
    struct mr_arena *arena = scope->context->arena;
    struct edge edge = {kind, is_end, .cursor = {scope->rows}};
    if (!finder->is_range) {
        edge.shift = shift_of(kind, offset) + is_end;
    } else if (mr_edge_has_offset(kind) && finder->key_type.kind == MR_TYPE_NULL) {
        edge.kind = MR_CURRENT_ROW; /* as for any row whose key is NULL */
    } else if (mr_edge_has_offset(kind)) {
        const struct mr_expression *key =
            mr_column_expression(arena, scope->columns.items[finder->key_place], offset->span);
        const char *sign = (kind == MR_FOLLOWING) != finder->key.is_descending ? "+" : "-";
        const struct mr_expression *bound = mr_expression_at(
            arena, mr_known_call(arena, sign, MR_ARGUMENTS(key, offset)), offset->span);
        edge.bounds = mr_evaluator_new(arena, scope->columns, MR_ARGUMENTS(bound));
        edge.bound_type = bound->type;
    }
    return edge;
}

struct mr_frame_finder *mr_frame_finder_new(struct mr_window_scope *scope,
                                            const struct mr_window_frame *frame)
{
    struct mr_frame_finder *finder = MR_NEW(scope->context->arena, struct mr_frame_finder);
    *finder = (struct mr_frame_finder){scope, frame->is_range};
    if (mr_frame_reads_key(frame)) {
        finder->key = scope->order.items[0];
        finder->key_place = mr_column_place(scope->columns, finder->key.column);
        finder->key_type = scope->columns.items[finder->key_place].type;
    }
    finder->start = edge_of(finder, frame->start.edge, frame->start.offset, false);
    finder->end = edge_of(finder, frame->end.edge, frame->end.offset, true);
    return finder;
}

/* In the window's order. */
static int compare(const struct mr_frame_finder *finder, const struct mr_scalar *a,
                   const struct mr_scalar *b)
{
    if (a->is_null)
        return finder->key.has_nulls_first ? -1 : 1;
    return finder->key.is_descending ? mr_scalar_compare(b, a) : mr_scalar_compare(a, b);
}

/* 1 if the row comes before the edge, 0 if not, or -1. */
static int is_before(const struct mr_frame_finder *finder, struct edge *edge, uint64_t row)
{
    struct mr_row_cursor *cursor = &edge->cursor;
    if (mr_row_cursor_seek(cursor, row) != 0)
        return -1;
    struct mr_scalar key = mr_scalar_at(finder->key_type, &cursor->chunk.vectors[finder->key_place],
                                        row - cursor->first);
    /* A date and an interval make a timestamp. */
    if (!key.is_null && finder->key_type.kind == MR_TYPE_DATE &&
        edge->bound_type.kind == MR_TYPE_TIMESTAMP)
        key.integer *= MR_MICROSECONDS_A_DAY;
    return compare(finder, &key, &edge->last_bound) < (edge->is_end ? 1 : 0);
}

/* A bound can fall while the keys rise: a month before 31 March at 01:00 is earlier than a month
 * before 30 March at 12:00. */
static int walk_to(const struct mr_frame_finder *finder, struct edge *edge, struct mr_scalar bound,
                   struct mr_row_range partition)
{
    bool has_fallen = edge->row > partition.begin && compare(finder, &bound, &edge->last_bound) < 0;
    int before = 0;
    edge->last_bound = bound;
    edge->row = MR_MAX(edge->row, partition.begin);
    if (has_fallen)
        while (edge->row > partition.begin &&
               (before = is_before(finder, edge, edge->row - 1)) == 0)
            edge->row--;
    else
        while (edge->row < partition.end && (before = is_before(finder, edge, edge->row)) == 1)
            edge->row++;
    return before < 0 ? -1 : 0;
}

MR_INLINE uint64_t *side_of(struct mr_row_range *range, const struct edge *edge)
{
    return edge->is_end ? &range->end : &range->begin;
}

static void copy_edge(struct mr_row_range *frames, const struct edge *edge,
                      const struct mr_row_range *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *side_of(&frames[i], edge) = edge->is_end ? from[i].end : from[i].begin;
}

/* Rows whose key is NULL are left as they are. */
static int find_bounded_edge(struct mr_frame_finder *finder, struct edge *edge,
                             const struct mr_window_batch *batch)
{
    struct mr_chunk bounds;
    if (mr_evaluate(edge->bounds, &batch->chunk, &bounds, finder->scope->context->error) != 0)
        return -1;
    for (size_t i = 0; i < batch->chunk.selection.count; i++) {
        struct mr_scalar bound = mr_scalar_at(edge->bound_type, &bounds.vectors[0], i);
        if (bound.is_null)
            continue;
        if (walk_to(finder, edge, bound, batch->partitions[i]) != 0)
            return -1;
        *side_of(&finder->scope->frames[i], edge) = edge->row;
    }
    return 0;
}

static int find_edge(struct mr_frame_finder *finder, struct edge *edge,
                     const struct mr_window_batch *batch)
{
    struct mr_row_range *frames = finder->scope->frames;
    size_t count = batch->chunk.selection.count;
    if (edge->kind == MR_UNBOUNDED_PRECEDING || edge->kind == MR_UNBOUNDED_FOLLOWING) {
        copy_edge(frames, edge, batch->partitions, count);
        return 0;
    }
    if (finder->is_range) {
        copy_edge(frames, edge, batch->peers, count);
        return edge->bounds != NULL ? find_bounded_edge(finder, edge, batch) : 0;
    }
    for (size_t i = 0; i < count; i++) {
        int64_t row = (int64_t)(batch->first + i) + edge->shift;
        row = MR_MAX(row, (int64_t)batch->partitions[i].begin);
        *side_of(&frames[i], edge) = MR_MIN((uint64_t)row, batch->partitions[i].end);
    }
    return 0;
}

int mr_frames_find(struct mr_frame_finder *finder, const struct mr_window_batch *batch)
{
    struct mr_row_range *frames = finder->scope->frames;
    if (find_edge(finder, &finder->start, batch) != 0 ||
        find_edge(finder, &finder->end, batch) != 0)
        return -1;
    for (size_t i = 0; i < batch->chunk.selection.count; i++)
        frames[i].end = MR_MAX(frames[i].end, frames[i].begin);
    return 0;
}
