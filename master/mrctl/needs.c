/* Which earlier steps each step of a pipeline reads. The master runs the others side by side, and
 * cannot tell by itself, since only a job knows what its parameters mean. */
#include <strings.h>

#include "jobs/registry.h"
#include "master/mrctl/command.h"

struct search {
    struct mr_command *command;
    const struct mr_node *steps;
    size_t step;
    mr_numbers needs;
};

static bool is_named(const struct mr_node *step, const char *name)
{
    const struct mr_node *own = mr_node_find(step, "name");
    return own != NULL && own->kind == MR_NODE_TEXT && strcasecmp(own->text, name) == 0;
}

bool mr_steps_have_name(const struct mr_node *steps, const char *name)
{
    MR_EACH(step, steps->children)
        if (is_named(step, name))
            return true;
    return false;
}

static void need(struct search *search, uint64_t earlier)
{
    MR_EACH(known, search->needs)
        if (*known == earlier)
            return;
    *MR_PUSH(&search->command->arena, search->needs) = earlier;
}

static int need_named(struct search *search, const char *name)
{
    const struct mr_node *steps = search->steps->children.items;
    size_t found = SIZE_MAX;
    for (size_t earlier = 0; earlier < search->step; earlier++) {
        if (!is_named(&steps[earlier], name))
            continue;
        if (found != SIZE_MAX)
            return mr_node_fail(&steps[search->step], &search->command->error,
                                "this step reads %s, which is the name of both step %zu and step "
                                "%zu; rename one",
                                MR_SHOW(mr_slice_of(name)), found + 1, earlier + 1);
        found = earlier;
    }
    if (found != SIZE_MAX)
        need(search, found);
    return 0;
}

static int need_paths(struct search *search, mr_texts paths)
{
    MR_EACH(path, paths)
        if (**path == '@' && need_named(search, *path + 1) != 0)
            return -1;
    return 0;
}

static int find_needs(struct search *search)
{
    struct mr_instance instance;
    if (mr_instance_open(&search->command->arena, &search->steps->children.items[search->step],
                         &instance, &search->command->error) != 0)
        return -1;
    for (size_t i = 0; i < instance.setup.input_count; i++) {
        mr_texts paths = instance.setup.inputs[i].paths;
        if (paths.count == 0 && instance.spec.input.count == 0)
            need(search, search->step - 1);
        if (need_paths(search, paths) != 0)
            return -1;
    }
    MR_EACH(name, instance.setup.step_names)
        if (need_named(search, *name) != 0)
            return -1;
    return need_paths(search, instance.spec.input) != 0 ? -1
                                                        : need_paths(search, instance.setup.paths);
}

int mr_steps_find_needs(struct mr_command *command, const struct mr_node *steps, mr_needs *needs)
{
    *needs = (mr_needs){0};
    for (size_t step = 0; step < steps->children.count; step++) {
        struct search search = {command, steps, step};
        if (step > 0 && find_needs(&search) != 0)
            return -1;
        MR_PUSH(&command->arena, *needs)->steps = search.needs;
    }
    return 0;
}
