#include "common/format/text/layouts.h"

#include <inttypes.h>

#include "common/format/result.h"
#include "common/storage/prefetch.h"
#include "common/storage/schemas.h"
#include "common/text/utf8.h"

struct survey {
    const struct mr_layout_search *search;
    struct mr_arena *arena;
    struct mr_error *error;
    struct mr_expectation expected;
    struct mr_manifest_search owner;
    struct mr_layout of_parts; /* of the result in this folder */
    const char *of_parts_in;
    struct mr_prefetch *prefetch;
};

static const struct mr_layout *layout_of_part(struct survey *survey)
{
    if (survey->of_parts_in != survey->owner.folder)
        survey->of_parts = mr_layout_of_part(survey->arena, &survey->owner.manifest.layout);
    survey->of_parts_in = survey->owner.folder;
    return &survey->of_parts;
}

static int take_from_manifest(struct survey *survey, const char *path, struct mr_settled_file *file)
{
    const struct mr_format *format = survey->expected.format;
    file->layout = *layout_of_part(survey);
    file->is_from_manifest = true;
    if (format->date_order != MR_DATE_ORDER_UNSET)
        file->layout.date_order = format->date_order;
    file->layout.nulls = format->null.count > 0 ? format->null : file->layout.nulls;
    file->layout.time_zone = format->time_zone;
    file->layout.mixes_currencies = format->any_currency;
    file->layout.is_mark_known |= format->decimal != MR_MARK_UNSET;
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
static bool follows_manifest(struct survey *survey, const char *path)
{
    const struct mr_format *format = survey->expected.format;
    const char *previous = survey->search->own_folder;
    return layout_of_part(survey)->width > 0 &&
           ((format->separator == NULL && format->pattern == NULL) ||
            (previous != NULL && mr_starts_with(path, previous)));
}

static int settle(struct survey *survey, const struct mr_stored_file *stored,
                  struct mr_settled_file *file)
{
    struct mr_format format = *survey->expected.format;
    struct mr_expectation expected = survey->expected;
    expected.format = &format;
    int is_ours = mr_find_manifest(survey->arena, stored, &survey->owner, survey->error);
    if (is_ours < 0)
        return -1;
    if (survey->search->progress != NULL)
        survey->search->progress(survey->search->owner);
    format.encoding = is_ours ? NULL : format.encoding;
    if (is_ours && follows_manifest(survey, stored->path) && format.skip_lines == 0 &&
        format.skip_footer == 0)
        return take_from_manifest(survey, stored->path, file);
    if (!expected.is_table) {
        file->layout = (struct mr_layout){format.encoding, format.skip_lines, is_ours};
        return 0;
    }
    if (mr_layout_detect(survey->arena, mr_prefetch_take(survey->prefetch, stored, 0), &expected,
                         &file->layout, &file->doubts, survey->error) != 0)
        return -1;
    if (survey->expected.known_header == NULL)
        survey->expected.known_header = file->layout.header;
    return 0;
}

/* A file with nothing to tell by may start with the header that a later file has shown. */
static int settle_untold(struct survey *survey, const struct mr_stored_file *stored,
                         struct mr_settled_file *file)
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
static void unsettle_marks(struct mr_settled_file *files, size_t count)
{
    bool has_commas = false;
    for (size_t i = 0; i < count; i++)
        has_commas |= files[i].layout.marks != NULL && strchr(files[i].layout.marks, ',') != NULL;
    for (size_t i = 0; has_commas && i < count; i++)
        if (files[i].doubts.mark)
            files[i].layout.marks = "?";
}

struct named_currency {
    const char *name; /* or, without names, "" */
    size_t column;
    mr_currency currency;
};

static bool is_column(const struct mr_layout *layout, size_t column,
                      const struct named_currency *known)
{
    if (layout->names.count == 0 || known->name[0] == '\0')
        return column == known->column;
    return mr_utf8_equal_ignoring_case(mr_slice_of(layout->names.items[column]),
                                       mr_slice_of(known->name));
}

/* A column has the currency of the first file that shows one, so that a later file's other one is
 * refused. Few columns have any. */
static void share_currencies(struct mr_arena *arena, struct mr_settled_file *files, size_t count)
{
    MR_LIST(struct named_currency) known = {0};
    for (size_t i = 0; i < count; i++) {
        const struct mr_layout *layout = &files[i].layout;
        for (size_t column = 0; column < layout->currencies.count; column++) {
            bool is_new = layout->currencies.items[column] != MR_NO_CURRENCY;
            for (size_t at = 0; is_new && at < known.count; at++)
                is_new = !is_column(layout, column, &known.items[at]);
            if (is_new)
                *MR_PUSH(arena, known) = (struct named_currency){
                    layout->names.count > 0 ? layout->names.items[column] : "", column,
                    mr_layout_currency(layout, column)};
        }
    }
    for (size_t i = 0; i < count && known.count > 0; i++) {
        struct mr_layout *layout = &files[i].layout;
        layout->currencies =
            (mr_numbers){MR_NEW_ARRAY(arena, uint64_t, layout->width), layout->width};
        for (size_t column = 0; column < layout->width; column++)
            MR_EACH(entry, known)
                if (is_column(layout, column, entry))
                    layout->currencies.items[column] = entry->currency;
    }
}

bool mr_layout_equal(const struct mr_layout *a, const struct mr_layout *b)
{
    struct mr_buffer first = {0}, second = {0};
    mr_schema_pack("", &mr_layout_schema, a, &first);
    mr_schema_pack("", &mr_layout_schema, b, &second);
    bool is_equal = mr_slice_equal(mr_buffer_slice(&first), mr_buffer_slice(&second));
    mr_buffer_free(&first);
    mr_buffer_free(&second);
    return is_equal;
}

/* The first table, or the first that has names. Where the files' marks differ, it has none. */
static struct mr_layout choose_model(const struct mr_settled_file *files, size_t count,
                                     bool is_table)
{
    struct mr_layout model = {0};
    for (size_t i = 1; !is_table && i < count;
         i++) /* lines have columns only if all have the same */
        if (!mr_layout_equal(&files[i].layout, &files[0].layout))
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

/* All the files, or those whose header is in doubt. */
static int settle_each(struct survey *survey, mr_stored_files files,
                       struct mr_settled_file *settled, bool only_untold)
{
    struct mr_arena arena = {0};
    int result = 0;
    survey->prefetch = mr_prefetch_new(&arena);
    for (size_t i = 0; survey->expected.is_table && i < files.count; i++)
        if (!only_untold || settled[i].doubts.header)
            mr_prefetch_add_start(survey->prefetch, &files.items[i]);
    for (size_t i = 0; result == 0 && i < files.count; i++)
        if (!only_untold)
            result = settle(survey, &files.items[i], &settled[i]);
        else if (settled[i].doubts.header)
            result = settle_untold(survey, &files.items[i], &settled[i]);
    mr_arena_free(&arena);
    return result;
}

int mr_layouts_settle(struct mr_arena *arena, mr_stored_files files,
                      struct mr_layout_search *search, struct mr_error *error)
{
    struct survey survey = {search, arena, error, search->expected};
    struct mr_settled_file *settled = MR_NEW_ARRAY(arena, struct mr_settled_file, files.count);
    if (settle_each(&survey, files, settled, false) != 0 ||
        settle_each(&survey, files, settled, true) != 0)
        return -1;
    unsettle_marks(settled, files.count);
    share_currencies(arena, settled, files.count);
    search->files = settled;
    search->model = choose_model(settled, files.count, search->expected.is_table);
    return 0;
}
