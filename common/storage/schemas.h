/* How this folder's structs are packed. */
#pragma once

#include "common/base/schema.h"
#include "common/storage/layout.h"
#include "common/storage/source.h"

typedef MR_LIST(struct mr_layout) mr_layouts;

extern const struct mr_schema mr_stored_file_schema, mr_destination_schema, mr_part_schema,
    mr_range_schema, mr_layout_schema;
