#include "jobs/sql/stages/result.h"

#include "common/config/spec.h"
#include "common/expression/build.h"
#include "common/format/parquet/measure.h"
#include "common/format/result.h"
#include "common/graph/splits.h"
#include "common/text/spelling.h"
#include "jobs/sql/task/census.h"

/* Files with headers or footers cannot be joined, so their splits are cut as if for so many slots.
 */
enum { STEADY_SLOTS = 8 };

struct mr_layout mr_layout_of_result(const struct mr_cutter *cutter)
{
    const struct mr_writing *writing = &cutter->delivery.writing;
    struct mr_layout layout = mr_tsv_layout(cutter->plan.arena, cutter->result);
    layout.form = writing->form;
    layout.separator = writing->form == MR_AS_CSV ? "," : layout.separator;
    layout.partitioned_by = writing->partitioned_by;
    return layout;
}

static bool is_folder(const struct mr_cutter *cutter, const char *name)
{
    struct mr_layout layout = {.partitioned_by = cutter->delivery.writing.partitioned_by};
    return mr_is_partitioned_by(&layout, name);
}

static struct mr_output output_of(const struct mr_cutter *cutter, enum mr_output_kind kind)
{
    struct mr_output output = {kind, .writing = cutter->delivery.writing};
    MR_EACH(column, cutter->result)
        if (!is_folder(cutter, column->name))
            *MR_PUSH(cutter->plan.arena, output.columns) = *column;
    return output;
}

/* ---- Folders ---- */

static int refuse_folder(const struct mr_cutter *cutter, mr_texts known, const char *name)
{
    struct mr_error *error = cutter->planner->task->error;
    mr_error_set(error, MR_ERROR_USAGE, "--partition-by: the result has no column %s",
                 MR_SHOW(mr_slice_of(name)));
    if (!mr_suggest_name(error, known, name))
        mr_error_append(error, "; it has %.500s", mr_texts_join(cutter->plan.arena, known, ", "));
    return -1;
}

int mr_choose_folders(struct mr_cutter *cutter, mr_texts names)
{
    if (names.count == 0)
        return 0;
    struct mr_arena *arena = cutter->plan.arena;
    struct mr_error *error = cutter->planner->task->error;
    struct mr_name_index places;
    struct mr_layout layout = mr_tsv_layout(arena, cutter->result);
    mr_texts known = mr_column_names(arena, &layout, &places);
    cutter->result = mr_with_distinct_names(arena, cutter->result);
    MR_EACH(name, names) {
        size_t place = mr_name_find(&places, mr_slice_of(*name));
        if (place == MR_NO_NAME)
            return refuse_folder(cutter, known, *name);
        if (is_folder(cutter, known.items[place]))
            return mr_fail(error, MR_ERROR_USAGE, "--partition-by names %s twice", *name);
        *MR_PUSH(arena, cutter->delivery.writing.partitioned_by) = known.items[place];
    }
    if (names.count == known.count)
        return mr_fail(error, MR_ERROR_USAGE,
                       "--partition-by names all columns, which leaves none for the files");
    return 0;
}

static void add_projected(struct mr_plan *plan, struct mr_relation *project,
                          const struct mr_expression *value)
{
    *MR_PUSH(plan->arena, project->columns) =
        (struct mr_typed_column){++plan->last_id, value->type};
    *MR_PUSH(plan->arena, project->projection) = value;
}

/* Rows go to a folder by their values' text, since two quotients may print alike. */
static int move_folders_last(struct mr_cutter *cutter)
{
    struct mr_plan *plan = &cutter->plan;
    struct mr_relation *root = mr_plan_root(plan);
    struct mr_relation *project = mr_relation_new(plan->arena, MR_PROJECT, root, NULL);
    struct mr_expression_builder builder = {plan->arena, cutter->planner->task->error};
    mr_expressions values = mr_expressions_of_columns(plan->arena, root->columns);
    for (size_t i = 0; i < values.count; i++)
        if (!is_folder(cutter, cutter->result.items[i].name))
            add_projected(plan, project, values.items[i]);
    MR_EACH(name, cutter->delivery.writing.partitioned_by) {
        size_t place = 0;
        while (strcmp(cutter->result.items[place].name, *name) != 0)
            place++;
        const struct mr_expression *text =
            mr_build_cast(&builder, MR_CAST, values.items[place],
                          (struct mr_cast_target){MR_TYPE(TEXT)}, (struct mr_span){0});
        if (text == NULL)
            return -1;
        add_projected(plan, project, text);
    }
    plan->trees.items[plan->trees.count - 1] = project;
    return 0;
}

/* ---- Parts that are the same on any cluster ---- */

static bool has_a_part_for_each_split(const struct mr_relation *relation)
{
    if (relation->kind == MR_SCAN || relation->kind == MR_SHARED)
        return true;
    if (relation->kind != MR_FILTER && relation->kind != MR_PROJECT &&
        relation->kind != MR_UNNEST && relation->kind != MR_UNION_ALL)
        return false;
    MR_EACH(input, relation->inputs)
        if (has_a_part_for_each_split(*input))
            return true;
    return false;
}

static int split_steadily(struct mr_cutter *cutter, const struct mr_sql_job *job)
{
    struct mr_split_request request = {.size = job->spec->split_size, .slots = STEADY_SLOTS};
    if (job->keeps_parts)
        request = (struct mr_split_request){.size = INT64_MAX, .wishes.keeps_files_apart = true};
    cutter->delivery.has_steady_tasks = true;
    MR_EACH(input, cutter->inputs) {
        input->splits =
            (struct mr_stage){.files = input->splits.files, .layouts = input->splits.layouts};
        if (mr_split_files(cutter->plan.arena, &input->splits, &request,
                           cutter->planner->task->error) != 0)
            return -1;
    }
    return 0;
}

/* ---- Parquet ---- */

/* Under --time-zone an instant is held as that zone's clock, and is written as such. */
static struct mr_type without_zones(struct mr_arena *arena, struct mr_type type)
{
    struct mr_column *members = MR_NEW_ARRAY(arena, struct mr_column, type.member_count);
    for (size_t i = 0; i < type.member_count; i++)
        members[i] =
            (struct mr_column){type.members[i].name, without_zones(arena, type.members[i].type)};
    type.members = members;
    type.has_zone = false;
    return type;
}

static int prepare_parquet(struct mr_cutter *cutter, const struct mr_sql_job *job)
{
    struct mr_arena *arena = cutter->plan.arena;
    struct mr_delivery *delivery = &cutter->delivery;
    if (job->format->time_zone != NULL)
        MR_EACH(column, cutter->result)
            column->type = without_zones(arena, column->type);
    if (delivery->needs_census || !mr_measurer_is_needed(mr_measurer_new(arena, cutter->result)))
        return 0;
    int has_guessed =
        cutter->planner->refutations > 0
            ? 0
            : mr_guess_measure(arena, mr_plan_root(&cutter->plan), cutter->result,
                               &delivery->writing.measure, cutter->planner->task->error);
    delivery->needs_census = has_guessed == 0;
    return MR_MIN(has_guessed, 0);
}

int mr_prepare_result(struct mr_cutter *cutter, const struct mr_sql_job *job)
{
    struct mr_delivery *delivery = &cutter->delivery;
    enum mr_output_form form = job->spec->to == MR_AS_TSV ? MR_AS_WRITTEN : job->spec->to;
    if (delivery->is_prepared || cutter->purpose != MR_TO_RUN)
        return 0;
    bool has_folders = job->spec->partition_by.count > 0;
    *delivery = (struct mr_delivery){{form}, .is_prepared = true, .needs_census = has_folders};
    if (has_folders &&
        (mr_choose_folders(cutter, job->spec->partition_by) != 0 || move_folders_last(cutter) != 0))
        return -1;
    if (!has_folders && (form != MR_AS_WRITTEN || job->keeps_parts) &&
        has_a_part_for_each_split(mr_plan_root(&cutter->plan)) && split_steadily(cutter, job) != 0)
        return -1;
    return form == MR_AS_PARQUET ? prepare_parquet(cutter, job) : 0;
}

/* ---- Stages ---- */

/* All rows of a folder reach one task, in the order of their producers. */
static void cut_for_census(struct mr_cutter *cutter, struct mr_fragment *fragment)
{
    struct mr_output output = output_of(cutter, MR_TO_EXCHANGE);
    mr_typed_columns columns = fragment->relation->columns;
    for (size_t i = output.columns.count; i < columns.count; i++)
        *MR_PUSH(cutter->plan.arena, output.keys) = columns.items[i].id;
    output.exchange = output.keys.count > 0 ? MR_HASHED : MR_IN_TURN;
    output.takes_census = true;
    mr_cut(cutter, mr_plan_root(&cutter->plan), fragment, output);
    cutter->delivery.needs_census = false;
    cutter->delivery.has_steady_tasks = true;
}

bool mr_close_result(struct mr_cutter *cutter, struct mr_fragment *fragment)
{
    if (cutter->delivery.needs_census) {
        cut_for_census(cutter, fragment);
        return false;
    }
    const struct mr_relation *root = mr_plan_root(&cutter->plan);
    if (cutter->delivery.writing.partitioned_by.count > 0 && mr_stage_of(cutter, root)->rows == 0)
        fragment = mr_fragment_of_exchange(cutter, root, 0);
    /* EXPLAIN ANALYZE makes the rows, and nobody reads them. */
    mr_close_fragment(
        cutter, fragment,
        output_of(cutter, cutter->purpose == MR_TO_ANALYZE ? MR_TO_EXCHANGE : MR_TO_RESULT));
    return true;
}

int mr_learn_census(struct mr_cutter *cutter, size_t result)
{
    struct mr_output output = output_of(cutter, MR_TO_EXCHANGE);
    struct mr_census *census = mr_census_new(cutter->plan.arena, &output);
    struct mr_blocks *summaries;
    struct mr_slice summary;
    int found = 0;
    if (mr_plan_open_summaries(cutter->planner, result, &summaries) != 0)
        return -1;
    while ((found = mr_blocks_next(summaries, &summary)) > 0)
        if (mr_census_merge(census, summary, cutter->planner->task->error) != 0)
            return -1;
    cutter->delivery.writing.measure = mr_census_measure(census);
    return found;
}
