/* Workbooks as a table. The reader of text reads each one's sheet: see sheet.h. */
#pragma once

#include "common/format/file_format.h"

extern const struct mr_file_format mr_xlsx_format;
