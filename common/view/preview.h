/* The first rows of a job's output and what made them, as JSON of a bounded size. It is all that
 * the page and a report know of a result. docs/web.md lists its fields. */
#pragma once

#include <jansson.h>

#include "common/base/buffer.h"
#include "common/base/error.h"

#define MR_PREVIEW_VERSION 1
/* No preview for the page is larger. */
#define MR_PREVIEW_SIZE_MAX (2 * MR_MIB)

/* How much of a result may be read: its first rows take 1 MiB, and the rest is for its leaders. */
struct mr_preview_effort {
    size_t parts;
    uint64_t bytes;
    bool is_for_report;                     /* so it names no folders, and has the stages */
    json_t *(*present)(const json_t *spec); /* for a manifest that has no presentation; or NULL */
};

/* Appends the preview of the folder `output`. On failure it appends nothing. */
int mr_preview_write(const char *output, struct mr_preview_effort effort, struct mr_buffer *into,
                     struct mr_error *error);
/* What stands in for a preview that could not be made. */
void mr_preview_write_failure(const struct mr_error *error, struct mr_buffer *into);
