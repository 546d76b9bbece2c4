/* The plan tasks of a query. The first binds it, perhaps after surveys, and rewrites it. Each then
 * cuts off the stages that it can decide, and leaves the rest of the plan to the next as its memo.
 */
#include "common/config/spec.h"
#include "common/format/result.h"
#include "jobs/sql/catalog.h"
#include "jobs/sql/rewrite/rewrite.h"
#include "jobs/sql/stages/explain.h"
#include "jobs/sql/stages/result.h"

#define PAIRS_WORTH_A_WARNING 1e9

enum { RELATIONS_WITHOUT_REHEARSAL = MR_QUERY_STAGES_MAX / 4 }; /* none takes more stages than 4 */

struct query {
    const struct mr_sql_job *job;
    struct mr_planner *planner;
    struct mr_arena *arena;
    struct mr_error *error;

    bool is_bound; /* so the memo holds the cutter, and not the tables */
    struct mr_query_tables tables;
    struct mr_cutter cutter;
};

static struct mr_cutter new_cutter(const struct query *query)
{
    return (struct mr_cutter){{query->arena, &query->job->strategy}, .planner = query->planner};
}

static void code_query(struct mr_coder *coder, struct query *query)
{
    MR_CODE(coder, query->is_bound);
    if (query->is_bound)
        mr_code_cutter(coder, &query->cutter);
    else
        mr_code_query_tables(coder, &query->tables);
}

static struct mr_slice pack(struct query *query)
{
    struct mr_buffer *memo = mr_buffer_new(query->arena);
    code_query(&(struct mr_coder){memo}, query);
    return mr_buffer_slice(memo);
}

static int unpack(struct query *query, struct mr_slice memo)
{
    struct mr_coder coder = {.from = {query->arena, memo}};
    code_query(&coder, query);
    return mr_coder_check(&coder, query->error);
}

/* Puts a table of texts, given row by row, in the place of the query. */
static int answer_with(struct query *query, mr_texts names, mr_texts cells)
{
    struct mr_arena *arena = query->arena;
    struct mr_cutter *cutter = &query->cutter;
    *cutter = new_cutter(query);
    struct mr_relation *values = mr_relation_new(arena, MR_VALUES, NULL, NULL);
    MR_EACH(name, names) {
        *MR_PUSH(arena, cutter->result) = (struct mr_column){*name, MR_TYPE(TEXT)};
        *MR_PUSH(arena, values->columns) =
            (struct mr_typed_column){++cutter->plan.last_id, MR_TYPE(TEXT)};
    }
    MR_EACH(cell, cells)
        *MR_PUSH(arena, values->values.cells) = mr_text_constant(arena, mr_slice_of(*cell));
    values->values.rows = cells.count / names.count;
    return mr_plan_open(&cutter->plan, values, query->error);
}

static int describe(struct query *query)
{
    mr_texts cells = {0};
    MR_EACH(column, query->cutter.result) {
        *MR_PUSH(query->arena, cells) = column->name;
        *MR_PUSH(query->arena, cells) = mr_type_name(query->arena, column->type);
    }
    return answer_with(query, (mr_texts){(const char *[]){"column_name", "column_type"}, 2}, cells);
}

static int explain(struct query *query)
{
    return answer_with(query, (mr_texts){(const char *[]){"plan"}, 1},
                       mr_lines_of_stages(&query->cutter));
}

static void warn_of_cross_join(void *context, struct mr_relation *join)
{
    const struct query *query = context;
    if (join->kind != MR_JOIN || join->join.keys.count > 0)
        return;
    double pairs = join->inputs.items[0]->rows * join->inputs.items[1]->rows;
    if (pairs < PAIRS_WORTH_A_WARNING)
        return;
    bool has_condition = join->join.conditions.count > 0;
    if (has_condition || mr_join_gives_right(join->join.kind))
        mr_plan_note(query->planner,
                     mr_arena_format(query->arena,
                                     "warning: a join has no %s about %.0f billion %s",
                                     has_condition ? "equality between its sides, so it will test"
                                                   : "condition, so it will make",
                                     pairs / 1e9, has_condition ? "pairs of rows" : "rows"));
}

static void count_relation(void *count, struct mr_relation *relation)
{
    *(size_t *)count += relation->kind != MR_PROJECT && relation->kind != MR_FILTER;
}

/* Refuses a query of too many stages before any of them runs. */
static int check_stage_count(struct query *query)
{
    size_t relations = 0;
    mr_plan_walk(&query->cutter.plan, count_relation, &relations);
    if (relations <= RELATIONS_WITHOUT_REHEARSAL)
        return 0;
    struct query copy = *query;
    copy.cutter = new_cutter(query);
    return unpack(&copy, pack(query)) != 0 ? -1 : mr_cutter_rehearse(&copy.cutter);
}

static const char *name_of_table(void *context, const struct mr_table *table)
{
    const struct mr_query_tables *tables = context;
    MR_EACH(entry, tables->tables)
        if (&(*entry)->source == table->source)
            return (*entry)->name;
    return "a table";
}

static int prepare(struct query *query, const struct mr_bound_query *bound)
{
    struct mr_cutter *cutter = &query->cutter;
    struct mr_cutter_setup setup = {0, query->job->spec->reducers, name_of_table, &query->tables};
    MR_EACH(entry, query->tables.tables)
        setup.input_bytes += (*entry)->table->bytes;
    cutter->plan.last_id = bound->last_id;
    cutter->has_guessed_types = mr_has_guessed_types(&query->tables);
    if (mr_plan_open(&cutter->plan, bound->plan, query->error) != 0 ||
        mr_rewrite(&cutter->plan, query->error) != 0 || mr_cutter_start(cutter, &setup) != 0)
        return -1;
    mr_plan_walk(&cutter->plan, warn_of_cross_join, query);
    return check_stage_count(query);
}

static mr_columns columns_of(struct mr_arena *arena, const struct mr_bound_query *bound)
{
    mr_columns columns = {0};
    for (size_t i = 0; i < bound->names.count; i++)
        *MR_PUSH(arena, columns) =
            (struct mr_column){bound->names.items[i], bound->plan->columns.items[i].type};
    return columns;
}

/* Fails only for what the true types of the tables cannot mend. */
static int try_to_bind(struct query *query)
{
    struct mr_bound_query bound = {0};
    mr_numbers surveys = {0};
    int result = mr_bind_to_tables(&query->tables, &bound, &surveys);
    if (result != 0 || bound.kind != MR_QUERY_STATEMENT)
        return result < 0 && !bound.has_type_error ? -1 : 0;
    query->cutter.result = columns_of(query->arena, &bound);
    query->planner->result = mr_tsv_layout(query->arena, query->cutter.result);
    return mr_choose_folders(&query->cutter, query->job->spec->partition_by);
}

static int start(struct query *query, const struct mr_bound_query *bound)
{
    struct mr_cutter *cutter = &query->cutter;
    query->is_bound = true;
    MR_EACH(entry, query->tables.tables)
        MR_EACH(note, (*entry)->table->notes)
            mr_plan_note(query->planner, *note);
    MR_EACH(warning, bound->warnings)
        mr_plan_note(query->planner, mr_arena_format(query->arena, "warning: %s", *warning));
    cutter->result = columns_of(query->arena, bound);
    if (bound->kind == MR_DESCRIBE_STATEMENT)
        return describe(query);
    if (prepare(query, bound) != 0)
        return -1;
    if (bound->kind == MR_QUERY_STATEMENT)
        return 0;
    mr_tell_names_apart(&cutter->plan);
    cutter->purpose = bound->kind == MR_EXPLAIN_STATEMENT ? MR_TO_EXPLAIN : MR_TO_ANALYZE;
    if (cutter->purpose == MR_TO_ANALYZE)
        return 0;
    return mr_cutter_rehearse(cutter) != 0 ? -1 : explain(query);
}

/* Brings the cutter to where it can do a round, unless it returns MR_AWAITS_SURVEYS. */
static int resume(struct query *query, mr_numbers *awaited)
{
    if (query->planner->memo.size > 0 && unpack(query, query->planner->memo) != 0)
        return -1;
    if (!query->is_bound) {
        struct mr_bound_query bound;
        int result = mr_bind_to_tables(&query->tables, &bound, awaited);
        return result != 0 ? result : start(query, &bound);
    }
    if (mr_cutter_learn(&query->cutter) != 0)
        return -1;
    return query->cutter.is_finished ? explain(query) : 0;
}

int mr_plan_query(const struct mr_sql_job *job, struct mr_planner *planner)
{
    struct query query = {job, planner, planner->task->arena, planner->task->error,
                          .tables = {job, planner}};
    query.cutter = new_cutter(&query);
    if (planner->is_trial)
        return try_to_bind(&query);
    mr_numbers awaited = {0};
    int result = resume(&query, &awaited);
    if (result < 0 || (result == 0 && (mr_prepare_result(&query.cutter, job) != 0 ||
                                       mr_cutter_round(&query.cutter) != 0)))
        return -1;
    if (result == 0) {
        awaited = mr_cutter_submit(&query.cutter);
        planner->result = mr_layout_of_result(&query.cutter);
    }
    if (awaited.count > 0)
        mr_plan_again(planner, awaited, pack(&query));
    return 0;
}
