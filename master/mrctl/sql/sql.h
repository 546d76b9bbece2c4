/* What the rest of mrctl needs to know of SQL. */
#pragma once

#include "master/mrctl/command.h"

/* If the step is a query, adds to its parameters what only this machine knows: where the paths
 * that it spells lead from the folder `base`, and the values of the variables that it names. It
 * sets `is_used` for each --var that it takes. */
int mr_sql_complete_step(struct mr_command *command, struct mr_node *step,
                         const struct mr_node *earlier, const char *base, bool *is_used);
/* A path with ~ in place of the home folder, which no shell expands within quotes. */
const char *mr_expand_home(struct mr_arena *arena, const char *path);

/* On stdout, from the tables that define them. */
void mr_print_sql_functions(void);
