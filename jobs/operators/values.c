#include "common/expression/evaluator.h"
#include "jobs/operators/operator.h"
#include "jobs/operators/picker.h"

static int append_row(struct mr_operator_context *context, const struct mr_relation *values,
                      size_t row, struct mr_chunk_builder *rows)
{
    struct mr_arena scratch = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < rows->width; i++) {
        const struct mr_expression *cell = values->values.cells.items[row * rows->width + i];
        struct mr_scalar value;
        status = mr_evaluate_constant(&scratch, cell, &value, context->error);
        if (status == 0)
            mr_vector_append_scalar(&rows->columns[i], value);
    }
    mr_arena_free(&scratch);
    rows->count++;
    return status;
}

int mr_values_push(struct mr_operator_context *context, const struct mr_relation *values,
                   struct mr_operator *next)
{
    struct mr_chunk_builder *rows =
        mr_chunk_builder_new(context->arena, mr_types_of_columns(context->arena, values->columns));
    int status = 0;
    for (size_t row = 0; status == 0 && row < values->values.rows; row++) {
        status = append_row(context, values, row, rows);
        if (status == 0 && (rows->count == MR_CHUNK_ROWS || row + 1 == values->values.rows)) {
            struct mr_chunk chunk = mr_chunk_builder_view(rows, 0);
            status = next->push(next, &chunk);
            mr_chunk_builder_clear(rows);
        }
    }
    return status;
}
