#include "common/format/export.h"

#include "common/format/parquet/measure.h"
#include "common/format/parquet/splice.h"
#include "common/format/result_rows.h"
#include "common/format/text/delimited_writer.h"
#include "common/format/text/quoting.h"
#include "common/format/xlsx/xlsx_writer.h"

#define PIECE_BYTES MR_MIB

struct exporter {
    struct mr_arena arena;
    const struct mr_manifest *manifest;
    struct mr_export *export;
    struct mr_error *error;
    mr_stored_files parts;
    struct mr_buffer *bytes; /* that wait to be put */

    struct mr_measurer *measurer;
    struct mr_writer *writer;
    uint64_t rows;
};

static int put(struct exporter *exporter, struct mr_slice bytes)
{
    return bytes.size > 0 ? exporter->export->put(exporter->export->owner, bytes) : 0;
}

static int flush(struct exporter *exporter)
{
    int result = put(exporter, mr_buffer_slice(exporter->bytes));
    exporter->bytes->size = 0;
    return result;
}

/* ---- Joining parts ---- */

/* All of the part is read, so that its checksum is checked. The range is of its expanded bytes. */
static int copy_part(struct exporter *exporter, const struct mr_stored_file *part,
                     struct mr_range range)
{
    struct mr_arena arena = {0};
    struct mr_buffer *piece = mr_buffer_new(&arena);
    struct mr_source source;
    struct mr_range whole = {0, part->size};
    int more = mr_source_open(&arena, part, whole, &source, exporter->error) == 0 ? 1 : -1;
    source.has_been_identified = true;
    for (uint64_t offset = 0;
         more > 0 && (more = mr_source_read(&source, PIECE_BYTES, piece, exporter->error)) > 0;
         offset += piece->size, piece->size = 0) {
        uint64_t begin = MR_MAX(range.begin, offset), end = MR_MIN(range.end, offset + piece->size);
        if (begin < end &&
            put(exporter, (struct mr_slice){piece->data + (begin - offset), end - begin}) != 0)
            more = -1;
    }
    mr_arena_free(&arena);
    return more;
}

static int put_header(struct exporter *exporter)
{
    const struct mr_layout *layout = &exporter->manifest->layout;
    if (layout->names.count == 0 || layout->separator == NULL)
        return 0;
    MR_EACH(name, layout->names) {
        struct mr_slice padded = mr_slice_of(mr_arena_text(&exporter->arena, *name));
        mr_buffer_append_text(exporter->bytes, name > layout->names.items ? layout->separator : "");
        if (layout->quotes)
            mr_append_quoted(exporter->bytes, padded, layout->separator[0]);
        else
            mr_buffer_append(exporter->bytes, padded);
    }
    mr_buffer_append_byte(exporter->bytes, '\n');
    return flush(exporter);
}

static int join_text(struct exporter *exporter)
{
    const struct mr_layout *layout = &exporter->manifest->layout;
    struct mr_slice header =
        layout->form == MR_AS_CSV ? mr_csv_header(&exporter->arena, layout->names) : MR_EMPTY;
    if (put(exporter, header) != 0 || (layout->form == MR_AS_WRITTEN &&
                                       exporter->export->has_header && put_header(exporter) != 0))
        return -1;
    MR_EACH(part, exporter->parts)
        if (copy_part(exporter, part, (struct mr_range){header.size, UINT64_MAX}) != 0)
            return -1;
    return 0;
}

static int join_parquet(struct exporter *exporter)
{
    struct mr_parquet_splice *splice = mr_parquet_splice_new(&exporter->arena);
    MR_EACH(part, exporter->parts) {
        struct mr_range pages;
        if (mr_parquet_splice_add(splice, part, &pages, exporter->error) != 0 ||
            copy_part(exporter, part, pages) != 0)
            return -1;
    }
    mr_parquet_splice_finish(splice, exporter->bytes);
    return flush(exporter);
}

static bool can_join(const struct exporter *exporter)
{
    const struct mr_layout *layout = &exporter->manifest->layout;
    enum mr_output_form wanted = exporter->export->form;
    if (layout->partitioned_by.count > 0 ||
        (layout->form == MR_AS_PARQUET && exporter->parts.count == 0))
        return false;
    if (layout->form != MR_AS_WRITTEN || wanted != MR_AS_TSV)
        return layout->form == wanted;
    return layout->width == 0 || (layout->is_exact && layout->quotes && layout->separator != NULL &&
                                  strcmp(layout->separator, "\t") == 0);
}

/* ---- Writing anew ---- */

static int measure_chunk(void *owner, const struct mr_chunk *chunk)
{
    mr_measurer_add(((struct exporter *)owner)->measurer, chunk);
    return 0;
}

static int count_chunk(void *owner, const struct mr_chunk *chunk)
{
    struct exporter *exporter = owner;
    return mr_xlsx_check_rows(exporter->rows += chunk->selection.count, exporter->error);
}

static int write_chunk(void *owner, const struct mr_chunk *chunk)
{
    struct exporter *exporter = owner;
    if (exporter->writer->write(exporter->writer, chunk, exporter->bytes, exporter->error) != 0)
        return -1;
    return exporter->bytes->size >= PIECE_BYTES ? flush(exporter) : 0;
}

/* Two forms need to see all rows before they write one. */
static int look_ahead(struct exporter *exporter, const struct mr_result_rows *rows,
                      struct mr_writer_request *request)
{
    if (exporter->export->form == MR_AS_XLSX)
        return mr_result_rows_visit(rows, count_chunk, exporter, exporter->error);
    if (exporter->export->form != MR_AS_PARQUET)
        return 0;
    exporter->measurer = mr_measurer_new(&exporter->arena, rows->columns);
    if (mr_measurer_is_needed(exporter->measurer) &&
        mr_result_rows_visit(rows, measure_chunk, exporter, exporter->error) != 0)
        return -1;
    request->measure = mr_measurer_result(exporter->measurer);
    return 0;
}

static int rewrite(struct exporter *exporter)
{
    struct mr_export *export = exporter->export;
    struct mr_error *error = exporter->error;
    struct mr_result_rows rows;
    if (exporter->manifest->layout.width == 0)
        return mr_fail(error, MR_ERROR_USAGE, MR_HAS_NO_COLUMNS);
    if (mr_result_rows_open(&exporter->arena, exporter->manifest, exporter->parts,
                            mr_form_has_types(export->form) ? MR_CELLS_TYPED : MR_CELLS_AS_SPELT,
                            &rows, error) != 0)
        return -1;
    struct mr_writer_request request = {rows.columns, export->has_header,
                                        .scratch_folder = export->scratch_folder};
    if (look_ahead(exporter, &rows, &request) != 0 ||
        mr_writer_open(&exporter->arena, export->form, &request, &exporter->writer, error) != 0 ||
        mr_result_rows_visit(&rows, write_chunk, exporter, error) != 0 ||
        exporter->writer->finish(exporter->writer, exporter->bytes, error) != 0)
        return -1;
    export->guarded_cells = exporter->writer->guarded_cells;
    return flush(exporter);
}

int mr_export_result(const struct mr_manifest *manifest, struct mr_export *export,
                     struct mr_error *error)
{
    struct exporter exporter = {.manifest = manifest, .export = export, .error = error};
    exporter.bytes = mr_buffer_new(&exporter.arena);
    int result = mr_manifest_list_parts(&exporter.arena, manifest, &exporter.parts, error);
    if (result == 0)
        result = !can_join(&exporter)            ? rewrite(&exporter)
                 : export->form == MR_AS_PARQUET ? join_parquet(&exporter)
                                                 : join_text(&exporter);
    mr_arena_free(&exporter.arena);
    return result;
}
