/* A task takes effect all at once, when it ends. It may do so on a worker that the master has long
 * given up on. */
#include "proto/map_outputs.h"
#include "tests/sim/sim.h"

enum { FINAL_TASK_ATTEMPTS = 4 };

void execution_fail(const struct execution *run, enum mr_task_outcome outcome, const char *cause)
{
    run->report->outcome = outcome;
    run->report->cause.text = cause;
}

const char *result_location(struct mr_arena *arena, uint64_t step)
{
    return mr_arena_format(arena, "/staging/step-%" PRIu64, step + 1);
}

/* From the middle of a record, anything may seem to follow. */
static void misread(const struct execution *run, const struct mr_stored_file *file)
{
    struct mr_report *report = run->report;
    run->world->sights[SAW_WRONG_START]++;
    run->attempt->has_misread = true;
    report->work.end = between(run->world, report->work.begin, file->size);
    report->work.result.output.rows = below(run->world, LINES_MAX);
    mr_counters_add(run->arena, &report->counters, MR_BAD_RECORDS, below(run->world, 9));
    *MR_PUSH(run->arena, report->work.bad_records) = (struct mr_remark){file->path, 1, "misread"};
    if (chance(run->world, 40))
        execution_fail(run, chance(run->world, 50) ? MR_BAD_INPUT : MR_REFUTED, "misread");
}

static bool is_misfit(const struct execution *run, uint64_t line)
{
    const struct step *step = run->step;
    return run->attempt->refutations < step->wrong_plans &&
           run->attempt->name.stage == step->misfit_stage && line == step->misfit_line;
}

/* Reads the records that begin in the range, each to its end. */
static void read_records(const struct execution *run, const struct mr_stored_file *file,
                         struct mr_range range, uint64_t *mass)
{
    struct mr_report *report = run->report;
    const enum line *lines = run->step->lines + file->stamp;
    uint64_t at = range.begin, stage = run->attempt->name.stage;
    for (; at < file->size && (at < range.end || lines[at] == CONTINUATION); at++) {
        struct mr_remark remark = {file->path, at - range.begin + 1, "bad"};
        if (stage == 0 && lines[at] == UNREADABLE) {
            report->cause = remark;
            execution_fail(run, MR_BAD_INPUT, "unreadable");
            break;
        }
        if (is_misfit(run, file->stamp + at)) {
            execution_fail(run, MR_REFUTED, "a misfit");
            break;
        }
        if (stage == 0 && lines[at] == BAD_RECORD)
            *MR_PUSH(run->arena, report->work.bad_records) = remark;
        report->work.result.output.rows += lines[at] == RECORD;
        *mass += count_line(run->arena, &report->counters, run->step, stage, file->stamp + at);
    }
    report->work.end = at;
}

static void scan(const struct execution *run, uint64_t *mass)
{
    const struct mr_work_order *order = &run->assignment->work;
    struct mr_work_report *report = &run->report->work;
    for (size_t i = 0; i < order->files.count && run->report->outcome == MR_SUCCEEDED; i++) {
        const struct mr_stored_file *file = &order->files.items[i].stored;
        struct mr_range range =
            order->files.count == 1 ? order->range : (struct mr_range){0, file->size};
        bool is_inside_record =
            range.begin < file->size && run->step->lines[file->stamp + range.begin] == CONTINUATION;
        REQUIRE(run->world, !is_inside_record || !range.begins_at_record,
                "a map was told that a record begins where none does");
        struct mr_slice host = mr_host_in_path(file->path);
        REQUIRE(
            run->world,
            host.size == 0 ||
                mr_slice_equal(host, mr_slice_of(run->attempt->link->worker->registration.name)),
            "a map ran away from its host");
        report->begin = range.begin;
        if (is_inside_record)
            misread(run, file);
        else
            read_records(run, file, range, mass);
        report->lines = report->end - report->begin;
        run->attempt->begin = i == 0 ? file->stamp + report->begin : run->attempt->begin;
        run->attempt->end = file->stamp + report->end;
    }
    run->attempt->rows = report->result.output.rows;
}

static bool fetch(const struct execution *run, const struct mr_holder *holder,
                  struct mr_share share, uint64_t *mass)
{
    struct world *world = run->world;
    struct mr_error error;
    mr_map_outputs outputs;
    REQUIRE(world, mr_map_outputs_unpack(run->arena, holder->outputs, share, &outputs, &error) == 0,
            "%s", error.message);
    MR_EACH(output, outputs) {
        const struct worker *worker = worker_at(world, holder->address);
        const struct attempt *producer = attempt_on(world, output->serial, worker);
        if (!worker->is_alive || worker->frozen_until > world->now ||
            (!holder->is_local && worker->unreachable_until > world->now)) {
            run->report->unfetched = outputs;
            return false;
        }
        if (!producer->is_held || producer->is_corrupt) {
            run->report->unfetched = (mr_map_outputs){output, 1};
            return false;
        }
        for (uint64_t i = 0; i < share.partition_count; i++)
            *mass += producer->masses[share.first_partition + i];
    }
    return true;
}

/* What every task reads, only the first passes on. */
static bool passes_on(const struct execution *run, size_t feed)
{
    const struct mr_attempt *name = &run->attempt->name;
    if (name->index == 0)
        return true;
    enum mr_edge_kind kind = run->step->stages[name->stage].edges[feed].kind;
    return kind == MR_EDGE_PARTITION || kind == MR_EDGE_SHARES;
}

bool fetch_feeds(const struct execution *run, uint64_t *mass)
{
    for (size_t i = 0; i < run->assignment->feeds.count; i++) {
        const struct mr_feed *feed = &run->assignment->feeds.items[i];
        uint64_t fed = 0;
        MR_EACH(holder, feed->holders) {
            if (fetch(run, holder, feed->share, &fed))
                continue;
            run->world->sights[SAW_FETCH_FAILURE]++;
            run->world->has_lost_runs = true;
            run->job->fetch_failures++;
            execution_fail(run, MR_FETCH_FAILED, "cannot fetch runs");
            return false;
        }
        *mass += passes_on(run, i) ? fed : 0;
    }
    return true;
}

static void deal_out(const struct execution *run, const struct stage *stage, uint64_t mass)
{
    uint64_t *masses = run->attempt->masses, rest = mass;
    uint64_t seed = mix(mass, stage->is_nondeterministic ? run->attempt->name.serial : 0);
    for (uint64_t partition = 0; partition < stage->partitions; partition++) {
        masses[partition] = partition + 1 < stage->partitions ? mix(seed, partition) : rest;
        rest -= masses[partition];
    }
    masses[stage->partitions] = mass;
}

static void run_work(const struct execution *run)
{
    const struct mr_attempt *name = &run->attempt->name;
    const struct stage *stage = &run->step->stages[name->stage];
    uint64_t mass = 0;
    if (!fetch_feeds(run, &mass))
        return;
    if (stage->is_scan)
        scan(run, &mass);
    else
        mass += count_task(run->arena, &run->report->counters, name->stage, name->index);
    if (run->report->outcome != MR_SUCCEEDED)
        return;
    /* Some stages seem quicker to make again than to copy. */
    run->report->work.result.output.bytes =
        mix(stage->partitions, name->stage) % 3 == 0 ? MR_MIB : 0;
    if (!stage->writes_parts)
        deal_out(run, stage, mass);
    else if (run->job->has_staging)
        *MR_PUSH(run->arena, run->report->work.parts) =
            (struct mr_part){"part", name->serial, mass};
    else
        execution_fail(run, MR_FAILED, "the staging folder is gone");
}

static void run_commit(const struct execution *run)
{
    if (!run->job->has_staging || run->step->commit_fence > run->attempt->name.serial) {
        execution_fail(run, MR_FAILED, "the commit is no longer this attempt's");
        return;
    }
    run->step->commit_fence = run->attempt->name.serial;
    run->step->is_published = true;
    run->report->commit.location = result_location(run->arena, run->attempt->name.step);
}

static void run_sweep(const struct execution *run)
{
    run->job->has_staging = false;
}

/* Bad luck stops one short of the limit, so it must never fail a job. */
static bool is_unlucky(const struct execution *run)
{
    struct world *world = run->world;
    const struct mr_attempt *name = &run->attempt->name;
    uint64_t *failures =
        &run->step->failures[mr_is_stage_work(name->kind) ? name->stage : STAGES_MAX + name->kind]
                            [name->index];
    uint64_t limit = name->kind >= MR_COMMIT ? FINAL_TASK_ATTEMPTS : run->step->max_attempts;
    bool fails = *failures + 1 < limit && (run->attempt->link->worker->failing_until > world->now ||
                                           chance(world, world->failure_percent));
    *failures += fails;
    return fails;
}

static bool is_poisoned(const struct step *step, const struct mr_attempt *name)
{
    return step->is_poisoned && name->kind < MR_COMMIT && name->index == 0 &&
           step->poisoned_stage == (name->kind == MR_PLAN ? STAGES_MAX : name->stage);
}

void engine_run(struct world *world, struct mr_arena *arena, struct attempt *attempt,
                struct mr_report *report)
{
    static void (*const tasks[])(const struct execution *) = {run_plan, run_work, run_work,
                                                              run_commit, run_sweep};
    struct step *step = &attempt->job->steps[attempt->name.step];
    struct execution run = {world,        arena, attempt,
                            attempt->job, step,  unpack(world, arena, attempt->assignment).body,
                            report};
    bool fails = is_poisoned(step, &attempt->name) || is_unlucky(&run);
    if (!fails || chance(world, 50)) /* it may die with its work done */
        tasks[attempt->name.kind](&run);
    if (fails)
        *report = (struct mr_report){attempt->name, MR_FAILED, {.text = "it crashed"}};
}
