/* A task writes one part. Where the result has folders, the task sorts its rows by folder and
 * writes a part for each in turn, so it has one open however many there are. */
#include <limits.h>

#include "common/format/folders.h"
#include "common/format/writer.h"
#include "jobs/operators/sort/row_sorter.h"
#include "jobs/sql/task/census.h"
#include "jobs/sql/task/sinks.h"

struct result_sink {
    struct mr_operator base;
    struct mr_stage_run *run;
    const struct mr_output *output;
    struct mr_row_sorter *sorter; /* where there are folders */
    struct mr_buffer *name, *bytes;
    uint64_t rows; /* in `bytes` */

    struct mr_arena arena; /* of the part that is open */
    struct mr_writer *writer;
    struct mr_part_writer *part;
};

/* In the folders that `name` holds. */
static int open_part(struct result_sink *sink, uint64_t number)
{
    const struct mr_operator_context *context = sink->base.context;
    const struct mr_writing *writing = &sink->output->writing;
    struct mr_writer_request request = {sink->output->columns, .budget = context->budget,
                                        .scratch_folder = context->scratch_folder,
                                        .measure = writing->measure};
    mr_buffer_append_text(sink->name,
                          mr_stage_part_name(sink->run, number, mr_part_ending(writing->form)));
    if (mr_writer_open(&sink->arena, writing->form, &request, &sink->writer, context->error) != 0)
        return -1;
    return mr_stage_open_part(sink->run, mr_arena_copy(&sink->arena, mr_buffer_slice(sink->name)),
                              &sink->part);
}

static int hand_over(struct result_sink *sink, bool is_last)
{
    int result = mr_part_write(sink->part, mr_buffer_slice(sink->bytes), sink->rows, is_last);
    sink->bytes->size = 0;
    sink->rows = 0;
    return result;
}

static int write_rows(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct result_sink *sink = (struct result_sink *)self;
    if (sink->writer->write(sink->writer, chunk, sink->bytes, self->context->error) != 0)
        return sink->writer->has_misfit ? mr_stage_refute(sink->run) : -1;
    sink->rows += chunk->selection.count;
    return sink->bytes->size >= MR_ROWS_HANDED_OVER ? hand_over(sink, false) : 0;
}

static int finish_part(struct mr_operator *self)
{
    struct result_sink *sink = (struct result_sink *)self;
    if (sink->writer->finish(sink->writer, sink->bytes, self->context->error) != 0)
        return -1;
    mr_arena_free(&sink->arena);
    sink->writer = NULL;
    return hand_over(sink, true);
}

/* ---- Folders ---- */

static int add_folder(struct result_sink *sink, const char *column, struct mr_scalar value)
{
    size_t start = sink->name->size;
    mr_folder_name(sink->name, column, value);
    struct mr_slice folder = mr_slice_from(mr_buffer_slice(sink->name), start);
    if (folder.size > NAME_MAX || sink->name->size > MR_FOLDER_PATH_SIZE_MAX)
        return mr_fail(sink->base.context->error, MR_ERROR_USAGE,
                       "--partition-by: the folder %s is too long; a name may have %d bytes, and "
                       "those above a part %d in all",
                       MR_SHOW(folder), NAME_MAX, MR_FOLDER_PATH_SIZE_MAX);
    mr_buffer_append_byte(sink->name, '/');
    return 0;
}

/* Without `keys`, the values are NULL. */
static int open_folder(struct result_sink *sink, const struct mr_vector *keys, size_t row)
{
    mr_texts columns = sink->output->writing.partitioned_by;
    if (sink->writer != NULL && finish_part(&sink->base) != 0)
        return -1;
    sink->name->size = 0;
    for (size_t i = 0; i < columns.count; i++) {
        struct mr_scalar value = keys != NULL ? mr_scalar_at(MR_TYPE(TEXT), &keys[i], row)
                                              : mr_null_scalar(MR_TYPE(TEXT));
        if (add_folder(sink, columns.items[i], value) != 0)
            return -1;
    }
    return open_part(sink, 0);
}

static int write_sorted(struct result_sink *sink, const struct mr_chunk *chunk)
{
    size_t width = sink->output->columns.count, count = chunk->selection.count;
    const uint8_t *starts =
        chunk->vectors[chunk->width - MR_START_MARKS + MR_STARTS_GROUP].booleans;
    uint16_t room[MR_CHUNK_ROWS];
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (end = first + 1; end < count && !starts[end];)
            end++;
        struct mr_chunk rows = {chunk->vectors, width,
                                mr_selection_part(chunk->selection, first, end - first, room)};
        if ((starts[first] && open_folder(sink, chunk->vectors + width, first) != 0) ||
            write_rows(&sink->base, &rows) != 0)
            return -1;
    }
    return 0;
}

static int sort_rows(struct mr_operator *self, const struct mr_chunk *chunk)
{
    return mr_row_sorter_add(((struct result_sink *)self)->sorter, chunk);
}

/* A result with no rows has one task. It leaves an empty part, so that readers find the columns. */
static int write_folders(struct mr_operator *self)
{
    struct result_sink *sink = (struct result_sink *)self;
    struct mr_chunk chunk;
    int more = mr_row_sorter_finish(sink->sorter) == 0 ? 1 : -1;
    while (more > 0 && (more = mr_row_sorter_next(sink->sorter, &chunk)) > 0)
        more = write_sorted(sink, &chunk) == 0 ? 1 : -1;
    if (more < 0 ||
        (sink->writer == NULL && sink->run->task_count == 1 && open_folder(sink, NULL, 0) != 0))
        return -1;
    return sink->writer != NULL ? finish_part(self) : 0;
}

/* The rows of a folder keep their order. */
static struct mr_row_sorter *new_sorter(struct mr_operator_context *context,
                                        const struct mr_program *program)
{
    mr_typed_columns columns = program->relation->columns;
    struct mr_row_order order = {columns, columns, .marks_starts = true};
    for (size_t i = program->output.columns.count; i < columns.count; i++)
        MR_PUSH(context->arena, order.keys)->column = columns.items[i].id;
    order.group_keys = order.peer_keys = order.keys.count;
    return mr_row_sorter_new(context, &order);
}

static void release(void *sink)
{
    mr_arena_free(&((struct result_sink *)sink)->arena);
}

struct mr_operator *mr_result_sink_new(struct mr_operator_context *context,
                                       struct mr_stage_run *run, const struct mr_program *program)
{
    struct result_sink *sink = MR_NEW(context->arena, struct result_sink);
    *sink = (struct result_sink){{write_rows, finish_part, NULL, context},
                                 run,
                                 &program->output,
                                 .name = mr_buffer_new(context->arena),
                                 .bytes = mr_buffer_new(context->arena)};
    mr_arena_defer(context->arena, release, sink);
    if (program->output.writing.partitioned_by.count == 0)
        return open_part(sink, run->index) == 0 ? &sink->base : NULL;
    sink->base = (struct mr_operator){sort_rows, write_folders, NULL, context};
    sink->sorter = new_sorter(context, program);
    return &sink->base;
}
