/* Values from text, as a cast reads them: what print.h writes, and DuckDB's other spellings. The
 * looser rules for cells of files are in common/format. */
#pragma once

#include "common/column/vector.h"

/* False if the text spells no value of the type, which is not nested. Blanks round it are ignored.
 * A time with an offset is brought to UTC. A number is rounded to 38 digits. */
bool mr_parse_scalar(struct mr_type type, struct mr_slice text, struct mr_scalar *value);
/* The same of a timestamp, and whether the text had an offset. */
bool mr_parse_timestamp(struct mr_slice text, int64_t *timestamp, bool *has_offset);

enum mr_time_unit {
    MR_MICROSECONDS,
    MR_MILLISECONDS,
    MR_SECONDS,
    MR_MINUTES,
    MR_HOURS,
    MR_DAYS,
    MR_WEEKS,
    MR_MONTHS,
    MR_QUARTERS,
    MR_YEARS,
    MR_DECADES,
    MR_CENTURIES,
    MR_MILLENNIA,
    MR_TIME_UNITS,
};

/* Whether `word` is one of `names`, which have commas between them, in any letter case. */
bool mr_is_among(struct mr_slice word, const char *names);
/* By any of its names, such as "hour", "hours" or "h". MR_TIME_UNITS if there is none. */
enum mr_time_unit mr_time_unit_named(struct mr_slice name);
const char *mr_time_unit_name(struct mr_arena *arena, enum mr_time_unit unit);
/* One of the unit. It has one part that is not zero. */
struct mr_interval mr_time_unit_size(enum mr_time_unit unit);
/* Adds `count` times `size`, with fractions of months and days spilling into the smaller parts. */
bool mr_interval_add_times(struct mr_interval *sum, struct mr_interval size,
                           struct mr_decimal count);
