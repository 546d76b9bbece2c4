#include "common/format/text/tsv_writer.h"

#include "common/column/print.h"
#include "common/format/text/quoting.h"
#include "common/format/text/recorded_types.h"

struct tsv_writer {
    struct mr_writer writer;
    mr_columns columns;
};

static int write_rows(struct mr_writer *self, const struct mr_chunk *chunk, struct mr_buffer *into,
                      struct mr_error *error)
{
    mr_columns columns = ((struct tsv_writer *)self)->columns;
    for (size_t i = 0; i < chunk->selection.count; i++) {
        size_t row = mr_selected_row(chunk->selection, i);
        for (size_t column = 0; column < columns.count; column++) {
            const struct mr_vector *vector = &chunk->vectors[column];
            if (column > 0)
                mr_buffer_append_byte(into, '\t');
            if (mr_is_null(vector, row))
                continue;
            if (vector->form == MR_FORM_TEXTS)
                mr_append_quoted(into, vector->texts[row], '\t');
            else
                mr_print_cell(into, columns.items[column].type, vector, row);
        }
        mr_buffer_append_byte(into, '\n');
    }
    return 0;
}

static int finish(struct mr_writer *self, struct mr_buffer *into, struct mr_error *error)
{
    return 0;
}

int mr_tsv_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                       struct mr_writer **writer, struct mr_error *error)
{
    struct tsv_writer *tsv = MR_NEW(arena, struct tsv_writer);
    *tsv = (struct tsv_writer){{write_rows, finish}, request->columns};
    *writer = &tsv->writer;
    return 0;
}

struct mr_layout mr_tsv_layout(struct mr_arena *arena, mr_columns columns)
{
    struct mr_layout layout = {
        .is_exact = true, .width = columns.count, .separator = "\t", .quotes = true, .marks = "."};
    MR_EACH(column, columns) {
        *MR_PUSH(arena, layout.names) = column->name;
        *MR_PUSH(arena, layout.types) = mr_record_type(arena, column->type);
    }
    return layout;
}
