#include "jobs/registry.h"

extern const struct mr_job mr_order_topn_job, mr_topn_job, mr_aggregate_job, mr_join_job,
    mr_wordcount_job, mr_sort_job, mr_grep_job, mr_stream_job, mr_sql_job, mr_convert_job,
    top_amounts_job;

static const struct mr_job *const built_in[] = {
    &mr_order_topn_job, &mr_topn_job,    &mr_aggregate_job, &mr_join_job,
    &mr_wordcount_job,  &mr_sort_job,    &mr_grep_job,      &mr_stream_job,
    &mr_sql_job,        &mr_convert_job, &top_amounts_job,
};

const struct mr_job *mr_job_at(size_t index)
{
    return index < MR_COUNT(built_in) ? built_in[index] : mr_extra_jobs[index - MR_COUNT(built_in)];
}

const struct mr_job *mr_job_named(const char *name)
{
    size_t index = 0;
    while (mr_job_at(index) != NULL && strcmp(mr_job_at(index)->name, name) != 0)
        index++;
    return mr_job_at(index);
}

mr_texts mr_job_names(struct mr_arena *arena)
{
    mr_texts names = {0};
    for (size_t index = 0; mr_job_at(index) != NULL; index++)
        *MR_PUSH(arena, names) = mr_job_at(index)->name;
    return names;
}

static int check_format(const struct mr_instance *instance, struct mr_error *error)
{
    if (instance->job->plan != NULL || instance->setup.inputs[0].query.is_table ||
        instance->spec.format == NULL)
        return 0;
    MR_EACH(key, instance->spec.format->children) {
        if (strcmp(key->key, "encoding") == 0 || strcmp(key->key, "skip_lines") == 0)
            continue;
        (void)mr_node_fail(key, error, "here %s reads whole lines, so %s has no effect",
                           instance->job->name, key->key);
        if (mr_settings_find(instance->job->parameters, key->key) != NULL)
            mr_error_append(error, "; it has a parameter of that name: -p %s=...", key->key);
        return -1;
    }
    return 0;
}

static int check_partitioning(const struct mr_node *step, const struct mr_instance *instance,
                              struct mr_error *error)
{
    const char *name = instance->job->name;
    bool hashes = instance->job->reduce != NULL && instance->setup.partitioning <= MR_BY_BYTES;
    if (!hashes && instance->spec.partitioner == MR_PARTITIONER_JAVA_STRING)
        return mr_node_fail(mr_node_find(step, "partitioner"), error,
                            "%s does not partition by a hash", name);
    return 0;
}

static void follow_setup(struct mr_instance *instance)
{
    if (instance->spec.reducers == 0)
        instance->spec.reducers = instance->setup.default_reducers;
    if (!instance->setup.only_maps)
        return;
    struct mr_job *without_reduce = MR_NEW(instance->setup.arena, struct mr_job);
    *without_reduce = *instance->job;
    without_reduce->reduce = NULL;
    instance->job = without_reduce;
}

int mr_instance_open(struct mr_arena *arena, const struct mr_node *step,
                     struct mr_instance *instance, struct mr_error *error)
{
    *instance = (struct mr_instance){.setup = {arena, error}};
    if (mr_spec_read(arena, step, &instance->spec, error) != 0 ||
        mr_format_read(arena, instance->spec.format, &instance->format, error) != 0)
        return -1;
    const struct mr_job *job = instance->job = mr_job_named(instance->spec.job);
    if (job == NULL)
        return mr_node_fail(mr_node_find(step, "job"), error, "unknown job %s (known: %s)",
                            MR_SHOW(mr_slice_of(instance->spec.job)),
                            mr_texts_join(arena, mr_job_names(arena), ", "));
    struct mr_setup *setup = &instance->setup;
    setup->spec = &instance->spec;
    setup->format = &instance->format;
    setup->input_count = job->plan == NULL;
    setup->output = (struct mr_layout){.is_exact = true, .separator = "\t", .quotes = true};
    for (size_t i = 0; i < MR_COUNT(setup->inputs); i++)
        setup->inputs[i].query.places = MR_PLACES_UNSET;
    instance->state = mr_arena_allocate(arena, 1, job->state_size);
    const struct mr_node nothing = {MR_NODE_MAP, step->place};
    const struct mr_node *params = instance->spec.params != NULL ? instance->spec.params : &nothing;
    if (mr_settings_read(arena, job->parameters, "parameter", params, instance->state, error) != 0)
        return -1;
    if (job->setup(instance->state, setup) != 0) {
        bool has_place =
            params->place != NULL && strchr(params->place, ':') != NULL &&
            strncmp(error->message, params->place, strcspn(params->place, ":") + 1) == 0;
        mr_node_blame(has_place ? NULL : params, error);
        return -1;
    }
    follow_setup(instance);
    return check_format(instance, error) != 0 ? -1 : check_partitioning(step, instance, error);
}

int mr_instance_describe(struct mr_instance *instance, const struct mr_layout *models,
                         const struct mr_table *const *tables)
{
    struct mr_setup *setup = &instance->setup;
    for (size_t i = 0; i < setup->input_count; i++) {
        struct mr_input *input = &setup->inputs[i];
        if (mr_request_bind(setup->arena, &input->query, &models[i], tables[i], &input->model,
                            setup->error) != 0)
            return -1;
    }
    return instance->job->describe != NULL ? instance->job->describe(instance->state, setup) : 0;
}
