/* Adds the files of an input to the plan, each with its layout. */
#include "common/format/text/layouts.h"
#include "common/table/input.h"
#include "worker/engine/plan.h"

enum { RECENT_LAYOUTS = 64 };

struct adding {
    struct mr_planning *planning;
    struct mr_plain_plan *plan;
    struct mr_arena *arena;
    struct mr_error *error;
    const struct mr_request *request;
    size_t input;
    struct mr_settled_input settled;
};

static bool is_empty(const struct adding *adding, const struct mr_table_file *file)
{
    return file->is_empty ||
           (!adding->request->is_table && file->stored.size == 0 &&
            mr_compression_of(file->stored.path) == MR_PLAIN &&
            !adding->planning->execution->instance.setup.splitting.keeps_files_apart);
}

/* An error is told of the file, also if it is one of the input as a whole. */
static int check_layout(const struct adding *adding, const struct mr_table_file *file)
{
    const struct mr_settled_input *settled = &adding->settled;
    struct mr_arena arena = {0};
    struct mr_bound_request model, bound;
    int result = mr_request_bind(&arena, adding->request, &settled->model, settled->table, &model,
                                 adding->error);
    if (result == 0)
        result = mr_request_bind_file(&arena, adding->request, &model, file->layout, &bound,
                                      adding->error);
    mr_arena_free(&arena);
    return result != 0 ? mr_fail_within(adding->error, "%s", file->stored.path) : 0;
}

static int add_file(const struct adding *adding, const struct mr_table_file *file)
{
    struct mr_plain_plan *plan = adding->plan;
    size_t count = plan->layouts.count;
    struct mr_stage_file added = {file->stored, count - MR_MIN(count, RECENT_LAYOUTS),
                                  file->can_be_cut};
    while (added.layout < count &&
           (plan->layouts.items[added.layout].input != adding->input ||
            !mr_layout_equal(&plan->layouts.items[added.layout].layout, file->layout)))
        added.layout++;
    *MR_PUSH(adding->arena, plan->maps.files) = added;
    if (added.layout < count)
        return 0;
    *MR_PUSH(adding->arena, plan->layouts) = (struct mr_input_layout){adding->input, *file->layout};
    if (check_layout(adding, file) == 0)
        return 0;
    /* The job may name a field that comes later than the sample. */
    plan->needs_surveys |= adding->settled.table->may_lack_columns;
    return adding->settled.table->may_lack_columns ? 0 : -1;
}

static void note_progress(void *execution)
{
    mr_execution_progress(execution);
}

/* The result of an earlier step that the files come from, or NULL. */
static const char *find_own_folder(const struct mr_planning *planning, mr_stored_files files)
{
    MR_EACH(result, planning->results)
        MR_EACH(file, files)
            if (mr_starts_with(file->path, result->location) &&
                file->path[strlen(result->location)] == '/')
                return result->location;
    return NULL;
}

static int settle(struct adding *adding, mr_stored_files files)
{
    struct mr_execution *execution = adding->planning->execution;
    struct mr_table_source source = {files, .own_folder = find_own_folder(adding->planning, files),
                                     note_progress, execution};
    const struct mr_node *options =
        mr_format_merge(adding->arena, execution->instance.spec.format, adding->request->format);
    if (mr_format_read(adding->arena, options, &source.format, adding->error) != 0 ||
        mr_surveys_of_input(adding->planning, adding->input, &source.surveys) != 0)
        return -1;
    return mr_input_settle(adding->arena, adding->request, &source, &adding->settled,
                           adding->error);
}

static void add_columns(const struct adding *adding)
{
    struct mr_plain_plan *plan = adding->plan;
    const struct mr_table *table = adding->settled.table;
    struct mr_buffer *packed = mr_buffer_new(adding->arena);
    if (table != NULL)
        mr_pack_table(packed, table);
    *MR_PUSH(adding->arena, plan->shape.models) = adding->settled.model;
    *MR_PUSH(adding->arena, plan->shape.tables) = mr_buffer_slice(packed);
    if (table == NULL || table->is_certain)
        return;
    plan->guessed_inputs |= 1U << adding->input;
    /* A sample of nothing but empty objects gives no columns to check the job against. */
    plan->needs_surveys |= adding->planning->planner.refutations > 0 ||
                           (table->may_lack_columns && adding->settled.model.width == 0);
}

int mr_plan_input(struct mr_planning *planning, struct mr_plain_plan *plan, size_t input,
                  mr_stored_files files)
{
    struct mr_execution *execution = planning->execution;
    struct adding adding = {planning,
                            plan,
                            execution->task.arena,
                            execution->task.error,
                            &execution->instance.setup.inputs[input].query,
                            input};
    if (settle(&adding, files) != 0)
        return -1;
    add_columns(&adding);
    MR_EACH(file, adding.settled.files)
        if (!is_empty(&adding, file) && add_file(&adding, file) != 0)
            return -1;
    MR_EACH(note, adding.settled.notes)
        mr_plan_note(&planning->planner, *note);
    return 0;
}
