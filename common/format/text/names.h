/* Finds the names that a job or the user expects among the cells of a row. */
#pragma once

#include "common/format/text/expectation.h"
#include "common/format/text/sample.h"

/* The row's cells as names. */
mr_texts mr_header_names(struct mr_arena *arena, const struct mr_sample_row *row, size_t width);
/* Those of --columns, or else the job's own. */
mr_texts mr_given_names(const struct mr_expectation *expected);

/* Whether the row has every given name, in any order; a job's own may go by their synonyms. If so,
 * `names` gets the row's, with the job's own in their places. It may be NULL. */
bool mr_row_holds_given_names(const struct mr_expectation *expected,
                              const struct mr_sample_row *row, mr_texts *names);
/* Whether it has the names that the job uses: anywhere, or where the given names put them. */
bool mr_row_holds_used_names(const struct mr_expectation *expected,
                             const struct mr_sample_row *row);
/* The first of the job's own columns that the row does not name just once, or NULL. */
const char *mr_row_lacks_default_name(const struct mr_expectation *expected,
                                      const struct mr_sample_row *row);
