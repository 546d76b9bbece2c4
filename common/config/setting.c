#include "common/config/setting.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/file.h"
#include "common/value/number_text.h"

struct unit {
    const char *suffix;
    uint64_t factor;
};

struct scale {
    const char *expected, *base_unit;
    struct unit units[16];
};

static const struct scale plain_scale = {"a whole number", "", {{"", 1}}};
static const struct scale size_scale = {
    "a size, such as 4096, 64K, 128M or 2G",
    " bytes",
    {{"", 1},
     {"B", 1},
     {"K", 1U << 10},
     {"KB", 1U << 10},
     {"KiB", 1U << 10},
     {"M", 1U << 20},
     {"MB", 1U << 20},
     {"MiB", 1U << 20},
     {"G", 1U << 30},
     {"GB", 1U << 30},
     {"GiB", 1U << 30}},
};
static const struct scale duration_scale = {
    "a duration, such as 500ms, 10s, 5m or 2h",
    " ms",
    {{"", 1000}, {"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}},
};

static bool parse_amount(const char *text, const struct scale *scale, uint64_t *amount)
{
    char *suffix;
    errno = 0;
    uint64_t number = strtoull(text, &suffix, 10);
    if (!mr_is_digit(text[0]) || errno != 0)
        return false;
    for (const struct unit *unit = scale->units; unit->suffix != NULL; unit++)
        if (strcasecmp(suffix, unit->suffix) == 0)
            return !__builtin_mul_overflow(number, unit->factor, amount) && *amount <= INT64_MAX;
    return false;
}

static int read_amount(const struct mr_setting *setting, const char *text,
                       const struct scale *scale, uint64_t *amount, struct mr_error *error)
{
    if (!parse_amount(text, scale, amount))
        return mr_fail(error, MR_ERROR_USAGE, "%s must be %s, not %s", setting->name,
                       scale->expected, MR_SHOW(mr_slice_of(text)));
    if (*amount < setting->least)
        return mr_fail(error, MR_ERROR_USAGE, "%s must be at least %" PRIu64 "%s, not %s",
                       setting->name, setting->least, scale->base_unit, text);
    if (setting->most != 0 && *amount > setting->most)
        return mr_fail(error, MR_ERROR_USAGE, "%s is %s, past the limit of %" PRIu64 "%s",
                       setting->name, text, setting->most, scale->base_unit);
    return 0;
}

static int find_word(const char *const *words, const char *text)
{
    for (int i = 0; words[i] != NULL; i++)
        if (words[i][0] != '\0' && strcasecmp(words[i], text) == 0)
            return i;
    return -1;
}

/* 0 for no, 1 for yes, -1 for neither. */
static int parse_truth(const char *text)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    int index = find_word(words, text);
    return index < 0 ? -1 : index % 2;
}

static int read_bool(const struct mr_setting *setting, const char *text, bool *value,
                     struct mr_error *error)
{
    int truth = parse_truth(text);
    if (truth < 0)
        return mr_fail(error, MR_ERROR_USAGE, "%s must be true or false, not %s", setting->name,
                       MR_SHOW(mr_slice_of(text)));
    *value = truth;
    return 0;
}

static int read_answer(const struct mr_setting *setting, const char *text, enum mr_answer *answer,
                       struct mr_error *error)
{
    bool is_yes;
    if (read_bool(setting, text, &is_yes, error) != 0)
        return -1;
    *answer = is_yes ? MR_YES : MR_NO;
    return 0;
}

const char *mr_setting_choices(struct mr_arena *arena, const struct mr_setting *setting,
                               const char *separator)
{
    mr_texts words = {0};
    for (const char *const *choice = setting->choices; *choice != NULL; choice++)
        if (**choice != '\0')
            *MR_PUSH(arena, words) = *choice;
    return mr_texts_join(arena, words, separator);
}

static int read_choice(struct mr_arena *arena, const struct mr_setting *setting, const char *text,
                       int *index, struct mr_error *error)
{
    int truth = parse_truth(text); /* in YAML, true is another spelling of yes */
    *index = find_word(setting->choices, truth < 0 ? text : truth ? "yes" : "no");
    if (*index >= 0)
        return 0;
    mr_error_set(error, MR_ERROR_USAGE, "%s must be %s, not %s", setting->name,
                 mr_setting_choices(arena, setting, " or "), MR_SHOW(mr_slice_of(text)));
    if (strcmp(setting->name, "to") == 0 &&
        (strcmp(text, "xlsx") == 0 || strcmp(text, "html") == 0))
        mr_error_append(error, "; --save FILE.%s writes one such file", text);
    return -1;
}

/* A quote mark opens a quotation only at the start of a word, and if it is closed: `men's` and
 * `15"` are plain text. */
static const char *skip_quotation(const char *start, const char *at)
{
    bool opens = strchr("'\"`", *at) && (at == start || strchr(" ,(=<>~+-*/", at[-1]));
    const char *closing = opens ? strchr(at + 1, *at) : NULL;
    return closing != NULL ? closing : at;
}

static mr_texts split_list(struct mr_arena *arena, const char *text)
{
    mr_texts items = {0};
    int depth = 0;
    for (const char *start = text, *at = text; *text != '\0'; at++) {
        if (*at == '\0' || (*at == ',' && depth == 0)) {
            *MR_PUSH(arena, items) =
                mr_arena_copy(arena, mr_slice_trim(mr_slice_between(start, at)));
            start = at + 1;
        }
        if (*at == '\0')
            break;
        depth += strchr("([{", *at) != NULL;
        depth -= depth > 0 && strchr(")]}", *at) != NULL;
        at = skip_quotation(start, at);
    }
    return items;
}

static int read_texts(struct mr_arena *arena, const struct mr_setting *setting,
                      const struct mr_node *node, mr_texts *texts, struct mr_error *error)
{
    *texts = (mr_texts){0};
    if (node->kind == MR_NODE_MAP)
        return mr_fail(error, MR_ERROR_USAGE, "%s must be a list", setting->name);
    if (node->kind == MR_NODE_TEXT && setting->type == MR_SETTING_LIST)
        *texts = split_list(arena, node->text);
    else if (node->kind == MR_NODE_TEXT)
        *MR_PUSH(arena, *texts) = node->text;
    MR_EACH(child, node->children) {
        if (child->kind != MR_NODE_TEXT)
            return mr_fail(error, MR_ERROR_USAGE, "each item of %s must be one text; try quotes",
                           setting->name);
        *MR_PUSH(arena, *texts) = child->text;
    }
    MR_EACH(text, *texts)
        if (**text == '\0' && setting->type != MR_SETTING_LIST)
            return mr_fail(error, MR_ERROR_USAGE, "%s has an empty item", setting->name);
    if (setting->required && texts->count == 0)
        return mr_fail(error, MR_ERROR_USAGE, "%s is empty", setting->name);
    if (setting->most != 0 && texts->count > setting->most)
        return mr_fail(error, MR_ERROR_USAGE, "%s has more items than the limit of %" PRIu64,
                       setting->name, setting->most);
    return 0;
}

static int read_tree(const struct mr_setting *setting, const struct mr_node *node,
                     const struct mr_node **tree, struct mr_error *error)
{
    bool wants_map = setting->type != MR_SETTING_NODES;
    bool is_blank = node->kind == MR_NODE_TEXT && node->text[0] == '\0';
    if (node->kind != (wants_map ? MR_NODE_MAP : MR_NODE_LIST) && !is_blank)
        return mr_fail(error, MR_ERROR_USAGE, "%s must be %s in a YAML spec", setting->name,
                       wants_map ? "a map of `key: value`" : "a list");
    *tree = node;
    return 0;
}

static int read_scalar(struct mr_arena *arena, const struct mr_setting *setting, const char *text,
                       void *field, struct mr_error *error)
{
    switch (setting->type) {
    case MR_SETTING_BOOL:
        return read_bool(setting, text, field, error);
    case MR_SETTING_ANSWER:
        return read_answer(setting, text, field, error);
    case MR_SETTING_NUMBER:
        return read_amount(setting, text, &plain_scale, field, error);
    case MR_SETTING_PLACES:
        return read_amount(&(struct mr_setting){setting->name, .most = MR_DECIMAL_SCALE_MAX}, text,
                           &plain_scale, field, error);
    case MR_SETTING_SIZE:
        return read_amount(setting, text, &size_scale, field, error);
    case MR_SETTING_DURATION:
        return read_amount(setting, text, &duration_scale, field, error);
    case MR_SETTING_CHOICE:
        return read_choice(arena, setting, text, field, error);
    default:
        if (text[0] == '\0')
            return mr_fail(error, MR_ERROR_USAGE, "%s is empty (in YAML, # needs quotes round it)",
                           setting->name);
        *(const char **)field = text;
        return 0;
    }
}

static int read_value(struct mr_arena *arena, const struct mr_setting *setting,
                      const struct mr_node *node, void *field, struct mr_error *error)
{
    switch (setting->type) {
    case MR_SETTING_LIST:
    case MR_SETTING_LITERALS:
    case MR_SETTING_PATHS:
    case MR_SETTING_FILES:
        return read_texts(arena, setting, node, field, error);
    case MR_SETTING_MAP:
    case MR_SETTING_PATH_MAP:
    case MR_SETTING_NODES:
        return read_tree(setting, node, field, error);
    default:
        if (node->kind != MR_NODE_TEXT)
            return mr_fail(error, MR_ERROR_USAGE, "%s takes a single value", setting->name);
        return read_scalar(arena, setting, node->text, field, error);
    }
}

const struct mr_setting *mr_settings_find(const struct mr_setting *table, const char *name)
{
    for (; table != NULL && table->name != NULL; table++)
        if (strcmp(table->name, name) == 0)
            return table;
    return NULL;
}

static int refuse_key(struct mr_arena *arena, const struct mr_setting *table, const char *noun,
                      const struct mr_node *child, struct mr_error *error)
{
    mr_texts names = {0};
    for (; table != NULL && table->name != NULL; table++)
        *MR_PUSH(arena, names) = table->name;
    return mr_node_fail(child, error, "unknown %s %s (known: %s)", noun,
                        MR_SHOW(mr_slice_of(child->key != NULL ? child->key : "")),
                        names.count > 0 ? mr_texts_join(arena, names, ", ") : "none");
}

int mr_settings_read(struct mr_arena *arena, const struct mr_setting *table, const char *noun,
                     const struct mr_node *map, void *target, struct mr_error *error)
{
    static const struct mr_node nothing = {MR_NODE_MAP};
    map = map != NULL ? map : &nothing;
    MR_EACH(child, map->children)
        if (child->key == NULL || mr_settings_find(table, child->key) == NULL)
            return refuse_key(arena, table, noun, child, error);
    for (const struct mr_setting *row = table; row != NULL && row->name != NULL; row++) {
        const struct mr_node fallback = {MR_NODE_TEXT, .text = row->fallback};
        const struct mr_node *node = mr_node_find(map, row->name);
        if (node == NULL && row->required)
            return mr_node_fail(map, error, "the %s %s is missing: %s", noun, row->name, row->help);
        if (node == NULL && row->type == MR_SETTING_PLACES)
            mr_store64((char *)target + row->offset, MR_PLACES_UNSET);
        if (node == NULL && row->fallback == NULL)
            continue;
        node = node != NULL ? node : &fallback;
        if (read_value(arena, row, node, (char *)target + row->offset, error) != 0) {
            mr_node_blame(node, error);
            return -1;
        }
    }
    return 0;
}

static void resolve_path(struct mr_arena *arena, struct mr_node *node, const char *base)
{
    if (node->kind == MR_NODE_TEXT && node->text[0] != '\0')
        node->text = mr_path_resolve(arena, base, node->text);
    MR_EACH(child, node->children)
        resolve_path(arena, child, base);
}

static void split_into_list(struct mr_arena *arena, struct mr_node *node)
{
    mr_texts items = split_list(arena, node->text);
    *node = (struct mr_node){MR_NODE_LIST, node->place, node->key};
    MR_EACH(item, items)
        *MR_PUSH(arena, node->children) =
            (struct mr_node){MR_NODE_TEXT, node->place, .text = *item};
}

void mr_settings_mark_secrets(const struct mr_setting *table, struct mr_node *map)
{
    for (; table != NULL && table->name != NULL; table++) {
        struct mr_node *node = mr_node_find(map, table->name);
        if (node == NULL)
            continue;
        node->is_secret = table->is_secret && node->kind == MR_NODE_TEXT;
        MR_EACH(child, node->children)
            child->is_secret =
                table->is_secret || (table->is_secret_key != NULL && child->key != NULL &&
                                     table->is_secret_key(child->key));
    }
}

void mr_settings_resolve_paths(struct mr_arena *arena, const struct mr_setting *table,
                               struct mr_node *map, const char *base)
{
    for (; table != NULL && table->name != NULL; table++) {
        struct mr_node *node = mr_node_find(map, table->name);
        bool is_shipped = table->type == MR_SETTING_FILES;
        if (node != NULL && is_shipped && node->kind == MR_NODE_TEXT)
            split_into_list(arena, node);
        if (node != NULL && (is_shipped || mr_setting_has_paths(table)))
            resolve_path(arena, node, base);
    }
}
