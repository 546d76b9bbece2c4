/* Serves this worker's runs to reducers on other workers and to workers that adopt them, and its
 * disk to a plan for local://. */
#pragma once

#include "proto/listener.h"
#include "proto/spool_service.h"
#include "worker/holdings.h"

struct mr_shuffle_server {
    /* Set these before opening. */
    uv_loop_t *loop;
    const char *work_folder, *incarnation;
    const struct mr_holdings *holdings;

    struct mr_listener listener;
    struct mr_spool disk;
};

/* Stop it by closing its listener. It can be tried again after a failure. */
int mr_shuffle_server_open(struct mr_shuffle_server *server, struct mr_tls_context *tls,
                           const struct mr_address *address, struct mr_error *error);
