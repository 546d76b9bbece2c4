/* The job `convert`: a query for all of its input, for the sake of the form that it is written in.
 * mrctl appends it to a job that cannot write that form itself.
 *
 * From one delimited form to another, a result's cells stay as they are spelt (3.50, $5), and the
 * new manifest says of them what the former did. */
#include "common/config/spec.h"
#include "common/format/result.h"
#include "common/format/text/quoting.h"
#include "common/format/writer.h"
#include "jobs/sql/sql.h"

static int setup(void *state, struct mr_setup *setup)
{
    ((struct mr_sql_job *)state)->query = "FROM input";
    if (setup->spec->input.count == 0)
        return mr_fail(setup->error, MR_ERROR_USAGE, "convert has no input; name one with -i");
    if (mr_sql_job.setup(state, setup) != 0)
        return -1;
    if (setup->spec->input.count == 1 && setup->spec->input.items[0][0] == '@')
        setup->chart.kind = MR_CHART_AS_INPUT;
    return 0;
}

/* 1 if the input is one result, to be read as its manifest says. */
static int find_result(const struct mr_sql_job *job, struct mr_planner *planner,
                       struct mr_manifest *manifest)
{
    const char *path = job->spec->input.items[0];
    const char *step = path[0] == '@' ? mr_plan_step_result(planner, path + 1) : NULL;
    if (job->spec->input.count > 1 || job->spec->format != NULL || job->spec->hosts.count > 0)
        return 0;
    return mr_manifest_load(planner->task->arena, step != NULL ? step : path, manifest,
                            planner->task->error);
}

static void put_name(struct mr_buffer *query, const char *before, const char *name)
{
    mr_buffer_append_text(query, before);
    mr_append_in_quotes(query, mr_slice_of(name));
}

/* A `*` would put the columns of its folders last, add those of folders above it, and rename twins.
 */
static int select_own_columns(struct mr_sql_job *job, struct mr_task *task,
                              const struct mr_layout *result)
{
    struct mr_buffer query = {0};
    mr_texts names = mr_column_names(task->arena, result, NULL);
    for (size_t i = 0; i < names.count; i++) {
        put_name(&query, i == 0 ? "SELECT " : ", ", names.items[i]);
        if (result->names.count > 0 && result->names.items[i][0] != '\0')
            put_name(&query, " AS ", result->names.items[i]);
    }
    mr_buffer_append_text(&query, " FROM input");
    return mr_sql_parse(task->arena, mr_slice_of(mr_buffer_finish(&query, task->arena)),
                        &job->script, task->error);
}

static int plan(void *state, struct mr_planner *planner)
{
    struct mr_sql_job *job = state;
    struct mr_manifest manifest;
    int is_result = find_result(job, planner, &manifest);
    if (is_result <= 0)
        return is_result < 0 ? -1 : mr_plan_query(job, planner);
    const struct mr_layout *former = &manifest.layout;
    if (former->width == 0)
        return mr_fail(planner->task->error, MR_ERROR_USAGE, MR_HAS_NO_COLUMNS);
    bool copies_cells = mr_has_delimited_parts(former) && !mr_form_has_types(job->spec->to);
    job->keeps_parts = former->partitioned_by.count == 0;
    job->keeps_unordered_dates = true;
    if (copies_cells)
        job->types = mr_columns_as_spelt(planner->task->arena, former);
    if (select_own_columns(job, planner->task, former) != 0 || mr_plan_query(job, planner) != 0)
        return -1;
    if (copies_cells && planner->result.width == former->width) {
        planner->result.types = former->types;
        planner->result.marks = former->marks;
        planner->result.date_order = former->date_order;
    }
    return 0;
}

static int run(void *state, struct mr_stage_run *run)
{
    return mr_sql_job.run(state, run);
}

const struct mr_job mr_convert_job = {
    .name = "convert",
    .summary = "a table as it is, in the form that --to names",
    .example = "mrctl run convert -i orders.csv --to parquet -o orders",
    .parameters = (const struct mr_setting[]){{0}},
    .state_size = sizeof(struct mr_sql_job),
    .setup = setup,
    .plan = plan,
    .run = run,
    .writes_forms = true,
};
