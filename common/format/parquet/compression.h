/* The codecs of pages. Those that nothing else needs are loaded on first use. */
#pragma once

#include "common/base/error.h"

/* Fails unless `stored` expands to exactly `size` bytes. */
int mr_parquet_expand(int64_t codec, struct mr_slice stored, char *into, size_t size,
                      struct mr_error *error);
