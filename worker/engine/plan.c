#include "worker/engine/plan.h"

#include "common/graph/parts.h"
#include "worker/engine/headers.h"

int mr_plain_input_paths(const struct mr_planning *planning, size_t input, mr_texts *paths)
{
    const struct mr_execution *execution = planning->execution;
    *paths = execution->instance.setup.inputs[input].paths;
    *paths = paths->count > 0 ? *paths : execution->instance.spec.input;
    MR_EACH(result, planning->results)
        if (paths->count == 0 && result->step + 1 == execution->assignment->attempt.step)
            *paths = (mr_texts){&result->location, 1};
    return paths->count > 0 ? 0
                            : mr_fail(execution->task.error, MR_ERROR_USAGE,
                                      "the job has no input; name one with -i");
}

static uint64_t choose_reducers(const struct mr_planning *planning, mr_stage_files files)
{
    const struct mr_instance *instance = &planning->execution->instance;
    if (instance->job->reduce == NULL)
        return 0;
    if (instance->spec.reducers > 0)
        return instance->spec.reducers;
    if (planning->planner.prints_result)
        return 1;
    uint64_t size = 0;
    MR_EACH(file, files)
        size += mr_file_weight(&file->stored);
    return mr_parts_for_input(size);
}

int mr_plain_plan_describe(struct mr_planning *planning, struct mr_plain_plan *plan)
{
    struct mr_execution *execution = planning->execution;
    for (size_t input = 0; input < execution->instance.setup.input_count; input++) {
        mr_texts paths;
        mr_stored_files files;
        if (mr_plain_input_paths(planning, input, &paths) != 0 ||
            mr_plan_list(&planning->planner, paths, &files) != 0 ||
            mr_plan_input(planning, plan, input, files) != 0)
            return -1;
    }
    if (plan->maps.files.count > MR_INPUT_FILES_MAX)
        return mr_fail(execution->task.error, MR_ERROR_USAGE,
                       "the inputs have more files than the limit of %d", MR_INPUT_FILES_MAX);
    if (plan->needs_surveys)
        return 0;
    plan->shape.reducers = choose_reducers(planning, plan->maps.files);
    return mr_execution_describe(execution, &plan->shape);
}

static void add_stages(struct mr_planning *planning, struct mr_plain_plan *plan)
{
    struct mr_planner *planner = &planning->planner;
    struct mr_arena *arena = planner->task->arena;
    struct mr_stage *maps = &plan->maps;
    maps->label = mr_task_kind_names[MR_MAP];
    maps->program = mr_packed(arena, &mr_shape_schema, &plan->shape);
    MR_EACH(layout, plan->layouts)
        *MR_PUSH(arena, maps->layouts) = mr_packed(arena, &mr_input_layout_schema, layout);
    maps->output = plan->shape.reducers > 0 ? MR_OUTPUT_RUNS : MR_OUTPUT_PARTS;
    maps->partitions = plan->shape.reducers;
    maps->is_nondeterministic = planning->execution->instance.setup.is_nondeterministic;
    struct mr_edge shuffle = {mr_plan_add(planner, maps), MR_EDGE_PARTITION};

    plan->shape.boundaries.count = 0; /* only maps need them */
    planner->plan->result = mr_packed(arena, &mr_shape_schema, &plan->shape);
    if (plan->shape.reducers == 0)
        return;
    struct mr_stage reduces = {mr_task_kind_names[MR_REDUCE], planner->plan->result,
                               .output = MR_OUTPUT_PARTS};
    *MR_PUSH(arena, reduces.edges) = shuffle;
    mr_stage_add_tasks(planner, &reduces, plan->shape.reducers);
    mr_plan_add(planner, &reduces);
}

int mr_plain_plan(struct mr_planning *planning)
{
    struct mr_execution *execution = planning->execution;
    const struct mr_setup *setup = &execution->instance.setup;
    struct mr_plain_plan *plan = MR_NEW(execution->task.arena, struct mr_plain_plan);
    if (mr_plain_plan_describe(planning, plan) != 0)
        return -1;
    if (plan->needs_surveys)
        return mr_plan_surveys(planning, plan);
    struct mr_split_request request = {setup->splitting, planning->planner.split_size,
                                       planning->planner.cluster_slots, execution->engine->progress,
                                       execution->engine->owner};
    request.wishes.repeats_keys = execution->instance.job->combine != NULL;
    const char *note =
        mr_note_on_idle_slots(execution->task.arena, plan->maps.files, request.slots);
    if (note != NULL)
        mr_plan_note(&planning->planner, note);
    if (mr_split_files(execution->task.arena, &plan->maps, &request, execution->task.error) != 0)
        return -1;
    if (setup->header_use == MR_HEADER_STAYS_WITH_ROWS)
        mr_headers_keep_with_rows(planning, plan);
    if (setup->partitioning == MR_TOTAL_ORDER && plan->shape.reducers > 1 &&
        mr_plan_boundaries(execution, plan) != 0)
        return -1;
    add_stages(planning, plan);
    return 0;
}
