#include <ctype.h>
#include <strings.h>

#include "common/base/file.h"
#include "common/storage/shipment.h"
#include "jobs/stream/workplace.h"
#include "master/mrctl/streaming/streaming.h"

static const struct mr_node *property(const struct mr_streaming *streaming, const char *name)
{
    return mr_node_find(&streaming->properties, name);
}

static bool has_value(const struct mr_node *node, const char *value)
{
    return node != NULL && strcasecmp(node->text, value) == 0;
}

static void put(struct mr_streaming *streaming, struct mr_node *map, const char *key,
                struct mr_node node)
{
    node.key = key;
    mr_node_put(&streaming->command->arena, map, node);
}

/* Hadoop's URIs as our paths. */
static int localise(struct mr_streaming *streaming, struct mr_node *path)
{
    struct mr_command *command = streaming->command;
    struct mr_slice rest = mr_slice_of(path->text);
    if (mr_starts_with(path->text, "hdfs:"))
        return mr_node_fail(path, &command->error,
                            "%s: minimr has no HDFS; give a file's own path, or s3://", path->text);
    if (mr_slice_skip(&rest, "s3a://") || mr_slice_skip(&rest, "s3n://"))
        path->text = mr_arena_format(&command->arena, "s3://%s", rest.data);
    else if (mr_slice_skip(&rest, "file:///") ||
             (!mr_starts_with(path->text, "file://") && mr_slice_skip(&rest, "file:/")))
        path->text = rest.data - 1;
    return 0;
}

/* Also drops those that are named twice. */
static int localise_shipped(struct mr_streaming *streaming, struct mr_node *list,
                            const char *also_in)
{
    const struct mr_node *more = property(streaming, also_in);
    size_t count = 0;
    if (more != NULL)
        mr_streaming_add_items(streaming, list, more->place, more->text);
    MR_EACH(path, list->children) {
        if (localise(streaming, path) != 0)
            return -1;
        if (path->text[0] != '\0')
            path->text =
                mr_path_resolve(&streaming->command->arena, streaming->command->folder, path->text);
        size_t twin = 0;
        while (twin < count && strcmp(list->children.items[twin].text, path->text) != 0)
            twin++;
        list->children.items[twin] = *path;
        count += twin == count;
    }
    list->children.count = count;
    return 0;
}

static int put_paths(struct mr_streaming *streaming, struct mr_node *spec)
{
    struct mr_node *output = mr_node_find(&streaming->lone, "output");
    if (streaming->inputs.children.count == 0 || output == NULL)
        return mr_fail(&streaming->command->error, MR_ERROR_USAGE,
                       "%s is required; --help lists the options",
                       streaming->inputs.children.count == 0 ? "-input" : "-output");
    MR_EACH(input, streaming->inputs.children)
        if (localise(streaming, input) != 0)
            return -1;
    if (localise(streaming, output) != 0 ||
        localise_shipped(streaming, &streaming->files, "mapreduce.job.cache.files") != 0 ||
        localise_shipped(streaming, &streaming->archives, "mapreduce.job.cache.archives") != 0)
        return -1;
    put(streaming, spec, "input", streaming->inputs);
    put(streaming, spec, "output", *output);
    return 0;
}

/* The name under which the file that `word` names is shipped, or NULL. */
static const char *shipped_name(const struct mr_streaming *streaming, const char *word)
{
    struct mr_command *command = streaming->command;
    const char *path = mr_path_resolve(&command->arena, command->folder, word), *name = NULL;
    MR_EACH(file, streaming->files.children) {
        struct mr_shipment shipment;
        struct mr_error reported_later;
        if (mr_shipment_parse(&command->arena, file->text, &shipment, &reported_later) != 0)
            continue;
        if (strcmp(shipment.name, word) == 0)
            return word;
        name = strcmp(shipment.path, path) == 0 ? shipment.name : name;
    }
    return name;
}

/* As com.example.Mapper, and unlike mapper.R. */
static bool looks_like_class(const char *text)
{
    const char *dot = strrchr(text, '.');
    if (dot == NULL || !isupper((unsigned char)dot[1]) || strpbrk(text, " /-'\"") != NULL)
        return false;
    return strpbrk(dot, "abcdefghijklmnopqrstuvwxyz") != NULL;
}

/* A command that starts with the path of a shipped file must find it under its new name. */
static const char *as_shipped(struct mr_streaming *streaming, const char *command)
{
    struct mr_arena *arena = &streaming->command->arena;
    mr_texts words = mr_command_words(arena, command);
    const char *name = words.count > 0 ? shipped_name(streaming, words.items[0]) : NULL;
    if (name == NULL || strcmp(name, words.items[0]) == 0)
        return command;
    const char *start = strstr(command, words.items[0]);
    bool needs_quotes = strchr(name, ' ') != NULL && (start == command || start[-1] == ' ');
    return mr_arena_format(arena, needs_quotes ? "%.*s'%s'%s" : "%.*s%s%s", (int)(start - command),
                           command, name, start + strlen(words.items[0]));
}

static bool names_class(const struct mr_node *command, const char *class)
{
    return command != NULL && mr_is_hadoop_class(command->text, class);
}

/* `idle` is the class that changes no result in this role. */
static int put_command(struct mr_streaming *streaming, struct mr_node *params, const char *role,
                       const char *idle)
{
    const struct mr_node *given = mr_node_find(&streaming->lone, role);
    if (given == NULL || names_class(given, idle))
        return 0;
    struct mr_node command = *given;
    if (looks_like_class(command.text) && shipped_name(streaming, command.text) == NULL)
        return mr_node_fail(given, &streaming->command->error,
                            "minimr has no Java class %s; it runs commands", command.text);
    command.text = as_shipped(streaming, command.text);
    put(streaming, params, role, command);
    return 0;
}

static bool has_no_reduces(const struct mr_streaming *streaming)
{
    const struct mr_node *count = property(streaming, "mapreduce.job.reduces");
    return count != NULL && count->text[0] != '\0' &&
           count->text[strspn(count->text, "0 ")] == '\0';
}

static int put_commands(struct mr_streaming *streaming, struct mr_node *params)
{
    const struct mr_node *reducer = mr_node_find(&streaming->lone, "reducer"),
                         *combiner = mr_node_find(&streaming->lone, "combiner");
    bool is_none = reducer != NULL && strcmp(reducer->text, "NONE") == 0;
    if (put_command(streaming, params, "mapper", "IdentityMapper") != 0)
        return -1;
    if (is_none || has_no_reduces(streaming)) {
        if (reducer != NULL && !is_none)
            mr_streaming_warn("-reducer has no effect in a job with 0 reducers");
        if (combiner != NULL)
            mr_streaming_warn("-combiner has no effect in a job that only maps");
        put(streaming, params, "reducer", (struct mr_node){MR_NODE_TEXT, .text = "NONE"});
        return 0;
    }
    bool has_own_combiner = combiner != NULL && !names_class(combiner, "ValueAggregatorCombiner");
    bool is_aggregate = has_value(reducer, "aggregate");
    if (has_own_combiner && is_aggregate)
        mr_streaming_warn("-combiner has no effect with -reducer aggregate, as in Hadoop");
    else if (has_own_combiner && put_command(streaming, params, "combiner", "IdentityReducer") != 0)
        return -1;
    if (!is_aggregate && !names_class(reducer, "ValueAggregatorReducer"))
        return put_command(streaming, params, "reducer", "IdentityReducer");
    put(streaming, params, "reducer", (struct mr_node){MR_NODE_TEXT, .text = "aggregate"});
    return 0;
}

static void put_supplies(struct mr_streaming *streaming, struct mr_node *params)
{
    struct mr_arena *arena = &streaming->command->arena;
    const struct mr_node *added = property(streaming, "stream.addenvironment");
    struct mr_node variables = {MR_NODE_LIST}, properties = mr_properties_with_old_names(streaming);
    char *rest = mr_arena_text(arena, added != NULL ? added->text : "");
    for (const char *word; (word = strsep(&rest, " ")) != NULL;)
        if (word[0] != '\0')
            *MR_PUSH(arena, variables.children) = (struct mr_node){MR_NODE_TEXT, .text = word};
    MR_EACH(variable, streaming->variables.children)
        *MR_PUSH(arena, variables.children) = *variable;
    put(streaming, params, "files", streaming->files);
    put(streaming, params, "archives", streaming->archives);
    put(streaming, params, "env", variables);
    put(streaming, params, "hadoop", properties);
}

static int put_compression(struct mr_streaming *streaming, struct mr_node *spec)
{
    const struct mr_node *codec =
        property(streaming, "mapreduce.output.fileoutputformat.compress.codec");
    const char *class = codec != NULL ? codec->text : "DefaultCodec";
    const char *choice =
        mr_is_hadoop_class(class, "GzipCodec")        ? "gz"
        : mr_is_hadoop_class(class, "ZStandardCodec") ? "zst"
        : mr_is_hadoop_class(class, "DefaultCodec") || mr_is_hadoop_class(class, "DeflateCodec")
            ? "deflate"
            : NULL;
    if (!has_value(property(streaming, "mapreduce.output.fileoutputformat.compress"), "true")) {
        if (codec != NULL)
            mr_streaming_warn(
                "%s has no effect without mapreduce.output.fileoutputformat.compress=true",
                codec->place);
        return 0;
    }
    if (choice == NULL)
        return mr_node_fail(codec, &streaming->command->error,
                            "minimr has no Java class %.300s; here it has GzipCodec, "
                            "ZStandardCodec, DefaultCodec",
                            class);
    put(streaming, spec, "compress", (struct mr_node){MR_NODE_TEXT, .text = choice});
    return 0;
}

static void put_property(struct mr_streaming *streaming, struct mr_node *spec, const char *key,
                         const struct mr_node *node, const char *unit)
{
    if (node == NULL)
        return;
    struct mr_node value = *node;
    struct mr_slice text = mr_slice_trim(mr_slice_of(node->text));
    value.text =
        mr_arena_format(&streaming->command->arena, "%.*s%s", (int)text.size, text.data, unit);
    put(streaming, spec, key, value);
}

static void put_attempts(struct mr_streaming *streaming, struct mr_node *spec)
{
    static const struct mr_node hadoops_default = {MR_NODE_TEXT, .text = "4"};
    const struct mr_node *of_maps = property(streaming, "mapreduce.map.maxattempts"),
                         *of_reduces = property(streaming, "mapreduce.reduce.maxattempts");
    put_property(streaming, spec, "max_attempts", of_maps, "");
    put_property(streaming, spec, "max_reduce_attempts",
                 of_reduces == NULL && of_maps != NULL ? &hadoops_default : of_reduces, "");
}

static void put_settings(struct mr_streaming *streaming, struct mr_node *spec)
{
    const struct mr_node *name = property(streaming, "mapreduce.job.name");
    put_attempts(streaming, spec);
    put_property(streaming, spec, "name", has_value(name, "") ? NULL : name, "");
    put_property(streaming, spec, "task_timeout", property(streaming, "mapreduce.task.timeout"),
                 "ms");
    if (!has_no_reduces(streaming))
        put_property(streaming, spec, "reducers", property(streaming, "mapreduce.job.reduces"), "");
    /* Maps and reduces share this setting here. */
    if (has_value(property(streaming, "mapreduce.map.speculative"), "false") ||
        has_value(property(streaming, "mapreduce.reduce.speculative"), "false"))
        put(streaming, spec, "no_speculation", (struct mr_node){MR_NODE_TEXT, .text = "true"});
}

static void warn_of_idle(const struct mr_streaming *streaming, const char *name, bool is_used,
                         const char *class)
{
    if (property(streaming, name) != NULL && !is_used)
        mr_streaming_warn("%s has no effect without %s, as in Hadoop",
                          property(streaming, name)->place, class);
}

static void warn_of_words(const struct mr_key_fields *fields, const char *class)
{
    MR_EACH(word, fields->ignored)
        mr_streaming_warn("%s ignores the option %s, as in Hadoop", class,
                          MR_SHOW(mr_slice_of(*word)));
}

/* Hadoop passes over these mistakes in silence. */
static int warn_of_key_fields(struct mr_streaming *streaming)
{
    static const char partitioner[] = "KeyFieldBasedPartitioner",
                      comparator[] = "KeyFieldBasedComparator";
    struct mr_dialect dialect;
    if (mr_dialect_read(&streaming->command->arena, &streaming->properties, true, &dialect,
                        &streaming->command->error) != 0)
        return -1;
    bool has_partitioner = dialect.hash == MR_HASH_OF_FIELDS;
    bool has_comparator = dialect.comparator.separator.size > 0;
    warn_of_idle(streaming, "mapreduce.partition.keypartitioner.options", has_partitioner,
                 partitioner);
    warn_of_idle(streaming, "num.key.fields.for.partition", has_partitioner, partitioner);
    warn_of_idle(streaming, "mapreduce.partition.keycomparator.options", has_comparator,
                 comparator);
    warn_of_idle(streaming, "mapreduce.input.lineinputformat.linespermap",
                 dialect.input_format == MR_N_LINE_INPUT, "NLineInputFormat");
    warn_of_idle(streaming, "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
                 dialect.input_format == MR_KEY_VALUE_INPUT, "KeyValueTextInputFormat");
    warn_of_idle(streaming, "mapreduce.map.output.key.field.separator",
                 has_partitioner || has_comparator, "KeyFieldBasedPartitioner or its comparator");
    warn_of_words(&dialect.partitioner, partitioner);
    warn_of_words(&dialect.comparator, comparator);
    return 0;
}

static int check_place(struct mr_command *command)
{
    struct mr_options *options = &command->options;
    options->detach |= command->streaming->is_in_background;
    if (options->local && options->detach)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "with --local the job ends with mrctl, so it cannot run in the background");
    if (!options->local && (options->workers > 0 || options->slots > 0 || options->memory > 0))
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "--workers, --slots and --memory go with --local");
    options->workers = MR_MAX(options->workers, 1);
    return 0;
}

int mr_command_streaming(struct mr_command *command)
{
    struct mr_streaming *streaming = command->streaming;
    struct mr_node spec = {MR_NODE_MAP}, params = {MR_NODE_MAP};
    if (check_place(command) != 0 || put_paths(streaming, &spec) != 0 ||
        mr_properties_review(streaming) != 0 || warn_of_key_fields(streaming) != 0 ||
        put_commands(streaming, &params) != 0 || put_compression(streaming, &spec) != 0)
        return -1;
    put_supplies(streaming, &params);
    put_settings(streaming, &spec);
    put(streaming, &spec, "params", params);
    mr_node_overlay(&command->arena, &spec, &command->spec_flags);
    command->spec_flags = spec;
    *MR_PUSH(&command->arena, command->operands) = "stream";
    return command->options.local ? mr_command_run(command) : mr_command_submit(command);
}
