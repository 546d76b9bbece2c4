#include "jobs/operators/join/plan.h"

#include "jobs/operators/picker.h"

enum key_kind { STRICT_KEY, NULL_MATCHING_KEY, MEMBERSHIP_KEY };

static enum key_kind kind_of_key(struct mr_join_key key, enum mr_join_kind join)
{
    if (key.matches_null)
        return NULL_MATCHING_KEY;
    /* To other joins, an unknown match is none. */
    return key.is_membership && (join == MR_MARK_JOIN || join == MR_ANTI_JOIN) ? MEMBERSHIP_KEY
                                                                               : STRICT_KEY;
}

static size_t add_keys(struct mr_arena *arena, struct mr_join_plan *plan,
                       const struct mr_relation *join, enum key_kind kind)
{
    size_t count = 0;
    MR_EACH(key, join->join.keys) {
        if (kind_of_key(*key, join->join.kind) != kind)
            continue;
        mr_column_id ids[] = {key->left, key->right};
        for (size_t side = 0; side < 2; side++)
            *MR_PUSH(arena, plan->keys[side]) =
                plan->inputs[side].items[mr_column_place(plan->inputs[side], ids[side])];
        count++;
    }
    return count;
}

struct mr_join_plan mr_join_plan_of(struct mr_arena *arena, const struct mr_relation *join)
{
    enum mr_join_kind kind = join->join.kind;
    struct mr_join_plan plan = {
        .inputs = {join->inputs.items[0]->columns, join->inputs.items[1]->columns},
        .output = join->columns,
        .conditions = join->join.conditions,
        .gives_pairs = mr_join_gives_right(kind),
        .wants_single_match = kind == MR_SINGLE_JOIN,
        .mark_column = kind == MR_MARK_JOIN ? join->join.mark : 0,
        .span = join->span,
    };
    plan.strict_keys = add_keys(arena, &plan, join, STRICT_KEY);
    add_keys(arena, &plan, join, NULL_MATCHING_KEY);
    plan.membership_keys = add_keys(arena, &plan, join, MEMBERSHIP_KEY);
    MR_EACH(condition, plan.conditions)
        plan.can_fail |= (*condition)->can_fail;
    for (size_t side = 0; side < 2; side++)
        plan.given_marks[side] = mr_join_keeps_unmatched(kind, side) ? 1U << MR_UNMATCHED : 0;
    if (kind == MR_SEMI_JOIN || kind == MR_MARK_JOIN)
        plan.given_marks[MR_LEFT_SIDE] |= 1U << MR_MATCHED;
    if (kind == MR_MARK_JOIN)
        plan.given_marks[MR_LEFT_SIDE] |= 1U << MR_MAYBE_MATCHED;
    return plan;
}

static struct mr_selection without_nulls(const struct mr_chunk *keys, size_t first, size_t end,
                                         uint16_t room[MR_CHUNK_ROWS])
{
    struct mr_selection selection = keys->selection;
    for (size_t i = first; i < end; i++)
        selection = mr_without_nulls(&keys->vectors[i], selection, room);
    return selection;
}

struct mr_selection mr_join_matchable(const struct mr_join_plan *plan, const struct mr_chunk *keys,
                                      uint16_t room[MR_CHUNK_ROWS])
{
    return without_nulls(keys, 0, plan->strict_keys, room);
}

struct mr_selection mr_join_known(const struct mr_join_plan *plan, const struct mr_chunk *keys,
                                  uint16_t room[MR_CHUNK_ROWS])
{
    return without_nulls(keys, keys->width - plan->membership_keys, keys->width, room);
}
