#include "common/format/json/json_writer.h"

#include "common/column/print.h"

struct json_writer {
    struct mr_writer base;
    mr_columns columns;
    mr_slices openings; /* what stands before each column's value */
};

static int write_rows(struct mr_writer *self, const struct mr_chunk *chunk, struct mr_buffer *into,
                      struct mr_error *error)
{
    const struct json_writer *writer = (struct json_writer *)self;
    for (size_t i = 0; i < chunk->selection.count; i++) {
        size_t row = mr_selected_row(chunk->selection, i);
        for (size_t column = 0; column < writer->columns.count; column++) {
            struct mr_type type = writer->columns.items[column].type;
            mr_buffer_append(into, writer->openings.items[column]);
            mr_print_json(into, type, mr_scalar_at(type, &chunk->vectors[column], row));
        }
        mr_buffer_append_text(into, "}\n");
    }
    return 0;
}

static int finish(struct mr_writer *self, struct mr_buffer *into, struct mr_error *error)
{
    return 0;
}

int mr_json_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                        struct mr_writer **opened, struct mr_error *error)
{
    struct json_writer *writer = MR_NEW(arena, struct json_writer);
    *writer = (struct json_writer){{write_rows, finish}, request->columns};
    MR_EACH(column, request->columns) {
        struct mr_buffer opening = {0};
        mr_buffer_append_byte(&opening, writer->openings.count == 0 ? '{' : ',');
        mr_print_json_string(&opening, mr_slice_of(column->name));
        mr_buffer_append_byte(&opening, ':');
        *MR_PUSH(arena, writer->openings) = mr_slice_of(mr_buffer_finish(&opening, arena));
    }
    *opened = &writer->base;
    return 0;
}
