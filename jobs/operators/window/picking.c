/* The functions that give the value of another row: lag, lead, first, last and n-th.
 *
 * Each picks the candidate with some number. Usually all rows are candidates, under their own
 * numbers. With IGNORE NULLS only those with a value are, and tallies that walk along the partition
 * turn a row's number into a candidate's, and back. */
#include "jobs/operators/window/frames.h"

#define NO_ROW UINT64_MAX

struct tally {
    uint64_t row;
    int64_t candidates; /* before that row, from the start of its partition */
    struct mr_row_cursor cursor;
};

struct picking {
    struct mr_running_call base;
    struct mr_call_argument value, count, otherwise;
    struct mr_frame_finder *finder; /* NULL for lag and lead */
    struct tally begin, end, current, picked;
    bool has_failed;
    struct mr_call_values *values;
};

/* After a failure every row is one, which ends any walk soon. */
static bool is_candidate(struct picking *picking, struct mr_row_cursor *cursor, uint64_t row)
{
    picking->has_failed = picking->has_failed || mr_row_cursor_seek(cursor, row) != 0;
    return picking->has_failed ||
           !mr_is_null(&cursor->chunk.vectors[picking->value.place], row - cursor->first);
}

MR_INLINE int64_t candidates_before(struct picking *picking, struct tally *tally, uint64_t row)
{
    if (!picking->base.call->ignores_nulls)
        return (int64_t)row;
    while (tally->row < row)
        tally->candidates += is_candidate(picking, &tally->cursor, tally->row++);
    while (tally->row > row)
        tally->candidates -= is_candidate(picking, &tally->cursor, --tally->row);
    return tally->candidates;
}

/* The row of a candidate, if it is in the range. */
MR_INLINE uint64_t row_of(struct picking *picking, int64_t candidate, struct mr_row_range range)
{
    struct tally *tally = &picking->picked;
    if (candidate < candidates_before(picking, &picking->begin, range.begin) ||
        candidate >= candidates_before(picking, &picking->end, range.end))
        return NO_ROW;
    if (!picking->base.call->ignores_nulls)
        return (uint64_t)candidate;
    while (tally->candidates > candidate)
        tally->candidates -= is_candidate(picking, &tally->cursor, --tally->row);
    for (;; tally->row++) {
        bool counts = is_candidate(picking, &tally->cursor, tally->row);
        if (counts && tally->candidates == candidate)
            return tally->row;
        tally->candidates += counts;
    }
}

static uint64_t pick_neighbour(struct picking *picking, uint64_t row, int64_t shift,
                               struct mr_row_range partition)
{
    if (shift == 0)
        return row;
    int64_t here = shift < 0 ? candidates_before(picking, &picking->current, row)
                             : candidates_before(picking, &picking->current, row + 1) - 1;
    return row_of(picking, here + shift, partition);
}

static uint64_t pick(struct picking *picking, const struct mr_window_batch *batch, size_t index,
                     int64_t count)
{
    struct mr_row_range frame = picking->base.scope->frames[index];
    switch (picking->base.call->function->kind) {
    case MR_LAG:
        return pick_neighbour(picking, batch->first + index, -count, batch->partitions[index]);
    case MR_LEAD:
        return pick_neighbour(picking, batch->first + index, count, batch->partitions[index]);
    case MR_LAST_VALUE:
        return row_of(picking, candidates_before(picking, &picking->end, frame.end) - 1, frame);
    default:
        return row_of(picking, candidates_before(picking, &picking->begin, frame.begin) + count - 1,
                      frame);
    }
}

static void start_partition(struct picking *picking, uint64_t row)
{
    struct tally *tallies[] = {&picking->begin, &picking->end, &picking->current, &picking->picked};
    for (size_t i = 0; i < MR_COUNT(tallies); i++) {
        tallies[i]->row = row;
        tallies[i]->candidates = 0;
    }
}

static int evaluate(struct mr_running_call *self, const struct mr_window_batch *batch)
{
    struct picking *picking = (struct picking *)self;
    struct mr_row_cursor *cursor = &picking->picked.cursor;
    if (picking->finder != NULL && mr_frames_find(picking->finder, batch) != 0)
        return -1;
    mr_call_values_clear(picking->values);
    uint64_t previous = NO_ROW;
    for (size_t i = 0; i < batch->chunk.selection.count; i++) {
        if (batch->first + i == batch->partitions[i].begin)
            start_partition(picking, batch->first + i);
        struct mr_scalar count = mr_call_argument_at(&picking->count, &batch->chunk, i);
        uint64_t row =
            count.is_null ? NO_ROW : pick(picking, batch, i, mr_row_count_of(count.decimal));
        if (picking->has_failed || (row != NO_ROW && mr_row_cursor_seek(cursor, row) != 0))
            return -1;
        if (count.is_null)
            mr_call_values_add(picking->values, mr_null_scalar(picking->value.type));
        else if (row == NO_ROW)
            mr_call_values_add(picking->values,
                               mr_call_argument_at(&picking->otherwise, &batch->chunk, i));
        else if (row == previous)
            mr_call_values_repeat(picking->values);
        else
            mr_call_values_add(picking->values, mr_call_argument_at(&picking->value, &cursor->chunk,
                                                                    row - cursor->first));
        previous = row;
    }
    mr_call_values_give(picking->values, self);
    return 0;
}

static struct mr_window_reach reach_of(const struct picking *picking)
{
    const struct mr_window_call *call = picking->base.call;
    if (call->ignores_nulls || picking->count.place != MR_NO_PLACE)
        return (struct mr_window_reach){MR_ALL_ROWS, MR_ALL_ROWS, true};
    if (picking->finder != NULL)
        return mr_frame_reach(&call->frame, call->function->kind != MR_LAST_VALUE);
    struct mr_scalar count = picking->count.constant;
    int64_t shift = count.is_null ? 0 : mr_row_count_of(count.decimal);
    shift = call->function->kind == MR_LAG ? -shift : shift;
    return (struct mr_window_reach){(uint64_t)-MR_MIN(shift, 0), (uint64_t)MR_MAX(shift, 0)};
}

struct mr_running_call *mr_picking_new(struct mr_window_scope *scope,
                                       const struct mr_window_call *call)
{
    struct mr_arena *arena = scope->context->arena;
    struct mr_scalar one = {MR_FORM_DECIMALS, .decimal = {1, 0}};
    struct mr_scalar null = mr_null_scalar(call->call.result.type);
    struct tally tally = {.cursor = {scope->rows}};
    struct picking *picking = MR_NEW(arena, struct picking);
    *picking = (struct picking){
        .base = {evaluate, scope, call},
        .value = mr_call_argument_of(scope, call, 0, null),
        .count = mr_call_argument_of(scope, call, 1, one),
        .otherwise = mr_call_argument_of(scope, call, 2, null),
        .finder = mr_window_call_has_frame(call) ? mr_frame_finder_new(scope, &call->frame) : NULL,
        .begin = tally,
        .end = tally,
        .current = tally,
        .picked = tally,
        .values = mr_call_values_new(arena, call->call.result.type),
    };
    picking->base.reach = reach_of(picking);
    return &picking->base;
}
