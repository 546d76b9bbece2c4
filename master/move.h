/* `mr-master --move-journal`. */
#pragma once

#include "master/master.h"

/* Moves the state folder's journal and files to --journal and --spool. After a failure the state
 * folder is as it was, and the database has no job. */
int mr_move_journal(struct mr_arena *arena, const struct mr_master_settings *settings,
                    struct mr_error *error);
