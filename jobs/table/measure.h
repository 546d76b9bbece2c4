/* One result of `compute`, such as sum(price), and its running state. A state is `size` bytes at
 * any alignment, starts as zeros, and merges exactly in any order. */
#pragma once

#include "jobs/job.h"

enum mr_measure_kind {
    MR_COUNT_ROWS,
    MR_COUNT_VALUES,
    MR_COUNT_DISTINCT,
    MR_SUM,
    MR_MEAN,
    MR_MINIMUM,
    MR_MAXIMUM
};

struct mr_measure {
    enum mr_measure_kind kind;
    const char *name;
    size_t place; /* of its value in a row */
    size_t size;
    const struct mr_formula *formula; /* set by mr_measure_describe, as is the input's */
    const struct mr_layout *layout;
};

/* Also asks for the value that it reads. */
int mr_measure_parse(struct mr_measure *measure, const char *text, struct mr_setup *setup);
int mr_measure_describe(struct mr_measure *measure, struct mr_setup *setup);
/* Writes the state of one row. For MR_COUNT_DISTINCT that is nothing counted. */
void mr_measure_start(const struct mr_measure *measure, const struct mr_value *row, char *state);
/* What MR_COUNT_DISTINCT tells values apart by. */
struct mr_slice mr_measure_distinct_text(const struct mr_measure *measure,
                                         const struct mr_value *row);
void mr_measure_merge(const struct mr_measure *measure, char *state, const char *other);
/* Adds one to the state of any of the counts. */
void mr_measure_count_one(char *state);
int mr_measure_print(const struct mr_measure *measure, const char *state, uint64_t places,
                     struct mr_buffer *into, struct mr_error *error);
