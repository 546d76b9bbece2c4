#include "common/format/folders.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "common/format/cell_reader.h"
#include "common/format/inference.h"
#include "common/text/utf8.h"

#define NULL_VALUE "__HIVE_DEFAULT_PARTITION__"

/* A folder's value is written by a program: with a point, and with no currency to mind. */
static const struct mr_layout folder_layout = {
    .width = 1, .marks = ".", .is_mark_known = true, .mixes_currencies = true};

/* A padded copy, with U+FFFD for each byte that is not UTF-8. */
static struct mr_slice valid_text(struct mr_arena *arena, struct mr_slice text)
{
    const char *copy = mr_arena_copy(arena, text);
    if (mr_utf8_is_valid(text))
        return (struct mr_slice){copy, text.size};
    json_t *json = mr_json_text(copy);
    copy = mr_arena_text(arena, json_string_value(json));
    json_decref(json);
    return mr_slice_of(copy);
}

static struct mr_slice decode(struct mr_arena *arena, struct mr_slice text)
{
    char *decoded = mr_arena_copy(arena, text);
    size_t size = 0;
    for (size_t at = 0; at < text.size; at++) {
        const char *next = text.data + at;
        bool is_escape = *next == '%' && at + 2 < text.size && isxdigit((unsigned char)next[1]) &&
                         isxdigit((unsigned char)next[2]);
        decoded[size++] =
            (char)(is_escape ? strtol((char[]){next[1], next[2], '\0'}, NULL, 16) : *next);
        at += is_escape ? 2 : 0;
    }
    struct mr_slice result = {decoded, size};
    return valid_text(arena, mr_utf8_is_valid(result) ? result : text);
}

static struct mr_folder_column *find_column(mr_folder_columns columns, struct mr_slice name)
{
    MR_EACH(column, columns)
        if (mr_utf8_equal_ignoring_case(column->name, name))
            return column;
    return NULL;
}

mr_folder_columns mr_folder_columns_of(struct mr_arena *arena, const char *path)
{
    mr_folder_columns columns = {0};
    for (const char *end; (end = strchr(path, '/')) != NULL; path = end + 1) {
        const char *equals = memchr(path, '=', (size_t)(end - path));
        if (equals == NULL || equals == path)
            continue;
        struct mr_slice value = mr_slice_between(equals + 1, end);
        bool is_null = mr_slice_equal(value, mr_slice_of(NULL_VALUE));
        struct mr_folder_column own = {decode(arena, mr_slice_between(path, equals)),
                                       decode(arena, is_null ? MR_EMPTY : value), is_null};
        struct mr_folder_column *outer = find_column(columns, own.name);
        *(outer != NULL ? outer : MR_PUSH(arena, columns)) = own;
    }
    return columns;
}

static void encode(struct mr_buffer *into, struct mr_slice text, bool escapes_first)
{
    for (size_t at = 0; at < text.size; at++) {
        unsigned char byte = (unsigned char)text.data[at];
        if (byte < ' ' || strchr("\"#%'*/:=?\\\x7f{[]^", byte) != NULL ||
            (at == 0 && escapes_first))
            mr_buffer_format(into, "%%%02X", byte);
        else
            mr_buffer_append_byte(into, (char)byte);
    }
}

/* Beyond Hive's: a name that would hide the folder, and text that Hive or DuckDB takes for NULL. */
void mr_folder_name(struct mr_buffer *into, const char *column, struct mr_scalar text)
{
    encode(into, mr_slice_of(column), mr_name_is_hidden(column));
    mr_buffer_append_byte(into, '=');
    if (text.is_null)
        mr_buffer_append_text(into, NULL_VALUE);
    else
        encode(into, text.text,
               mr_slice_equal(text.text, mr_slice_of(NULL_VALUE)) ||
                   mr_utf8_equal_ignoring_case(text.text, mr_slice_of("null")));
}

static bool have_one_folder(const char *a, const char *b)
{
    return mr_slice_equal(mr_slice_between(a, mr_path_name(a)),
                          mr_slice_between(b, mr_path_name(b)));
}

static bool differs(mr_folder_columns a, mr_folder_columns b, struct mr_slice name)
{
    const struct mr_folder_column *first = find_column(a, name), *second = find_column(b, name);
    return first == NULL || second == NULL
               ? first != second
               : !mr_slice_equal(first->value, second->value) || first->is_null != second->is_null;
}

bool *mr_survey_folders(struct mr_arena *arena, mr_table_files files, struct mr_findings *findings)
{
    bool *varies = MR_NEW_ARRAY(arena, bool, MR_COLUMNS_MAX + 1);
    mr_folder_columns first = {0};
    for (size_t i = 0; i < files.count; i++) {
        struct mr_arena scratch = {0};
        findings->path = files.items[i].stored.path;
        if (i > 0 && have_one_folder(findings->path, files.items[i - 1].stored.path))
            continue;
        mr_folder_columns own = mr_folder_columns_of(i == 0 ? arena : &scratch, findings->path);
        first = i == 0 ? own : first;
        MR_EACH(column, own)
            mr_survey_cell(findings,
                           mr_finding_field(findings, &findings->root, column->name)->eldest,
                           &folder_layout, 0, column->value);
        for (size_t field = 0, place = 0; field < findings->root.fields.count; field++) {
            const struct mr_finding *finding = findings->root.fields.items[field];
            if (finding->eldest == finding) {
                varies[place] = varies[place] || differs(first, own, finding->name);
                place++;
            }
        }
        mr_arena_free(&scratch);
    }
    return varies;
}

int mr_path_value(struct mr_arena *arena, const struct mr_table *table,
                  const struct mr_scan_column *column, const char *path, struct mr_scalar *value,
                  struct mr_error *error)
{
    const char *name = table->columns.items[column->field].name;
    struct mr_type type = mr_scan_column_type(table, column);
    struct mr_slice text = valid_text(arena, mr_slice_of(mr_path_as_given(path)));
    const struct mr_column_facts *facts = &table->facts[column->field];
    bool is_null = false;
    if (facts->origin == MR_FROM_FOLDER) {
        const struct mr_folder_column *own =
            find_column(mr_folder_columns_of(arena, path), mr_slice_of(name));
        text = own != NULL ? own->value : MR_EMPTY_TEXT;
        is_null = own == NULL || (facts->is_recorded ? own->is_null : text.size == 0);
    }
    if (mr_form_of(type) == MR_FORM_TEXTS) {
        *value = mr_text_scalar(text);
        value->is_null = is_null && column->reading != MR_READ_TEXT;
        return 0;
    }
    struct mr_layout layout = folder_layout;
    struct mr_row_fault fault = {0};
    struct mr_file_scan scan = {arena, &(struct mr_scan_request){table}, .faults = &fault};
    layout.names = (mr_texts){&name, 1};
    layout.time_zone = table->options.time_zone;
    layout.date_order = table->options.date_order;
    struct mr_cell_reader reader = {&scan, &layout, .is_declared = true,
                                    .is_as_printed = facts->is_recorded};
    *value = mr_read_cell(&reader, type, text, 0);
    int result = fault.kind == MR_NO_FAULT
                     ? 0
                     : mr_fail(error, fault.error_kind, "%s: %s", path, fault.cause);
    mr_arena_free(&scan.causes);
    return result;
}
