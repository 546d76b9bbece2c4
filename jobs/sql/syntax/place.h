/* Messages that point at a place in a query:
 *
 *     line 2: there is no column "prise"; did you mean "price"?
 *       SELECT sum(prise)
 *                  ^^^^^
 */
#pragma once

#include "common/expression/expression.h"

/* Adds the line's number, its text and a mark to the message. An empty span adds nothing. */
void mr_sql_mark(struct mr_slice query, struct mr_span span, struct mr_error *error);

/* A usage error at `span`, as an expression worth -1. */
#define mr_sql_fail(query, span, error, ...)                                                       \
    (mr_error_set(error, MR_ERROR_USAGE, __VA_ARGS__), mr_sql_mark(query, span, error), -1)

static inline struct mr_span mr_span_across(struct mr_span first, struct mr_span last)
{
    return (struct mr_span){first.begin, last.end};
}

static inline struct mr_slice mr_span_text(struct mr_slice query, struct mr_span span)
{
    return (struct mr_slice){query.data + span.begin, span.end - span.begin};
}
