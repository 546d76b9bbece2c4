/* The table of the functions that only windows have, and the rules for frames. The errors of these
 * checks do not say where in the query the call stands. */
#pragma once

#include "common/expression/build.h"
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
int mr_window_resolve(struct mr_expression_builder *builder,
                      const struct mr_window_function *function, mr_expressions arguments,
                      struct mr_aggregate_signature *signature);

/* Checks a frame's edges, and casts its offsets. `order` has the types of the window's ORDER BY. A
 * window with no frame has RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW. */
int mr_window_frame_resolve(struct mr_expression_builder *builder, struct mr_window_frame *frame,
                            mr_types order);

static inline bool mr_edge_has_offset(enum mr_frame_edge edge)
{
    return edge == MR_PRECEDING || edge == MR_FOLLOWING;
}

/* Whether it measures distances along the window's one key. */
static inline bool mr_frame_reads_key(const struct mr_window_frame *frame)
{
    return frame->is_range &&
           (mr_edge_has_offset(frame->start.edge) || mr_edge_has_offset(frame->end.edge));
}

/* The others see the whole partition, whatever the frame is. */
static inline bool mr_window_call_has_frame(const struct mr_window_call *call)
{
    return call->function == NULL || call->function->kind >= MR_FIRST_VALUE;
}

/* Whether the call's results depend on the order of rows that its window's ORDER BY leaves tied.
 * Only such a call needs the window to have keys that break ties. */
bool mr_window_call_sees_ties(const struct mr_window_call *call);
