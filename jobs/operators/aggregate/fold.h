/* Hash aggregation of calls that fold. */
#pragma once

#include "jobs/operators/aggregate/aggregator.h"

struct mr_fold_plan {
    mr_typed_columns input; /* of the rows before any aggregation */
    mr_typed_columns keys;
    mr_aggregators aggregators;
    /* With states, a chunk is the keys and then the saved states. Without, it takes `input`, and
     * gives the keys and then a result for each aggregator. */
    bool takes_states, gives_states;
};

/* The types of the saved states. Calls that can share a state, as sum(x) and avg(x) can, do so. */
mr_types mr_fold_state_types(struct mr_arena *arena, mr_aggregators aggregators);

struct mr_operator *mr_fold_new(struct mr_operator_context *context, struct mr_fold_plan plan,
                                struct mr_operator *next);
