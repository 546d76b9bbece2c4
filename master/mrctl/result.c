#include <unistd.h>

#include "common/base/file.h"
#include "common/format/export.h"
#include "master/mrctl/save.h"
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

int mr_result_check_printing(struct mr_command *command, enum mr_output_form form)
{
    if (form != MR_AS_PARQUET || !isatty(STDOUT_FILENO))
        return 0;
    return mr_fail(&command->error, MR_ERROR_USAGE,
                   "Parquet is not for a terminal; redirect it, or use --save FILE.parquet");
}

static int put_on_stdout(void *command, struct mr_slice bytes)
{
    return mr_result_write(command, bytes);
}

static int put_in_table(void *table, struct mr_slice bytes)
{
    return mr_aligned_add(table, bytes);
}

static int print_aligned(struct mr_command *command, const struct mr_manifest *manifest)
{
    struct mr_aligned_table *table;
    if (mr_aligned_open(command, &manifest->layout, &table) != 0 ||
        mr_export_result(manifest, &(struct mr_export){.put = put_in_table, .owner = table},
                         &command->error) != 0)
        return -1;
    return mr_aligned_finish(table);
}

static int deliver(struct mr_command *command, const struct mr_manifest *manifest,
                   enum mr_output_form form)
{
    struct mr_export export = {form, command->options.header, .put = put_on_stdout,
                               .owner = command};
    if (command->options.save != NULL)
        return mr_save(command, manifest);
    if (command->aligns_result)
        return print_aligned(command, manifest);
    return mr_result_check_printing(command, form) != 0
               ? -1
               : mr_export_result(manifest, &export, &command->error);
}

/* Returns 0 if the master no longer has a result that was only to be printed. */
static int load(struct mr_command *command, const char *output, bool may_be_gone,
                struct mr_manifest *manifest)
{
    static const char gone[] = "the result went to an earlier mrctl, and is not kept";
    int found = mr_manifest_load(&command->arena, output, manifest, &command->error);
    if (found != 0)
        return found;
    if (!mr_starts_with(output, MR_SPOOL_SCHEME))
        return mr_fail(&command->error, MR_ERROR_INPUT,
                       "%s is not a job's output: it has no " MR_MANIFEST_NAME "%s", output,
                       mr_starts_with(mr_path_name(output), "part-") ? "; name the parts' folder"
                                                                     : "");
    if (!may_be_gone)
        return mr_fail(&command->error, MR_ERROR_INPUT, "%s", gone);
    (void)fprintf(stderr, "%s\n", gone);
    return 0;
}

int mr_result_deliver(struct mr_command *command, const char *output, bool may_be_gone)
{
    struct mr_manifest manifest;
    enum mr_output_form form = command->options.to;
    int found = load(command, output, may_be_gone, &manifest);
    return found <= 0
               ? found
               : deliver(command, &manifest, form != MR_AS_WRITTEN ? form : manifest.layout.form);
}

static void put_flag(struct mr_command *command, const char *key, const char *text)
{
    mr_node_put(&command->arena, &command->spec_flags,
                (struct mr_node){MR_NODE_TEXT, .key = key, .text = text});
}

/* A folder is written by a job, as ever. */
static int convert(struct mr_command *command, const char *result)
{
    struct mr_options *options = &command->options;
    struct mr_node columns = {MR_NODE_LIST, .key = "partition_by"};
    MR_EACH(name, options->partition_by)
        *MR_PUSH(&command->arena, columns.children) = (struct mr_node){MR_NODE_TEXT, .text = *name};
    command->spec_flags = (struct mr_node){MR_NODE_MAP};
    put_flag(command, "input", result);
    put_flag(command, "output", options->output);
    put_flag(command, "overwrite", options->overwrite ? "yes" : "no");
    if (options->anonymous)
        put_flag(command, "anonymous", "yes");
    put_flag(command, "to", mr_form_names[MR_MAX(options->to, MR_AS_TSV)]);
    if (columns.children.count > 0)
        mr_node_put(&command->arena, &command->spec_flags, columns);
    *options = (struct mr_options){.save = options->save, .workers = 1};
    command->operands.items[0] = "convert";
    return mr_command_run(command);
}

int mr_command_cat(struct mr_command *command)
{
    const struct mr_options *options = &command->options;
    const char *output =
        mr_path_resolve(&command->arena, command->folder, command->operands.items[0]);
    bool is_spooled = mr_starts_with(output, MR_SPOOL_SCHEME);
    struct mr_manifest manifest;
    if (options->output == NULL && options->partition_by.count > 0)
        return mr_fail(&command->error, MR_ERROR_USAGE, MR_FOLDERS_NEED_OUTPUT);
    if (options->output != NULL && is_spooled)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "-o takes a result from a folder, and this one is on the master; --save it");
    if ((options->output == NULL && mr_save_check(command, options->to) != 0) ||
        (is_spooled && mr_command_connect(command) != 0))
        return -1;
    if (load(command, output, false, &manifest) < 0)
        return -1;
    return options->output != NULL ? convert(command, output)
                                   : deliver(command, &manifest, options->to);
}
