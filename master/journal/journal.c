#include "master/journal/journal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "common/base/log.h"
#include "master/journal/lease.h"

/* A change that is not yet packed. */
struct write {
    struct mr_change change;
    const struct mr_schema *schema;
    const void *object;
};

struct sequel {
    void (*act)(void *owner, const char *text);
    const char *text;
};

struct batch {
    struct mr_arena arena;
    MR_LIST(struct write) writes;
    MR_LIST(struct sequel) sequels;
};

enum phase { STANDING_BY, LEADING, ENDED };

/* One errand of the thread to the store. Until it is back, the loop leaves these and `writing`
 * alone. */
struct trip {
    int (*perform)(struct mr_journal *journal); /* NULL ends the thread */
    uint64_t asked;
    bool may_seize;
    enum mr_claim claim;
    struct mr_arena arena;
    MR_LIST(struct mr_stored_job) jobs; /* after a claim that was won */
    int result;
    struct mr_error error;
};

struct mr_journal {
    struct mr_store *store;
    struct mr_journal_handlers handlers;
    enum phase phase;
    struct mr_lease lease;
    uint64_t epoch, highest_epoch;
    struct batch gathering, writing;
    struct trip trip;
    uv_thread_t thread;
    uv_sem_t departure;
    uv_async_t arrival;
    uv_timer_t timer;
    bool is_started, is_stopping, is_on_trip, is_retrying;
    struct mr_error trouble; /* the last that was logged */
};

/* Unlike the monotonic clock, it runs on while the machine is suspended. */
static uint64_t read_clock(void)
{
    struct timespec now;
    if (clock_gettime(CLOCK_BOOTTIME, &now) != 0)
        abort(); /* only for a clock that Linux lacks */
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* ---- On the thread ---- */

static int write_batch(struct mr_journal *journal)
{
    struct mr_arena arena = {0};
    mr_changes changes = {0};
    MR_EACH(write, journal->writing.writes) {
        struct mr_change *change = MR_PUSH(&arena, changes);
        *change = write->change;
        if (write->object != NULL) {
            struct mr_buffer *packed = mr_buffer_new(&arena);
            mr_schema_pack("job", write->schema, write->object, packed);
            change->packed = mr_buffer_slice(packed);
        }
    }
    int result = journal->store->write(journal->store, changes, &journal->trip.error);
    mr_arena_free(&arena);
    return result;
}

static struct mr_slice copy_of(struct mr_arena *arena, struct mr_slice bytes)
{
    return (struct mr_slice){mr_arena_copy(arena, bytes), bytes.size};
}

static int keep_job(void *context, const struct mr_stored_job *job, struct mr_error *error)
{
    struct trip *trip = context;
    struct mr_stored_job kept = {job->id, copy_of(&trip->arena, job->record)};
    MR_EACH(entry, job->entries)
        *MR_PUSH(&trip->arena, kept.entries) = copy_of(&trip->arena, *entry);
    *MR_PUSH(&trip->arena, trip->jobs) = kept;
    return 0;
}

static int claim_and_read(struct mr_journal *journal)
{
    struct mr_store *store = journal->store;
    struct trip *trip = &journal->trip;
    if (store->claim(store, trip->may_seize, &trip->claim, &trip->error) != 0)
        return -1;
    return trip->claim == MR_CLAIM_WON ? store->read(store, keep_job, trip, &trip->error) : 0;
}

/* Not one of libuv's threads, where a renewal would wait behind the spool's work. */
static void run_thread(void *argument)
{
    struct mr_journal *journal = argument;
    for (uv_sem_wait(&journal->departure); journal->trip.perform != NULL;
         uv_sem_wait(&journal->departure)) {
        journal->trip.result = journal->trip.perform(journal);
        (void)uv_async_send(&journal->arrival); /* cannot fail */
    }
}

/* ---- On the loop ---- */

static bool is_empty(const struct batch *batch)
{
    return batch->writes.count + batch->sequels.count == 0;
}

static void set_out(struct mr_journal *journal, int (*perform)(struct mr_journal *journal))
{
    journal->trip = (struct trip){perform, read_clock(), journal->lease.may_seize};
    journal->is_on_trip = true;
    uv_ref((uv_handle_t *)&journal->arrival);
    if (journal->store != NULL)
        uv_sem_post(&journal->departure);
    else
        (void)uv_async_send(&journal->arrival); /* cannot fail */
}

static void on_timer(uv_timer_t *timer);

static void go_on(struct mr_journal *journal)
{
    if (!journal->is_started || journal->is_on_trip || journal->phase == ENDED)
        return;
    uint64_t now = read_clock(), due = journal->lease.next_contact;
    bool has_news = !journal->is_retrying && !is_empty(&journal->gathering);
    (void)uv_timer_stop(&journal->timer); /* neither this nor the start can fail */
    if (!has_news && (journal->is_stopping || now < due)) {
        if (!journal->is_stopping && due != UINT64_MAX)
            (void)uv_timer_start(&journal->timer, on_timer, due - now, 0);
        return;
    }
    /* A write whose answer was lost is repeated just as it was, so that the store can tell. */
    if (!journal->is_retrying) {
        journal->writing = journal->gathering;
        journal->gathering = (struct batch){0};
    }
    set_out(journal, journal->phase == LEADING ? write_batch : claim_and_read);
}

static void on_timer(uv_timer_t *timer)
{
    go_on(timer->data);
}

static void end(struct mr_journal *journal, const struct mr_error *why)
{
    journal->phase = ENDED;
    (void)uv_timer_stop(&journal->timer); /* cannot fail */
    journal->handlers.ended(journal->handlers.owner, why);
}

static void note_trouble(struct mr_journal *journal)
{
    const struct trip *trip = &journal->trip;
    bool was_troubled = journal->trouble.message[0] != '\0';
    if (trip->result == 0 && was_troubled)
        mr_log("the journal %s answers again", journal->store->name);
    else if (trip->result != 0 && strcmp(trip->error.message, journal->trouble.message) != 0)
        mr_log("waiting for %s", trip->error.message);
    journal->trouble = trip->result != 0 ? trip->error : (struct mr_error){0};
}

static void finish_claim(struct mr_journal *journal)
{
    const struct trip *trip = &journal->trip;
    if (trip->claim != MR_CLAIM_WON) {
        mr_lease_denied(&journal->lease, trip->asked, read_clock(), trip->claim);
        return;
    }
    journal->phase = LEADING;
    journal->epoch = journal->store->epoch;
    mr_lease_renewed(&journal->lease, trip->asked);
    if (!journal->is_stopping)
        journal->handlers.won(journal->handlers.owner);
}

static void finish_write(struct mr_journal *journal)
{
    void *owner = journal->handlers.owner;
    mr_lease_renewed(&journal->lease, journal->trip.asked);
    journal->handlers.renewed(owner);
    MR_EACH(write, journal->writing.writes)
        if (write->object != NULL)
            journal->handlers.saved(owner, write->change.number);
    MR_EACH(sequel, journal->writing.sequels)
        sequel->act(owner, sequel->text);
    mr_arena_free(&journal->writing.arena);
    journal->writing = (struct batch){0};
}

static void finish_trip(struct mr_journal *journal)
{
    const struct trip *trip = &journal->trip;
    journal->is_retrying = trip->result != 0;
    if (trip->result != 0 && trip->error.kind != MR_ERROR_NETWORK) {
        end(journal, &trip->error);
        return;
    }
    note_trouble(journal);
    if (trip->result != 0)
        mr_lease_unanswered(&journal->lease, read_clock());
    else if (journal->phase == LEADING)
        finish_write(journal);
    else
        finish_claim(journal);
}

static void on_arrival(uv_async_t *arrival)
{
    struct mr_journal *journal = arrival->data;
    if (journal->phase != ENDED)
        finish_trip(journal);
    mr_arena_free(&journal->trip.arena);
    uv_unref((uv_handle_t *)arrival);
    journal->is_on_trip = false;
    go_on(journal);
}

static void add_write(struct mr_journal *journal, struct write write)
{
    struct mr_arena *arena = &journal->gathering.arena;
    if (write.object != NULL) {
        /* A large plan is much quicker to copy than to pack, so packing is left to the thread. */
        void *copy = mr_arena_allocate(arena, 1, write.schema->size);
        mr_schema_copy(arena, write.schema, write.object, copy);
        write.object = copy;
    }
    *MR_PUSH(arena, journal->gathering.writes) = write;
    go_on(journal);
}

void mr_journal_save(struct mr_journal *journal, const struct mr_job_record *record)
{
    struct mr_change change = {MR_CHANGE_RECORD, record->status.id,
                               .drops_secrets = record->had_secrets};
    add_write(journal, (struct write){change, &mr_job_record_schema, record});
}

void mr_journal_append(struct mr_journal *journal, uint64_t id, const struct mr_entry *entry)
{
    add_write(journal, (struct write){{MR_CHANGE_ENTRY, id}, &mr_entry_schema, entry});
}

void mr_journal_forget(struct mr_journal *journal, uint64_t id)
{
    add_write(journal, (struct write){{MR_CHANGE_FORGET, id}});
}

void mr_journal_count_workers(struct mr_journal *journal, uint64_t count)
{
    MR_EACH(write, journal->gathering.writes) {
        if (write->change.kind == MR_CHANGE_WORKERS) {
            write->change.number = count;
            return;
        }
    }
    add_write(journal, (struct write){{MR_CHANGE_WORKERS, count}});
}

void mr_journal_then(struct mr_journal *journal, void (*act)(void *owner, const char *text),
                     const char *text)
{
    struct mr_arena *arena = &journal->gathering.arena;
    *MR_PUSH(arena, journal->gathering.sequels) = (struct sequel){act, mr_arena_text(arena, text)};
    go_on(journal);
}

bool mr_journal_holds_lease(const struct mr_journal *journal)
{
    return journal->phase == LEADING && mr_lease_is_held(&journal->lease, read_clock());
}

void mr_journal_hear_of(struct mr_journal *journal, uint64_t epoch)
{
    struct mr_error why;
    if (journal->phase != LEADING || journal->lease.duration == 0 || epoch <= journal->epoch)
        return;
    journal->highest_epoch = epoch;
    mr_error_set(&why, MR_ERROR_REFUSED, "another master has taken over, in epoch %" PRIu64, epoch);
    end(journal, &why);
}

struct replay {
    struct mr_scheduler *scheduler;
    const char *name;
};

static int restore_job(void *context, const struct mr_stored_job *job, struct mr_error *error)
{
    const struct replay *replay = context;
    struct mr_arena arena = {0};
    struct mr_job_record record;
    mr_entries entries = {0};
    int result = mr_schema_unpack(&arena, job->record, &mr_job_record_schema, &record, error);
    for (size_t i = 0; result == 0 && i < job->entries.count; i++)
        result = mr_schema_unpack(&arena, job->entries.items[i], &mr_entry_schema,
                                  MR_PUSH(&arena, entries), error);
    if (result == 0)
        result = mr_scheduler_restore(replay->scheduler, &record, entries, error);
    mr_arena_free(&arena);
    if (result == 0)
        return 0;
    error->kind = MR_ERROR_SYSTEM;
    return mr_fail_within(error, "job %" PRIu64 " in the journal %s", job->id, replay->name);
}

int mr_journal_replay(struct mr_journal *journal, struct mr_scheduler *scheduler,
                      struct mr_error *error)
{
    struct mr_store *store = journal->store;
    if (store == NULL)
        return 0;
    struct replay replay = {scheduler, store->name};
    if (store->lease == 0)
        return store->read(store, restore_job, &replay, error);
    MR_EACH(job, journal->trip.jobs)
        if (restore_job(&replay, job, error) != 0)
            return -1;
    return 0;
}

void mr_journal_describe(const struct mr_journal *journal, struct mr_scheduler_settings *settings)
{
    settings->epoch = journal->epoch;
    if (journal->store != NULL) {
        settings->last_id = journal->store->last_id;
        settings->former_workers = journal->store->workers;
    }
}

int mr_journal_open(struct mr_arena *arena, uv_loop_t *loop, struct mr_store *store,
                    const struct mr_journal_handlers *handlers, struct mr_journal **journal,
                    struct mr_error *error)
{
    struct mr_journal *made = MR_NEW(arena, struct mr_journal);
    *made = (struct mr_journal){store, *handlers, .lease.duration = store ? store->lease : 0};
    if (made->lease.duration == 0) {
        made->phase = LEADING;
        made->epoch = store != NULL ? store->epoch : 1;
        mr_lease_renewed(&made->lease, 0);
    }
    int status;
    if ((status = uv_async_init(loop, &made->arrival, on_arrival)) != 0 ||
        (status = uv_sem_init(&made->departure, 0)) != 0 ||
        (store != NULL && (status = uv_thread_create(&made->thread, run_thread, made)) != 0))
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot start the journal's thread: %s",
                       uv_strerror(status));
    (void)uv_timer_init(loop, &made->timer); /* cannot fail */
    made->arrival.data = made->timer.data = made;
    uv_unref((uv_handle_t *)&made->arrival);
    *journal = made;
    return 0;
}

void mr_journal_start(struct mr_journal *journal)
{
    journal->is_started = true;
    go_on(journal);
}

void mr_journal_stop(struct mr_journal *journal)
{
    journal->is_stopping = true;
    go_on(journal);
}

/* One that has just failed to answer is not asked again. Its lease runs out by itself. */
static void give_up_lease(struct mr_journal *journal)
{
    struct mr_store *store = journal->store;
    struct mr_error error;
    bool is_away = journal->is_retrying && journal->trip.error.kind == MR_ERROR_NETWORK;
    if (journal->lease.duration > 0 && journal->epoch > 0 && !is_away &&
        store->release(store, journal->highest_epoch, &error) != 0)
        mr_log("warning: the lease was not given up: %s", error.message);
}

void mr_journal_close(struct mr_journal *journal)
{
    if (journal->store != NULL) {
        journal->trip.perform = NULL;
        uv_sem_post(&journal->departure);
        (void)uv_thread_join(&journal->thread); /* fails only for a thread that is none */
        give_up_lease(journal);
    }
    uv_sem_destroy(&journal->departure);
    uv_close((uv_handle_t *)&journal->arrival, NULL);
    uv_close((uv_handle_t *)&journal->timer, NULL);
    mr_arena_free(&journal->gathering.arena);
    mr_arena_free(&journal->writing.arena);
}
