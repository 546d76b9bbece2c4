#include "master/web/archive.h"

#include <stdlib.h>

#include "common/base/log.h"
#include "proto/spool_files.h"

#define SHEET_SIZE_MAX (16 * MR_MIB)

static const char *const sheet_names[] = {"spec", "timeline", "result"};

struct mr_chore {
    uv_work_t work;
    STAILQ_ENTRY(mr_chore) link;
    struct mr_web_archive *archive;
    int (*perform)(struct mr_chore *chore);
    mr_web_archive_done *done;
    void *owner;
    struct mr_arena arena;
    const char *path;
    struct mr_buffer bytes;
    int result;
    struct mr_error error;
};

/* Not synced, so that it never holds up the journal. After a power cut a file may be empty. */
static int put(struct mr_chore *chore)
{
    return mr_spool_save(chore->path, mr_buffer_slice(&chore->bytes), &chore->error);
}

static int get(struct mr_chore *chore)
{
    return mr_spool_load(chore->path, SHEET_SIZE_MAX, &chore->bytes, &chore->error) < 0 ? -1 : 0;
}

static int erase(struct mr_chore *chore)
{
    return mr_spool_remove(chore->path, &chore->error);
}

static void work_on(uv_work_t *work)
{
    struct mr_chore *chore = work->data;
    chore->result = chore->perform(chore);
}

static void start_first(struct mr_web_archive *archive);

static void finish(uv_work_t *work, int status)
{
    struct mr_chore *chore = work->data;
    STAILQ_REMOVE_HEAD(&chore->archive->chores, link);
    start_first(chore->archive);
    if (chore->done != NULL)
        chore->done(chore->owner,
                    chore->result == 0 && chore->bytes.size > 0 ? &chore->bytes : NULL,
                    chore->result != 0 ? &chore->error : NULL);
    else if (chore->result != 0)
        mr_log("warning: for the page: %s", chore->error.message);
    mr_buffer_free(&chore->bytes);
    mr_arena_free(&chore->arena);
    free(chore);
}

static void start_first(struct mr_web_archive *archive)
{
    if (!STAILQ_EMPTY(&archive->chores))
        (void)uv_queue_work(archive->loop, &STAILQ_FIRST(&archive->chores)->work, work_on,
                            finish); /* fails only without a function */
}

static void add_chore(struct mr_web_archive *archive, const char *uid, enum mr_sheet sheet,
                      const struct mr_chore *wanted)
{
    struct mr_chore *chore = mr_allocate(1, sizeof *chore);
    *chore = *wanted;
    chore->work.data = chore;
    chore->archive = archive;
    chore->path =
        mr_arena_format(&chore->arena, "%s/%s.%s.json", archive->folder, uid, sheet_names[sheet]);
    STAILQ_INSERT_TAIL(&archive->chores, chore, link);
    if (STAILQ_FIRST(&archive->chores) == chore)
        start_first(archive);
}

void mr_web_archive_put(struct mr_web_archive *archive, const char *uid, enum mr_sheet sheet,
                        struct mr_buffer bytes)
{
    add_chore(archive, uid, sheet, &(struct mr_chore){.perform = put, .bytes = bytes});
}

void mr_web_archive_get(struct mr_web_archive *archive, const char *uid, enum mr_sheet sheet,
                        mr_web_archive_done *done, void *owner)
{
    add_chore(archive, uid, sheet,
              &(struct mr_chore){.perform = get, .done = done, .owner = owner});
}

void mr_web_archive_forget(struct mr_web_archive *archive, const char *uid)
{
    for (enum mr_sheet sheet = 0; sheet < MR_SHEETS; sheet++)
        add_chore(archive, uid, sheet, &(struct mr_chore){.perform = erase});
}

void mr_web_archive_open(struct mr_web_archive *archive, uv_loop_t *loop, const char *folder)
{
    *archive = (struct mr_web_archive){loop, folder};
    STAILQ_INIT(&archive->chores);
}
