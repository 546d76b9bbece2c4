/* Which step writes which form. A query writes any. Another job is followed by the job `convert`.
 */
#include "common/format/writer.h"
#include "jobs/registry.h"
#include "master/mrctl/save.h"

#define UNCONVERTED "unconverted" /* the name of the step before that one */

static void put_text(struct mr_arena *arena, struct mr_node *step, const char *key,
                     const char *text)
{
    mr_node_put(arena, step, (struct mr_node){MR_NODE_TEXT, .key = key, .text = text});
}

static bool is_one_of(const char *key, const char *const *keys)
{
    while (*keys != NULL && strcmp(*keys, key) != 0)
        keys++;
    return *keys != NULL;
}

static void append_conversion(struct mr_arena *arena, struct mr_node *steps,
                              const struct mr_instance *last)
{
    static const char *const moved[] = {"output", "overwrite", "compress",     "name", "timeout",
                                        "upload", "to",        "partition_by", NULL};
    static const char *const shared[] = {"max_attempts", "task_timeout", "no_speculation", NULL};
    struct mr_node *step = &steps->children.items[steps->children.count - 1];
    struct mr_node kept = {MR_NODE_MAP, step->place}, conversion = kept;
    put_text(arena, &conversion, "job", "convert");
    put_text(arena, &conversion, "input", "@" UNCONVERTED);
    MR_EACH(key, step->children) {
        if (!is_one_of(key->key, moved))
            mr_node_put(arena, &kept, *key);
        if (is_one_of(key->key, moved) || is_one_of(key->key, shared))
            mr_node_put(arena, &conversion, *key);
    }
    put_text(arena, &kept, "name", UNCONVERTED);
    /* The parts of a job that only maps are its splits, which would depend on the cluster. */
    if (last->job->map != NULL && last->job->reduce == NULL && last->spec.split_size == 0)
        put_text(arena, &kept, "split_size", "64M");
    *step = kept;
    *MR_PUSH(arena, steps->children) = conversion;
}

static bool wants_form(const struct mr_spec *spec)
{
    return spec->to != MR_AS_WRITTEN || spec->partition_by.count > 0;
}

static bool writes_forms(const struct mr_node *step)
{
    return mr_job_named(mr_node_find(step, "job")->text)->writes_forms;
}

static bool is_read_by_queries_alone(const struct mr_node *steps, mr_needs needs, size_t step)
{
    for (size_t reader = step + 1; reader < needs.count; reader++)
        MR_EACH(needed, needs.items[reader].steps)
            if (*needed == step && !writes_forms(&steps->children.items[reader]))
                return false;
    return true;
}

static int check_compression(struct mr_command *command, const struct mr_spec *spec)
{
    if (spec->to != MR_AS_PARQUET || spec->compress == MR_PLAIN)
        return 0;
    return mr_fail(&command->error, MR_ERROR_USAGE,
                   "Parquet is compressed within, with zstd; drop --compress");
}

/* Between two queries rows go as CSV, which tells empty text from NULL. */
static int settle_earlier_steps(struct mr_command *command, struct mr_node *steps)
{
    mr_needs needs;
    if (mr_steps_find_needs(command, steps, &needs) != 0)
        return -1;
    for (size_t i = 0; i + 1 < steps->children.count; i++) {
        struct mr_node *step = &steps->children.items[i];
        struct mr_spec spec;
        if (mr_spec_read(&command->arena, step, &spec, &command->error) != 0 ||
            check_compression(command, &spec) != 0)
            return -1;
        if (wants_form(&spec) && !writes_forms(step))
            return mr_node_fail(step, &command->error,
                                "to and partition_by are for a query or the last step; add a step "
                                "with the job convert after %s",
                                spec.job);
        if (!wants_form(&spec) && writes_forms(step) && is_read_by_queries_alone(steps, needs, i))
            put_text(&command->arena, step, "to", mr_form_names[MR_AS_CSV]);
    }
    return 0;
}

static int check_last_step(struct mr_command *command, const struct mr_instance *last)
{
    const struct mr_spec *spec = &last->spec;
    const struct mr_options *options = &command->options;
    bool is_printed = spec->output == NULL;
    bool gives_lines =
        last->job->plan == NULL && last->job->describe == NULL && last->setup.output.width == 0;
    if (is_printed && spec->partition_by.count > 0)
        return mr_fail(&command->error, MR_ERROR_USAGE, MR_FOLDERS_NEED_OUTPUT);
    if (check_compression(command, spec) != 0 ||
        mr_save_check(command, is_printed ? spec->to : MR_AS_WRITTEN) != 0)
        return -1;
    if (gives_lines && (wants_form(spec) || mr_saved_form(command) > MR_AS_TSV))
        return mr_fail(&command->error, MR_ERROR_USAGE, "%s: " MR_HAS_NO_COLUMNS, spec->job);
    return is_printed && options->save == NULL && !options->detach && !options->json
               ? mr_result_check_printing(command, spec->to)
               : 0;
}

int mr_steps_settle_forms(struct mr_command *command, struct mr_node *steps)
{
    struct mr_node *step = &steps->children.items[steps->children.count - 1];
    struct mr_instance last;
    if (settle_earlier_steps(command, steps) != 0 ||
        mr_instance_open(&command->arena, step, &last, &command->error) != 0)
        return -1;
    command->options.overwrite = last.spec.overwrite;
    /* The workers write such a file's rows, and mrctl only joins their parts. */
    enum mr_output_form saved = mr_saved_form(command);
    if (last.spec.output == NULL && last.spec.to == MR_AS_WRITTEN &&
        (saved == MR_AS_JSONL || saved == MR_AS_PARQUET)) {
        last.spec.to = saved;
        put_text(&command->arena, step, "to", mr_form_names[saved]);
    }
    if (check_last_step(command, &last) != 0)
        return -1;
    if (wants_form(&last.spec) && !last.job->writes_forms)
        append_conversion(&command->arena, steps, &last);
    return 0;
}
