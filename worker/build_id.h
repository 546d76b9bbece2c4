#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

/* The linker's digest of this program, in hex. It is read from memory, so it costs no time, and
 * stays right when the file is replaced. Executors run the same program, through /proc/self/exe. */
int mr_build_id(struct mr_arena *arena, const char **id, struct mr_error *error);
