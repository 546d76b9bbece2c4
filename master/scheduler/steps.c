/* A step waits for those that it reads, runs plans and their stages, and commits. Every move is an
 * entry of the journal. The same function makes the move when it is new and after a restart, and
 * no task that follows from a move starts before its entry is durable. */
#include <inttypes.h>

#include "master/scheduler/state.h"

enum { REFUTATIONS_MAX = 2, PLANS_MAX = MR_STAGES_MAX };

bool mr_step_is_last(const struct mr_step *step)
{
    return step->index + 1 == step->job->steps.count;
}

bool mr_step_reads(const struct mr_step *step, const struct mr_step *earlier)
{
    const mr_needs *needs = &step->job->record.needs;
    if (step->index >= needs->count)
        return earlier->index + 1 == step->index;
    MR_EACH(index, needs->items[step->index].steps)
        if (*index == earlier->index)
            return true;
    return false;
}

/* The job's very first plan checks every step, so the others wait for it. */
static bool can_open(const struct mr_step *step)
{
    const struct mr_step *first = step->job->steps.items;
    for (const struct mr_step *earlier = first; earlier < step; earlier++)
        if (earlier->phase != MR_STEP_CLOSED && mr_step_reads(step, earlier))
            return false;
    return step == first || first->plans > 0 || first->refutations > 0 ||
           first->phase > MR_STEP_RUNNING;
}

/* The last step is closed only by the job's end. */
static const struct mr_step *first_unclosed(const struct mr_scheduled_job *job)
{
    const struct mr_step *step = job->steps.items;
    while (step->phase == MR_STEP_CLOSED)
        step++;
    return step;
}

void mr_steps_open(struct mr_scheduled_job *job)
{
    static const struct mr_stage no_inputs;
    const struct mr_step *shown = first_unclosed(job);
    MR_EACH(step, job->steps) {
        if (step->phase == MR_STEP_WAITING && can_open(step)) {
            step->phase = MR_STEP_RUNNING;
            mr_control_open(step, MR_PLAN, &no_inputs);
        }
        /* The last commit publishes the job's result, so nothing may be left that can fail. */
        if (step->phase == MR_STEP_COMMITTING && step->control == NULL &&
            (step == shown || !mr_step_is_last(step)))
            mr_control_open(step, MR_COMMIT, &no_inputs);
    }
    job->record.status.step = shown->index + 1;
    job->record.phase = shown->phase == MR_STEP_COMMITTING ? MR_COMMIT
                        : shown->plans > 0                 ? MR_MAP
                                                           : MR_PLAN;
}

static void close_stage(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage)
{
    if (stage == NULL)
        return;
    MR_EACH(task, stage->tasks)
        mr_task_retire(scheduler, task);
    mr_stage_free(stage);
}

void mr_step_clear(struct mr_scheduler *scheduler, struct mr_step *step)
{
    if (step->stages.count > 0 || step->release_write != 0)
        step->release_write = step->job->writes;
    close_stage(scheduler, step->control);
    MR_EACH(stage, step->stages)
        close_stage(scheduler, *stage);
    mr_arena_free(&step->arena);
    step->stages = (mr_scheduled_stages){0};
    step->control = NULL;
    step->plans = 0;
    step->result = MR_EMPTY;
    step->parts = (mr_parts){0};
    step->counter_names = (mr_texts){0};
}

/* ---- Moves ---- */

static int check_plan(const struct mr_step *step, const struct mr_step_plan *plan,
                      struct mr_error *error)
{
    const struct mr_stage *earlier[MR_STAGES_MAX];
    for (size_t id = 0; id < step->stages.count; id++)
        earlier[id] = &step->stages.items[id]->spec;
    if (step->plans == PLANS_MAX)
        return mr_fail(error, MR_ERROR_USAGE, "the step plans more often than the limit of %d",
                       PLANS_MAX);
    return mr_step_plan_check(plan, earlier, step->stages.count, error);
}

static struct mr_slice keep(struct mr_step *step, struct mr_slice bytes)
{
    return (struct mr_slice){mr_arena_copy(&step->arena, bytes), bytes.size};
}

static void free_arena(void *arena)
{
    mr_arena_free(arena);
}

/* Makes the plan last as long as the step's stages: by taking its arena, or else by a copy. */
static void keep_plan(struct mr_step *step, struct mr_step_plan *plan, struct mr_arena *arena)
{
    if (arena == NULL) {
        mr_schema_copy(&step->arena, &mr_step_plan_schema, plan, plan);
        return;
    }
    struct mr_arena *taken = MR_NEW(&step->arena, struct mr_arena);
    *taken = *arena;
    *arena = (struct mr_arena){0};
    mr_arena_defer(&step->arena, free_arena, taken);
}

static void open_sequel(struct mr_step *step, const struct mr_step_plan *plan)
{
    struct mr_arena arena = {0};
    struct mr_stage sequel = {.program = plan->memo};
    MR_EACH(id, plan->awaited)
        *MR_PUSH(&arena, sequel.edges) = (struct mr_edge){*id, MR_EDGE_SUMMARIES};
    mr_control_open(step, MR_PLAN, &sequel);
    mr_arena_free(&arena);
}

static void take_plan(struct mr_scheduler *scheduler, struct mr_step *step,
                      const struct mr_step_plan *plan)
{
    close_stage(scheduler, step->control);
    step->control = NULL;
    step->plans++;
    MR_EACH(spec, plan->stages)
        mr_stage_open(step, spec);
    MR_EACH(id, plan->released)
        step->stages.items[*id]->has_last_reader = true;
    MR_EACH(note, plan->notes)
        mr_job_note(step->job, "%s", *note);
    if (plan->has_sequel)
        open_sequel(step, plan);
    else
        step->result = plan->result;
}

/* Only after a restart. Workers may yet offer some of its runs. */
static void take_tally(struct mr_scheduler *scheduler, struct mr_step *step,
                       const struct mr_stage_tally *tally)
{
    struct mr_scheduled_stage *stage = step->stages.items[tally->status.stage - 1];
    struct mr_stage_tally kept = *tally;
    kept.begins = (mr_numbers){0};
    mr_schema_copy(&step->arena, &mr_stage_tally_schema, &kept, &stage->tally);
    mr_stage_cut(scheduler, stage, tally->begins.count);
    MR_EACH(task, stage->tasks)
        task->begin = tally->begins.items[task->index];
    stage->frontier = stage->tasks.count;
    stage->attempts = tally->status.tasks.attempts;
    stage->tally_write = step->job->writes;
    stage->is_released = true;
}

static void start_over(struct mr_scheduler *scheduler, struct mr_step *step)
{
    mr_step_clear(scheduler, step);
    step->generation++;
    step->phase = MR_STEP_WAITING;
}

static void take_restart(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                         const char *build)
{
    struct mr_status *status = &job->record.status;
    MR_EACH(step, job->steps) {
        start_over(scheduler, step);
        step->refutations = step->hosts_deadline = 0;
        step->location = NULL;
        step->saying[0] = '\0';
    }
    status->maps = status->reduces = (struct mr_progress){0};
    status->stages = (mr_stage_statuses){0};
    status->counters = (mr_counters){0};
    status->notes = (mr_texts){0};
    mr_job_note(job, "the job started again on another build, since the workers of %.*s had gone",
                MR_BUILD_DIGITS_SHOWN, build);
    job->restarts++;
    mr_job_set_build(job, NULL);
}

static void take_finish(struct mr_scheduler *scheduler, struct mr_step *step,
                        const struct mr_step_tally *tally)
{
    struct mr_scheduled_job *job = step->job;
    struct mr_step kept = {0}; /* the tally may borrow from the step's arena */
    mr_status_add(&job->arena, &job->record.status, tally);
    MR_EACH(note, tally->notes)
        mr_job_note(job, "%s", *note);
    MR_EACH(part, tally->parts)
        mr_schema_copy(&kept.arena, &mr_part_schema, part, MR_PUSH(&kept.arena, kept.parts));
    kept.result = keep(&kept, tally->result);
    mr_step_clear(scheduler, step);
    step->arena = kept.arena;
    step->parts = kept.parts;
    step->result = kept.result;
    step->phase = MR_STEP_COMMITTING;
}

static void take_commit(struct mr_scheduler *scheduler, struct mr_step *step, const char *location)
{
    step->location = mr_arena_text(&step->job->arena, location);
    step->phase = MR_STEP_CLOSED;
    step->saying[0] = '\0';
    mr_step_clear(scheduler, step);
}

static void apply(struct mr_scheduler *scheduler, struct mr_step *step,
                  const struct mr_entry *entry)
{
    switch (entry->kind) {
    case MR_ENTRY_PLANNED:
        mr_job_set_build(step->job, mr_build_named(scheduler, entry->build));
        take_plan(scheduler, step, &entry->plan);
        break;
    case MR_ENTRY_TALLIED:
        take_tally(scheduler, step, &entry->stage);
        break;
    case MR_ENTRY_REFUTED:
        start_over(scheduler, step);
        step->refutations++;
        break;
    case MR_ENTRY_FINISHED:
        take_finish(scheduler, step, &entry->finished);
        break;
    case MR_ENTRY_COMMITTED:
        take_commit(scheduler, step, entry->location);
        break;
    case MR_ENTRY_RESTARTED:
        take_restart(scheduler, step->job, entry->build);
        break;
    case MR_ENTRY_PRIORITY:
        mr_share_set_priority(scheduler, step->job, entry->priority);
        break;
    }
    mr_steps_open(step->job);
}

static bool can_follow(const struct mr_step *step, const struct mr_entry *entry)
{
    uint64_t tallied = entry->stage.status.stage - 1;
    struct mr_error ignored;
    if (entry->kind == MR_ENTRY_PRIORITY)
        return true;
    if (entry->kind == MR_ENTRY_RESTARTED)
        return mr_job_can_be_stopped(step->job);
    if (entry->kind == MR_ENTRY_COMMITTED)
        return step->phase == MR_STEP_COMMITTING && !mr_step_is_last(step);
    if (step->phase != MR_STEP_RUNNING)
        return false;
    if (entry->kind == MR_ENTRY_TALLIED)
        return tallied < step->stages.count &&
               entry->stage.begins.count <= step->stages.items[tallied]->tasks.count;
    return entry->kind != MR_ENTRY_PLANNED || check_plan(step, &entry->plan, &ignored) == 0;
}

int mr_step_replay(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                   const struct mr_entry *entry, struct mr_error *error)
{
    if (entry->step >= job->steps.count || !can_follow(&job->steps.items[entry->step], entry))
        return mr_fail(error, MR_ERROR_SYSTEM, "one of its entries is damaged");
    job->durable_writes = ++job->writes;
    if (entry->kind != MR_ENTRY_PRIORITY)
        job->record.status.state = MR_JOB_RUNNING;
    struct mr_entry kept = *entry;
    if (kept.kind == MR_ENTRY_PLANNED)
        keep_plan(&job->steps.items[kept.step], &kept.plan, NULL);
    apply(scheduler, &job->steps.items[kept.step], &kept);
    return 0;
}

static void append(struct mr_scheduler *scheduler, struct mr_step *step, struct mr_entry *entry)
{
    entry->step = step->index;
    step->job->writes++;
    scheduler->actions.append(scheduler->actions.owner, &step->job->record, entry);
}

static void move(struct mr_scheduler *scheduler, struct mr_step *step, struct mr_entry entry)
{
    append(scheduler, step, &entry);
    apply(scheduler, step, &entry);
}

/* ---- What leads to them ---- */

void mr_step_planned(struct mr_scheduler *scheduler, struct mr_step *step,
                     const struct mr_step_plan *plan, struct mr_arena *arena)
{
    struct mr_error error;
    if (check_plan(step, plan, &error) != 0) {
        mr_step_fail(scheduler, step, error.message, error.kind == MR_ERROR_USAGE);
        return;
    }
    struct mr_entry entry = {MR_ENTRY_PLANNED, .plan = *plan, .build = step->job->build->id};
    keep_plan(step, &entry.plan, arena);
    move(scheduler, step, entry);
    mr_step_finish_if_complete(scheduler, step);
}

void mr_step_save_tally(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage)
{
    struct mr_arena arena = {0};
    struct mr_entry entry = {MR_ENTRY_TALLIED, .stage = stage->tally};
    entry.stage.status = mr_stage_status_of(stage);
    MR_EACH(task, stage->tasks)
        *MR_PUSH(&arena, entry.stage.begins) = task->begin;
    append(scheduler, stage->step, &entry);
    stage->tally_write = stage->step->job->writes;
    mr_arena_free(&arena);
}

void mr_step_refuted(struct mr_scheduler *scheduler, struct mr_step *step, const char *cause)
{
    if (step->refutations == REFUTATIONS_MAX) {
        mr_step_fail(scheduler, step, cause, false);
        return;
    }
    mr_step_log(scheduler, step->job, step->index, "the plan was wrong, so it is made again: %s",
                cause);
    move(scheduler, step, (struct mr_entry){MR_ENTRY_REFUTED});
}

void mr_steps_restart(struct mr_scheduler *scheduler, struct mr_scheduled_job *job)
{
    mr_job_log(scheduler, job, "no worker of its build can go on with it, so the job starts again");
    move(scheduler, job->steps.items,
         (struct mr_entry){MR_ENTRY_RESTARTED, .build = job->build->id});
}

void mr_steps_set_priority(struct mr_scheduler *scheduler, struct mr_scheduled_job *job,
                           enum mr_priority priority)
{
    mr_job_log(scheduler, job, "its priority is now %s", mr_priority_names[priority]);
    move(scheduler, job->steps.items, (struct mr_entry){MR_ENTRY_PRIORITY, .priority = priority});
    job->order_write = job->writes;
}

static bool has_note(const struct mr_step *step, size_t stages, const char *text)
{
    for (size_t id = 0; id < stages; id++)
        MR_EACH(note, step->stages.items[id]->tally.notes)
            if (strcmp(note->text, text) == 0)
                return true;
    return false;
}

/* They are held back until now, since a stage that is dropped takes its notes along. */
static void gather_notes(struct mr_arena *arena, const struct mr_scheduled_stage *stage,
                         mr_texts *notes)
{
    MR_EACH(text, stage->tally.bad_records)
        *MR_PUSH(arena, *notes) = mr_arena_format(arena, "warning: skipped %s", *text);
    MR_EACH(note, stage->tally.notes) {
        struct mr_slice text = mr_slice_of(note->text);
        const char *mark = mr_slice_skip(&text, "warning: ") ? "warning: " : "";
        if (has_note(stage->step, stage->id, note->text))
            continue;
        *MR_PUSH(arena, *notes) =
            note->place != NULL ? mr_arena_format(arena, "%s%s: %s", mark, note->place, text.data)
                                : note->text;
    }
}

void mr_step_finish_if_complete(struct mr_scheduler *scheduler, struct mr_step *step)
{
    if (step->phase != MR_STEP_RUNNING || step->control != NULL)
        return;
    MR_EACH(stage, step->stages)
        if (!mr_stage_is_verified(*stage))
            return;
    struct mr_arena arena = {0};
    struct mr_step_tally tally = {.result = step->result};
    mr_step_sum_up(&arena, step, &tally);
    MR_EACH(stage, tally.stages)
        stage->tasks.done = stage->tasks.total;
    MR_EACH(stage, step->stages) {
        gather_notes(&arena, *stage, &tally.notes);
        MR_EACH(task, (*stage)->tasks)
            MR_EACH(part, task->parts)
                *MR_PUSH(&arena, tally.parts) = *part;
    }
    move(scheduler, step, (struct mr_entry){MR_ENTRY_FINISHED, .finished = tally});
    mr_arena_free(&arena);
}

void mr_step_committed(struct mr_scheduler *scheduler, struct mr_step *step, const char *location)
{
    if (!mr_step_is_last(step)) {
        move(scheduler, step, (struct mr_entry){MR_ENTRY_COMMITTED, .location = location});
        return;
    }
    if (mr_has_spooled_output(&step->job->record))
        MR_EACH(part, step->parts)
            step->job->record.result_bytes += part->size;
    mr_job_end(scheduler, step->job, MR_JOB_SUCCEEDED, NULL, false);
}
