#include "jobs/stream/input.h"

#define BOM "\ufeff"

/* Hadoop would expand these, so passing their bytes on would change the result. */
static int check_compression(const char *path, struct mr_error *error)
{
    static const char *const suffixes[] = {".lz4", ".lzo", ".snappy"};
    for (size_t i = 0; i < MR_COUNT(suffixes); i++)
        if (mr_ends_with(path, suffixes[i]))
            return mr_fail(error, MR_ERROR_USAGE,
                           "%s: minimr expands .gz, .bz2, .zst and .deflate, but not %s", path,
                           suffixes[i]);
    return 0;
}

static int find_first_offset(struct mr_stream_input *input, struct mr_task *task)
{
    struct mr_buffer *start = input->digits;
    struct mr_source source;
    int more = 1;
    if (mr_source_open(task->arena, task->facts.file, task->facts.range, &source, task->error) != 0)
        return -1;
    while (source.begin == 0 && more > 0 && start->size < strlen(BOM))
        more = mr_source_read(&source, strlen(BOM) - start->size, start, task->error);
    input->offset = source.begin;
    input->bom_size = mr_slice_equal(mr_buffer_slice(start), mr_slice_of(BOM)) ? strlen(BOM) : 0;
    return MR_MIN(more, 0);
}

int mr_stream_input_open(const struct mr_dialect *dialect, bool wants_keys, struct mr_task *task,
                         struct mr_stream_input *input)
{
    *input =
        (struct mr_stream_input){dialect, wants_keys && dialect->input_format != MR_KEY_VALUE_INPUT,
                                 .digits = mr_buffer_new(task->arena)};
    if (dialect->is_hadoop && check_compression(task->facts.file_name, task->error) != 0)
        return -1;
    return input->counts_offsets ? find_first_offset(input, task) : 0;
}
