#include <fnmatch.h>

#include "jobs/stream/properties.h"
#include "master/mrctl/streaming/streaming.h"

enum { PROPERTIES_MAX = 1000 };

#define HADOOP_NAME                                                                                \
    "@(mapreduce|mapred|stream|yarn|hadoop|dfs|fs|io|ipc|map|tasktracker|textinputformat).*"

/* Those that would change the result, unless they have the value that minimr acts on anyway. The
 * first pattern that matches decides. */
static const struct refusal {
    const char *pattern, *harmless_value, *reason;
} refusals[] = {
    {"textinputformat.record.delimiter", NULL, "a record ends at LF, CRLF or CR"},
    {"*.input.dir.nonrecursive.ignore.subdirs", "false",
     "minimr reads the folders within an input"},
    {"@(mapreduce.input.linerecordreader.line.maxlength|mapred.linerecordreader.maxlength)", NULL,
     "minimr skips no long lines"},
    {"@(mapreduce.@(map|reduce).failures.maxpercent|mapred.max.@(map|reduce).failures.percent)",
     "0", "a job fails unless all its tasks succeed"},
    {"@(mapreduce.@(map|reduce).skip.max*|mapred.skip.@(map|reduce).max.skip.*)", "0",
     "minimr skips no records"},
    {"@(mapreduce.@(map|reduce)|mapred?(.map|.reduce).child).env?(.*)", NULL, "use -cmdenv"},
    {"@(mapreduce.input.fileinputformat.inputdir|mapred.input.dir)", NULL, "use -input"},
    {"@(mapreduce.output.fileoutputformat.outputdir|mapred.output.dir)", NULL, "use -output"},
    {"@(tmpfiles|tmparchives)", NULL, "use -files or -archives"},
    {"stream.@(map|combine|reduce).streamprocessor", NULL, "use -mapper, -combiner or -reducer"},
    {"stream.recordreader.*", NULL, "records are lines"},
    {"mapreduce.output.basename", "part", "the files' names start with part"},
    {"mapreduce.fileoutputcommitter.marksuccessfuljobs", "true",
     "a result always has its _SUCCESS"},
    {"aggregate.max.num.unique.values", NULL, "UniqValueCount counts all values"},
    {"fs.@(defaultFS|default.name)", "local|file:///|file:/",
     "a plain path is a file of the workers'"},
    {"fs.s3?([an]).*@([kK]ey|KeyId|token|endpoint)", NULL, "each worker has its own S3 settings"},
    {"@(mapreduce|mapred|stream).*.class", NULL, "minimr runs no Java classes"},
};

static bool matches(const char *pattern, const char *text, int flags)
{
    return fnmatch(pattern, text, FNM_EXTMATCH | flags) == 0;
}

/* As `-numReduceTasks`, and unlike `-D mapreduce.job.reduces`. */
static bool is_of_own_flag(const char *place)
{
    return strchr(place, ' ') == NULL;
}

int mr_property_set(struct mr_streaming *streaming, const char *place, const char *name,
                    const char *value)
{
    const struct mr_property *known = mr_property_find(name);
    struct mr_node property = {MR_NODE_TEXT, place, known != NULL ? known->name : name, value};
    const struct mr_node *earlier = mr_node_find(&streaming->properties, property.key);
    if (streaming->properties.children.count == PROPERTIES_MAX)
        return mr_fail(&streaming->command->error, MR_ERROR_USAGE,
                       "there are more properties than the limit of %d", PROPERTIES_MAX);
    if (known != NULL && known->is_truth)
        property.text =
            mr_arena_copy(&streaming->command->arena, mr_slice_trim(mr_slice_of(value)));
    /* Hadoop would take the first, and most other programs the last. */
    if (earlier != NULL && is_of_own_flag(place) && is_of_own_flag(earlier->place) &&
        strcmp(earlier->text, property.text) != 0)
        return mr_fail(&streaming->command->error, MR_ERROR_USAGE, "%s is given twice", place);
    /* -numReduceTasks beats -D, wherever it stands. */
    if (earlier == NULL || is_of_own_flag(place) || !is_of_own_flag(earlier->place))
        mr_node_put(&streaming->command->arena, &streaming->properties, property);
    return 0;
}

static int review(struct mr_command *command, const struct mr_node *property)
{
    enum { NAME_SIZE_MAX = 200 }; /* of Hadoop's; the patterns are slow on very long ones */
    const struct mr_property *known = mr_property_find(property->key);
    if (known != NULL && known->is_truth && !matches("@(true|false)", property->text, FNM_CASEFOLD))
        return mr_node_fail(property, &command->error, "it must be true or false, not %s",
                            MR_SHOW(mr_slice_of(property->text)));
    if (known != NULL || strlen(property->key) > NAME_SIZE_MAX)
        return 0;
    for (const struct refusal *row = refusals; row < refusals + MR_COUNT(refusals); row++) {
        if (!matches(row->pattern, property->key, 0))
            continue;
        if (row->harmless_value != NULL &&
            matches(mr_arena_format(&command->arena, "@(%s)", row->harmless_value), property->text,
                    FNM_CASEFOLD))
            return 0;
        return mr_node_fail(property, &command->error, "%s is not supported: %s",
                            mr_ends_with(property->key, ".class") ? property->text : "this setting",
                            row->reason);
    }
    if (matches(HADOOP_NAME, property->key, 0))
        mr_streaming_warn("%s has no effect in minimr, other than as a variable of the commands",
                          property->place);
    return 0;
}

int mr_properties_review(struct mr_streaming *streaming)
{
    MR_EACH(property, streaming->properties.children)
        if (review(streaming->command, property) != 0)
            return -1;
    return 0;
}

struct mr_node mr_properties_with_old_names(const struct mr_streaming *streaming)
{
    struct mr_arena *arena = &streaming->command->arena;
    struct mr_node all = {MR_NODE_MAP};
    MR_EACH(property, streaming->properties.children) {
        const struct mr_property *known = mr_property_find(property->key);
        *MR_PUSH(arena, all.children) = *property;
        if (known != NULL && known->old_name != NULL)
            *MR_PUSH(arena, all.children) =
                (struct mr_node){MR_NODE_TEXT, property->place, known->old_name, property->text};
    }
    return all;
}
