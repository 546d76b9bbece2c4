/* Dates as people write them. A date is held as the number yyyymmdd, which sorts as dates do. */
#pragma once

#include "common/base/buffer.h"

enum mr_date_order { MR_DATE_ORDER_UNSET, MR_DAY_FIRST, MR_MONTH_FIRST };
enum mr_date_unit { MR_NOT_A_DATE, MR_DAY, MR_MONTH, MR_YEAR };
enum mr_date_status { MR_DATE_OK, MR_DATE_MALFORMED, MR_DATE_NEEDS_ORDER };

/* The whole text must be a date that exists, perhaps followed by a time, which is ignored. */
enum mr_date_status mr_date_parse(struct mr_slice text, enum mr_date_order order, uint32_t *date);
/* Takes only the date, from the front of the text. A year of two digits comes last, and needs an
 * order unless the month is named. */
enum mr_date_status mr_date_take(struct mr_slice *text, enum mr_date_order order, uint32_t *date);
/* The whole text must be a month: 2023-06, 202306, 6/2023, 2023年6月, Jun 2023. Gives its first
 * day. */
bool mr_month_parse(struct mr_slice text, uint32_t *date);
/* To yyyymmdd, yyyymm or yyyy. */
uint32_t mr_date_truncate(uint32_t date, enum mr_date_unit unit);
/* Appends a truncated date as 2023-05-12, 2023-05 or 2023. */
void mr_date_print(struct mr_buffer *into, uint32_t truncated, enum mr_date_unit unit);
