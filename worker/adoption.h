/* Copies the runs of a finished task from a worker that is leaving. This worker then holds them as
 * if it had made them. */
#pragma once

#include "worker/holdings.h"

struct mr_adoptions {
    struct mr_holdings *holdings;
    /* For the master: the task's own report, or one that says why the copy failed. */
    void (*offer)(void *owner, const struct mr_report *report);
    void *owner;
    LIST_HEAD(mr_adoption_list, mr_adoption) list;
};

void mr_adoptions_start(struct mr_adoptions *adoptions, struct mr_tls_context *tls,
                        const struct mr_adoption_order *order);
/* Gives up all that are under way, and offers nothing for them. */
void mr_adoptions_close(struct mr_adoptions *adoptions);
