#include "common/view/provenance.h"

#include "common/view/json_text.h"

/* With preview.c's limits, these keep a preview within MR_PREVIEW_SIZE_MAX. */
enum { INPUTS_MAX = 20 };
#define QUERIES_SIZE_MAX (32 * MR_KIB)
#define COPY_SIZE_MAX (64 * MR_KIB)

/* A parameter of this name is a text of many lines, and is shown by itself. */
#define QUERY "query"

static struct mr_slice text_of(const json_t *text)
{
    return json_is_string(text) ? mr_slice_of(json_string_value(text)) : MR_EMPTY;
}

static json_t *shortened(const json_t *text)
{
    return json_is_string(text) ? mr_json_cell(text_of(text)) : json_null();
}

/* An empty object in place of one that is too large. */
static json_t *copy_of(const json_t *object)
{
    bool fits = json_is_object(object) && json_dumpb(object, NULL, 0, 0) <= COPY_SIZE_MAX;
    return fits ? json_deep_copy(object) : json_object();
}

static const json_t *last_of(const json_t *list)
{
    return json_array_get(list, json_array_size(list) - 1);
}

static void append_question(struct mr_buffer *line, const json_t *step)
{
    json_t *question = json_object_get(step, "question");
    mr_buffer_append_text(line, line->size > 0 ? " → " : "");
    mr_buffer_append(line, text_of(json_object_get(step, "job")));
    for (void *at = json_object_iter(question); at != NULL;
         at = json_object_iter_next(question, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *values = json_object_iter_value(at);
        for (size_t i = 0; strcmp(name, QUERY) != 0 && i < json_array_size(values); i++) {
            if (i == 0)
                mr_buffer_format(line, " · %s: ", name);
            mr_buffer_append_text(line, i > 0 ? ", " : "");
            mr_buffer_append(line, text_of(json_array_get(values, i)));
        }
    }
}

static json_t *describe_question(const json_t *steps)
{
    struct mr_buffer line = {0};
    for (size_t i = 0; i < json_array_size(steps); i++)
        append_question(&line, json_array_get(steps, i));
    json_t *json = mr_json_cell(mr_buffer_slice(&line));
    mr_buffer_free(&line);
    return json;
}

static json_t *list_queries(const json_t *steps)
{
    json_t *queries = json_array();
    for (size_t i = 0, count = json_array_size(steps); i < count; i++) {
        const json_t *question = json_object_get(json_array_get(steps, i), "question");
        struct mr_slice query = text_of(last_of(json_object_get(question, QUERY)));
        if (query.size > 0)
            json_array_append_new(queries,
                                  json_pack("{s:I, s:o}", "step", (json_int_t)i + 1, "text",
                                            mr_json_cut(query, QUERIES_SIZE_MAX / count)));
    }
    return queries;
}

static json_t *list_inputs(const json_t *inputs)
{
    json_t *first = json_array();
    for (size_t i = 0; i < MR_MIN(json_array_size(inputs), INPUTS_MAX); i++)
        json_array_append_new(first, shortened(json_array_get(inputs, i)));
    return first;
}

json_t *mr_provenance_to_json(const json_t *spec, const json_t *presentation)
{
    const json_t *specs = json_object_get(spec, "steps"),
                 *last = specs != NULL ? last_of(specs) : spec;
    const json_t *steps = json_object_get(presentation, "steps"),
                 *inputs = json_object_get(presentation, "inputs");
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:I, s:o, s:I, s:o}",
                     "name", shortened(json_object_get(last, "name")),
                     "job", shortened(json_object_get(last_of(steps), "job")),
                     "params", copy_of(json_object_get(last_of(steps), "question")),
                     "question", describe_question(steps),
                     "queries", list_queries(steps),
                     "chart", copy_of(json_object_get(presentation, "chart")),
                     "steps", (json_int_t)MR_MAX(json_array_size(specs), 1),
                     "inputs", list_inputs(inputs),
                     "input_count", (json_int_t)json_array_size(inputs),
                     "downloaded_to", shortened(json_object_get(last, "download_to")));
    /* clang-format on */
}
