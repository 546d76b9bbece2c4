#include "proto/plan.h"

static const char *const edge_kinds[] = {"partition", "broadcast", "shares", "summaries", NULL};
const char *const mr_stage_output_names[] = {"runs", "parts", NULL};

/* clang-format off */
#define MR_DESCRIBED struct mr_stage_file
MR_SCHEMA(mr_stage_file_schema,
    {MR_FIELD(stored, STRUCT), .schema = &mr_stored_file_schema},
    {MR_FIELD(layout, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_task_spec
static MR_SCHEMA(task_spec_schema,
    {MR_FIELD(first_file, NUMBER)},
    {MR_FIELD(file_count, NUMBER)},
    {MR_FIELD(range, STRUCT), .schema = &mr_range_schema},
    {MR_FIELD(argument, BYTES)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_share
MR_SCHEMA(mr_share_schema,
    {MR_FIELD(first_partition, NUMBER)},
    {MR_FIELD(partition_count, NUMBER)},
    {MR_FIELD(first_producer, NUMBER)},
    {MR_FIELD(producer_count, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_edge
static MR_SCHEMA(edge_schema,
    {MR_FIELD(stage, NUMBER)},
    {MR_FIELD(kind, ENUM), .names = edge_kinds},
    {MR_FIELD(shares, STRUCT), .is_list = true, .schema = &mr_share_schema});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_stage
MR_SCHEMA(mr_stage_schema,
    {MR_FIELD(label, TEXT)},
    {MR_FIELD(program, BYTES)},
    {MR_FIELD(tasks, STRUCT), .is_list = true, .schema = &task_spec_schema},
    {MR_FIELD(files, STRUCT), .is_list = true, .schema = &mr_stage_file_schema},
    {MR_FIELD(layouts, BYTES), .is_list = true},
    {MR_FIELD(edges, STRUCT), .is_list = true, .schema = &edge_schema},
    {MR_FIELD(output, ENUM), .names = mr_stage_output_names},
    {MR_FIELD(partitions, NUMBER)},
    {MR_FIELD(enough_rows, NUMBER)},
    {MR_FIELD(is_kept, BOOL)},
    {MR_FIELD(is_nondeterministic, BOOL)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_step_plan
MR_SCHEMA(mr_step_plan_schema,
    {MR_FIELD(stages, STRUCT), .is_list = true, .schema = &mr_stage_schema},
    {MR_FIELD(released, NUMBER), .is_list = true},
    {MR_FIELD(notes, TEXT), .is_list = true},
    {MR_FIELD(has_sequel, BOOL)},
    {MR_FIELD(awaited, NUMBER), .is_list = true},
    {MR_FIELD(memo, BYTES)},
    {MR_FIELD(result, BYTES)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_volume
static MR_SCHEMA(volume_schema,
    {MR_FIELD(rows, NUMBER)},
    {MR_FIELD(bytes, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_task_result
MR_SCHEMA(mr_task_result_schema,
    {MR_FIELD(output, STRUCT), .schema = &volume_schema},
    {MR_FIELD(input_bytes, NUMBER)},
    {MR_FIELD(spilled_bytes, NUMBER)},
    {MR_FIELD(elapsed_ms, NUMBER)});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_shape
MR_SCHEMA(mr_shape_schema,
    {MR_FIELD(reducers, NUMBER)},
    {MR_FIELD(models, STRUCT), .is_list = true, .schema = &mr_layout_schema},
    {MR_FIELD(tables, BYTES), .is_list = true},
    {MR_FIELD(is_survey, BOOL)},
    {MR_FIELD(boundaries, BYTES), .is_list = true});
#undef MR_DESCRIBED

#define MR_DESCRIBED struct mr_input_layout
MR_SCHEMA(mr_input_layout_schema,
    {MR_FIELD(input, NUMBER)},
    {MR_FIELD(layout, STRUCT), .schema = &mr_layout_schema});
#undef MR_DESCRIBED
/* clang-format on */

struct graph {
    const struct mr_step_plan *plan;
    const struct mr_stage *const *earlier;
    size_t earlier_count;
};

/* The stage of this id, if it comes before `limit` and leaves runs. */
static const struct mr_stage *find_producer(const struct graph *graph, uint64_t id, uint64_t limit)
{
    if (id >= limit)
        return NULL;
    const struct mr_stage *stage = id < graph->earlier_count
                                       ? graph->earlier[id]
                                       : &graph->plan->stages.items[id - graph->earlier_count];
    return stage->output == MR_OUTPUT_RUNS ? stage : NULL;
}

static bool is_within(uint64_t first, uint64_t count, uint64_t limit)
{
    return count == 0 || (first < limit && count <= limit - first);
}

static bool fits_producer(const struct mr_edge *edge, size_t tasks, const struct mr_stage *producer)
{
    MR_EACH(share, edge->shares)
        if (!is_within(share->first_partition, share->partition_count, producer->partitions))
            return false;
    if (edge->kind == MR_EDGE_PARTITION)
        return tasks <= producer->partitions;
    return edge->kind != MR_EDGE_SHARES || edge->shares.count == tasks;
}

static bool has_sound_files(const struct mr_stage *stage)
{
    MR_EACH(file, stage->files)
        if (file->layout >= stage->layouts.count)
            return false;
    MR_EACH(task, stage->tasks)
        if (!is_within(task->first_file, task->file_count, stage->files.count))
            return false;
    return true;
}

/* What is wrong with it, or NULL. */
static const char *find_fault(const struct graph *graph, const struct mr_stage *stage, uint64_t id)
{
    if (stage->tasks.count > MR_STAGE_TASKS_MAX || stage->partitions > MR_PARTITIONS_MAX)
        return "has more tasks or partitions than the limit";
    if (!has_sound_files(stage))
        return "names a file or layout that it lacks";
    MR_EACH(edge, stage->edges) {
        const struct mr_stage *producer = find_producer(graph, edge->stage, id);
        if (producer == NULL)
            return "reads what is no earlier stage with runs";
        if (!fits_producer(edge, stage->tasks.count, producer))
            return "reads a partition that there is not";
    }
    return NULL;
}

int mr_step_plan_check(const struct mr_step_plan *plan, const struct mr_stage *const *earlier,
                       size_t earlier_count, struct mr_error *error)
{
    struct graph graph = {plan, earlier, earlier_count};
    size_t id = earlier_count;
    if (earlier_count + plan->stages.count > MR_STAGES_MAX)
        return mr_fail(error, MR_ERROR_USAGE, "the plan has more stages than the limit of %d",
                       MR_STAGES_MAX);
    MR_EACH(stage, plan->stages) {
        const char *fault = find_fault(&graph, stage, id++);
        if (fault != NULL)
            return mr_fail(error, MR_ERROR_SYSTEM, "the plan is not sound: stage %zu %s", id,
                           fault);
    }
    bool are_known = true;
    MR_EACH(awaited, plan->awaited)
        are_known &= find_producer(&graph, *awaited, id) != NULL;
    MR_EACH(released, plan->released)
        are_known &= *released < id;
    return are_known
               ? 0
               : mr_fail(error, MR_ERROR_SYSTEM,
                         "the plan is not sound: it awaits or releases a stage that it cannot");
}
