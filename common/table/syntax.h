/* The front end for what table jobs are given: values, comparisons and calls. docs/jobs.md has the
 * syntax. It is not SQL's, since a name may hold spaces and dashes without quotes, and so cannot be
 * told from arithmetic without the columns. Functions return -1 with the scope's error filled. */
#pragma once

#include "common/table/scope.h"

#define MR_VALUE_SIZE_MAX 1024
#define MR_VALUE_DEPTH_MAX 32

/* A value: a cell, or else a number that is computed. */
struct mr_term {
    const char *name;
    struct mr_cell *cell;
    const struct mr_expression *number;
    enum mr_date_unit date_unit; /* if it is day(), month() or year() and no more */
    bool is_quotient;
};

/* As an operand of a comparison, a lone number is a number and not a column. */
int mr_term_parse(struct mr_row_scope *scope, const char *text, bool is_operand,
                  struct mr_term *term);

/* `function(argument) as name`. What is left out is empty, and the name is then the whole text. */
struct mr_written_call {
    struct mr_slice function, argument;
    const char *name;
};

struct mr_written_call mr_split_call(struct mr_arena *arena, const char *text);

/* Checks all that can be checked without the columns. */
int mr_condition_parse(struct mr_arena *arena, const char *text, struct mr_condition *condition,
                       struct mr_error *error);
/* The test is NULL where a value is missing. It borrows the condition. */
int mr_condition_bind(struct mr_row_scope *scope, const struct mr_condition *condition,
                      const struct mr_expression **test);
