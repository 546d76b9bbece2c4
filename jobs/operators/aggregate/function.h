/* The table of aggregate functions. Every result is independent of the order of the rows. */
#pragma once

#include "common/expression/build.h"
#include "jobs/operators/relation.h"

struct mr_aggregate_function {
    const char *name;
    const char *aliases; /* with spaces between, or NULL */
    const char *usage, *help;
    const struct mr_aggregate_method *method;
    int variant; /* which of its method's functions it is */
};

/* A plan names a function by its index here. */
extern const struct mr_aggregate_function mr_aggregate_functions[];
extern const size_t mr_aggregate_function_count;

/* By its name or an alias, in any letter case. NULL if there is none. */
const struct mr_aggregate_function *mr_aggregate_function_named(const char *name);

/* A call whose arguments were checked. */
struct mr_aggregate_signature {
    mr_expressions arguments; /* cast as needed; their columns become the call's `arguments` */
    mr_expressions constants;
    struct mr_type result;
    bool uses_order; /* otherwise the call's ORDER BY changes nothing, and can be dropped */
};

/* `arguments` are as written; count(*) has none. An error does not say where the call stands. */
int mr_aggregate_resolve(struct mr_expression_builder *builder,
                         const struct mr_aggregate_function *function, mr_expressions arguments,
                         struct mr_aggregate_signature *signature);

/* Whether it gives 0 for no rows. All others give NULL. */
bool mr_aggregate_is_count(const struct mr_aggregate_function *function);
