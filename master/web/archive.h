/* What the page keeps of each job beside the spool, so that the history costs no memory and
 * outlasts a restart. The files are opaque here. Their work is done in order, on one of libuv's
 * threads. */
#pragma once

#include <sys/queue.h>
#include <uv.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

enum mr_sheet { MR_SHEET_SPEC, MR_SHEET_TIMELINE, MR_SHEET_RESULT, MR_SHEETS };

struct mr_web_archive {
    uv_loop_t *loop;
    const char *folder;
    STAILQ_HEAD(mr_chores, mr_chore) chores; /* the first is under way */
};

/* Gets the bytes, which it may take over; or NULL, and the error unless the file is just absent. */
typedef void mr_web_archive_done(void *owner, struct mr_buffer *bytes,
                                 const struct mr_error *error);

void mr_web_archive_open(struct mr_web_archive *archive, uv_loop_t *loop, const char *folder);
/* Takes over `bytes`. A failure is logged, and costs the page no more than that file. */
void mr_web_archive_put(struct mr_web_archive *archive, const char *uid, enum mr_sheet sheet,
                        struct mr_buffer bytes);
void mr_web_archive_get(struct mr_web_archive *archive, const char *uid, enum mr_sheet sheet,
                        mr_web_archive_done *done, void *owner);
void mr_web_archive_forget(struct mr_web_archive *archive, const char *uid);
