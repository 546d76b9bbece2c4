/* The master's memory across restarts: a SQLite file in the state folder, with a row for each job's
 * record, and one for each entry of those that have not ended. */
#pragma once

#include <uv.h>

#include "master/scheduler/scheduler.h"

#define MR_JOURNAL_VERSION 2

struct mr_journal;

struct mr_journal_handlers {
    void *owner;
    void (*saved)(void *owner, uint64_t id);
    void (*failed)(void *owner, const struct mr_error *error); /* no later write will succeed */
};

/* Starts a new epoch, and fills in `settings` but for the timeout. Without `keeps`, nothing is
 * kept. It blocks, refuses a folder that another master has, and ends with `arena`. */
int mr_journal_open(struct mr_arena *arena, uv_loop_t *loop, const char *folder, bool keeps,
                    const struct mr_journal_handlers *handlers, struct mr_journal **journal,
                    struct mr_scheduler_settings *settings, struct mr_error *error);
/* Restores every job to the scheduler. It blocks. */
int mr_journal_replay(struct mr_journal *journal, struct mr_scheduler *scheduler,
                      struct mr_error *error);

/* Nothing is written before this. From here on the loop must run to its end before `arena` goes. */
void mr_journal_start(struct mr_journal *journal);

/* These are written in order, off the loop, as many in one transaction as have gathered. */
void mr_journal_save(struct mr_journal *journal, const struct mr_job_record *record);
void mr_journal_append(struct mr_journal *journal, uint64_t id, const struct mr_entry *entry);
void mr_journal_forget(struct mr_journal *journal, uint64_t id);
void mr_journal_count_workers(struct mr_journal *journal, uint64_t count);
