#include "jobs/table/label.h"

#include "common/expression/kernel.h"
#include "common/text/utf8.h"

struct label {
    mr_texts from;
    const struct mr_node *rules;
    const char *otherwise, *name;
};

struct rule {
    const char *name;
    mr_texts from, contains, matches;
    bool ignore_case;
};

static const struct mr_setting label_keys[] = {
    {MR_PARAMETER(struct label, from, MR_SETTING_LIST), "the columns to look in", .required = true,
     .most = 64},
    {MR_PARAMETER(struct label, rules, MR_SETTING_NODES), "the rules, in order", .required = true},
    {MR_PARAMETER(struct label, otherwise, MR_SETTING_TEXT), "the label of the other rows"},
    {MR_PARAMETER(struct label, name, MR_SETTING_TEXT), "the output column's name", "label"},
    {0},
};

static const struct mr_setting rule_keys[] = {
    {MR_PARAMETER(struct rule, name, MR_SETTING_TEXT), "the label that the rule gives",
     .required = true},
    {MR_PARAMETER(struct rule, from, MR_SETTING_LIST), "only these of the label's columns",
     .most = 64},
    {MR_PARAMETER(struct rule, contains, MR_SETTING_LITERALS), "texts", .most = 1000},
    {MR_PARAMETER(struct rule, matches, MR_SETTING_LITERALS), "patterns", .most = 16},
    {MR_PARAMETER(struct rule, ignore_case, MR_SETTING_BOOL), "in any letter case"},
    {0},
};

static int choose_columns(mr_texts all, mr_texts chosen, uint64_t *bits, struct mr_error *error)
{
    *bits = chosen.count == 0 ? UINT64_MAX : 0;
    MR_EACH(name, chosen) {
        size_t at = 0;
        while (at < all.count &&
               !mr_utf8_equal_ignoring_case(mr_slice_of(*name), mr_slice_of(all.items[at])))
            at++;
        if (at == all.count)
            return mr_fail(error, MR_ERROR_USAGE, "%s is not in the label's `from`",
                           MR_SHOW(mr_slice_of(*name)));
        *bits |= (uint64_t)1 << at;
    }
    return 0;
}

static int add_tests(struct mr_labeller *labeller, const struct rule *rule, struct mr_error *error)
{
    struct mr_rule added = {labeller->rule_count++, .ignore_case = rule->ignore_case};
    if (choose_columns(labeller->columns, rule->from, &added.texts, error) != 0)
        return -1;
    if (rule->contains.count == 0 && rule->matches.count == 0)
        return mr_fail(error, MR_ERROR_USAGE, "the rule %s needs `contains` or `matches`",
                       rule->name);
    MR_EACH(text, rule->contains)
        if (mr_matcher_add_literal(labeller->matcher, added, *text, error) != 0)
            return -1;
    MR_EACH(text, rule->matches)
        if (mr_matcher_add_pattern(labeller->matcher, added, *text, error) != 0)
            return -1;
    return 0;
}

static struct mr_slice padded(struct mr_arena *arena, const char *text)
{
    return mr_slice_of(mr_arena_text(arena, text));
}

static int add_rule(struct mr_labeller *labeller, const struct mr_node *node,
                    struct mr_setup *setup)
{
    struct rule rule = {0};
    if (node->kind != MR_NODE_MAP)
        return mr_node_fail(node, setup->error,
                            "a rule is a map, such as {name: A, contains: [a]}");
    if (mr_settings_read(setup->arena, rule_keys, "rule key", node, &rule, setup->error) != 0)
        return -1;
    if (add_tests(labeller, &rule, setup->error) != 0) {
        mr_node_blame(node, setup->error);
        return -1;
    }
    *MR_PUSH(setup->arena, labeller->names) = padded(setup->arena, rule.name);
    return 0;
}

MR_ROW_KERNEL(find_label)
{
    const struct mr_labeller *labeller = (const struct mr_labeller *)call->expression->function;
    size_t rule = labeller->rule_count;
    for (size_t i = 0; i < call->count; i++)
        labeller->texts[i] = mr_text_argument(call, i, row);
    if (mr_matcher_search(labeller->matcher, labeller->texts, call->count, &rule, call->error) != 0)
        return -1;
    return rule < labeller->names.count ? mr_give_text(call, row, labeller->names.items[rule])
                                        : mr_give_null(call, row);
}

int mr_labeller_open(struct mr_labeller *labeller, const struct mr_node *label,
                     struct mr_setup *setup)
{
    struct label keys = {0};
    if (mr_settings_read(setup->arena, label_keys, "label key", label, &keys, setup->error) != 0)
        return -1;
    if (keys.rules->children.count == 0 || keys.rules->children.count > MR_RULES_MAX)
        return mr_node_fail(keys.rules, setup->error, "a label has from 1 rule to the limit of %d",
                            MR_RULES_MAX);
    *labeller = (struct mr_labeller){
        .function = {"label", .kernel = find_label, MR_CAN_FAIL},
        .columns = keys.from,
        .texts = MR_NEW_ARRAY(setup->arena, struct mr_slice, keys.from.count),
        .matcher = mr_matcher_new(setup->arena),
    };
    size_t place = mr_want(setup, keys.name, MR_AS_TEXT);
    setup->inputs[0].query.wanted.items[place].function = &labeller->function;
    setup->inputs[0].query.wanted.items[place].operands = keys.from;
    MR_EACH(rule, keys.rules->children)
        if (add_rule(labeller, rule, setup) != 0)
            return -1;
    if (keys.otherwise != NULL)
        *MR_PUSH(setup->arena, labeller->names) = padded(setup->arena, keys.otherwise);
    return 0;
}
