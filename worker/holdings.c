#include "worker/holdings.h"

#include <stdlib.h>

#include "worker/engine/engine.h"
#include "worker/removal.h"

struct mr_holding {
    LIST_ENTRY(mr_holding) link;
    struct mr_attempt attempt;
    char job[MR_UID_SIZE + 1];
    bool has_runs;
    struct mr_buffer offer;
};

void mr_holdings_add(struct mr_holdings *holdings, const struct mr_report *report)
{
    struct mr_holding *holding = mr_allocate(1, sizeof *holding);
    (void)snprintf(holding->job, sizeof holding->job, "%s", report->attempt.job);
    holding->attempt = report->attempt;
    holding->attempt.job = holding->job;
    holding->has_runs = report->work.parts.count == 0;
    mr_message_pack(MR_MESSAGE_OFFER, report, &holding->offer);
    LIST_INSERT_HEAD(&holdings->list, holding, link);
}

void mr_holdings_offer(const struct mr_holdings *holdings, struct mr_connection *master)
{
    const struct mr_holding *holding;
    LIST_FOREACH(holding, &holdings->list, link)
        mr_connection_send_frame(master, mr_buffer_slice(&holding->offer));
}

static void drop(const struct mr_holdings *holdings, struct mr_holding *holding)
{
    struct mr_arena arena = {0};
    if (holding->has_runs)
        mr_remove_later(holdings->loop, mr_runs_path(&arena, holdings->work_folder, holding->job,
                                                     holding->attempt.serial));
    mr_arena_free(&arena);
    LIST_REMOVE(holding, link);
    mr_buffer_free(&holding->offer);
    free(holding);
}

/* With no release, all go. */
void mr_holdings_release(struct mr_holdings *holdings, const struct mr_release *release)
{
    for (struct mr_holding *holding = LIST_FIRST(&holdings->list), *next; holding != NULL;
         holding = next) {
        next = LIST_NEXT(holding, link);
        if (release == NULL || mr_release_covers(release, &holding->attempt))
            drop(holdings, holding);
    }
}

static struct mr_holding *find(const struct mr_holdings *holdings, const struct mr_attempt *attempt)
{
    struct mr_holding *holding;
    LIST_FOREACH(holding, &holdings->list, link)
        if (holding->attempt.serial == attempt->serial && strcmp(holding->job, attempt->job) == 0)
            break;
    return holding;
}

const struct mr_report *mr_holdings_find(const struct mr_holdings *holdings, struct mr_arena *arena,
                                         const struct mr_attempt *attempt)
{
    const struct mr_holding *holding = find(holdings, attempt);
    struct mr_message offer;
    struct mr_error impossible; /* we have packed it */
    return holding != NULL && mr_message_unpack(arena, mr_buffer_slice(&holding->offer), &offer,
                                                &impossible) == 0
               ? offer.body
               : NULL;
}

void mr_holdings_drop(struct mr_holdings *holdings, const struct mr_attempt *attempt)
{
    struct mr_holding *holding = find(holdings, attempt);
    if (holding != NULL)
        drop(holdings, holding);
}

void mr_holdings_clear(struct mr_holdings *holdings)
{
    mr_holdings_release(holdings, NULL);
}
