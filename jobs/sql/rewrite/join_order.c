/* Greedy: each input starts as a tree of its own, and of all pairs of trees that a condition links,
 * the one that gives the fewest rows is joined, until one tree is left. Only the pairs with the new
 * tree are weighed anew, so a step takes time in proportion to the size of the graph. */
#include <math.h>

#include "jobs/sql/rewrite/estimate.h"
#include "jobs/sql/rewrite/join_graph.h"
#include "jobs/sql/rewrite/rewrite.h"

#define UNLINKED 1e70 /* makes a pair with no condition dearer than any other */

struct ordering {
    struct mr_plan *plan;
    struct mr_join_graph graph;
    size_t count;
    struct mr_relation **trees; /* by the first input in each; NULL for the others */
    size_t *tree_of;            /* by input */
    /* By tree and class: the column that stands for the class there, or one whose id is 0. */
    struct mr_typed_column *members;
    double *costs;     /* by two trees, the earlier first */
    mr_join_keys keys; /* room for those of any pair */
};

static struct mr_relation *order(struct mr_plan *plan, struct mr_relation *relation);

static struct mr_typed_column *member(const struct ordering *ordering, size_t tree, size_t class)
{
    return &ordering->members[tree * ordering->graph.classes.count + class];
}

static const struct mr_expression *equality(struct mr_arena *arena, struct mr_typed_column a,
                                            struct mr_typed_column b)
{
    return mr_known_call(arena, "=",
                         MR_ARGUMENTS(mr_column_expression(arena, a, (struct mr_span){0}),
                                      mr_column_expression(arena, b, (struct mr_span){0})));
}

static bool is_within(const struct ordering *ordering, const struct mr_join_test *test, size_t a,
                      size_t b)
{
    MR_EACH(input, test->inputs)
        if (ordering->tree_of[*input] != a && ordering->tree_of[*input] != b)
            return false;
    return !test->is_applied && test->inputs.count > 0;
}

/* A risky condition waits for all joins, unless it is an equality that links two trees. */
static bool links(const struct ordering *ordering, const struct mr_join_test *test, size_t a,
                  size_t b)
{
    return test->condition != NULL && is_within(ordering, test, a, b) &&
           (!test->is_risky ||
            (mr_is_equality(test->condition) && !is_within(ordering, test, a, a) &&
             !is_within(ordering, test, b, b)));
}

static double cost_of(struct ordering *ordering, size_t a, size_t b)
{
    mr_join_keys keys = {ordering->keys.items};
    for (size_t class = 0; class < ordering->graph.classes.count; class ++)
        if (member(ordering, a, class)->id != 0 && member(ordering, b, class)->id != 0)
            keys.items[keys.count++] = (struct mr_join_key){member(ordering, a, class)->id,
                                                            member(ordering, b, class)->id};
    double left = ordering->trees[a]->rows, right = ordering->trees[b]->rows, share = 1;
    bool has_test = false, has_equality = false;
    MR_EACH(test, ordering->graph.tests)
        if (links(ordering, test, a, b)) {
            has_test = true;
            has_equality |= mr_is_equality(test->condition);
            share = fmin(share, mr_guess_selectivity(test->condition));
        }
    if (keys.count > 0)
        return left * right / mr_key_domain(ordering->plan, keys) * share;
    if (has_equality)
        return fmax(left, right);
    return left * right * (has_test ? 1 : UNLINKED); /* every pair of rows is looked at */
}

static void weigh_pairs_with(struct ordering *ordering, size_t tree, size_t first_other)
{
    for (size_t other = first_other; other < ordering->count; other++)
        if (other != tree && ordering->trees[other] != NULL)
            ordering->costs[MR_MIN(tree, other) * ordering->count + MR_MAX(tree, other)] =
                cost_of(ordering, tree, other);
}

static struct mr_relation *finish_join(struct mr_plan *plan, struct mr_relation *join)
{
    mr_find_join_keys(plan, join);
    mr_estimate(plan, join);
    return join;
}

static void filter(struct mr_plan *plan, struct mr_relation **tree, mr_expressions conditions)
{
    *tree = mr_relation_filter(plan->arena, *tree, conditions);
    mr_estimate(plan, *tree);
}

static void apply_join(struct mr_plan *plan, struct mr_join_test *test, struct mr_relation **tree)
{
    test->is_applied = true;
    test->join->inputs.items[0] = *tree;
    mr_relation_derive_columns(plan->arena, test->join);
    *tree = finish_join(plan, test->join);
}

/* A semi join goes first where it is the smaller side, since it can only drop rows. */
static void apply_early_tests(struct ordering *ordering, size_t tree)
{
    struct mr_relation **relation = &ordering->trees[tree];
    mr_expressions conditions = {0};
    MR_EACH(test, ordering->graph.tests)
        if (test->condition != NULL && !test->is_risky && is_within(ordering, test, tree, tree)) {
            *MR_PUSH(ordering->plan->arena, conditions) = test->condition;
            test->is_applied = true;
        }
    filter(ordering->plan, relation, conditions);
    MR_EACH(test, ordering->graph.tests)
        if (test->join != NULL && test->join->join.kind == MR_SEMI_JOIN && !test->is_risky &&
            is_within(ordering, test, tree, tree) &&
            test->join->inputs.items[1]->rows < (*relation)->rows)
            apply_join(ordering->plan, test, relation);
}

static void apply_last_tests(struct ordering *ordering, struct mr_relation **relation)
{
    mr_expressions conditions = {0};
    MR_EACH(test, ordering->graph.tests) {
        if (test->is_applied)
            continue;
        if (test->condition != NULL) {
            *MR_PUSH(ordering->plan->arena, conditions) = test->condition;
            continue;
        }
        filter(ordering->plan, relation, conditions);
        conditions = (mr_expressions){0};
        apply_join(ordering->plan, test, relation);
    }
    filter(ordering->plan, relation, conditions);
}

/* The larger table's column stands for both, so that keys which go together there are seen to. */
static void add_member(struct ordering *ordering, struct mr_typed_column *held,
                       struct mr_typed_column column, mr_expressions *conditions)
{
    struct mr_plan *plan = ordering->plan;
    if (held->id != 0)
        *MR_PUSH(plan->arena, *conditions) = equality(plan->arena, *held, column);
    double rows = mr_statistics_of(plan, column.id)->table_rows;
    if (held->id == 0 || rows > mr_statistics_of(plan, held->id)->table_rows)
        *held = column;
}

static void join_trees(struct ordering *ordering, size_t a, size_t b)
{
    struct mr_plan *plan = ordering->plan;
    mr_expressions conditions = {0};
    for (size_t class = 0; class < ordering->graph.classes.count; class ++)
        if (member(ordering, b, class)->id != 0)
            add_member(ordering, member(ordering, a, class), *member(ordering, b, class),
                       &conditions);
    bool has_keys = conditions.count > 0;
    MR_EACH(test, ordering->graph.tests)
        if (links(ordering, test, a, b) && !(test->is_risky && has_keys)) {
            *MR_PUSH(plan->arena, conditions) = test->condition;
            test->is_applied = true;
        }
    ordering->trees[a] =
        finish_join(plan, mr_relation_join(plan->arena, MR_INNER_JOIN, ordering->trees[a],
                                           ordering->trees[b], conditions));
    ordering->trees[b] = NULL;
    for (size_t input = 0; input < ordering->count; input++)
        if (ordering->tree_of[input] == b)
            ordering->tree_of[input] = a;
    apply_early_tests(ordering, a);
    weigh_pairs_with(ordering, a, 0);
}

static void join_cheapest_pair(struct ordering *ordering)
{
    size_t count = ordering->count, best_a = 0, best_b = 0;
    double least = INFINITY;
    for (size_t a = 0; a < count; a++)
        for (size_t b = a + 1; ordering->trees[a] != NULL && b < count; b++)
            if (ordering->trees[b] != NULL && ordering->costs[a * count + b] < least) {
                least = ordering->costs[a * count + b];
                best_a = a;
                best_b = b;
            }
    join_trees(ordering, best_a, best_b);
}

static void plant(struct ordering *ordering, size_t input)
{
    struct mr_relation **tree = &ordering->trees[input];
    *tree = order(ordering->plan, ordering->graph.inputs.items[input]);
    mr_expressions conditions = {0};
    for (size_t class = 0; class < ordering->graph.classes.count; class ++)
        MR_EACH(column, ordering->graph.classes.items[class])
            if (mr_column_place((*tree)->columns, column->id) != MR_NO_PLACE)
                add_member(ordering, member(ordering, input, class), *column, &conditions);
    filter(ordering->plan, tree, conditions);
    apply_early_tests(ordering, input);
}

/* Gives `columns`, of which some are those of the projections that were put off. */
static struct mr_relation *restore_columns(const struct ordering *ordering,
                                           mr_typed_columns columns)
{
    struct mr_arena *arena = ordering->plan->arena;
    const struct mr_join_graph *graph = &ordering->graph;
    struct mr_relation *tree = ordering->trees[0];
    if (graph->computed.count == 0 && tree->kind == MR_JOIN) {
        tree->columns = columns;
        return tree;
    }
    mr_expressions values = mr_expressions_of_columns(arena, columns);
    MR_EACH(value, values)
        *value = mr_expression_substitute(arena, *value, graph->computed, graph->values);
    struct mr_relation *project = mr_relation_project(arena, tree, columns, values);
    mr_estimate(ordering->plan, project);
    return project;
}

static struct mr_relation *order_graph(struct mr_plan *plan, struct mr_relation *top)
{
    struct mr_arena *arena = plan->arena;
    mr_typed_columns columns = top->columns;
    struct ordering ordering = {plan, mr_join_graph_of(arena, top)};
    size_t count = ordering.count = ordering.graph.inputs.count;
    size_t classes = ordering.graph.classes.count;
    ordering.trees = MR_NEW_ARRAY(arena, struct mr_relation *, count);
    ordering.tree_of = MR_NEW_ARRAY(arena, size_t, count);
    ordering.members = MR_NEW_ARRAY(arena, struct mr_typed_column, count * classes);
    ordering.costs = MR_NEW_ARRAY(arena, double, count *count);
    ordering.keys.items = MR_NEW_ARRAY(arena, struct mr_join_key, classes);
    MR_EACH(test, ordering.graph.tests)
        if (test->join != NULL)
            test->join->inputs.items[1] = order(plan, test->join->inputs.items[1]);
    for (size_t input = 0; input < count; input++)
        ordering.tree_of[input] = input;
    for (size_t input = 0; input < count; input++)
        plant(&ordering, input);
    for (size_t tree = 0; tree < count; tree++)
        weigh_pairs_with(&ordering, tree, tree + 1);
    for (size_t joins = 1; joins < count; joins++)
        join_cheapest_pair(&ordering);
    apply_last_tests(&ordering, &ordering.trees[0]);
    return restore_columns(&ordering, columns);
}

static struct mr_relation *order(struct mr_plan *plan, struct mr_relation *relation)
{
    if (mr_plan_uses(plan, MR_JOIN_ORDER) && mr_starts_join_graph(relation))
        return order_graph(plan, relation);
    MR_EACH(input, relation->inputs)
        *input = order(plan, *input);
    if (relation->kind == MR_JOIN)
        return finish_join(plan, relation);
    mr_estimate(plan, relation);
    return relation;
}

void mr_order_joins(struct mr_plan *plan)
{
    MR_EACH(tree, plan->trees)
        if (*tree != NULL)
            *tree = order(plan, *tree);
}
