/* Hadoop's `-reducer aggregate`. The mapper prints `Type:id TAB value`, and the result is
 * `id TAB report`. The records must be compiled. */
#pragma once

#include "jobs/stream/records.h"

int mr_value_aggregator_emit(struct mr_record_form form, struct mr_pair pair, struct mr_task *task);

/* It lives as long as its arena. */
struct mr_value_aggregator;

struct mr_value_aggregator *mr_value_aggregator_new(struct mr_arena *arena,
                                                    struct mr_record_form form);
/* The result is good until the next call. */
int mr_value_aggregator_reduce(struct mr_value_aggregator *aggregator, struct mr_group *group,
                               struct mr_pair *result, struct mr_error *error);
