#include "worker/engine/plan.h"

#include "common/storage/inputs.h"

/* local:///path stands for local://HOST/path on each of the hosts. */
static mr_texts spread_over_hosts(struct mr_arena *arena, mr_texts paths, mr_texts hosts)
{
    mr_texts spread = {0};
    MR_EACH(path, paths) {
        if (!mr_starts_with(*path, MR_HOST_SCHEME "/") || hosts.count == 0)
            *MR_PUSH(arena, spread) = *path;
        else
            MR_EACH(host, hosts)
                *MR_PUSH(arena, spread) = mr_arena_format(arena, MR_HOST_SCHEME "%s%s", *host,
                                                          *path + strlen(MR_HOST_SCHEME));
    }
    return spread;
}

static int list_input(struct mr_execution *execution, size_t input, mr_stored_files *files)
{
    struct mr_task *task = &execution->task;
    const char *previous = execution->assignment->previous_result;
    const char *elsewhere = " (if the workers do not share that disk, use --upload)";
    mr_texts paths = execution->instance.setup.inputs[input].paths;
    paths = paths.count > 0 ? paths : execution->instance.spec.input;
    paths = paths.count > 0 ? paths : (mr_texts){&previous, previous != NULL};
    if (paths.count == 0)
        return mr_fail(task->error, MR_ERROR_USAGE, "the job has no input; name one with -i");
    paths = spread_over_hosts(task->arena, paths, execution->instance.spec.hosts);
    struct mr_inputs inputs = {task->arena};
    MR_EACH(path, paths) {
        size_t before = inputs.files.count + inputs.warnings.count;
        int found = mr_inputs_add(&inputs, *path, task->error);
        if (found <= 0)
            return found < 0 ? -1
                             : mr_fail(task->error, MR_ERROR_INPUT,
                                       "%s: no such file or folder, and no match%s", *path,
                                       mr_path_scheme_size(*path) == 0 ? elsewhere : "");
        if (inputs.files.count + inputs.warnings.count == before && *path != previous)
            *MR_PUSH(task->arena, execution->report->plan.notes) =
                mr_arena_format(task->arena, "warning: %s holds no files", *path);
    }
    MR_EACH(warning, inputs.warnings)
        *MR_PUSH(task->arena, execution->report->plan.notes) = *warning;
    *files = inputs.files;
    return 0;
}

/* From the input's size alone, since the parts must not depend on the cluster. */
static uint64_t choose_reducers(const struct mr_execution *execution)
{
    enum { FEW = 16, MANY = 1000 };
    const struct mr_spec *spec = &execution->instance.spec;
    if (execution->instance.job->reduce == NULL)
        return 0;
    if (spec->reducers > 0)
        return spec->reducers;
    if (execution->assignment->destination.is_final && spec->output == NULL &&
        spec->download_to == NULL)
        return 1;
    uint64_t size = 0;
    MR_EACH(file, execution->report->plan.files)
        size += mr_file_weight(file);
    uint64_t small_parts = 1 + size / (64 * MR_MIB), large_parts = 1 + size / (512 * MR_MIB);
    return MR_MAX(MR_MIN(small_parts, FEW), MR_MIN(large_parts, MANY));
}

static int survey_inputs(struct mr_execution *execution)
{
    struct mr_task *task = &execution->task;
    const struct mr_destination *destination = &execution->assignment->destination;
    const struct mr_storage *storage;
    if (mr_storage_find(destination->output, &storage, task->error) != 0)
        return -1;
    for (size_t input = 0; input < execution->instance.setup.input_count; input++) {
        mr_stored_files files = {0};
        if (list_input(execution, input, &files) != 0 ||
            storage->prepare(destination, files, task->error) != 0 ||
            mr_plan_survey(execution, input, files) != 0)
            return -1;
    }
    if (execution->report->plan.files.count > MR_INPUT_FILES_MAX)
        return mr_fail(task->error, MR_ERROR_USAGE,
                       "the inputs have more files than the limit of %d", MR_INPUT_FILES_MAX);
    return 0;
}

int mr_run_plan(struct mr_execution *execution)
{
    struct mr_shape *shape = &execution->report->plan.shape;
    if (survey_inputs(execution) != 0)
        return -1;
    shape->reducers = choose_reducers(execution);
    shape->is_nondeterministic = execution->instance.setup.is_nondeterministic;
    if (mr_execution_describe(execution, shape) != 0 || mr_plan_splits(execution) != 0)
        return -1;
    bool needs_ranges =
        execution->instance.setup.partitioning == MR_TOTAL_ORDER && shape->reducers > 1;
    return needs_ranges ? mr_plan_boundaries(execution) : 0;
}
