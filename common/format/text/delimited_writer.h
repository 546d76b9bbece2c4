/* Writes delimited text. NULL is an empty cell. */
#pragma once

#include "common/format/writer.h"

/* With tabs. Empty text is an empty cell too. */
int mr_tsv_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                       struct mr_writer **writer, struct mr_error *error);
/* With commas and a header, quoted as in RFC 4180. Empty text is "". */
int mr_csv_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                       struct mr_writer **writer, struct mr_error *error);
/* CSV with a BOM and CRLF, in which what would run as a formula gets an apostrophe. */
int mr_spreadsheet_writer_open(struct mr_arena *arena, const struct mr_writer_request *request,
                               struct mr_writer **writer, struct mr_error *error);

/* The row that a CSV of columns with these names starts with. */
struct mr_slice mr_csv_header(struct mr_arena *arena, mr_texts names);
