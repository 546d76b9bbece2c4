/* Types as a manifest records them, so that a query's result reads back as it was written.
 *
 * A plain type is its name, such as `number`. A nested one is JSON over such names: a list is
 * ["text"], a map ["text","number"], and a struct {"city":"text"}. */
#pragma once

#include "common/column/type.h"

/* Of times that are written with their offsets, which those of a result are not. */
#define MR_RECORDED_INSTANT "timestamptz"

const char *mr_record_type(struct mr_arena *arena, struct mr_type type);
/* What is not understood is text, as which any cell can be read. */
struct mr_type mr_recorded_type(struct mr_arena *arena, const char *record);
