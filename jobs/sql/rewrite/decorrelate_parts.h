/* What the files that flatten subqueries share. */
#pragma once

#include "common/expression/build.h"
#include "jobs/sql/rewrite/decorrelate.h"

struct mr_flattening {
    struct mr_arena *arena;
    mr_column_id *last_id;
    mr_domains *domains;
    mr_typed_columns outer; /* the left input's columns that the right one names */
};

/* A new list, with the items of one and then of the other. */
#define MR_JOINED(arena, first, second)                                                            \
    __extension__({                                                                                \
        __typeof__((void)0, first) joined = {0};                                                   \
        MR_EACH(each, first)                                                                       \
            *MR_PUSH(arena, joined) = *each;                                                       \
        MR_EACH(each, second)                                                                      \
            *MR_PUSH(arena, joined) = *each;                                                       \
        joined;                                                                                    \
    })

/* decorrelate_plans.c */

/* As mr_plan_relations, but it does not enter the shared plan `left_out`. */
mr_relations mr_plan_relations_but(struct mr_arena *arena, struct mr_relation *plan,
                                   struct mr_relation *left_out);
/* The conditions of a filter or a join, or the values of a projection. NULL for other kinds. */
mr_expressions *mr_own_expressions(struct mr_relation *relation);
mr_typed_columns mr_columns_like(struct mr_arena *arena, mr_typed_columns columns,
                                 mr_column_id *last_id);
/* Gives new ids to the plan's columns, all the way down, so that a use of it can take the old. */
void mr_plan_renumber(struct mr_arena *arena, struct mr_relation *plan, mr_column_id *last_id);
/* The projection over another input, passing on `passed` as well. */
struct mr_relation *mr_project_also(struct mr_arena *arena, const struct mr_relation *project,
                                    struct mr_relation *input, mr_typed_columns passed);
/* What an aggregate without keys gives for each row of `left`. `grouped` has its calls and some
 * keys, and `conditions` pick a left row's group. With no group, a count is 0. */
struct mr_relation *mr_join_groups(const struct mr_flattening *flattening, struct mr_relation *left,
                                   struct mr_relation *grouped, mr_expressions conditions);

/* decorrelate_lift.c. Both return NULL where they cannot, and change no relation. */

/* The plan without the conditions that name outer columns, which it appends to `lifted`. */
struct mr_relation *mr_lift_conditions(const struct mr_flattening *flattening,
                                       struct mr_relation *plan, mr_expressions *lifted);
/* The same for an aggregate, which gets a key for each lifted equality. */
struct mr_relation *mr_lift_through_aggregate(const struct mr_flattening *flattening,
                                              const struct mr_relation *aggregate,
                                              mr_expressions *lifted);

/* decorrelate_domain.c */

struct mr_relation *mr_join_by_domain(const struct mr_flattening *flattening,
                                      const struct mr_relation *join);
