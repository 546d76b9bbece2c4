/* How a job must end is worked out here from its input alone, with no splits and no attempts. */
#include <stdlib.h>

#include "tests/sim/sim.h"

struct job *job_by_uid(const struct world *world, const char *uid)
{
    uint64_t index = strtoull(uid, NULL, 16);
    REQUIRE(world, index < world->jobs.count, "nobody submitted a job %s", uid);
    return &world->jobs.items[index];
}

const char *file_path(struct mr_arena *arena, const struct step *step, uint64_t file)
{
    if (step->hosts > 0)
        return mr_arena_format(arena, MR_HOST_SCHEME "w%" PRIu64 "/in/%" PRIu64, file % step->hosts,
                               file);
    return mr_arena_format(arena, "/in/%" PRIu64, file);
}

void require_counters(struct world *world, const struct job *job, mr_counters counters)
{
    mr_counters calm = {0};
    for (uint64_t step = 0; step < job->step_count; step++)
        graph_evaluate(&world->arena, &job->steps[step], &calm);
    REQUIRE(world, counters.count == calm.count, "job %" PRIu64 " has %zu counters, not %zu",
            job->id, counters.count, calm.count);
    MR_EACH(counter, calm)
        REQUIRE(world, mr_counters_get(counters, counter->name) == counter->value,
                "job %" PRIu64 " counts %" PRIu64 " %s, and a calm run %" PRIu64, job->id,
                mr_counters_get(counters, counter->name), counter->name, counter->value);
}

static void invent_input(struct world *world, struct step *step)
{
    uint64_t quoted_percent = chance(world, 50) ? below(world, 70) : 0;
    uint64_t bad_percent = chance(world, 15) ? 10 : 0;
    step->file_count = chance(world, 3) ? 0 : between(world, 1, FILES_MAX);
    for (uint64_t file = 0; file < step->file_count; file++) {
        uint64_t size = between(world, 1, LINES_MAX / FILES_MAX);
        for (uint64_t line = 0; line < size; line++)
            step->lines[step->line_count++] = line > 0 && chance(world, quoted_percent)
                                                  ? CONTINUATION
                                              : !chance(world, bad_percent) ? RECORD
                                              : chance(world, 85)           ? BAD_RECORD
                                                                            : UNREADABLE;
        step->file_begins[file + 1] = step->line_count;
    }
}

static const char *input_error(struct mr_arena *arena, const struct step *step)
{
    const char *first_bad = NULL;
    for (uint64_t line = 0, file = 0, bad_records = 0; line < step->line_count; line++) {
        file += line == step->file_begins[file + 1];
        if (step->lines[line] < BAD_RECORD)
            continue;
        const char *text =
            mr_arena_format(arena, "%s:%" PRIu64 ": %s", file_path(arena, step, file),
                            line - step->file_begins[file] + 1,
                            step->lines[line] == BAD_RECORD ? "bad" : "unreadable");
        if (step->lines[line] == UNREADABLE)
            return text;
        first_bad = first_bad != NULL ? first_bad : text;
        if (++bad_records > step->max_bad_records)
            return first_bad;
    }
    return NULL;
}

static bool is_clean(const struct step *step)
{
    for (uint64_t line = 0; line < step->line_count; line++)
        if (step->lines[line] >= BAD_RECORD)
            return false;
    return true;
}

/* Some record of a scan that runs to its end does not fit the first plans. */
static const char *invent_misfit(struct world *world, struct step *step, bool may_fail)
{
    step->misfit_stage = below(world, step->stage_count);
    step->misfit_line = below(world, step->line_count);
    const struct stage *stage = &step->stages[step->misfit_stage];
    if (!stage->is_scan || stage->enough_rows > 0 || step->line_count == 0 ||
        step->lines[step->misfit_line] != RECORD)
        return NULL;
    step->wrong_plans = between(world, 1, REFUTATIONS_MAX + may_fail);
    return step->wrong_plans > REFUTATIONS_MAX ? "a misfit" : NULL;
}

static const char *invent_poison(struct world *world, struct step *step)
{
    step->is_poisoned = true;
    step->poisoned_stage = below(world, step->stage_count);
    const struct stage *stage = &step->stages[step->poisoned_stage];
    if (stage->is_scan ? step->file_count > 0 && chance(world, 70) : stage->tasks > 0)
        return mr_task_kind_names[stage->is_scan ? MR_MAP : MR_REDUCE];
    step->poisoned_stage = STAGES_MAX;
    return mr_task_kind_names[MR_PLAN];
}

/* Returns how the step's error starts, or NULL. It has one reason to fail at most. */
static const char *invent_step(struct world *world, struct step *step)
{
    invent_input(world, step);
    graph_invent(world, step, is_clean(step));
    step->hosts = chance(world, 15) ? between(world, 1, MR_MIN(world->workers.count, 2)) : 0;
    step->program = step->hosts == 0 && chance(world, 15) ? RARE_JOB : COMMON_JOB;
    step->max_attempts = between(world, 1, 4);
    step->max_bad_records = below(world, 6);
    const char *error = input_error(&world->arena, step);
    const char *misfit = chance(world, 30) ? invent_misfit(world, step, error == NULL) : NULL;
    if (error != NULL || misfit != NULL || !chance(world, 6))
        return error != NULL ? error : misfit;
    step->is_misspelt = chance(world, 25);
    return step->is_misspelt ? "no such column" : invent_poison(world, step);
}

static void invent_needs(struct world *world, struct job *job)
{
    bool is_chain = chance(world, 30); /* which is what no list means */
    for (uint64_t step = 0; step < job->step_count; step++) {
        mr_numbers needs = {0};
        job->steps[step].needs = is_chain ? (1U << step) / 2 : below(world, 1U << step);
        for (uint64_t earlier = 0; earlier < step; earlier++)
            if (job->steps[step].needs >> earlier & 1)
                *MR_PUSH(&world->arena, needs) = earlier;
        if (!is_chain)
            MR_PUSH(&world->arena, job->submission.needs)->steps = needs;
    }
}

void put_setting(struct mr_arena *arena, struct mr_node *spec, const char *key, const char *text)
{
    mr_node_put(arena, spec, (struct mr_node){.key = key, .text = text});
}

static struct mr_node write_spec(struct world *world, const struct step *step)
{
    struct mr_arena *arena = &world->arena;
    struct mr_node spec = {MR_NODE_MAP, .text = ""};
    put_setting(arena, &spec, "job", step->program);
    put_setting(arena, &spec, "max_attempts",
                mr_arena_format(arena, "%" PRIu64, step->max_attempts));
    put_setting(arena, &spec, "max_bad_records",
                mr_arena_format(arena, "%" PRIu64, step->max_bad_records));
    if (step->hosts > 0)
        put_setting(arena, &spec, "hosts", step->hosts == 1 ? "w0" : "w0,w1");
    if (chance(world, 20))
        put_setting(arena, &spec, "no_speculation", "yes");
    return spec;
}

static void invent_job(struct world *world, struct job *job, size_t index)
{
    struct mr_arena *arena = &world->arena;
    struct mr_node *spec = NULL;
    job->submission = (struct mr_submission){mr_arena_format(arena, "%0*zx", MR_UID_SIZE, index),
                                             {MR_NODE_LIST, .text = ""}};
    do {
        struct step *step = &job->steps[job->step_count++];
        step->expected_error = invent_step(world, step);
        *(spec = MR_PUSH(arena, job->submission.steps.children)) = write_spec(world, step);
    } while (job->step_count < STEPS_MAX && chance(world, 25));
    invent_needs(world, job);
    put_setting(arena, spec, "output", mr_arena_format(arena, "/out/%zu", index));
    job->submission.owner = chance(world, 50) ? "ann" : "bob";
    put_setting(arena, spec, "priority", mr_priority_names[below(world, MR_PRIORITIES)]);
    if (chance(world, 15)) {
        job->max_slots = between(world, 1, 3);
        put_setting(arena, spec, "max_slots", mr_arena_format(arena, "%" PRIu64, job->max_slots));
    }
    if (chance(world, 10)) {
        job->timeout = between(world, 1, world->storm_ends - world->now);
        put_setting(arena, spec, "timeout", mr_arena_format(arena, "%" PRIu64 "ms", job->timeout));
    }
}

void workload_invent(struct world *world, size_t job_count)
{
    world->jobs.items = MR_NEW_ARRAY(&world->arena, struct job, job_count);
    world->jobs.count = job_count;
    for (size_t index = 0; index < job_count; index++) {
        struct job *job = &world->jobs.items[index];
        invent_job(world, job, index);
        schedule(world, below(world, (world->storm_ends - world->now) / 3),
                 (struct event){client_submit, job});
    }
}
