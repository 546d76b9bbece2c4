/* The lines must be sorted by their first field, which is all that Hadoop Streaming promises. So
 * they go through the sorter, in bundles that end where that field changes. */
#include <inttypes.h>

#include "common/sort/sorter.h"
#include "master/mrctl/pipe/pipe.h"

#define BUNDLE_SIZE MR_MIB
/* A key may repeat a row, and escapes triple it. */
#define LINE_SIZE_MAX (16 * MR_RECORD_SIZE_MAX)

struct bundle {
    struct mr_pipe *pipe;
    struct mr_budget budget;
    struct mr_sorter *sorter;
    size_t size;
    struct mr_buffer *last_field, *bytes;
    struct mr_record record;
    bool has_ended;
};

static void advance(void *owner)
{
    struct bundle *bundle = owner;
    struct mr_record line;
    int more = mr_sorter_next(bundle->sorter, &line);
    bundle->pipe->task.has_failed |= more < 0;
    bundle->has_ended = more != 1;
    if (bundle->has_ended)
        return;
    struct mr_pipe_record parts = mr_pipe_line_read(mr_record_key(line), bundle->bytes);
    size_t group_size = parts.partition.size + parts.group.size;
    size_t key_size = group_size + parts.key.size;
    memmove(bundle->bytes->data + key_size, parts.value.data, parts.value.size);
    bundle->record = (struct mr_record){.key = bundle->bytes->data,
                                        (uint32_t)key_size,
                                        (uint32_t)group_size,
                                        (uint32_t)parts.value.size};
}

static int reduce_bundle(struct bundle *bundle)
{
    struct mr_sorted_records records = {&bundle->record, &bundle->has_ended, advance, bundle};
    if (mr_sorter_finish(bundle->sorter) != 0)
        return -1;
    advance(bundle);
    int result = mr_task_reduce(&bundle->pipe->task, &bundle->pipe->instance, records);
    mr_sorter_clear(bundle->sorter);
    bundle->size = 0;
    return result;
}

static int refuse_line(struct bundle *bundle, const char *why)
{
    return mr_fail(bundle->pipe->task.error, MR_ERROR_INPUT, MR_PIPE_INPUT ":%" PRIu64 ": %s",
                   bundle->pipe->records, why);
}

static int add_line(struct bundle *bundle, struct mr_slice line)
{
    const char *tab = memchr(line.data, '\t', line.size);
    struct mr_slice field = tab != NULL ? mr_slice_between(line.data, tab) : line;
    int order = mr_slice_compare(field, mr_buffer_slice(bundle->last_field));
    if (!mr_pipe_line_is_sound(line, bundle->pipe->fingerprint))
        return refuse_line(
            bundle, "`mrctl pipe map` did not write this line for the same job and parameters");
    if (order < 0)
        return refuse_line(bundle, "the lines are not sorted by their bytes, as by LC_ALL=C sort");
    if (order > 0 && bundle->size >= BUNDLE_SIZE && reduce_bundle(bundle) != 0)
        return -1;
    bundle->size += line.size;
    bundle->last_field->size = 0;
    mr_buffer_append(bundle->last_field, field);
    return mr_sorter_add(bundle->sorter, (struct mr_record){.key = line.data, (uint32_t)line.size});
}

/* Returns 1 with a line, less its end and any tab that Hadoop has added, or 0 at the end. */
static int read_line(struct bundle *bundle, struct mr_buffer *line)
{
    int byte;
    line->size = 0;
    bundle->pipe->records++;
    while ((byte = getchar_unlocked()) != EOF && byte != '\n') {
        if (line->size == LINE_SIZE_MAX)
            return refuse_line(bundle, "the line is longer than the limit of 1 GiB");
        mr_buffer_append_byte(line, (char)byte);
    }
    if (byte == EOF && ferror(stdin))
        return mr_fail_errno(bundle->pipe->task.error, "cannot read stdin");
    line->size -= line->size > 0 && line->data[line->size - 1] == '\t';
    return byte != EOF || line->size > 0;
}

int mr_pipe_reduce(struct mr_pipe *pipe)
{
    static const struct mr_layout unknown = {0};
    const struct mr_instance *instance = &pipe->instance;
    struct mr_task *task = &pipe->task;
    struct bundle *bundle = MR_NEW(task->arena, struct bundle);
    struct mr_buffer *line = mr_buffer_new(task->arena);
    *bundle = (struct bundle){pipe,
                              {MR_PIPE_MEMORY},
                              .last_field = mr_buffer_new(task->arena),
                              mr_buffer_new(task->arena)};
    bundle->sorter = mr_sorter_new(
        task->arena, (struct mr_spill_context){task->scratch_folder, task->error, &bundle->budget},
        0);
    if (instance->job->reduce == NULL)
        return mr_fail(task->error, MR_ERROR_USAGE,
                       "%s only maps, so `mrctl pipe map` prints its result", instance->job->name);
    if (mr_pipe_start(pipe, &unknown, NULL) != 0)
        return -1;
    for (int more; (more = read_line(bundle, line)) != 0;)
        if (more < 0 || add_line(bundle, mr_buffer_slice(line)) != 0)
            return -1;
    return reduce_bundle(bundle) != 0 ? -1 : mr_task_finish_reduce(task, instance);
}
