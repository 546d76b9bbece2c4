/* The rows of a result that lead its columns of numbers. A result is in key order, so a chart of
 * its largest values cannot be drawn from its first rows. */
#pragma once

#include "common/format/result_rows.h"

struct mr_leaders {
    struct mr_slice text;   /* padded: the rows as they were written, in the result's order */
    MR_LIST(size_t) ranked; /* the columns that they lead, counted from 0 at the right */
    uint64_t among;         /* so many rows were compared */
    bool is_whole;          /* and there are no others */
};

/* Reads the parts until it is past `size_max` bytes. Of plain lines, the one column is what follows
 * the last tab. The text is empty if no column holds only numbers, or the leaders are too long.
 * Unless `rows` is NULL, they stand in for the parts, as tab-separated text. */
int mr_leaders_find(struct mr_arena *arena, mr_stored_files parts,
                    const struct mr_result_rows *rows, const struct mr_layout *layout,
                    uint64_t size_max, struct mr_leaders *leaders, struct mr_error *error);
