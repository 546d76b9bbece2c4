/* Surveys: reading files for what they show of a table's types, and for no values. */
#pragma once

#include "common/format/file_format.h"

struct mr_file_survey {
    const struct mr_table_file *file;
    struct mr_range range;
    uint64_t limit; /* it stops at the first batch that ends past so many bytes */

    /* The outcome, also of a failure. */
    struct mr_extent extent;
    uint64_t rows, bytes, failed_line;
    const char *first_cause; /* of a bad record, in the findings' arena; or NULL */
    uint64_t first_bad_line;
    bool is_whole; /* it met the range's end */
};

/* Of the request, only the table's format and options, and the listener's `progress`, are used. */
int mr_survey_file(const struct mr_scan_request *request, struct mr_file_survey *survey,
                   struct mr_findings *findings, struct mr_error *error);

/* Whether the error would come again on any attempt. */
static inline bool mr_blames_file(const struct mr_error *error)
{
    return error->kind == MR_ERROR_INPUT || error->kind == MR_ERROR_USAGE;
}

/* `extent` is that of the split's last file. */
void mr_pack_survey(struct mr_buffer *into, const struct mr_table_split *split,
                    struct mr_extent extent, const struct mr_findings *findings);
/* Adds the packed surveys of splits that follow each other. */
int mr_merge_surveys(mr_slices surveys, struct mr_findings *findings, struct mr_error *error);
