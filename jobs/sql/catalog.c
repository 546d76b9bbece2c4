#include "jobs/sql/catalog.h"

#include <stdlib.h>

#include "common/config/spec.h"
#include "common/format/finding.h"
#include "jobs/sql/stages/cutter.h"

#define INPUT_TABLE "input" /* the name of what --input gives */

/* ---- From names to paths ---- */

static void add_paths(struct mr_arena *arena, const struct mr_node *node, mr_texts *paths)
{
    if (node->kind == MR_NODE_TEXT)
        *MR_PUSH(arena, *paths) = node->text;
    MR_EACH(child, node->children)
        add_paths(arena, child, paths);
}

static int compare_to_key(const void *text, const void *node)
{
    return strcmp(text, ((const struct mr_node *)node)->key);
}

static void add_spelled_path(struct mr_arena *arena, const struct mr_sql_job *job, const char *path,
                             mr_texts *paths)
{
    const struct mr_node *real =
        job->paths != NULL && job->paths->children.count > 0
            ? bsearch(path, job->paths->children.items, job->paths->children.count, sizeof *real,
                      compare_to_key)
            : NULL;
    if (real != NULL)
        add_paths(arena, real, paths);
    else
        *MR_PUSH(arena, *paths) = path;
}

int mr_list_table_paths(struct mr_arena *arena, const struct mr_sql_job *job, mr_texts *paths,
                        struct mr_error *error)
{
    MR_EACH(path, job->spec->input)
        *MR_PUSH(arena, *paths) = *path;
    if (job->tables != NULL) {
        MR_EACH(table, job->tables->children)
            if (table->kind == MR_NODE_MAP ||
                (table->kind == MR_NODE_LIST && table->children.count == 0))
                return mr_node_fail(table, error, "the table %s needs a path, or a list of paths",
                                    MR_SHOW(mr_slice_of(table->key)));
        add_paths(arena, job->tables, paths);
    }
    MR_EACH(statement, job->script.statements)
        MR_EACH(path, statement->paths) {
            const char *spelt = mr_sql_path_text(path, job->variables);
            if (spelt != NULL)
                add_spelled_path(arena, job, spelt, paths);
        }
    return 0;
}

static mr_texts table_names(const struct mr_query_tables *tables)
{
    struct mr_arena *arena = tables->planner->task->arena;
    const struct mr_sql_job *job = tables->job;
    mr_texts names = {0};
    if (job->tables != NULL)
        MR_EACH(table, job->tables->children)
            *MR_PUSH(arena, names) = table->key;
    if (job->spec->input.count > 0)
        *MR_PUSH(arena, names) = INPUT_TABLE;
    MR_EACH(statement, job->script.statements)
        MR_EACH(name, statement->tables)
            if (mr_plan_step_result(tables->planner, *name) != NULL)
                *MR_PUSH(arena, names) = *name;
    return names;
}

static mr_texts paths_of(const struct mr_query_tables *tables,
                         const struct mr_table_request *request)
{
    struct mr_arena *arena = tables->planner->task->arena;
    const struct mr_sql_job *job = tables->job;
    mr_texts paths = {0};
    MR_EACH(path, request->paths)
        add_spelled_path(arena, job, *path, &paths);
    if (request->name == NULL)
        return paths;
    const struct mr_node *named = mr_node_find(job->tables, request->name);
    if (named != NULL)
        add_paths(arena, named, &paths);
    else if (job->spec->input.count > 0 && strcmp(request->name, INPUT_TABLE) == 0)
        return job->spec->input;
    else
        *MR_PUSH(arena, paths) = mr_arena_format(arena, "@%s", request->name);
    return paths;
}

/* ---- Opening ---- */

static void progress(void *task)
{
    mr_progress(task);
}

/* Labels reach the page and reports, which show no folders. */
static const char *name_for_labels(const struct mr_table_request *request)
{
    if (request->name != NULL)
        return request->name;
    const char *path = request->paths.count > 0 ? request->paths.items[0] : "";
    const char *name = path + strlen(path);
    while (name > path && (name[-1] != '/' || *name == '\0'))
        name--;
    return name;
}

static int find_source(const struct mr_query_tables *tables, const struct mr_table_request *request,
                       struct mr_query_table *entry)
{
    struct mr_task *task = tables->planner->task;
    struct mr_table_source *source = &entry->source;
    entry->name = name_for_labels(request);
    *source = (struct mr_table_source){.mentioned = tables->job->script.mentioned,
                                       .surveys = entry->surveys,
                                       .progress = progress,
                                       .owner = task};
    MR_EACH(column, tables->job->types)
        *MR_PUSH(task->arena, source->types) = *column;
    MR_EACH(column, request->types)
        *MR_PUSH(task->arena, source->types) = *column;
    const struct mr_node *format =
        mr_format_merge(task->arena, tables->job->spec->format, &request->format);
    if (mr_format_read(task->arena, format, &source->format, task->error) != 0)
        return -1;
    mr_texts paths = paths_of(tables, request);
    if (paths.count == 1 && paths.items[0][0] == '@')
        source->own_folder = mr_plan_step_result(tables->planner, paths.items[0] + 1);
    return mr_plan_list(tables->planner, paths, &source->files);
}

static void pack_node(struct mr_buffer *into, const struct mr_node *node)
{
    mr_pack_text(into, node->key);
    mr_pack_text(into, node->text);
    mr_pack_number(into, node->children.count);
    MR_EACH(child, node->children)
        pack_node(into, child);
}

/* Mentions with the same paths and options are one table, which is opened and surveyed once. */
static struct mr_query_table *entry_for(struct mr_query_tables *tables,
                                        struct mr_table_request request)
{
    struct mr_arena *arena = tables->planner->task->arena;
    struct mr_coder coder = {mr_buffer_new(arena)};
    mr_code_text(&coder, &request.name);
    mr_code_texts(&coder, &request.paths);
    mr_code_columns(&coder, &request.types);
    pack_node(coder.into, &request.format);
    for (size_t i = 0; i < tables->known; i++)
        if (mr_slice_equal(tables->tables.items[i]->request, mr_buffer_slice(coder.into)))
            return tables->tables.items[i];
    if (tables->known == tables->tables.count)
        *MR_PUSH(arena, tables->tables) = MR_NEW(arena, struct mr_query_table);
    struct mr_query_table *entry = tables->tables.items[tables->known++];
    entry->request = mr_buffer_slice(coder.into);
    return entry;
}

static int open_table(void *context, const struct mr_table_request *request,
                      const struct mr_table **table, struct mr_error *error)
{
    struct mr_query_tables *tables = context;
    struct mr_arena *arena = tables->planner->task->arena;
    if (tables->known > MR_PLAN_TABLES_MAX)
        return mr_refuse_tables(error);
    struct mr_query_table *entry = entry_for(tables, *request);
    if ((entry->name == NULL && find_source(tables, request, entry) != 0) ||
        (entry->table == NULL && mr_table_open(arena, &entry->source, &entry->table, error) != 0))
        return -1;
    if (tables->job->keeps_unordered_dates &&
        mr_keep_unordered_dates(arena, entry->table, &entry->source.types) &&
        mr_table_open(arena, &entry->source, &entry->table, error) != 0)
        return -1;
    *table = entry->table;
    return 0;
}

static int bind(struct mr_query_tables *tables, struct mr_bound_query *bound)
{
    const struct mr_sql_job *job = tables->job;
    struct mr_task *task = tables->planner->task;
    struct mr_catalog catalog = {
        table_names(tables),
        open_table,
        tables,
        job->variables,
        (int64_t)(job->now != 0 ? job->now : task->facts.submitted_ms * 1000),
        job->format->time_zone};
    *task->error = (struct mr_error){0};
    return mr_sql_bind(task->arena, &job->script, &catalog, bound, task->error);
}

/* ---- Surveys ---- */

static bool is_guessed(const struct mr_query_table *entry)
{
    return entry->table != NULL && !entry->table->is_certain && !entry->is_surveyed;
}

bool mr_has_guessed_types(const struct mr_query_tables *tables)
{
    MR_EACH(entry, tables->tables)
        if (is_guessed(*entry))
            return true;
    return false;
}

static int add_survey(struct mr_planner *planner, struct mr_query_table *entry)
{
    struct mr_arena *arena = planner->task->arena;
    struct mr_program program = {mr_relation_new(arena, MR_SCAN, NULL, NULL), {MR_TO_SURVEY}};
    const struct mr_table *table = program.relation->scan.table =
        mr_table_to_survey(arena, entry->table);
    struct mr_buffer *packed = mr_buffer_new(arena);
    mr_code_program(&(struct mr_coder){packed}, &program);
    struct mr_stage stage = {mr_arena_format(arena, "survey %.60s", entry->name),
                             mr_buffer_slice(packed), .output = MR_OUTPUT_RUNS};
    if (mr_split_table(planner, table, &stage) != 0)
        return -1;
    entry->is_surveyed = true;
    entry->survey_stage = mr_plan_add(planner, &stage);
    return 0;
}

static int add_surveys(const struct mr_query_tables *tables, mr_numbers *awaited)
{
    MR_EACH(entry, tables->tables) {
        if (!is_guessed(*entry))
            continue;
        if (add_survey(tables->planner, *entry) != 0)
            return -1;
        *MR_PUSH(tables->planner->task->arena, *awaited) = (*entry)->survey_stage;
    }
    return MR_AWAITS_SURVEYS;
}

static int take_survey(struct mr_planner *planner, size_t result, struct mr_query_table *entry)
{
    struct mr_arena *arena = planner->task->arena;
    struct mr_blocks *summaries;
    struct mr_slice survey;
    int found = 0;
    if (mr_plan_open_summaries(planner, result, &summaries) != 0)
        return -1;
    while ((found = mr_blocks_next(summaries, &survey)) > 0)
        *MR_PUSH(arena, entry->surveys) =
            (struct mr_slice){mr_arena_copy(arena, survey), survey.size};
    return found;
}

static int take_surveys(const struct mr_query_tables *tables)
{
    struct mr_planner *planner = tables->planner;
    for (size_t i = 0; i < planner->results.count; i++)
        MR_EACH(entry, tables->tables)
            if ((*entry)->is_surveyed &&
                (*entry)->survey_stage == planner->results.items[i].stage &&
                take_survey(planner, i, *entry) != 0)
                return -1;
    return 0;
}

void mr_code_query_tables(struct mr_coder *coder, struct mr_query_tables *tables)
{
    MR_CODE_LENGTH(coder, tables->tables);
    MR_EACH(entry, tables->tables) {
        if (mr_is_unpacking(coder))
            *entry = MR_NEW(coder->from.arena, struct mr_query_table);
        MR_CODE(coder, (*entry)->is_surveyed);
        MR_CODE(coder, (*entry)->survey_stage);
        mr_code_slices(coder, &(*entry)->surveys);
    }
}

/* ---- Binding ---- */

/* A misspelt name of a column is not worth a survey, unless fields may come to light late. */
static bool may_bind_to_true_types(const struct mr_query_tables *tables,
                                   const struct mr_bound_query *failed)
{
    const struct mr_table *odd = failed->misfit_table;
    if (odd != NULL && odd->facts[failed->misfit_field].origin == MR_FROM_FOLDER)
        return false; /* as month=01 against a number; the folders' names are all known */
    MR_EACH(entry, tables->tables)
        if (is_guessed(*entry) && (failed->has_type_error || (*entry)->table->may_lack_columns))
            return true;
    return false;
}

static void warn_of_lost_zeros(struct mr_query_tables *tables, const struct mr_table *table,
                               size_t field)
{
    struct mr_arena *arena = tables->planner->task->arena;
    if (table->facts[field].has_codes && table->facts[field].origin == MR_FROM_FILE)
        *MR_PUSH(arena, tables->warnings) =
            mr_arena_format(arena,
                            "the query needs numbers in %s, so its cells lose their leading zeros; "
                            "to keep those, cast it where a number is needed",
                            MR_SHOW(mr_slice_of(table->columns.items[field].name)));
}

/* Returns the table that is to be opened again, or NULL if the query has no misfit. */
static struct mr_query_table *declare_usual_type(struct mr_query_tables *tables,
                                                 const struct mr_bound_query *bound)
{
    const struct mr_table *table = bound->misfit_table;
    MR_EACH(entry, tables->tables) {
        if (table == NULL || (*entry)->table != table ||
            table->facts[bound->misfit_field].is_declared)
            continue;
        *MR_PUSH(tables->planner->task->arena, (*entry)->source.types) =
            (struct mr_column){table->columns.items[bound->misfit_field].name,
                               {table->facts[bound->misfit_field].usual_kind}};
        (*entry)->table = NULL;
        return *entry;
    }
    return NULL;
}

/* `id = 5` needs numbers as much as `id > 5` does. But a query that also needs the column as text
 * keeps its cast, which it may have guarded: `id NOT LIKE 'C%' AND id = 5`. */
static int declare_what_is_cast(struct mr_query_tables *tables, struct mr_bound_query *bound)
{
    for (struct mr_query_table *entry; (entry = declare_usual_type(tables, bound)) != NULL;)
        if (bind(tables, bound) != 0) {
            entry->source.types.count--;
            entry->table = NULL;
            return bind(tables, bound);
        }
    return 0;
}

/* A file with nothing in it has no columns, which would leave a missing one unexplained. */
static int name_empty_tables(const struct mr_query_tables *tables)
{
    MR_EACH(entry, tables->tables) {
        const struct mr_table *table = (*entry)->table;
        if (table != NULL && table->rows == 0 && table->facts[0].origin != MR_FROM_FILE)
            mr_error_append(tables->planner->task->error, "\n%s is empty, so it has no columns",
                            (*entry)->name);
    }
    return -1;
}

int mr_bind_to_tables(struct mr_query_tables *tables, struct mr_bound_query *bound,
                      mr_numbers *awaited)
{
    if (take_surveys(tables) != 0)
        return -1;
    while (bind(tables, bound) != 0) {
        if (may_bind_to_true_types(tables, bound))
            return add_surveys(tables, awaited);
        if (declare_usual_type(tables, bound) == NULL)
            return name_empty_tables(tables);
        warn_of_lost_zeros(tables, bound->misfit_table, bound->misfit_field);
    }
    if (declare_what_is_cast(tables, bound) != 0)
        return -1;
    MR_EACH(warning, tables->warnings)
        *MR_PUSH(tables->planner->task->arena, bound->warnings) = *warning;
    /* The first refutation may have come of a row past the limit, which must change no type. */
    bool needs_true_types = tables->planner->refutations > (bound->may_stop_early ? 1 : 0) ||
                            bound->kind == MR_DESCRIBE_STATEMENT;
    return needs_true_types && mr_has_guessed_types(tables) ? add_surveys(tables, awaited) : 0;
}
