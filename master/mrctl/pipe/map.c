#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format/text/detect.h"
#include "common/table/reader.h"
#include "master/mrctl/pipe/pipe.h"

#define COPY_BYTES (128 * MR_KIB)

static int copy_stdin(struct mr_task *task, const struct mr_file *copy)
{
    char *bytes = mr_arena_allocate(task->arena, COPY_BYTES, 1);
    for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(STDIN_FILENO, bytes, COPY_BYTES))) != 0;) {
        if (size < 0)
            return mr_fail_errno(task->error, "cannot read stdin");
        if (mr_file_write(copy, (struct mr_slice){bytes, (size_t)size}, task->error) != 0)
            return -1;
    }
    return dup2(copy->descriptor, STDIN_FILENO) >= 0
               ? 0
               : mr_fail_errno(task->error, "cannot replace stdin");
}

/* The first rows are read twice, once for their layout. So a pipe is copied to a nameless file. */
static int make_stdin_a_file(struct mr_task *task)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return mr_fail_errno(task->error, "cannot examine stdin");
    if (S_ISREG(status.st_mode) && lseek(STDIN_FILENO, 0, SEEK_CUR) == 0)
        return 0;
    char *path = mr_arena_format(task->arena, "%s/minimr-pipe-XXXXXX", task->scratch_folder);
    struct mr_file copy = {path, mkostemp(path, O_CLOEXEC)};
    if (copy.descriptor < 0)
        return mr_fail_errno(task->error, "cannot create a file in %s", task->scratch_folder);
    int result = mr_path_remove(path, task->error) != 0 ? -1 : copy_stdin(task, &copy);
    mr_file_close(&copy);
    return result;
}

static int find_layout(struct mr_pipe *pipe, const struct mr_stored_file *file,
                       struct mr_layout *layout)
{
    struct mr_task *task = &pipe->task;
    const struct mr_format *format = &pipe->instance.format;
    struct mr_expectation expected =
        mr_request_expect(&pipe->instance.setup.inputs[0].query, format);
    struct mr_doubts doubts = {0};
    *layout = (struct mr_layout){format->encoding, format->skip_lines};
    if (expected.is_table &&
        mr_layout_detect(task->arena, file, &expected, layout, &doubts, task->error) != 0)
        return -1;
    if (doubts.header && layout->names.count == 0)
        return mr_fail(task->error, MR_ERROR_USAGE,
                       MR_PIPE_INPUT ": nothing shows whether the first row is a header; say "
                                     "--header yes or --header no");
    return 0;
}

static int reject(void *task, uint64_t line, const char *cause)
{
    return ((struct mr_task *)task)->services->reject(task, line, cause);
}

static int map_rows(struct mr_pipe *pipe, const struct mr_stored_file *file)
{
    const struct mr_instance *instance = &pipe->instance;
    const struct mr_input *input = &instance->setup.inputs[0];
    struct mr_task *task = &pipe->task;
    struct mr_reader reader;
    if (mr_reader_open(task->arena, file, task->facts.range, &input->query, &input->model, &reader,
                       task->error) != 0)
        return -1;
    reader.reject = reject;
    reader.owner = task;
    for (int more = 1; more == 1 && !task->has_failed;) {
        more = mr_reader_next(&reader, task->error);
        if (reader.batch.count > 0 && instance->job->map(instance->state, &reader.batch, task) != 0)
            return -1;
        if (more < 0 && reader.failed_line > 0)
            mr_error_prefix(task->error, MR_PIPE_INPUT ":%" PRIu64, reader.failed_line);
        if (more < 0)
            return -1;
    }
    mr_count(task, MR_MISSING_VALUES, reader.missing_values);
    mr_count(task, MR_TOTALS_DROPPED, reader.dropped_totals);
    return 0;
}

int mr_pipe_map(struct mr_pipe *pipe)
{
    const struct mr_instance *instance = &pipe->instance;
    struct mr_task *task = &pipe->task;
    struct mr_layout *layout = MR_NEW(task->arena, struct mr_layout);
    mr_stored_files files = {0};
    if (make_stdin_a_file(task) != 0 ||
        mr_storage_list(task->arena, MR_PIPE_INPUT, &files, task->error) < 0)
        return -1;
    if (files.count != 1)
        return mr_fail(task->error, MR_ERROR_SYSTEM, "there is no " MR_PIPE_INPUT);
    task->facts.file = files.items;
    task->facts.file_name = MR_PIPE_INPUT;
    task->facts.range.end = files.items->size;
    if (find_layout(pipe, files.items, layout) != 0 || mr_pipe_start(pipe, layout) != 0)
        return -1;
    bool is_empty_table = instance->setup.inputs[0].query.is_table && layout->separator == NULL &&
                          layout->pattern == NULL;
    if (!is_empty_table && map_rows(pipe, files.items) != 0)
        return -1;
    return instance->job->finish_map != NULL ? instance->job->finish_map(instance->state, task) : 0;
}
