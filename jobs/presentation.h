/* What jobs declare about their results, as the `presentation` of a manifest: the question of each
 * step, the inputs, and the chart. The page and reports know jobs only through this. */
#pragma once

#include "common/config/node.h"

/* A new object, with no secrets. Of a job that this program lacks, it holds only the name. */
json_t *mr_present_steps(const struct mr_node *steps);
/* The same from the `spec` of a manifest, for one that has no presentation. */
json_t *mr_present_spec(const json_t *spec);
