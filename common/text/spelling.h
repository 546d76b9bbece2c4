/* What a misspelt name was meant to be. */
#pragma once

#include "common/base/error.h"
#include "common/base/memory.h"

/* The first of the names that are fewest edits from `name`, whatever their letter case. NULL if
 * even that one is too far to be a slip. */
const char *mr_nearest_name(mr_texts names, const char *name);
/* Adds `; did you mean "price"?` to the message, if a name is near. */
bool mr_suggest_name(struct mr_error *error, mr_texts names, const char *name);
