/* Fetches runs from another worker, as mr_engine's `fetch` describes. */
#pragma once

#include "proto/client.h"
#include "worker/engine/engine.h"

struct mr_shuffle_client {
    struct mr_client *client;
    struct mr_tls_context *tls;
    const struct mr_engine *engine; /* hears of progress */
};

int mr_shuffle_fetch(const struct mr_shuffle_client *shuffle, struct mr_arena *arena,
                     const struct mr_fetch *request, const struct mr_holder *holder,
                     struct mr_inbox *into, mr_map_outputs *unfetched, struct mr_error *error);
