/* The only way to make expressions. Constructors check types, add DuckDB's implicit casts, and fold
 * what is constant. A constant that fails to evaluate stays unfolded, so that it fails only if a
 * row reaches it. A text constant stands for a value of any type that it spells: `day >
 * '2023-06-01'`.
 *
 * Those that take a builder return NULL with its error filled, and also if an argument is NULL.
 * The others cannot fail. Lists of arguments are copied. */
#pragma once

#include "common/expression/expression.h"

#define MR_EXPRESSION_DEPTH_MAX 1000

struct mr_expression_builder {
    struct mr_arena *arena;
    struct mr_error *error;
    int64_t now;           /* what now() gives, in microseconds since 1970 */
    const char *time_zone; /* in which instants are shown; NULL for UTC */
    /* If the last error was of an argument's type, that argument. */
    const struct mr_expression *misfit;
    bool has_no_depth_limit; /* for rewrites of trees that have passed it */
};

/* A list for a call, good within the enclosing block. */
#define MR_ARGUMENTS(...)                                                                          \
    ((mr_expressions){(const struct mr_expression *[]){__VA_ARGS__},                               \
                      sizeof((const struct mr_expression *[]){__VA_ARGS__}) / sizeof(void *)})

const struct mr_expression *
mr_column_expression(struct mr_arena *arena, struct mr_typed_column column, struct mr_span span);
const struct mr_expression *mr_constant(struct mr_arena *arena, struct mr_type type,
                                        struct mr_scalar value, struct mr_span span);
const struct mr_expression *mr_null_constant(struct mr_arena *arena, struct mr_type type);
const struct mr_expression *mr_boolean_constant(struct mr_arena *arena, bool value);
const struct mr_expression *mr_integer_constant(struct mr_arena *arena, int64_t value);
const struct mr_expression *mr_text_constant(struct mr_arena *arena, struct mr_slice text);
/* The same expression, from another place in the query. */
const struct mr_expression *mr_expression_at(struct mr_arena *arena,
                                             const struct mr_expression *expression,
                                             struct mr_span span);
/* AND or OR of booleans. Of no terms it is true or false. Nested ones are flattened. */
const struct mr_expression *mr_junction(struct mr_arena *arena, enum mr_expression_kind kind,
                                        mr_expressions terms);
/* A call whose arguments are known to fit, for rewrites. */
const struct mr_expression *mr_known_call(struct mr_arena *arena, const char *name,
                                          mr_expressions arguments);

/* `12`, `1.5` or `1e3`: exact if it fits, else a double. */
const struct mr_expression *mr_build_number(struct mr_expression_builder *builder,
                                            struct mr_slice digits, struct mr_span span);

/* A function, by its name in any letter case, or an operator:
 *
 *   = <> < <= > >=   "is distinct from"   "is not distinct from"   "is null"   "is not null"
 *   not   + - * / // % ^ || & | << >>   (- and + also with one argument)
 *   like, ilike (text, pattern[, escape])   glob   regexp_full_match (for ~ and SIMILAR TO)
 *   between (value, low, high)   "is true"   "is false"   -> ->>
 *   "[]" (value, index or key)   "[:]" (value, from, to)   "." (struct, constant name)
 *   list_value (items)   struct_pack (name, value, ...)   date_part (part, value), for EXTRACT
 *   to_interval (number, unit), for INTERVAL 3 DAY   timezone (zone, value), for AT TIME ZONE
 *
 * coalesce, ifnull, nullif, if, now, current_date and the like are also reached by name. */
const struct mr_expression *mr_build_call(struct mr_expression_builder *builder, const char *name,
                                          mr_expressions arguments, struct mr_span span);
/* MR_AND, MR_OR, MR_CASE (with its ELSE, if only NULL), MR_COALESCE or MR_IN. */
const struct mr_expression *mr_build_form(struct mr_expression_builder *builder,
                                          enum mr_expression_kind kind, mr_expressions arguments,
                                          struct mr_span span);

struct mr_cast_target {
    struct mr_type type;
    struct mr_number_bounds bounds;
};

/* `name` is as "int" or "double precision", and `parameters` what stood in brackets after it. */
int mr_cast_target_named(const char *name, mr_numbers parameters, struct mr_span span,
                         struct mr_cast_target *target, struct mr_error *error);
/* `kind` is MR_CAST or MR_TRY_CAST. */
const struct mr_expression *mr_build_cast(struct mr_expression_builder *builder,
                                          enum mr_expression_kind kind,
                                          const struct mr_expression *value,
                                          struct mr_cast_target target, struct mr_span span);
/* An implicit cast. `user` is what wants the type, for the error: "WHERE", "sum". */
const struct mr_expression *mr_build_coercion(struct mr_expression_builder *builder,
                                              const struct mr_expression *value,
                                              struct mr_type type, const char *user);
/* Casts the values, in place, to their common type. Returns 0 or -1. */
int mr_unify_types(struct mr_expression_builder *builder, mr_expressions values, const char *user);

/* Nested values are held as text, whose order is not theirs. For those it sets the error. */
bool mr_has_order(struct mr_expression_builder *builder, struct mr_type type, struct mr_span span);
