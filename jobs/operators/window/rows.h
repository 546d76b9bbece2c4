/* A window's sorted rows, by their numbers, which run on from one partition to the next.
 *
 * Rows are taken from the sorter, a block at a time, only when something asks for them, and are
 * kept until they are forgotten: in memory if the budget allows, or else on disk. So a window holds
 * no more of a partition than its calls can reach. Functions return -1 with the error filled. */
#pragma once

#include "jobs/operators/sort/row_sorter.h"

/* It lives as long as the context's arena. */
struct mr_window_rows;

/* `sorter` marks starts, and is finished before the first row is asked for. */
struct mr_window_rows *mr_window_rows_new(struct mr_operator_context *context,
                                          struct mr_row_sorter *sorter);
/* 1 if there is such a row, or 0. */
int mr_window_rows_has(struct mr_window_rows *rows, uint64_t row);
/* Finds the first row from `from` on that has the mark, or else the end of all rows. It may give up
 * with any row from `horizon` on. `from` begins a block, and never falls. */
int mr_window_rows_find(struct mr_window_rows *rows, enum mr_start_mark mark, uint64_t from,
                        uint64_t horizon, uint64_t *found);
/* No row before this one will be asked for again. */
int mr_window_rows_forget(struct mr_window_rows *rows, uint64_t row);

/* A view of one block. Set `rows` and leave the rest zero. */
struct mr_row_cursor {
    struct mr_window_rows *rows;
    uint64_t first;        /* the number of the chunk's first row */
    struct mr_chunk chunk; /* good until this cursor moves, or its rows are forgotten */
    struct mr_block_view *view;
};

int mr_row_cursor_move(struct mr_row_cursor *cursor, uint64_t row);

/* Makes the cursor's chunk hold a row that is known to exist. */
MR_INLINE int mr_row_cursor_seek(struct mr_row_cursor *cursor, uint64_t row)
{
    return MR_LIKELY(row - cursor->first < cursor->chunk.selection.count)
               ? 0
               : mr_row_cursor_move(cursor, row);
}
