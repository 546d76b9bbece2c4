/* Finds the frame of each row. The edges of a RANGE walk on from where they were for the row
 * before, so a partition is read once for each edge. */
#pragma once

#include "jobs/operators/window/call.h"

/* It lives as long as the context's arena. */
struct mr_frame_finder;

struct mr_frame_finder *mr_frame_finder_new(struct mr_window_scope *scope,
                                            const struct mr_window_frame *frame);
/* Fills the scope's `frames` for the next batch. An empty frame ends where it begins. */
int mr_frames_find(struct mr_frame_finder *finder, const struct mr_window_batch *batch);

/* For a call that reads the rows at the frame's end, and at its start if `reads_start`. */
struct mr_window_reach mr_frame_reach(const struct mr_window_frame *frame, bool reads_start);
