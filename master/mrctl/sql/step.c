#include <stdlib.h>

#include "common/base/file.h"
#include "jobs/sql/syntax/parser.h"
#include "master/mrctl/sql/sql.h"

const char *mr_expand_home(struct mr_arena *arena, const char *path)
{
    const char *home = getenv("HOME");
    return mr_starts_with(path, "~/") && home != NULL ? mr_path_join(arena, home, path + 2) : path;
}

/* A copy of one of the parameters, since steps may share their nodes. */
static struct mr_node own_map(struct mr_arena *arena, const struct mr_node *params, const char *key)
{
    struct mr_node map = {MR_NODE_MAP, params->place, key};
    const struct mr_node *given = mr_node_find(params, key);
    if (given != NULL)
        MR_EACH(child, given->children)
            *MR_PUSH(arena, map.children) = *child;
    return map;
}

static void take_variables(struct mr_command *command, mr_texts names, struct mr_node *variables,
                           bool *is_used)
{
    const struct mr_node *typed = command->options.variables;
    MR_EACH(name, names) {
        const struct mr_node *found = mr_sql_variable(typed, *name);
        if (found == NULL)
            continue;
        is_used[found - typed->children.items] = true;
        mr_node_put(&command->arena, variables,
                    (struct mr_node){MR_NODE_TEXT, found->place, *name, found->text});
    }
}

int mr_sql_complete_step(struct mr_command *command, struct mr_node *step,
                         const struct mr_node *earlier, const char *base, bool *is_used)
{
    struct mr_arena *arena = &command->arena;
    const struct mr_node *job = mr_node_find(step, "job"), *given = mr_node_find(step, "params");
    const struct mr_node *query = mr_node_find(given, "query");
    if (job == NULL || job->kind != MR_NODE_TEXT || strcmp(job->text, "sql") != 0 ||
        query == NULL || query->kind != MR_NODE_TEXT)
        return 0;
    struct mr_script script;
    if (mr_sql_parse(arena, mr_slice_of(query->text), &script, &command->error) != 0) {
        mr_node_blame(query, &command->error);
        return -1;
    }
    struct mr_node variables = own_map(arena, given, "variables");
    mr_texts spellings = {0};
    MR_EACH(statement, script.statements) {
        take_variables(command, statement->variables, &variables, is_used);
        MR_EACH(path, statement->paths) {
            const char *spelt = mr_sql_path_text(path, &variables);
            if (spelt != NULL && (spelt[0] != '@' || !mr_steps_have_name(earlier, spelt + 1)))
                *MR_PUSH(arena, spellings) = spelt;
        }
    }
    struct mr_node paths = {MR_NODE_MAP, .key = "paths"};
    mr_texts_sort_distinct(&spellings);
    MR_EACH(spelt, spellings)
        *MR_PUSH(arena, paths.children) =
            (struct mr_node){MR_NODE_TEXT, NULL, *spelt,
                             mr_path_resolve(arena, base, mr_expand_home(arena, *spelt))};
    struct mr_node params = own_map(arena, step, "params");
    params.place = given->place;
    if (variables.children.count > 0)
        mr_node_put(arena, &params, variables);
    if (paths.children.count > 0)
        mr_node_put(arena, &params, paths);
    mr_node_put(arena, step, params);
    return 0;
}
