/* Aggregation with calls that do not fold, in two halves.
 *
 * The first half folds what it can. For the other calls it turns rows into entries, and counts the
 * repeats of each. It gives two kinds of rows under one set of columns: the keys, the states of the
 * calls that fold, and the three columns below.
 *
 * The second half merges the states, and sorts their results together with the entries, by group.
 * One sweep over that then meets each group's results, followed by each of its lists in order. */
#pragma once

#include "jobs/operators/aggregate/fold.h"

enum {
    MR_LIST_COLUMN, /* 0 in a row of states, or else which list the entry belongs to, from 1 */
    MR_ENTRY_COLUMN,
    MR_TIMES_COLUMN,
    MR_ENTRY_COLUMNS,
};

struct mr_sorting_plan {
    struct mr_fold_plan folded;
    MR_LIST(mr_aggregators) lists; /* the other calls, with those together that see alike */
};

struct mr_operator *mr_entries_new(struct mr_operator_context *context, struct mr_sorting_plan plan,
                                   struct mr_operator *next);
/* It gives the keys, the results of the calls that fold, and then those of each list. */
struct mr_operator *mr_sweep_new(struct mr_operator_context *context, struct mr_sorting_plan plan,
                                 struct mr_operator *next);
