#include "master/web/archive.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "common/base/log.h"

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
    const char *draft = mr_arena_format(&chore->arena, "%s.draft", chore->path);
    struct mr_file file = {0};
    if (mr_file_open(&file, draft, O_WRONLY | O_CREAT | O_TRUNC, &chore->error) == 0 &&
        mr_file_write(&file, mr_buffer_slice(&chore->bytes), &chore->error) == 0 &&
        mr_file_finish(&file, &chore->error) == 0)
        return mr_path_rename(draft, chore->path, &chore->error);
    mr_file_close(&file);
    return -1;
}

static int get(struct mr_chore *chore)
{
    return mr_path_exists(chore->path)
               ? mr_file_load(chore->path, SHEET_SIZE_MAX, &chore->bytes, &chore->error)
               : 0;
}

static int erase(struct mr_chore *chore)
{
    return mr_path_remove(chore->path, &chore->error);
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

/* Only names that the archive could have made. */
static bool is_stale(const struct mr_scheduler *scheduler, const char *name)
{
    char uid[MR_UID_SIZE + 1];
    (void)snprintf(uid, sizeof uid, "%.*s", MR_UID_SIZE, name);
    return mr_uid_is_valid(uid) && (mr_ends_with(name, ".draft") ||
                                    mr_scheduler_standing(scheduler, uid) == MR_JOB_UNKNOWN);
}

int mr_web_archive_open(struct mr_web_archive *archive, uv_loop_t *loop, const char *folder,
                        const struct mr_scheduler *scheduler, struct mr_error *error)
{
    struct mr_arena arena = {0};
    mr_texts names = {0};
    *archive = (struct mr_web_archive){loop, folder};
    STAILQ_INIT(&archive->chores);
    int result = mr_folder_create(folder, 0700, error) == 0
                     ? mr_folder_names(&arena, folder, &names, error)
                     : -1;
    for (size_t i = 0; result == 0 && i < names.count; i++)
        if (is_stale(scheduler, names.items[i]))
            result = mr_path_remove(mr_path_join(&arena, folder, names.items[i]), error);
    mr_arena_free(&arena);
    return result;
}
