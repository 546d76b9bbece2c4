/* A grace hash join. Both sides are divided by the hash of their keys, and each pair of partitions
 * is joined by itself, with the smaller one in memory. A pair that is too large is divided again.
 *
 * Dividing does not help with one hot key, or with no keys. Then one side is taken a block at a
 * time, and each block is probed by the whole other side. That side is the one whose rows need
 * marks, since a block has met all that it can match when it is concluded. A full join needs marks
 * on both, so it runs as a left join and then once more for the right's unmatched rows. */
#include "jobs/operators/join/spilled.h"

#include "jobs/operators/hash/partitions.h"
#include "jobs/operators/join/table.h"
#include "jobs/operators/picker.h"

enum {
    UNKNOWN_PARTITION = MR_HASHED_PARTITIONS, /* rows with a NULL in a key of membership */
    LONELY_PARTITION,                         /* rows with a NULL in a strict key */
};

enum { TOO_LARGE = MR_HAS_ENOUGH + 1 };

struct mr_spilled_join {
    struct mr_arena *arena;
    struct mr_operator *owner;
    const struct mr_join_plan *plan;
    unsigned level;
    struct mr_picker keys[2];
    struct mr_hash_partitions *sides[2];
};

struct inputs {
    struct mr_partition_reader sides[2];
};

static struct mr_hash_partitions *partitions_of(struct mr_spilled_join *join,
                                                enum mr_join_side side)
{
    if (join->sides[side] == NULL)
        join->sides[side] = mr_hash_partitions_new(
            join->arena, join->owner->context,
            mr_types_of_columns(join->arena, join->plan->inputs[side]), join->level);
    return join->sides[side];
}

int mr_spilled_join_add(struct mr_spilled_join *join, enum mr_join_side side,
                        const struct mr_chunk *chunk)
{
    struct mr_hash_partitions *partitions = partitions_of(join, side);
    uint16_t matchable_room[MR_CHUNK_ROWS], known_room[MR_CHUNK_ROWS], room[MR_CHUNK_ROWS];
    struct mr_chunk keys = mr_pick(&join->keys[side], chunk->vectors, chunk->selection);
    keys.selection = mr_join_matchable(join->plan, &keys, matchable_room);
    struct mr_chunk part = *chunk;
    part.selection = mr_join_known(join->plan, &keys, known_room);
    if (mr_hash_partitions_add(partitions, &part, keys.vectors, keys.width) != 0)
        return -1;
    part.selection = mr_select_others(keys.selection, part.selection, room);
    if (mr_hash_partitions_put(partitions, UNKNOWN_PARTITION, &part) != 0)
        return -1;
    if (!mr_join_gives_unmatched(join->plan, side))
        return 0;
    part.selection = mr_select_others(chunk->selection, keys.selection, room);
    return mr_hash_partitions_put(partitions, LONELY_PARTITION, &part);
}

int mr_spilled_join_end_side(struct mr_spilled_join *join, enum mr_join_side side)
{
    return mr_hash_partitions_finish(partitions_of(join, side));
}

/* Returns 1 if it stopped because the table is full. */
static int load(struct mr_join_table *table, struct mr_partition_reader *reader)
{
    struct mr_chunk chunk;
    int status;
    while ((status = mr_partition_next(reader, &chunk)) > 0 && mr_join_table_add(table, &chunk))
        continue;
    return status;
}

static int probe(struct mr_join_table *table, struct mr_partition_reader reader)
{
    mr_join_table_seal(table);
    while (!mr_join_table_is_settled(table)) {
        struct mr_chunk chunk;
        int status = mr_partition_next(&reader, &chunk);
        if (status == 0)
            break;
        if (status < 0 || (status = mr_join_table_probe(table, &chunk)) != 0)
            return status;
    }
    return mr_join_table_conclude(table);
}

/* Unless it `may_cut` the build side into blocks, it may return TOO_LARGE, having given nothing. */
static int join_blocks(const struct mr_spilled_join *join, const struct mr_join_plan *plan,
                       struct inputs inputs, enum mr_join_side build_side, bool may_cut)
{
    int status = 0;
    for (int is_full = 1; status == 0 && is_full > 0;) {
        struct mr_arena arena = {0};
        struct mr_join_table *table = mr_join_table_new(&arena, join->owner, plan, build_side);
        is_full = load(table, &inputs.sides[build_side]);
        if (is_full < 0)
            status = -1;
        else if (is_full && !may_cut)
            status = TOO_LARGE;
        else
            status = probe(table, inputs.sides[mr_other_side(build_side)]);
        mr_arena_free(&arena);
    }
    return status;
}

static int join_indivisible(const struct mr_spilled_join *join, struct inputs inputs,
                            enum mr_join_side smaller)
{
    struct mr_join_plan plan = *join->plan;
    if (smaller == MR_LEFT_SIDE && mr_join_needs_only_keys(&plan, MR_RIGHT_SIDE)) {
        int status = join_blocks(join, &plan, inputs, MR_RIGHT_SIDE, false);
        if (status != TOO_LARGE)
            return status;
    }
    bool marks_right = mr_join_needs_marks(&plan, MR_RIGHT_SIDE);
    if (!mr_join_needs_marks(&plan, MR_LEFT_SIDE))
        return join_blocks(join, &plan, inputs, marks_right ? MR_RIGHT_SIDE : smaller, true);
    plan.given_marks[MR_RIGHT_SIDE] = 0;
    int status = join_blocks(join, &plan, inputs, MR_LEFT_SIDE, true);
    if (status != 0 || !marks_right)
        return status;
    plan = *join->plan;
    plan.given_marks[MR_LEFT_SIDE] = 0;
    plan.gives_pairs = false;
    return join_blocks(join, &plan, inputs, MR_RIGHT_SIDE, true);
}

static int copy_side(struct mr_spilled_join *into, enum mr_join_side side,
                     struct mr_partition_reader reader)
{
    struct mr_chunk chunk;
    int status;
    while ((status = mr_partition_next(&reader, &chunk)) > 0)
        if (mr_spilled_join_add(into, side, &chunk) != 0)
            return -1;
    return status < 0 ? -1 : mr_spilled_join_end_side(into, side);
}

static int join_divided(const struct mr_spilled_join *join, struct inputs inputs)
{
    struct mr_arena arena = {0};
    struct mr_spilled_join *below = mr_spilled_join_new(&arena, join->owner, join->plan);
    below->level = join->level + 1;
    int status = -1;
    if (copy_side(below, MR_LEFT_SIDE, inputs.sides[MR_LEFT_SIDE]) == 0 &&
        copy_side(below, MR_RIGHT_SIDE, inputs.sides[MR_RIGHT_SIDE]) == 0)
        status = mr_spilled_join_run(below);
    mr_arena_free(&arena);
    return status;
}

/* Joins the partitions whose bits are set. It divides them only if they are below `divisible`
 * bytes.
 */
static int join_partitions(const struct mr_spilled_join *join, uint64_t left, uint64_t right,
                           uint64_t divisible)
{
    struct inputs inputs = {
        {{join->sides[MR_LEFT_SIDE], left}, {join->sides[MR_RIGHT_SIDE], right}}};
    uint64_t sizes[] = {mr_partition_reader_size(inputs.sides[MR_LEFT_SIDE]),
                        mr_partition_reader_size(inputs.sides[MR_RIGHT_SIDE])};
    enum mr_join_side smaller =
        sizes[MR_LEFT_SIDE] < sizes[MR_RIGHT_SIDE] ? MR_LEFT_SIDE : MR_RIGHT_SIDE;
    uint64_t size = sizes[MR_LEFT_SIDE] + sizes[MR_RIGHT_SIDE];
    int status = size > 0 ? join_blocks(join, join->plan, inputs, smaller, false) : 0;
    if (status != TOO_LARGE)
        return status;
    return size < divisible ? join_divided(join, inputs) : join_indivisible(join, inputs, smaller);
}

int mr_spilled_join_run(struct mr_spilled_join *join)
{
    const uint64_t unknown = (uint64_t)1 << UNKNOWN_PARTITION, hashed = unknown - 1;
    const uint64_t lonely = (uint64_t)1 << LONELY_PARTITION;
    uint64_t size = 0;
    for (size_t side = 0; side < 2; side++)
        size += mr_partition_reader_size((struct mr_partition_reader){join->sides[side], hashed});
    /* A partition that got nearly everything has a hot key, and would get it again. */
    int status = 0;
    for (uint64_t bit = 1; status == 0 && bit < unknown; bit *= 2)
        status = join_partitions(join, bit, bit | unknown, size - size / 4);
    if (status == 0 && join->plan->membership_keys > 0)
        status = join_partitions(join, unknown, hashed | unknown, 0);
    if (status == 0)
        status = join_partitions(join, lonely, 0, 0);
    return status == 0 ? join_partitions(join, 0, lonely, 0) : status;
}

struct mr_spilled_join *mr_spilled_join_new(struct mr_arena *arena, struct mr_operator *owner,
                                            const struct mr_join_plan *plan)
{
    struct mr_spilled_join *join = MR_NEW(arena, struct mr_spilled_join);
    *join = (struct mr_spilled_join){arena, owner, plan};
    for (size_t side = 0; side < 2; side++)
        join->keys[side] = mr_picker_of(arena, plan->inputs[side], plan->keys[side]);
    return join;
}
