/* The input is a Parquet file. What can be read of its flat columns is written, and must read back
 * the same. */
#include "common/column/print.h"
#include "common/format/parquet/measure.h"
#include "common/format/scan.h"
#include "common/format/writer.h"
#include "common/text/utf8.h"
#include "tests/fuzz/fuzz.h"

enum { ROWS_MAX = 5000, COLUMNS_MAX = 40 };

static struct mr_slice content;

static int read_content(const struct mr_stored_file *file, uint64_t offset, char *into, size_t size,
                        struct mr_error *error)
{
    REQUIRE(offset <= content.size && size <= content.size - offset);
    memcpy(into, content.data + offset, size);
    return 0;
}

struct pass {
    struct mr_arena *arena;
    mr_columns columns;
    struct mr_buffer *printed, *written;
    struct mr_measurer *measurer;
    struct mr_writer *writer;
};

static void print_rows(struct pass *pass, const struct mr_chunk *chunk)
{
    for (size_t i = 0; i < chunk->selection.count; i++) {
        for (size_t column = 0; column < pass->columns.count; column++) {
            struct mr_type type = pass->columns.items[column].type;
            size_t start = pass->printed->size;
            mr_print_cell(pass->printed, type, &chunk->vectors[column],
                          mr_selected_row(chunk->selection, i));
            REQUIRE(mr_utf8_is_valid(mr_slice_from(mr_buffer_slice(pass->printed), start)));
            if (mr_type_is_nested(type))
                pass->printed->size = start;
            mr_buffer_append_byte(pass->printed, '\t');
        }
    }
}

/* False if the file is refused, or too large. */
static bool read_table(struct pass *pass)
{
    struct mr_stored_file *file = MR_NEW(pass->arena, struct mr_stored_file);
    struct mr_table_source *source = MR_NEW(pass->arena, struct mr_table_source);
    struct mr_table *table;
    struct mr_error error = {0};
    *file = (struct mr_stored_file){"memory://table.parquet", content.size};
    source->files = (mr_stored_files){file, 1};
    if (is_refused(mr_table_open(pass->arena, source, &table, &error), &error) ||
        table->columns.count > COLUMNS_MAX || table->rows > ROWS_MAX)
        return false;
    struct mr_budget *budget = MR_NEW(pass->arena, struct mr_budget);
    struct mr_scan_request request = {table, .budget = budget};
    budget->limit = MR_MIB;
    pass->columns = (mr_columns){0};
    for (size_t i = 0; i < table->columns.count && table->facts[i].origin == MR_FROM_FILE; i++) {
        MR_PUSH(pass->arena, request.columns)->field = i;
        *MR_PUSH(pass->arena, pass->columns) = table->columns.items[i];
    }
    if (pass->measurer == NULL)
        pass->measurer = mr_measurer_new(pass->arena, pass->columns);
    struct mr_table_split split = {table->files, {0, content.size}};
    struct mr_scan *scan = mr_scan_open(pass->arena, &request, &split);
    int more;
    while ((more = mr_scan_next(scan, &error)) > 0 && scan->rows <= ROWS_MAX) {
        print_rows(pass, &scan->chunk);
        mr_measurer_add(pass->measurer, &scan->chunk);
        REQUIRE(pass->writer == NULL ||
                pass->writer->write(pass->writer, &scan->chunk, pass->written, &error) == 0);
    }
    return !is_refused(more, &error) && more == 0 && pass->columns.count > 0;
}

void fuzz(struct mr_arena *arena, struct mr_slice input)
{
    static const struct mr_storage memory = {"memory://", .read = read_content};
    if (content.data == NULL)
        mr_storage_register(&memory);
    content = input;
    struct pass first = {arena, .printed = mr_buffer_new(arena), .written = mr_buffer_new(arena)};
    struct pass second = {arena, .printed = mr_buffer_new(arena)};
    struct mr_error error = {0};
    if (!read_table(&first))
        return;
    struct mr_writer_request request = {first.columns,
                                        .measure = mr_measurer_result(first.measurer)};
    if (is_refused(mr_writer_open(arena, MR_AS_PARQUET, &request, &first.writer, &error), &error))
        return;
    first.printed->size = 0;
    REQUIRE(read_table(&first) && first.writer->finish(first.writer, first.written, &error) == 0);
    content = mr_buffer_slice(first.written);
    REQUIRE(!read_table(&second) || buffers_equal(first.printed, second.printed));
}
