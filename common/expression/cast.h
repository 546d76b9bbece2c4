/* Casts, as the rest of this folder needs them. They are made by mr_build_cast. */
#pragma once

#include "common/expression/function.h"

/* How both kinds run. */
extern const struct mr_function mr_cast_row;

bool mr_cast_can_fail(const struct mr_expression *cast);
/* Whether its result is held exactly as its argument is. */
bool mr_cast_changes_nothing(const struct mr_expression *cast);
/* Of its target: "int", "decimal(10,2)", "date". */
const char *mr_cast_name(struct mr_arena *arena, const struct mr_expression *cast);
