/* Pairs probing rows with the rows that an index found for them, a batch at a time. The pairs that
 * meet the conditions mark their rows, and are given on if the join gives pairs. */
#pragma once

#include "common/expression/evaluator.h"
#include "jobs/operators/join/columns.h"
#include "jobs/operators/join/index.h"

/* What the pairings of one table share. */
struct mr_join_state {
    struct mr_operator *owner; /* whose next operator takes the result */
    const struct mr_join_plan *plan;
    enum mr_join_side build_side, probe_side;
    struct mr_join_columns *output;
    struct mr_pairs pairs;
    uint8_t *marks[2]; /* by row; NULL for a side that needs none */
};

struct mr_pairing {
    struct mr_join_state *state;
    struct mr_join_index *index;
    enum mr_join_mark mark;
    struct mr_evaluator *conditions; /* or NULL */
    struct mr_join_columns *operands;
    /* Where one match settles a built row: from each position, a way to the next unsettled one. */
    uint32_t *skips;
};

/* It has an empty index, and lives as long as its arena. */
struct mr_pairing *mr_pairing_new(struct mr_arena *arena, struct mr_join_state *state,
                                  mr_types key_types, mr_expressions conditions,
                                  enum mr_join_mark mark);
/* In bytes, with what sealing will need. */
size_t mr_pairing_size(const struct mr_pairing *pairing);
void mr_pairing_seal(struct mr_pairing *pairing);
/* Uses the candidates up. Returns as an operator's `push` does. */
int mr_pairing_run(struct mr_pairing *pairing, struct mr_candidate *candidates, size_t count);
/* Whether every row of the index is known to have its mark, so no probing can change it. */
bool mr_pairing_is_settled(struct mr_pairing *pairing);
