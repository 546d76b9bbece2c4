/* A result as a table for a terminal: under a header, in columns, with numbers to the right.
 *
 * The widths are those of the first rows, so a long result needs no more memory than a short one.
 * No cell is cut, and no cell can move the cursor or change the terminal. */
#pragma once

#include "common/storage/layout.h"
#include "master/mrctl/command.h"

struct mr_aligned_table;

/* The table borrows the layout of the result's parts, and lives as long as the command. */
int mr_aligned_open(struct mr_command *command, const struct mr_layout *layout,
                    struct mr_aligned_table **opened);
/* The parts' bytes, cut anywhere. */
int mr_aligned_add(struct mr_aligned_table *table, struct mr_slice bytes);
int mr_aligned_finish(struct mr_aligned_table *table);
