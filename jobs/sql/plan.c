#include "jobs/sql/plan.h"

struct shared_plan {
    struct mr_relation *root;
    size_t uses, number;
    bool is_listed;
};

struct opening {
    struct mr_plan *plan;
    MR_LIST(struct shared_plan *) shared;
    size_t tables;
    struct mr_error *error;
};

int mr_refuse_tables(struct mr_error *error)
{
    return mr_fail(error, MR_ERROR_USAGE,
                   "the query reads more tables than the limit of %d; a folder or a glob is "
                   "one table, however many files it has",
                   MR_PLAN_TABLES_MAX);
}

static struct shared_plan *shared_plan_of(struct opening *opening, const struct mr_relation *use)
{
    MR_EACH(shared, opening->shared)
        if ((*shared)->root == mr_input_of(use))
            return *shared;
    struct shared_plan *shared = MR_NEW(opening->plan->arena, struct shared_plan);
    shared->root = mr_input_of(use);
    return *MR_PUSH(opening->plan->arena, opening->shared) = shared;
}

static int count_uses(struct opening *opening, const struct mr_relation *relation, size_t depth)
{
    if (depth > MR_PLAN_DEPTH_MAX)
        return mr_fail(opening->error, MR_ERROR_USAGE,
                       "the query is too deep: it has more than %d steps above each other",
                       MR_PLAN_DEPTH_MAX);
    if (relation->kind == MR_SCAN && ++opening->tables > MR_PLAN_TABLES_MAX)
        return mr_refuse_tables(opening->error);
    if (relation->kind == MR_SHARED && shared_plan_of(opening, relation)->uses++ > 0)
        return 0;
    MR_EACH(input, relation->inputs)
        if (count_uses(opening, *input, depth + 1) != 0)
            return -1;
    return 0;
}

/* Makes each shared plan a tree of its own. One that has a single use stays where it is. */
static void take_apart(struct opening *opening, struct mr_relation *relation)
{
    struct mr_arena *arena = opening->plan->arena;
    if (relation->kind != MR_SHARED) {
        MR_EACH(input, relation->inputs)
            take_apart(opening, *input);
        return;
    }
    struct shared_plan *shared = shared_plan_of(opening, relation);
    if (!shared->is_listed)
        take_apart(opening, shared->root);
    if (shared->uses == 1) {
        relation->kind = MR_PROJECT;
        relation->projection = mr_expressions_of_columns(arena, shared->root->columns);
        return;
    }
    if (!shared->is_listed) {
        shared->is_listed = true;
        shared->number = opening->plan->trees.count;
        *MR_PUSH(arena, opening->plan->trees) = shared->root;
    }
    relation->inputs = (mr_relations){0};
    relation->shared.number = shared->number;
    relation->shared.origins = mr_ids_of_columns(arena, shared->root->columns);
}

int mr_plan_open(struct mr_plan *plan, struct mr_relation *root, struct mr_error *error)
{
    struct opening opening = {.plan = plan, .error = error};
    if (count_uses(&opening, root, 0) != 0)
        return -1;
    take_apart(&opening, root);
    *MR_PUSH(plan->arena, plan->trees) = root;
    return 0;
}

void mr_code_plan(struct mr_coder *coder, struct mr_plan *plan)
{
    MR_CODE_LENGTH(coder, plan->trees);
    MR_EACH(tree, plan->trees)
        mr_code_relation(coder, tree);
    MR_CODE(coder, plan->last_id);
    MR_CODE_LENGTH(coder, plan->statistics);
    MR_EACH(column, plan->statistics) {
        mr_code_text(coder, &column->name);
        mr_code_double(coder, &column->distinct);
        mr_code_double(coder, &column->table_rows);
        mr_code_double(coder, &column->width);
    }
}

void mr_plan_walk(struct mr_plan *plan, void (*visit)(void *context, struct mr_relation *relation),
                  void *context)
{
    MR_EACH(tree, plan->trees)
        if (*tree != NULL)
            mr_relation_walk(*tree, visit, context);
}

struct mr_column_statistics *mr_statistics_of(struct mr_plan *plan, mr_column_id id)
{
    while (plan->statistics.count <= id)
        *MR_PUSH(plan->arena, plan->statistics) = (struct mr_column_statistics){0};
    return &plan->statistics.items[id];
}

struct mr_relation *mr_empty_relation(struct mr_arena *arena, mr_typed_columns columns)
{
    struct mr_relation *values = mr_relation_new(arena, MR_VALUES, NULL, NULL);
    values->columns = columns;
    return values;
}
