/* Evaluates expressions over chunks, a vector at a time. A subexpression that occurs twice is
 * computed once. Only selected rows are evaluated, and whether a row fails depends on that row
 * alone. An error is of the kind MR_ERROR_INPUT, and has the span of the expression that failed. */
#pragma once

#include "common/expression/expression.h"

/* It lives as long as its arena. */
struct mr_evaluator;

/* `input` describes the vectors of the chunks to come, and must hold each column that is read. */
struct mr_evaluator *mr_evaluator_new(struct mr_arena *arena, mr_typed_columns input,
                                      mr_expressions expressions);

/* Gives a vector for each expression, under the input's selection. The result may point into the
 * input, and is good until the next call. */
int mr_evaluate(struct mr_evaluator *evaluator, const struct mr_chunk *input,
                struct mr_chunk *result, struct mr_error *error);
/* Gives the rows for which all the expressions are true. Each sees only the rows that those before
 * it kept. The selection is good until the next call. */
int mr_evaluate_filter(struct mr_evaluator *evaluator, const struct mr_chunk *input,
                       struct mr_selection *kept, struct mr_error *error);

/* Of an expression that reads no column. */
int mr_evaluate_constant(struct mr_arena *arena, const struct mr_expression *expression,
                         struct mr_scalar *value, struct mr_error *error);
