#include <inttypes.h>
#include <stdlib.h>

#include "master/scheduler/state.h"

enum { EXTRA_FETCH_FAILURES = 12, FINAL_TASK_ATTEMPTS_MIN = 4 };

void mr_attempt_start(struct mr_scheduler *scheduler, struct mr_scheduled_task *task,
                      struct mr_worker *worker)
{
    struct mr_scheduled_stage *stage = task->stage;
    struct mr_scheduled_job *job = stage->step->job;
    struct mr_running *attempt = mr_allocate(1, sizeof *attempt);
    *attempt = (struct mr_running){
        .job = job,
        .task = task,
        .worker = worker,
        .name = mr_task_attempt_name(task, ++scheduler->last_serial),
        .label = mr_task_label(task),
        .started = scheduler->now,
        .spared_until = mr_preemption_spared_until(scheduler, task),
        .begins_at_record = task->index <= stage->frontier,
        .is_backup = mr_task_is_running(task),
        .is_retry = task->starts++ > 0 && !mr_task_is_running(task),
    };
    attempt->name.job = memcpy(attempt->job_uid, job->record.uid, MR_UID_SIZE);
    task->attempts[task->attempts[0] != NULL] = attempt;
    mr_task_dequeue(task);
    LIST_INSERT_HEAD(&worker->attempts, attempt, on_worker);
    TAILQ_INSERT_TAIL(&job->attempts, attempt, in_job);
    mr_backups_watch(attempt);
    mr_job_set_build(job, worker->build);
    mr_share_take_slot(scheduler, job);
    worker->running++;
    stage->attempts++;
    MR_EACH(edge, stage->spec.edges)
        mr_stage_producer(stage, edge)->has_been_read = true;
    if (job->record.status.state == MR_JOB_QUEUED)
        job->record.status.state = MR_JOB_RUNNING;
    mr_step_log(scheduler, job, attempt->name.step, "%s started on %s%s", attempt->label.text,
                worker->registration.name, attempt->is_backup ? " as a backup" : "");
    mr_assignment_send(scheduler, attempt);
    mr_worker_refresh(scheduler, worker);
    mr_job_refresh(scheduler, job);
}

static void leave_task(struct mr_running *attempt)
{
    struct mr_scheduled_task *task = attempt->task;
    mr_backups_unwatch(attempt);
    task->attempts[task->attempts[0] != attempt] = NULL;
}

void mr_attempt_stop(struct mr_scheduler *scheduler, struct mr_running *attempt)
{
    leave_task(attempt);
    attempt->task = NULL;
    mr_worker_send(scheduler, attempt->worker, MR_MESSAGE_KILL, &attempt->name);
}

static void succeed(struct mr_scheduler *scheduler, const struct mr_running *attempt,
                    const struct mr_report *report, struct mr_arena *arena)
{
    struct mr_scheduled_task *task = attempt->task;
    struct mr_step *step = task->stage->step;
    mr_backups_learn(scheduler, attempt);
    for (; task->failures_blamed < task->failed_on.count; task->failures_blamed++)
        if (task->failed_on.items[task->failures_blamed] != attempt->worker->id)
            mr_worker_strike(scheduler, attempt->job, task->failed_on.items[task->failures_blamed],
                             task->last_cause);
    if (attempt->name.kind == MR_PLAN)
        mr_step_planned(scheduler, step, &report->plan, arena);
    else if (attempt->name.kind == MR_COMMIT)
        mr_step_committed(scheduler, step, report->commit.location);
    else if (attempt->name.kind == MR_SWEEP)
        mr_job_swept(scheduler, attempt->job);
    else
        mr_task_finish(scheduler, task, attempt->worker, report, attempt->begins_at_record);
}

static const char *describe_input(struct mr_arena *arena, const struct mr_scheduled_task *task)
{
    const struct mr_stage *stage = &task->stage->spec;
    const struct mr_task_spec *split = &stage->tasks.items[task->index];
    if (split->file_count == 0)
        return "";
    const char *path = mr_input_name(arena, task->stage->step->job,
                                     stage->files.items[split->first_file].stored.path);
    if (split->file_count > 1)
        return mr_arena_format(arena, " (%s and %" PRIu64 " more files)", path,
                               split->file_count - 1);
    return mr_arena_format(arena, " (%s, bytes %" PRIu64 "-%" PRIu64 ")", path, split->range.begin,
                           split->range.end);
}

static uint64_t attempts_allowed(const struct mr_spec *spec, enum mr_task_kind kind)
{
    if (kind == MR_REDUCE && spec->max_reduce_attempts > 0)
        return spec->max_reduce_attempts;
    /* A commit that dies may have published already, which only another attempt can find out. */
    return MR_MAX(spec->max_attempts, kind >= MR_COMMIT ? FINAL_TASK_ATTEMPTS_MIN : 1);
}

static void fail(struct mr_scheduler *scheduler, const struct mr_running *attempt,
                 const struct mr_report *report)
{
    struct mr_scheduled_task *task = attempt->task;
    struct mr_step *step = task->stage->step;
    struct mr_scheduled_job *job = attempt->job;
    *MR_PUSH(&step->arena, task->failed_on) = attempt->worker->id;
    task->last_cause = mr_arena_text(&step->arena, report->cause.text);
    if (++task->failures < attempts_allowed(&step->spec, attempt->name.kind)) {
        mr_task_retry(task);
    } else if (attempt->name.kind == MR_SWEEP) {
        mr_job_note(job, "warning: temporary files are left: %s", report->cause.text);
        mr_job_swept(scheduler, job);
    } else {
        mr_step_fail(scheduler, step,
                     mr_arena_format(&job->arena, "%s%s failed %" PRIu32 " time%s, last on %s: %s",
                                     attempt->label.text, describe_input(&job->arena, task),
                                     task->failures, task->failures == 1 ? "" : "s",
                                     attempt->worker->registration.name, report->cause.text),
                     false);
    }
}

/* NULL if those runs are no longer the ones that count. */
static struct mr_scheduled_task *find_producer(const struct mr_scheduled_stage *reader,
                                               const struct mr_map_output *output)
{
    MR_EACH(edge, reader->spec.edges) {
        const struct mr_scheduled_stage *stage = mr_stage_producer(reader, edge);
        if (output->map >= stage->tasks.count)
            continue;
        struct mr_scheduled_task *task = &stage->tasks.items[output->map];
        if (task->holder != NULL && task->serial == output->serial)
            return task;
    }
    return NULL;
}

/* The producers run again, elsewhere if they can, and the reader loses no attempt. */
static void blame_producers(struct mr_scheduler *scheduler, const struct mr_running *attempt,
                            const struct mr_report *report)
{
    struct mr_scheduled_task *reader = attempt->task;
    struct mr_step *step = reader->stage->step;
    uint64_t suspect = 0, most_failures = 0;
    mr_task_retry(reader);
    MR_EACH(output, report->unfetched) {
        struct mr_scheduled_task *producer = find_producer(reader->stage, output);
        if (producer == NULL || attempt->name.serial <= producer->moved_after)
            continue;
        suspect = *MR_PUSH(&step->arena, producer->failed_on) = producer->holder->id;
        producer->failures_blamed = producer->failed_on.count;
        producer->fetch_failures++;
        most_failures = MR_MAX(most_failures, producer->fetch_failures);
        mr_task_undo(scheduler, producer);
    }
    if (suspect != 0)
        mr_worker_strike(scheduler, step->job, suspect, report->cause.text);
    if (most_failures >= step->spec.max_attempts + EXTRA_FETCH_FAILURES)
        mr_step_fail(scheduler, step,
                     mr_arena_format(&step->job->arena,
                                     "a map's runs were lost %" PRIu64 " times: %s", most_failures,
                                     report->cause.text),
                     false);
}

static void judge(struct mr_scheduler *scheduler, const struct mr_running *attempt,
                  const struct mr_report *report, struct mr_arena *arena)
{
    struct mr_scheduled_task *task = attempt->task;
    bool is_final = report->outcome == MR_BAD_INPUT || report->outcome == MR_BAD_USAGE ||
                    report->outcome == MR_REFUTED;
    if (report->outcome == MR_SUCCEEDED)
        succeed(scheduler, attempt, report, arena);
    else if (is_final && mr_is_stage_work(attempt->name.kind))
        mr_task_finish(scheduler, task, attempt->worker, report, attempt->begins_at_record);
    else if (is_final && attempt->name.kind != MR_SWEEP)
        mr_stage_fail_with(scheduler, task->stage, report);
    else if (report->outcome == MR_FETCH_FAILED && task->stage->spec.edges.count > 0)
        blame_producers(scheduler, attempt, report);
    else
        fail(scheduler, attempt, report);
}

static void tell_of_end(struct mr_scheduler *scheduler, const struct mr_running *attempt,
                        const struct mr_report *report)
{
    static const char *const verbs[] = {"", "succeeded", "failed", "was stopped", "was lost"};
    enum mr_ending ending = report == NULL                    ? MR_ENDING_LOST
                            : attempt->task == NULL           ? MR_ENDING_STOPPED
                            : report->outcome != MR_SUCCEEDED ? MR_ENDING_FAILED
                                                              : MR_ENDING_SUCCEEDED;
    struct mr_attempt_view view = mr_attempt_view_of(attempt, scheduler->now, ending);
    bool has_cause = ending == MR_ENDING_FAILED ||
                     (ending == MR_ENDING_SUCCEEDED && report->cause.text[0] != '\0');
    mr_step_log(scheduler, attempt->job, attempt->name.step, "%s %s on %s%s%s", attempt->label.text,
                verbs[ending], view.worker, has_cause ? ": " : "",
                has_cause ? report->cause.text : "");
    if (scheduler->actions.attempt_ended != NULL)
        scheduler->actions.attempt_ended(scheduler->actions.owner, &attempt->job->record, &view,
                                         report);
}

void mr_attempt_end(struct mr_scheduler *scheduler, struct mr_running *attempt,
                    const struct mr_report *report, struct mr_arena *arena)
{
    struct mr_scheduled_job *job = attempt->job;
    struct mr_scheduled_task *task = attempt->task;
    tell_of_end(scheduler, attempt, report);
    LIST_REMOVE(attempt, on_worker);
    TAILQ_REMOVE(&job->attempts, attempt, in_job);
    mr_share_leave_slot(scheduler, job, scheduler->now - attempt->started);
    attempt->worker->running--;
    if (task != NULL)
        leave_task(attempt);
    if (task != NULL && report != NULL)
        judge(scheduler, attempt, report, arena);
    else if (task != NULL)
        mr_task_retry(task); /* a worker's death is not the task's fault */
    mr_job_refresh(scheduler, job);
    mr_share_keep_slot(scheduler, job, attempt->worker);
    mr_worker_refresh(scheduler, attempt->worker);
    free(attempt);
}
