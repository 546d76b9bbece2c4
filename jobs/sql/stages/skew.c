/* A partition that is far larger than the others holds a hot key. Several tasks then each take the
 * rows of some producers of its larger side, and all of the smaller one.
 *
 * No one of those tasks can tell that a row of the smaller side has no match. If the join keeps
 * such rows, one more task finds them by an anti join. So the stage runs a union of up to five
 * forms of the join, and each task one of them. */
#include "common/expression/build.h"
#include "jobs/sql/stages/fragment.h"

enum {
    HOT_FACTOR = 4,   /* times the mean size of a partition */
    BYTES_OF_WORK = 8 /* for each row that the join gives */
};

struct form {
    struct mr_relation *relation; /* NULL until a task needs it */
    struct mr_relation *leaves[2];
};

struct pairing {
    struct mr_cutter *cutter;
    const struct mr_relation *join;
    const struct mr_cut_stage *stages[2];
    struct mr_fragment *fragment;
    mr_relations used_forms;
    struct form plain, split[2], unmatched[2]; /* by the side that is split */
    uint64_t task_size;
};

static struct mr_relation *open_form(struct pairing *pairing, struct form *form, size_t built_side)
{
    struct mr_arena *arena = pairing->cutter->plan.arena;
    struct mr_relation *join = mr_relation_copy(arena, pairing->join);
    for (size_t side = 0; side < 2; side++)
        form->leaves[side] = join->inputs.items[side] =
            mr_relation_copy(arena, join->inputs.items[side]);
    join->join.builds_left = built_side == 0;
    return form->relation = *MR_PUSH(arena, pairing->used_forms) = join;
}

static struct form *plain_form(struct pairing *pairing)
{
    int wish = pairing->cutter->plan.strategy->build;
    if (pairing->plain.relation == NULL)
        open_form(pairing, &pairing->plain,
                  wish != MR_BUILD_EITHER ? wish == MR_BUILD_RIGHT
                                          : pairing->stages[1]->size <= pairing->stages[0]->size);
    return &pairing->plain;
}

static struct form *split_form(struct pairing *pairing, size_t side)
{
    struct form *form = &pairing->split[side];
    if (form->relation != NULL)
        return form;
    struct mr_relation *join = open_form(pairing, form, 1 - side);
    if (join->join.kind == MR_FULL_JOIN)
        join->join.kind = side == 0 ? MR_LEFT_JOIN : MR_RIGHT_JOIN;
    else if (mr_join_keeps_unmatched(join->join.kind, 1 - side))
        join->join.kind = MR_INNER_JOIN;
    return form;
}

static struct form *unmatched_form(struct pairing *pairing, size_t side)
{
    struct mr_arena *arena = pairing->cutter->plan.arena;
    struct form *form = &pairing->unmatched[side];
    if (form->relation != NULL)
        return form;
    struct mr_relation *anti = open_form(pairing, form, 0);
    anti->join.kind = MR_ANTI_JOIN;
    anti->inputs.items[0] = form->leaves[1 - side];
    anti->inputs.items[1] = form->leaves[side];
    if (side == 0) {
        anti->join.keys = (mr_join_keys){0};
        MR_EACH(key, pairing->join->join.keys)
            *MR_PUSH(arena, anti->join.keys) =
                (struct mr_join_key){key->right, key->left, key->matches_null};
    }
    mr_relation_derive_columns(arena, anti);
    mr_typed_columns columns = pairing->join->columns;
    mr_expressions values = mr_expressions_of_columns(arena, columns);
    for (size_t i = 0; i < columns.count; i++)
        if (mr_column_place(anti->columns, columns.items[i].id) == MR_NO_PLACE)
            values.items[i] = mr_null_constant(arena, columns.items[i].type);
    form->relation = pairing->used_forms.items[pairing->used_forms.count - 1] =
        mr_relation_project(arena, anti, columns, values);
    return form;
}

/* Returns its readings, the left side's first. */
static struct mr_reading *add_task(struct pairing *pairing, const struct form *form, size_t first,
                                   size_t end)
{
    struct mr_arena *arena = pairing->cutter->plan.arena;
    mr_readings *task = MR_PUSH(arena, pairing->fragment->tasks);
    for (size_t side = 0; side < 2; side++)
        *MR_PUSH(arena, *task) = (struct mr_reading){
            form->leaves[side], NULL,
            mr_share_of_partitions(pairing->cutter, form->leaves[side], first, end - first)};
    return task->items;
}

static size_t larger_side(const struct pairing *pairing, size_t partition)
{
    return pairing->stages[1]->partition_sizes.items[partition] >
           pairing->stages[0]->partition_sizes.items[partition];
}

static bool is_to_be_split(const struct pairing *pairing, size_t partition)
{
    const struct mr_plan *plan = &pairing->cutter->plan;
    enum mr_join_kind kind = pairing->join->join.kind;
    size_t side = larger_side(pairing, partition);
    const struct mr_cut_stage *stage = pairing->stages[side];
    bool asks_for_all_matches = !mr_join_gives_right(kind) || kind == MR_SINGLE_JOIN;
    if (stage->tasks < 2 || (side == 1 && asks_for_all_matches) ||
        !mr_plan_uses(plan, MR_SKEW_SPLITTING))
        return false;
    uint64_t size = stage->partition_sizes.items[partition];
    if (plan->strategy->join == MR_SKEWED_JOIN)
        return size > 0;
    return size > pairing->task_size && size > HOT_FACTOR * stage->size / stage->partitions;
}

static void split(struct pairing *pairing, size_t partition)
{
    size_t side = larger_side(pairing, partition);
    const struct mr_cut_stage *stage = pairing->stages[side];
    /* Twice as many tasks as would do, since some producers may have more of the key than others.
     */
    uint64_t size = stage->partition_sizes.items[partition];
    uint64_t tasks = MR_MIN(2 + 2 * size / (pairing->task_size + 64 * MR_KIB), stage->tasks);
    if (mr_join_keeps_unmatched(pairing->join->join.kind, 1 - side))
        add_task(pairing, unmatched_form(pairing, side), partition, partition + 1);
    for (uint64_t task = 0; task < tasks; task++) {
        struct mr_share *share =
            &add_task(pairing, split_form(pairing, side), partition, partition + 1)[side].share;
        share->first_producer = task * stage->tasks / tasks;
        share->producer_count = (task + 1) * stage->tasks / tasks - share->first_producer;
    }
}

static void add_tasks(struct pairing *pairing)
{
    mr_numbers sizes = {0};
    for (size_t i = 0; i < pairing->stages[0]->partitions; i++)
        *MR_PUSH(pairing->cutter->plan.arena, sizes) =
            pairing->stages[0]->partition_sizes.items[i] +
            pairing->stages[1]->partition_sizes.items[i];
    for (size_t first = 0, end = 0; first < sizes.count; first = end) {
        if (is_to_be_split(pairing, first)) {
            split(pairing, first);
            end = first + 1;
            continue;
        }
        size_t most = mr_end_of_run(sizes, first, pairing->task_size);
        for (end = first + 1; end < most && !is_to_be_split(pairing, end);)
            end++;
        add_task(pairing, plain_form(pairing), first, end);
    }
}

struct mr_fragment *mr_join_partitions(struct mr_cutter *cutter, const struct mr_relation *join)
{
    struct mr_arena *arena = cutter->plan.arena;
    struct mr_fragment *fragment = MR_NEW(arena, struct mr_fragment);
    struct pairing pairing = {
        cutter,
        join,
        {mr_stage_of(cutter, join->inputs.items[0]), mr_stage_of(cutter, join->inputs.items[1])},
        fragment};
    uint64_t bytes = pairing.stages[0]->size + pairing.stages[1]->size;
    pairing.task_size = mr_task_size(cutter, bytes, (double)bytes + join->rows * BYTES_OF_WORK);
    add_tasks(&pairing);
    if (pairing.used_forms.count > 1 || pairing.plain.relation == NULL) {
        fragment->relation = mr_relation_new(arena, MR_UNION_ALL, NULL, NULL);
        fragment->relation->inputs = pairing.used_forms;
        fragment->relation->columns = join->columns;
        fragment->relation->rows = join->rows;
        return fragment;
    }
    fragment->relation = pairing.plain.relation;
    fragment->is_whole = fragment->tasks.count == 1;
    fragment->is_light = fragment->is_whole && mr_is_light(cutter, join);
    for (size_t side = 0; side < 2; side++)
        if (!mr_join_keeps_unmatched(join->join.kind, 1 - side))
            *MR_PUSH(arena, fragment->partitionings) = join->inputs.items[side]->exchange.keys;
    return fragment;
}
