/* Fetches runs from other workers, several at a time, as mr_engine's `fetch` describes. */
#pragma once

#include "proto/client.h"
#include "worker/engine/engine.h"

struct mr_shuffle_client {
    struct mr_client *client; /* lends its loop and its patience */
    struct mr_tls_context *tls;
    const struct mr_engine *engine; /* hears of progress */
};

int mr_shuffle_fetch(const struct mr_shuffle_client *shuffle, mr_remote_runs_list wanted,
                     struct mr_inbox *into, mr_map_outputs *unfetched, struct mr_error *error);
