/* The table of scalar functions and operators. It resolves calls, runs them, and makes the help. */
#pragma once

#include "common/expression/build.h"

struct mr_call;

enum mr_function_trait {
    MR_CAN_FAIL = 1,
    MR_SEES_NULLS = 2, /* otherwise a NULL argument gives NULL, and the kernel skips the row */
    MR_IS_COSTLY = 4,  /* worth running once for each entry of a dictionary */
};

/* Rows of one name are overloads. The first one that needs the fewest casts is taken. */
struct mr_function {
    const char *names; /* its own, then its other names, with commas between */
    /* A letter for each parameter, then ':' and one for the result: b boolean, n number, i whole
     * number, f double, d date, s timestamp, v interval, t text, l list, a anything, p anything as
     * printed, x the common type of all x. As the result, q is a quotient. Parameters after '|' are
     * optional, and one before '*' repeats. */
    const char *signature;
    int (*kernel)(struct mr_call *call);
    unsigned traits;
    int variant;              /* for a kernel that serves several rows */
    const char *usage, *help; /* "left(text, count)" and a sentence. NULL for a further overload */
    /* In place of a kernel: gives the expression that the call stands for. */
    const struct mr_expression *(*expand)(struct mr_expression_builder *builder,
                                          const struct mr_function *function,
                                          mr_expressions arguments, struct mr_span span);
};

struct mr_function_group {
    const char *title;
    const struct mr_function *functions;
    size_t count;
};

/* Ends with NULL. */
extern const struct mr_function_group *const mr_function_groups[];

bool mr_function_exists(const char *name);
/* Every name that a query can call, to suggest one for a misspelling. */
mr_texts mr_function_names(struct mr_arena *arena);
