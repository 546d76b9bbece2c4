/* Input: a job's spec on one line, then a file. The layout is detected, and the file must give the
 * same rows, bad records and line numbers whether it is read whole or in splits. */
#include <inttypes.h>

#include "common/config/yaml.h"
#include "common/format/text/detect.h"
#include "common/table/reader.h"
#include "jobs/registry.h"
#include "tests/fuzz/fuzz.h"

static struct mr_slice content;

struct table {
    struct mr_stored_file file;
    const struct mr_request *query;
    struct mr_layout layout;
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

static int note_bad_record(void *owner, uint64_t line, const char *cause)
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
    struct mr_reader reader;
    struct mr_error error = {0};
    REQUIRE(mr_reader_open(&arena, &table->file, range, table->query, &table->bound, &reader,
                           &error) == 0);
    if (reader.line_buffer.source.begin != transcript->position)
        REQUIRE(mr_reader_open(&arena, &table->file,
                               (struct mr_range){transcript->position, range.end, true},
                               table->query, &table->bound, &reader, &error) == 0);
    reader.reject = note_bad_record;
    reader.owner = transcript;
    for (int more = 1; more == 1;) {
        more = mr_reader_next(&reader, &error);
        note_rows(transcript, table, &reader.batch);
        transcript->has_stopped = is_refused(more, &error);
    }
    if (transcript->has_stopped)
        note_bad_record(transcript, reader.failed_line, error.message);
    transcript->position = reader.line_buffer.source.end;
    transcript->lines += reader.splitter.lines;
    transcript->records += reader.records;
    mr_arena_free(&arena);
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
    struct mr_doubts doubts;
    if (mr_yaml_parse(arena, "spec", spec, step, error) != 0 ||
        mr_instance_open(arena, step, instance, error) != 0)
        return false;
    table->query = &instance->setup.inputs[0].query;
    table->layout = (struct mr_layout){instance->format.encoding, instance->format.skip_lines};
    if (table->query->is_table) {
        struct mr_expectation expected = {&instance->format, table->query};
        if (is_refused(
                mr_layout_detect(arena, &table->file, &expected, &table->layout, &doubts, error),
                error) ||
            (table->layout.separator == NULL && table->layout.pattern == NULL))
            return false;
        REQUIRE(table->layout.names.count == 0 || table->layout.names.count == table->layout.width);
        REQUIRE(mr_layout_describe(arena, &table->layout)[0] != '\0');
    }
    return !is_refused(
        mr_request_bind(arena, table->query, &table->layout, &table->layout, &table->bound, error),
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
    if (!mr_encoding_can_be_cut(table.layout.encoding))
        return;
    for (uint64_t splits = 2; splits <= 18; splits *= 3) {
        struct transcript pieces = read_in_splits(arena, &table, splits);
        REQUIRE(buffers_equal(whole.rows, pieces.rows));
        REQUIRE(buffers_equal(whole.bad_records, pieces.bad_records));
        REQUIRE(whole.records == pieces.records);
    }
}
