/* Turns a leaf's PLAIN values into a vector. */
#pragma once

#include "common/column/text_pool.h"
#include "common/column/vector.h"
#include "common/format/parquet/schema.h"
#include "common/value/zone.h"

/* What pandas stores for a missing time where a column may not hold NULLs. A timestamp is taken
 * as it is, and a time of day as empty text. */
#define MR_NOT_A_TIME INT64_MIN

static inline bool mr_may_hold_not_a_time(const struct mr_parquet_leaf *leaf)
{
    return (leaf->meaning == MEANS_TIMESTAMP || leaf->meaning == MEANS_TIME) &&
           leaf->physical == PHYSICAL_INT64 && leaf->definition == 0;
}

/* Set the first two, and zero the rest. */
struct mr_parquet_values {
    const struct mr_parquet_leaf *leaf;
    struct mr_zone *zone; /* in which instants are shown, or NULL for UTC */

    struct mr_vector vector; /* the last that were taken. Texts may point into the page */
    struct mr_buffer memory, spare;
    struct mr_text_pool pool;
};

/* Takes `count` values from padded bytes, where a boolean has a byte. The vector gets room for
 * `capacity` values, which is no fewer. */
int mr_parquet_values_take(struct mr_parquet_values *values, struct mr_slice *plain, size_t count,
                           size_t capacity, struct mr_error *error);
size_t mr_parquet_values_size(const struct mr_parquet_values *values);
void mr_parquet_values_free(struct mr_parquet_values *values);
