/* What a chunk's least and greatest values tell of a filter. */
#pragma once

#include "common/expression/expression.h"
#include "common/format/parquet/footer.h"

struct mr_bounds {
    mr_column_id column;
    bool may_be_null, may_have_values;
    struct mr_scalar least, greatest; /* NULL where unknown */
};

typedef MR_LIST(struct mr_bounds) mr_bounds_list;

/* Of a leaf that is not repeated. Texts point into the footer. */
struct mr_bounds mr_bounds_of(const struct mr_parquet_file *file,
                              const struct mr_parquet_field *field,
                              const struct mr_parquet_chunk *chunk, mr_column_id column);
/* False only if no row within the bounds can pass. */
bool mr_may_pass(const struct mr_expression *filter, mr_bounds_list bounds);
