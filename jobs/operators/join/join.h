/* Joins of every kind, on any condition, in bounded memory. Rows come out in no particular order.
 *
 * A join is two operators. Push one input to `build` and finish it, which finishes nothing else.
 * Then push the other to `probe` and finish that. Either input may be the one that is built.
 *
 * The two columns of a key have one kind of type. The join treats its inputs as whole: rows of a
 * side that is kept when it has no match, or is tested for one, must reach one task only. */
#pragma once

#include "jobs/operators/operator.h"

enum mr_join_side { MR_LEFT_SIDE, MR_RIGHT_SIDE }; /* an index into the relation's inputs */

struct mr_join_operators {
    struct mr_operator *build, *probe;
};

struct mr_join_operators mr_join_new(struct mr_operator_context *context,
                                     const struct mr_relation *join, enum mr_join_side build_side,
                                     struct mr_operator *next);
