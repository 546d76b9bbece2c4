/* Delimited text, and lines that a pattern cuts. */
#pragma once

#include "common/format/file_format.h"

extern const struct mr_file_format mr_text_format;
