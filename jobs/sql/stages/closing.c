/* From a fragment to the stage that the master schedules. */
#include "jobs/sql/rewrite/estimate.h"
#include "jobs/sql/stages/explain.h"
#include "jobs/sql/stages/fragment.h"

struct closing {
    struct mr_cutter *cutter;
    struct mr_stage stage;
    size_t task_count;
    mr_numbers first_files; /* by source: where a scan's files begin among the stage's */
};

static void add_files(struct closing *closing, const struct mr_relation *scan)
{
    struct mr_arena *arena = closing->cutter->plan.arena;
    struct mr_stage *stage = &closing->stage;
    struct mr_stage *splits = &closing->cutter->inputs.items[scan->scan.input].splits;
    MR_EACH(file, splits->files) {
        struct mr_stage_file *added = MR_PUSH(arena, stage->files);
        *added = *file;
        added->layout += stage->layouts.count;
    }
    MR_EACH(layout, splits->layouts)
        *MR_PUSH(arena, stage->layouts) = *layout;
    *splits = (struct mr_stage){0}; /* later rounds need not carry them */
}

static uint32_t add_edge(struct closing *closing, size_t from, enum mr_edge_kind kind)
{
    struct mr_arena *arena = closing->cutter->plan.arena;
    struct mr_edge *edge = MR_PUSH(arena, closing->stage.edges);
    *edge = (struct mr_edge){closing->cutter->stages.items[from].id, kind};
    if (kind == MR_EDGE_SHARES) {
        edge->shares.items = mr_list_allocate(arena, closing->task_count, sizeof(struct mr_share));
        edge->shares.count = closing->task_count;
    }
    return (uint32_t)closing->stage.edges.count - 1;
}

static void connect(void *context, struct mr_relation *relation)
{
    struct closing *closing = context;
    if (relation->inputs.count == 0) {
        relation->source = (uint32_t)closing->first_files.count;
        *MR_PUSH(closing->cutter->plan.arena, closing->first_files) = closing->stage.files.count;
    }
    if (relation->kind == MR_SCAN)
        add_files(closing, relation);
    else if (relation->kind == MR_BLOOM_FILTER)
        relation->edge = add_edge(closing, relation->bloom.stage, MR_EDGE_SUMMARIES);
    else if (relation->kind == MR_EXCHANGE)
        relation->edge =
            add_edge(closing, relation->exchange.stage,
                     relation->exchange.is_broadcast ? MR_EDGE_BROADCAST : MR_EDGE_SHARES);
}

/* A task that has several scans reads each whole, and their files lie side by side. */
static struct mr_task_spec files_of_task(const struct closing *closing, mr_readings readings)
{
    struct mr_task_spec task = {0};
    MR_EACH(reading, readings) {
        if (reading->split == NULL)
            continue;
        struct mr_task_spec split = *reading->split;
        split.first_file += closing->first_files.items[reading->leaf->source];
        if (task.file_count > 0) {
            uint64_t end =
                MR_MAX(task.first_file + task.file_count, split.first_file + split.file_count);
            split.first_file = MR_MIN(task.first_file, split.first_file);
            split.file_count = end - split.first_file;
            split.range = (struct mr_range){.begins_at_record = true};
        }
        task = split;
    }
    return task;
}

static void add_task(struct closing *closing, mr_readings readings)
{
    struct mr_arena *arena = closing->cutter->plan.arena;
    struct mr_task_spec task = files_of_task(closing, readings);
    mr_source_uses uses = {0};
    MR_EACH(reading, readings) {
        const struct mr_relation *leaf = reading->leaf;
        struct mr_source_use *use = MR_PUSH(arena, uses);
        use->source = leaf->source;
        if (leaf->kind == MR_EXCHANGE)
            closing->stage.edges.items[leaf->edge].shares.items[closing->stage.tasks.count] =
                reading->share;
        if (reading->split != NULL) {
            use->first_file = closing->first_files.items[leaf->source] +
                              reading->split->first_file - task.first_file;
            use->file_count = reading->split->file_count;
        }
    }
    struct mr_buffer packed = {0};
    mr_code_source_uses(&(struct mr_coder){&packed}, &uses);
    task.argument.size = packed.size;
    task.argument.data = mr_buffer_finish(&packed, arena);
    *MR_PUSH(arena, closing->stage.tasks) = task;
}

static uint64_t partitions_of(const struct mr_cutter *cutter, const struct mr_output *output)
{
    if (output->kind != MR_TO_EXCHANGE)
        return 0;
    return output->exchange == MR_HASHED ? cutter->partitions : output->boundaries.count + 1;
}

size_t mr_close_fragment(struct mr_cutter *cutter, struct mr_fragment *fragment,
                         struct mr_output output)
{
    struct mr_arena *arena = cutter->plan.arena;
    struct mr_relation *relation = fragment->relation;
    struct closing closing = {cutter, .task_count = fragment->tasks.count};
    struct mr_stage *stage = &closing.stage;
    mr_relation_walk(relation, connect, &closing);
    MR_EACH(readings, fragment->tasks)
        add_task(&closing, *readings);

    if (relation->kind == MR_LIMIT && !fragment->is_whole)
        stage->enough_rows = relation->limit.count;
    struct mr_program program = {relation, output, cutter->has_guessed_types,
                                 stage->enough_rows > 0 && cutter->planner->refutations == 0};
    struct mr_buffer *packed = mr_buffer_new(arena);
    mr_code_program(&(struct mr_coder){packed}, &program);
    stage->program = mr_buffer_slice(packed);
    stage->label = mr_label_of_program(cutter, &program);
    stage->output = output.kind == MR_TO_RESULT ? MR_OUTPUT_PARTS : MR_OUTPUT_RUNS;
    stage->partitions = partitions_of(cutter, &output);

    struct mr_cut_stage record = {cutter->planner->next_stage + cutter->added.count,
                                  stage->tasks.count,
                                  stage->partitions,
                                  stage->label,
                                  .is_sampled = output.sample_size > 0,
                                  .has_census = output.takes_census,
                                  .estimated_rows = relation->rows,
                                  .estimated_bytes = mr_estimated_bytes(&cutter->plan, relation)};
    if (cutter->purpose != MR_TO_RUN)
        record.lines = mr_lines_of_program(cutter, &program);
    *MR_PUSH(arena, cutter->added) = *stage;
    *MR_PUSH(arena, cutter->stages) = record;
    return cutter->stages.count - 1;
}

void mr_cut(struct mr_cutter *cutter, struct mr_relation *relation, struct mr_fragment *fragment,
            struct mr_output output)
{
    struct mr_relation exchange = {MR_EXCHANGE, .columns = fragment->relation->columns,
                                   .rows = fragment->relation->rows};
    exchange.exchange.stage = mr_close_fragment(cutter, fragment, output);
    exchange.exchange.kind = output.exchange;
    exchange.exchange.keys = output.keys;
    for (size_t place = 0; place < exchange.columns.count; place++)
        *MR_PUSH(cutter->plan.arena, exchange.exchange.places) = place;
    *relation = exchange;
}
