/* Turns away rows that cannot be among the first N, by the score of their first sort key and before
 * any record is made of them. */
#pragma once

#include "common/column/row_key.h"

/* Beyond this the scores would take much memory, and the filter would keep much of any input. */
#define MR_TOP_FILTER_LIMIT_MAX 32768

/* It lives as long as its arena. */
struct mr_top_filter;

struct mr_top_filter *mr_top_filter_new(struct mr_arena *arena, struct mr_key_field key,
                                        size_t limit);
/* The selected rows that may be among the first. The selection is good until the next call. */
struct mr_selection mr_top_filter_apply(struct mr_top_filter *filter, const struct mr_chunk *chunk);
