/* Settles a table's layout from its first rows: separator, header and decimal mark. */
#pragma once

#include "common/format/text/header.h"

/* What the file itself did not show, and the input's other files may. */
struct mr_doubts {
    bool header; /* whether the first row is one; it was taken for data */
    bool mark;   /* no number showed the decimal mark */
};

/* An empty file gets a layout of no width. */
int mr_layout_detect(struct mr_arena *arena, const struct mr_stored_file *file,
                     const struct mr_expectation *expected, struct mr_layout *layout,
                     struct mr_doubts *doubts, struct mr_error *error);
/* As in: comma-separated, header on line 1, decimal point, columns a, b. */
const char *mr_layout_describe(struct mr_arena *arena, const struct mr_layout *layout);
