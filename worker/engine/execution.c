#include "worker/engine/execution.h"

#include <assert.h>
#include <inttypes.h>

#include "proto/spool.h"

static int take_records(struct mr_task *task, struct mr_slice records)
{
    struct mr_execution *execution = (struct mr_execution *)task;
    assert(execution->consume != NULL && "only the map of a job with a reduce may emit");
    return execution->consume(execution->consumer, records);
}

static int take_rows(struct mr_task *task, struct mr_slice rows)
{
    struct mr_execution *execution = (struct mr_execution *)task;
    assert(execution->sink.storage != NULL && "the map of a job with a reduce may write no rows");
    mr_execution_progress(execution);
    return mr_sink_write(&execution->sink, rows, false, task->error);
}

/* A job rejects rows after the reader has rejected later ones of the same batch. */
static void show_in_order(struct mr_execution *execution, uint64_t line, const char *cause)
{
    struct mr_arena *arena = execution->task.arena;
    mr_remarks *shown = &execution->report->work.bad_records;
    size_t place = shown->count;
    while (place > 0 && shown->items[place - 1].path == execution->path &&
           shown->items[place - 1].line > line)
        place--;
    if (place == MR_BAD_RECORDS_SHOWN)
        return;
    if (shown->count < MR_BAD_RECORDS_SHOWN)
        (void)MR_PUSH(arena, *shown);
    memmove(shown->items + place + 1, shown->items + place,
            (shown->count - place - 1) * sizeof *shown->items);
    shown->items[place] = (struct mr_remark){execution->path, line, mr_arena_text(arena, cause)};
}

static int take_bad_record(struct mr_task *task, uint64_t line, const char *cause, bool is_last)
{
    show_in_order((struct mr_execution *)task, line, cause);
    /* The master says which. */
    return is_last ? mr_fail(task->error, MR_ERROR_INPUT, "too many bad records") : 0;
}

static void progress(struct mr_task *task)
{
    mr_execution_progress((struct mr_execution *)task);
}

static void say(struct mr_task *task, const char *text)
{
    struct mr_execution *execution = (struct mr_execution *)task;
    (void)snprintf(execution->saying, sizeof execution->saying, "%s", text);
    execution->report->cause.text = execution->saying;
    if (execution->engine->say != NULL)
        execution->engine->say(execution->engine->owner, execution->saying);
}

int mr_execution_open(struct mr_execution *execution, struct mr_arena *arena,
                      struct mr_error *error)
{
    static const struct mr_task_outlets outlets = {take_records, take_rows, take_bad_record,
                                                   progress, say};
    execution->task = (struct mr_task){error,
                                       arena,
                                       execution->engine->scratch_folder,
                                       execution->assignment->attempt.index,
                                       .outlets = &outlets,
                                       .counters = &execution->report->counters};
    execution->task.facts = (struct mr_task_facts){
        .job_id = execution->assignment->job_id,
        .submitted_ms = execution->assignment->submitted_ms,
        .earlier_attempts = execution->assignment->earlier_attempts,
        .timeout_ms = execution->assignment->task_timeout,
        .spare_memory = execution->engine->workspace_size / 4,
        .is_map = execution->assignment->attempt.kind == MR_MAP,
    };
    if (mr_instance_open(arena, &execution->assignment->spec, &execution->instance, error) != 0)
        return -1;
    mr_task_open(&execution->task, &execution->instance);
    return 0;
}

int mr_execution_table(struct mr_execution *execution, const struct mr_shape *shape, size_t input,
                       const struct mr_table **table)
{
    *table = NULL;
    if (input >= shape->tables.count || shape->tables.items[input].size == 0)
        return 0;
    struct mr_unpacker from = {execution->task.arena, shape->tables.items[input]};
    *table = mr_unpack_table(&from);
    return from.is_damaged
               ? mr_fail(execution->task.error, MR_ERROR_SYSTEM, "the plan's table is damaged")
               : 0;
}

int mr_execution_describe(struct mr_execution *execution, const struct mr_shape *shape)
{
    if (shape->models.count != execution->instance.setup.input_count ||
        (shape->reducers > 0) != (execution->instance.job->reduce != NULL))
        return mr_fail(execution->task.error, MR_ERROR_SYSTEM,
                       "the plan is not for this worker's version of the job");
    const struct mr_table *tables[MR_COUNT(execution->instance.setup.inputs)];
    for (size_t input = 0; input < shape->models.count; input++)
        if (mr_execution_table(execution, shape, input, &tables[input]) != 0)
            return -1;
    return mr_instance_describe(&execution->instance, shape->models.items, tables);
}

int mr_execution_follow_plan(struct mr_execution *execution, struct mr_slice packed_shape)
{
    if (mr_schema_unpack(execution->task.arena, packed_shape, &mr_shape_schema, &execution->shape,
                         execution->task.error) != 0)
        return -1;
    return execution->shape.is_survey ? 0 : mr_execution_describe(execution, &execution->shape);
}

int mr_execution_start(struct mr_execution *execution)
{
    const struct mr_assignment *assignment = execution->assignment;
    const struct mr_work_order *order = &assignment->work;
    const struct mr_instance *instance = &execution->instance;
    struct mr_task_facts *facts = &execution->task.facts;
    facts->maps =
        facts->is_map ? order->task_count : assignment->feeds.items[0].share.producer_count;
    facts->reducers = execution->shape.reducers;
    facts->range = order->range;
    if (order->files.count > 0) {
        facts->file = &order->files.items[0].stored;
        facts->file_name = mr_path_as_given(facts->file->path);
        facts->range.end = order->files.count == 1 ? facts->range.end : facts->file->size;
    }
    return instance->job->start != NULL ? instance->job->start(instance->state, &execution->task)
                                        : 0;
}

int mr_execution_open_runs(struct mr_execution *execution, struct mr_run_writer **writer)
{
    const struct mr_attempt *attempt = &execution->assignment->attempt;
    const char *folder = execution->engine->work_folder;
    struct mr_task *task = &execution->task;
    if (mr_folder_create(folder, 0700, task->error) != 0)
        return -1;
    return mr_run_writer_open(task->arena,
                              mr_runs_path(task->arena, folder, attempt->job, attempt->serial),
                              writer, task->error);
}

int mr_execution_scratch_path(struct mr_execution *execution, const char *name, const char **path)
{
    *path = mr_path_join(execution->task.arena, execution->task.scratch_folder, name);
    return mr_folder_create(execution->task.scratch_folder, 0700, execution->task.error);
}

int mr_execution_open_part(struct mr_execution *execution)
{
    const struct mr_attempt *attempt = &execution->assignment->attempt;
    struct mr_task *task = &execution->task;
    const char *kind = execution->instance.setup.has_plain_part_names ? ""
                       : attempt->kind == MR_MAP                      ? "m-"
                                                                      : "r-";
    /* Where maps cut a result depends on the splits, and so would its compressed size, from which
     * the next step takes its number of parts and its sample. */
    bool stays_plain = attempt->kind == MR_MAP && !execution->assignment->destination.is_final;
    const char *name = mr_arena_format(
        task->arena, "part-%s%05" PRIu64 "%s", kind, attempt->index,
        stays_plain ? "" : mr_compression_suffix(execution->instance.spec.compress));
    return mr_sink_open(task->arena, &execution->assignment->destination,
                        (struct mr_part){name, attempt->serial}, task->scratch_folder,
                        &execution->sink, task->error);
}

int mr_execution_finish_part(struct mr_execution *execution)
{
    struct mr_task *task = &execution->task;
    if (!task->has_failed && task->row_count == 0 && execution->instance.setup.omits_empty_parts)
        return 0;
    if (task->has_failed ||
        mr_sink_write(&execution->sink, mr_buffer_slice(&task->rows), true, task->error) != 0)
        return -1;
    struct mr_work_report *report = &execution->report->work;
    *MR_PUSH(task->arena, report->parts) = execution->sink.part;
    report->result.output = (struct mr_volume){task->row_count, execution->sink.part.size};
    mr_count(task, "OUTPUT_RECORDS", task->row_count);
    return 0;
}
