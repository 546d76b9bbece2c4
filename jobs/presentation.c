#include "jobs/presentation.h"

#include "common/config/secrets.h"
#include "common/text/utf8.h"
#include "jobs/registry.h"

static const char *const chart_names[] = {
    [MR_CHART_BY_FIRST_COLUMN] = "table", [MR_CHART_NONE] = "none",
    [MR_CHART_TOTALS] = "totals",         [MR_CHART_RANKING] = "ranking",
    [MR_CHART_BY_TYPES] = "query",        [MR_CHART_AS_INPUT] = "query",
};

/* ---- The chart ---- */

static json_t *text_to_json(struct mr_arena *arena, const char *text)
{
    return text != NULL ? mr_json_text(mr_hide_passwords(arena, text)) : NULL;
}

static json_t *texts_to_json(struct mr_arena *arena, mr_texts texts)
{
    json_t *list = texts.count > 0 ? json_array() : NULL;
    MR_EACH(text, texts)
        json_array_append_new(list, text_to_json(arena, *text));
    return list;
}

static json_t *chart_to_json(struct mr_arena *arena, const struct mr_chart *chart)
{
    /* clang-format off */
    return json_pack("{s:s, s:o*, s:o*, s:o*, s:o*, s:o*, s:s*}",
                     "kind", chart_names[chart->kind],
                     "totals", texts_to_json(arena, chart->totals),
                     "rank", text_to_json(arena, chart->rank),
                     "label", text_to_json(arena, chart->label),
                     "groups", texts_to_json(arena, chart->groups),
                     "selected", texts_to_json(arena, chart->selected),
                     "selector", chart->selector);
    /* clang-format on */
}

static struct mr_chart chart_of(struct mr_arena *arena, const struct mr_node *step)
{
    struct mr_instance *instance = MR_NEW(arena, struct mr_instance);
    struct mr_error *error = MR_NEW(arena, struct mr_error); /* it costs no more than the chart */
    return mr_instance_open(arena, step, instance, error) == 0 ? instance->setup.chart
                                                               : (struct mr_chart){0};
}

/* ---- The question and the inputs ---- */

/* An entry of a map comes as KEY=VALUE. */
static void add_texts(struct mr_arena *arena, json_t *list, const struct mr_node *node)
{
    if (node->kind == MR_NODE_TEXT)
        json_array_append_new(list, mr_json_text(node->text));
    MR_EACH(child, node->children)
        if (child->kind == MR_NODE_TEXT && node->kind == MR_NODE_MAP)
            json_array_append_new(
                list, mr_json_text(mr_arena_format(arena, "%s=%s", child->key, child->text)));
        else if (child->kind == MR_NODE_TEXT)
            json_array_append_new(list, mr_json_text(child->text));
}

static json_t *question_of(struct mr_arena *arena, const struct mr_job *job,
                           const struct mr_node *params)
{
    json_t *question = json_object();
    char *rest = job != NULL && job->question != NULL ? mr_arena_text(arena, job->question) : NULL;
    for (const char *name; (name = strsep(&rest, ",")) != NULL;) {
        const struct mr_node *value = mr_node_find(params, name);
        json_t *list = json_array();
        if (value != NULL)
            add_texts(arena, list, value);
        json_object_set_new(question, name, list);
    }
    return question;
}

/* `paths` is an object, whose keys keep their order and come once. An earlier step is no input. */
static void add_paths(json_t *paths, const struct mr_node *node)
{
    if (node == NULL)
        return;
    if (node->kind == MR_NODE_TEXT && node->text[0] != '@') {
        json_t *path = mr_json_text(node->text);
        json_object_set_new(paths, json_string_value(path), path);
    }
    MR_EACH(child, node->children)
        add_paths(paths, child);
}

static json_t *present_step(struct mr_arena *arena, const struct mr_node *step, json_t *inputs)
{
    const struct mr_node *named = mr_node_find(step, "job"), *params = mr_node_find(step, "params");
    const char *name = named != NULL && named->kind == MR_NODE_TEXT ? named->text : "";
    const struct mr_job *job = mr_job_named(name);
    add_paths(inputs, mr_node_find(step, "input"));
    for (const struct mr_setting *parameter = job != NULL ? job->parameters : NULL;
         parameter != NULL && parameter->name != NULL; parameter++)
        if (mr_setting_has_paths(parameter))
            add_paths(inputs, mr_node_find(params, parameter->name));
    return json_pack("{s:o, s:o}", "job", mr_json_text(name), "question",
                     question_of(arena, job, params));
}

json_t *mr_present_steps(const struct mr_node *steps)
{
    struct mr_arena arena = {0};
    struct mr_chart chart = {MR_CHART_AS_INPUT};
    size_t count = steps->children.count;
    while (count > 0 &&
           (chart = chart_of(&arena, &steps->children.items[count - 1])).kind ==
               MR_CHART_AS_INPUT &&
           count > 1)
        count--;
    json_t *presented = json_array(), *paths = json_object(), *inputs = json_array();
    for (size_t i = 0; i < count; i++) {
        struct mr_node step = mr_hide_secrets(&arena, &steps->children.items[i]);
        json_array_append_new(presented, present_step(&arena, &step, paths));
    }
    for (void *at = json_object_iter(paths); at != NULL; at = json_object_iter_next(paths, at))
        json_array_append(inputs, json_object_iter_value(at));
    json_t *json = json_pack("{s:o, s:o, s:o}", "steps", presented, "inputs", inputs, "chart",
                             chart_to_json(&arena, &chart));
    json_decref(paths);
    mr_arena_free(&arena);
    return json;
}

/* ---- From a manifest's spec ---- */

/* It borrows the texts. The parser has bounded the depth. */
static struct mr_node node_of(struct mr_arena *arena, const char *key, const json_t *json)
{
    if (json_is_string(json))
        return (struct mr_node){MR_NODE_TEXT, .key = key, .text = json_string_value(json)};
    struct mr_node node = {json_is_array(json) ? MR_NODE_LIST : MR_NODE_MAP, .key = key};
    json_t *map = (json_t *)json; /* Jansson's iterators take no const */
    for (size_t i = 0; i < json_array_size(json); i++) {
        struct mr_node item = node_of(arena, NULL, json_array_get(json, i));
        *MR_PUSH(arena, node.children) = item;
    }
    for (void *at = json_object_iter(map); at != NULL; at = json_object_iter_next(map, at)) {
        struct mr_node entry = node_of(arena, json_object_iter_key(at), json_object_iter_value(at));
        *MR_PUSH(arena, node.children) = entry;
    }
    return node;
}

json_t *mr_present_spec(const json_t *spec)
{
    struct mr_arena arena = {0};
    struct mr_node whole = node_of(&arena, NULL, spec),
                   alone = {MR_NODE_LIST, .children = {&whole, 1}};
    const struct mr_node *steps = mr_node_find(&whole, "steps");
    json_t *json = mr_present_steps(steps != NULL ? steps : &alone);
    mr_arena_free(&arena);
    return json;
}
