/* An aggregate over each row's frame. From one frame to the next, only the rows that enter and
 * leave are read, so each row is read twice however wide the frames are. */
#include "jobs/operators/aggregate/frame.h"
#include "jobs/operators/window/frames.h"

struct aggregating {
    struct mr_running_call base;
    struct mr_frame_finder *finder;
    struct mr_frame_aggregate *aggregate;
    struct mr_row_range held; /* the rows that are in the aggregate */
    struct mr_row_cursor entering, leaving;
    struct mr_scalar value; /* of the rows held, if `has_value` */
    bool has_value;
    struct mr_call_values *values;
    uint16_t all_rows[MR_CHUNK_ROWS]; /* 0, 1, 2: any stretch of rows is a part of it */
};

typedef int frame_step(struct mr_frame_aggregate *frame, const struct mr_chunk *rows);

/* Moves an edge on to `to`, and passes the rows on its way to `step`. */
static int advance(struct aggregating *self, uint64_t *edge, uint64_t to,
                   struct mr_row_cursor *cursor, frame_step *step)
{
    while (*edge < to) {
        if (mr_row_cursor_seek(cursor, *edge) != 0)
            return -1;
        size_t first = *edge - cursor->first;
        size_t count = MR_MIN(to - *edge, cursor->chunk.selection.count - first);
        struct mr_chunk rows = {cursor->chunk.vectors,
                                self->base.scope->columns.count,
                                {self->all_rows + first, count}};
        if (step(self->aggregate, &rows) != 0)
            return -1;
        *edge += count;
    }
    return 0;
}

static int move_frame(struct aggregating *self, struct mr_row_range frame)
{
    struct mr_row_range *held = &self->held;
    if (frame.begin >= held->end || frame.begin < held->begin || frame.end < held->end) {
        mr_frame_aggregate_clear(self->aggregate);
        *held = (struct mr_row_range){frame.begin, frame.begin};
    }
    if (advance(self, &held->begin, frame.begin, &self->leaving, mr_frame_aggregate_remove) != 0 ||
        advance(self, &held->end, frame.end, &self->entering, mr_frame_aggregate_add) != 0)
        return -1;
    self->has_value = true;
    return mr_frame_aggregate_value(self->aggregate, &self->value);
}

static int evaluate(struct mr_running_call *base, const struct mr_window_batch *batch)
{
    struct aggregating *self = (struct aggregating *)base;
    if (mr_frames_find(self->finder, batch) != 0)
        return -1;
    mr_call_values_clear(self->values);
    for (size_t i = 0; i < batch->chunk.selection.count; i++) {
        struct mr_row_range frame = base->scope->frames[i];
        bool is_same =
            self->has_value && frame.begin == self->held.begin && frame.end == self->held.end;
        if (!is_same && move_frame(self, frame) != 0)
            return -1;
        if (is_same && i > 0)
            mr_call_values_repeat(self->values);
        else
            mr_call_values_add(self->values, self->value);
    }
    mr_call_values_give(self->values, base);
    return 0;
}

static enum mr_frame_motion motion_of(const struct mr_window_frame *frame, bool has_order)
{
    enum mr_frame_edge start = frame->start.edge, end = frame->end.edge;
    bool is_whole = (start == MR_UNBOUNDED_PRECEDING && end == MR_UNBOUNDED_FOLLOWING) ||
                    (frame->is_range && !has_order);
    if (is_whole || (start == MR_CURRENT_ROW && end == MR_CURRENT_ROW))
        return MR_FRAME_FIXED; /* two frames are the same, or have no row in common */
    return start == MR_UNBOUNDED_PRECEDING ? MR_FRAME_GROWING : MR_FRAME_SLIDING;
}

struct mr_running_call *mr_aggregating_new(struct mr_window_scope *scope,
                                           const struct mr_window_call *call)
{
    struct mr_operator_context *context = scope->context;
    enum mr_frame_motion motion = motion_of(&call->frame, scope->order.count > 0);
    struct aggregating *self = MR_NEW(context->arena, struct aggregating);
    *self = (struct aggregating){
        .base = {evaluate, scope, call, mr_frame_reach(&call->frame, motion == MR_FRAME_SLIDING)},
        .finder = mr_frame_finder_new(scope, &call->frame),
        .aggregate =
            mr_frame_aggregate_new(context, &call->call, scope->columns, scope->order, motion),
        .entering = {scope->rows},
        .leaving = {scope->rows},
        .values = mr_call_values_new(context->arena, call->call.result.type),
    };
    for (size_t row = 0; row < MR_CHUNK_ROWS; row++)
        self->all_rows[row] = (uint16_t)row;
    return &self->base;
}
