/* What table jobs make of cells and print of results, as calls for the evaluator. SQL has none of
 * these functions, since its cells get their types from the scan. A table job reads a cell only in
 * the rows that `where` has kept so far, and as whatever each of its values needs.
 *
 * Each call holds the layout whose rules it follows, so it cannot be packed. */
#pragma once

#include "common/format/text/comparison.h"
#include "common/table/scope.h"

/* NULL where the cell has no value. It is exact, unless the request takes doubles and needs them.
 */
const struct mr_expression *mr_cell_number(struct mr_row_scope *scope, struct mr_cell *cell);
/* The number that mr_date_truncate gives. */
const struct mr_expression *mr_cell_date(struct mr_row_scope *scope, struct mr_cell *cell,
                                         enum mr_date_unit unit);
/* See MR_AS_KEY and MR_AS_SORT_KEY. */
const struct mr_expression *mr_cell_join_key(struct mr_row_scope *scope, struct mr_cell *cell);
const struct mr_expression *mr_cell_sort_key(struct mr_row_scope *scope, struct mr_cell *cell);

/* Whether the condition holds of `text`, which is that of `cell` or, if that is NULL, of a result.
 * `quoted` is its second side, unless that is a pattern. */
const struct mr_expression *mr_text_test(struct mr_row_scope *scope,
                                         const struct mr_expression *text,
                                         const struct mr_cell *cell,
                                         const struct mr_condition *condition,
                                         struct mr_quoted quoted);

/* The divisor, which fails where it is zero and the dividend has a value. */
const struct mr_expression *mr_checked_divisor(struct mr_expression_builder *builder,
                                               const struct mr_expression *dividend,
                                               const struct mr_expression *divisor,
                                               const char *subject);
/* See mr_quotient_settle. */
const struct mr_expression *mr_settled_quotient(struct mr_expression_builder *builder,
                                                const struct mr_expression *number);

struct mr_result_style {
    enum mr_date_unit date_unit;
    bool is_quotient;
    uint64_t places;
    bool adds_quotients; /* it is their sum or mean */
    bool keeps_null;     /* which otherwise prints as empty text */
};

const struct mr_expression *mr_result_text(struct mr_expression_builder *builder,
                                           const struct mr_expression *number,
                                           struct mr_result_style style);
/* The type as which that text reads back. */
const char *mr_result_recorded_type(struct mr_arena *arena, const struct mr_expression *number,
                                    struct mr_result_style style);
/* The texts as a row of a table job's output. A line end follows it. */
const struct mr_expression *mr_printed_row(struct mr_expression_builder *builder,
                                           mr_expressions texts);

/* A call of a function that is in no table. */
const struct mr_expression *mr_own_call(struct mr_expression_builder *builder,
                                        const struct mr_function *function, struct mr_type type,
                                        mr_expressions arguments);
