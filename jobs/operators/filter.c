#include "common/expression/evaluator.h"
#include "jobs/operators/limit.h"
#include "jobs/operators/picker.h"

struct filter {
    struct mr_operator base;
    struct mr_evaluator *conditions;
    struct mr_picker output;
};

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct filter *filter = (struct filter *)self;
    struct mr_selection kept;
    if (mr_evaluate_filter(filter->conditions, chunk, &kept, self->context->error) != 0)
        return mr_retry_by_rows(self, chunk);
    return mr_push_on(self, mr_pick(&filter->output, chunk->vectors, kept));
}

struct mr_operator *mr_filter_new(struct mr_operator_context *context,
                                  const struct mr_relation *filter, struct mr_operator *next)
{
    mr_typed_columns input = mr_input_of(filter)->columns;
    struct filter *made = MR_NEW(context->arena, struct filter);
    made->base = (struct mr_operator){push, mr_finish_next, next, context};
    made->conditions = mr_evaluator_new(context->arena, input, filter->conditions);
    made->output = mr_picker_of(context->arena, input, filter->columns);
    return &made->base;
}
