#include "common/config/spec.h"

#include "common/text/utf8.h"

#define FIELD(name, type) #name, type, offsetof(struct mr_spec, name)

static const char *const partitioners[] = {"", "text", "java-string", NULL};
static const char *const compressions[] = {"none", "gz", "zst", "deflate", NULL};
const char *const mr_priority_names[] = {"low", "normal", "high", NULL};

const struct mr_setting mr_spec_settings[] = {
    {FIELD(job, MR_SETTING_TEXT), "one of those that `mrctl help` lists", .required = true,
     .is_key_only = true},
    {FIELD(format, MR_SETTING_MAP), .is_key_only = true},
    {FIELD(input, MR_SETTING_PATHS), "a file, folder or glob; can be repeated", .letter = 'i'},
    {FIELD(output, MR_SETTING_PATH), "a new folder for the result (default: print it)",
     .letter = 'o', .placeholder = "DIR"},
    {FIELD(overwrite, MR_SETTING_BOOL),
     "replace a former job's output or a saved file, on success"},
    {FIELD(to, MR_SETTING_CHOICE), "the form of the printed result, or of the parts in -o",
     .choices = mr_form_names},
    {FIELD(partition_by, MR_SETTING_LIST), "with -o, a folder for each value of these columns",
     .placeholder = "COLUMNS"},
    {FIELD(upload, MR_SETTING_BOOL), "send the input from this machine, and bring -o back to it"},
    {FIELD(download_to, MR_SETTING_TEXT), .is_key_only = true},
    {FIELD(hosts, MR_SETTING_LIST), "the workers on whose own disks local:///PATH is",
     .most = 1000},
    {FIELD(anonymous, MR_SETTING_BOOL), "read public buckets without credentials"},
    {FIELD(params, MR_SETTING_MAP), "a parameter of the job; can be repeated", .letter = 'p',
     .flag = "param"},
    {FIELD(reducers, MR_SETTING_NUMBER), "part files (default: from the input's size)", .least = 1,
     .most = MR_REDUCERS_MAX, .letter = 'r'},
    {FIELD(name, MR_SETTING_TEXT), "what `mrctl list` calls the job"},
    {FIELD(split_size, MR_SETTING_SIZE), "input for each map (default: up to 128M)", .least = 1},
    {FIELD(partitioner, MR_SETTING_CHOICE), "Hadoop's hash of a Text key, or Java's of a String",
     .choices = partitioners},
    {FIELD(compress, MR_SETTING_CHOICE), "compress the part files", .choices = compressions},
    {FIELD(max_attempts, MR_SETTING_NUMBER), "failures of one task that fail the job", "4",
     .least = 1, .most = 100},
    {FIELD(max_reduce_attempts, MR_SETTING_NUMBER), .least = 1, .most = 100, .is_key_only = true},
    {FIELD(max_bad_records, MR_SETTING_NUMBER), "bad records that may be skipped", "0"},
    {FIELD(task_timeout, MR_SETTING_DURATION), "end an attempt that makes no progress for so long",
     "10m"},
    {FIELD(timeout, MR_SETTING_DURATION), "fail the job if it takes longer"},
    {FIELD(no_speculation, MR_SETTING_BOOL), "start no backups of slow tasks"},
    {FIELD(priority, MR_SETTING_CHOICE), "a higher one is served first, and takes slots", "normal",
     .choices = mr_priority_names},
    {FIELD(pool, MR_SETTING_TEXT), "whose share of the cluster it uses (default: your user name)",
     .placeholder = "NAME"},
    {FIELD(max_slots, MR_SETTING_NUMBER), "the most of its tasks that run at once", .least = 1},
    {0},
};

int mr_spec_read(struct mr_arena *arena, const struct mr_node *step, struct mr_spec *spec,
                 struct mr_error *error)
{
    *spec = (struct mr_spec){0};
    if (step->kind != MR_NODE_MAP)
        return mr_node_fail(step, error, "a step must be a map, with a key `job`");
    if (mr_settings_read(arena, mr_spec_settings, "key", step, spec, error) != 0)
        return -1;
    return spec->pool != NULL ? mr_label_check("a pool", spec->pool, error) : 0;
}

int mr_label_check(const char *noun, const char *label, struct mr_error *error)
{
    struct mr_slice rest = mr_slice_of(label);
    while (rest.size > 0 && (unsigned char)rest.data[0] >= ' ' && mr_utf8_printable(rest) > 0)
        rest = mr_slice_from(rest, mr_utf8_printable(rest));
    if (rest.size == 0 && strlen(label) <= MR_LABEL_SIZE_MAX)
        return 0;
    return mr_fail(error, MR_ERROR_USAGE,
                   "the name of %s is printable text within the limit of %d bytes, not %s", noun,
                   MR_LABEL_SIZE_MAX, MR_SHOW(mr_slice_of(label)));
}
