/* Input: a job's spec on one line, then a file. The layout is detected, and the file must give the
 * same rows, bad records and line numbers whether it is read whole or in splits. */
#include <inttypes.h>

#include "common/config/yaml.h"
#include "common/format/text/detect.h"
#include "common/table/input.h"
#include "jobs/task.h"
#include "tests/fuzz/fuzz.h"

static struct mr_slice content;

struct table {
    struct mr_stored_file file;
    struct mr_request *request;
    struct mr_settled_input input;
    struct mr_bound_request bound;
};

struct transcript {
    struct mr_buffer *rows, *bad_records;
    uint64_t position, lines, records;
    bool has_stopped;
};

static int read_content(const struct mr_stored_file *file, uint64_t offset, char *into, size_t size,
                        struct mr_error *error)
{
    REQUIRE(offset <= content.size && size <= content.size - offset);
    memcpy(into, content.data + offset, size);
    return 0;
}

static void ignore_progress(void *owner)
{
}

static int note_bad_record(void *owner, const char *path, uint64_t line, const char *cause)
{
    struct transcript *transcript = owner;
    mr_buffer_format(transcript->bad_records, "%" PRIu64 ": %s\n", transcript->lines + line, cause);
    return 0;
}

static void note_rows(struct transcript *transcript, const struct table *table,
                      const struct mr_batch *batch)
{
    for (size_t row = 0; row < batch->count; row++) {
        mr_buffer_format(transcript->rows, "\n%" PRIu64 ": ",
                         transcript->lines + batch->line_numbers[row]);
        mr_buffer_append(transcript->rows, batch->lines[row]);
        for (size_t column = 0; column < batch->width; column++) {
            const struct mr_value *value = mr_batch_row(batch, row) + column;
            mr_buffer_append_byte(transcript->rows, value->is_missing ? '?' : '|');
            mr_buffer_append(transcript->rows, value->text);
            if (table->bound.values.items[column].type == MR_AS_NUMBER && !value->is_missing)
                mr_number_print(transcript->rows, value->number, 0);
        }
    }
}

/* As the scheduler has it: a split that guesses its start wrongly is read again from the right one.
 */
static void read_split(const struct table *table, struct mr_range range,
                       struct transcript *transcript)
{
    struct mr_arena arena = {0};
    struct mr_error error = {0};
    struct transcript before = *transcript;
    size_t rows_size = transcript->rows->size, bad_size = transcript->bad_records->size;
    struct mr_view_source source = {
        table->request, &table->bound, *table->input.files.items, range,
        .listener = {note_bad_record, .progress = ignore_progress, transcript}};
    struct mr_row_view *view = (table->request->is_table ? mr_table_view_open : mr_line_view_open)(
        &arena, &source, &error);
    REQUIRE(view != NULL);
    int more;
    while ((more = view->next(view, &error)) == 1)
        note_rows(transcript, table, &view->batch);
    transcript->has_stopped = is_refused(more, &error);
    if (transcript->has_stopped)
        note_bad_record(transcript, NULL, view->failed_line, error.message);
    transcript->position = view->extent.end;
    transcript->lines += view->extent.lines;
    transcript->records += view->records;
    bool began_wrongly = view->extent.begin != before.position;
    mr_arena_free(&arena);
    if (!began_wrongly || range.begins_at_record)
        return;
    *transcript = before;
    transcript->rows->size = rows_size;
    transcript->bad_records->size = bad_size;
    read_split(table, (struct mr_range){before.position, range.end, true}, transcript);
}

static struct transcript read_in_splits(struct mr_arena *arena, const struct table *table,
                                        uint64_t splits)
{
    struct transcript transcript = {mr_buffer_new(arena), mr_buffer_new(arena)};
    uint64_t size = table->file.size, split_size = size / splits + 1;
    for (uint64_t begin = 0; begin < size && !transcript.has_stopped; begin += split_size)
        read_split(table, (struct mr_range){begin, MR_MIN(begin + split_size, size)}, &transcript);
    return transcript;
}

static bool settle_layout(struct mr_arena *arena, struct mr_slice spec, struct table *table)
{
    struct mr_instance *instance = MR_NEW(arena, struct mr_instance);
    struct mr_error *error = MR_NEW(arena, struct mr_error);
    struct mr_node *step = MR_NEW(arena, struct mr_node);
    if (mr_yaml_parse(arena, "spec", spec, step, error) != 0 ||
        mr_instance_open(arena, step, instance, error) != 0 || instance->job->plan != NULL)
        return false;
    table->request = &instance->setup.inputs[0].query;
    table->request->wants_chunks = table->request->takes_doubles = false;
    struct mr_table_source source = {{&table->file, 1}, instance->format};
    if (source.format.from > MR_INPUT_CSV ||
        is_refused(mr_input_settle(arena, table->request, &source, &table->input, error), error) ||
        table->input.files.items->is_empty)
        return false;
    const struct mr_layout *layout = table->input.files.items->layout;
    if (table->request->is_table) {
        REQUIRE(layout->names.count == 0 || layout->names.count == layout->width);
        REQUIRE(mr_layout_describe(arena, layout)[0] != '\0');
        if (!table->input.table->is_certain)
            return false;
    }
    return !is_refused(mr_request_bind(arena, table->request, &table->input.model,
                                       table->input.table, &table->bound, error),
                       error);
}

void fuzz(struct mr_arena *arena, struct mr_slice input)
{
    static const struct mr_storage memory = {"memory://", .read = read_content};
    if (content.data == NULL)
        mr_storage_register(&memory);
    content = input;
    struct mr_slice spec = take_line(&content);
    struct table table = {{"memory://table", content.size}};
    if (!settle_layout(arena, spec, &table))
        return;
    struct transcript whole = read_in_splits(arena, &table, 1);
    if (!table.input.files.items->can_be_cut)
        return;
    for (uint64_t splits = 2; splits <= 18; splits *= 3) {
        struct transcript pieces = read_in_splits(arena, &table, splits);
        REQUIRE(buffers_equal(whole.rows, pieces.rows));
        REQUIRE(buffers_equal(whole.bad_records, pieces.bad_records));
        REQUIRE(whole.has_stopped || whole.records == pieces.records);
    }
}
