/* The side that looks smaller goes first, hashed by its keys, and the other waits. Once its real
 * size is known, it is either read whole by each task of the other side, or the other is hashed as
 * well, behind a Bloom filter. */
#include "jobs/sql/rewrite/estimate.h"
#include "jobs/sql/stages/fragment.h"

#define BROADCAST_SIZE_MAX (64 * MR_MIB)
#define TINY_SIZE_MAX (1 * MR_MIB)
#define HEAVY_PAIRS_MIN 2e7 /* a join that looks at so many is worth spreading, however small */

/* The columns by which that side can be partitioned. A NULL in a key of IN concerns every row. */
static mr_column_ids partition_keys(struct mr_arena *arena, const struct mr_relation *join,
                                    size_t side)
{
    mr_column_ids ids = {0};
    MR_EACH(key, join->join.keys)
        if (!key->is_membership)
            *MR_PUSH(arena, ids) = side == 0 ? key->left : key->right;
    return ids;
}

static bool can_be_partitioned(const struct mr_cutter *cutter, const struct mr_relation *join)
{
    return partition_keys(cutter->plan.arena, join, 0).count > 0;
}

/* Not if what becomes of one of its rows depends on all the matches that it has. */
static bool can_be_broadcast(const struct mr_relation *join, size_t side)
{
    return !mr_join_keeps_unmatched(join->join.kind, side) &&
           (side == 1 || join->join.kind != MR_SEMI_JOIN);
}

static double size_of(struct mr_cutter *cutter, const struct mr_relation *relation)
{
    return mr_is_complete(cutter, relation) ? (double)mr_stage_of(cutter, relation)->size
                                            : mr_estimated_bytes(&cutter->plan, relation);
}

static double pairs_of(const struct mr_relation *join)
{
    return join->join.keys.count > 0 ? join->rows
                                     : join->inputs.items[0]->rows * join->inputs.items[1]->rows;
}

static size_t first_side(struct mr_cutter *cutter, const struct mr_relation *join)
{
    const struct mr_strategy *strategy = cutter->plan.strategy;
    bool must_broadcast = !can_be_partitioned(cutter, join) || strategy->join == MR_BROADCAST_JOIN;
    if (must_broadcast && can_be_broadcast(join, 0) != can_be_broadcast(join, 1))
        return can_be_broadcast(join, 1);
    if (strategy->build != MR_BUILD_EITHER)
        return strategy->build == MR_BUILD_RIGHT;
    double sizes[2];
    for (size_t side = 0; side < 2; side++) {
        const struct mr_relation *input = join->inputs.items[side];
        sizes[side] = size_of(cutter, input) * (can_be_broadcast(join, side) ? 1 : 2);
        if (mr_is_complete(cutter, input) && input->exchange.kind == MR_HASHED &&
            sizes[side] <= TINY_SIZE_MAX)
            sizes[side] /= TINY_SIZE_MAX; /* no guess is trusted against that */
    }
    return sizes[1] <= sizes[0];
}

static bool fits_each_task(struct mr_cutter *cutter, const struct mr_relation *input)
{
    return size_of(cutter, input) <=
           (double)MR_MIN(cutter->planner->task_memory / 12, BROADCAST_SIZE_MAX);
}

static bool is_to_be_broadcast(struct mr_cutter *cutter, const struct mr_relation *join,
                               size_t side)
{
    if (!can_be_broadcast(join, side))
        return false;
    if (!can_be_partitioned(cutter, join) || cutter->plan.strategy->join != MR_ANY_JOIN)
        return !can_be_partitioned(cutter, join) ||
               cutter->plan.strategy->join == MR_BROADCAST_JOIN;
    /* Each task makes a hash table of it, which costs about as much as moving so many rows or
     * bytes. */
    const struct mr_relation *input = join->inputs.items[side],
                             *other = join->inputs.items[1 - side];
    uint64_t least_tasks = mr_likely_tasks(cutter, other);
    double tasks = (double)MR_MAX(2 * cutter->planner->cluster_slots, least_tasks);
    double size = size_of(cutter, input);
    bool is_cheaper = input->rows * tasks <= other->rows || size * tasks <= size_of(cutter, other);
    return size <= TINY_SIZE_MAX || (fits_each_task(cutter, input) && is_cheaper);
}

static bool are_same(mr_column_ids a, mr_column_ids b)
{
    return a.count == b.count && a.count > 0 &&
           memcmp(a.items, b.items, a.count * sizeof *a.items) == 0;
}

static bool is_hashed_for(const struct mr_cutter *cutter, const struct mr_relation *join,
                          size_t side)
{
    const struct mr_relation *input = join->inputs.items[side];
    return input->kind == MR_EXCHANGE &&
           are_same(input->exchange.keys, partition_keys(cutter->plan.arena, join, side));
}

/* Whether it has a match is all that is asked of a key, so each need move only once. */
static void drop_repeats(struct mr_cutter *cutter, const struct mr_relation *join,
                         struct mr_fragment *right)
{
    if (mr_join_gives_right(join->join.kind) || join->join.conditions.count > 0 ||
        join->join.keys.count == 0 || !mr_plan_uses(&cutter->plan, MR_PARTIALS))
        return;
    struct mr_arena *arena = cutter->plan.arena;
    struct mr_relation *distinct = mr_relation_new(arena, MR_AGGREGATE, right->relation, NULL);
    MR_EACH(key, join->join.keys)
        if (!mr_ids_hold(distinct->aggregate.keys, key->right))
            *MR_PUSH(arena, distinct->aggregate.keys) = key->right;
    distinct->aggregate.phase = MR_PARTIAL_AGGREGATE;
    distinct->aggregate.operands = right->relation->columns;
    mr_relation_derive_columns(arena, distinct);
    mr_estimate(&cutter->plan, distinct);
    mr_fragment_extend(cutter, right, distinct);
}

static void cut_side(struct mr_cutter *cutter, struct mr_relation *join, size_t side,
                     struct mr_fragment *fragment)
{
    if (side == 1)
        drop_repeats(cutter, join, fragment);
    mr_column_ids keys = partition_keys(cutter->plan.arena, join, side);
    mr_cut(cutter, join->inputs.items[side], fragment,
           (struct mr_output){MR_TO_EXCHANGE, keys.count > 0 ? MR_HASHED : MR_IN_TURN, keys});
}

/* The probing side's tasks do the join, and build their tables of `built`. */
static struct mr_fragment *join_in(struct mr_cutter *cutter, const struct mr_relation *join,
                                   size_t side, struct mr_relation *built,
                                   struct mr_fragment *probe)
{
    struct mr_relation *copy = mr_relation_copy(cutter->plan.arena, join);
    copy->inputs.items[side] = built;
    copy->inputs.items[1 - side] = probe->relation;
    copy->join.builds_left = side == 0;
    probe->relation = copy;
    probe->is_light = probe->is_light && mr_is_light(cutter, join);
    if (mr_join_keeps_unmatched(join->join.kind, side))
        probe->partitionings = (__typeof__(probe->partitionings)){0};
    return probe;
}

static struct mr_fragment *join_in_one_task(struct mr_cutter *cutter,
                                            const struct mr_relation *join, size_t side,
                                            struct mr_fragment *build, struct mr_fragment *probe)
{
    MR_EACH(reading, build->tasks.items[0])
        *MR_PUSH(cutter->plan.arena, probe->tasks.items[0]) = *reading;
    return join_in(cutter, join, side, build->relation, probe);
}

static struct mr_fragment *start_with(struct mr_cutter *cutter, struct mr_relation *join,
                                      size_t side)
{
    struct mr_relation *other = join->inputs.items[1 - side];
    struct mr_fragment *first = mr_fragment_of(cutter, join->inputs.items[side]);
    if (first != NULL && first->is_light && cutter->plan.strategy->join == MR_ANY_JOIN &&
        mr_is_light(cutter, other) && pairs_of(join) < HEAVY_PAIRS_MIN) {
        struct mr_fragment *second = mr_fragment_of(cutter, other);
        if (second == NULL)
            return NULL;
        if (second->is_light)
            return join_in_one_task(cutter, join, side, first, second);
        cut_side(cutter, join, side, first);
        return NULL;
    }
    if (first != NULL)
        cut_side(cutter, join, side, first);
    mr_await_bloom_filter(cutter, join, side, is_to_be_broadcast(cutter, join, side));
    mr_fragment_of(cutter, other); /* whatever it can begin with runs meanwhile */
    return NULL;
}

static struct mr_fragment *broadcast(struct mr_cutter *cutter, struct mr_relation *join,
                                     size_t side, struct mr_fragment *probe)
{
    struct mr_arena *arena = cutter->plan.arena;
    struct mr_relation *other = join->inputs.items[1 - side];
    if (probe->is_whole && pairs_of(join) >= HEAVY_PAIRS_MIN && other->columns.count > 0 &&
        cutter->planner->cluster_slots > 1) {
        if (!mr_is_complete(cutter, other) || other->exchange.kind != MR_HASHED) {
            mr_cut(cutter, other, probe,
                   mr_output_by_keys(mr_ids_of_columns(arena, other->columns)));
            return NULL;
        }
        probe = mr_fragment_of_exchange(cutter, other, pairs_of(join));
    }
    struct mr_relation *whole = mr_relation_copy(arena, join->inputs.items[side]);
    whole->exchange.is_broadcast = true;
    return join_in(cutter, join, side, whole, probe);
}

/* If the other side is partitioned by the keys already, its tasks read their partitions of this. */
static struct mr_fragment *join_in_place(struct mr_cutter *cutter, const struct mr_relation *join,
                                         size_t side, struct mr_fragment *probe)
{
    struct mr_arena *arena = cutter->plan.arena;
    const struct mr_relation *input = join->inputs.items[side];
    bool fits = false;
    MR_EACH(partitioning, probe->partitionings)
        fits |= are_same(*partitioning, partition_keys(arena, join, 1 - side));
    if (!fits || !mr_plan_uses(&cutter->plan, MR_REUSE) ||
        size_of(cutter, input) / (double)probe->tasks.count >
            (double)cutter->planner->task_memory / 4)
        return NULL;
    struct mr_relation *built = mr_relation_copy(arena, input);
    MR_EACH(task, probe->tasks) {
        struct mr_share range = task->items[0].share;
        *MR_PUSH(arena, *task) = (struct mr_reading){
            built, NULL,
            mr_share_of_partitions(cutter, input, range.first_partition, range.partition_count)};
    }
    return join_in(cutter, join, side, built, probe);
}

static struct mr_fragment *partition(struct mr_cutter *cutter, struct mr_relation *join,
                                     size_t side, struct mr_fragment *probe)
{
    struct mr_fragment *joined = NULL;
    if (is_hashed_for(cutter, join, side))
        joined = join_in_place(cutter, join, side, probe);
    else
        cut_side(cutter, join, side, mr_fragment_of_leaf(cutter, join->inputs.items[side]));
    if (joined == NULL && !is_hashed_for(cutter, join, 1 - side))
        cut_side(cutter, join, 1 - side, probe);
    return joined;
}

struct mr_fragment *mr_fragment_of_join(struct mr_cutter *cutter, struct mr_relation *join)
{
    size_t side = first_side(cutter, join);
    struct mr_relation *first = join->inputs.items[side], *other = join->inputs.items[1 - side];
    if (!mr_is_complete(cutter, first))
        return start_with(cutter, join, side);
    bool is_free = cutter->plan.strategy->join == MR_ANY_JOIN;
    bool is_broadcast = is_to_be_broadcast(cutter, join, side);
    mr_place_bloom_filter(cutter, join, side, is_broadcast);
    struct mr_fragment *probe = mr_fragment_of(cutter, other);
    if (probe == NULL)
        return NULL;
    if (is_hashed_for(cutter, join, 0) && is_hashed_for(cutter, join, 1) &&
        (is_free || !is_broadcast))
        return mr_join_partitions(cutter, join);
    if (is_broadcast)
        return broadcast(cutter, join, side, probe);
    if (!can_be_partitioned(cutter, join) && !probe->is_whole) {
        mr_cut(cutter, other, probe, mr_output_by_keys((mr_column_ids){0}));
        probe = mr_fragment_of(cutter, other);
    }
    if (!can_be_partitioned(cutter, join) ||
        (probe->is_whole && is_free && fits_each_task(cutter, first)))
        return join_in_one_task(cutter, join, side, mr_fragment_of_exchange(cutter, first, 0),
                                probe);
    return partition(cutter, join, side, probe);
}
