#include "common/expression/evaluator.h"
#include "jobs/operators/limit.h"

struct project {
    struct mr_operator base;
    struct mr_evaluator *projection;
};

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct project *project = (struct project *)self;
    struct mr_chunk result;
    if (mr_evaluate(project->projection, chunk, &result, self->context->error) != 0)
        return mr_retry_by_rows(self, chunk);
    return mr_push_on(self, result);
}

struct mr_operator *mr_project_new(struct mr_operator_context *context,
                                   const struct mr_relation *project, struct mr_operator *next)
{
    struct project *made = MR_NEW(context->arena, struct project);
    made->base = (struct mr_operator){push, mr_finish_next, next, context};
    made->projection =
        mr_evaluator_new(context->arena, mr_input_of(project)->columns, project->projection);
    return &made->base;
}
