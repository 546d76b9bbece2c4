/* The table of scalar functions and operators. It resolves calls, runs them, and makes the help. */
#pragma once

#include "common/expression/build.h"

struct mr_call;

enum mr_function_trait {
    MR_CAN_FAIL = 1,
    MR_CAN_OVERFLOW = 2,
    MR_CHECKS_OPERANDS = 4, /* fails only for a later argument: a pattern, a divisor of zero */
    MR_SEES_NULLS = 8,      /* otherwise a NULL argument gives NULL, and the kernel skips the row */
    MR_IS_COSTLY = 16,      /* worth running once for each entry of a dictionary */
    MR_IS_SYNTAX = 32,      /* an operator, or a part of another function: not called by name */
};

/* Rows of one name are overloads, and stand together. The first one that needs the fewest casts is
 * taken. */
struct mr_function {
    const char *names; /* its own, then its other names, with commas between */
    /* A letter for each parameter, then ':' and one for the result: b boolean, n number, i whole
     * number, f double, d date, s timestamp, v interval, t text, c constant text, l list, r struct,
     * m map, a anything, p anything as printed, j JSON, x the common type of all x. Parameters
     * after '|' are optional, and one before '*' repeats.
     *
     * A result n is a quotient if an argument is, q always and i never; s has a zone if an argument
     * has, and z always; l is a list of text, and a has the type of the first argument. */
    const char *signature;
    int (*kernel)(struct mr_call *call);
    unsigned traits;
    int variant;              /* for a kernel that serves several rows */
    const char *usage, *help; /* "left(text, count)" and a sentence. NULL for a further overload */
    /* Optional. It gets the arguments once they are cast, and gives what the call stands for. */
    const struct mr_expression *(*expand)(struct mr_expression_builder *builder,
                                          const struct mr_function *function,
                                          mr_expressions arguments, struct mr_span span);
    const char *stands_for; /* in place of a kernel: another function of the same arguments */
};

/* The rows that share a title in the help. */
struct mr_function_group {
    const char *title;
    const struct mr_function *functions;
    size_t count;
};

/* Ends with NULL. */
extern const struct mr_function_group *const mr_function_groups[];

/* The first row of this name, in any letter case, or NULL. `count` is that of its overloads. */
const struct mr_function *mr_function_named(const char *name, size_t *count);
/* The first of its names. */
struct mr_slice mr_function_name(const struct mr_function *function);
bool mr_function_exists(const char *name);
/* Every name that a query can call, to suggest one for a misspelling. */
mr_texts mr_function_names(struct mr_arena *arena);
