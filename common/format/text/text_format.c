#include "common/format/text/text_format.h"

#include "common/column/builder.h"
#include "common/column/nested.h"
#include "common/format/converter.h"
#include "common/format/inference.h"
#include "common/format/result.h"
#include "common/format/text/cutter.h"
#include "common/format/text/known_patterns.h"
#include "common/format/text/layouts.h"
#include "common/format/text/recorded_types.h"
#include "common/text/decoder.h"

enum { LAYOUTS_DESCRIBED = 5 };

/* The finding of each column, which has counted its recorded type if there is one. */
static struct mr_finding **find_columns(struct mr_arena *arena, const struct mr_layout *layout,
                                        struct mr_findings *findings)
{
    mr_texts names = mr_column_names(arena, layout, NULL);
    struct mr_finding **found = MR_NEW_ARRAY(arena, struct mr_finding *, names.count);
    for (size_t place = 0; place < names.count; place++) {
        found[place] = mr_finding_field(findings, &findings->root, mr_slice_of(names.items[place]));
        if (mr_layout_records_type(layout, place))
            mr_finding_declare(findings, found[place],
                               mr_recorded_type(arena, layout->types.items[place]));
    }
    return found;
}

static void announce(const struct mr_inspection *inspection, const struct mr_table_file *file,
                     bool is_described)
{
    struct mr_arena scratch = {0};
    if (inspection->findings != NULL)
        find_columns(&scratch, file->layout, inspection->findings);
    if (is_described)
        *MR_PUSH(inspection->arena, *inspection->notes) =
            mr_arena_format(inspection->arena, "%s: %s", file->stored.path,
                            mr_layout_describe(&scratch, file->layout));
    mr_arena_free(&scratch);
}

static void complete(const struct mr_format *format, struct mr_layout *layout)
{
    layout->time_zone = format->time_zone;
    if (layout->pattern != NULL && layout->types.count == 0)
        layout->types = mr_known_pattern_types(layout->pattern);
}

static int inspect(const struct mr_inspection *inspection, struct mr_error *error)
{
    const struct mr_table_source *source = inspection->source;
    struct mr_layout_search search = {{&source->format, .is_table = true,
                                       .mentioned = source->mentioned, .presumes_header = true},
                                      source->own_folder,
                                      source->progress,
                                      source->owner};
    if (source->expected != NULL) {
        search.expected = *source->expected;
        search.expected.format = &source->format;
    }
    mr_stored_files stored = {0};
    MR_EACH(file, inspection->files)
        *MR_PUSH(inspection->arena, stored) = file->stored;
    if (mr_layouts_settle(inspection->arena, stored, &search, error) != 0)
        return -1;
    complete(&source->format, &search.model);
    if (inspection->model != NULL)
        *inspection->model = search.model;
    const struct mr_layout *last = NULL;
    for (size_t i = 0, described = 0; i < stored.count; i++) {
        struct mr_table_file *file = &inspection->files.items[i];
        struct mr_layout *layout = &search.files[i].layout;
        complete(&source->format, layout);
        file->is_empty = layout->separator == NULL && layout->pattern == NULL;
        file->can_be_cut = mr_compression_of(file->stored.path) == MR_PLAIN &&
                           mr_encoding_can_be_cut(layout->encoding);
        file->layout = last != NULL && mr_layout_equal(last, layout) ? last : layout;
        if (file->layout == layout && layout->width > 0)
            announce(inspection, file,
                     !search.files[i].is_from_manifest && described++ < LAYOUTS_DESCRIBED);
        last = file->layout;
    }
    return 0;
}

struct text_column {
    bool is_there;
    struct mr_converter converter;
    /* With a path, the cells are a result's nested values, and these are the fields in them. */
    struct mr_vector_builder fields;
};

struct text_reader {
    struct mr_file_scan *scan;
    struct mr_cutter cutter;
    struct text_column *columns;
    const char *lacked;           /* a wanted column that the file must have, but has not */
    bool has_unknown_column;      /* under `*` */
    struct mr_finding **findings; /* of a survey, by place */
};

static void free_fields(void *builder)
{
    mr_vector_builder_free(builder);
}

static mr_cut_columns want_columns(struct text_reader *reader)
{
    struct mr_file_scan *scan = reader->scan;
    const struct mr_layout *layout = scan->file->layout;
    struct mr_name_index places;
    mr_cut_columns cut = {0};
    mr_column_names(scan->arena, layout, &places);
    reader->columns = MR_NEW_ARRAY(scan->arena, struct text_column, scan->columns.count);
    for (size_t i = 0; i < scan->columns.count; i++) {
        const struct mr_file_column *wanted = &scan->columns.items[i];
        struct text_column *column = &reader->columns[i];
        size_t place = mr_name_find(&places, mr_slice_of(wanted->name));
        column->is_there = place != MR_NO_NAME;
        if (!column->is_there) {
            scan->vectors[i] = mr_file_scan_nulls(scan, wanted->type);
            if (!scan->request->table->options.union_by_name && reader->lacked == NULL)
                reader->lacked = wanted->name;
            continue;
        }
        mr_converter_init(&column->converter, scan, wanted, layout, place);
        mr_vector_builder_init(&column->fields, wanted->type);
        mr_arena_defer(scan->arena, free_fields, &column->fields);
        *MR_PUSH(scan->arena, cut) = (struct mr_cut_column){
            place, column->converter.cells,
            mr_form_of(wanted->type) != MR_FORM_TEXTS && wanted->wanted->path.count == 0};
    }
    size_t known = 0;
    MR_EACH(column, scan->request->table->columns)
        known += mr_name_find(&places, mr_slice_of(column->name)) != MR_NO_NAME;
    reader->has_unknown_column = scan->request->wants_all_fields && known < layout->width;
    return cut;
}

/* Cells that are recorded as text may still be read as numbers, so they count too. */
static mr_cut_columns want_all_columns(struct mr_file_scan *scan)
{
    const struct mr_layout *layout = scan->file->layout;
    mr_cut_columns cut = {0};
    for (size_t place = 0; place < layout->width; place++)
        if (!mr_layout_records_type(layout, place) ||
            mr_recorded_type(scan->arena, layout->types.items[place]).kind == MR_TYPE_TEXT)
            *MR_PUSH(scan->arena, cut) = (struct mr_cut_column){
                place, MR_NEW_ARRAY(scan->arena, struct mr_slice, scan->capacity)};
    return cut;
}

static int open_text(struct mr_file_scan *scan, bool is_survey, void **opened,
                     struct mr_error *error)
{
    struct text_reader *reader = *opened = MR_NEW(scan->arena, struct text_reader);
    reader->scan = scan;
    if (scan->file->layout == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM, "%s came without its layout",
                       scan->file->stored.path);
    if (is_survey)
        scan->capacity = MR_MIN(scan->capacity, mr_batch_capacity(scan->file->layout->width));
    return mr_cutter_open(scan, is_survey ? want_all_columns(scan) : want_columns(reader),
                          &reader->cutter, error);
}

static struct mr_slice find_field(struct mr_slice json, const char *name, struct mr_text_pool *pool)
{
    struct mr_json_cursor cursor = mr_json_open(json);
    for (struct mr_slice key, value; mr_json_next(&cursor, &key, &value);)
        if (mr_slice_equal(mr_json_unquote(key, pool), mr_slice_of(name)))
            return value;
    return MR_EMPTY_TEXT;
}

static struct mr_vector read_fields(struct text_reader *reader, struct text_column *column)
{
    const struct mr_file_column *wanted = column->converter.column;
    struct mr_text_pool *pool = &reader->cutter.unquoted;
    mr_vector_builder_clear(&column->fields);
    for (size_t row = 0; row < reader->scan->count; row++) {
        struct mr_slice json = column->converter.cells[row];
        MR_EACH(name, wanted->wanted->path)
            json = find_field(json, *name, pool);
        mr_vector_append_scalar(&column->fields, mr_scalar_of_json(wanted->type, json, pool));
    }
    return column->fields.vector;
}

static int read_text(void *opened, struct mr_error *error)
{
    struct text_reader *reader = opened;
    struct mr_file_scan *scan = reader->scan;
    int more = mr_cutter_next(&reader->cutter, error);
    if (more != 1 || scan->count == 0)
        return more;
    if (reader->lacked != NULL && !scan->request->is_sampling)
        return mr_fail(
            error, MR_ERROR_USAGE,
            "%s has no column %s, which another file has; with --union-by-name it is NULL there",
            scan->file->stored.path, reader->lacked);
    if (reader->has_unknown_column) {
        mr_error_set(error, MR_ERROR_INPUT, "the file has a column that the first one lacks");
        mr_file_scan_fault(scan, 0, MR_FAULT_MISFIT, error);
    }
    for (size_t i = 0; i < scan->columns.count; i++) {
        struct text_column *column = &reader->columns[i];
        if (column->is_there)
            scan->vectors[i] = scan->columns.items[i].wanted->path.count > 0
                                   ? read_fields(reader, column)
                                   : mr_convert(&column->converter);
    }
    return 1;
}

static void survey_recorded_text(struct mr_findings *findings, struct mr_finding *finding,
                                 const struct mr_layout *layout, size_t place, struct mr_slice cell)
{
    struct mr_inferred inferred = mr_infer(layout, place, cell);
    if (!layout->mixes_currencies)
        mr_finding_add_currency(finding, inferred.amount.currency);
    if (inferred.kind != MR_TYPE_NULL)
        mr_finding_count(findings, finding,
                         inferred.kind == MR_TYPE_NUMBER ? MR_KIND_NUMERAL : inferred.kind, cell);
}

static int survey_text(void *opened, struct mr_findings *findings, struct mr_error *error)
{
    struct text_reader *reader = opened;
    struct mr_file_scan *scan = reader->scan;
    if (reader->findings == NULL)
        reader->findings = find_columns(scan->arena, scan->file->layout, findings);
    int more = mr_cutter_next(&reader->cutter, error);
    const struct mr_layout *layout = scan->file->layout;
    MR_EACH(column, reader->cutter.columns) {
        struct mr_finding *finding = reader->findings[column->place];
        for (size_t row = 0; row < scan->count; row++) {
            findings->line = scan->line_numbers[row];
            struct mr_slice cell = column->cells[row];
            if (cell.size == 0 || scan->faults[row].kind != MR_NO_FAULT)
                continue;
            if (!mr_layout_records_type(layout, column->place))
                mr_survey_cell(findings, finding, layout, column->place, cell);
            else
                survey_recorded_text(findings, finding, layout, column->place, cell);
        }
    }
    return more;
}

const struct mr_file_format mr_text_format = {
    .name = "text",
    .endings = (const char *const[]){NULL},
    .files_sampled = 8,
    .inspects_columns = true,
    .inspect = inspect,
    .open = open_text,
    .read = read_text,
    .survey = survey_text,
};
