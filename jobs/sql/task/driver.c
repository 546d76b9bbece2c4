/* Runs a program from the top down: each relation makes its operator, and has its input push to
 * that. A join runs the input that it builds to the end, and then the other. */
#include "jobs/operators/aggregate/aggregate.h"
#include "jobs/operators/join/bloom.h"
#include "jobs/operators/join/join.h"
#include "jobs/operators/limit.h"
#include "jobs/operators/sort/sort.h"
#include "jobs/operators/window/window.h"
#include "jobs/sql/task/sinks.h"
#include "jobs/sql/task/sources.h"

struct driver {
    struct mr_stage_run *run;
    struct mr_operator_context context;
    mr_source_uses uses;
    bool may_read_too_far;
};

/* Pushes all of the relation's rows to `next`, and finishes that. Scans `may_stop` early only for
 * a limit: a join that needs no more rows under one plan would need them under another. */
static int drive(struct driver *driver, const struct mr_relation *relation, bool may_stop,
                 struct mr_operator *next);

static const struct mr_source_use *use_of(const struct driver *driver,
                                          const struct mr_relation *leaf)
{
    MR_EACH(use, driver->uses)
        if (use->source == leaf->source)
            return use;
    return NULL;
}

static bool has_part_in(const struct driver *driver, const struct mr_relation *relation)
{
    MR_EACH(input, relation->inputs)
        if (has_part_in(driver, *input))
            return true;
    return relation->inputs.count == 0 && use_of(driver, relation) != NULL;
}

/* Takes the rows of one of a union's inputs, whose end is not the union's. */
struct branch {
    struct mr_operator base;
    bool has_enough;
};

static int push_branch(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct branch *branch = (struct branch *)self;
    int result = branch->has_enough ? MR_HAS_ENOUGH : self->next->push(self->next, chunk);
    branch->has_enough = result == MR_HAS_ENOUGH;
    return result;
}

static int finish_branch(struct mr_operator *self)
{
    return 0;
}

/* Its operators go when it ends, so that a union of many takes the memory of one. */
static int drive_branch(struct driver *driver, const struct mr_relation *input, bool may_stop,
                        struct mr_operator *next)
{
    struct mr_arena arena = {0};
    struct driver own = *driver;
    own.context.arena = &arena;
    own.context.spilled_bytes = 0;
    int result = drive(&own, input, may_stop, next);
    mr_arena_free(&arena);
    driver->context.spilled_bytes += own.context.spilled_bytes;
    return result;
}

static int push_union(struct driver *driver, const struct mr_relation *relation, bool may_stop,
                      struct mr_operator *next)
{
    struct branch *branch = MR_NEW(driver->context.arena, struct branch);
    branch->base = (struct mr_operator){push_branch, finish_branch, next, &driver->context};
    MR_EACH(input, relation->inputs) {
        if (branch->has_enough && may_stop)
            break;
        if (has_part_in(driver, *input) &&
            drive_branch(driver, *input, may_stop, &branch->base) != 0)
            return -1;
    }
    return 0;
}

static int drive_join(struct driver *driver, const struct mr_relation *join,
                      struct mr_operator *next)
{
    enum mr_join_side side = join->join.builds_left ? MR_LEFT_SIDE : MR_RIGHT_SIDE;
    struct mr_join_operators operators = mr_join_new(&driver->context, join, side, next);
    if (drive(driver, join->inputs.items[side], false, operators.build) != 0)
        return -1;
    return drive(driver, join->inputs.items[1 - side], false, operators.probe);
}

/* NULL on failure. */
static struct mr_operator *open_bloom_filter(struct driver *driver, const struct mr_relation *bloom,
                                             struct mr_operator *next)
{
    struct mr_buffer *filter = mr_buffer_new(driver->context.arena);
    struct mr_blocks *summaries;
    struct mr_slice summary;
    int found = 0;
    if (mr_stage_open_edge(driver->run, bloom->edge, &summaries) != 0)
        return NULL;
    while ((found = mr_blocks_next(summaries, &summary)) > 0)
        mr_bloom_merge(filter, summary);
    if (found < 0)
        return NULL;
    if (!mr_budget_reserve(driver->context.budget, filter->size)) {
        mr_buffer_free(filter); /* the join is right without it */
        return next;
    }
    return mr_bloom_probe_new(&driver->context, bloom->columns, bloom->bloom.keys,
                              mr_buffer_slice(filter), next);
}

static int finish_after(int pushed, struct mr_operator *next)
{
    return pushed < 0 ? -1 : next->finish(next);
}

static int drive(struct driver *driver, const struct mr_relation *relation, bool may_stop,
                 struct mr_operator *next)
{
    struct mr_operator_context *context = &driver->context;
    struct mr_operator *own = NULL;
    switch (relation->kind) {
    case MR_SCAN:
        return finish_after(
            mr_scan_push(driver->run, relation, use_of(driver, relation),
                         (struct mr_scan_manner){may_stop, driver->may_read_too_far}, next),
            next);
    case MR_VALUES:
        return finish_after(mr_values_push(context, relation, next), next);
    case MR_EXCHANGE:
        return finish_after(mr_exchange_push(driver->run, relation, next), next);
    case MR_UNION_ALL:
        return finish_after(push_union(driver, relation, may_stop, next), next);
    case MR_JOIN:
        return drive_join(driver, relation, next);
    case MR_FILTER:
        own = mr_filter_new(context, relation, next);
        break;
    case MR_PROJECT:
        own = mr_project_new(context, relation, next);
        break;
    case MR_UNNEST:
        own = mr_unnest_new(context, relation, next);
        break;
    case MR_AGGREGATE:
        own = mr_aggregate_new(context, relation, next);
        break;
    case MR_WINDOW:
        own = mr_window_new(context, relation, next);
        break;
    case MR_SORT:
        own = mr_sort_new(context, relation, next);
        break;
    case MR_LIMIT:
        own = mr_limit_new(context, relation, next);
        may_stop = true;
        break;
    case MR_BLOOM_FILTER:
        own = open_bloom_filter(driver, relation, next);
        break;
    case MR_SHARED:
        return mr_fail(context->error, MR_ERROR_SYSTEM, "a stage holds a plan that is shared");
    }
    return own != NULL ? drive(driver, mr_input_of(relation), may_stop, own) : -1;
}

static void progress(void *task)
{
    mr_progress(task);
}

static int unpack(struct driver *driver, struct mr_program *program)
{
    const struct mr_stage_run *run = driver->run;
    struct mr_coder stage = {.from = {run->task->arena, run->program}};
    struct mr_coder task = {.from = {run->task->arena, run->argument}};
    mr_code_program(&stage, program);
    if (program->output.kind != MR_TO_SURVEY)
        mr_code_source_uses(&task, &driver->uses);
    if (mr_coder_check(&stage, run->task->error) != 0)
        return -1;
    return mr_coder_check(&task, run->task->error);
}

int mr_program_run(struct mr_stage_run *run)
{
    struct mr_task *task = run->task;
    struct driver *driver = MR_NEW(task->arena, struct driver);
    driver->run = run;
    driver->context = (struct mr_operator_context){task->arena,          task->error, run->budget,
                                                   task->scratch_folder, progress,    task};
    struct mr_program *program = MR_NEW(task->arena, struct mr_program);
    if (unpack(driver, program) != 0)
        return -1;
    if (program->output.kind == MR_TO_SURVEY)
        return mr_survey_split(run, program->relation);
    driver->may_read_too_far = program->may_read_too_far;
    struct mr_operator *sink = mr_output_open(&driver->context, run, program);
    int result = sink != NULL ? drive(driver, program->relation, false, sink) : -1;
    run->spilled_bytes = driver->context.spilled_bytes;
    if (result != 0 && program->may_read_too_far && task->error->kind == MR_ERROR_INPUT)
        return mr_stage_refute(run);
    /* Whether the query fails must not depend on whether another task met a misfit first. */
    if (result != 0 && program->has_guessed_types && task->error->span.end != 0)
        return mr_stage_refute(run);
    return result;
}
