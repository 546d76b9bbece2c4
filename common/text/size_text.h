/* A number of bytes, for people. */
#pragma once

#include "common/base/memory.h"

/* As "512 B" or "1.5 MiB". */
const char *mr_size_text(struct mr_arena *arena, uint64_t bytes);
