#include "common/format/result_rows.h"

#include <inttypes.h>

#include "common/format/finding.h"
#include "common/format/result.h"
#include "common/format/writer.h"

static int fail_in_scan(const struct mr_scan *scan, struct mr_error *error)
{
    return scan->failed_line == 0
               ? -1
               : mr_fail_within(error, "%s:%" PRIu64, scan->file->stored.path, scan->failed_line);
}

static int open_table(struct mr_arena *arena, const struct mr_table_source *source,
                      struct mr_result_rows *rows, struct mr_error *error)
{
    struct mr_table *table;
    struct mr_stage stage = {0};
    if (mr_table_open(arena, source, &table, error) != 0 ||
        mr_table_assign(arena, table, &stage, &(mr_texts){0}, error) != 0)
        return -1;
    rows->request.table = table;
    struct mr_range range = {0, stage.files.count > 0 ? stage.files.items[0].stored.size : 0, true};
    return mr_table_split_of(arena, stage.files, stage.layouts, range, &rows->split, error);
}

static int find_true_types(struct mr_arena *arena, struct mr_table_source *source,
                           struct mr_result_rows *rows, struct mr_error *error)
{
    struct mr_buffer *survey = mr_buffer_new(arena);
    struct mr_scan *scan = mr_scan_open(arena, &rows->request, &rows->split);
    if (mr_scan_survey(scan, survey, error) != 0)
        return fail_in_scan(scan, error);
    *MR_PUSH(arena, source->surveys) = mr_buffer_slice(survey);
    return open_table(arena, source, rows, error);
}

/* A table has those of folders last. */
static int want_columns(struct mr_arena *arena, const struct mr_manifest *manifest,
                        struct mr_result_rows *rows, struct mr_error *error)
{
    mr_columns found = rows->request.table->columns;
    struct mr_name_index fields = {.ignores_case = true};
    for (size_t i = 0; i < found.count; i++)
        mr_name_add(arena, &fields, mr_slice_of(found.items[i].name), i);
    MR_EACH(column, rows->columns) {
        size_t field = mr_name_find(&fields, mr_slice_of(column->name));
        if (field == MR_NO_NAME)
            return mr_fail(error, MR_ERROR_INPUT, "%s names the column %s, which the parts lack",
                           manifest->file.path, column->name);
        MR_PUSH(arena, rows->request.columns)->field = field;
        column->type = found.items[field].type;
    }
    return 0;
}

int mr_result_rows_open(struct mr_arena *arena, const struct mr_manifest *manifest,
                        mr_stored_files parts, enum mr_cell_reading reading,
                        struct mr_result_rows *rows, struct mr_error *error)
{
    const struct mr_layout *layout = &manifest->layout;
    struct mr_table_source *source = MR_NEW(arena, struct mr_table_source);
    bool lacks_types = false;
    for (size_t i = 0; i < layout->width; i++)
        lacks_types |= !mr_layout_records_type(layout, i);
    *rows = (struct mr_result_rows){mr_recorded_columns(arena, layout)};
    source->files = parts;
    if (reading == MR_CELLS_AS_SPELT && mr_has_delimited_parts(layout))
        source->types = mr_columns_as_spelt(arena, layout);
    if (parts.count > 0 &&
        (open_table(arena, source, rows, error) != 0 ||
         (lacks_types && reading == MR_CELLS_TYPED && !rows->request.table->is_certain &&
          find_true_types(arena, source, rows, error) != 0) ||
         (mr_keep_unordered_dates(arena, rows->request.table, &source->types) &&
          open_table(arena, source, rows, error) != 0) ||
         want_columns(arena, manifest, rows, error) != 0))
        return -1;
    for (size_t i = 0; i < layout->names.count; i++)
        rows->columns.items[i].name = layout->names.items[i];
    return 0;
}

int mr_result_rows_visit(const struct mr_result_rows *rows,
                         int (*visit)(void *owner, const struct mr_chunk *chunk), void *owner,
                         struct mr_error *error)
{
    if (rows->split.files.count == 0)
        return 0;
    struct mr_arena arena = {0};
    struct mr_scan *scan = mr_scan_open(&arena, &rows->request, &rows->split);
    int result = 0, more = 0;
    while (result == 0 && (more = mr_scan_next(scan, error)) > 0)
        result = visit(owner, &scan->chunk);
    if (more < 0)
        result = fail_in_scan(scan, error);
    mr_arena_free(&arena);
    return result;
}

struct printing {
    int (*visit)(void *owner, struct mr_slice text);
    void *owner;
    struct mr_error *error;
    struct mr_buffer *text;
    struct mr_writer *writer;
};

static int print_chunk(void *object, const struct mr_chunk *chunk)
{
    struct printing *printing = object;
    printing->text->size = 0;
    if (printing->writer->write(printing->writer, chunk, printing->text, printing->error) != 0)
        return -1;
    return printing->visit(printing->owner, mr_buffer_slice(printing->text));
}

int mr_result_rows_visit_text(const struct mr_result_rows *rows,
                              int (*visit)(void *owner, struct mr_slice text), void *owner,
                              struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct printing printing = {visit, owner, error, mr_buffer_new(&arena)};
    int result = mr_writer_open(&arena, MR_AS_TSV, &(struct mr_writer_request){rows->columns},
                                &printing.writer, error);
    if (result == 0)
        result = mr_result_rows_visit(rows, print_chunk, &printing, error);
    mr_arena_free(&arena);
    return result;
}
