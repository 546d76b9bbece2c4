#include "common/config/flags.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "common/config/secrets.h"
#include "common/config/yaml.h"

static const char *flag_of(struct mr_arena *arena, const struct mr_setting *setting)
{
    char *flag = mr_arena_format(arena, "--%s", setting->flag ? setting->flag : setting->name);
    for (char *at = flag; (at = strchr(at, '_')) != NULL;)
        *at = '-';
    return flag;
}

/* Whether `word` is this setting's flag. A value that is attached to it goes to `value`. */
static bool names_setting(const char *word, const char *flag, char letter, const char **value)
{
    if (letter != '\0' && word[1] == letter) {
        *value = word[2] != '\0' ? word + 2 : NULL;
        return true;
    }
    if (!mr_starts_with(word, flag))
        return false;
    const char *rest = word + strlen(flag);
    *value = *rest == '=' ? rest + 1 : NULL;
    return *rest == '=' || *rest == '\0';
}

static int store_pair(struct mr_arena *arena, struct mr_node *map, struct mr_node pair,
                      struct mr_error *error)
{
    const char *equals = strchr(pair.text, '=');
    if (equals == NULL || equals == pair.text)
        return mr_node_fail(&pair, error, "expected KEY=VALUE, not %s",
                            MR_SHOW(mr_slice_of(pair.text)));
    pair.key = mr_arena_copy(arena, mr_slice_between(pair.text, equals));
    pair.text = equals + 1;
    if (mr_node_find(map, pair.key) != NULL)
        return mr_node_fail(&pair, error, "%s is given twice; a list is written with commas",
                            pair.key);
    mr_node_put(arena, map, pair);
    return 0;
}

/* `-p left_format.encoding=gbk` is a key of the parameter `left_format`. */
static int store_parameter(struct mr_arena *arena, struct mr_node *params, struct mr_node pair,
                           struct mr_error *error)
{
    size_t size = strcspn(pair.text, ".=");
    if (pair.text[size] != '.')
        return store_pair(arena, params, pair, error);
    const char *name = mr_arena_copy(arena, (struct mr_slice){pair.text, size});
    struct mr_node *map = mr_node_find(params, name);
    if (map == NULL)
        map = mr_node_put(arena, params, (struct mr_node){MR_NODE_MAP, pair.place, name});
    if (map->kind != MR_NODE_MAP)
        return mr_node_fail(&pair, error, "%s is given twice", name);
    pair.text += size + 1;
    return store_pair(arena, map, pair, error);
}

static int store(struct mr_arena *arena, const struct mr_setting *setting, struct mr_node *values,
                 struct mr_node value, struct mr_error *error)
{
    bool is_map = setting->type == MR_SETTING_MAP;
    if (!is_map && setting->type != MR_SETTING_PATHS && setting->type != MR_SETTING_LITERALS) {
        value.key = setting->name;
        mr_node_put(arena, values, value);
        return 0;
    }
    struct mr_node *all = mr_node_find(values, setting->name);
    if (all == NULL)
        all = mr_node_put(
            arena, values,
            (struct mr_node){is_map ? MR_NODE_MAP : MR_NODE_LIST, value.place, setting->name});
    if (is_map)
        return (setting->letter == 'p' ? store_parameter : store_pair)(arena, all, value, error);
    *MR_PUSH(arena, all->children) = value;
    return 0;
}

/* Returns how many words the flag took: 0 if this group does not have it. */
static int take_flag(struct mr_arena *arena, char **words, struct mr_flag_group *group,
                     struct mr_error *error)
{
    for (const struct mr_setting *setting = group->table; setting->name != NULL; setting++) {
        struct mr_node value = {MR_NODE_TEXT, flag_of(arena, setting)};
        if (setting->is_key_only ||
            !names_setting(words[0], value.place, setting->letter, &value.text))
            continue;
        bool takes_next = value.text == NULL && setting->type != MR_SETTING_BOOL;
        if (takes_next && words[1] == NULL)
            return mr_fail(error, MR_ERROR_USAGE, "%s needs a value", words[0]);
        if (value.text == NULL)
            value.text = takes_next ? words[1] : "true";
        return store(arena, setting, &group->values, value, error) == 0 ? 1 + takes_next : -1;
    }
    return 0;
}

static void read_environment(struct mr_arena *arena, struct mr_flag_group *group)
{
    group->values = (struct mr_node){MR_NODE_MAP};
    for (const struct mr_setting *setting = group->table; setting->name != NULL; setting++) {
        const char *text = setting->variable != NULL ? getenv(setting->variable) : NULL;
        if (text != NULL && text[0] != '\0')
            mr_node_put(arena, &group->values,
                        (struct mr_node){MR_NODE_TEXT, setting->variable, setting->name, text});
    }
}

/* Returns 1 if the word is an operand or a flag that every program has. */
static int take_common_word(struct mr_arena *arena, const char *word, struct mr_command_line *line)
{
    /* No flag has white space in its name, but SQL that starts with a comment has. */
    bool is_comment = mr_starts_with(word, "--") && strcspn(word, " \t\n") < strcspn(word, "=");
    if (word[0] != '-' || word[1] == '\0' || is_comment)
        *MR_PUSH(arena, line->operands) = word;
    else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        line->wants_help = true;
    else if (strcmp(word, "--version") == 0)
        line->wants_version = true;
    else
        return 0;
    return 1;
}

int mr_flags_parse(struct mr_arena *arena, char **words, struct mr_flag_group *groups,
                   size_t group_count, struct mr_command_line *line, struct mr_error *error)
{
    *line = (struct mr_command_line){0};
    for (size_t i = 0; i < group_count; i++)
        read_environment(arena, &groups[i]);
    while (*words != NULL) {
        int taken = take_common_word(arena, *words, line);
        for (size_t i = 0; taken == 0 && i < group_count; i++)
            taken = take_flag(arena, words, &groups[i], error);
        if (taken < 0)
            return -1;
        if (taken == 0)
            return mr_fail(error, MR_ERROR_USAGE, "unknown option %s; --help lists the options",
                           MR_SHOW(mr_slice_of(mr_hide_passwords(arena, *words))));
        words += taken;
    }
    return 0;
}

static const char *placeholder_of(struct mr_arena *arena, const struct mr_setting *setting)
{
    static const char *const by_type[] = {
        [MR_SETTING_TEXT] = "TEXT",          [MR_SETTING_PATH] = "PATH",
        [MR_SETTING_BOOL] = "true|false",    [MR_SETTING_ANSWER] = "true|false",
        [MR_SETTING_NUMBER] = "N",           [MR_SETTING_SIZE] = "SIZE",
        [MR_SETTING_DURATION] = "TIME",      [MR_SETTING_LIST] = "A,B",
        [MR_SETTING_LITERALS] = "TEXT",      [MR_SETTING_PATHS] = "PATH",
        [MR_SETTING_MAP] = "KEY=VALUE",      [MR_SETTING_NODES] = "LIST",
        [MR_SETTING_PLACES] = "N",           [MR_SETTING_FILES] = "PATH,PATH",
        [MR_SETTING_PATH_MAP] = "NAME=PATH",
    };
    if (setting->type == MR_SETTING_CHOICE)
        return mr_setting_choices(arena, setting, "|");
    return setting->placeholder != NULL ? setting->placeholder : by_type[setting->type];
}

static const char *usage_of(struct mr_arena *arena, const struct mr_setting *setting, bool as_flag)
{
    const char *value = placeholder_of(arena, setting);
    if (!as_flag)
        return mr_arena_format(arena, "%s=%s", setting->name, value);
    const char *letter = setting->letter ? mr_arena_format(arena, "-%c, ", setting->letter) : "";
    return mr_arena_format(arena, "%s%s %s", letter, flag_of(arena, setting),
                           setting->type == MR_SETTING_BOOL ? "" : value);
}

void mr_settings_print(const struct mr_setting *table, bool as_flags)
{
    struct mr_arena arena = {0};
    for (; table != NULL && table->name != NULL; table++) {
        if (table->is_key_only)
            continue;
        printf("  %-30s %s", usage_of(&arena, table, as_flags), table->help);
        if (table->required)
            printf(" (required)");
        if (table->fallback != NULL)
            printf(" (default %s)", table->fallback);
        if (table->variable != NULL)
            printf(" [$%s]", table->variable);
        printf("\n");
    }
    mr_arena_free(&arena);
}

static const struct mr_setting config_flag[] = {
    {"config", MR_SETTING_PATH, 0, "a YAML file with any of these as keys, such as key_file"},
    {0},
};

static int load_config(struct mr_arena *arena, const char *path, const struct mr_setting *table,
                       struct mr_node *values, struct mr_error *error)
{
    if (mr_yaml_load(arena, path, values, error) != 0)
        return -1;
    char *folder = realpath(mr_path_parent(arena, path), NULL);
    if (folder == NULL)
        return mr_fail_errno(error, "cannot find the folder of %s", path);
    mr_settings_resolve_paths(arena, table, values, folder);
    free(folder);
    return 0;
}

int mr_daemon_settings_read(struct mr_arena *arena, char **words, const char *program,
                            const char *summary, const struct mr_setting *table, void *target,
                            struct mr_error *error)
{
    struct mr_flag_group groups[] = {{config_flag}, {table}};
    struct mr_command_line line;
    if (mr_flags_parse(arena, words, groups, MR_COUNT(groups), &line, error) != 0)
        return -1;
    if (line.wants_version) {
        printf("%s %s\n", program, MR_VERSION);
        return 1;
    }
    if (line.wants_help) {
        printf("usage: %s [options]\n%s\n\n", program, summary);
        mr_settings_print(config_flag, true);
        mr_settings_print(table, true);
        return 1;
    }
    if (line.operands.count > 0)
        return mr_fail(error, MR_ERROR_USAGE, "unexpected argument %s; %s takes only options",
                       MR_SHOW(mr_slice_of(mr_hide_passwords(arena, line.operands.items[0]))),
                       program);
    struct mr_node values = {MR_NODE_MAP};
    const struct mr_node *config = mr_node_find(&groups[0].values, "config");
    if (config != NULL && load_config(arena, config->text, table, &values, error) != 0)
        return -1;
    mr_node_overlay(arena, &values, &groups[1].values);
    return mr_settings_read(arena, table, "key", &values, target, error);
}
