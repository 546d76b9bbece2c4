/* The journal of a sole master: a SQLite file in its state folder. */
#pragma once

#include "master/journal/store.h"

#define MR_SQLITE_NAME "journal.sqlite"
#define MR_SQLITE_MOVED_NAME MR_SQLITE_NAME ".moved"

/* Refuses a folder that another master has, until `arena` ends. */
int mr_state_folder_lock(struct mr_arena *arena, const char *folder, struct mr_error *error);
/* Begins an epoch. It waits while another program has the file locked, and ends with `arena`. */
int mr_sqlite_open(struct mr_arena *arena, const char *folder, struct mr_store **store,
                   struct mr_error *error);
