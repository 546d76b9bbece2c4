/* What a cutter starts with, and its form between rounds. */
#include "common/format/table.h"
#include "common/graph/parts.h"
#include "common/storage/schemas.h"
#include "jobs/sql/stages/cutter.h"

enum { PARTITIONS_MIN = 32, PARTITIONS_MAX = 2048, PARTITIONS_OF_MANY_STAGES = 3 };

struct start {
    struct mr_cutter *cutter;
    bool *is_key; /* by id */
    mr_relations scans;
};

static void mark_keys(const struct start *start, mr_column_ids ids)
{
    MR_EACH(id, ids)
        start->is_key[*id] = true;
}

static void mark_keys_of(const struct start *start, const struct mr_relation *relation)
{
    if (relation->kind == MR_AGGREGATE) {
        mark_keys(start, relation->aggregate.keys);
        MR_EACH(call, relation->aggregate.calls)
            if (call->is_distinct)
                mark_keys(start, call->arguments);
    } else if (relation->kind == MR_JOIN) {
        MR_EACH(key, relation->join.keys)
            start->is_key[key->left] = start->is_key[key->right] = true;
    } else if (relation->kind == MR_WINDOW) {
        mark_keys(start, relation->window.partition);
    }
    for (size_t i = 0; i < relation->columns.count; i++) {
        if (!start->is_key[relation->columns.items[i].id])
            continue;
        if (relation->kind == MR_PROJECT && relation->projection.items[i]->kind == MR_COLUMN)
            start->is_key[relation->projection.items[i]->column] = true;
        else if (relation->kind == MR_SHARED)
            start->is_key[relation->shared.origins.items[i]] = true;
        else if (relation->kind == MR_UNION_ALL)
            MR_EACH(input, relation->inputs)
                start->is_key[(*input)->columns.items[i].id] = true;
    }
}

/* Tells each scan which of its columns become keys, since it warns of numbers that merge there. */
static void find_scans(struct start *start, struct mr_relation *relation)
{
    struct mr_arena *arena = start->cutter->plan.arena;
    mark_keys_of(start, relation);
    MR_EACH(input, relation->inputs)
        find_scans(start, *input);
    if (relation->kind != MR_SCAN)
        return;
    MR_EACH(column, relation->columns)
        if (start->is_key[column->id])
            *MR_PUSH(arena, relation->scan.keys) = column->id;
    *MR_PUSH(arena, start->scans) = relation;
}

int mr_split_table(struct mr_planner *planner, const struct mr_table *table, struct mr_stage *stage)
{
    mr_texts notes = {0};
    if (mr_table_assign(planner->task->arena, table, stage, &notes, planner->task->error) != 0)
        return -1;
    MR_EACH(note, notes)
        mr_plan_note(planner, *note);
    return mr_stage_split(planner, stage);
}

int mr_cutter_start(struct mr_cutter *cutter, const struct mr_cutter_setup *setup)
{
    struct mr_plan *plan = &cutter->plan;
    struct mr_planner *planner = cutter->planner;
    struct start start = {cutter, MR_NEW_ARRAY(plan->arena, bool, plan->last_id + 1)};
    for (size_t i = plan->trees.count; i-- > 0;)
        if (plan->trees.items[i] != NULL)
            find_scans(&start, plan->trees.items[i]);
    MR_EACH(scan, start.scans) {
        const struct mr_table *table = (*scan)->scan.table;
        (*scan)->scan.input = cutter->inputs.count;
        struct mr_scan_input *input = MR_PUSH(plan->arena, cutter->inputs);
        *input = (struct mr_scan_input){setup->name_of(setup->context, table), table->bytes};
        if (mr_split_table(planner, table, &input->splits) != 0)
            return -1;
    }
    uint64_t partitions =
        MR_MAX(4 * planner->cluster_slots, setup->input_bytes / planner->task_memory);
    cutter->partitions = plan->strategy->stages == MR_MANY_STAGES
                             ? PARTITIONS_OF_MANY_STAGES
                             : MR_MIN(MR_MAX(partitions, PARTITIONS_MIN), PARTITIONS_MAX);
    cutter->has_fixed_parts = setup->reducers > 0;
    cutter->parts_max = cutter->has_fixed_parts  ? setup->reducers
                        : planner->prints_result ? 1
                                                 : mr_parts_for_input(setup->input_bytes);
    return 0;
}

static void code_file(struct mr_coder *coder, struct mr_stage_file *file)
{
    struct mr_buffer buffer = {0};
    if (!mr_is_unpacking(coder))
        mr_schema_pack("", &mr_stored_file_schema, &file->stored, &buffer);
    struct mr_slice packed = mr_buffer_slice(&buffer);
    mr_code_bytes(coder, &packed);
    struct mr_error ignored;
    if (mr_is_unpacking(coder) &&
        mr_schema_unpack(coder->from.arena, packed, &mr_stored_file_schema, &file->stored,
                         &ignored) != 0)
        coder->from.is_damaged = true;
    mr_buffer_free(&buffer);
    MR_CODE(coder, file->layout);
    MR_CODE(coder, file->can_be_cut);
}

static void code_input(struct mr_coder *coder, struct mr_scan_input *input)
{
    mr_code_text(coder, &input->name);
    MR_CODE(coder, input->bytes);
    MR_CODE_LENGTH(coder, input->splits.files);
    MR_EACH(file, input->splits.files)
        code_file(coder, file);
    mr_code_slices(coder, &input->splits.layouts);
    MR_CODE_LENGTH(coder, input->splits.tasks);
    MR_EACH(task, input->splits.tasks) {
        MR_CODE(coder, task->first_file);
        MR_CODE(coder, task->file_count);
        MR_CODE(coder, task->range.begin);
        MR_CODE(coder, task->range.end);
        MR_CODE(coder, task->range.begins_at_record);
    }
}

static void code_stage(struct mr_coder *coder, struct mr_cut_stage *stage)
{
    MR_CODE(coder, stage->id);
    MR_CODE(coder, stage->tasks);
    MR_CODE(coder, stage->partitions);
    mr_code_text(coder, &stage->label);
    mr_code_texts(coder, &stage->lines);
    MR_CODE(coder, stage->is_complete);
    MR_CODE(coder, stage->is_kept);
    MR_CODE(coder, stage->is_sampled);
    MR_CODE(coder, stage->has_census);
    MR_CODE(coder, stage->rows);
    MR_CODE(coder, stage->bytes);
    MR_CODE(coder, stage->size);
    mr_code_numbers(coder, &stage->partition_sizes);
    mr_code_numbers(coder, &stage->task_sizes);
    MR_CODE(coder, stage->input_bytes);
    MR_CODE(coder, stage->spilled_bytes);
    MR_CODE(coder, stage->elapsed_ms);
    MR_CODE(coder, stage->slowest_ms);
    mr_code_slices(coder, &stage->boundaries);
}

void mr_code_cutter(struct mr_coder *coder, struct mr_cutter *cutter)
{
    mr_code_plan(coder, &cutter->plan);
    MR_CODE(coder, cutter->purpose);
    mr_code_columns(coder, &cutter->result);
    mr_code_writing(coder, &cutter->delivery.writing);
    MR_CODE(coder, cutter->delivery.is_prepared);
    MR_CODE(coder, cutter->delivery.needs_census);
    MR_CODE(coder, cutter->delivery.has_steady_tasks);
    MR_CODE(coder, cutter->has_guessed_types);
    MR_CODE(coder, cutter->partitions);
    MR_CODE(coder, cutter->parts_max);
    MR_CODE(coder, cutter->has_fixed_parts);
    MR_CODE_LENGTH(coder, cutter->inputs);
    MR_EACH(input, cutter->inputs)
        code_input(coder, input);
    MR_CODE_LENGTH(coder, cutter->stages);
    MR_EACH(stage, cutter->stages)
        code_stage(coder, stage);
    MR_CODE(coder, cutter->is_finished);
}
