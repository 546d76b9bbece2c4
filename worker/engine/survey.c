/* A plain job's plan rests on a sample of each table: the fields of JSON, a column's currency, and
 * whether its numbers are exact. If the job names a field that the sample lacks, or a map finds the
 * sample wrong, these stages read all of the tables first, and the next plan is certain. */
#include "worker/engine/block_writer.h"
#include "worker/engine/plan.h"

static int add_survey(struct mr_planning *planning, const struct mr_plain_plan *plan, size_t input,
                      mr_numbers *stages)
{
    struct mr_planner *planner = &planning->planner;
    struct mr_arena *arena = planner->task->arena;
    struct mr_shape shape = {.tables = plan->shape.tables, .is_survey = true};
    struct mr_stage stage = {"survey", mr_packed(arena, &mr_shape_schema, &shape),
                             .output = MR_OUTPUT_RUNS};
    MR_EACH(layout, plan->layouts)
        *MR_PUSH(arena, stage.layouts) = mr_packed(arena, &mr_input_layout_schema, layout);
    MR_EACH(file, plan->maps.files)
        if (plan->layouts.items[file->layout].input == input)
            *MR_PUSH(arena, stage.files) = *file;
    if (mr_stage_split(planner, &stage) != 0)
        return -1;
    *MR_PUSH(arena, *stages) = mr_plan_add(planner, &stage);
    return 0;
}

/* The memo has a byte for each survey: the number of its input. */
int mr_plan_surveys(struct mr_planning *planning, const struct mr_plain_plan *plan)
{
    struct mr_buffer *memo = mr_buffer_new(planning->planner.task->arena);
    mr_numbers stages = {0};
    for (size_t input = 0; input < plan->shape.tables.count; input++) {
        if ((plan->guessed_inputs >> input & 1) == 0)
            continue;
        if (add_survey(planning, plan, input, &stages) != 0)
            return -1;
        mr_buffer_append_byte(memo, (char)input);
    }
    mr_plan_again(&planning->planner, stages, mr_buffer_slice(memo));
    return 0;
}

int mr_surveys_of_input(struct mr_planning *planning, size_t input, mr_slices *surveys)
{
    struct mr_planner *planner = &planning->planner;
    struct mr_arena *arena = planner->task->arena;
    const char *found =
        planner->memo.size > 0 ? memchr(planner->memo.data, (int)input, planner->memo.size) : NULL;
    struct mr_blocks *summaries;
    struct mr_slice survey;
    int more;
    if (found == NULL)
        return 0;
    if (mr_plan_open_summaries(planner, (size_t)(found - planner->memo.data), &summaries) != 0)
        return -1;
    while ((more = mr_blocks_next(summaries, &survey)) == 1)
        *MR_PUSH(arena, *surveys) = (struct mr_slice){mr_arena_copy(arena, survey), survey.size};
    return more;
}

static void note_progress(void *execution)
{
    mr_execution_progress(execution);
}

static int open_scan(struct mr_execution *execution, struct mr_scan **scan)
{
    const struct mr_work_order *order = &execution->assignment->work;
    struct mr_arena *arena = execution->task.arena;
    struct mr_scan_request *request = MR_NEW(arena, struct mr_scan_request);
    struct mr_table_split *split = MR_NEW(arena, struct mr_table_split);
    struct mr_input_layout *layouts;
    if (mr_unpack_input_layouts(execution, &layouts) != 0 ||
        mr_execution_table(execution, &execution->shape, layouts[order->files.items->layout].input,
                           &request->table) != 0)
        return -1;
    request->listener = (struct mr_scan_listener){.progress = note_progress, execution};
    split->range = order->range;
    MR_EACH(file, order->files)
        *MR_PUSH(arena, split->files) =
            (struct mr_table_file){file->stored, &layouts[file->layout].layout};
    *scan = mr_scan_open(arena, request, split);
    return 0;
}

int mr_run_survey(struct mr_execution *execution)
{
    struct mr_task *task = &execution->task;
    struct mr_report *report = execution->report;
    struct mr_budget *budget = MR_NEW(task->arena, struct mr_budget);
    struct mr_buffer *survey = mr_buffer_new(task->arena);
    struct mr_block_writer *writer;
    struct mr_scan *scan;
    budget->limit = task->facts.spare_memory;
    if (mr_block_writer_open(execution, budget, &writer) != 0 || open_scan(execution, &scan) != 0)
        return -1;
    int result = mr_scan_survey(scan, survey, task->error);
    report->work.begin = scan->extent.begin;
    report->work.end = scan->extent.end;
    report->work.lines = scan->extent.lines;
    report->work.result.input_bytes = scan->bytes;
    if (scan->failed_line > 0)
        report->cause = (struct mr_remark){scan->file->stored.path, scan->failed_line};
    return result != 0 ? -1 : mr_block_writer_finish(writer, mr_buffer_slice(survey));
}
