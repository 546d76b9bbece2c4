/* Writes one HTML document with a table of all rows. It has no script, and loads nothing. */
#pragma once

#include "common/format/writer.h"

int mr_html_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                        struct mr_writer **opened, struct mr_error *error);
