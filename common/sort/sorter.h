/* Sorts any number of records within a budget: in memory if they fit, or else by merging runs.
 *
 * Add records, finish, then take them in the order of their keys. Equal keys come in the order in
 * which they were added. A sorter holds at most half of the memory that others leave it, since
 * whoever takes its records may need as much. Functions return -1 with the context's error set. */
#pragma once

#include "common/base/spill.h"
#include "common/sort/record.h"

/* Of a key and a value together. */
#define MR_SORTED_RECORD_MAX (1024 * MR_MIB)

/* It lives as long as its arena. */
struct mr_sorter;

/* Of each group it gives only the first `limit_per_group` records, or all if that is 0. A record's
 * group is the first `group_size` bytes of its key, and no group may be a prefix of another. */
struct mr_sorter *mr_sorter_new(struct mr_arena *arena, struct mr_spill_context context,
                                uint64_t limit_per_group);
/* Copies the record's key and value, which are padded and adjacent. It does not read `start`. */
int mr_sorter_add(struct mr_sorter *sorter, struct mr_record record);
/* Whether the limit is known to drop many of the records that come. */
bool mr_sorter_has_cutoffs(const struct mr_sorter *sorter);
/* If it has: true only if the limit will drop every record whose key begins with this one's. That
 * spares a caller the making of most records. */
bool mr_sorter_drops(struct mr_sorter *sorter, struct mr_record prefix);
int mr_sorter_finish(struct mr_sorter *sorter);
/* 1 with a padded record that is good until the next call, or 0 at the end. */
int mr_sorter_next(struct mr_sorter *sorter, struct mr_record *record);
/* Gives back its memory and disk space, at any time. It is then as new. */
void mr_sorter_clear(struct mr_sorter *sorter);
