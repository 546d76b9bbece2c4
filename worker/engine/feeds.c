#include "worker/engine/feeds.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/map_outputs.h"
#include "worker/engine/execution.h"

/* The task's budget counts only the runs that stay in memory. */
static int give_back_pages(const struct mr_inbox *inbox)
{
    size_t page = (size_t)getpagesize(), shared = -(uintptr_t)inbox->memory % page;
    size_t size = (inbox->size - MR_MIN(shared, inbox->size)) / page * page;
    if (size > 0 && madvise(inbox->memory + shared, size, MADV_DONTNEED) != 0)
        return mr_fail_errno(inbox->execution->task.error, "cannot give back the inbox");
    return 0;
}

static int move_to_disk(struct mr_inbox *inbox)
{
    struct mr_execution *execution = inbox->execution;
    const char *name =
        mr_arena_format(execution->task.arena, "fetched-%" PRIu64, execution->inbox_files++);
    const char *path;
    if (mr_execution_scratch_path(execution, name, &path) != 0 ||
        mr_file_open(&inbox->file, path, O_WRONLY | O_CREAT | O_EXCL, execution->task.error) != 0 ||
        mr_file_write(&inbox->file, (struct mr_slice){inbox->memory, inbox->size},
                      execution->task.error) != 0)
        return -1;
    return give_back_pages(inbox);
}

int mr_inbox_expect(struct mr_inbox *inbox, struct mr_partition_run run)
{
    if (inbox->file.path == NULL && inbox->size + run.run.size + MR_PADDING > inbox->room &&
        move_to_disk(inbox) != 0)
        return -1;
    run.run.offset = inbox->size;
    inbox->size += run.run.size;
    *MR_PUSH(inbox->execution->task.arena, inbox->runs) = run;
    return 0;
}

int mr_inbox_put(struct mr_inbox *inbox, uint64_t offset, struct mr_slice bytes)
{
    struct mr_error *error = inbox->execution->task.error;
    if (bytes.size == 0)
        return 0;
    if (inbox->file.path == NULL) {
        memcpy(inbox->memory + offset, bytes.data, bytes.size);
        return 0;
    }
    if (lseek(inbox->file.descriptor, (off_t)offset, SEEK_SET) < 0)
        return mr_fail_errno(error, "cannot seek in %s", inbox->file.path);
    return mr_file_write(&inbox->file, bytes, error);
}

/* Makes the fetched runs ready to be read. */
static int finish_inbox(struct mr_inbox *inbox)
{
    bool is_on_disk = inbox->file.path != NULL;
    MR_EACH(each, inbox->runs) {
        if (each->run.path != NULL)
            continue;
        each->run.path = is_on_disk ? inbox->file.path : "a fetched run";
        each->run.memory = is_on_disk ? NULL : inbox->memory;
    }
    inbox->execution->workspace_used += is_on_disk ? 0 : inbox->size;
    return is_on_disk ? mr_file_finish(&inbox->file, inbox->execution->task.error) : 0;
}

static int find_local_output(struct mr_inbox *inbox, struct mr_share share,
                             const struct mr_map_output *output)
{
    const struct mr_execution *execution = inbox->execution;
    struct mr_arena *arena = execution->task.arena;
    const char *path = mr_runs_path(arena, execution->engine->work_folder,
                                    execution->assignment->attempt.job, output->serial);
    for (uint64_t i = 0; i < share.partition_count; i++) {
        struct mr_arena scratch = {0};
        mr_runs runs = {0};
        uint64_t partition = share.first_partition + i;
        int result = mr_runs_find(&scratch, path, partition, output, &runs, execution->task.error);
        MR_EACH(run, runs)
            *MR_PUSH(arena, inbox->runs) = (struct mr_partition_run){*run, partition};
        mr_arena_free(&scratch);
        if (result != 0)
            return -1;
    }
    return 0;
}

static int find_local_outputs(struct mr_inbox *inbox, struct mr_share share, mr_map_outputs outputs)
{
    struct mr_execution *execution = inbox->execution;
    mr_map_outputs *unfetched = &execution->report->unfetched;
    MR_EACH(output, outputs)
        if (find_local_output(inbox, share, output) != 0)
            *MR_PUSH(execution->task.arena, *unfetched) = *output;
    return unfetched->count > 0 ? -1 : 0;
}

static void count_bytes(const struct mr_inbox *inbox)
{
    struct mr_execution *execution = inbox->execution;
    uint64_t all = 0;
    MR_EACH(each, inbox->runs)
        all += each->run.size;
    if (all > inbox->size)
        mr_count(&execution->task, "LOCAL_SHUFFLE_BYTES", all - inbox->size);
    if (inbox->size > 0)
        mr_count(&execution->task, "REMOTE_SHUFFLE_BYTES", inbox->size);
    execution->report->work.result.input_bytes += all;
}

static int gather_all(struct mr_inbox *inbox, const struct mr_feed *feed)
{
    struct mr_execution *execution = inbox->execution;
    const struct mr_engine *engine = execution->engine;
    const struct mr_attempt *attempt = &execution->assignment->attempt;
    struct mr_task *task = &execution->task;
    mr_remote_runs_list remote = {0};
    for (size_t i = 0; i < feed->holders.count; i++) {
        /* Each reader starts at another worker, so that they do not all ask the same one. */
        const struct mr_holder *holder =
            &feed->holders.items[(i + attempt->index) % feed->holders.count];
        struct mr_fetch request = {attempt->job, feed->share.first_partition,
                                   feed->share.partition_count};
        if (mr_map_outputs_unpack(task->arena, holder->outputs, feed->share, &request.outputs,
                                  task->error) != 0 ||
            (holder->is_local && find_local_outputs(inbox, feed->share, request.outputs) != 0))
            return -1;
        if (!holder->is_local && request.outputs.count > 0)
            *MR_PUSH(task->arena, remote) = (struct mr_remote_runs){holder, request};
    }
    if (remote.count > 0 && engine->fetch(engine->owner, remote, inbox,
                                          &execution->report->unfetched, task->error) != 0)
        return -1;
    count_bytes(inbox);
    return finish_inbox(inbox);
}

static int compare_runs(const void *left, const void *right)
{
    const struct mr_partition_run *a = left, *b = right;
    const struct mr_map_output *from_a = a->run.origin, *from_b = b->run.origin;
    if (a->partition != b->partition)
        return a->partition < b->partition ? -1 : 1;
    if (from_a->map != from_b->map)
        return from_a->map < from_b->map ? -1 : 1;
    return (a->run.place > b->run.place) - (a->run.place < b->run.place);
}

int mr_feed_gather(struct mr_execution *execution, const struct mr_feed *feed, size_t room,
                   mr_runs *runs)
{
    const struct mr_engine *engine = execution->engine;
    struct mr_inbox inbox = {execution, .memory = engine->workspace + execution->workspace_used,
                             .room =
                                 MR_MIN(room, engine->workspace_size - execution->workspace_used)};
    int result = gather_all(&inbox, feed);
    mr_file_close(&inbox.file);
    if (result != 0)
        return -1;
    if (inbox.runs.count > 1)
        qsort(inbox.runs.items, inbox.runs.count, sizeof *inbox.runs.items, compare_runs);
    runs->count = inbox.runs.count;
    runs->items = mr_list_allocate(execution->task.arena, runs->count, sizeof *runs->items);
    for (size_t i = 0; i < runs->count; i++)
        runs->items[i] = inbox.runs.items[i].run;
    return 0;
}

struct block_reader {
    struct mr_blocks blocks; /* first, so that it leads back here */
    struct mr_execution *execution;
    mr_runs runs;
    size_t next_run;
    struct mr_run_reader reader;
};

static int next_block(struct mr_blocks *blocks, struct mr_slice *block)
{
    struct block_reader *self = (struct block_reader *)blocks;
    struct mr_execution *execution = self->execution;
    mr_execution_progress(execution);
    int found;
    while ((found = mr_run_reader_next(&self->reader, block, execution->task.error)) == 0) {
        mr_run_reader_close(&self->reader);
        self->reader = (struct mr_run_reader){0};
        if (self->next_run == self->runs.count)
            return 0;
        self->reader.run = self->runs.items[self->next_run++];
    }
    if (found < 0)
        *MR_PUSH(execution->task.arena, execution->report->unfetched) =
            *(const struct mr_map_output *)self->reader.run.origin;
    return found;
}

static void close_reader(void *reader)
{
    mr_run_reader_close(reader);
}

struct mr_blocks *mr_blocks_open(struct mr_execution *execution, mr_runs runs)
{
    struct block_reader *self = MR_NEW(execution->task.arena, struct block_reader);
    *self = (struct block_reader){{.next = next_block}, execution, runs};
    MR_EACH(run, runs)
        self->blocks.size += run->size;
    mr_arena_defer(execution->task.arena, close_reader, &self->reader);
    return &self->blocks;
}
