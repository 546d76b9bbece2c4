/* Parquet files as a table. A range takes the row groups that start in it. */
#pragma once

#include "common/format/file_format.h"

extern const struct mr_file_format mr_parquet_format;
