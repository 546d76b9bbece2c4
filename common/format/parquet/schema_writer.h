#pragma once

#include "common/format/parquet/leaf_writer.h"
#include "common/format/parquet/thrift.h"

/* Writes the footer's list of elements, each with both kinds of annotation. */
void mr_parquet_schema_write(struct mr_thrift_writer *footer, const struct mr_shredded_field *root,
                             const struct mr_leaf_writer *leaves);
