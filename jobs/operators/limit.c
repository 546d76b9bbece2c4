#include "jobs/operators/limit.h"

#include "jobs/operators/picker.h"

struct limit {
    struct mr_operator base;
    uint64_t to_skip, to_give;
    struct mr_picker output;
    uint16_t rows[MR_CHUNK_ROWS];
};

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct limit *limit = (struct limit *)self;
    size_t skipped = MR_MIN(limit->to_skip, chunk->selection.count);
    size_t given = MR_MIN(limit->to_give, chunk->selection.count - skipped);
    limit->to_skip -= skipped;
    limit->to_give -= given;
    struct mr_selection rows = mr_selection_part(chunk->selection, skipped, given, limit->rows);
    int result = mr_push_on(self, mr_pick(&limit->output, chunk->vectors, rows));
    return result == 0 && limit->to_give == 0 ? MR_HAS_ENOUGH : result;
}

struct mr_operator *mr_limit_new(struct mr_operator_context *context,
                                 const struct mr_relation *limit, struct mr_operator *next)
{
    struct limit *self = MR_NEW(context->arena, struct limit);
    *self =
        (struct limit){{push, mr_finish_next, next, context},
                       limit->limit.offset,
                       limit->limit.count,
                       mr_picker_of(context->arena, mr_input_of(limit)->columns, limit->columns)};
    return &self->base;
}

int mr_retry_by_rows(struct mr_operator *self, const struct mr_chunk *chunk)
{
    if (chunk->selection.count <= 1 || self->context->error->kind != MR_ERROR_INPUT)
        return -1;
    *self->context->error = (struct mr_error){0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < chunk->selection.count; i++) {
        uint16_t row = (uint16_t)mr_selected_row(chunk->selection, i);
        result = self->push(self, &(struct mr_chunk){chunk->vectors, chunk->width, {&row, 1}});
    }
    return result;
}
