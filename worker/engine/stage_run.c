/* A task of a job that plans its own stages: what the calls of jobs/stage.h lead to. */
#include <assert.h>

#include "common/base/log.h"
#include "worker/engine/block_writer.h"

/* Of what the budget has left, fetched runs may take so much before they go to disk. */
enum { INBOX_SHARE = 4 };

struct edge {
    bool is_gathered;
    mr_runs runs;
};

struct stage_task {
    struct mr_stage_run run; /* first, so that a run leads back here */
    struct mr_execution *execution;
    struct mr_budget budget;
    struct edge *edges;
    struct mr_block_writer *blocks;
    size_t open_parts;
};

struct part {
    struct mr_part_writer writer; /* first, likewise */
    struct stage_task *task;
    struct mr_arena arena; /* freed with its last bytes, since a task may write thousands */
    struct mr_sink sink;
    size_t place; /* among the report's parts */
};

static int open_edge(struct mr_stage_run *run, size_t index, struct mr_blocks **blocks)
{
    struct stage_task *task = (struct stage_task *)run;
    struct mr_execution *execution = task->execution;
    assert(index < execution->assignment->feeds.count);
    struct edge *edge = &task->edges[index];
    size_t used = execution->workspace_used;
    if (!edge->is_gathered &&
        mr_feed_gather(execution, &execution->assignment->feeds.items[index],
                       mr_budget_left(&task->budget) / INBOX_SHARE, &edge->runs) != 0)
        return -1;
    edge->is_gathered = true;
    mr_budget_overdraw(&task->budget, execution->workspace_used - used);
    *blocks = mr_blocks_open(execution, edge->runs);
    return 0;
}

static int write_block(struct mr_stage_run *run, uint64_t partition, struct mr_slice block,
                       uint64_t rows)
{
    struct stage_task *task = (struct stage_task *)run;
    assert(task->blocks != NULL && "only a stage whose output is runs may write blocks");
    return mr_block_writer_add(task->blocks, partition, block, rows);
}

static int write_part(struct mr_part_writer *writer, struct mr_slice bytes, uint64_t rows,
                      bool is_last)
{
    struct part *part = (struct part *)writer;
    struct mr_execution *execution = part->task->execution;
    struct mr_work_report *report = &execution->report->work;
    mr_execution_progress(execution);
    if (mr_sink_write(&part->sink, bytes, is_last, execution->task.error) != 0)
        return -1;
    report->result.output.rows += rows;
    if (!is_last)
        return 0;
    report->result.output.bytes += part->sink.part.size;
    mr_schema_copy(execution->task.arena, &mr_part_schema, &part->sink.part,
                   &report->parts.items[part->place]);
    part->task->open_parts--;
    mr_arena_free(&part->arena);
    return 0;
}

static void free_part(void *part)
{
    mr_arena_free(&((struct part *)part)->arena);
}

static int open_part(struct mr_stage_run *run, const char *name, struct mr_part_writer **writer)
{
    struct stage_task *task = (struct stage_task *)run;
    const struct mr_assignment *assignment = task->execution->assignment;
    struct mr_arena *arena = run->task->arena;
    mr_parts *parts = &task->execution->report->work.parts;
    assert(task->blocks == NULL && "only a stage whose output is parts may write them");
    struct part *part = MR_NEW(arena, struct part);
    *part = (struct part){{write_part}, task, .place = parts->count};
    *writer = &part->writer;
    mr_arena_defer(arena, free_part, part);
    task->open_parts++;
    *MR_PUSH(arena, *parts) =
        (struct mr_part){mr_arena_text(arena, name), assignment->attempt.serial};
    return mr_sink_open(&part->arena, &assignment->destination, parts->items[part->place],
                        run->task->scratch_folder, &part->sink, run->task->error);
}

static int reject(struct mr_stage_run *run, const char *path, uint64_t line, const char *cause)
{
    struct mr_execution *execution = ((struct stage_task *)run)->execution;
    if (execution->path == NULL || path == NULL || strcmp(path, execution->path) != 0)
        execution->path = path != NULL ? mr_arena_text(run->task->arena, path) : NULL;
    return mr_task_reject(run->task, line, cause);
}

static struct mr_remark keep_remark(struct mr_arena *arena, const char *path, uint64_t line,
                                    const char *text)
{
    return (struct mr_remark){path != NULL ? mr_arena_text(arena, path) : NULL, line,
                              mr_arena_text(arena, text)};
}

static void note(struct mr_stage_run *run, const char *path, uint64_t line, const char *text)
{
    mr_remarks *notes = &((struct stage_task *)run)->execution->report->work.notes;
    MR_EACH(known, *notes)
        if (strcmp(known->text, text) == 0)
            return;
    if (notes->count < MR_TASK_NOTES_MAX)
        *MR_PUSH(run->task->arena, *notes) = keep_remark(run->task->arena, path, line, text);
}

static struct stage_task *new_task(struct mr_execution *execution)
{
    static const struct mr_run_services services = {open_edge, write_block, open_part, reject,
                                                    note};
    const struct mr_assignment *assignment = execution->assignment;
    const struct mr_work_order *order = &assignment->work;
    struct stage_task *task = MR_NEW(execution->task.arena, struct stage_task);
    task->run = (struct mr_stage_run){
        .task = &execution->task,
        .budget = &task->budget,
        .stage = assignment->attempt.stage,
        .index = assignment->attempt.index,
        .task_count = order->task_count,
        .partitions = order->partitions,
        .program = order->program,
        .argument = order->argument,
        .files = order->files,
        .layouts = order->layouts,
        .range = order->range,
        .part_suffix = mr_compression_suffix(execution->instance.spec.compress),
        .services = &services,
    };
    task->execution = execution;
    task->budget.limit = execution->engine->workspace_size;
    task->edges = MR_NEW_ARRAY(execution->task.arena, struct edge, assignment->feeds.count);
    return task;
}

static void report_run(const struct mr_stage_run *run, struct mr_execution *execution)
{
    struct mr_work_report *report = &execution->report->work;
    report->begin = run->read.begin;
    report->end = run->read.end;
    report->lines = run->read.lines;
    for (size_t i = 0; i + 1 < run->files.count; i++)
        report->result.input_bytes += run->files.items[i].stored.size;
    report->result.input_bytes += run->read.end - MR_MIN(run->read.begin, run->read.end);
    report->result.spilled_bytes = run->spilled_bytes;
    report->result.elapsed_ms = mr_monotonic_ms() - execution->started;
    if (run->spilled_bytes > 0)
        mr_count(run->task, "SPILLED_BYTES", run->spilled_bytes);
}

int mr_run_stage_task(struct mr_execution *execution)
{
    const struct mr_instance *instance = &execution->instance;
    struct stage_task *task = new_task(execution);
    struct mr_stage_run *run = &task->run;
    if (execution->assignment->work.output == MR_OUTPUT_RUNS &&
        mr_block_writer_open(execution, &task->budget, &task->blocks) != 0)
        return -1;
    int result = instance->job->run(instance->state, run);
    report_run(run, execution);
    if (result != 0) {
        execution->report->cause =
            keep_remark(run->task->arena, run->failed_at.path, run->failed_at.line, "");
        execution->refutes_plan = run->refutes_plan;
        return -1;
    }
    assert(task->open_parts == 0 && "every part must get its last bytes");
    if (task->blocks != NULL)
        return mr_block_writer_finish(task->blocks, run->summary);
    mr_count(run->task, "OUTPUT_RECORDS", execution->report->work.result.output.rows);
    return 0;
}
