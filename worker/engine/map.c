#include "worker/engine/collector.h"
#include "worker/engine/headers.h"
#include "worker/engine/long_records.h"

static void report_reading(struct mr_execution *execution, const struct mr_row_view *view)
{
    struct mr_report *report = execution->report;
    struct mr_work_report *work = &report->work;
    work->begin = view->extent.begin;
    work->end = view->extent.end;
    work->lines = view->extent.lines;
    work->result.input_bytes += work->end - work->begin;
    execution->refutes_plan = view->has_misfit;
    if (view->failed_line > 0)
        report->cause = (struct mr_remark){execution->path, view->failed_line};
    /* A long record is the first of its text, since the reading stopped at its end. */
    else if (execution->has_refused_record && view->batch_bytes > mr_record_limit.usual_size)
        report->cause = (struct mr_remark){execution->path, view->first_line};
    mr_count(&execution->task, "MAP_INPUT_BYTES", work->end - work->begin);
}

int mr_map_range(struct mr_execution *execution, const struct mr_stored_file *file,
                 const struct mr_input_layout *layout, struct mr_range range)
{
    struct mr_row_view view;
    execution->path = file->path;
    int result = mr_task_map(&execution->task, &execution->instance, layout->input,
                             (struct mr_table_file){*file, &layout->layout}, range, &view);
    if (!execution->task.is_sampling)
        report_reading(execution, &view);
    return result;
}

int mr_unpack_input_layouts(struct mr_execution *execution, struct mr_input_layout **layouts)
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
    if (mr_unpack_input_layouts(execution, &layouts) != 0)
        return -1;
    const struct mr_stage_file *first = order->files.items;
    if (execution->instance.setup.header_use == MR_HEADER_FOR_EACH_MAP && order->files.count > 0 &&
        mr_header_take(&execution->task, &first->stored, &layouts[first->layout].layout) != 0)
        return -1;
    if (mr_execution_start(execution) != 0)
        return -1;
    MR_EACH(file, order->files) {
        struct mr_range range =
            order->files.count == 1 ? order->range : (struct mr_range){0, file->stored.size};
        if (mr_map_range(execution, &file->stored, &layouts[file->layout], range) != 0)
            return -1;
    }
    return mr_task_finish_map(&execution->task, &execution->instance);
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
