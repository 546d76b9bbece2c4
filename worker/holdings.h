/* The stages' tasks that this worker has finished and the master has not yet released. They
 * are offered again on each new connection, so their work outlives a restart of the master. */
#pragma once

#include <sys/queue.h>

#include "proto/connection.h"

struct mr_holdings {
    uv_loop_t *loop;
    const char *work_folder;
    LIST_HEAD(mr_holding_list, mr_holding) list;
};

void mr_holdings_add(struct mr_holdings *holdings, const struct mr_report *report);
void mr_holdings_offer(const struct mr_holdings *holdings, struct mr_connection *master);
/* The report of one that it holds, in `arena`; or NULL. */
const struct mr_report *mr_holdings_find(const struct mr_holdings *holdings, struct mr_arena *arena,
                                         const struct mr_attempt *attempt);
/* These also remove the runs. */
void mr_holdings_release(struct mr_holdings *holdings, const struct mr_release *release);
void mr_holdings_drop(struct mr_holdings *holdings, const struct mr_attempt *attempt);
void mr_holdings_clear(struct mr_holdings *holdings);
