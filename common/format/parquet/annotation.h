/* What an element of a schema means, by its logical type or by the older "converted" one. */
#pragma once

#include "common/format/parquet/schema.h"
#include "common/format/parquet/thrift.h"

/* Fills in all of the leaf but its levels. An annotation that is unknown, or does not suit the
 * physical type, leaves that type as it is. */
int mr_parquet_annotate(const struct mr_thrift_struct *element, struct mr_parquet_leaf *leaf,
                        struct mr_type *type, struct mr_error *error);
/* A list, a map or a struct. */
enum mr_type_kind mr_parquet_group_kind(const struct mr_thrift_struct *element);
