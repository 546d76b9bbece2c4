/* What is known of a table before its files are opened. */
#pragma once

#include "common/config/format.h"
#include "common/storage/layout.h"

enum mr_column_use { MR_USED_BY_NAME = 1, MR_USED_BY_POSITION = 2, MR_USED_AS_NUMBER = 4 };

struct mr_expectation {
    const struct mr_format *format;
    bool is_table; /* else the files are read as plain lines */

    /* Optional. Fails if a file of this layout lacks what the job reads; else sets each column's
     * mr_column_use bits in `uses`. The job's needs then help to find separator and header. */
    int (*bind)(const void *job, const struct mr_layout *layout, unsigned char *uses,
                struct mr_error *error);
    const void *job;

    mr_texts default_columns; /* the names where neither a header nor --columns gives them */
    mr_texts synonyms;  /* none, or what else a header may call each of those, as in "qty|数量" */
    mr_texts mentioned; /* without `bind`: names of which any may be columns' */
    bool presumes_header;     /* with nothing to tell by, a first row of distinct words is one */
    const char *known_header; /* of another file of the same input, or NULL */
};

/* Calls `bind`, if there is one. `*uses` gets a byte for each column, in `arena`. */
static inline int mr_expectation_bind(struct mr_arena *arena, const struct mr_expectation *expected,
                                      const struct mr_layout *layout, unsigned char **uses,
                                      struct mr_error *error)
{
    *uses = mr_arena_allocate(arena, layout->width, 1);
    return expected->bind != NULL ? expected->bind(expected->job, layout, *uses, error) : 0;
}
