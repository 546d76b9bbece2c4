/* The proleptic Gregorian calendar. Days count from 1970-01-01, and the year 0 is 1 BC. */
#pragma once

#include "common/base/slice.h"

#define MR_MICROSECONDS_A_SECOND INT64_C(1000000)
#define MR_MICROSECONDS_A_MINUTE INT64_C(60000000)
#define MR_MICROSECONDS_AN_HOUR INT64_C(3600000000)
#define MR_MICROSECONDS_A_DAY INT64_C(86400000000)

/* Each date within so many days of 1970, some 270,000 years, is also a timestamp. */
#define MR_DAYS_MAX 100000000

struct mr_civil_date {
    int year, month, day;
};

/* For a divisor above 0. */
MR_INLINE int64_t mr_floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

MR_INLINE int64_t mr_floor_remainder(int64_t a, int64_t b)
{
    return a % b + (a % b < 0 ? b : 0);
}

/* Both of these count in eras of 400 years, whose years start in March and so end on the leap day.
 * The era of the year 0 starts 719,468 days before 1970. */
MR_INLINE int64_t mr_days_of(struct mr_civil_date date)
{
    int64_t year = (int64_t)date.year - (date.month <= 2);
    int64_t era = mr_floor_divide(year, 400), of_era = year - era * 400;
    int of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    return era * 146097 + of_era * 365 + of_era / 4 - of_era / 100 + of_year - 719468;
}

MR_INLINE struct mr_civil_date mr_civil_date_of(int64_t days)
{
    int64_t era = mr_floor_divide(days + 719468, 146097);
    unsigned of_era = (unsigned)(days + 719468 - era * 146097);
    unsigned year = (of_era - of_era / 1460 + of_era / 36524 - of_era / 146096) / 365;
    unsigned of_year = of_era - (365 * year + year / 4 - year / 100);
    unsigned month = (5 * of_year + 2) / 153;
    return (struct mr_civil_date){(int)(era * 400 + year + (month >= 10)),
                                  (int)(month + 2) % 12 + 1,
                                  (int)(of_year - (153 * month + 2) / 5 + 1)};
}

static inline int mr_days_in_month(int year, int month)
{
    if (month == 2)
        return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    return 30 + (month + month / 8) % 2;
}

/* Monday is 0. */
static inline int mr_weekday_of(int64_t days)
{
    return (int)mr_floor_remainder(days + 3, 7);
}
