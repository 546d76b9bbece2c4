/* A table's header, for a job that reads plain lines: see enum mr_header_use. */
#pragma once

#include "worker/engine/plan.h"

/* Follows the splitting. Makes one split again of each small file that seems to have a header, and
 * tells the user of such a file that stays cut. */
void mr_headers_keep_with_rows(struct mr_planning *planning, struct mr_plain_plan *plan);
/* Gives the task the file's header, and changes `layout` so that the map passes over it. */
int mr_header_take(struct mr_task *task, const struct mr_stored_file *file,
                   struct mr_layout *layout);
