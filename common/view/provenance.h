/* What a preview says of the job that made its result. */
#pragma once

#include <jansson.h>

/* A new object of a bounded size, from a manifest's `spec` and `presentation`. */
json_t *mr_provenance_to_json(const json_t *spec, const json_t *presentation);
