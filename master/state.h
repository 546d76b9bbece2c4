/* Where a master keeps what outlasts it: the journal, the spool and the page's files. They are in
 * its state folder, or else in a database and a place that several masters share. */
#pragma once

#include "common/base/private_folder.h"
#include "master/journal/store.h"

struct mr_master_settings;

struct mr_state {
    struct mr_store *store; /* NULL if no journal is kept */
    const char *key_path, *spool_folder, *page_folder;
    struct mr_private_folder scratch; /* only for a spool in S3 */
};

/* Makes the key if this is the cluster's first master. It blocks, and waits for a database that is
 * away. The state ends with `arena`. */
int mr_state_open(struct mr_arena *arena, const struct mr_master_settings *settings,
                  struct mr_state *state, struct mr_error *error);
/* What mr_state_open would say of these settings at once. */
int mr_state_check_sharing(const struct mr_master_settings *settings, struct mr_error *error);
