/* Adds the files of an input to the plan, each with its layout. */
#include "common/format/text/layouts.h"
#include "common/text/decoder.h"
#include "worker/engine/plan.h"

enum { RECENT_LAYOUTS = 64, LAYOUTS_DESCRIBED = 5 };

struct survey {
    struct mr_planning *planning;
    struct mr_plain_plan *plan;
    struct mr_arena *arena;
    struct mr_error *error;
    const struct mr_request *query;
    size_t input, first_layout;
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

static int add_file(struct survey *survey, const struct mr_stored_file *stored,
                    const struct mr_settled_file *file, const struct mr_layout *model)
{
    struct mr_plain_plan *plan = survey->plan;
    size_t known = plan->layouts.count - survey->first_layout;
    struct mr_stage_file added = {*stored, plan->layouts.count - MR_MIN(known, RECENT_LAYOUTS),
                                  mr_compression_of(stored->path) == MR_PLAIN &&
                                      mr_encoding_can_be_cut(file->layout.encoding)};
    while (added.layout < plan->layouts.count &&
           !mr_layout_equal(&plan->layouts.items[added.layout].layout, &file->layout))
        added.layout++;
    if (added.layout == plan->layouts.count) {
        if (check_against_model(survey, stored->path, &file->layout, model) != 0)
            return -1;
        *MR_PUSH(survey->arena, plan->layouts) =
            (struct mr_input_layout){survey->input, file->layout};
        if (file->layout.width > 0 && !file->is_from_manifest && known < LAYOUTS_DESCRIBED)
            mr_plan_note(&survey->planning->planner,
                         mr_arena_format(survey->arena, "%s: %s", stored->path,
                                         mr_layout_describe(survey->arena, &file->layout)));
    }
    *MR_PUSH(survey->arena, plan->maps.files) = added;
    return 0;
}

static bool is_empty(const struct survey *survey, const struct mr_stored_file *stored,
                     const struct mr_layout *layout)
{
    if (survey->query->is_table && layout->separator == NULL && layout->pattern == NULL)
        return true;
    return stored->size == 0 && mr_compression_of(stored->path) == MR_PLAIN &&
           !survey->planning->execution->instance.setup.splitting.keeps_files_apart;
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

int mr_plan_survey(struct mr_planning *planning, struct mr_plain_plan *plan, size_t input,
                   mr_stored_files files)
{
    struct mr_execution *execution = planning->execution;
    struct survey survey = {planning,
                            plan,
                            execution->task.arena,
                            execution->task.error,
                            &execution->instance.setup.inputs[input].query,
                            input,
                            plan->layouts.count};
    struct mr_format format;
    const struct mr_node *options =
        mr_format_merge(survey.arena, execution->instance.spec.format, survey.query->format);
    if (mr_format_read(survey.arena, options, &format, survey.error) != 0)
        return -1;
    struct mr_layout_search search = {mr_request_expect(survey.query, &format),
                                      find_own_folder(planning, files), note_progress, execution};
    if (mr_layouts_settle(survey.arena, files, &search, survey.error) != 0)
        return -1;
    *MR_PUSH(survey.arena, plan->shape.models) = search.model;
    for (size_t i = 0; i < files.count; i++)
        if (!is_empty(&survey, &files.items[i], &search.files[i].layout) &&
            add_file(&survey, &files.items[i], &search.files[i], &search.model) != 0)
            return -1;
    return 0;
}
