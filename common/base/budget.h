/* The memory that one task may hold. Whatever grows with the data reserves here first, and spills
 * to disk when it is refused. */
#pragma once

#include "common/base/slice.h"

struct mr_budget {
    size_t limit, reserved;
};

static inline size_t mr_budget_left(const struct mr_budget *budget)
{
    return budget->limit - MR_MIN(budget->reserved, budget->limit);
}

static inline bool mr_budget_reserve(struct mr_budget *budget, size_t size)
{
    if (size > mr_budget_left(budget))
        return false;
    budget->reserved += size;
    return true;
}

/* Reserves even past the limit: for the little without which nothing can be done, or spilled. */
static inline void mr_budget_overdraw(struct mr_budget *budget, size_t size)
{
    budget->reserved += size;
}

static inline void mr_budget_release(struct mr_budget *budget, size_t size)
{
    budget->reserved -= size;
}
