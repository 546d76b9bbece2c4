/* The form of a result unless another is asked for: tab-separated, with no header. */
#pragma once

#include "common/format/writer.h"

int mr_tsv_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                       struct mr_writer **writer, struct mr_error *error);
