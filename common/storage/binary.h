/* Files that are not text, known by their first bytes or, where those say nothing, their names. */
#pragma once

#include "common/base/error.h"

/* Fails, and says what the file is, if it is of a known compressed or binary format. */
int mr_refuse_binary(const char *path, struct mr_slice first_bytes, struct mr_error *error);
