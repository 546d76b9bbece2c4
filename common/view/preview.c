#include "common/view/preview.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "common/format/text/splitter.h"
#include "common/storage/manifest.h"
#include "common/storage/source.h"
#include "common/text/utf8.h"
#include "common/view/json_text.h"
#include "common/view/leaders.h"
#include "common/view/private_folders.h"
#include "common/view/provenance.h"

/* An escape makes one byte six. Even so, these keep a preview within MR_PREVIEW_SIZE_MAX. */
enum { ROWS_MAX = 5000, COLUMNS_MAX = 100, TYPE_SIZE_MAX = 40 };
#define ROWS_SIZE_MAX (512 * MR_KIB)
#define LEADERS_SIZE_MAX (256 * MR_KIB)
#define READ_SIZE_MAX MR_MIB

struct rows {
    size_t size_max;
    struct mr_buffer *json; /* with commas between them */
    uint64_t count, cut_cells;
    bool is_partial;
};

struct preview {
    struct mr_arena arena;
    struct mr_error *error;
    struct mr_manifest manifest;
    json_t *fields;        /* of the manifest */
    mr_stored_files parts; /* those that may be read, and are not empty */
    bool has_more_parts;
    struct mr_result_rows *rows; /* of those, unless they are text with all columns; or NULL */
    struct mr_splitter splitter;
    size_t width;           /* of the rows that are kept */
    struct mr_buffer *text; /* of the part that is being read */
    uint64_t bytes_read, stored_bytes;
    struct rows first, leading;
    struct mr_leaders leaders;
    mr_texts private_folders;
    struct mr_buffer *shown; /* room for a text without them */
};

static struct mr_slice as_shown(const struct preview *preview, struct mr_slice text)
{
    return mr_private_folders_omit(preview->private_folders, text, preview->shown);
}

static void keep_row(const struct preview *preview, struct rows *rows, const struct mr_slice *cells,
                     size_t count)
{
    size_t size_before = rows->json->size, cut_cells = 0;
    json_t *row = json_array();
    for (size_t i = 0; i < preview->width; i++) {
        struct mr_slice cell = i < count ? as_shown(preview, cells[i]) : MR_EMPTY;
        json_array_append_new(row, mr_json_cell(cell));
        cut_cells += cell.size > MR_CELL_SIZE_MAX;
    }
    mr_buffer_append_text(rows->json, rows->count > 0 ? "," : "");
    mr_json_append(rows->json, row);
    if (rows->count == ROWS_MAX || rows->json->size > rows->size_max) {
        rows->json->size = size_before;
        rows->is_partial = true;
        return;
    }
    rows->count++;
    rows->cut_cells += cut_cells;
}

/* A line that is not a row of the table is shown whole, in the first column. */
static void keep_rows(struct preview *preview, struct mr_slice text, struct rows *rows)
{
    struct mr_splitter *splitter = &preview->splitter;
    bool is_table = preview->manifest.layout.width > 0;
    if (text.size == 0)
        return;
    mr_splitter_start(splitter, text);
    while (mr_splitter_left(splitter) > 0 && !rows->is_partial) {
        struct mr_error fault;
        enum mr_row_status status = is_table ? mr_splitter_take_row(splitter, &fault) : MR_ROW_OPEN;
        if (status == MR_ROW_OPEN && is_table && preview->bytes_read >= READ_SIZE_MAX)
            return;
        if (status == MR_ROW_OPEN)
            mr_splitter_take_line(splitter);
        if (status == MR_ROW_READ)
            keep_row(preview, rows, splitter->cells, splitter->count);
        else
            keep_row(preview, rows, &splitter->row, 1);
    }
}

/* Returns 1 if the part goes on past what may be read. */
static int read_start(struct preview *preview, const struct mr_stored_file *file)
{
    struct mr_arena arena = {0};
    struct mr_source source;
    size_t room = READ_SIZE_MAX - preview->bytes_read;
    struct mr_range whole = {0, file->size};
    int more = mr_source_open(&arena, file, whole, &source, preview->error) == 0 ? 1 : -1;
    for (preview->text->size = 0; more > 0 && preview->text->size < room;)
        more = mr_source_read(&source, room - preview->text->size, preview->text, preview->error);
    preview->bytes_read += preview->text->size;
    mr_arena_free(&arena);
    return more;
}

/* Drops a line that reading has cut, unless there would be nothing to show without it. */
static void end_at_line(struct preview *preview, bool is_cut)
{
    struct mr_buffer *text = preview->text;
    size_t size = text->size;
    while (size > 0 && !mr_is_line_end(text->data[size - 1]))
        size--;
    if (is_cut && (size > 0 || preview->first.count > 0))
        text->size = size;
    else if (size < text->size)
        mr_buffer_append_byte(text, '\n');
}

/* Returns 1 once it has enough. */
static int keep_text(void *owner, struct mr_slice text)
{
    struct preview *preview = owner;
    keep_rows(preview, text, &preview->first);
    return preview->first.is_partial;
}

static int read_first_rows(struct preview *preview)
{
    if (preview->rows != NULL &&
        mr_result_rows_visit_text(preview->rows, keep_text, preview, preview->error) < 0)
        return -1;
    for (size_t i = 0;
         preview->rows == NULL && i < preview->parts.count && !preview->first.is_partial; i++) {
        int more = read_start(preview, &preview->parts.items[i]);
        if (more < 0)
            return -1;
        end_at_line(preview, more > 0);
        keep_rows(preview, mr_buffer_slice(preview->text), &preview->first);
        preview->first.is_partial |= more > 0;
    }
    preview->first.is_partial |= preview->has_more_parts;
    return 0;
}

/* The rows of these are charted in their own order or not at all, so a search would be wasted. */
static bool may_chart_leaders(const json_t *chart)
{
    const char *kind = json_string_value(json_object_get(chart, "kind"));
    return kind == NULL || (strcmp(kind, "ranking") != 0 && strcmp(kind, "none") != 0);
}

static int read_leaders(struct preview *preview, uint64_t size_max)
{
    if (mr_leaders_find(&preview->arena, preview->parts, preview->rows, &preview->manifest.layout,
                        size_max, &preview->leaders, preview->error) != 0)
        return -1;
    keep_rows(preview, preview->leaders.text, &preview->leading);
    return 0;
}

static int list_parts(struct preview *preview, size_t parts_max)
{
    mr_stored_files files;
    if (mr_manifest_list_parts(&preview->arena, &preview->manifest, &files, preview->error) != 0)
        return -1;
    MR_EACH(file, files) {
        preview->stored_bytes += file->size;
        if (file->size > 0 && preview->parts.count == parts_max)
            preview->has_more_parts = true;
        else if (file->size > 0)
            *MR_PUSH(&preview->arena, preview->parts) = *file;
    }
    return 0;
}

static json_t *describe_columns(const struct preview *preview)
{
    const struct mr_layout *layout = &preview->manifest.layout;
    json_t *columns = json_array();
    for (size_t i = 0; i < preview->width; i++) {
        char mark[] = {(char)(layout->width > 0 ? mr_layout_mark(layout, i) : '.'), '\0'};
        json_t *name = i < layout->names.count
                           ? mr_json_cell(as_shown(preview, mr_slice_of(layout->names.items[i])))
                           : NULL;
        const char *type = i < layout->types.count ? layout->types.items[i] : "";
        json_array_append_new(
            columns,
            json_pack("{s:o?, s:o, s:o*}", "name", name, "decimal_mark", mr_json_text(mark), "type",
                      *type != '\0' ? mr_json_cut(mr_slice_of(type), TYPE_SIZE_MAX) : NULL));
    }
    return columns;
}

static json_int_t counter(const struct preview *preview, const char *name)
{
    return json_integer_value(json_object_get(json_object_get(preview->fields, "counters"), name));
}

/* A pipeline's counters are sums over its steps, so they do not tell how many rows it left. */
static json_t *count_rows(const struct preview *preview)
{
    json_int_t shown = (json_int_t)preview->first.count, count = counter(preview, "OUTPUT_RECORDS");
    if (!preview->first.is_partial)
        return json_integer(shown);
    if (preview->leaders.is_whole && !preview->has_more_parts)
        return json_integer((json_int_t)preview->leaders.among);
    bool is_pipeline = json_object_get(json_object_get(preview->fields, "spec"), "steps") != NULL;
    return !is_pipeline && count > shown ? json_integer(count) : json_null();
}

static json_t *describe_warnings(const struct preview *preview)
{
    static const char *const names[] = {MR_BAD_RECORDS,     MR_MISSING_VALUES, MR_POSSIBLE_TOTALS,
                                        MR_UNLABELLED_ROWS, MR_TOTALS_DROPPED, MR_LEFT_UNMATCHED,
                                        MR_RIGHT_UNMATCHED};
    json_t *warnings = json_object();
    for (size_t i = 0; i < MR_COUNT(names); i++)
        json_object_set_new(warnings, names[i], json_integer(counter(preview, names[i])));
    return warnings;
}

static json_t *describe_result(const struct preview *preview, const char *output)
{
    /* clang-format off */
    return json_pack("{s:i, s:o, s:I, s:o, s:I, s:o, s:I, s:I, s:o}",
                     "format_version", MR_PREVIEW_VERSION,
                     "output", mr_json_cell(mr_slice_of(output)),
                     "input_rows", counter(preview, "MAP_INPUT_RECORDS"),
                     "warnings", describe_warnings(preview),
                     "bytes", (json_int_t)preview->stored_bytes,
                     "row_count", count_rows(preview),
                     "column_count", (json_int_t)MR_MAX(preview->manifest.layout.width, 1),
                     "cut_cells", (json_int_t)preview->first.cut_cells,
                     "columns", describe_columns(preview));
    /* clang-format on */
}

/* Ends an object with its member `rows`. */
static void write_rows(const struct rows *rows, struct mr_buffer *into)
{
    mr_buffer_append_text(into, ",\"rows\":[");
    mr_buffer_append(into, mr_buffer_slice(rows->json));
    mr_buffer_append_text(into, "]}");
}

static void write_leaders(const struct preview *preview, struct mr_buffer *into)
{
    const struct mr_leaders *leaders = &preview->leaders;
    mr_buffer_format(into, ",\"leaders\":{\"among\":%" PRIu64 ",\"ranked\":[", leaders->among);
    for (size_t i = 0; i < leaders->ranked.count; i++)
        mr_buffer_format(into, "%s%zu", i > 0 ? "," : "", leaders->ranked.items[i]);
    mr_buffer_append_byte(into, ']');
    write_rows(&preview->leading, into);
}

static void write_json(const struct preview *preview, json_t *head, struct mr_buffer *into)
{
    mr_json_append(into, json_incref(head));
    into->size--; /* the closing brace */
    if (preview->leading.count > 0 && !preview->leading.is_partial)
        write_leaders(preview, into);
    write_rows(&preview->first, into);
}

/* From here on, the manifest's layout is that of the text which the preview is made of. */
static int open_rows(struct preview *preview)
{
    struct mr_layout *layout = &preview->manifest.layout;
    if (layout->form == MR_AS_WRITTEN && layout->partitioned_by.count == 0)
        return 0;
    layout->separator = "\t";
    preview->rows = MR_NEW(&preview->arena, struct mr_result_rows);
    return mr_result_rows_open(&preview->arena, &preview->manifest, preview->parts,
                               MR_CELLS_AS_SPELT, preview->rows, preview->error);
}

static int open_output(struct preview *preview, const char *output, size_t parts_max)
{
    struct mr_manifest *manifest = &preview->manifest;
    int found = mr_manifest_load(&preview->arena, output, manifest, preview->error);
    if (found == 0)
        return mr_fail(preview->error, MR_ERROR_INPUT,
                       "%s is not a folder that a job wrote with -o: there is no " MR_MANIFEST_NAME
                       " in it",
                       output);
    if (found < 0 || list_parts(preview, parts_max) != 0 || open_rows(preview) != 0)
        return -1;
    /* It has been parsed before. */
    preview->fields = json_loadb(manifest->text.data, manifest->text.size, 0, NULL);
    preview->width = MR_MIN(MR_MAX(manifest->layout.width, 1), COLUMNS_MAX);
    return mr_splitter_open(&preview->arena, &manifest->layout, &preview->splitter, preview->error);
}

static void cut_to_name(json_t *path)
{
    if (!json_is_string(path))
        return;
    const char *text = json_string_value(path), *end = text + strlen(text);
    while (end > text && end[-1] == '/')
        end--;
    const char *slash = memrchr(text, '/', (size_t)(end - text));
    text = slash != NULL ? slash + 1 : text;
    json_string_setn(path, text, (size_t)(end - text));
}

static void add_private_folder(struct preview *preview, const json_t *path)
{
    if (json_is_string(path))
        mr_private_folders_add(&preview->arena, &preview->private_folders, json_string_value(path));
}

static void omit_folders(struct preview *preview, const char *output, json_t *presentation)
{
    const json_t *inputs = json_object_get(presentation, "inputs");
    mr_private_folders_add(&preview->arena, &preview->private_folders, output);
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        add_private_folder(preview, json_array_get(inputs, i));
        cut_to_name(json_array_get(inputs, i));
    }
    mr_texts_sort_distinct(&preview->private_folders);
    mr_private_folders_omit_within(preview->private_folders, presentation);
}

static json_t *describe_origin(struct preview *preview, const char *output,
                               struct mr_preview_effort effort)
{
    const struct mr_manifest *manifest = &preview->manifest;
    json_t *presentation = manifest->presentation != NULL || effort.present == NULL
                               ? json_incref(manifest->presentation)
                               : effort.present(manifest->spec);
    if (effort.is_for_report)
        omit_folders(preview, output, presentation);
    json_t *origin = mr_provenance_to_json(manifest->spec, presentation);
    json_decref(presentation);
    return origin;
}

static void finish_for_report(const struct preview *preview, json_t *head)
{
    cut_to_name(json_object_get(head, "output"));
    cut_to_name(json_object_get(head, "downloaded_to"));
    mr_private_folders_omit_within(preview->private_folders, json_object_get(head, "name"));
    if (json_is_array(preview->manifest.stages))
        json_object_set(head, "stages", preview->manifest.stages);
}

int mr_preview_write(const char *output, struct mr_preview_effort effort, struct mr_buffer *into,
                     struct mr_error *error)
{
    struct preview preview = {.error = error};
    preview.text = mr_buffer_new(&preview.arena);
    preview.first = (struct rows){ROWS_SIZE_MAX, mr_buffer_new(&preview.arena)};
    preview.leading = (struct rows){LEADERS_SIZE_MAX, mr_buffer_new(&preview.arena)};
    preview.shown = mr_buffer_new(&preview.arena);
    int result = open_output(&preview, output, effort.parts);
    json_t *head = result == 0 ? describe_origin(&preview, output, effort) : NULL;
    result = result == 0 ? read_first_rows(&preview) : -1;
    if (result == 0 && preview.first.is_partial && preview.manifest.layout.width <= COLUMNS_MAX &&
        may_chart_leaders(json_object_get(head, "chart")))
        result = read_leaders(&preview, effort.bytes);
    if (result == 0) {
        json_object_update_new(head, describe_result(&preview, output));
        if (effort.is_for_report)
            finish_for_report(&preview, head);
        write_json(&preview, head, into);
    }
    json_decref(head);
    json_decref(preview.fields);
    mr_arena_free(&preview.arena);
    return result;
}

void mr_preview_write_failure(const struct mr_error *error, struct mr_buffer *into)
{
    mr_json_append(into, json_pack("{s:i, s:o}", "format_version", MR_PREVIEW_VERSION, "error",
                                   mr_json_text(error->message)));
}
