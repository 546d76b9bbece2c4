/* Patterns that --pattern knows by name. */
#pragma once

#include "common/base/memory.h"

/* The pattern of this name, or else `text` itself. */
const char *mr_known_pattern(const char *text);
/* The recorded types of its columns; none for a pattern of the user's own. */
mr_texts mr_known_pattern_types(const char *pattern);
