/* Serves a folder, on a disk or in S3, as `spool://`, to proto/spool.h's client: the master its
 * spool, and a worker its own disk, for reading. The files are opaque here, and all the work is
 * done on libuv's threads. */
#pragma once

#include <uv.h>

#include "proto/messages.h"

struct mr_spool {
    uv_loop_t *loop;
    const char *folder;  /* "" for the whole disk, which is then only read */
    bool is_disposable;  /* it need not survive a crash */
    const char *scratch; /* for S3: a local folder, where each file waits for its last piece */
};

/* Gets the reply, or else NULL and the error. */
typedef void mr_spool_done(void *owner, const struct mr_spool_reply *reply,
                           const struct mr_error *error);

/* Takes over `arena`, in which the request lives. `done` may be NULL. */
void mr_spool_serve(const struct mr_spool *spool, struct mr_arena arena,
                    struct mr_spool_request *request, mr_spool_done *done, void *owner);
/* Removes a name at the top of the spool, with all below it. A failure is logged. */
void mr_spool_discard(const struct mr_spool *spool, const char *name);
