/* Named totals of a task or a job. Where Hadoop has the same counter, it has the same name. */
#pragma once

#include "common/base/memory.h"

#define MR_COUNTERS_MAX 120

#define MR_BAD_RECORDS "BAD_RECORDS"
#define MR_MISSING_VALUES "MISSING_VALUES"
#define MR_UNLABELLED_ROWS "UNLABELLED_ROWS"
#define MR_POSSIBLE_TOTALS "POSSIBLE_TOTALS"
#define MR_TOTALS_DROPPED "TOTALS_DROPPED"
#define MR_LEFT_MATCHED "LEFT_MATCHED"
#define MR_LEFT_UNMATCHED "LEFT_UNMATCHED"
#define MR_RIGHT_UNMATCHED "RIGHT_UNMATCHED"
#define MR_LEFTOVERS_KILLED "LEFTOVERS_KILLED"
#define MR_COUNTERS_MALFORMED "COUNTERS_MALFORMED"
#define MR_COUNTERS_DROPPED "COUNTERS_DROPPED"

struct mr_counter {
    const char *name;
    uint64_t value; /* shown as signed, since a command may count down */
};

typedef MR_LIST(struct mr_counter) mr_counters;

/* Whether it is one of a command's, which are named GROUP,NAME. */
bool mr_counter_is_reported(const char *name);
/* Copies a name that is new. Past MR_COUNTERS_MAX names, counts in MR_COUNTERS_DROPPED. Those of
 * commands have that limit to themselves, so that they crowd out none of ours. */
void mr_counters_add(struct mr_arena *arena, mr_counters *counters, const char *name,
                     uint64_t amount);
uint64_t mr_counters_get(mr_counters counters, const char *name);
