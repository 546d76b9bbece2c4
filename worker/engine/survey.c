/* Adds the files of an input to the plan, each with its layout. */
#include "common/format/text/layouts.h"
#include "worker/engine/plan.h"

enum { RECENT_LAYOUTS = 64, LAYOUTS_DESCRIBED = 5 };

struct survey {
    struct mr_execution *execution;
    struct mr_arena *arena;
    struct mr_error *error;
    const struct mr_request *query;
};

static int check_against_model(struct survey *survey, const char *path,
                               const struct mr_layout *layout, const struct mr_layout *model)
{
    struct mr_arena arena = {0};
    struct mr_bound_request bound;
    int result = mr_request_bind(&arena, survey->query, layout, model, &bound, survey->error);
    mr_arena_free(&arena);
    return result != 0 ? mr_fail_within(survey->error, "%s", path) : 0;
}

static int add_file(struct survey *survey, struct mr_input_file added,
                    const struct mr_settled_file *file, size_t first_layout,
                    const struct mr_layout *model)
{
    struct mr_plan *plan = &survey->execution->report->plan;
    size_t known = plan->layouts.count - first_layout;
    added.layout = plan->layouts.count - MR_MIN(known, RECENT_LAYOUTS);
    while (added.layout < plan->layouts.count &&
           !mr_layout_equal(&plan->layouts.items[added.layout], &file->layout))
        added.layout++;
    if (added.layout == plan->layouts.count) {
        if (check_against_model(survey, added.stored.path, &file->layout, model) != 0)
            return -1;
        *MR_PUSH(survey->arena, plan->layouts) = file->layout;
        if (file->layout.width > 0 && !file->is_from_manifest && known < LAYOUTS_DESCRIBED)
            *MR_PUSH(survey->arena, plan->notes) =
                mr_arena_format(survey->arena, "%s: %s", added.stored.path,
                                mr_layout_describe(survey->arena, &file->layout));
    }
    *MR_PUSH(survey->arena, plan->files) = added;
    return 0;
}

static bool is_empty(const struct survey *survey, const struct mr_stored_file *stored,
                     const struct mr_layout *layout)
{
    if (survey->query->is_table && layout->separator == NULL && layout->pattern == NULL)
        return true;
    return stored->size == 0 && mr_compression_of(stored->path) == MR_PLAIN &&
           !survey->execution->instance.setup.splitting.keeps_files_apart;
}

static void note_progress(void *execution)
{
    mr_execution_progress(execution);
}

int mr_plan_survey(struct mr_execution *execution, size_t input, mr_stored_files files)
{
    struct mr_plan *plan = &execution->report->plan;
    struct survey survey = {execution, execution->task.arena, execution->task.error,
                            &execution->instance.setup.inputs[input].query};
    struct mr_format format;
    const struct mr_node *options =
        mr_format_merge(survey.arena, execution->instance.spec.format, survey.query->format);
    if (mr_format_read(survey.arena, options, &format, survey.error) != 0)
        return -1;
    struct mr_layout_search search = {mr_request_expect(survey.query, &format),
                                      execution->assignment->previous_result, note_progress,
                                      execution};
    if (mr_layouts_settle(survey.arena, files, &search, survey.error) != 0)
        return -1;
    *MR_PUSH(survey.arena, plan->shape.models) = search.model;
    for (size_t i = 0, first_layout = plan->layouts.count; i < files.count; i++)
        if (!is_empty(&survey, &files.items[i], &search.files[i].layout) &&
            add_file(&survey, (struct mr_input_file){files.items[i], input}, &search.files[i],
                     first_layout, &search.model) != 0)
            return -1;
    return 0;
}
