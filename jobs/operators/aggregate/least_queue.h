/* The least entry of a sliding frame, in constant time a step and in bounded memory. It keeps only
 * the entries that no later one undercuts, which therefore rise from front to back. Functions
 * return -1 with the context's error filled. */
#pragma once

#include "jobs/operators/operator.h"

/* It lives as long as the context's arena. */
struct mr_least_queue;

struct mr_least_queue *mr_least_queue_new(struct mr_operator_context *context);
int mr_least_queue_add(struct mr_least_queue *queue, struct mr_slice entry);
/* `entry` is the oldest that was added and not yet removed. */
int mr_least_queue_remove(struct mr_least_queue *queue, struct mr_slice entry);
/* 1 with a padded entry that is good until the next call, or 0 if there is none. */
int mr_least_queue_least(struct mr_least_queue *queue, struct mr_slice *least);
void mr_least_queue_clear(struct mr_least_queue *queue);
