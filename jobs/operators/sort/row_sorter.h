/* Sorts the rows of chunks, as records of the shared sorter. Add chunks, finish, then take them.
 * Functions return -1 with the context's error filled. */
#pragma once

#include "jobs/operators/operator.h"

struct mr_row_order {
    mr_typed_columns input, output;
    /* Rows that agree in the first `group_keys` are a group, and in the first `peer_keys`, peers.
     */
    mr_sort_keys keys;
    size_t group_keys, peer_keys;
    uint64_t limit_per_group; /* 0 for all */
    bool breaks_ties;         /* by the other columns of the output; else ties keep their order */
    bool marks_starts;        /* with two more columns of booleans: see below */
};

/* The columns that `marks_starts` adds after the output's. */
enum mr_start_mark { MR_STARTS_GROUP, MR_STARTS_PEERS, MR_START_MARKS };

/* It lives as long as the context's arena. */
struct mr_row_sorter;

struct mr_row_sorter *mr_row_sorter_new(struct mr_operator_context *context,
                                        const struct mr_row_order *order);
int mr_row_sorter_add(struct mr_row_sorter *sorter, const struct mr_chunk *chunk);
int mr_row_sorter_finish(struct mr_row_sorter *sorter);
/* 1 with a chunk that selects all its rows and is good until the next call, or 0 at the end. */
int mr_row_sorter_next(struct mr_row_sorter *sorter, struct mr_chunk *chunk);
/* Gives back its memory and disk space. It does so itself when it reaches the end. */
void mr_row_sorter_close(struct mr_row_sorter *sorter);
