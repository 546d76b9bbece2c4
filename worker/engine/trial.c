/* A pipeline's first plan tries every later step, so that a misspelt column or path in the last one
 * does not wait for hours of work. A step is planned as it will be, but on results that have their
 * columns and no rows. Where only running a step can tell its columns, its readers' other paths are
 * still looked for. */
#include <fcntl.h>

#include "common/storage/manifest.h"
#include "worker/engine/plan.h"

#define EMPTY_PART "part-r-00000"

struct trial {
    struct mr_execution *first;
    const struct mr_node *steps;
    mr_step_results results;
    bool *has_columns; /* for each of those */
};

static int write_file(struct mr_task *task, const char *folder, const char *name,
                      struct mr_slice bytes)
{
    struct mr_file file;
    if (mr_file_open(&file, mr_path_join(task->arena, folder, name), O_WRONLY | O_CREAT | O_EXCL,
                     task->error) != 0)
        return -1;
    int result =
        mr_file_write(&file, bytes, task->error) != 0 ? -1 : mr_file_finish(&file, task->error);
    mr_file_close(&file);
    return result;
}

/* Its readers may name fields that only running the step brings to light. */
static bool has_nested_column(const struct mr_layout *layout)
{
    MR_EACH(type, layout->types)
        if (**type == '[' || **type == '{')
            return true;
    return false;
}

/* A folder in the scratch space stands for the step's result. */
static int add_result(struct trial *trial, const char *name, const struct mr_layout *layout)
{
    struct mr_task *task = &trial->first->task;
    size_t step = trial->results.count;
    const char *folder =
        mr_arena_format(task->arena, "%s/step %zu's result", task->scratch_folder, step + 1);
    struct mr_manifest manifest = {trial->first->assignment->attempt.job};
    trial->has_columns[step] = layout != NULL && layout->width > 0 && !has_nested_column(layout);
    if (trial->has_columns[step])
        manifest.layout = *layout;
    manifest.layout.types = (mr_texts){0}; /* which may be guesses */
    manifest.layout.form = MR_AS_WRITTEN;
    manifest.layout.partitioned_by = (mr_texts){0};
    *MR_PUSH(task->arena, manifest.parts) = (struct mr_part){EMPTY_PART};
    *MR_PUSH(task->arena, trial->results) = (struct mr_step_result){step, name, folder};
    struct mr_slice text = mr_manifest_write(task->arena, &manifest,
                                             &(struct mr_node){MR_NODE_LIST}, (mr_counters){0});
    if (mr_folder_create(folder, 0700, task->error) != 0 ||
        write_file(task, folder, EMPTY_PART, MR_EMPTY) != 0)
        return -1;
    return write_file(task, folder, MR_MANIFEST_NAME, text);
}

static bool reads_unknown(const struct trial *trial, const struct mr_planning *planning,
                          mr_texts paths)
{
    MR_EACH(path, paths) {
        const char *named =
            **path == '@' ? mr_plan_step_result(&planning->planner, *path + 1) : NULL;
        MR_EACH(result, trial->results)
            if ((result->location == named || result->location == *path) &&
                !trial->has_columns[result->step])
                return true;
    }
    return false;
}

/* Returns 1 if the step's columns are known. */
static int try_plain(const struct trial *trial, struct mr_planning *planning)
{
    const struct mr_setup *setup = &planning->execution->instance.setup;
    mr_texts paths[MR_COUNT(setup->inputs)];
    mr_stored_files files;
    bool is_known = true;
    for (size_t input = 0; input < setup->input_count; input++) {
        if (mr_plain_input_paths(planning, input, &paths[input]) != 0)
            return -1;
        is_known &= !reads_unknown(trial, planning, paths[input]);
    }
    struct mr_plain_plan *plan = MR_NEW(setup->arena, struct mr_plain_plan);
    if (is_known)
        return mr_plain_plan_describe(planning, plan) == 0 ? !plan->needs_surveys : -1;
    for (size_t input = 0; input < setup->input_count; input++)
        if (mr_plan_list(&planning->planner, paths[input], &files) != 0)
            return -1;
    return 0;
}

static int try_own_plan(const struct trial *trial, struct mr_planning *planning)
{
    const struct mr_instance *instance = &planning->execution->instance;
    mr_texts steps = {0};
    MR_EACH(name, instance->setup.step_names)
        *MR_PUSH(instance->setup.arena, steps) =
            mr_arena_format(instance->setup.arena, "@%s", *name);
    if (reads_unknown(trial, planning, instance->setup.paths) ||
        reads_unknown(trial, planning, steps))
        return 0;
    return instance->job->plan(instance->state, &planning->planner) == 0 ? 1 : -1;
}

static const struct mr_layout *layout_of_result(const struct mr_planning *planning)
{
    const struct mr_instance *instance = &planning->execution->instance;
    return instance->job->plan != NULL ? &planning->planner.result : &instance->setup.output;
}

/* The user knows nothing of the scratch folder. */
static void hide_scratch(const char *folder, struct mr_error *error)
{
    size_t size = strlen(folder) + strlen("/");
    for (char *at; (at = strstr(error->message, folder)) != NULL && strlen(at) >= size;)
        memmove(at, at + size, strlen(at + size) + 1);
}

/* What this worker cannot judge is left to the step's own plan: a job that it lacks, other hosts'
 * disks, and trouble that may pass. */
static int try_step(struct trial *trial, struct mr_arena *arena, size_t step)
{
    struct mr_error *error = trial->first->task.error;
    struct mr_assignment *assignment = MR_NEW(arena, struct mr_assignment);
    struct mr_execution *execution = MR_NEW(arena, struct mr_execution);
    struct mr_planning *planning = MR_NEW(arena, struct mr_planning);
    *assignment = *trial->first->assignment;
    assignment->attempt.step = step;
    assignment->spec = trial->steps->children.items[step];
    *execution = (struct mr_execution){.engine = trial->first->engine,
                                       .assignment = assignment,
                                       .report = MR_NEW(arena, struct mr_report)};
    const struct mr_instance *instance = &execution->instance;
    int known = 0;
    if (mr_execution_open(execution, arena, error) == 0 && instance->spec.hosts.count == 0) {
        mr_planning_open(planning, execution, trial->results);
        planning->planner.is_trial = true;
        known = instance->job->plan != NULL ? try_own_plan(trial, planning)
                                            : try_plain(trial, planning);
    }
    if (known < 0 && (error->kind == MR_ERROR_INPUT || error->kind == MR_ERROR_USAGE)) {
        hide_scratch(execution->task.scratch_folder, error);
        trial->first->report->faulty_step = step;
        return -1;
    }
    if (step + 1 == trial->steps->children.count)
        return 0;
    const struct mr_node *name = mr_node_find(&trial->steps->children.items[step], "name");
    return add_result(trial, name != NULL ? name->text : NULL,
                      known > 0 ? layout_of_result(planning) : NULL);
}

int mr_steps_try(const struct mr_planning *first)
{
    struct mr_execution *execution = first->execution;
    const struct mr_instance *instance = &execution->instance;
    struct trial trial = {execution, &execution->assignment->plan.steps};
    trial.has_columns = MR_NEW_ARRAY(execution->task.arena, bool, trial.steps->children.count);
    int result = add_result(&trial, instance->spec.name, layout_of_result(first));
    for (size_t step = 1; result == 0 && step < trial.steps->children.count; step++) {
        struct mr_arena arena = {0};
        result = try_step(&trial, &arena, step);
        mr_arena_free(&arena);
    }
    return result;
}
