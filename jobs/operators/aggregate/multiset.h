/* The entries in a moving frame, in their order, for the calls that do not fold. It is a treap
 * with one node for each distinct entry. */
#pragma once

#include "jobs/operators/aggregate/aggregator.h"

/* It lives as long as the context's arena. */
struct mr_multiset;

/* If it `is_distinct`, its entries show no repeats. */
struct mr_multiset *mr_multiset_new(struct mr_operator_context *context, bool is_distinct);
/* Adds an entry once (1) or removes it once (-1). Returns 1 if it thereby came or went, 0 if not,
 * or -1 with the context's error filled. */
int mr_multiset_change(struct mr_multiset *set, struct mr_slice entry, int step);
bool mr_multiset_has_spilled(const struct mr_multiset *set);
uint64_t mr_multiset_count(const struct mr_multiset *set);
/* Good until the next change. */
struct mr_sorted_entries *mr_multiset_entries(struct mr_multiset *set);
void mr_multiset_clear(struct mr_multiset *set);
