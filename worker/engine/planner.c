#include <assert.h>
#include <strings.h>

#include "common/storage/inputs.h"
#include "worker/engine/block_writer.h"
#include "worker/engine/plan.h"

static const char *step_result(const struct mr_planner *planner, const char *name)
{
    MR_EACH(result, ((const struct mr_planning *)planner)->results)
        if (result->name != NULL && strcasecmp(result->name, name) == 0)
            return result->location;
    return NULL;
}

static bool is_step_result(const struct mr_planning *planning, const char *path)
{
    MR_EACH(result, planning->results)
        if (strcmp(result->location, path) == 0)
            return true;
    return false;
}

/* @name stands for that step's result, and local:///path for local://HOST/path on each host. */
static mr_texts expand_paths(const struct mr_planning *planning, mr_texts paths)
{
    struct mr_arena *arena = planning->planner.task->arena;
    mr_texts hosts = planning->execution->instance.spec.hosts, expanded = {0};
    MR_EACH(path, paths) {
        const char *result = **path == '@' ? step_result(&planning->planner, *path + 1) : NULL;
        if (!mr_starts_with(*path, MR_HOST_SCHEME "/") || hosts.count == 0)
            *MR_PUSH(arena, expanded) = result != NULL ? result : *path;
        else
            MR_EACH(host, hosts)
                *MR_PUSH(arena, expanded) = mr_arena_format(arena, MR_HOST_SCHEME "%s%s", *host,
                                                            *path + strlen(MR_HOST_SCHEME));
    }
    return expanded;
}

static int refuse_missing(const struct mr_planning *planning, const char *path,
                          struct mr_error *error)
{
    const char *hint = *mr_path_name(path) == '@' ? ", nor an earlier step of that name"
                       : mr_path_scheme_size(path) == 0
                           ? " (if the workers do not share that disk, use --upload)"
                           : "";
    mr_error_set(error, MR_ERROR_INPUT, "%s: no such file or folder, and no match%s", path, hint);
    const char *before = "; the steps are";
    MR_EACH(result, planning->results)
        if (*mr_path_name(path) == '@' && result->name != NULL && result->name[0] != '\0') {
            mr_error_append(error, "%s @%.100s", before, result->name);
            before = ",";
        }
    return -1;
}

static int prepare_output(struct mr_planning *planning, mr_stored_files inputs)
{
    const struct mr_destination *destination = &planning->execution->assignment->destination;
    struct mr_error *error = planning->planner.task->error;
    const struct mr_storage *storage;
    planning->is_prepared = true;
    if (planning->planner.is_trial)
        return 0;
    return mr_storage_find(destination->output, &storage, error) != 0
               ? -1
               : storage->prepare(destination, inputs, error);
}

static int list(struct mr_planner *planner, mr_texts paths, mr_stored_files *files)
{
    struct mr_planning *planning = (struct mr_planning *)planner;
    struct mr_task *task = planner->task;
    struct mr_inputs inputs = {task->arena};
    paths = expand_paths(planning, paths);
    MR_EACH(path, paths) {
        size_t before = inputs.files.count + inputs.warnings.count;
        int found = mr_inputs_add(&inputs, *path, task->error);
        if (found <= 0)
            return found < 0 ? -1 : refuse_missing(planning, *path, task->error);
        if (inputs.files.count + inputs.warnings.count == before &&
            !is_step_result(planning, *path))
            mr_plan_note(planner,
                         mr_arena_format(task->arena, "warning: %s holds no files", *path));
    }
    MR_EACH(warning, inputs.warnings)
        mr_plan_note(planner, *warning);
    *files = inputs.files;
    return prepare_output(planning, inputs.files);
}

/* A plan's feed names its producers' summaries, which the other extra partitions follow. */
static int open_extra(struct mr_execution *execution, size_t result, uint64_t extra,
                      struct mr_blocks **blocks)
{
    enum { WORKSPACE_SHARE = 8 };
    assert(result < execution->assignment->feeds.count);
    struct mr_feed feed = execution->assignment->feeds.items[result];
    size_t room = execution->engine->workspace_size / WORKSPACE_SHARE;
    mr_runs runs;
    feed.share.first_partition += extra;
    if (mr_feed_gather(execution, &feed, room - MR_MIN(room, execution->workspace_used), &runs) !=
        0)
        return -1;
    *blocks = mr_blocks_open(execution, runs);
    return 0;
}

static int open_summaries(struct mr_planner *planner, size_t result, struct mr_blocks **blocks)
{
    return open_extra(((struct mr_planning *)planner)->execution, result, MR_SUMMARY_PARTITION,
                      blocks);
}

static void add_volume(struct mr_volume *sum, struct mr_volume more)
{
    sum->rows += more.rows;
    sum->bytes += more.bytes;
}

static int add_sizes(struct mr_task *task, struct mr_stage_result *result, struct mr_slice sizes)
{
    struct mr_task_result *of_task = MR_PUSH(task->arena, result->tasks);
    if (sizes.size != sizeof *of_task + result->partitions.count * sizeof(struct mr_volume))
        return mr_fail(task->error, MR_ERROR_SYSTEM, "a task's sizes are not of its stage");
    memcpy(of_task, sizes.data, sizeof *of_task);
    add_volume(&result->output, of_task->output);
    const char *at = sizes.data + sizeof *of_task;
    MR_EACH(sum, result->partitions) {
        struct mr_volume volume;
        memcpy(&volume, at, sizeof volume);
        add_volume(sum, volume);
        at += sizeof volume;
    }
    return 0;
}

static int read_result(struct mr_planning *planning, size_t index)
{
    struct mr_task *task = planning->planner.task;
    const struct mr_feed *feed = &planning->execution->assignment->feeds.items[index];
    struct mr_stage_result *result = MR_PUSH(task->arena, planning->planner.results);
    result->stage = feed->stage;
    result->partitions.count = feed->share.first_partition;
    result->partitions.items =
        MR_NEW_ARRAY(task->arena, struct mr_volume, result->partitions.count);
    struct mr_blocks *blocks;
    struct mr_slice sizes;
    if (open_extra(planning->execution, index, MR_SIZES_PARTITION, &blocks) != 0)
        return -1;
    int more;
    while ((more = mr_blocks_next(blocks, &sizes)) == 1)
        if (add_sizes(task, result, sizes) != 0)
            return -1;
    return more;
}

void mr_planning_open(struct mr_planning *planning, struct mr_execution *execution,
                      mr_step_results results)
{
    static const struct mr_planner_services services = {list, step_result, open_summaries};
    const struct mr_assignment *assignment = execution->assignment;
    const struct mr_spec *spec = &execution->instance.spec;
    struct mr_planner planner = {
        .task = &execution->task,
        .cluster_slots = MR_MAX(assignment->plan.cluster_slots, 1),
        .task_memory = execution->engine->workspace_size,
        .prints_result =
            assignment->destination.is_final && spec->output == NULL && spec->download_to == NULL,
        .next_stage = assignment->attempt.stage,
        .memo = assignment->plan.memo,
        .refutations = assignment->plan.refutations,
        .result = execution->instance.setup.output,
        .plan = &execution->report->plan,
        .split_size = spec->split_size,
        .services = &services,
    };
    *planning = (struct mr_planning){planner, execution, results};
}

static int plan_own_stages(struct mr_planning *planning)
{
    struct mr_planner *planner = &planning->planner;
    const struct mr_instance *instance = &planning->execution->instance;
    if (instance->job->plan(instance->state, planner) != 0)
        return -1;
    if (!planner->plan->has_sequel)
        planner->plan->result =
            mr_packed(planner->task->arena, &mr_layout_schema, &planner->result);
    return planning->is_prepared || planning->execution->assignment->attempt.stage > 0
               ? 0
               : prepare_output(planning, (mr_stored_files){0});
}

int mr_run_plan(struct mr_execution *execution)
{
    const struct mr_plan_order *order = &execution->assignment->plan;
    struct mr_planning *planning = MR_NEW(execution->task.arena, struct mr_planning);
    mr_planning_open(planning, execution, order->results);
    for (size_t feed = 0; feed < execution->assignment->feeds.count; feed++)
        if (read_result(planning, feed) != 0)
            return -1;
    int result =
        execution->instance.job->plan != NULL ? plan_own_stages(planning) : mr_plain_plan(planning);
    if (result == 0 && order->steps.children.count > 1)
        result = mr_steps_try(planning);
    if (result != 0)
        execution->report->plan = (struct mr_step_plan){0};
    return result;
}
