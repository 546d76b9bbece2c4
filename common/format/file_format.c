#include "common/format/file_format.h"

#include <strings.h>

#include "common/base/file.h"
#include "common/format/json/json_format.h"
#include "common/format/parquet/parquet_format.h"
#include "common/format/text/text_format.h"
#include "common/format/xlsx/xlsx_format.h"
#include "common/graph/splits.h"

static const struct mr_file_format *const formats[] = {
    [MR_INPUT_CSV] = &mr_text_format,  [MR_INPUT_JSONL] = &mr_json_format,
    [MR_INPUT_JSON] = &mr_json_format, [MR_INPUT_PARQUET] = &mr_parquet_format,
    [MR_INPUT_XLSX] = &mr_xlsx_format,
};

const struct mr_file_format *mr_file_format_of(enum mr_input_kind kind)
{
    return (size_t)kind < MR_COUNT(formats) ? formats[kind] : NULL;
}

static enum mr_input_kind kind_by_name(const char *path)
{
    size_t size = strlen(path) - strlen(mr_compression_suffix(mr_compression_of(path)));
    for (size_t kind = 0; kind < MR_COUNT(formats); kind++) {
        if (formats[kind] == NULL)
            continue;
        for (const char *const *ending = formats[kind]->endings; *ending != NULL; ending++)
            if (size >= strlen(*ending) &&
                strncasecmp(path + size - strlen(*ending), *ending, strlen(*ending)) == 0)
                return (enum mr_input_kind)kind;
    }
    return MR_INPUT_CSV;
}

int mr_file_format_choose(mr_stored_files files, const struct mr_format *options,
                          enum mr_input_kind *kind, struct mr_error *error)
{
    *kind = options->from;
    if (*kind != MR_INPUT_BY_NAME)
        return mr_file_format_of(*kind) != NULL
                   ? 0
                   : mr_fail(error, MR_ERROR_USAGE, "--from names a format that cannot be read");
    *kind = MR_INPUT_CSV;
    if (options->pattern != NULL || options->separator != NULL)
        return 0;
    const char *first = NULL;
    MR_EACH(file, files) {
        if (file->size == 0 && first != NULL)
            continue;
        enum mr_input_kind own = kind_by_name(file->path);
        if (first != NULL && own != *kind)
            return mr_fail(error, MR_ERROR_USAGE,
                           "%s is %s, but %s is %s; choose one table's files with a glob, or say "
                           "--from",
                           first, formats[*kind]->name, file->path, formats[own]->name);
        *kind = own;
        first = first == NULL && file->size > 0 ? file->path : first;
    }
    return 0;
}

void mr_file_scan_init(struct mr_file_scan *scan, struct mr_arena *arena,
                       const struct mr_scan_request *request, const struct mr_table_file *file,
                       struct mr_range range)
{
    /* Many small files would spend their time on clearing whole batches. */
    enum { LEAST_CAPACITY = 64, BYTES_OF_A_SHORT_ROW = 16 };
    size_t capacity = MR_MIN(mr_batch_capacity(request->columns.count),
                             LEAST_CAPACITY + mr_file_weight(&file->stored) / BYTES_OF_A_SHORT_ROW);
    *scan = (struct mr_file_scan){
        arena,
        request,
        file,
        range,
        .capacity = capacity,
        .line_numbers = MR_NEW_ARRAY(arena, uint64_t, capacity),
        .lines = request->wants_lines ? MR_NEW_ARRAY(arena, struct mr_slice, capacity) : NULL,
        .extent = {range.begin, range.end},
        .faults = MR_NEW_ARRAY(arena, struct mr_row_fault, capacity),
    };
}

void mr_file_scan_clear(struct mr_file_scan *scan)
{
    if (scan->fault_count > 0)
        memset(scan->faults, 0, scan->capacity * sizeof *scan->faults);
    mr_arena_free(&scan->causes);
    scan->count = scan->fault_count = 0;
}

void mr_file_scan_fault(struct mr_file_scan *scan, size_t row, enum mr_fault_kind kind,
                        const struct mr_error *error)
{
    if (scan->faults[row].kind != MR_NO_FAULT)
        return;
    if (kind == MR_FAULT_BAD_RECORD && error->kind == MR_ERROR_USAGE)
        kind = MR_FAULT_FATAL;
    scan->faults[row] =
        (struct mr_row_fault){kind, error->kind, mr_arena_text(&scan->causes, error->message)};
    scan->fault_count++;
}

struct mr_vector mr_file_scan_nulls(struct mr_file_scan *scan, struct mr_type type)
{
    uint8_t *nulls = mr_arena_allocate(scan->arena, scan->capacity, 1);
    enum mr_vector_form form = mr_form_of(type);
    return (struct mr_vector){
        form, .nulls = memset(nulls, 1, scan->capacity),
        .values = mr_arena_allocate(scan->arena, scan->capacity, mr_form_size(form))};
}
