/* One table's part of a task's budget. A table grows by a chunk and then reports its size. It may
 * keep half of what others leave, which allows for that growth and for the operators after it. */
#pragma once

#include "common/base/budget.h"

/* A table may always hold this much, or a starved task would spill without end. */
#define MR_RESERVATION_MIN (256 * MR_KIB)

struct mr_reservation {
    struct mr_budget *budget;
    size_t size;
};

/* Records the size, and returns whether the table may keep so much. */
static inline bool mr_reservation_resize(struct mr_reservation *reservation, size_t size)
{
    mr_budget_release(reservation->budget, reservation->size);
    bool fits = size <= MR_RESERVATION_MIN || size <= mr_budget_left(reservation->budget) / 2;
    mr_budget_overdraw(reservation->budget, size);
    reservation->size = size;
    return fits;
}
