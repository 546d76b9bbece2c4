#include <unistd.h>

#include "common/base/file.h"
#include "common/storage/manifest.h"
#include "jobs/job.h"
#include "master/mrctl/sql/aligned.h"
#include "proto/spool.h"

int mr_result_write(struct mr_command *command, struct mr_slice bytes)
{
    static const struct mr_file standard_output = {"to stdout", STDOUT_FILENO};
    if (mr_file_write(&standard_output, bytes, &command->error) == 0)
        return 0;
    command->has_lost_reader = errno == EPIPE;
    return -1;
}

static int print_header(struct mr_command *command, const struct mr_layout *layout)
{
    struct mr_buffer *row = mr_buffer_new(&command->arena);
    if (layout->names.count == 0 || layout->separator == NULL)
        return 0;
    for (size_t i = 0; i < layout->names.count; i++) {
        mr_buffer_append_text(row, i > 0 ? layout->separator : "");
        mr_append_cell(row, layout,
                       mr_slice_of(mr_arena_text(&command->arena, layout->names.items[i])));
    }
    mr_buffer_append_byte(row, '\n');
    return mr_result_write(command, mr_buffer_slice(row));
}

static int print_part(struct mr_command *command, const struct mr_stored_file *file,
                      struct mr_aligned_table *table)
{
    struct mr_arena arena = {0};
    struct mr_buffer *bytes = mr_buffer_new(&arena);
    struct mr_source source;
    int more = mr_source_open(&arena, file, (struct mr_range){0, file->size}, &source,
                              &command->error) == 0
                   ? 1
                   : -1;
    source.has_been_identified = true;
    while (more > 0 && (more = mr_source_read(&source, MR_MIB, bytes, &command->error)) > 0) {
        struct mr_slice read = mr_buffer_slice(bytes);
        int result = table != NULL ? mr_aligned_add(table, read) : mr_result_write(command, read);
        more = result == 0 ? 1 : -1;
        bytes->size = 0;
    }
    mr_arena_free(&arena);
    return more;
}

int mr_result_print_parts(struct mr_command *command, const char *output, bool with_header)
{
    struct mr_manifest manifest;
    int found = mr_manifest_load(&command->arena, output, &manifest, &command->error);
    if (found == 0 && mr_starts_with(output, MR_SPOOL_SCHEME)) {
        (void)fputs("the result went to the mrctl that submitted the job, and is not kept\n",
                    stderr);
        return 0;
    }
    if (found == 0)
        return mr_fail(&command->error, MR_ERROR_INPUT,
                       "%s is not a job's output: it has no " MR_MANIFEST_NAME "%s", output,
                       mr_starts_with(mr_path_name(output), "part-") ? "; name the parts' folder"
                                                                     : "");
    mr_stored_files parts;
    if (found < 0 ||
        mr_manifest_list_parts(&command->arena, &manifest, &parts, &command->error) != 0 ||
        (with_header && print_header(command, &manifest.layout) != 0))
        return -1;
    struct mr_aligned_table *table = NULL;
    if (command->aligns_result && mr_aligned_open(command, &manifest.layout, &table) != 0)
        return -1;
    MR_EACH(part, parts)
        if (print_part(command, part, table) != 0)
            return -1;
    return table != NULL ? mr_aligned_finish(table) : 0;
}

int mr_command_cat(struct mr_command *command)
{
    const char *output =
        mr_path_resolve(&command->arena, command->folder, command->operands.items[0]);
    if (mr_starts_with(output, MR_SPOOL_SCHEME) && mr_command_connect(command) != 0)
        return -1;
    return mr_result_print_parts(command, output, command->options.header);
}
