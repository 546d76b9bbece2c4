#include "common/format/json/json_format.h"

#include "common/format/json/column.h"
#include "common/format/json/object.h"
#include "common/format/json/records.h"
#include "common/format/json/values.h"
#include "common/storage/prefetch.h"
#include "common/text/utf8.h"

struct json_reader {
    struct mr_file_scan *scan;
    struct mr_json_records records;
    struct mr_json_object *object;
    MR_LIST(struct mr_slice *) values; /* of each wanted field, by row */
    MR_LIST(struct mr_json_column *) columns;
    struct mr_text_pool pool; /* of a survey */
};

static int inspect_files(const struct mr_inspection *inspection, struct mr_prefetch *prefetch,
                         struct mr_error *error)
{
    const struct mr_table_source *source = inspection->source;
    const struct mr_format *options = &source->format;
    struct mr_layout *layouts = MR_NEW_ARRAY(inspection->arena, struct mr_layout, 2);
    layouts[false] = layouts[true] =
        (struct mr_layout){options->encoding,
                           .is_exact = true,
                           .marks = options->decimal == MR_MARK_COMMA ? "," : ".",
                           .date_order = options->date_order,
                           .time_zone = options->time_zone,
                           .nulls = options->null,
                           .mixes_currencies = options->any_currency,
                           .is_mark_known = true};
    layouts[true].separator = MR_JSON_LINES;
    MR_EACH(file, inspection->files)
        mr_prefetch_add_start(prefetch, &file->stored);
    MR_EACH(file, inspection->files) {
        bool has_lines;
        if (mr_json_has_lines(mr_prefetch_take(prefetch, &file->stored, 0), options->encoding,
                              &has_lines, &file->is_empty, error) != 0)
            return -1;
        file->layout = &layouts[has_lines];
        file->can_be_cut = has_lines && mr_compression_of(file->stored.path) == MR_PLAIN &&
                           mr_encoding_can_be_cut(options->encoding);
        if (source->progress != NULL)
            source->progress(source->owner);
    }
    return 0;
}

static int inspect(const struct mr_inspection *inspection, struct mr_error *error)
{
    struct mr_arena arena = {0};
    int result = inspect_files(inspection, mr_prefetch_new(&arena), error);
    mr_arena_free(&arena);
    return result;
}

static void release(void *object)
{
    mr_text_pool_free(&((struct json_reader *)object)->pool);
}

static int open_json(struct mr_file_scan *scan, bool is_survey, void **opened,
                     struct mr_error *error)
{
    const struct mr_table *table = scan->request->table;
    struct json_reader *reader = *opened = MR_NEW(scan->arena, struct json_reader);
    if (scan->file->layout == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM, "%s came without its layout",
                       scan->file->stored.path);
    mr_arena_defer(scan->arena, release, reader);
    reader->scan = scan;
    /* A key named `filename` is a field that came late, and hides the column of that name. */
    size_t width = table->columns.count;
    width -= width > 0 && table->facts[width - 1].origin == MR_FROM_FILENAME;
    reader->object = mr_json_object_new(scan->arena, table->columns.items, width);
    MR_EACH(column, scan->columns) {
        struct mr_slice **values = &reader->object->values[column->wanted->field];
        if (*values == NULL)
            *MR_PUSH(scan->arena, reader->values) = *values =
                MR_NEW_ARRAY(scan->arena, struct mr_slice, scan->capacity);
        *MR_PUSH(scan->arena, reader->columns) = mr_json_column_new(scan, column, *values);
    }
    if (is_survey)
        scan->lines = MR_NEW_ARRAY(scan->arena, struct mr_slice, scan->capacity);
    return mr_json_records_open(scan, &reader->records, error);
}

static void refuse_record(struct json_reader *reader, struct mr_slice record, size_t row)
{
    struct mr_error error;
    if (mr_utf8_is_valid(record))
        mr_json_explain(record, &error);
    else
        mr_explain_bad_text(record, reader->scan->file->layout->encoding, &error);
    mr_file_scan_fault(reader->scan, row, MR_FAULT_BAD_RECORD, &error);
    MR_EACH(values, reader->values)
        (*values)[row].size = 0;
}

static const char *find_line_end(const char *at)
{
    struct mr_scanner scanner = mr_scanner_at(at, '\n');
    return mr_scanner_next(&scanner);
}

/* Adds the next line to the batch, unless it is blank. */
MR_INLINE void take_record(struct json_reader *reader)
{
    struct mr_file_scan *scan = reader->scan;
    const char *start = reader->records.at;
    if (MR_UNLIKELY(*start != '{') && memcmp(start, "\ufeff", strlen("\ufeff")) == 0)
        start += strlen("\ufeff"); /* files that were joined keep their BOMs */
    start = mr_json_skip_blanks(start);
    if (MR_UNLIKELY(mr_is_line_end(*start))) {
        mr_json_records_pass(&reader->records, start);
        return;
    }
    size_t row = scan->count++;
    const char *end = *start == '{' ? mr_json_object_split(reader->object, start, row) : NULL;
    bool is_sound = end != NULL && mr_is_line_end(*(end = mr_json_skip_blanks(end)));
    struct mr_slice record =
        mr_slice_between(start, MR_LIKELY(is_sound) ? end : find_line_end(start));
    if (MR_LIKELY(is_sound && (reader->records.is_valid_text || mr_utf8_is_valid(record))))
        mr_json_object_check(reader->object, scan->request->wants_all_fields, scan, row);
    else
        refuse_record(reader, record, row);
    if (scan->lines != NULL)
        scan->lines[row] = record;
    scan->line_numbers[row] = mr_json_records_pass(&reader->records, record.data + record.size);
}

static int take_records(struct json_reader *reader, struct mr_error *error)
{
    struct mr_file_scan *scan = reader->scan;
    if (reader->records.at == reader->records.end) {
        int more = mr_json_records_load(&reader->records, error);
        if (more != 1)
            return more;
    }
    MR_EACH(values, reader->values)
        memset(*values, 0, scan->capacity * sizeof **values);
    while (scan->count < scan->capacity && reader->records.at < reader->records.end)
        take_record(reader);
    return 1;
}

static int read_json(void *opened, struct mr_error *error)
{
    struct json_reader *reader = opened;
    int more = take_records(reader, error);
    for (size_t i = 0; more == 1 && i < reader->columns.count; i++)
        reader->scan->vectors[i] = mr_json_column_read(reader->columns.items[i]);
    return more;
}

static int survey_json(void *opened, struct mr_findings *findings, struct mr_error *error)
{
    struct json_reader *reader = opened;
    struct mr_file_scan *scan = reader->scan;
    int more = take_records(reader, error);
    for (size_t row = 0; row < scan->count; row++) {
        findings->line = scan->line_numbers[row];
        mr_text_pool_clear(&reader->pool);
        if (scan->faults[row].kind == MR_NO_FAULT)
            mr_json_survey_value(findings, &findings->root, scan->file->layout, scan->lines[row],
                                 &reader->pool);
    }
    return more;
}

const struct mr_file_format mr_json_format = {
    .name = "JSON",
    .endings = (const char *const[]){".jsonl", ".ndjson", ".json", NULL},
    .files_sampled = 8,
    .inspect = inspect,
    .open = open_json,
    .read = read_json,
    .survey = survey_json,
};
