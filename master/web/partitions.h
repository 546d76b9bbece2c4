/* How much each of a job's reducers was given. A zeroed struct is ready for use. */
#pragma once

#include "common/config/spec.h"
#include "master/scheduler/scheduler.h"

struct mr_partitions {
    struct mr_buffer sizes[MR_STEPS_MAX]; /* by partition */
};

/* A reduce that has succeeded. Only a plain job's count. */
void mr_partitions_add(struct mr_partitions *partitions, const struct mr_attempt *reduce,
                       mr_counters counters);
/* Appends a JSON list, with an item for each step. */
void mr_partitions_write(const struct mr_partitions *partitions, struct mr_buffer *into);
void mr_partitions_free(struct mr_partitions *partitions);
