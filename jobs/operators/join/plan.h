/* A join's kind and keys, as the parts that run it want them. Arrays of two are indexed by side. */
#pragma once

#include "jobs/operators/join/join.h"

/* What has been found for a row. It only rises. */
enum mr_join_mark { MR_UNMATCHED, MR_MAYBE_MATCHED, MR_MATCHED };

struct mr_join_plan {
    mr_typed_columns inputs[2], output;
    /* First the strict keys, in which a NULL matches nothing; then those in which it matches NULL;
     * and last those of membership, in which it might match anything. */
    mr_typed_columns keys[2];
    size_t strict_keys, membership_keys;
    mr_expressions conditions;
    bool can_fail; /* then they are evaluated for every pair, so that no plan hides the failure */

    bool gives_pairs;
    unsigned given_marks[2]; /* a row is given on its own if the bit of its last mark is set */
    bool wants_single_match;
    mr_column_id mark_column;
    struct mr_span span;
};

struct mr_join_plan mr_join_plan_of(struct mr_arena *arena, const struct mr_relation *join);

static inline enum mr_join_side mr_other_side(enum mr_join_side side)
{
    return side == MR_LEFT_SIDE ? MR_RIGHT_SIDE : MR_LEFT_SIDE;
}

static inline bool mr_join_needs_marks(const struct mr_join_plan *plan, enum mr_join_side side)
{
    return plan->given_marks[side] != 0;
}

static inline bool mr_join_gives_unmatched(const struct mr_join_plan *plan, enum mr_join_side side)
{
    return plan->given_marks[side] & 1U << MR_UNMATCHED;
}

/* Whether nothing matters of that side but which keys it has. */
static inline bool mr_join_needs_only_keys(const struct mr_join_plan *plan, enum mr_join_side side)
{
    return !plan->gives_pairs && !mr_join_needs_marks(plan, side) && plan->conditions.count == 0;
}

/* The rows of a chunk of keys that have no NULL in a strict key. They may be in `room`. */
struct mr_selection mr_join_matchable(const struct mr_join_plan *plan, const struct mr_chunk *keys,
                                      uint16_t room[MR_CHUNK_ROWS]);
/* Likewise, those that have none in a key of membership. */
struct mr_selection mr_join_known(const struct mr_join_plan *plan, const struct mr_chunk *keys,
                                  uint16_t room[MR_CHUNK_ROWS]);
