#include "jobs/sql/task/sinks.h"

#include "common/format/writer.h"
#include "jobs/operators/join/bloom.h"

/* ---- The result: each task writes one part ---- */

struct result_sink {
    struct mr_operator base;
    struct mr_writer *writer;
    struct mr_part_writer *part;
    struct mr_buffer *bytes;
    uint64_t rows; /* in `bytes` */
};

static int hand_over(struct result_sink *sink, bool is_last)
{
    int result = mr_part_write(sink->part, mr_buffer_slice(sink->bytes), sink->rows, is_last);
    sink->bytes->size = 0;
    sink->rows = 0;
    return result;
}

static int push_result(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct result_sink *sink = (struct result_sink *)self;
    if (sink->writer->write(sink->writer, chunk, sink->bytes, self->context->error) != 0)
        return -1;
    sink->rows += chunk->selection.count;
    return sink->bytes->size >= MR_ROWS_HANDED_OVER ? hand_over(sink, false) : 0;
}

static int finish_result(struct mr_operator *self)
{
    struct result_sink *sink = (struct result_sink *)self;
    if (sink->writer->finish(sink->writer, sink->bytes, self->context->error) != 0)
        return -1;
    return hand_over(sink, true);
}

static struct mr_operator *open_result(struct mr_operator_context *context,
                                       struct mr_stage_run *run, const struct mr_output *output)
{
    struct result_sink *sink = MR_NEW(context->arena, struct result_sink);
    sink->base = (struct mr_operator){push_result, finish_result, NULL, context};
    sink->bytes = mr_buffer_new(context->arena);
    struct mr_writer_request *request = MR_NEW(context->arena, struct mr_writer_request);
    *request = (struct mr_writer_request){.columns = output->columns,
                                          .budget = context->budget,
                                          .scratch_folder = context->scratch_folder};
    if (mr_writer_open(context->arena, "tsv", request, &sink->writer, context->error) != 0 ||
        mr_stage_open_part(run, mr_stage_part_name(run, run->index, ""), &sink->part) != 0)
        return NULL;
    return &sink->base;
}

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

struct mr_operator *mr_output_open(struct mr_operator_context *context, struct mr_stage_run *run,
                                   const struct mr_program *program)
{
    switch (program->output.kind) {
    case MR_TO_RESULT:
        return open_result(context, run, &program->output);
    case MR_TO_BLOOM_FILTER:
        return open_filter(context, run, program);
    default:
        return mr_exchange_writer_new(context, run, program);
    }
}
