/* A sort into several parts takes three stages. The first writes its rows and a sample of their
 * keys, the second deals them out by ranges, and in the third each task sorts one range. */
#include "jobs/sql/stages/fragment.h"

enum { KEYS_FOR_A_PART = 100, SAMPLE_SIZE_MAX = 10000 };

uint64_t mr_sample_size(const struct mr_cutter *cutter)
{
    return MR_MIN(cutter->parts_max * KEYS_FOR_A_PART, SAMPLE_SIZE_MAX);
}

static struct mr_fragment *input_of_limited_sort(struct mr_cutter *cutter, struct mr_relation *sort)
{
    struct mr_arena *arena = cutter->plan.arena;
    mr_column_ids group = {0};
    for (size_t i = 0; i < sort->sort.group_keys; i++)
        *MR_PUSH(arena, group) = sort->sort.keys.items[i].column;
    struct mr_relation *partial = mr_relation_copy(arena, sort);
    partial->columns = mr_input_of(sort)->columns;
    partial->sort.is_partial = true;
    return mr_fragment_by_keys(cutter, sort, group, partial);
}

static struct mr_fragment *input_in_ranges(struct mr_cutter *cutter, struct mr_relation *sort)
{
    struct mr_relation *input = mr_input_of(sort);
    struct mr_fragment *fragment = mr_fragment_of(cutter, input);
    bool is_exchange = input->kind == MR_EXCHANGE;
    if (fragment == NULL || (is_exchange && input->exchange.kind == MR_RANGED))
        return fragment;
    struct mr_output output = {MR_TO_EXCHANGE, MR_IN_TURN, .order = sort->sort.keys};
    if (!is_exchange || !mr_stage_of(cutter, input)->is_sampled) {
        output.sample_size = mr_sample_size(cutter);
    } else if (mr_stage_of(cutter, input)->boundaries.count > 0) {
        output.exchange = MR_RANGED;
        output.boundaries = mr_stage_of(cutter, input)->boundaries;
    } else {
        return mr_fragment_of_exchange(cutter, input, 0);
    }
    mr_cut(cutter, input, fragment, output);
    return mr_fragment_of(cutter, input);
}

struct mr_fragment *mr_fragment_of_sort(struct mr_cutter *cutter, struct mr_relation *sort)
{
    struct mr_fragment *input = NULL;
    if (sort->sort.limit > 0)
        input = input_of_limited_sort(cutter, sort);
    else if (cutter->parts_max > 1 && sort->sort.keys.count > 0)
        input = input_in_ranges(cutter, sort);
    else
        input = mr_fragment_by_keys(cutter, sort, (mr_column_ids){0}, NULL);
    return mr_fragment_extend(cutter, input, sort);
}
