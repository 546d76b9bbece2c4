/* What the constructors and the functions' expansions share. Others use build.h. */
#pragma once

#include "common/expression/function.h"

/* A copy with the derived members filled in. It keeps the list of arguments. */
const struct mr_expression *mr_node_copy(struct mr_arena *arena, struct mr_expression node);
/* The simplest expression that equals the node, and has its type. It keeps nothing of the list. */
const struct mr_expression *mr_node_simplify(struct mr_arena *arena, struct mr_expression node);
/* Whether they are equal, but for what their arguments are. */
bool mr_nodes_alike(const struct mr_expression *a, const struct mr_expression *b);

/* mr_node_simplify, but it refuses a tree that is too deep. */
const struct mr_expression *mr_build_node(struct mr_expression_builder *builder,
                                          struct mr_expression node);
/* A call of this very row, whose arguments fit. */
const struct mr_expression *mr_build_row(struct mr_expression_builder *builder,
                                         const struct mr_function *function, struct mr_type type,
                                         mr_expressions arguments, struct mr_span span);
/* The type that the row's signature gives. */
struct mr_type mr_result_type(struct mr_arena *arena, const struct mr_function *function,
                              mr_expressions arguments);

/* Fills the builder's error, and returns NULL. `misfit` may be NULL. */
const struct mr_expression *mr_refuse(struct mr_expression_builder *builder,
                                      const struct mr_expression *misfit, struct mr_span span,
                                      const char *format, ...) MR_PRINTF(4);

mr_expressions mr_expressions_copy(struct mr_arena *arena, mr_expressions expressions);
/* Whether none is NULL, as it is after an error. */
bool mr_are_built(mr_expressions expressions);
/* The common type of the values, to which text constants adapt. */
int mr_common_type_of(struct mr_expression_builder *builder, mr_expressions values,
                      const char *user, struct mr_type *common);
/* Casts them in place, but leaves those that differ only in being a quotient or having a zone. */
int mr_conform(struct mr_expression_builder *builder, mr_expressions values, const char *user,
               struct mr_type *common);
/* mr_conform, for values that are tested for equality: text is cast to the type of the others. */
int mr_conform_for_equality(struct mr_expression_builder *builder, mr_expressions values,
                            const char *user);

static inline bool mr_is_null_constant(const struct mr_expression *expression)
{
    return expression->kind == MR_CONSTANT && expression->constant.is_null;
}

static inline bool mr_is_text_constant(const struct mr_expression *expression)
{
    return expression->kind == MR_CONSTANT && expression->type.kind == MR_TYPE_TEXT &&
           !expression->constant.is_null;
}
