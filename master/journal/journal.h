/* The master's memory across restarts and take-overs: a record for each job, and entries for those
 * that have not ended.
 *
 *   journal.c    gathers writes into batches, and takes them to the store on a thread of its own
 *   lease.c      when a master may act
 *   sqlite.c     the store of a sole master; upgrade.c reads its former format
 *   postgres.c   the store that several share, over database.c
 *
 * A journal lasts for one term of a master: it stands by, leads, and ends. */
#pragma once

#include <uv.h>

#include "master/journal/store.h"
#include "master/scheduler/scheduler.h"

struct mr_journal;

struct mr_journal_handlers {
    void *owner;
    /* This master now leads: replay the journal. Only a store with a lease has it called. */
    void (*won)(void *owner);
    void (*renewed)(void *owner);
    void (*saved)(void *owner, uint64_t id);
    /* No later write will succeed. After a refusal, the master can stand by again. */
    void (*ended)(void *owner, const struct mr_error *why);
};

/* Without a store, nothing is kept. With one that has no lease, replay it at once. */
int mr_journal_open(struct mr_arena *arena, uv_loop_t *loop, struct mr_store *store,
                    const struct mr_journal_handlers *handlers, struct mr_journal **journal,
                    struct mr_error *error);
/* Fills in what a scheduler takes from the journal. */
void mr_journal_describe(const struct mr_journal *journal, struct mr_scheduler_settings *settings);
/* Restores every job to the scheduler. It blocks only on a local disk. */
int mr_journal_replay(struct mr_journal *journal, struct mr_scheduler *scheduler,
                      struct mr_error *error);
/* Nothing is written or claimed before this. */
void mr_journal_start(struct mr_journal *journal);
/* Lets the loop end, once all is written or the store has failed to answer. */
void mr_journal_stop(struct mr_journal *journal);
/* After the loop has ended, or if it never started. Blocks while it gives up the lease. */
void mr_journal_close(struct mr_journal *journal);

/* Whether no other master can be leading at this instant. */
bool mr_journal_holds_lease(const struct mr_journal *journal);
/* A worker or client has followed a master of this epoch. If that is later than ours, we end. */
void mr_journal_hear_of(struct mr_journal *journal, uint64_t epoch);

/* Each of these two is answered by `saved`, in order. They copy what they are given. */
void mr_journal_save(struct mr_journal *journal, const struct mr_job_record *record);
void mr_journal_append(struct mr_journal *journal, uint64_t id, const struct mr_entry *entry);
void mr_journal_forget(struct mr_journal *journal, uint64_t id);
void mr_journal_count_workers(struct mr_journal *journal, uint64_t count);

/* Calls `act` with the handlers' owner and a copy of `text`, once all that was written before is
 * durable and this master is known to have still led after the call. Else it never does. What must
 * not be done on a deposed master's word, such as removing a file, goes through here. */
void mr_journal_then(struct mr_journal *journal, void (*act)(void *owner, const char *text),
                     const char *text);
