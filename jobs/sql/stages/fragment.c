#include "jobs/sql/stages/fragment.h"

#include "jobs/operators/aggregate/aggregate.h"

/* The ids under which a projection passes on these columns. None if it drops one. */
static mr_column_ids passed_on(struct mr_arena *arena, const struct mr_relation *project,
                               mr_column_ids ids)
{
    mr_column_ids passed = {0};
    MR_EACH(id, ids)
        for (size_t i = 0; i < project->columns.count; i++) {
            const struct mr_expression *value = project->projection.items[i];
            if (value->kind == MR_COLUMN && value->column == *id) {
                *MR_PUSH(arena, passed) = project->columns.items[i].id;
                break;
            }
        }
    return passed.count == ids.count ? passed : (mr_column_ids){0};
}

struct mr_fragment *mr_fragment_extend(struct mr_cutter *cutter, struct mr_fragment *fragment,
                                       const struct mr_relation *relation)
{
    if (fragment == NULL)
        return NULL;
    struct mr_arena *arena = cutter->plan.arena;
    struct mr_relation *copy = mr_relation_copy(arena, relation);
    copy->inputs.items[0] = fragment->relation;
    fragment->relation = copy;
    if (relation->kind == MR_PROJECT) {
        __typeof__(fragment->partitionings) kept = {0};
        MR_EACH(partitioning, fragment->partitionings) {
            mr_column_ids passed = passed_on(arena, relation, *partitioning);
            if (passed.count > 0)
                *MR_PUSH(arena, kept) = passed;
        }
        fragment->partitionings = kept;
    }
    return fragment;
}

static bool is_partitioned_within(const struct mr_fragment *fragment, mr_column_ids keys)
{
    MR_EACH(partitioning, fragment->partitionings) {
        bool is_within = true;
        MR_EACH(id, *partitioning)
            is_within &= mr_ids_hold(keys, *id);
        if (is_within)
            return true;
    }
    return false;
}

/* Only a single task knows where a limit has its last row, and so which faults come too late. */
static bool must_not_read_too_far(const struct mr_cutter *cutter)
{
    return cutter->planner->refutations > 0 || !mr_plan_uses(&cutter->plan, MR_PARTIALS);
}

struct mr_fragment *mr_fragment_by_keys(struct mr_cutter *cutter, struct mr_relation *relation,
                                        mr_column_ids keys, struct mr_relation *partial)
{
    struct mr_relation *input = mr_input_of(relation);
    struct mr_fragment *fragment = mr_fragment_of(cutter, input);
    if (fragment != NULL && !fragment->is_whole && partial != NULL && partial->kind == MR_LIMIT &&
        must_not_read_too_far(cutter))
        mr_read_in_one_task(cutter, fragment);
    if (fragment == NULL || fragment->is_whole)
        return fragment;
    if ((input->kind == MR_EXCHANGE || mr_plan_uses(&cutter->plan, MR_REUSE)) &&
        is_partitioned_within(fragment, keys))
        return fragment;
    if (partial != NULL && mr_plan_uses(&cutter->plan, MR_PARTIALS)) {
        mr_fragment_extend(cutter, fragment, partial);
        if (relation->kind == MR_AGGREGATE) {
            relation->aggregate.phase = MR_FINAL_AGGREGATE;
            relation->aggregate.operands = partial->aggregate.operands;
        }
    }
    mr_cut(cutter, input, fragment, mr_output_by_keys(keys));
    return mr_fragment_of(cutter, input);
}

static struct mr_fragment *fragment_of_aggregate(struct mr_cutter *cutter,
                                                 struct mr_relation *aggregate)
{
    struct mr_relation *partial = NULL;
    if (aggregate->aggregate.phase == MR_WHOLE_AGGREGATE) {
        partial = mr_relation_copy(cutter->plan.arena, aggregate);
        partial->columns =
            mr_aggregate_partial_columns(cutter->plan.arena, aggregate, &cutter->plan.last_id);
        partial->aggregate.phase = MR_PARTIAL_AGGREGATE;
        partial->aggregate.operands = mr_input_of(aggregate)->columns;
    }
    struct mr_fragment *input =
        mr_fragment_by_keys(cutter, aggregate, aggregate->aggregate.keys, partial);
    return mr_fragment_extend(cutter, input, aggregate);
}

static struct mr_fragment *fragment_of_limit(struct mr_cutter *cutter, struct mr_relation *limit)
{
    struct mr_relation *input = mr_input_of(limit), *partial = NULL;
    uint64_t rows = 0;
    if (limit->limit.count != MR_NO_LIMIT &&
        !__builtin_add_overflow(limit->limit.offset, limit->limit.count, &rows))
        partial = mr_relation_limit(cutter->plan.arena, input, 0, rows);
    return mr_fragment_extend(
        cutter, mr_fragment_by_keys(cutter, limit, (mr_column_ids){0}, partial), limit);
}

/* The tasks of each input in turn, each of which runs only that input. Light ones share a task. */
static struct mr_fragment *fragment_of_union(struct mr_cutter *cutter, struct mr_relation *relation)
{
    struct mr_arena *arena = cutter->plan.arena;
    struct mr_fragment *all = MR_NEW(arena, struct mr_fragment);
    all->relation = mr_relation_copy(arena, relation);
    all->is_light = mr_is_light(cutter, relation);
    bool must_wait = false, follows_light = false;
    for (size_t i = 0; i < relation->inputs.count; i++) {
        struct mr_fragment *branch = mr_fragment_of(cutter, relation->inputs.items[i]);
        must_wait |= branch == NULL;
        if (branch == NULL)
            continue;
        all->relation->inputs.items[i] = branch->relation;
        if (follows_light && branch->is_light && all->is_light)
            MR_EACH(reading, branch->tasks.items[0])
                *MR_PUSH(arena, all->tasks.items[all->tasks.count - 1]) = *reading;
        else
            MR_EACH(task, branch->tasks)
                *MR_PUSH(arena, all->tasks) = *task;
        follows_light = branch->is_light;
    }
    all->is_whole = all->tasks.count == 1;
    all->is_light &= all->is_whole;
    return must_wait ? NULL : all;
}

struct mr_fragment *mr_fragment_of(struct mr_cutter *cutter, struct mr_relation *relation)
{
    MR_EACH(held, cutter->held)
        if (*held == relation)
            return NULL;
    switch (relation->kind) {
    case MR_SCAN:
    case MR_VALUES:
    case MR_EXCHANGE:
        return mr_fragment_of_leaf(cutter, relation);
    case MR_SHARED:
        return NULL; /* it becomes an exchange when its plan is cut off */
    case MR_AGGREGATE:
        return fragment_of_aggregate(cutter, relation);
    case MR_JOIN:
        return mr_fragment_of_join(cutter, relation);
    case MR_WINDOW:
        return mr_fragment_extend(
            cutter, mr_fragment_by_keys(cutter, relation, relation->window.partition, NULL),
            relation);
    case MR_SORT:
        return mr_fragment_of_sort(cutter, relation);
    case MR_LIMIT:
        return fragment_of_limit(cutter, relation);
    case MR_UNION_ALL:
        return fragment_of_union(cutter, relation);
    default:
        return mr_fragment_extend(cutter, mr_fragment_of(cutter, mr_input_of(relation)), relation);
    }
}
