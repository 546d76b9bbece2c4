/* Puts the values of a nested field together from its leaves, as JSON. */
#pragma once

#include "common/format/parquet/leaf_reader.h"

struct mr_assembly;

/* Its values are of `type`. `readers` has one for each of the field's leaves, and `path` is for
 * messages. It lives as long as `arena`. */
struct mr_assembly *mr_assembly_new(struct mr_arena *arena, const struct mr_parquet_field *field,
                                    struct mr_type type, struct mr_leaf_reader **readers,
                                    const char *path);
/* Appends the next row's value, which may be `null`. */
int mr_assembly_next(struct mr_assembly *assembly, struct mr_buffer *json, struct mr_error *error);
/* After a row group's last row: fails if a leaf has values left. */
int mr_assembly_finish(struct mr_assembly *assembly, struct mr_error *error);
