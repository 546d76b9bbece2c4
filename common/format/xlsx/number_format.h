/* A workbook holds dates, times and codes as numbers. Only a cell's format tells them apart. */
#pragma once

#include "common/base/buffer.h"

/* Days from a workbook's day 0 to 1970. That of 1900 takes that year for a leap year. */
#define MR_XLSX_DAYS_FROM_1900 25569
#define MR_XLSX_DAYS_FROM_1904 24107
#define MR_XLSX_DIGITS 15

struct mr_number_format {
    bool shows_date, shows_time;
    bool is_duration;      /* as [h]:mm shows more than 24 hours */
    uint8_t padded_digits; /* as 00000 shows a postal code */
};

struct mr_number_format mr_number_format_built_in(uint64_t id);
struct mr_number_format mr_number_format_of_code(const char *code);
/* Appends a stored number as a cell of text, to the digits that a spreadsheet shows. False if it is
 * no number. */
bool mr_number_format_print(struct mr_buffer *into, struct mr_number_format format,
                            bool counts_from_1904, const char *stored);
