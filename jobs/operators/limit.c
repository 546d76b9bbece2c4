#include "jobs/operators/limit.h"

struct limit {
    struct mr_operator base;
    uint64_t to_skip, to_give;
    size_t *places; /* of its columns in the input */
    struct mr_chunk output;
    uint16_t rows[MR_CHUNK_ROWS];
};

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct limit *limit = (struct limit *)self;
    size_t skipped = MR_MIN(limit->to_skip, chunk->selection.count);
    size_t given = MR_MIN(limit->to_give, chunk->selection.count - skipped);
    limit->to_skip -= skipped;
    limit->to_give -= given;
    int result = 0;
    if (given > 0) {
        for (size_t i = 0; i < limit->output.width; i++)
            limit->output.vectors[i] = chunk->vectors[limit->places[i]];
        limit->output.selection = mr_selection_part(chunk->selection, skipped, given, limit->rows);
        result = self->next->push(self->next, &limit->output);
    }
    return result == 0 && limit->to_give == 0 ? MR_HAS_ENOUGH : result;
}

static int finish(struct mr_operator *self)
{
    return self->next->finish(self->next);
}

struct mr_operator *mr_limit_new(struct mr_operator_context *context,
                                 const struct mr_relation *limit, struct mr_operator *next)
{
    size_t width = limit->columns.count;
    struct limit *self = MR_NEW(context->arena, struct limit);
    *self = (struct limit){{push, finish, next, context},
                           limit->limit.offset,
                           limit->limit.count,
                           MR_NEW_ARRAY(context->arena, size_t, width),
                           {MR_NEW_ARRAY(context->arena, struct mr_vector, width), width}};
    for (size_t i = 0; i < width; i++)
        self->places[i] = mr_column_place(mr_input_of(limit)->columns, limit->columns.items[i].id);
    return &self->base;
}
