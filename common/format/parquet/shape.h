/* How a file's nested field gives the table's type. Another file's struct may have further members,
 * or have them in another order, letter case or type. Equal values must still be equal as JSON. */
#pragma once

#include "common/format/parquet/schema.h"

struct mr_parquet_shape {
    const struct mr_parquet_field *field; /* NULL for a member that the file lacks */
    const char *name;
    struct mr_type type; /* of a nested field: its own kind, or else text */
    MR_LIST(struct mr_parquet_shape) members;
};

/* Where `type` could not hold all of the field, the field keeps its own. */
struct mr_parquet_shape mr_parquet_shape_of(struct mr_arena *arena,
                                            const struct mr_parquet_field *field,
                                            struct mr_type type);
