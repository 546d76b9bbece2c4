/* A date with its time of day and its offset from UTC, or a period such as a month, as written. */
#pragma once

#include "common/value/date.h"

/* The last part that was written. */
enum mr_precision {
    MR_TO_YEAR,
    MR_TO_MONTH,
    MR_TO_DAY,
    MR_TO_HOUR,
    MR_TO_MINUTE,
    MR_TO_SECOND,
    MR_TO_FRACTION
};

struct mr_moment {
    uint32_t date;        /* yyyymmdd; of a period, its first day */
    int64_t microseconds; /* since midnight */
    enum mr_precision precision;
    bool has_offset;
    bool has_unknown_zone; /* a name such as CST follows, which means several zones */
    int32_t offset;        /* in seconds east of UTC */
};

/* The whole text must be a date that exists, perhaps with a time: 2023-05-12T08:30:00.5+08:00,
 * 5/12/23 8:30 PM, 12/May/2023:08:30:01 +0000, 2023年5月12日 下午3点. Eight digits are a date. */
enum mr_date_status mr_moment_parse(struct mr_slice text, enum mr_date_order order,
                                    struct mr_moment *moment);
/* The same, or a year or a month: 2023, 2023-06, 2023年6月, Jun 2023. */
enum mr_date_status mr_period_parse(struct mr_slice text, enum mr_date_order order,
                                    struct mr_moment *moment);
/* A time of day alone, such as 9:30 PM. Its date is 0. */
bool mr_time_parse(struct mr_slice text, struct mr_moment *moment);
/* Days since 1970 of its date, and microseconds since 1970 on its own clock, whatever the offset.
 */
int32_t mr_moment_days(const struct mr_moment *moment);
int64_t mr_moment_clock(const struct mr_moment *moment);
/* The same instant on a clock that is `offset` seconds east of UTC. It must have an offset. */
struct mr_moment mr_moment_shift(struct mr_moment moment, int32_t offset);
/* By their clocks, at the coarser precision: 2023-06 equals every day of that month. */
int mr_moment_compare(const struct mr_moment *a, const struct mr_moment *b);
