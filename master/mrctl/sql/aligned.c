#include "master/mrctl/sql/aligned.h"

#include <inttypes.h>

#include "common/format/text/recorded_types.h"
#include "common/format/text/splitter.h"
#include "common/text/utf8.h"
#include "common/text/width.h"

#define MEASURED_BYTES (4 * MR_MIB)

enum { WIDTH_MAX = 80 }; /* a cell that is wider pushes the rest of its own row aside */

struct column {
    size_t width;
    bool is_number;
};

struct mr_aligned_table {
    struct mr_command *command;
    const struct mr_layout *layout;
    struct mr_splitter splitter;
    struct column *columns;
    struct mr_buffer *waiting, *cell, *lines;
    bool has_header;
    uint64_t rows;
};

int mr_aligned_open(struct mr_command *command, const struct mr_layout *layout,
                    struct mr_aligned_table **opened)
{
    struct mr_arena *arena = &command->arena;
    struct mr_aligned_table *table = *opened = MR_NEW(arena, struct mr_aligned_table);
    *table = (struct mr_aligned_table){command,
                                       layout,
                                       .columns =
                                           MR_NEW_ARRAY(arena, struct column, layout->names.count),
                                       .waiting = mr_buffer_new(arena),
                                       .cell = mr_buffer_new(arena),
                                       .lines = mr_buffer_new(arena)};
    for (size_t i = 0; i < MR_MIN(layout->types.count, layout->names.count); i++) {
        enum mr_type_kind kind = mr_recorded_type(arena, layout->types.items[i]).kind;
        table->columns[i].is_number = kind == MR_TYPE_NUMBER || kind == MR_TYPE_DOUBLE;
    }
    return mr_splitter_open(arena, layout, &table->splitter, &command->error);
}

/* Those that break a line, or that turn the direction of what follows them. */
static bool changes_layout(uint32_t character)
{
    return (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* The text with escapes for what a terminal would act on. Good until the next call. */
static struct mr_slice harmless(struct mr_aligned_table *table, struct mr_slice text)
{
    static const char letters[' '] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    table->cell->size = 0;
    while (text.size > 0) {
        uint32_t character = 0;
        unsigned char first = (unsigned char)text.data[0];
        size_t size = mr_utf8_decode(text, &character);
        if (mr_utf8_printable(text) > 0 && !changes_layout(character))
            mr_buffer_append(table->cell, (struct mr_slice){text.data, size});
        else if (first < sizeof letters && letters[first] != '\0')
            mr_buffer_format(table->cell, "\\%c", letters[first]);
        else if (size > 1)
            mr_buffer_format(table->cell, "\\u%04" PRIx32, character);
        else
            mr_buffer_format(table->cell, "\\x%02x", first);
        text = mr_slice_from(text, MR_MAX(size, 1));
    }
    return mr_buffer_slice(table->cell);
}

static void repeat(struct mr_buffer *into, char byte, size_t count)
{
    memset(mr_buffer_reserve(into, count), byte, count);
    into->size += count;
}

static void measure_row(struct mr_aligned_table *table, const struct mr_slice *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t width = mr_text_width(harmless(table, cells[i]));
        table->columns[i].width = MR_MAX(table->columns[i].width, MR_MIN(width, WIDTH_MAX));
    }
}

static void format_row(struct mr_aligned_table *table, const struct mr_slice *cells, size_t count)
{
    struct mr_buffer *lines = table->lines;
    for (size_t i = 0; i < count; i++) {
        struct column column = table->columns[i];
        struct mr_slice text = harmless(table, cells[i]);
        size_t width = mr_text_width(text), room = column.width - MR_MIN(width, column.width);
        bool is_last = i + 1 == count, is_blank_end = is_last && text.size == 0;
        mr_buffer_append_text(lines, i == 0 ? "" : is_blank_end ? " |" : " | ");
        repeat(lines, ' ', column.is_number && !is_blank_end ? room : 0);
        mr_buffer_append(lines, text);
        repeat(lines, ' ', column.is_number || is_last ? 0 : room);
    }
    mr_buffer_append_byte(lines, '\n');
}

static int flush(struct mr_aligned_table *table)
{
    int result = mr_result_write(table->command, mr_buffer_slice(table->lines));
    table->lines->size = 0;
    return result;
}

/* Measures or prints the whole rows that are waiting, and drops those that it prints. */
static int take_rows(struct mr_aligned_table *table, bool prints)
{
    struct mr_splitter *splitter = &table->splitter;
    struct mr_slice text = mr_buffer_slice(table->waiting);
    const char *last = memrchr(text.data, '\n', text.size);
    if (last == NULL)
        return 0;
    text = mr_slice_between(text.data, last + 1);
    mr_splitter_start(splitter, text);
    while (mr_splitter_left(splitter) > 0) {
        enum mr_row_status status = mr_splitter_take_row(splitter, &table->command->error);
        if (status == MR_ROW_OPEN)
            break;
        if (status == MR_ROW_FAULTY)
            return -1;
        size_t count = MR_MIN(splitter->count, table->layout->names.count);
        (prints ? format_row : measure_row)(table, splitter->cells, count);
        table->rows += prints;
        if (table->lines->size > MR_MIB && flush(table) != 0)
            return -1;
    }
    if (prints)
        mr_buffer_consume(table->waiting, text.size - mr_splitter_left(splitter));
    return 0;
}

static int start(struct mr_aligned_table *table)
{
    mr_texts names = table->layout->names;
    struct mr_slice *header = MR_NEW_ARRAY(&table->command->arena, struct mr_slice, names.count);
    for (size_t i = 0; i < names.count; i++)
        header[i] = mr_slice_of(names.items[i]);
    measure_row(table, header, names.count);
    if (take_rows(table, false) != 0)
        return -1;
    format_row(table, header, names.count);
    for (size_t i = 0; i < names.count; i++) {
        mr_buffer_append_text(table->lines, i > 0 ? "-+-" : "");
        repeat(table->lines, '-', table->columns[i].width);
    }
    mr_buffer_append_byte(table->lines, '\n');
    table->has_header = true;
    return 0;
}

static int print_waiting(struct mr_aligned_table *table)
{
    return (!table->has_header && start(table) != 0) || take_rows(table, true) != 0 ? -1
                                                                                    : flush(table);
}

int mr_aligned_add(struct mr_aligned_table *table, struct mr_slice bytes)
{
    mr_buffer_append(table->waiting, bytes);
    return table->waiting->size >= MEASURED_BYTES ? print_waiting(table) : 0;
}

int mr_aligned_finish(struct mr_aligned_table *table)
{
    if (print_waiting(table) != 0)
        return -1;
    mr_buffer_format(table->lines, "(%" PRIu64 " row%s)\n", table->rows,
                     table->rows == 1 ? "" : "s");
    return flush(table);
}
