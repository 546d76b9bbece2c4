/* A task that starts in the middle of a file guesses that a record begins at its first line. A
 * quoted line break makes that wrong. So results are believed in the order of the tasks: each must
 * have begun where the one before it ended, or it runs again from there. That order also turns line
 * numbers within a range into those of the file, makes the first error the one that is named, and
 * tells when a stage has given enough rows. */
#include <inttypes.h>
#include <stdlib.h>

#include "master/scheduler/state.h"

static const struct mr_task_spec *spec_of(const struct mr_scheduled_task *task)
{
    return &task->stage->spec.tasks.items[task->index];
}

static bool continues_file(const struct mr_scheduled_task *task)
{
    const struct mr_task_spec *spec = spec_of(task);
    return task->index > 0 && spec->file_count == 1 && spec->range.begin > 0;
}

bool mr_task_guesses_begin(const struct mr_scheduled_task *task)
{
    return continues_file(task) && !spec_of(task)->range.begins_at_record;
}

static const char *keep_counter_name(struct mr_step *step, struct mr_unverified *result,
                                     const char *name)
{
    MR_EACH(known, step->counter_names)
        if (strcmp(*known, name) == 0)
            return *known;
    if (step->counter_names.count == MR_COUNTERS_MAX)
        return mr_arena_text(&result->arena, name);
    return *MR_PUSH(&step->arena, step->counter_names) = mr_arena_text(&step->arena, name);
}

void mr_unverified_keep(struct mr_scheduled_task *task, const struct mr_report *report,
                        bool began_at_record)
{
    const struct mr_work_report *work = &report->work;
    struct mr_unverified *result = task->unverified =
        mr_allocate(1, sizeof *result + report->counters.count * sizeof(struct mr_counter));
    *result = (struct mr_unverified){.began_at_record = began_at_record,
                                     .begin = work->begin,
                                     .end = work->end,
                                     .lines = work->lines,
                                     .result = work->result};
    MR_EACH(counter, report->counters)
        result->counters[result->counter_count++] = (struct mr_counter){
            keep_counter_name(task->stage->step, result, counter->name), counter->value};
    if (report->outcome == MR_SUCCEEDED && work->bad_records.count == 0 && work->notes.count == 0)
        return;
    struct mr_report troubles = {.outcome = report->outcome,
                                 .cause = report->cause,
                                 .work = {.bad_records = work->bad_records, .notes = work->notes}};
    result->troubles = MR_NEW(&result->arena, struct mr_report);
    mr_schema_copy(&result->arena, &mr_report_schema, &troubles, result->troubles);
}

bool mr_unverified_has_failed(const struct mr_scheduled_task *task)
{
    return task->unverified != NULL && task->unverified->troubles != NULL &&
           task->unverified->troubles->outcome != MR_SUCCEEDED;
}

void mr_unverified_free(struct mr_scheduled_task *task)
{
    if (task->unverified != NULL)
        mr_arena_free(&task->unverified->arena);
    free(task->unverified);
    task->unverified = NULL;
}

const char *mr_input_name(struct mr_arena *arena, const struct mr_scheduled_job *job,
                          const char *path)
{
    MR_EACH(step, job->steps) {
        struct mr_slice name = mr_slice_of(path);
        if (step->location != NULL && step->location[0] != '\0' &&
            mr_slice_skip(&name, step->location) && mr_slice_skip(&name, "/"))
            return mr_arena_format(arena, "step %" PRIu64 "'s %s", step->index + 1, name.data);
    }
    return path;
}

/* As "file:line", or NULL. */
static const char *place_of(struct mr_arena *arena, const struct mr_scheduled_stage *stage,
                            const struct mr_remark *remark)
{
    if (remark->path == NULL)
        return NULL;
    return mr_arena_format(arena, "%s:%" PRIu64,
                           mr_input_name(arena, stage->step->job, remark->path),
                           stage->line_base + remark->line);
}

static const char *place_remark(struct mr_arena *arena, const struct mr_scheduled_stage *stage,
                                const struct mr_remark *remark)
{
    const char *place = place_of(arena, stage, remark);
    return place != NULL ? mr_arena_format(arena, "%s: %s", place, remark->text)
                         : mr_arena_text(arena, remark->text);
}

void mr_stage_fail_with(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage,
                        const struct mr_report *report)
{
    struct mr_scheduled_job *job = stage->step->job;
    bool blames_later = report->faulty_step > 0 && report->faulty_step < job->steps.count;
    mr_step_fail(scheduler, blames_later ? &job->steps.items[report->faulty_step] : stage->step,
                 place_remark(&job->arena, stage, &report->cause), report->outcome == MR_BAD_USAGE);
}

static void add_note(struct mr_scheduled_stage *stage, const struct mr_remark *remark)
{
    struct mr_arena *arena = &stage->step->arena;
    MR_EACH(note, stage->tally.notes)
        if (strcmp(note->text, remark->text) == 0)
            return;
    struct mr_note note = {place_of(arena, stage, remark), mr_arena_text(arena, remark->text)};
    *MR_PUSH(arena, stage->tally.notes) = note;
}

static void add_amounts(struct mr_stage_status *sum, const struct mr_task_result *task)
{
    sum->rows += task->output.rows;
    sum->bytes += task->output.bytes;
    sum->input_bytes += task->input_bytes;
    sum->spilled_bytes += task->spilled_bytes;
    sum->task_ms += task->elapsed_ms;
    sum->largest_input_bytes = MR_MAX(sum->largest_input_bytes, task->input_bytes);
    sum->slowest_task_ms = MR_MAX(sum->slowest_task_ms, task->elapsed_ms);
}

static void add_to_tally(struct mr_scheduled_stage *stage, const struct mr_unverified *result)
{
    struct mr_arena *arena = &stage->step->arena;
    struct mr_stage_tally *tally = &stage->tally;
    add_amounts(&tally->status, &result->result);
    for (size_t i = 0; i < result->counter_count; i++)
        mr_counters_add(arena, &tally->counters, result->counters[i].name,
                        result->counters[i].value);
    if (result->troubles == NULL)
        return;
    MR_EACH(remark, result->troubles->work.bad_records)
        if (tally->bad_records.count < MR_BAD_RECORDS_SHOWN)
            *MR_PUSH(arena, tally->bad_records) = place_remark(arena, stage, remark);
    MR_EACH(remark, result->troubles->work.notes)
        if (tally->notes.count < MR_TASK_NOTES_MAX)
            add_note(stage, remark);
}

/* The error for more bad records than the step allows, or NULL. */
static const char *judge_bad_records(const struct mr_step *step)
{
    const char *first = "a bad record";
    uint64_t count = 0;
    for (size_t id = step->stages.count; id-- > 0;) {
        const struct mr_stage_tally *tally = &step->stages.items[id]->tally;
        count += mr_counters_get(tally->counters, MR_BAD_RECORDS);
        first = tally->bad_records.count > 0 ? tally->bad_records.items[0] : first;
    }
    if (count <= step->spec.max_bad_records)
        return NULL;
    if (step->spec.max_bad_records == 0)
        return first;
    return mr_arena_format(
        &step->job->arena,
        "%s\nthat is the first of more bad records than --max-bad-records %" PRIu64 " allows",
        first, step->spec.max_bad_records);
}

/* False if the stage is gone. */
static bool believe(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage,
                    const struct mr_unverified *result)
{
    struct mr_step *step = stage->step;
    enum mr_task_outcome outcome =
        result->troubles != NULL ? result->troubles->outcome : MR_SUCCEEDED;
    if (outcome == MR_REFUTED) {
        mr_step_refuted(scheduler, step,
                        place_remark(&step->job->arena, stage, &result->troubles->cause));
        return false;
    }
    add_to_tally(stage, result);
    const char *too_many =
        mr_counters_get(stage->tally.counters, MR_BAD_RECORDS) > 0 ? judge_bad_records(step) : NULL;
    if (too_many != NULL)
        mr_step_fail(scheduler, step, too_many, false);
    else if (outcome != MR_SUCCEEDED)
        mr_stage_fail_with(scheduler, stage, result->troubles);
    return too_many == NULL && outcome == MR_SUCCEEDED;
}

void mr_frontier_advance(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage)
{
    while (!mr_stage_is_verified(stage)) {
        struct mr_scheduled_task *task = &stage->tasks.items[stage->frontier];
        const struct mr_unverified *result = task->unverified;
        if (result == NULL)
            return;
        if (mr_task_guesses_begin(task) && !result->began_at_record &&
            result->begin != task->begin) {
            mr_step_log(scheduler, stage->step->job, stage->step->index,
                        "%s began inside a record, and runs again", mr_task_label(task).text);
            mr_task_undo(scheduler, task);
            return;
        }
        if (!believe(scheduler, stage, result))
            return;
        stage->frontier++;
        if (stage->spec.enough_rows > 0 && stage->tally.status.rows >= stage->spec.enough_rows)
            mr_stage_cut(scheduler, stage, stage->frontier);
        bool next_continues = !mr_stage_is_verified(stage) && continues_file(task + 1);
        stage->line_base = next_continues ? stage->line_base + result->lines : 0;
        if (next_continues)
            task[1].begin = result->end;
        mr_unverified_free(task);
    }
    mr_step_finish_if_complete(scheduler, stage->step);
}
