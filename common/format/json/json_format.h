/* JSON Lines, and files that hold an array of objects or objects one after another. */
#pragma once

#include "common/format/file_format.h"

extern const struct mr_file_format mr_json_format;
