/* A piece of a plan that can run in one stage, with the tasks that would run it. Its relations are
 * copies: a fragment is dropped if what stands above it has to wait, and made anew next round. */
#pragma once

#include "jobs/sql/stages/cutter.h"

/* What one task reads of one leaf. */
struct mr_reading {
    const struct mr_relation *leaf;
    const struct mr_task_spec *split; /* of a scan; NULL if its table is empty */
    struct mr_share share;            /* of an exchange */
};

typedef MR_LIST(struct mr_reading) mr_readings;

struct mr_fragment {
    struct mr_relation *relation;
    MR_LIST(mr_readings) tasks; /* at least one, and in the order of the rows if those have any */
    bool is_whole;              /* its one task has all rows */
    bool is_light;              /* and takes a moment, on any host */
    /* Rows that agree in any one of these lists of columns are in one task. Each task then reads
     * the range of partitions that its first reading has. */
    MR_LIST(mr_column_ids) partitionings;
};

/* NULL if the relation must wait for stages, of which it may have cut off some. */
struct mr_fragment *mr_fragment_of(struct mr_cutter *cutter, struct mr_relation *relation);
struct mr_fragment *mr_fragment_of_join(struct mr_cutter *cutter, struct mr_relation *join);
struct mr_fragment *mr_fragment_of_sort(struct mr_cutter *cutter, struct mr_relation *sort);
/* How many keys the sample for a sort's ranges has. */
uint64_t mr_sample_size(const struct mr_cutter *cutter);
/* Has the fragment's tasks also do a relation that takes its rows. */
struct mr_fragment *mr_fragment_extend(struct mr_cutter *cutter, struct mr_fragment *fragment,
                                       const struct mr_relation *relation);
/* The fragment of the relation's input, with all rows that agree in `keys` in one task. Where they
 * must move for that, they first pass `partial`, unless it is NULL. */
struct mr_fragment *mr_fragment_by_keys(struct mr_cutter *cutter, struct mr_relation *relation,
                                        mr_column_ids keys, struct mr_relation *partial);

/* ---- Leaves: leaves.c ---- */

struct mr_fragment *mr_fragment_of_leaf(struct mr_cutter *cutter, const struct mr_relation *leaf);
/* Of a complete exchange, in enough tasks for `work` bytes; with 0, in one. */
struct mr_fragment *mr_fragment_of_exchange(struct mr_cutter *cutter,
                                            const struct mr_relation *exchange, double work);
/* Has one task read all of the fragment's tables, in order. It changes nothing if the fragment also
 * reads a stage, or files that only certain hosts have. */
void mr_read_in_one_task(struct mr_cutter *cutter, struct mr_fragment *fragment);
/* Whether the whole tree is a moment's work for one task. */
bool mr_is_light(const struct mr_cutter *cutter, const struct mr_relation *relation);
/* How many of so many bytes one task should read. */
uint64_t mr_task_size(const struct mr_cutter *cutter, uint64_t bytes, double work);
/* How many tasks the largest leaf of the tree takes, whatever the cluster. */
uint64_t mr_likely_tasks(const struct mr_cutter *cutter, const struct mr_relation *relation);
/* Some partitions, from all producers. */
struct mr_share mr_share_of_partitions(const struct mr_cutter *cutter,
                                       const struct mr_relation *exchange, uint64_t first,
                                       uint64_t count);
/* Where the run of items from `first` ends that adds up to about `size`. It has at least one. */
size_t mr_end_of_run(mr_numbers sizes, size_t first, uint64_t size);

static inline struct mr_cut_stage *mr_stage_of(const struct mr_cutter *cutter,
                                               const struct mr_relation *exchange)
{
    return &cutter->stages.items[exchange->exchange.stage];
}

static inline bool mr_is_complete(const struct mr_cutter *cutter,
                                  const struct mr_relation *relation)
{
    return relation->kind == MR_EXCHANGE && mr_stage_of(cutter, relation)->is_complete;
}

/* ---- Making stages: closing.c ---- */

/* Returns the stage's place among the cutter's. */
size_t mr_close_fragment(struct mr_cutter *cutter, struct mr_fragment *fragment,
                         struct mr_output output);
/* Closes the fragment, and turns `relation` into the exchange that gives its rows. */
void mr_cut(struct mr_cutter *cutter, struct mr_relation *relation, struct mr_fragment *fragment,
            struct mr_output output);

/* Hashed by the keys, or gathered if there are none. */
static inline struct mr_output mr_output_by_keys(mr_column_ids keys)
{
    return (struct mr_output){MR_TO_EXCHANGE, keys.count > 0 ? MR_HASHED : MR_GATHERED, keys};
}

/* ---- Joins ---- */

/* Joins two complete exchanges that are hashed by its keys, partition by partition: skew.c. */
struct mr_fragment *mr_join_partitions(struct mr_cutter *cutter, const struct mr_relation *join);

/* A Bloom filter of one side's keys, for the other: bloom.c. Both do nothing if it would not pay.
 * While that side is not complete, the first keeps back all that the filter would thin out. */
void mr_await_bloom_filter(struct mr_cutter *cutter, struct mr_relation *join, size_t side,
                           bool is_broadcast);
void mr_place_bloom_filter(struct mr_cutter *cutter, struct mr_relation *join, size_t side,
                           bool is_broadcast);
