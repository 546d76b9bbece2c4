#include "common/view/provenance.h"

#include "common/view/json_text.h"

enum { LIST_MAX = 20 };

static json_t *shortened(const json_t *text)
{
    return json_is_string(text) ? mr_json_cell(mr_slice_of(json_string_value(text))) : json_null();
}

/* Adds a spec's value, which is a text or a list of them, to `list`. Returns how many it has. */
static size_t add_texts(json_t *list, const json_t *value)
{
    size_t count = json_is_string(value) ? 1 : json_array_size(value);
    for (size_t i = 0; i < count && json_array_size(list) < LIST_MAX; i++)
        json_array_append_new(list,
                              shortened(json_is_array(value) ? json_array_get(value, i) : value));
    return count;
}

/* The parameters that say what a result's columns mean, each as a list. */
static json_t *describe_parameters(const json_t *parameters)
{
    static const char *const names[] = {"by", "group", "compute", "select"};
    json_t *described = json_object();
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        json_t *list = json_array();
        add_texts(list, json_object_get(parameters, names[i]));
        json_object_set_new(described, names[i], list);
    }
    return described;
}

static size_t add_inputs(json_t *inputs, const json_t *step)
{
    const json_t *parameters = json_object_get(step, "params");
    size_t count = add_texts(inputs, json_object_get(step, "input"));
    count += add_texts(inputs, json_object_get(parameters, "left"));
    return count + add_texts(inputs, json_object_get(parameters, "right"));
}

/* Only the parameters that choose rows or values. A report is passed on, and a command is not. */
static void append_question(struct mr_buffer *text, const json_t *step)
{
    static const char *const names[] = {"group", "compute", "by",   "order",   "n",      "distinct",
                                        "where", "on",      "kind", "pattern", "invert", "unique"};
    const char *job = json_string_value(json_object_get(step, "job"));
    if (job == NULL)
        return;
    mr_buffer_format(text, "%s%s", text->size > 0 ? " → " : "", job);
    for (size_t i = 0; i < MR_COUNT(names); i++) {
        json_t *list = json_array();
        add_texts(list, json_object_get(json_object_get(step, "params"), names[i]));
        for (size_t at = 0; at < json_array_size(list); at++) {
            const char *item = json_string_value(json_array_get(list, at));
            if (at == 0)
                mr_buffer_format(text, " · %s: ", names[i]);
            mr_buffer_format(text, "%s%s", at > 0 ? ", " : "", item != NULL ? item : "");
        }
        json_decref(list);
    }
}

/* A last step that only gives the result another form says nothing about what it means. */
static size_t count_steps(const json_t *steps)
{
    size_t count = json_array_size(steps);
    const char *job = json_string_value(json_object_get(json_array_get(steps, count - 1), "job"));
    return count > 1 && job != NULL && strcmp(job, "convert") == 0 ? count - 1 : count;
}

json_t *mr_provenance_to_json(const json_t *spec)
{
    const json_t *steps = json_object_get(spec, "steps"), *last = spec;
    struct mr_buffer question = {0};
    json_t *inputs = json_array();
    size_t input_count = add_inputs(inputs, spec);
    append_question(&question, spec);
    for (size_t i = 0; i < count_steps(steps); i++) {
        last = json_array_get(steps, i);
        input_count += add_inputs(inputs, last);
        append_question(&question, last);
    }
    const json_t *named = steps != NULL ? json_array_get(steps, json_array_size(steps) - 1) : spec;
    /* clang-format off */
    json_t *json = json_pack("{s:o, s:o, s:o, s:o, s:I, s:o, s:I}",
                             "name", shortened(json_object_get(named, "name")),
                             "job", shortened(json_object_get(last, "job")),
                             "params", describe_parameters(json_object_get(last, "params")),
                             "question", mr_json_cell(mr_buffer_slice(&question)),
                             "steps", (json_int_t)MR_MAX(count_steps(steps), 1),
                             "inputs", inputs,
                             "input_count", (json_int_t)input_count);
    /* clang-format on */
    mr_buffer_free(&question);
    return json;
}
