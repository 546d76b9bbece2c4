/* Merges sorted runs with a tree of losers. Of equal keys, the earlier run's comes first. */
#pragma once

#include "common/base/spill.h"
#include "common/sort/run.h"
#include "common/value/decimal.h"

/* Each open run costs a block, and most a descriptor. Where those are scarce, it is narrower. */
#define MR_MERGE_WIDTH_MAX 1000

struct mr_merge {
    struct mr_record record; /* the least, unless it has ended; good until the next advance */
    bool has_ended, has_failed;
    const void *culprit;     /* the origin of the run that could not be read, if that is why */
    uint64_t merges_to_disk; /* that came before this one */
    size_t memory;           /* that its blocks may take */

    struct mr_spill_context context;
    size_t count, depth; /* all keys share their first `depth` bytes */
    uint32_t winner, *losers;
    mr_uint128 *prefixes; /* of each run's next key, from that depth */
    struct mr_slice *unread;
    struct mr_run_reader *readers;
};

/* The merge lives as long as `arena`, and is set even on failure. If the runs are too many for
 * `memory` or for the process's descriptors, it first merges some of them to disk, and changes the
 * list. It leaves the context's budget alone. A run that cannot be read ends it as failed. */
int mr_merge_open(struct mr_arena *arena, struct mr_spill_context context, size_t memory,
                  mr_runs runs, struct mr_merge **merge);
void mr_merge_advance(struct mr_merge *merge);
