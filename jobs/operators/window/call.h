/* One call of a window as it runs. It is given all rows in order, a batch at a time, and reads any
 * others that it needs through cursors of its own. */
#pragma once

#include "jobs/operators/window/function.h"
#include "jobs/operators/window/rows.h"

/* Rows by their numbers, without the end. */
struct mr_row_range {
    uint64_t begin, end;
};

/* How far from a row a call may read, within the row's partition. */
struct mr_window_reach {
    uint64_t behind, ahead;
    bool has_last_peer; /* and also ahead to the last of the row's peers */
};

/* Larger than any count of rows, and small enough that a few can be added. */
#define MR_ALL_ROWS ((uint64_t)1 << 60)

struct mr_window_batch {
    uint64_t first;
    struct mr_chunk chunk; /* selects all its rows */
    /* Of each row. An end that is beyond the calls' reach may be too early, but is still beyond. */
    const struct mr_row_range *partitions, *peers;
};

/* What the calls of one window share. */
struct mr_window_scope {
    struct mr_operator_context *context;
    mr_sort_keys order;
    mr_typed_columns columns; /* of `rows` and of each batch */
    struct mr_window_rows *rows;
    struct mr_row_range frames[MR_CHUNK_ROWS]; /* for the call that is being evaluated */
};

struct mr_running_call {
    /* Sets `result`, which is good until the next batch. Returns 0, or -1 with the error filled. */
    int (*evaluate)(struct mr_running_call *self, const struct mr_window_batch *batch);
    struct mr_window_scope *scope;
    const struct mr_window_call *call;
    struct mr_window_reach reach;
    struct mr_vector result;
    size_t text_size; /* of the result */
};

struct mr_running_call *mr_ranking_new(struct mr_window_scope *scope,
                                       const struct mr_window_call *call);
struct mr_running_call *mr_picking_new(struct mr_window_scope *scope,
                                       const struct mr_window_call *call);
struct mr_running_call *mr_aggregating_new(struct mr_window_scope *scope,
                                           const struct mr_window_call *call);

/* An argument of a call: a column, or else a constant. */
struct mr_call_argument {
    struct mr_type type;
    size_t place; /* or MR_NO_PLACE */
    struct mr_scalar constant;
};

/* `otherwise` stands for an argument that was left out. */
struct mr_call_argument mr_call_argument_of(const struct mr_window_scope *scope,
                                            const struct mr_window_call *call, size_t index,
                                            struct mr_scalar otherwise);

static inline struct mr_scalar mr_call_argument_at(const struct mr_call_argument *operand,
                                                   const struct mr_chunk *chunk, size_t row)
{
    return operand->place == MR_NO_PLACE
               ? operand->constant
               : mr_scalar_at(operand->type, &chunk->vectors[operand->place], row);
}

/* A number as a count of rows: rounded, and no further from 0 than MR_ALL_ROWS. */
static inline int64_t mr_row_count_of(struct mr_decimal number)
{
    mr_int128 count = number.scale == 0 ? number.units : mr_decimal_round(number, 0).units;
    return (int64_t)MR_MAX(MR_MIN(count, (mr_int128)MR_ALL_ROWS), -(mr_int128)MR_ALL_ROWS);
}

/* A result that is built a value at a time. A text that many rows repeat is held once. */
struct mr_call_values;

struct mr_call_values *mr_call_values_new(struct mr_arena *arena, struct mr_type type);
void mr_call_values_clear(struct mr_call_values *values);
void mr_call_values_add(struct mr_call_values *values, struct mr_scalar value);
/* Adds the last value again. */
void mr_call_values_repeat(struct mr_call_values *values);
/* Makes them the call's result. */
void mr_call_values_give(const struct mr_call_values *values, struct mr_running_call *to);
