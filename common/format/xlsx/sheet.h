/* One sheet of a workbook as the CSV that a spreadsheet would export, but with plain numbers and
 * ISO dates. So titles, headers, totals and types follow the one set of rules for text. */
#pragma once

#include "common/storage/storage.h"

/* It borrows its file, and lives as long as its arena. */
struct mr_sheet;

/* `name` is "" for the only sheet with data. `mark` is the decimal mark to write. */
int mr_sheet_open(struct mr_arena *arena, const struct mr_stored_file *file, const char *name,
                  char mark, struct mr_sheet **opened, struct mr_error *error);
/* Appends whole rows and returns 1, or returns 0 at the end. */
int mr_sheet_read(struct mr_sheet *sheet, struct mr_buffer *into, struct mr_error *error);
/* The number of the row that starts on a line that has been read. */
uint64_t mr_sheet_row_of_line(const struct mr_sheet *sheet, uint64_t line);
