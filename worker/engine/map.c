#include "common/table/reader.h"
#include "worker/engine/collector.h"
#include "worker/engine/long_records.h"

static int reject(void *task, uint64_t line, const char *cause)
{
    return ((struct mr_task *)task)->services->reject(task, line, cause);
}

static int map_batches(struct mr_execution *execution, struct mr_reader *reader)
{
    const struct mr_instance *instance = &execution->instance;
    struct mr_task *task = &execution->task;
    for (uint64_t offset = 0;;) {
        int more = mr_reader_next(reader, task->error);
        /* Rows before the reader's error come first, since the job may find an earlier one. */
        if (reader->batch.count > 0 &&
            instance->job->map(instance->state, &reader->batch, task) != 0)
            return -1;
        if (more != 1 || task->has_failed) {
            task->services->take_records(task);
            return more < 0 || task->has_failed ? -1 : 0;
        }
        if (offset != reader->line_buffer.source.offset)
            mr_execution_progress(execution);
        offset = reader->line_buffer.source.offset;
    }
}

static void report_reading(struct mr_execution *execution, const struct mr_reader *reader)
{
    struct mr_report *report = execution->report;
    struct mr_work_report *work = &report->work;
    work->begin = reader->line_buffer.source.begin;
    work->end = reader->line_buffer.source.end;
    work->lines = reader->splitter.lines;
    work->result.input_bytes += work->end - work->begin;
    if (reader->failed_line > 0)
        report->cause = (struct mr_remark){execution->path, reader->failed_line};
    /* A long record is the first of its batch, since the reading stopped at its end. */
    else if (execution->has_refused_record && reader->batch.count > 0 &&
             reader->line_buffer.text.size > mr_record_limit.usual_size)
        report->cause = (struct mr_remark){execution->path, reader->batch.line_numbers[0]};
    mr_count(&execution->task, "MAP_INPUT_RECORDS", reader->records);
    mr_count(&execution->task, "MAP_INPUT_BYTES", work->end - work->begin);
    if (reader->dropped_totals > 0)
        mr_count(&execution->task, MR_TOTALS_DROPPED, reader->dropped_totals);
    if (reader->missing_values > 0)
        mr_count(&execution->task, MR_MISSING_VALUES, reader->missing_values);
}

int mr_map_range(struct mr_execution *execution, const struct mr_stored_file *file,
                 const struct mr_input_layout *layout, struct mr_range range)
{
    const struct mr_input *input = &execution->instance.setup.inputs[layout->input];
    struct mr_error *error = execution->task.error;
    struct mr_arena arena = {0};
    struct mr_bound_request bound;
    struct mr_reader reader;
    execution->path = file->path;
    int result =
        mr_request_bind(&arena, &input->query, &layout->layout, input->model.layout, &bound, error);
    if (result == 0)
        result = mr_reader_open(&arena, file, range, &input->query, &bound, &reader, error);
    if (result == 0) {
        reader.reject = reject;
        reader.owner = &execution->task;
        reader.stays_in_range = execution->is_sampling;
        reader.batch.input = layout->input;
        result = map_batches(execution, &reader);
        if (!execution->is_sampling)
            report_reading(execution, &reader);
    }
    mr_arena_free(&arena);
    return result;
}

static int finish_map(struct mr_execution *execution)
{
    const struct mr_instance *instance = &execution->instance;
    struct mr_task *task = &execution->task;
    if (instance->job->finish_map != NULL && instance->job->finish_map(instance->state, task) != 0)
        return -1;
    task->services->take_records(task);
    return task->has_failed ? -1 : 0;
}

static int unpack_layouts(struct mr_execution *execution, struct mr_input_layout **layouts)
{
    mr_slices packed = execution->assignment->work.layouts;
    struct mr_task *task = &execution->task;
    *layouts = MR_NEW_ARRAY(task->arena, struct mr_input_layout, packed.count);
    for (size_t i = 0; i < packed.count; i++) {
        if (mr_schema_unpack(task->arena, packed.items[i], &mr_input_layout_schema, *layouts + i,
                             task->error) != 0)
            return -1;
        if ((*layouts)[i].input >= execution->instance.setup.input_count)
            return mr_fail(task->error, MR_ERROR_SYSTEM, "the plan names an input too many");
    }
    return 0;
}

static int map_split(struct mr_execution *execution)
{
    const struct mr_work_order *order = &execution->assignment->work;
    struct mr_input_layout *layouts;
    if (unpack_layouts(execution, &layouts) != 0 || mr_execution_start(execution) != 0)
        return -1;
    MR_EACH(file, order->files) {
        struct mr_range range =
            order->files.count == 1 ? order->range : (struct mr_range){0, file->stored.size};
        if (mr_map_range(execution, &file->stored, &layouts[file->layout], range) != 0)
            return -1;
    }
    return finish_map(execution);
}

static int collect(void *consumer, struct mr_slice emitted)
{
    struct mr_collector *collector = consumer;
    if (emitted.size > mr_record_limit.usual_size &&
        mr_long_records_admit(collector->execution, emitted) != 0)
        return -1;
    return mr_collector_add(collector, emitted);
}

int mr_run_map(struct mr_execution *execution)
{
    if (execution->instance.job->reduce == NULL)
        return mr_execution_open_part(execution) != 0 || map_split(execution) != 0
                   ? -1
                   : mr_execution_finish_part(execution);
    struct mr_collector *collector = MR_NEW(execution->task.arena, struct mr_collector);
    execution->consume = collect;
    execution->consumer = execution->collector = collector;
    if (mr_collector_open(collector, execution) != 0 || map_split(execution) != 0 ||
        mr_collector_finish(collector) != 0)
        return -1;
    execution->report->work.result.output =
        (struct mr_volume){collector->records - collector->combined, collector->writer->written};
    return 0;
}
