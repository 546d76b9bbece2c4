#include "jobs/sql/task/sinks.h"

#include "jobs/operators/join/bloom.h"
#include "jobs/sql/task/census.h"

/* ---- A Bloom filter, as the task's summary ---- */

struct filter_sink {
    struct mr_operator base;
    struct mr_stage_run *run;
    struct mr_buffer *filter;
};

static int drop_rows(struct mr_operator *self, const struct mr_chunk *chunk)
{
    return 0;
}

static int finish_filter(struct mr_operator *self)
{
    const struct filter_sink *sink = (struct filter_sink *)self;
    mr_stage_summarize(sink->run, mr_buffer_slice(sink->filter));
    return 0;
}

static struct mr_operator *open_filter(struct mr_operator_context *context,
                                       struct mr_stage_run *run, const struct mr_program *program)
{
    struct filter_sink *sink = MR_NEW(context->arena, struct filter_sink);
    *sink = (struct filter_sink){
        {drop_rows, finish_filter, NULL, context}, run, mr_buffer_new(context->arena)};
    return mr_bloom_build_new(context, program->relation->columns, program->output.keys,
                              program->output.filter_size, sink->filter, &sink->base);
}

static struct mr_operator *open_exchange(struct mr_operator_context *context,
                                         struct mr_stage_run *run, const struct mr_program *program)
{
    struct mr_operator *writer = mr_exchange_writer_new(context, run, program);
    return program->output.takes_census
               ? mr_census_taker_new(context, run, &program->output, writer)
               : writer;
}

struct mr_operator *mr_output_open(struct mr_operator_context *context, struct mr_stage_run *run,
                                   const struct mr_program *program)
{
    switch (program->output.kind) {
    case MR_TO_RESULT:
        return mr_result_sink_new(context, run, program);
    case MR_TO_BLOOM_FILTER:
        return open_filter(context, run, program);
    default:
        return open_exchange(context, run, program);
    }
}
