/* What the rows below a header show of the whole file's cells. Each call adds to the reading's
 * layout, in `arena`. */
#pragma once

#include "common/format/text/header.h"

/* Also takes the backticks off the sample's cells, so it comes first. */
void mr_find_backticks(struct mr_arena *arena, struct mr_reading *reading);
/* `uses` has each column's mr_column_use bits. Returns whether any number showed a mark. */
bool mr_find_decimal_marks(struct mr_arena *arena, struct mr_reading *reading,
                           const unsigned char *uses);
void mr_find_currencies(struct mr_arena *arena, struct mr_reading *reading);
void mr_find_totals(struct mr_reading *reading);
