/* The memory that one task may hold. Whatever grows with the data reserves here first, and spills
 * to disk when it is refused. */
#pragma once

#include "common/base/slice.h"

struct mr_budget {
    size_t limit, reserved;
};

static inline bool mr_budget_reserve(struct mr_budget *budget, size_t size)
{
    if (size > budget->limit - budget->reserved)
        return false;
    budget->reserved += size;
    return true;
}

static inline void mr_budget_release(struct mr_budget *budget, size_t size)
{
    budget->reserved -= size;
}
