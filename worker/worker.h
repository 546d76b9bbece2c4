/* The worker daemon: keeps a connection to the master, and does as it says. */
#pragma once

#include "common/base/private_folder.h"
#include "proto/daemon.h"
#include "worker/holdings.h"
#include "worker/pool.h"
#include "worker/shuffle/server.h"

struct mr_worker_settings {
    const char *master, *listen, *advertise, *name, *work_dir, *key_file;
    const char *s3_endpoint, *s3_region, *s3_addressing;
    const char *s3_profile, *s3_access_key_id, *s3_secret_access_key;
    uint64_t slots, memory, drain_timeout;
    bool no_stream;
};

/* Returns when the worker has left or was stopped, or else with the error that ended it. */
int mr_worker_run(struct mr_arena *arena, const struct mr_worker_settings *settings,
                  struct mr_error *error);
