/* Writes a workbook of one sheet, with a header. Text stays text, and what a spreadsheet would
 * change becomes text: a number of more than 15 digits, a date before March 1900. */
#pragma once

#include "common/format/writer.h"

/* Fails if so many rows do not fit below the header. */
int mr_xlsx_check_rows(uint64_t rows, struct mr_error *error);

/* It needs the request's scratch folder, and gives all its bytes when it is finished. */
int mr_xlsx_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                        struct mr_writer **opened, struct mr_error *error);
