#include "jobs/operators/join/pairing.h"
#include "jobs/operators/parts.h"

#include <stdlib.h>

enum { QUOTA_FACTOR = 4 };

/* Whether that side's rows are only tested for a match, so that the first is enough. */
static bool stops_at_first(const struct mr_join_state *state, enum mr_join_side side)
{
    const struct mr_join_plan *plan = state->plan;
    return !plan->gives_pairs && !plan->can_fail && mr_join_needs_marks(plan, side);
}

static int apply_conditions(struct mr_pairing *pairing)
{
    struct mr_pairs *pairs = &pairing->state->pairs;
    struct mr_chunk operands = mr_join_columns_gather(pairing->operands, pairs);
    struct mr_chunk part = operands;
    uint16_t room[MR_CHUNK_ROWS];
    pairs->count = 0;
    for (size_t first = 0; first < operands.selection.count; first += part.selection.count) {
        struct mr_selection kept;
        part.selection =
            mr_selection_part(operands.selection, first, mr_part_length(&operands, first), room);
        if (mr_evaluate_filter(pairing->conditions, &part, &kept,
                               pairing->state->owner->context->error) != 0)
            return -1;
        for (size_t i = 0; i < kept.count; i++, pairs->count++)
            for (size_t side = 0; side < 2; side++)
                pairs->rows[side][pairs->count] = pairs->rows[side][mr_selected_row(kept, i)];
    }
    return 0;
}

/* Returns whether a row had been marked before. */
static bool mark_rows(uint8_t *marks, const uint32_t *rows, size_t count, uint8_t mark)
{
    uint8_t former = 0;
    for (size_t i = 0; marks != NULL && i < count; i++) {
        former |= marks[rows[i]];
        marks[rows[i]] = MR_MAX(marks[rows[i]], mark);
    }
    return former != 0;
}

static int flush(struct mr_pairing *pairing)
{
    struct mr_join_state *state = pairing->state;
    struct mr_pairs *pairs = &state->pairs;
    if (pairs->count == MR_CHUNK_ROWS)
        mr_note_progress(state->owner->context);
    if (pairs->count > 0 && pairing->conditions != NULL && apply_conditions(pairing) != 0)
        return -1;
    mark_rows(state->marks[MR_RIGHT_SIDE], pairs->rows[MR_RIGHT_SIDE], pairs->count, pairing->mark);
    if (mark_rows(state->marks[MR_LEFT_SIDE], pairs->rows[MR_LEFT_SIDE], pairs->count,
                  pairing->mark) &&
        state->plan->wants_single_match)
        return mr_fail_at(state->owner->context->error, state->plan->span, MR_ERROR_INPUT,
                          "a subquery that is used as a value gave more than one row: aggregate "
                          "its rows, or add ORDER BY and LIMIT 1");
    int status = 0;
    if (pairs->count > 0 && state->plan->gives_pairs)
        status = mr_push_in_parts(
            state->owner, mr_join_columns_of_pairs(state->output, pairs, state->probe_side));
    pairs->count = 0;
    return status;
}

/* Pairs each candidate with its next `quota` positions. */
static int pair_up(struct mr_pairing *pairing, struct mr_candidate *candidates, size_t count,
                   size_t quota)
{
    struct mr_pairs *pairs = &pairing->state->pairs;
    uint32_t *probing = pairs->rows[pairing->state->probe_side];
    uint32_t *built = pairs->rows[pairing->state->build_side];
    const struct mr_join_index index = *pairing->index;
    size_t filled = 0;
    for (size_t i = 0; i < count; i++) {
        struct mr_candidate one = candidates[i];
        candidates[i].at = one.end = one.at + (uint32_t)MR_MIN(one.end - one.at, quota);
        for (; one.at < one.end; one.at++) {
            probing[filled] = one.row;
            built[filled++] = mr_join_index_row(&index, one.at);
            if (MR_LIKELY(filled < MR_CHUNK_ROWS))
                continue;
            pairs->count = filled;
            filled = 0;
            int status = flush(pairing);
            if (status != 0)
                return status;
        }
    }
    pairs->count = filled;
    return flush(pairing);
}

/* In rounds of a growing quota, so that a row costs about as many pairs as its first match needs.
 */
static int pair_until_marked(struct mr_pairing *pairing, struct mr_candidate *candidates,
                             size_t count)
{
    const uint8_t *marks = pairing->state->marks[pairing->state->probe_side];
    for (size_t quota = 1; count > 0; quota *= QUOTA_FACTOR) {
        if (pair_up(pairing, candidates, count, quota) != 0)
            return -1;
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            struct mr_candidate one = candidates[i];
            candidates[left] = one;
            left += one.at < one.end && marks[one.row] < pairing->mark;
        }
        count = left;
    }
    return 0;
}

/* The first position from `at` on whose row lacks the mark, or one at or past `end`. */
static uint32_t next_unsettled(struct mr_pairing *pairing, uint32_t at, uint32_t end)
{
    const uint8_t *marks = pairing->state->marks[pairing->state->build_side];
    uint32_t *skips = pairing->skips, found = at;
    while (found < end && marks[mr_join_index_row(pairing->index, found)] >= pairing->mark)
        found = MR_MAX(skips[found], found + 1);
    while (at < found) {
        uint32_t next = MR_MAX(skips[at], at + 1);
        skips[at] = found;
        at = next;
    }
    return found;
}

static int pair_with_unsettled(struct mr_pairing *pairing, const struct mr_candidate *candidates,
                               size_t count)
{
    struct mr_join_state *state = pairing->state;
    struct mr_pairs *pairs = &state->pairs;
    for (size_t i = 0; i < count; i++) {
        struct mr_candidate one = candidates[i];
        for (; (one.at = next_unsettled(pairing, one.at, one.end)) < one.end; one.at++) {
            pairs->rows[state->probe_side][pairs->count] = one.row;
            pairs->rows[state->build_side][pairs->count++] =
                mr_join_index_row(pairing->index, one.at);
            if (pairs->count == MR_CHUNK_ROWS && flush(pairing) != 0)
                return -1;
        }
    }
    return flush(pairing);
}

int mr_pairing_run(struct mr_pairing *pairing, struct mr_candidate *candidates, size_t count)
{
    if (pairing->skips != NULL)
        return pair_with_unsettled(pairing, candidates, count);
    if (stops_at_first(pairing->state, pairing->state->probe_side))
        return pair_until_marked(pairing, candidates, count);
    return pair_up(pairing, candidates, count, SIZE_MAX);
}

static uint32_t position_count(const struct mr_join_index *index)
{
    size_t key_count = mr_key_table_count(index->keys);
    return index->starts != NULL ? index->starts[key_count] : (uint32_t)key_count;
}

bool mr_pairing_is_settled(struct mr_pairing *pairing)
{
    uint32_t end = position_count(pairing->index);
    return end == 0 || (pairing->skips != NULL && next_unsettled(pairing, 0, end) >= end);
}

size_t mr_pairing_size(const struct mr_pairing *pairing)
{
    bool has_skips = stops_at_first(pairing->state, pairing->state->build_side);
    return mr_join_index_size(pairing->index) +
           (has_skips ? pairing->index->row_count * sizeof *pairing->skips : 0);
}

void mr_pairing_seal(struct mr_pairing *pairing)
{
    mr_join_index_seal(pairing->index, mr_budget_left(pairing->state->owner->context->budget) / 8);
    if (stops_at_first(pairing->state, pairing->state->build_side))
        pairing->skips = mr_allocate(position_count(pairing->index), sizeof *pairing->skips);
}

static void release(void *pairing)
{
    free(((struct mr_pairing *)pairing)->skips);
}

struct mr_pairing *mr_pairing_new(struct mr_arena *arena, struct mr_join_state *state,
                                  mr_types key_types, mr_expressions conditions,
                                  enum mr_join_mark mark)
{
    struct mr_pairing *pairing = MR_NEW(arena, struct mr_pairing);
    *pairing = (struct mr_pairing){state, mr_join_index_new(arena, key_types), mark};
    if (conditions.count > 0) {
        mr_typed_columns operands = {0};
        MR_EACH(condition, conditions)
            mr_expression_columns(arena, *condition, &operands);
        pairing->conditions = mr_evaluator_new(arena, operands, conditions);
        pairing->operands = mr_join_columns_new(arena, state->plan, operands);
    }
    mr_arena_defer(arena, release, pairing);
    return pairing;
}
