/* Equal keys are found through one index. Keys of membership, as in `x NOT IN (SELECT y ...)`, need
 * two more, both by the other keys alone, to find the pairs that might match: a probing row with a
 * NULL there is paired with all built rows, and any other with the built rows that have a NULL. */
#include "jobs/operators/join/table.h"

#include <stdlib.h>

#include "common/expression/build.h"
#include "jobs/operators/hash/reservation.h"
#include "jobs/operators/join/pairing.h"
#include "jobs/operators/join/ranges.h"
#include "jobs/operators/picker.h"

enum { EQUAL_ROWS, ALL_ROWS, UNKNOWN_ROWS, PAIRINGS_MAX };

struct mr_join_table {
    struct mr_join_state state;
    struct mr_picker keys[2];
    struct mr_chunk_builder *rows;
    struct mr_pairing *pairings[PAIRINGS_MAX];
    size_t pairing_count;
    struct mr_join_ranges *ranges; /* or NULL */
    struct mr_reservation reservation;
    uint8_t *built_marks, probing_marks[MR_CHUNK_ROWS];
};

static size_t size_of(const struct mr_join_table *table)
{
    size_t size = mr_chunk_builder_size(table->rows) + table->rows->count;
    for (size_t i = 0; i < table->pairing_count; i++)
        size += mr_pairing_size(table->pairings[i]);
    return size +
           (table->ranges != NULL ? mr_join_ranges_size(table->pairings[EQUAL_ROWS]->index) : 0);
}

static void index_unknown(struct mr_join_table *table, struct mr_chunk keys,
                          struct mr_selection stored)
{
    uint16_t known_room[MR_CHUNK_ROWS], room[MR_CHUNK_ROWS];
    mr_join_index_add(table->pairings[ALL_ROWS]->index, &keys, stored);
    struct mr_selection known = mr_join_known(table->state.plan, &keys, known_room);
    keys.selection = mr_select_others(keys.selection, known, room);
    mr_join_index_add(table->pairings[UNKNOWN_ROWS]->index, &keys, stored);
}

bool mr_join_table_add(struct mr_join_table *table, const struct mr_chunk *chunk)
{
    const struct mr_join_plan *plan = table->state.plan;
    enum mr_join_side side = table->state.build_side;
    struct mr_join_index *index = table->pairings[EQUAL_ROWS]->index;
    uint16_t room[MR_CHUNK_ROWS];
    struct mr_chunk stored = *chunk;
    struct mr_chunk keys = mr_pick(&table->keys[side], chunk->vectors, chunk->selection);
    keys.selection = mr_join_matchable(plan, &keys, room);
    if (mr_join_needs_only_keys(plan, side)) {
        stored.selection = keys.selection = mr_join_index_add_new(index, &keys, room);
    } else {
        stored.selection = mr_join_gives_unmatched(plan, side) ? chunk->selection : keys.selection;
        mr_join_index_add(index, &keys, stored.selection);
    }
    if (plan->membership_keys > 0)
        index_unknown(table, keys, stored.selection);
    mr_chunk_append(table->rows, &stored);
    return mr_reservation_resize(&table->reservation, size_of(table)) &&
           table->rows->count < MR_TABLE_ROWS_MAX;
}

struct mr_chunk_builder *mr_join_table_rows(const struct mr_join_table *table)
{
    return table->rows;
}

void mr_join_table_seal(struct mr_join_table *table)
{
    struct mr_join_state *state = &table->state;
    for (size_t i = 0; i < table->pairing_count; i++) {
        mr_pairing_seal(table->pairings[i]);
        mr_reservation_resize(&table->reservation, size_of(table));
    }
    if (table->ranges != NULL)
        mr_join_ranges_sort(table->ranges, table->pairings[EQUAL_ROWS]->index, table->rows);
    if (mr_join_needs_marks(state->plan, state->build_side))
        state->marks[state->build_side] = table->built_marks = mr_allocate(table->rows->count, 1);
    if (mr_join_needs_marks(state->plan, state->probe_side))
        state->marks[state->probe_side] = table->probing_marks;
    state->pairs.vectors[state->build_side] = mr_chunk_builder_view(table->rows, 0).vectors;
}

static int pair(struct mr_join_table *table, size_t which, const struct mr_chunk *chunk,
                struct mr_chunk keys, struct mr_selection selection)
{
    struct mr_pairing *pairing = table->pairings[which];
    struct mr_candidate candidates[MR_CHUNK_ROWS];
    keys.selection = selection;
    size_t count = mr_join_index_find(pairing->index, &keys, candidates);
    if (count > 0 && which == EQUAL_ROWS && table->ranges != NULL)
        mr_join_ranges_narrow(table->ranges, chunk, candidates, count);
    return mr_pairing_run(pairing, candidates, count);
}

int mr_join_table_probe(struct mr_join_table *table, const struct mr_chunk *chunk)
{
    struct mr_join_state *state = &table->state;
    enum mr_join_side side = state->probe_side;
    state->pairs.vectors[side] = chunk->vectors;
    if (state->marks[side] != NULL)
        memset(table->probing_marks, MR_UNMATCHED, sizeof table->probing_marks);

    uint16_t matchable_room[MR_CHUNK_ROWS], known_room[MR_CHUNK_ROWS], room[MR_CHUNK_ROWS];
    struct mr_chunk keys = mr_pick(&table->keys[side], chunk->vectors, chunk->selection);
    keys.selection = mr_join_matchable(state->plan, &keys, matchable_room);
    struct mr_selection known = mr_join_known(state->plan, &keys, known_room);
    int status = pair(table, EQUAL_ROWS, chunk, keys, known);
    if (status == 0 && state->plan->membership_keys > 0)
        status = pair(table, UNKNOWN_ROWS, chunk, keys, known);
    if (status == 0 && state->plan->membership_keys > 0)
        status = pair(table, ALL_ROWS, chunk, keys, mr_select_others(keys.selection, known, room));
    if (status != 0 || state->marks[side] == NULL)
        return status;
    return mr_push_on(state->owner,
                      mr_join_columns_of_side(state->output, side, chunk, state->marks[side]));
}

bool mr_join_table_is_settled(const struct mr_join_table *table)
{
    return !mr_join_gives_unmatched(table->state.plan, table->state.probe_side) &&
           mr_pairing_is_settled(table->pairings[EQUAL_ROWS]);
}

int mr_join_table_conclude(struct mr_join_table *table)
{
    struct mr_join_state *state = &table->state;
    size_t count = table->built_marks != NULL ? table->rows->count : 0;
    int status = 0;
    for (size_t first = 0; status == 0 && first < count; first += MR_CHUNK_ROWS) {
        struct mr_chunk chunk = mr_chunk_builder_view(table->rows, first);
        mr_note_progress(state->owner->context);
        status =
            mr_push_on(state->owner, mr_join_columns_of_side(state->output, state->build_side,
                                                             &chunk, table->built_marks + first));
    }
    return status;
}

/* Of several keys of membership, one with a NULL leaves a pair unknown only if no other differs. */
static mr_expressions conditions_of_unknown(struct mr_arena *arena, const struct mr_join_plan *plan)
{
    mr_expressions conditions = {0};
    size_t end = plan->keys[MR_LEFT_SIDE].count;
    for (size_t i = end - plan->membership_keys; plan->membership_keys > 1 && i < end; i++) {
        const struct mr_expression *equal = mr_known_call(
            arena, "=",
            MR_ARGUMENTS(
                mr_column_expression(arena, plan->keys[MR_LEFT_SIDE].items[i], plan->span),
                mr_column_expression(arena, plan->keys[MR_RIGHT_SIDE].items[i], plan->span)));
        const struct mr_expression *differs = mr_known_call(arena, "is false", MR_ARGUMENTS(equal));
        *MR_PUSH(arena, conditions) = mr_known_call(arena, "not", MR_ARGUMENTS(differs));
    }
    MR_EACH(condition, plan->conditions)
        *MR_PUSH(arena, conditions) = *condition;
    return conditions;
}

static void make_pairings(struct mr_arena *arena, struct mr_join_table *table)
{
    const struct mr_join_plan *plan = table->state.plan;
    mr_types types = mr_types_of_columns(arena, plan->keys[MR_LEFT_SIDE]);
    for (size_t i = 0; i < types.count; i++)
        if (types.items[i].kind == MR_TYPE_NULL)
            types.items[i] = plan->keys[MR_RIGHT_SIDE].items[i].type;
    table->pairings[table->pairing_count++] =
        mr_pairing_new(arena, &table->state, types, plan->conditions, MR_MATCHED);
    types.count -= plan->membership_keys;
    while (plan->membership_keys > 0 && table->pairing_count < PAIRINGS_MAX)
        table->pairings[table->pairing_count++] = mr_pairing_new(
            arena, &table->state, types, conditions_of_unknown(arena, plan), MR_MAYBE_MATCHED);
}

static void release(void *object)
{
    struct mr_join_table *table = object;
    mr_reservation_resize(&table->reservation, 0);
    free(table->built_marks);
}

struct mr_join_table *mr_join_table_new(struct mr_arena *arena, struct mr_operator *owner,
                                        const struct mr_join_plan *plan,
                                        enum mr_join_side build_side)
{
    struct mr_join_table *table = MR_NEW(arena, struct mr_join_table);
    table->state.owner = owner;
    table->state.plan = plan;
    table->state.build_side = build_side;
    table->state.probe_side = mr_other_side(build_side);
    table->state.output = mr_join_columns_new(arena, plan, plan->output);
    for (size_t side = 0; side < 2; side++)
        table->keys[side] = mr_picker_of(arena, plan->inputs[side], plan->keys[side]);
    table->rows = mr_chunk_builder_new(arena, mr_types_of_columns(arena, plan->inputs[build_side]));
    make_pairings(arena, table);
    table->ranges = mr_join_ranges_new(arena, plan, build_side);
    table->reservation.budget = owner->context->budget;
    mr_arena_defer(arena, release, table);
    return table;
}
