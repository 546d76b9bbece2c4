/* Input: format options on one line, then a file of text or JSON. However the file is split, its
 * survey must give the same types, and its scan the same rows, bad records and line numbers. No
 * cell may then be a misfit, and the index of plain rows must change nothing. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/column/print.h"
#include "common/config/yaml.h"
#include "common/format/text/cutter.h"
#include "common/text/utf8.h"
#include "tests/fuzz/fuzz.h"

static struct mr_slice content;

struct reading {
    struct mr_arena *arena;
    const struct mr_table *table;
    bool is_survey, has_stopped, has_misfit;
    mr_slices surveys;
    struct mr_buffer *transcript;
    uint64_t position, lines;
};

static int read_content(const struct mr_stored_file *file, uint64_t offset, char *into, size_t size,
                        struct mr_error *error)
{
    REQUIRE(offset <= content.size && size <= content.size - offset);
    memcpy(into, content.data + offset, size);
    return 0;
}

static int note_bad_record(void *owner, const char *path, uint64_t line, const char *cause)
{
    struct reading *reading = owner;
    /* A split that began wrongly may meet anything, so only a whole file is held to its types. */
    reading->has_misfit |=
        (mr_starts_with(cause, "column ") && strstr(cause, "closing quote") == NULL) ||
        mr_ends_with(cause, "is not among the table's fields");
    mr_buffer_format(reading->transcript, "\n%" PRIu64 " is bad: %s", reading->lines + line, cause);
    return 0;
}

static void note_rows(struct reading *reading, const struct mr_scan *scan)
{
    for (size_t i = 0; i < scan->chunk.selection.count; i++) {
        size_t row = mr_selected_row(scan->chunk.selection, i);
        mr_buffer_format(reading->transcript, "\n%" PRIu64 ": ",
                         reading->lines + scan->line_numbers[row]);
        mr_buffer_append(reading->transcript, scan->lines[row]);
        for (size_t column = 0; column < scan->chunk.width; column++) {
            const struct mr_vector *vector = &scan->chunk.vectors[column];
            mr_buffer_append_byte(reading->transcript, mr_is_null(vector, row) ? '?' : '|');
            mr_print_cell(reading->transcript, reading->table->columns.items[column].type, vector,
                          row);
        }
    }
}

/* False if the split did not begin where the one before it ended, and then it leaves no trace. */
static bool read_split(struct reading *reading, struct mr_range range)
{
    struct mr_arena arena = {0};
    struct mr_error error = {0};
    struct mr_scan_request request = {reading->table, .wants_all_fields = true, .wants_lines = true,
                                      .listener = {note_bad_record, .owner = reading}};
    for (size_t field = 0; field < reading->table->columns.count; field++)
        *MR_PUSH(&arena, request.columns) = (struct mr_scan_column){field, .is_key = true};
    struct mr_table_split split = {reading->table->files, range};
    struct mr_scan *scan = mr_scan_open(&arena, &request, &split);
    struct mr_buffer *survey = mr_buffer_new(reading->arena);
    size_t size = reading->transcript->size;
    int more = reading->is_survey ? mr_scan_survey(scan, survey, &error) : 1;
    while (more == 1 && (more = mr_scan_next(scan, &error)) == 1)
        note_rows(reading, scan);
    bool is_right = scan->extent.begin == reading->position;
    if (is_right) {
        reading->has_stopped = is_refused(more, &error);
        mr_buffer_append_text(reading->transcript, more < 0 ? error.message : "");
        *MR_PUSH(reading->arena, reading->surveys) = mr_buffer_slice(survey);
        reading->position = scan->extent.end;
        reading->lines += scan->extent.lines;
    } else {
        reading->transcript->size = size;
    }
    mr_arena_free(&arena);
    return is_right;
}

static struct reading read_in_splits(struct mr_arena *arena, const struct mr_table *table,
                                     bool is_survey, uint64_t splits)
{
    struct reading reading = {arena, table, is_survey, .transcript = mr_buffer_new(arena)};
    uint64_t step = content.size / splits + 1;
    for (uint64_t begin = 0; begin < content.size && !reading.has_stopped; begin += step) {
        uint64_t end = MR_MIN(begin + step, content.size);
        if (!read_split(&reading, (struct mr_range){begin, end}))
            REQUIRE(read_split(&reading, (struct mr_range){reading.position, end, true}));
    }
    return reading;
}

static void require_same_columns(const struct mr_table *a, const struct mr_table *b)
{
    REQUIRE(a->columns.count == b->columns.count);
    for (size_t i = 0; i < a->columns.count; i++) {
        const char *first = a->facts[i].odd_cell, *second = b->facts[i].odd_cell;
        REQUIRE(strcmp(a->columns.items[i].name, b->columns.items[i].name) == 0);
        REQUIRE(mr_type_equal(a->columns.items[i].type, b->columns.items[i].type));
        REQUIRE(first == NULL || second == NULL ? first == second : strcmp(first, second) == 0);
    }
}

static struct mr_buffer *cut_text(struct mr_arena *arena, const struct mr_table *table,
                                  bool uses_index)
{
    struct mr_buffer *transcript = mr_buffer_new(arena);
    struct mr_scan_request request = {table, .wants_lines = true};
    struct mr_file_scan scan;
    struct mr_cutter *cutter = MR_NEW(arena, struct mr_cutter);
    struct mr_error error;
    mr_cut_columns columns = {0};
    mr_file_scan_init(&scan, arena, &request, table->files.items,
                      (struct mr_range){0, content.size});
    for (size_t place = 0; place < scan.file->layout->width; place++)
        *MR_PUSH(arena, columns) =
            (struct mr_cut_column){place, MR_NEW_ARRAY(arena, struct mr_slice, scan.capacity)};
    REQUIRE(mr_cutter_open(&scan, columns, cutter, &error) == 0);
    if (!uses_index) {
        free(cutter->index);
        cutter->index = NULL;
    }
    for (; mr_cutter_next(cutter, &error) == 1; mr_file_scan_clear(&scan)) {
        for (size_t row = 0; row < scan.count; row++) {
            mr_buffer_format(transcript, "\n%" PRIu64 " %d ", scan.line_numbers[row],
                             scan.faults[row].kind);
            mr_buffer_append(transcript, scan.lines[row]);
            MR_EACH(column, columns) {
                mr_buffer_append_byte(transcript, '|');
                mr_buffer_append(transcript, column->cells[row]);
            }
        }
    }
    mr_file_scan_clear(&scan);
    return transcript;
}

/* As the table jobs read: any column as text, or as a number. */
static void read_untyped(struct mr_arena *arena, const struct mr_table *table,
                         enum mr_column_reading how)
{
    struct mr_scan_request request = {table, .is_sampling = true};
    struct mr_table_split split = {table->files, {0, content.size}};
    struct mr_buffer *printed = mr_buffer_new(arena);
    struct mr_error error;
    for (size_t field = 0; field < table->columns.count; field++)
        if (table->facts[field].origin == MR_FROM_FILE)
            *MR_PUSH(arena, request.columns) = (struct mr_scan_column){field, .reading = how};
    for (struct mr_scan *scan = mr_scan_open(arena, &request, &split);
         mr_scan_next(scan, &error) == 1;) {
        for (size_t column = 0; column < scan->chunk.width; column++) {
            const struct mr_vector *vector = &scan->chunk.vectors[column];
            REQUIRE(how == MR_READ_TEXT ? vector->form == MR_FORM_TEXTS && vector->nulls == NULL
                                        : vector->form != MR_FORM_TEXTS);
            for (size_t i = 0; i < scan->chunk.selection.count; i++)
                mr_print_cell(printed, mr_scan_column_type(table, &request.columns.items[column]),
                              vector, mr_selected_row(scan->chunk.selection, i));
        }
    }
    REQUIRE(mr_utf8_is_valid(mr_buffer_slice(printed)));
}

void fuzz(struct mr_arena *arena, struct mr_slice input)
{
    static const struct mr_storage memory = {"memory://", .read = read_content};
    if (content.data == NULL)
        mr_storage_register(&memory);
    content = input;
    struct mr_slice options = take_line(&content);
    struct mr_stored_file file = {"memory://table", content.size};
    struct mr_table_source source = {{&file, 1}};
    struct mr_error error = {0};
    struct mr_node map;
    struct mr_table *table, *surveyed;
    if (mr_yaml_parse(arena, "options", options, &map, &error) != 0 ||
        mr_format_read(arena, &map, &source.format, &error) != 0 ||
        is_refused(mr_table_open(arena, &source, &table, &error), &error) ||
        table->files.items[0].is_empty || !table->is_certain)
        return;
    if (table->options.from == MR_INPUT_CSV)
        REQUIRE(buffers_equal(cut_text(arena, table, true), cut_text(arena, table, false)));
    read_untyped(arena, table, MR_READ_TEXT);
    read_untyped(arena, table, MR_READ_NUMBER);
    struct reading whole = read_in_splits(arena, table, false, 1);
    REQUIRE(!whole.has_misfit || table->files.items[0].layout->types.count > 0);
    for (uint64_t splits = 2; splits <= 7 && table->files.items[0].can_be_cut; splits += 5) {
        REQUIRE(buffers_equal(whole.transcript,
                              read_in_splits(arena, table, false, splits).transcript));
        struct reading survey = read_in_splits(arena, table, true, splits);
        REQUIRE(!survey.has_stopped);
        source.surveys = survey.surveys;
        REQUIRE(mr_table_open(arena, &source, &surveyed, &error) == 0);
        require_same_columns(table, surveyed);
    }
}
