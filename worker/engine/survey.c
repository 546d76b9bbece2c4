/* Gives each file of an input its layout: from the manifest beside it, or from its first rows. */
#include <inttypes.h>

#include "common/format/text/detect.h"
#include "common/storage/manifest.h"
#include "worker/engine/plan.h"

enum { RECENT_LAYOUTS = 64, LAYOUTS_DESCRIBED = 5 };

struct surveyed_file {
    struct mr_layout layout;
    struct mr_doubts doubts;
    bool is_from_manifest;
};

struct survey {
    struct mr_execution *execution;
    struct mr_arena *arena;
    struct mr_error *error;
    struct mr_expectation expected;
    const char *folder; /* the last one that was looked in for a manifest */
    struct mr_manifest manifest;
    bool has_manifest;
};

/* 1 if the file is a part of a job's output, whose manifest is then in the survey. */
static int find_manifest(struct survey *survey, const char *path)
{
    if (!mr_starts_with(mr_path_name(path), "part-"))
        return 0;
    const char *folder = mr_path_parent(survey->arena, path);
    if (survey->folder == NULL || strcmp(folder, survey->folder) != 0) {
        int found = mr_manifest_load(survey->arena, folder, &survey->manifest, survey->error);
        if (found < 0)
            return -1;
        survey->folder = folder;
        survey->has_manifest = found;
    }
    return survey->has_manifest;
}

static int take_from_manifest(struct survey *survey, const char *path, struct surveyed_file *file)
{
    const struct mr_format *format = survey->expected.format;
    file->layout = survey->manifest.layout;
    file->is_from_manifest = true;
    if (format->date_order != MR_DATE_ORDER_UNSET)
        file->layout.date_order = format->date_order;
    char *marks = mr_arena_text(survey->arena, file->layout.marks);
    for (char *mark = marks;
         format->decimal != MR_MARK_UNSET && (mark = strchr(mark, MR_MARK_UNSETTLED)) != NULL;)
        *mark = format->decimal == MR_MARK_COMMA ? ',' : '.';
    file->layout.marks = marks;
    if (format->columns.count > 0 && format->columns.count != file->layout.width)
        return mr_fail(survey->error, MR_ERROR_USAGE,
                       "%s has %" PRIu64 " columns, but --columns names %zu", path,
                       file->layout.width, format->columns.count);
    if (format->columns.count > 0)
        file->layout.names = format->columns;
    return 0;
}

/* A separator or a pattern says that the user knows better, but not of a pipeline's own files. */
static bool follows_manifest(const struct survey *survey, const char *path)
{
    const struct mr_format *format = survey->expected.format;
    const char *previous = survey->execution->assignment->previous_result;
    return survey->manifest.layout.width > 0 &&
           ((format->separator == NULL && format->pattern == NULL) ||
            (previous != NULL && mr_starts_with(path, previous)));
}

static int settle(struct survey *survey, const struct mr_stored_file *stored,
                  struct surveyed_file *file)
{
    struct mr_format format = *survey->expected.format;
    struct mr_expectation expected = {&format, survey->expected.query,
                                      survey->expected.known_header};
    int is_ours = find_manifest(survey, stored->path);
    if (is_ours < 0)
        return -1;
    mr_execution_progress(survey->execution);
    format.encoding = is_ours ? NULL : format.encoding;
    if (is_ours && follows_manifest(survey, stored->path) && format.skip_lines == 0)
        return take_from_manifest(survey, stored->path, file);
    if (!expected.query->is_table) {
        file->layout = (struct mr_layout){format.encoding, format.skip_lines, is_ours};
        return 0;
    }
    if (mr_layout_detect(survey->arena, stored, &expected, &file->layout, &file->doubts,
                         survey->error) != 0)
        return -1;
    if (survey->expected.known_header == NULL)
        survey->expected.known_header = file->layout.header;
    return 0;
}

/* A file with nothing to tell by may start with the header that a later file has shown. */
static int settle_untold(struct survey *survey, const struct mr_stored_file *stored,
                         struct surveyed_file *file)
{
    if (survey->expected.known_header != NULL && settle(survey, stored, file) != 0)
        return -1;
    if (file->doubts.header && file->layout.names.count == 0)
        return mr_fail(
            survey->error, MR_ERROR_USAGE,
            "%s: nothing shows whether the first row is a header; say --header yes or --header no",
            stored->path);
    return 0;
}

static bool same_text(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

/* Beside a file with decimal commas, 1,250 cannot be taken for a thousand by default. */
static void unsettle_marks(struct surveyed_file *files, size_t count)
{
    bool has_commas = false;
    for (size_t i = 0; i < count; i++)
        has_commas |= same_text(files[i].layout.marks, ",");
    for (size_t i = 0; has_commas && i < count; i++)
        if (files[i].doubts.mark)
            files[i].layout.marks = "?";
}

static bool same_layout(const struct mr_layout *a, const struct mr_layout *b)
{
    return same_text(a->encoding, b->encoding) && a->skip_lines == b->skip_lines &&
           a->is_exact == b->is_exact && a->width == b->width &&
           mr_texts_equal(a->names, b->names) && same_text(a->separator, b->separator) &&
           same_text(a->pattern, b->pattern) && a->quotes == b->quotes &&
           a->keeps_totals == b->keeps_totals && same_text(a->header, b->header) &&
           same_text(a->marks, b->marks) && a->date_order == b->date_order;
}

/* The first table, or the first that has names. Where the files' marks differ, it has none. */
static struct mr_layout choose_model(const struct surveyed_file *files, size_t count, bool is_table)
{
    struct mr_layout model = {0};
    for (size_t i = 1; !is_table && i < count;
         i++) /* lines have columns only if all have the same */
        if (!same_layout(&files[i].layout, &files[0].layout))
            return model;
    const char *marks = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct mr_layout *layout = &files[i].layout;
        if (layout->width == 0)
            continue;
        if (model.width == 0 || (model.names.count == 0 && layout->names.count > 0))
            model = *layout;
        marks = marks == NULL || same_text(marks, layout->marks) ? layout->marks : "?";
    }
    model.marks = marks;
    return model;
}

static int check_against_model(struct survey *survey, const char *path,
                               const struct mr_layout *layout, const struct mr_layout *model)
{
    struct mr_arena arena = {0};
    struct mr_bound_request bound;
    int result =
        mr_request_bind(&arena, survey->expected.query, layout, model, &bound, survey->error);
    mr_arena_free(&arena);
    return result != 0 ? mr_fail_within(survey->error, "%s", path) : 0;
}

static int add_file(struct survey *survey, struct mr_input_file added,
                    const struct surveyed_file *file, size_t first_layout,
                    const struct mr_layout *model)
{
    struct mr_plan *plan = &survey->execution->report->plan;
    size_t known = plan->layouts.count - first_layout;
    added.layout = plan->layouts.count - MR_MIN(known, RECENT_LAYOUTS);
    while (added.layout < plan->layouts.count &&
           !same_layout(&plan->layouts.items[added.layout], &file->layout))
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
    if (survey->expected.query->is_table && layout->separator == NULL && layout->pattern == NULL)
        return true;
    return stored->size == 0 && mr_compression_of(stored->path) == MR_PLAIN &&
           !survey->execution->instance.setup.splitting.keeps_files_apart;
}

int mr_plan_survey(struct mr_execution *execution, size_t input, mr_stored_files files)
{
    struct mr_plan *plan = &execution->report->plan;
    struct survey survey = {
        execution,
        execution->task.arena,
        execution->task.error,
        {&execution->instance.format, &execution->instance.setup.inputs[input].query}};
    struct surveyed_file *surveyed = MR_NEW_ARRAY(survey.arena, struct surveyed_file, files.count);
    for (size_t i = 0; i < files.count; i++)
        if (settle(&survey, &files.items[i], &surveyed[i]) != 0)
            return -1;
    for (size_t i = 0; i < files.count; i++)
        if (surveyed[i].doubts.header && settle_untold(&survey, &files.items[i], &surveyed[i]) != 0)
            return -1;
    unsettle_marks(surveyed, files.count);
    struct mr_layout model = *MR_PUSH(survey.arena, plan->shape.models) =
        choose_model(surveyed, files.count, survey.expected.query->is_table);
    for (size_t i = 0, first_layout = plan->layouts.count; i < files.count; i++)
        if (!is_empty(&survey, &files.items[i], &surveyed[i].layout) &&
            add_file(&survey, (struct mr_input_file){files.items[i], input}, &surveyed[i],
                     first_layout, &model) != 0)
            return -1;
    return 0;
}
