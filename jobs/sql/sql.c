/* The job `sql`. A plan task binds the query, rewrites it and cuts it into stages (query.c). The
 * tasks of those run their packed pieces of the plan (task/). */
#include "jobs/sql/sql.h"

#include "common/config/spec.h"
#include "jobs/sql/catalog.h"
#include "jobs/sql/task/program.h"

static const char *const joins[] = {"auto", "broadcast", "partitioned", "skewed", NULL};
static const char *const builds[] = {"auto", "left", "right", NULL};
static const char *const stagings[] = {"auto", "many", NULL};
static const char *optimizations[MR_OPTIMIZATION_COUNT] = {
    [MR_PUSHDOWN] = "pushdown",         [MR_FACTORING] = "factoring",
    [MR_JOIN_ORDER] = "join_order",     [MR_PRUNING] = "pruning",
    [MR_GROUP_LIMIT] = "group_limit",   [MR_SPLIT_DISTINCT] = "distinct",
    [MR_SHARED_SCANS] = "shared_scans", [MR_BLOOM_FILTERS] = "bloom",
    [MR_PARTIALS] = "partial",          [MR_REUSE] = "reuse",
    [MR_SKEW_SPLITTING] = "skew",
};

#define STRATEGY(name) #name, MR_SETTING_CHOICE, offsetof(struct mr_sql_job, strategy.name)

static const struct mr_setting parameters[] = {
    {MR_PARAMETER(struct mr_sql_job, query, MR_SETTING_TEXT),
     "one query, after any views that it needs", .required = true},
    {MR_PARAMETER(struct mr_sql_job, tables, MR_SETTING_PATH_MAP),
     "the path or paths of each table"},
    {MR_PARAMETER(struct mr_sql_job, variables, MR_SETTING_MAP), "the value of each $NAME"},
    {MR_PARAMETER(struct mr_sql_job, paths, MR_SETTING_PATH_MAP),
     "where each path that the query spells really is", .is_key_only = true},
    {MR_PARAMETER(struct mr_sql_job, now, MR_SETTING_NUMBER),
     "what now() gives, in microseconds since 1970 (default: the time of submission)"},
    {STRATEGY(join), "how the sides of a join meet, where there is a choice", "auto", joins},
    {STRATEGY(build), "which side of a join goes into the hash table", "auto", builds},
    {STRATEGY(stages), "many: plan even a small query as if it were large", "auto", stagings},
    {MR_PARAMETER(struct mr_sql_job, without, MR_SETTING_LIST), "optimizations to leave out"},
    {0},
};

static int switch_off(struct mr_sql_job *job, const char *name, const struct mr_setup *setup)
{
    for (size_t i = 0; i < MR_OPTIMIZATION_COUNT; i++)
        if (strcmp(optimizations[i], name) == 0) {
            job->strategy.is_off[i] = true;
            return 0;
        }
    return mr_fail(
        setup->error, MR_ERROR_USAGE, "without: unknown optimization %s (known: %s)",
        MR_SHOW(mr_slice_of(name)),
        mr_texts_join(setup->arena, (mr_texts){optimizations, MR_OPTIMIZATION_COUNT}, ", "));
}

static int setup(void *state, struct mr_setup *setup)
{
    struct mr_sql_job *job = state;
    setup->chart.kind = MR_CHART_BY_TYPES;
    job->spec = setup->spec;
    job->format = setup->format;
    /* Which records are bad depends on the columns that a scan reads. */
    job->strategy.is_off[MR_SHARED_SCANS] = setup->spec->max_bad_records > 0;
    MR_EACH(name, job->without)
        if (switch_off(job, *name, setup) != 0)
            return -1;
    if (mr_sql_parse(setup->arena, mr_slice_of(job->query), &job->script, setup->error) != 0)
        return -1;
    MR_EACH(statement, job->script.statements)
        MR_EACH(name, statement->tables)
            *MR_PUSH(setup->arena, setup->step_names) = *name;
    return mr_list_table_paths(setup->arena, job, &setup->paths, setup->error);
}

static int plan(void *state, struct mr_planner *planner)
{
    return mr_plan_query(state, planner);
}

static int run(void *state, struct mr_stage_run *run)
{
    const struct mr_sql_job *job = state;
    if (mr_program_run(run) == 0)
        return 0;
    mr_sql_mark(job->script.text, run->task->error->span, run->task->error);
    return -1;
}

const struct mr_job mr_sql_job = {
    .name = "sql",
    .summary = "the result of a query in SQL",
    .example =
        "mrctl run sql -i orders.csv -p \"query=SELECT user, sum(price) FROM input GROUP BY 1\"",
    .parameters = parameters,
    .question = "query,variables",
    .state_size = sizeof(struct mr_sql_job),
    .setup = setup,
    .plan = plan,
    .run = run,
    .writes_forms = true,
};
