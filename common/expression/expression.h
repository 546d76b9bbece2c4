/* A typed expression over the columns of a row. Trees are immutable, and may share nodes. */
#pragma once

#include "common/base/error.h"
#include "common/column/vector.h"

/* Names a column throughout one plan, so that moving an expression never renumbers it. */
typedef uint32_t mr_column_id;

struct mr_typed_column {
    mr_column_id id;
    struct mr_type type;
};

typedef MR_LIST(struct mr_typed_column) mr_typed_columns;

/* The bytes of a query that something came from. Empty if it came from none. */
struct mr_span {
    uint32_t begin, end;
};

enum mr_expression_kind {
    MR_CONSTANT,
    MR_COLUMN,
    MR_CALL, /* of a function or an operator, both rows of the table in function.h */
    MR_CAST,
    MR_TRY_CAST,
    /* These evaluate an argument only for the rows that the earlier ones left undecided. */
    MR_AND,
    MR_OR,
    MR_CASE, /* when, then, ..., else */
    MR_COALESCE,
    MR_IN, /* the value, then the list */
};

struct mr_expression;
typedef MR_LIST(const struct mr_expression *) mr_expressions;

struct mr_expression {
    enum mr_expression_kind kind;
    struct mr_type type;
    struct mr_span span;
    mr_expressions arguments;
    union {
        struct mr_scalar constant;
        mr_column_id column;
        const struct mr_function *function;
    };
};
