#include "master/removal.h"

#include <stdlib.h>

#include "common/base/log.h"
#include "master/session.h"
#include "master/web/web.h"
#include "proto/spool.h"
#include "proto/spool_files.h"

static void remove_from_spool(void *master, const char *name)
{
    mr_spool_discard(&((struct mr_master *)master)->spool, name);
}

static void remove_from_page(void *owner, const char *name)
{
    mr_spool_discard(&((struct mr_master *)owner)->page_files, name);
}

static void forget_on_page(void *master, const char *uid)
{
    mr_web_forget(((struct mr_master *)master)->web, uid);
}

void mr_remove_result(struct mr_master *master, const char *uid)
{
    mr_journal_then(master->journal, remove_from_spool, uid);
}

void mr_remove_upload(struct mr_master *master, const char *uid)
{
    char name[MR_UID_SIZE + sizeof MR_UPLOAD_SUFFIX];
    (void)snprintf(name, sizeof name, "%s" MR_UPLOAD_SUFFIX, uid);
    mr_journal_then(master->journal, remove_from_spool, name);
}

void mr_remove_page_files(struct mr_master *master, const char *uid)
{
    mr_journal_then(master->journal, forget_on_page, uid);
}

struct listing {
    uv_work_t work;
    struct mr_master *master;
    struct mr_arena arena;
    mr_texts spooled, of_page;
};

static void list(uv_work_t *work)
{
    struct listing *listing = work->data;
    const struct mr_state *state = listing->master->state;
    struct mr_error error;
    if (mr_spool_names(&listing->arena, state->spool_folder, &listing->spooled, &error) != 0 ||
        (listing->master->web != NULL &&
         mr_spool_names(&listing->arena, state->page_folder, &listing->of_page, &error) != 0))
        mr_log("warning: the files of former jobs stay: %s", error.message);
}

/* A name is a job's unique id, perhaps with an ending, or after a dash. */
static const char *uid_in(struct mr_arena *arena, const char *name)
{
    const char *dash = strchr(name, '-');
    return mr_arena_format(arena, "%.*s", MR_UID_SIZE, dash != NULL ? dash + 1 : name);
}

static bool is_being_uploaded(const struct mr_master *master, const char *uid)
{
    const struct mr_session *session;
    LIST_FOREACH(session, &master->sessions, in_master)
        if (session->uploaded_for != NULL && strcmp(session->uploaded_for, uid) == 0)
            return true;
    return false;
}

static bool is_wanted_in_spool(const struct mr_master *master, const char *name, const char *uid)
{
    if (strlen(name) == MR_UID_SIZE)
        return mr_scheduler_keeper(master->scheduler, uid) != 0;
    return mr_scheduler_standing(master->scheduler, uid) == MR_JOB_LIVE ||
           is_being_uploaded(master, uid);
}

static bool is_wanted_on_page(const struct mr_master *master, const char *name, const char *uid)
{
    enum mr_job_standing standing = mr_scheduler_standing(master->scheduler, uid);
    return !mr_uid_is_valid(uid) || standing == MR_JOB_LIVE ||
           (standing == MR_JOB_OVER && !mr_ends_with(name, ".draft"));
}

/* If the journal takes a write after this, no later master has made any of the names. */
static void judge(uv_work_t *work, int status)
{
    struct listing *listing = work->data;
    struct mr_master *master = listing->master;
    MR_EACH(name, listing->spooled)
        if (!is_wanted_in_spool(master, *name, uid_in(&listing->arena, *name)))
            mr_journal_then(master->journal, remove_from_spool, *name);
    MR_EACH(name, listing->of_page)
        if (!is_wanted_on_page(master, *name, uid_in(&listing->arena, *name)))
            mr_journal_then(master->journal, remove_from_page, *name);
    mr_arena_free(&listing->arena);
    free(listing);
}

void mr_remove_leftovers(struct mr_master *master)
{
    struct listing *listing = mr_allocate(1, sizeof *listing);
    *listing = (struct listing){.work.data = listing, .master = master};
    (void)uv_queue_work(master->spool.loop, &listing->work, list,
                        judge); /* fails only without a function */
}
