/* A range of a JSON file as lines of one record each.
 *
 * JSON Lines are that already. In a file that is one array, or whose objects take several lines,
 * the records are found by their brackets and each is joined into a line. Such a file is read from
 * its start, a piece at a time. */
#pragma once

#include "common/format/file_format.h"
#include "common/format/text/line_buffer.h"

/* The separator in a layout of JSON Lines. Other JSON has none. */
#define MR_JSON_LINES "\n"

struct mr_json_records {
    struct mr_file_scan *scan;
    const char *at, *end; /* the lines that are left, which are padded */
    bool is_valid_text;   /* all of them are UTF-8 */
    struct mr_line_buffer line_buffer;
    struct mr_json_joiner *joiner; /* NULL for JSON Lines */
};

/* Looks at the file's start. `*is_empty` says that it has only white space. */
int mr_json_has_lines(const struct mr_stored_file *file, const char *encoding, bool *has_lines,
                      bool *is_empty, struct mr_error *error);

/* It borrows the scan, and lives in its arena. */
int mr_json_records_open(struct mr_file_scan *scan, struct mr_json_records *records,
                         struct mr_error *error);
/* When no line is left: 1 with more, or 0 at the end. */
int mr_json_records_load(struct mr_json_records *records, struct mr_error *error);
/* Passes over the next line, which ends at `line_end`, and returns where in the range it began. */
uint64_t mr_json_records_pass(struct mr_json_records *records, const char *line_end);
