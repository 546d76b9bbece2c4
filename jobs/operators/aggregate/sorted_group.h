/* The entries of one group as a sorter gives them, from which calls that do not fold get their
 * results. They move to disk when they are many. Functions return 0, or -1 with the context's error
 * filled. */
#pragma once

#include "jobs/operators/aggregate/aggregator.h"

/* Both live as long as the context's arena. */
struct mr_sorted_group;
struct mr_sorted_call;

struct mr_sorted_group *mr_sorted_group_new(struct mr_operator_context *context);
int mr_sorted_group_clear(struct mr_sorted_group *group);
/* Entries come in their order, and the same may come again. */
int mr_sorted_group_add(struct mr_sorted_group *group, struct mr_slice entry, uint64_t times);

struct mr_sorted_call *mr_sorted_call_new(struct mr_operator_context *context,
                                          const struct mr_aggregator *aggregator);
/* Appends the call's result. No entry may be added after. */
int mr_sorted_call_conclude(struct mr_sorted_call *call, struct mr_sorted_group *group,
                            struct mr_vector_builder *into);
