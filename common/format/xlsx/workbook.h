/* What a workbook's sheets have in common: their names, the strings and the numbers' formats. */
#pragma once

#include "common/format/xlsx/number_format.h"
#include "common/format/xlsx/part.h"

#define MR_XLSX_STRINGS_SIZE_MAX (1024 * MR_MIB)

struct mr_workbook {
    const char *sheet_part;
    bool counts_from_1904;
    struct mr_buffer *strings, *string_ends; /* the ends are uint32_t */
    MR_LIST(struct mr_number_format) styles;
};

/* Finds the sheet of this name in any letter case, or with "", the only one that shows any data. */
int mr_workbook_open(struct mr_arena *arena, const struct mr_stored_file *file, const char *sheet,
                     struct mr_workbook *workbook, struct mr_error *error);
/* False if there is none. The text is padded. */
bool mr_workbook_string(const struct mr_workbook *workbook, uint64_t index, struct mr_slice *text);
