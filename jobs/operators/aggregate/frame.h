/* An aggregate over a window's frame: rows enter at one end, and leave in the same order. Each
 * step takes constant or logarithmic time. Functions return 0, or -1 with the context's error
 * filled. */
#pragma once

#include "jobs/operators/operator.h"

enum mr_frame_motion {
    MR_FRAME_FIXED,   /* all rows enter, and then the value is asked for once */
    MR_FRAME_GROWING, /* no row leaves */
    MR_FRAME_SLIDING,
};

/* It lives as long as the context's arena. */
struct mr_frame_aggregate;

/* `input` are the columns of the chunks below. It applies the call's DISTINCT, FILTER and order.
 * A call such as string_agg that has no order of its own follows the window's `order`. */
struct mr_frame_aggregate *mr_frame_aggregate_new(struct mr_operator_context *context,
                                                  const struct mr_aggregate_call *call,
                                                  mr_typed_columns input, mr_sort_keys order,
                                                  enum mr_frame_motion motion);
/* The selected rows enter. */
int mr_frame_aggregate_add(struct mr_frame_aggregate *frame, const struct mr_chunk *rows);
/* The selected rows, which are the oldest in the frame, leave. */
int mr_frame_aggregate_remove(struct mr_frame_aggregate *frame, const struct mr_chunk *rows);
/* A text is padded, and lasts until the next call. */
int mr_frame_aggregate_value(struct mr_frame_aggregate *frame, struct mr_scalar *value);
/* Empties the frame. */
void mr_frame_aggregate_clear(struct mr_frame_aggregate *frame);
