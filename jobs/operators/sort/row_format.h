/* How a row that is being sorted lies in a record: each column once, as a field of a memcmp key.
 * A sort key is read back from the record's key, so it is not stored a second time.
 *
 *     | group | lead | ...peers | ...key | value |
 *
 * The lead is the first sort key after the group. It is enough to turn most rows away from a top-N.
 */
#pragma once

#include "common/column/row_key.h"
#include "jobs/operators/sort/row_sorter.h"

struct mr_row_format {
    /* The same fields twice: with their places in the input, and each with its own number. */
    mr_key_fields encoded, decoded;
    size_t group_end, lead_end, peers_end, key_end; /* counts of fields */
    size_t *output_fields;                          /* for each column of the output */
};

struct mr_row_format mr_row_format_of(struct mr_arena *arena, const struct mr_row_order *order);

static inline mr_key_fields mr_fields_between(mr_key_fields fields, size_t begin, size_t end)
{
    return (mr_key_fields){end > begin ? fields.items + begin : NULL, end - begin};
}
