/* Writes JSON Lines: an object for each row, with every column. Numbers keep their digits. What
 * JSON lacks, such as a date or NaN, is a string of how it prints. */
#pragma once

#include "common/format/writer.h"

int mr_json_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                        struct mr_writer **opened, struct mr_error *error);
