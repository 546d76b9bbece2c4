/* Writes Parquet: version 1 pages, PLAIN or with a dictionary, under zstd, with statistics. */
#pragma once

#include "common/format/writer.h"

/* The request needs the `measure` of the rows that are to come: see measure.h. Times that are
 * instants must be in UTC. */
int mr_parquet_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                           struct mr_writer **opened, struct mr_error *error);
