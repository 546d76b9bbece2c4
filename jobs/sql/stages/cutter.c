#include "jobs/sql/stages/cutter.h"

#include <math.h>

#include "jobs/sql/rewrite/estimate.h"
#include "jobs/sql/stages/result.h"
#include "jobs/sql/task/key_sample.h"

enum { ROWS_OF_A_PART = 250000 }; /* at least, unless the user sets the number of parts */

static uint64_t parts_for(const struct mr_cutter *cutter, uint64_t rows)
{
    return cutter->has_fixed_parts ? cutter->parts_max
                                   : MR_MIN(cutter->parts_max, 1 + rows / ROWS_OF_A_PART);
}

static int learn_boundaries(struct mr_cutter *cutter, size_t result, struct mr_cut_stage *stage)
{
    struct mr_key_sample *sample = mr_key_sample_new(cutter->plan.arena, mr_sample_size(cutter));
    struct mr_blocks *summaries;
    struct mr_slice summary;
    int found = 0;
    if (mr_plan_open_summaries(cutter->planner, result, &summaries) != 0)
        return -1;
    while ((found = mr_blocks_next(summaries, &summary)) > 0)
        mr_key_sample_merge(sample, summary);
    stage->boundaries = mr_key_sample_boundaries(sample, parts_for(cutter, stage->rows));
    return found;
}

static uint64_t size_of(struct mr_volume volume)
{
    return volume.bytes + volume.rows * MR_SIZE_OF_A_ROW;
}

static void learn_sizes(struct mr_arena *arena, const struct mr_stage_result *result,
                        struct mr_cut_stage *stage)
{
    stage->is_complete = true;
    stage->rows = result->output.rows;
    stage->bytes = result->output.bytes;
    stage->size = size_of(result->output);
    MR_EACH(partition, result->partitions)
        *MR_PUSH(arena, stage->partition_sizes) = size_of(*partition);
    MR_EACH(task, result->tasks) {
        *MR_PUSH(arena, stage->task_sizes) = size_of(task->output);
        stage->input_bytes += task->input_bytes;
        stage->spilled_bytes += task->spilled_bytes;
        stage->elapsed_ms += task->elapsed_ms;
        stage->slowest_ms = MR_MAX(stage->slowest_ms, task->elapsed_ms);
    }
}

int mr_cutter_learn(struct mr_cutter *cutter)
{
    for (size_t i = 0; i < cutter->planner->results.count; i++)
        MR_EACH(stage, cutter->stages) {
            const struct mr_stage_result *result = &cutter->planner->results.items[i];
            if (stage->id != result->stage)
                continue;
            learn_sizes(cutter->plan.arena, result, stage);
            if ((stage->is_sampled && learn_boundaries(cutter, i, stage) != 0) ||
                (stage->has_census && mr_learn_census(cutter, i) != 0))
                return -1;
        }
    return 0;
}

static void set_real_rows(void *context, struct mr_relation *relation)
{
    if (mr_is_complete(context, relation))
        relation->rows = (double)mr_stage_of(context, relation)->rows;
}

struct sharing {
    struct mr_arena *arena;
    size_t number;
    const struct mr_relation *exchange;
};

static void read_exchange(void *context, struct mr_relation *use)
{
    const struct sharing *sharing = context;
    if (use->kind != MR_SHARED || use->shared.number != sharing->number)
        return;
    struct mr_relation exchange = *sharing->exchange;
    exchange.columns = use->columns;
    exchange.exchange.places = (mr_numbers){0};
    MR_EACH(origin, use->shared.origins)
        *MR_PUSH(sharing->arena, exchange.exchange.places) =
            mr_column_place(sharing->exchange->columns, *origin);
    *use = exchange;
}

static void cut_shared_plan(struct mr_cutter *cutter, size_t number)
{
    struct mr_relation *tree = cutter->plan.trees.items[number];
    struct mr_fragment *fragment = tree != NULL ? mr_fragment_of(cutter, tree) : NULL;
    if (fragment == NULL)
        return;
    mr_cut(cutter, tree, fragment, (struct mr_output){MR_TO_EXCHANGE, MR_IN_TURN});
    cutter->plan.trees.items[number] = NULL;
    mr_plan_walk(&cutter->plan, read_exchange, &(struct sharing){cutter->plan.arena, number, tree});
}

int mr_cutter_round(struct mr_cutter *cutter)
{
    struct mr_plan *plan = &cutter->plan;
    cutter->held = (mr_relations){0};
    mr_plan_walk(plan, set_real_rows, cutter);
    mr_estimate_plan(plan);
    for (size_t number = 0; number + 1 < plan->trees.count; number++)
        cut_shared_plan(cutter, number);
    struct mr_fragment *fragment = mr_fragment_of(cutter, mr_plan_root(plan));
    if (fragment != NULL && mr_close_result(cutter, fragment)) {
        plan->trees = (mr_relations){0};
        cutter->is_finished = true;
    }
    if (cutter->stages.count > MR_QUERY_STAGES_MAX)
        return mr_fail(cutter->planner->task->error, MR_ERROR_USAGE,
                       "the query needs more stages than the limit of %d", MR_QUERY_STAGES_MAX);
    return 0;
}

static void keep(void *context, struct mr_relation *relation)
{
    struct mr_cutter *cutter = context;
    if (relation->kind == MR_EXCHANGE)
        mr_stage_of(cutter, relation)->is_kept = true;
    else if (relation->kind == MR_BLOOM_FILTER)
        cutter->stages.items[relation->bloom.stage].is_kept = true;
}

mr_numbers mr_cutter_submit(struct mr_cutter *cutter)
{
    struct mr_arena *arena = cutter->plan.arena;
    size_t first_added = cutter->stages.count - cutter->added.count;
    bool *was_kept = MR_NEW_ARRAY(arena, bool, cutter->stages.count);
    for (size_t i = 0; i < first_added; i++) {
        was_kept[i] = cutter->stages.items[i].is_kept;
        cutter->stages.items[i].is_kept = false;
    }
    mr_plan_walk(&cutter->plan, keep, cutter);
    mr_numbers awaited = {0};
    for (size_t i = 0; i < cutter->stages.count; i++) {
        struct mr_cut_stage *stage = &cutter->stages.items[i];
        if (i >= first_added) {
            cutter->added.items[i - first_added].is_kept = stage->is_kept;
            mr_plan_add(cutter->planner, &cutter->added.items[i - first_added]);
            if (stage->is_kept || cutter->purpose == MR_TO_ANALYZE)
                *MR_PUSH(arena, awaited) = stage->id;
        } else if (was_kept[i] && !stage->is_kept) {
            mr_plan_release(cutter->planner, stage->id);
            stage->partition_sizes = stage->task_sizes = (mr_numbers){0};
            stage->boundaries = (mr_slices){0};
        }
    }
    return awaited;
}

static void suppose_complete(const struct mr_cutter *cutter, struct mr_cut_stage *stage)
{
    struct mr_arena *arena = cutter->plan.arena;
    stage->is_complete = true;
    stage->rows = (uint64_t)fmin(stage->estimated_rows, 1e15);
    stage->size = (uint64_t)fmin(stage->estimated_bytes, 1e15);
    for (uint64_t i = 0; i < stage->partitions; i++)
        *MR_PUSH(arena, stage->partition_sizes) = stage->size / stage->partitions;
    for (uint64_t i = 0; i < stage->tasks; i++)
        *MR_PUSH(arena, stage->task_sizes) = stage->size / stage->tasks;
    for (uint64_t i = 1; stage->is_sampled && i < parts_for(cutter, stage->rows); i++)
        *MR_PUSH(arena, stage->boundaries) = MR_EMPTY;
}

int mr_cutter_rehearse(struct mr_cutter *cutter)
{
    while (!cutter->is_finished) {
        size_t before = cutter->stages.count;
        if (mr_cutter_round(cutter) != 0)
            return -1;
        for (size_t i = before; i < cutter->stages.count; i++)
            suppose_complete(cutter, &cutter->stages.items[i]);
    }
    return 0;
}
