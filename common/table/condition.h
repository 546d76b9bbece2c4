/* One comparison of `where`. It is parsed once, then bound to each file's columns. */
#pragma once

#include "common/format/text/comparison.h"
#include "common/table/formula.h"
#include "common/text/pattern.h"

struct mr_condition_side {
    const char *text;
    bool is_quoted;
    struct mr_formula formula; /* once bound, unless it is quoted */
};

struct mr_condition {
    const char *text;
    struct mr_condition_side sides[2];
    bool holds_if[3]; /* the left is less, equal or greater; for a pattern, equal is a match */
    struct mr_pattern *pattern;
    struct mr_quoted quoted; /* once bound, if the right side is */
};

int mr_condition_parse(struct mr_arena *arena, const char *text, struct mr_condition *condition,
                       struct mr_error *error);
/* Leaves a quoted side on the right. */
int mr_condition_bind(struct mr_formula_scope *scope, struct mr_condition *condition,
                      struct mr_error *error);
/* `scratch` holds a computed value while it is compared as text. */
enum mr_outcome mr_condition_test(const struct mr_condition *condition, const struct mr_row *row,
                                  struct mr_buffer *scratch, bool *holds, struct mr_error *error);
