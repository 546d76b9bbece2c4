/* A typed expression over the columns of a row. Trees are immutable, and may share nodes. */
#pragma once

#include "common/base/error.h"
#include "common/column/pack.h"

/* Names a column throughout one plan, so that moving an expression never renumbers it. */
typedef uint32_t mr_column_id;

struct mr_typed_column {
    mr_column_id id;
    struct mr_type type;
};

typedef MR_LIST(struct mr_typed_column) mr_typed_columns;

enum mr_expression_kind {
    MR_CONSTANT,
    MR_COLUMN,
    MR_CALL, /* of a function or an operator, both rows of the table in function.h */
    MR_CAST, /* the value, and perhaps the name of the zone to which a text's offset is brought */
    MR_TRY_CAST,
    /* These evaluate an argument only for the rows that the earlier ones left undecided. */
    MR_AND,
    MR_OR,
    MR_CASE, /* when, then, ..., else */
    MR_COALESCE,
    MR_IN, /* the value, then constants */
};

/* What a cast to INT or DECIMAL(p,s) adds to the type of exact numbers. Zeroed, it adds nothing. */
struct mr_number_bounds {
    uint8_t digits, places; /* if `digits` is set, values are rounded to `places` */
    uint8_t bits;           /* of an integer type, or 0 */
    bool is_unsigned;
};

struct mr_expression;
typedef MR_LIST(const struct mr_expression *) mr_expressions;

struct mr_expression {
    enum mr_expression_kind kind;
    struct mr_type type;
    struct mr_span span;
    mr_expressions arguments;
    /* The constructors in build.h derive these from the rest. */
    uint64_t hash;  /* the same for equal trees */
    uint32_t depth; /* 1 for a leaf */
    bool can_fail;  /* on some row */
    bool is_risky;  /* it can fail other than by overflow, so it must not be moved to more rows */
    bool has_columns;
    union {
        struct mr_scalar constant;
        mr_column_id column;
        const struct mr_function *function;
        struct mr_number_bounds bounds; /* of a cast */
    };
};

/* Spans are ignored. The walks below visit a shared node once. */
bool mr_expression_equal(const struct mr_expression *a, const struct mr_expression *b);
/* Whether it calls the function or operator of this name. */
bool mr_expression_calls(const struct mr_expression *expression, const char *name);
/* Whether it is the constant `truth`. NULL is neither. */
bool mr_expression_is(const struct mr_expression *expression, bool truth);

/* Parents come first. A node's arguments are visited if `visit` returns true for it. */
void mr_expression_walk(const struct mr_expression *expression,
                        bool (*visit)(void *context, const struct mr_expression *node),
                        void *context);
/* Appends the columns that it reads, but for those that `columns` has. */
void mr_expression_columns(struct mr_arena *arena, const struct mr_expression *expression,
                           mr_typed_columns *columns);
/* Appends the terms of an AND or an OR, as `kind` says; or else the expression itself. */
void mr_expression_terms(struct mr_arena *arena, const struct mr_expression *expression,
                         enum mr_expression_kind kind, mr_expressions *terms);

/* Parents come first. `replace` returns what takes a node's place, of the same type, or NULL to
 * keep the node and look at its arguments. What becomes constant is folded. */
const struct mr_expression *mr_expression_rewrite(
    struct mr_arena *arena, const struct mr_expression *expression,
    const struct mr_expression *(*replace)(void *context, const struct mr_expression *node),
    void *context);
/* With each of `columns` replaced by the expression at the same place in `values`. */
const struct mr_expression *mr_expression_substitute(struct mr_arena *arena,
                                                     const struct mr_expression *expression,
                                                     mr_typed_columns columns,
                                                     mr_expressions values);
/* True only if it is NULL or false whenever all of `columns` are NULL. */
bool mr_expression_rejects_nulls(const struct mr_expression *expression, mr_typed_columns columns);

/* As SQL, for EXPLAIN; a very long one is cut short. Without `name_of`, columns are #1, #2. */
void mr_expression_print(struct mr_buffer *into, const struct mr_expression *expression,
                         const char *(*name_of)(void *context, mr_column_id column), void *context);

void mr_pack_expression(struct mr_buffer *into, const struct mr_expression *expression);
/* Never NULL: bad bytes mark the unpacker and give the constant NULL. */
const struct mr_expression *mr_unpack_expression(struct mr_unpacker *from);
