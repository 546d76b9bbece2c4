#include "common/base/file.h"
#include "common/config/yaml.h"
#include "jobs/registry.h"
#include "master/mrctl/sql/sql.h"

#define EXPANDED_SIZE_MAX (4 * MR_YAML_SIZE_MAX)

struct expansion {
    struct mr_command *command;
    bool *is_used; /* for each variable */
    size_t size;
};

/* `${NAME}` takes a --var's value as plain text, which is never read as YAML. `$${` is `${`. */
static int expand_text(struct expansion *expansion, struct mr_node *node)
{
    struct mr_command *command = expansion->command;
    struct mr_buffer *text = mr_buffer_new(&command->arena);
    for (const char *at = node->text; *at != '\0'; at++) {
        const char *closing = mr_starts_with(at, "${") ? at + 2 + strcspn(at + 2, "${}") : "";
        if (*closing != '}') {
            at += mr_starts_with(at, "$${");
            mr_buffer_append_byte(text, *at);
            continue;
        }
        const char *name = mr_arena_copy(&command->arena, mr_slice_between(at + 2, closing));
        const struct mr_node *variable = mr_node_find(command->options.variables, name);
        if (variable == NULL)
            return mr_node_fail(node, &command->error,
                                "${%s} has no value; give it with --var %s=VALUE", name, name);
        if ((expansion->size += strlen(variable->text)) > EXPANDED_SIZE_MAX)
            return mr_node_fail(node, &command->error,
                                "the variables fill in more than the limit of %zu MiB",
                                EXPANDED_SIZE_MAX / MR_MIB);
        expansion->is_used[variable - command->options.variables->children.items] = true;
        mr_buffer_append_text(text, variable->text);
        at = closing;
    }
    node->text = mr_buffer_finish(text, &command->arena);
    return 0;
}

static int expand(struct expansion *expansion, struct mr_node *node)
{
    if (node->kind == MR_NODE_TEXT && strstr(node->text, "${") != NULL)
        return expand_text(expansion, node);
    MR_EACH(child, node->children)
        if (expand(expansion, child) != 0)
            return -1;
    return 0;
}

static void warn_of_unused(const struct mr_node *variables, const bool *is_used)
{
    for (size_t i = 0; variables != NULL && i < variables->children.count; i++)
        if (!is_used[i])
            (void)fprintf(stderr, "warning: the spec has no ${%s} for --var to fill\n",
                          variables->children.items[i].key);
}

static int load_spec(struct mr_command *command, struct mr_node *spec, const char **base,
                     bool *is_used)
{
    const char *name = command->operands.items[0];
    bool is_file =
        mr_job_named(name) == NULL && (strpbrk(name, "./") != NULL || mr_path_exists(name));
    *spec = (struct mr_node){MR_NODE_MAP};
    *base = command->folder;
    if (!is_file) {
        mr_node_put(&command->arena, spec, (struct mr_node){MR_NODE_TEXT, NULL, "job", name});
    } else if (mr_yaml_load(&command->arena, name, spec, &command->error) != 0) {
        command->error.kind = MR_ERROR_USAGE;
        return -1;
    } else {
        *base = mr_path_parent(&command->arena,
                               mr_path_resolve(&command->arena, command->folder, name));
    }
    return expand(&(struct expansion){command, is_used}, spec);
}

static void resolve_paths(struct mr_arena *arena, struct mr_node *step,
                          const struct mr_node *job_name, const char *base)
{
    const struct mr_job *job =
        job_name != NULL && job_name->kind == MR_NODE_TEXT ? mr_job_named(job_name->text) : NULL;
    mr_settings_resolve_paths(arena, mr_spec_settings, step, base);
    if (job != NULL)
        mr_settings_resolve_paths(arena, job->parameters, mr_node_find(step, "params"), base);
}

struct step_reference {
    struct mr_node *node;
    const char *text;
};

typedef MR_LIST(struct step_reference) step_references;

static void find_references(struct mr_arena *arena, struct mr_node *node,
                            const struct mr_node *earlier, step_references *found)
{
    if (node == NULL)
        return;
    if (node->kind == MR_NODE_TEXT && node->text[0] == '@' &&
        mr_steps_have_name(earlier, node->text + 1))
        *MR_PUSH(arena, *found) = (struct step_reference){node, node->text};
    MR_EACH(child, node->children)
        find_references(arena, child, earlier, found);
}

/* @name is no path if one of the earlier steps has that name. */
static void resolve_step_paths(struct mr_arena *arena, struct mr_node *step,
                               const struct mr_node *earlier, const char *base)
{
    step_references references = {0};
    find_references(arena, mr_node_find(step, "input"), earlier, &references);
    find_references(arena, mr_node_find(step, "params"), earlier, &references);
    resolve_paths(arena, step, mr_node_find(step, "job"), base);
    MR_EACH(reference, references)
        reference->node->text = reference->text;
}

/* One spelling for a URL, since the master allows one writer for each output. */
static void trim_output(struct mr_arena *arena, struct mr_node *output)
{
    while (output != NULL && output->kind == MR_NODE_TEXT &&
           mr_path_scheme_size(output->text) > 0 &&
           mr_ends_with(output->text + mr_path_scheme_size(output->text), "/"))
        output->text =
            mr_arena_copy(arena, (struct mr_slice){output->text, strlen(output->text) - 1});
}

static bool is_one_of(const char *key, const char *const *keys)
{
    while (*keys != NULL && strcmp(*keys, key) != 0)
        keys++;
    return *keys != NULL;
}

static const char *const of_first_step[] = {"input", "format", NULL};
static const char *const of_last_step[] = {"output", "overwrite", "compress",     "name", "timeout",
                                           "upload", "to",        "partition_by", NULL};
static const char *const of_one_job[] = {"job", "params", NULL};

/* Those of a pipeline's options that go to this step. */
static struct mr_node share_of(struct mr_arena *arena, const struct mr_node *options, bool is_first,
                               bool is_last)
{
    struct mr_node share = {MR_NODE_MAP};
    MR_EACH(option, options->children)
        if (strcmp(option->key, "steps") != 0 &&
            (is_first || !is_one_of(option->key, of_first_step)) &&
            (is_last || !is_one_of(option->key, of_last_step)))
            mr_node_put(arena, &share, *option);
    return share;
}

static int check_pipeline(struct mr_command *command, const struct mr_node *spec,
                          const struct mr_node *steps)
{
    if (steps->kind != MR_NODE_LIST || steps->children.count == 0 ||
        steps->children.count > MR_STEPS_MAX)
        return mr_node_fail(steps, &command->error,
                            "steps must be a list of specs, from 1 to the limit of %d",
                            MR_STEPS_MAX);
    for (const char *const *key = of_one_job; *key != NULL; key++) {
        const struct mr_node *stray = mr_node_find(spec, *key);
        if (stray != NULL || (stray = mr_node_find(&command->spec_flags, *key)) != NULL)
            return mr_node_fail(stray, &command->error,
                                "in a pipeline, %s belongs in a step; --var can fill in its values",
                                *key);
    }
    MR_EACH(step, steps->children) {
        const struct mr_node *output = mr_node_find(step, "output"),
                             *timeout = mr_node_find(step, "timeout");
        if (step->kind != MR_NODE_MAP)
            return mr_node_fail(step, &command->error, "a step must be a map, with a key `job`");
        if (step + 1 < steps->children.items + steps->children.count &&
            (output != NULL || timeout != NULL))
            return mr_node_fail(output != NULL ? output : timeout, &command->error,
                                "output and timeout are the whole pipeline's; put them at the top");
    }
    return 0;
}

static bool has_host_path(mr_texts paths)
{
    MR_EACH(path, paths)
        if (mr_starts_with(*path, MR_HOST_SCHEME))
            return true;
    return false;
}

/* A worker whose name is HOST:PORT also answers to HOST. */
static bool may_be_same_host(const char *a, const char *b)
{
    size_t size = MR_MIN(strlen(a), strlen(b));
    return strncmp(a, b, size) == 0 && strchr(":", a[size]) != NULL && strchr(":", b[size]) != NULL;
}

/* Hosts matter only to a step that reads their disks, so any other step drops them. */
static int check_hosts(struct mr_command *command, const struct mr_instance *instance,
                       struct mr_node *step, bool *are_used)
{
    mr_texts hosts = instance->spec.hosts;
    bool reads_hosts = has_host_path(instance->spec.input) || has_host_path(instance->setup.paths);
    for (size_t i = 0; i < instance->setup.input_count; i++)
        reads_hosts |= has_host_path(instance->setup.inputs[i].paths);
    if (reads_hosts && hosts.count == 0)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       MR_HOST_SCHEME " needs --hosts: the workers whose disks are meant");
    for (size_t i = 0; i < hosts.count; i++)
        for (size_t other = 0; other <= i; other++)
            if (hosts.items[i][0] == '\0' || strchr(hosts.items[i], '/') != NULL ||
                (other < i && may_be_same_host(hosts.items[i], hosts.items[other])))
                return mr_fail(&command->error, MR_ERROR_USAGE,
                               "--hosts lists workers' names, each once; not %s",
                               MR_SHOW(mr_slice_of(hosts.items[i])));
    if (!reads_hosts && hosts.count > 0)
        *mr_node_find(step, "hosts") = (struct mr_node){MR_NODE_LIST, .key = "hosts"};
    *are_used |= reads_hosts;
    return 0;
}

static int check_step(struct mr_command *command, struct mr_node *step, bool is_first,
                      bool *uses_hosts)
{
    struct mr_instance instance;
    if (mr_instance_open(&command->arena, step, &instance, &command->error) != 0)
        return -1;
    mr_settings_mark_secrets(instance.job->parameters, mr_node_find(step, "params"));
    bool takes_input = false;
    for (size_t i = 0; i < instance.setup.input_count; i++)
        takes_input |= instance.setup.inputs[i].paths.count == 0;
    if (takes_input && is_first && instance.spec.input.count == 0)
        return mr_fail(&command->error, MR_ERROR_USAGE, "%s has no input; name one with -i",
                       instance.job->name);
    if (!takes_input && instance.job->plan == NULL && instance.spec.input.count > 0)
        return mr_node_fail(mr_node_find(step, "input"), &command->error,
                            "%s has all its inputs in its parameters already", instance.job->name);
    return check_hosts(command, &instance, step, uses_hosts);
}

int mr_steps_build(struct mr_command *command, struct mr_node *steps)
{
    struct mr_arena *arena = &command->arena;
    struct mr_node spec, *flags = &command->spec_flags;
    const char *base;
    bool uses_hosts = false;
    const struct mr_node *variables = command->options.variables;
    bool *is_used = MR_NEW_ARRAY(arena, bool, variables != NULL ? variables->children.count : 0);
    if (load_spec(command, &spec, &base, is_used) != 0)
        return -1;
    command->format_flags.key = "format";
    if (command->format_flags.children.count > 0)
        mr_node_put(arena, flags, command->format_flags);
    resolve_paths(arena, &spec, mr_node_find(&spec, "job"), base);
    resolve_paths(arena, flags, mr_node_find(&spec, "job"), command->folder);
    const struct mr_node *listed = mr_node_find(&spec, "steps");
    if (listed != NULL && check_pipeline(command, &spec, listed) != 0)
        return -1;
    *steps = (struct mr_node){MR_NODE_LIST};
    for (size_t i = 0, count = listed != NULL ? listed->children.count : 1; i < count; i++) {
        struct mr_node step = share_of(arena, &spec, i == 0, i + 1 == count),
                       typed = share_of(arena, flags, i == 0, i + 1 == count);
        struct mr_node *own = listed != NULL ? &listed->children.items[i]
                                             : &(struct mr_node){MR_NODE_MAP, spec.place};
        resolve_step_paths(arena, own, steps, base);
        step.place = own->place;
        mr_node_overlay(arena, &step, own);
        mr_node_overlay(arena, &step, &typed);
        trim_output(arena, mr_node_find(&step, "output"));
        bool is_query_typed = mr_node_find(mr_node_find(flags, "params"), "query") != NULL;
        if (mr_sql_complete_step(command, &step, steps, is_query_typed ? command->folder : base,
                                 is_used) != 0 ||
            check_step(command, &step, i == 0, &uses_hosts) != 0)
            return -1;
        *MR_PUSH(arena, steps->children) = step;
    }
    warn_of_unused(variables, is_used);
    if (!uses_hosts && mr_node_find(flags, "hosts") != NULL)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "--hosts goes with an input such as " MR_HOST_SCHEME "/var/log/app");
    return mr_steps_settle_forms(command, steps);
}
