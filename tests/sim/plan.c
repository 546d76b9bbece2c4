/* No two plans need be alike, since a real one depends on the cluster's size. */
#include "tests/sim/sim.h"

static void cut_splits(const struct execution *run, struct mr_stage *stage)
{
    const struct step *step = run->step;
    uint64_t split_size = between(run->world, 2, 16);
    *MR_PUSH(run->arena, stage->layouts) = MR_EMPTY;
    for (uint64_t file = 0; file < step->file_count; file++) /* a file's stamp is where it begins */
        MR_PUSH(run->arena, stage->files)->stored = (struct mr_stored_file){
            file_path(run->arena, step, file),
            step->file_begins[file + 1] - step->file_begins[file], step->file_begins[file]};
    for (uint64_t file = 0; file < step->file_count; file++) {
        uint64_t size = stage->files.items[file].stored.size;
        if (file + 1 < step->file_count && step->hosts < 2 && chance(run->world, 20)) {
            *MR_PUSH(run->arena, stage->tasks) = (struct mr_task_spec){file++, 2};
            continue;
        }
        for (uint64_t begin = 0; begin < size; begin += split_size)
            *MR_PUSH(run->arena, stage->tasks) =
                (struct mr_task_spec){file, 1, {begin, MR_MIN(begin + split_size, size)}};
    }
}

/* The shares of all tasks cover every partition of every producer once. */
static struct mr_share share_of(const struct edge *edge, uint64_t partitions, uint64_t task,
                                uint64_t tasks)
{
    uint64_t first = task * partitions / tasks, end = (task + 1) * partitions / tasks;
    if (edge->splits_producers)
        return (struct mr_share){0, partitions, task, task + 1 < tasks ? 1 : LINES_MAX};
    return (struct mr_share){first, end - first, 0, LINES_MAX};
}

/* Whether a later plan adds a reader of it. A plan that awaits it is added by the one before. */
static bool is_wanted_later(const struct stage *stage, uint64_t round)
{
    return stage->last_round > round || stage->awaited_by >> (round + 2) != 0;
}

static struct mr_stage describe_stage(const struct execution *run, const struct stage *stage)
{
    struct mr_stage spec = {
        .label = "",
        .output = stage->writes_parts ? MR_OUTPUT_PARTS : MR_OUTPUT_RUNS,
        .partitions = stage->partitions,
        .enough_rows = stage->enough_rows,
        .is_kept = is_wanted_later(stage, stage->round) && !run->step->forgets_to_keep,
        .is_nondeterministic = stage->is_nondeterministic,
    };
    if (stage->is_scan)
        cut_splits(run, &spec);
    for (uint64_t task = 0; !stage->is_scan && task < stage->tasks; task++)
        (void)MR_PUSH(run->arena, spec.tasks);
    for (const struct edge *edge = stage->edges; edge < stage->edges + stage->edge_count; edge++) {
        struct mr_edge *told = MR_PUSH(run->arena, spec.edges);
        *told = (struct mr_edge){edge->stage, edge->kind};
        for (uint64_t task = 0; edge->kind == MR_EDGE_SHARES && task < stage->tasks; task++)
            *MR_PUSH(run->arena, told->shares) =
                share_of(edge, run->step->stages[edge->stage].partitions, task, stage->tasks);
    }
    return spec;
}

static void require_results(const struct execution *run)
{
    uint64_t given = 0;
    MR_EACH(result, run->assignment->plan.results) {
        given |= 1U << result->step;
        REQUIRE_OF(run->world, run->attempt,
                   run->job->steps[result->step].is_published &&
                       strcmp(result->location, result_location(run->arena, result->step)) == 0,
                   "was given a result that is not there");
    }
    REQUIRE_OF(run->world, run->attempt, given == run->step->needs,
               "was not given the results that it reads");
}

/* The job's very first plan may see the misspelling of a later step. */
static bool finds_misspelling(const struct execution *run)
{
    for (size_t step = 1; step < run->assignment->plan.steps.children.count; step++)
        if (run->job->steps[step].is_misspelt && chance(run->world, 50))
            run->report->faulty_step = step;
    return run->step->is_misspelt || run->report->faulty_step > 0;
}

static void add_round(const struct execution *run, uint64_t round)
{
    struct mr_step_plan *plan = &run->report->plan;
    const struct step *step = run->step;
    plan->has_sequel = round + 1 < step->rounds;
    plan->memo = mr_slice_of(mr_arena_format(run->arena, "%c", (char)(round + 1)));
    *MR_PUSH(run->arena, plan->notes) = "planned";
    for (uint64_t id = 0; id < step->stage_count && step->stages[id].round <= round; id++) {
        const struct stage *stage = &step->stages[id];
        if (stage->round == round) {
            REQUIRE_OF(run->world, run->attempt,
                       id == run->attempt->name.stage + plan->stages.count,
                       "was told of too many or too few stages");
            struct mr_stage spec = describe_stage(run, stage);
            *MR_PUSH(run->arena, plan->stages) = spec;
        } else if (!is_wanted_later(stage, round)) {
            *MR_PUSH(run->arena, plan->released) = id;
        }
        if (stage->awaited_by >> (round + 1) & 1)
            *MR_PUSH(run->arena, plan->awaited) = id;
    }
}

void run_plan(const struct execution *run)
{
    struct mr_slice memo = run->assignment->plan.memo;
    uint64_t mass = 0;
    require_results(run);
    REQUIRE_OF(run->world, run->attempt,
               run->assignment->plan.refutations == run->attempt->refutations,
               "was told of too many or too few wrong plans");
    run->job->is_littered |= run->job->durable.has_ended && !run->attempt->link->is_open[AT_MASTER];
    run->job->has_staging = true;
    run->world->sights[SAW_SEQUEL] += memo.size > 0;
    if (finds_misspelling(run))
        execution_fail(run, MR_BAD_USAGE, "no such column");
    else if (fetch_feeds(run, &mass))
        add_round(run, memo.size > 0 ? (unsigned char)memo.data[0] : 0);
}
