/* Finds the header among a file's first rows, and so the names and number of its columns. */
#pragma once

#include "common/format/text/names.h"

enum mr_header_evidence {
    MR_HEADER_UNTOLD, /* nothing to tell by; the first row was taken for data */
    MR_HEADER_ABSENT,
    MR_HEADER_PRESENT,
    MR_HEADER_NAMED, /* present, and it holds the names that are looked for */
};

/* One way to read a file. */
struct mr_reading {
    struct mr_layout layout;
    struct mr_sample sample;
    enum mr_header_evidence evidence;
    const struct mr_sample_row *header; /* or NULL */
    size_t first_data_row;
};

/* Needs the reading's sample, and fills in the rest but for the decimal marks. */
void mr_header_find(struct mr_arena *arena, const struct mr_expectation *expected,
                    struct mr_reading *reading);
/* Refuses a header that would make the job lose rows or mistake columns. */
int mr_header_check(const struct mr_expectation *expected, const struct mr_reading *reading,
                    const char *path, struct mr_error *error);
