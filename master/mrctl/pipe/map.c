#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/table/input.h"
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

static int blame_line(struct mr_task *task, uint64_t line)
{
    return line > 0 ? mr_fail_within(task->error, MR_PIPE_INPUT ":%" PRIu64, line) : -1;
}

static int survey(struct mr_task *task, const struct mr_settled_input *input, mr_slices *surveys)
{
    struct mr_scan_request request = {input->table};
    struct mr_table_split split = {input->files, task->facts.range};
    struct mr_buffer *found = mr_buffer_new(task->arena);
    struct mr_arena arena = {0};
    struct mr_scan *scan = mr_scan_open(&arena, &request, &split);
    int result =
        mr_scan_survey(scan, found, task->error) == 0 ? 0 : blame_line(task, scan->failed_line);
    mr_arena_free(&arena);
    *MR_PUSH(task->arena, *surveys) = mr_buffer_slice(found);
    return result;
}

/* What has been printed cannot be taken back, so a guess is never left to be refuted. The one task
 * can check a column's currency by itself. */
static int settle(struct mr_pipe *pipe, mr_stored_files files, struct mr_settled_input *input)
{
    struct mr_task *task = &pipe->task;
    const struct mr_request *request = &pipe->instance.setup.inputs[0].query;
    struct mr_table_source source = {files, pipe->instance.format};
    if (mr_input_settle(task->arena, request, &source, input, task->error) != 0)
        return -1;
    if (input->table != NULL && input->table->may_lack_columns &&
        (survey(task, input, &source.surveys) != 0 ||
         mr_input_settle(task->arena, request, &source, input, task->error) != 0))
        return -1;
    if (input->table != NULL)
        input->table->is_certain = true;
    return 0;
}

int mr_pipe_map(struct mr_pipe *pipe)
{
    struct mr_task *task = &pipe->task;
    struct mr_settled_input *input = MR_NEW(task->arena, struct mr_settled_input);
    struct mr_row_view view;
    mr_stored_files files = {0};
    if (make_stdin_a_file(task) != 0 ||
        mr_storage_list(task->arena, MR_PIPE_INPUT, &files, task->error) < 0)
        return -1;
    if (files.count != 1)
        return mr_fail(task->error, MR_ERROR_SYSTEM, "there is no " MR_PIPE_INPUT);
    task->facts.file = files.items;
    task->facts.file_name = MR_PIPE_INPUT;
    task->facts.range.end = files.items->size;
    if (settle(pipe, files, input) != 0 || mr_pipe_start(pipe, &input->model, input->table) != 0)
        return -1;
    if (!input->files.items->is_empty &&
        mr_task_map(task, &pipe->instance, 0, *input->files.items, task->facts.range, &view) != 0)
        return blame_line(task, view.failed_line);
    return mr_task_finish_map(task, &pipe->instance);
}
