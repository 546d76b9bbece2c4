/* The table of the functions that only windows have, and the rules for frames. The errors of these
 * checks do not say where in the query the call stands. */
#pragma once

#include "jobs/operators/aggregate/function.h"

enum mr_window_kind {
    MR_ROW_NUMBER,
    MR_RANK,
    MR_DENSE_RANK,
    MR_PERCENT_RANK,
    MR_CUME_DIST,
    MR_NTILE,
    /* These give a value of another row, and can ignore NULLs. */
    MR_LAG,
    MR_LEAD,
    MR_FIRST_VALUE,
    MR_LAST_VALUE,
    MR_NTH_VALUE,
};

struct mr_window_function {
    const char *name;
    const char *usage, *help;
    enum mr_window_kind kind;
    size_t least_arguments, most_arguments;
};

/* A plan names a function by its index here. */
extern const struct mr_window_function mr_window_functions[];
extern const size_t mr_window_function_count;

/* In any letter case. NULL if there is none. */
const struct mr_window_function *mr_window_function_named(const char *name);

static inline bool mr_window_picks_value(const struct mr_window_function *function)
{
    return function->kind >= MR_LAG;
}

/* `arguments` are as written. Those at the end that are constant become the `constants`. */
int mr_window_resolve(struct mr_arena *arena, const struct mr_window_function *function,
                      mr_expressions arguments, struct mr_aggregate_signature *signature,
                      struct mr_error *error);

/* Checks a frame's edges, and casts its offsets. `order` has the types of the window's ORDER BY. A
 * window with no frame has RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW. */
int mr_window_frame_resolve(struct mr_arena *arena, struct mr_window_frame *frame, mr_types order,
                            struct mr_error *error);

/* Whether the call's results depend on the order of rows that its window's ORDER BY leaves tied.
 * Only such a call needs the window to have keys that break ties. */
bool mr_window_call_sees_ties(const struct mr_window_call *call);
