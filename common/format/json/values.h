/* What JSON values mean in a table.
 *
 * A number is exact. A string is text, or a date or a time if all of its column's are. Values of
 * different kinds make text, in which all but strings are their JSON. */
#pragma once

#include "common/column/text_pool.h"
#include "common/format/finding.h"
#include "common/format/json/syntax.h"

/* Of a sound value, or of an empty slice for a field that is not there. It minds --null. */
MR_INLINE bool mr_json_is_no_value(const struct mr_layout *layout, struct mr_slice json)
{
    if (json.size == 0 || (json.data[0] | ' ') == 'n')
        return true;
    MR_EACH(word, layout->nulls) {
        size_t quotes = json.data[0] == '"';
        if (mr_slice_equal((struct mr_slice){json.data + quotes, json.size - 2 * quotes},
                           mr_slice_of(*word)))
            return true;
    }
    return false;
}

/* --decimal is about numbers within strings, so one of JSON's own is respelt to match. */
MR_INLINE struct mr_slice mr_json_bare_cell(const struct mr_layout *layout, struct mr_slice json,
                                            struct mr_text_pool *pool)
{
    if (MR_LIKELY(layout->marks[0] != ',') || !mr_slice_holds(json, '.'))
        return json;
    struct mr_slice copy = mr_text_pool_copy(pool, json);
    *(char *)memchr(copy.data, '.', copy.size) = ',';
    return copy;
}

/* Counts a sound value, with all its parts. The pool is for scratch. */
void mr_json_survey_value(struct mr_findings *findings, struct mr_finding *finding,
                          const struct mr_layout *layout, struct mr_slice json,
                          struct mr_text_pool *pool);
