#include "master/scheduler/state.h"

bool mr_task_is_running(const struct mr_scheduled_task *task)
{
    return task->attempts[0] != NULL || task->attempts[1] != NULL;
}

static struct mr_heap *queue_of(const struct mr_scheduled_task *task)
{
    struct mr_scheduled_stage *stage = task->stage;
    return task->host != NULL ? &stage->host_queues[task->host - stage->step->hosts.items]
                              : &stage->queue;
}

/* A backup waits behind all tasks that are not running at all. */
void mr_task_enqueue(struct mr_scheduled_task *task)
{
    task->stage->queued += task->queued.place == 0;
    mr_heap_put(queue_of(task), &task->queued, mr_task_is_running(task), task->index);
}

void mr_task_dequeue(struct mr_scheduled_task *task)
{
    task->stage->queued -= task->queued.place != 0;
    mr_heap_remove(queue_of(task), &task->queued);
}

void mr_task_retry(struct mr_scheduled_task *task)
{
    if (!mr_task_is_running(task))
        mr_task_enqueue(task);
}

struct mr_attempt mr_task_attempt_name(const struct mr_scheduled_task *task, uint64_t serial)
{
    const struct mr_scheduled_stage *stage = task->stage;
    const struct mr_step *step = stage->step;
    return (struct mr_attempt){.job = step->job->record.uid,
                               .step = step->index,
                               .generation = step->generation,
                               .kind = stage->kind,
                               .stage = stage->id,
                               .index = task->index,
                               .serial = serial};
}

static void stop_attempts(struct mr_scheduler *scheduler, struct mr_scheduled_task *task)
{
    mr_task_dequeue(task);
    for (size_t i = 0; i < MR_COUNT(task->attempts); i++)
        if (task->attempts[i] != NULL)
            mr_attempt_stop(scheduler, task->attempts[i]);
}

void mr_task_set_holder(struct mr_scheduled_task *task, struct mr_worker *holder)
{
    if (task->holder != NULL)
        LIST_REMOVE(task, held);
    if (holder != NULL)
        LIST_INSERT_HEAD(&holder->held, task, held);
    task->holder = holder;
    task->heir = NULL;
    task->moved_after = 0;
    mr_arena_free(&task->stage->holders_arena);
    task->stage->holders.count = 0;
}

void mr_task_retire(struct mr_scheduler *scheduler, struct mr_scheduled_task *task)
{
    stop_attempts(scheduler, task);
    mr_task_set_holder(task, NULL);
    mr_unverified_free(task);
    task->stage->done -= task->is_done;
    task->is_done = false;
}

void mr_task_undo(struct mr_scheduler *scheduler, struct mr_scheduled_task *task)
{
    struct mr_attempt winner = mr_task_attempt_name(task, task->serial);
    if (task->holder != NULL)
        mr_worker_send(scheduler, task->holder, MR_MESSAGE_KILL, &winner);
    mr_task_retire(scheduler, task);
    mr_task_enqueue(task);
}

static void win(struct mr_scheduler *scheduler, struct mr_scheduled_task *task,
                struct mr_worker *worker, const struct mr_report *report)
{
    struct mr_scheduled_stage *stage = task->stage;
    struct mr_arena *arena = &stage->step->arena;
    stop_attempts(scheduler, task);
    task->is_done = true;
    task->serial = report->attempt.serial;
    stage->done++;
    task->parts = (mr_parts){0};
    MR_EACH(part, report->work.parts)
        mr_schema_copy(arena, &mr_part_schema, part, MR_PUSH(arena, task->parts));
    if (report->outcome == MR_SUCCEEDED && stage->spec.output == MR_OUTPUT_RUNS)
        mr_task_set_holder(task, worker);
}

/* This waits until the new runs are there, since until then the readers may yet all finish. */
static void restart_readers_if_changed(struct mr_scheduler *scheduler,
                                       const struct mr_scheduled_task *task, uint64_t new_serial)
{
    struct mr_scheduled_stage *stage = task->stage;
    if (!stage->spec.is_nondeterministic || !stage->has_been_read || new_serial == task->serial)
        return;
    mr_step_log(scheduler, stage->step->job, stage->step->index,
                "%s ran again and may differ, so all reduces start again",
                mr_task_label(task).text);
    mr_stage_restart_readers(scheduler, stage);
}

/* A task that met bad input is done too, for now: it may only have begun in the wrong place. */
void mr_task_finish(struct mr_scheduler *scheduler, struct mr_scheduled_task *task,
                    struct mr_worker *worker, const struct mr_report *report, bool began_at_record)
{
    struct mr_scheduled_stage *stage = task->stage;
    bool is_verified = task->index < stage->frontier;
    if (is_verified && !began_at_record && mr_task_guesses_begin(task) &&
        report->work.begin != task->begin) {
        mr_worker_send(scheduler, worker, MR_MESSAGE_KILL, &report->attempt);
        mr_task_retry(task);
        return;
    }
    if (is_verified && report->outcome != MR_SUCCEEDED) {
        mr_stage_fail_with(scheduler, stage, report);
        return;
    }
    restart_readers_if_changed(scheduler, task, report->attempt.serial);
    win(scheduler, task, worker, report);
    if (is_verified)
        return;
    mr_unverified_keep(task, report, began_at_record);
    mr_frontier_advance(scheduler, stage);
}

static struct mr_scheduled_task *find_offered(const struct mr_scheduled_job *job,
                                              const struct mr_attempt *name)
{
    if (job == NULL || name->step >= job->steps.count || !mr_is_stage_work(name->kind))
        return NULL;
    const struct mr_step *step = &job->steps.items[name->step];
    if (name->generation != step->generation || name->stage >= step->stages.count)
        return NULL;
    const struct mr_scheduled_stage *stage = step->stages.items[name->stage];
    return name->index < stage->tasks.count ? &stage->tasks.items[name->index] : NULL;
}

/* Nothing tells which runs of a volatile stage an offered task has read. */
static bool reads_volatile(const struct mr_scheduled_stage *stage)
{
    MR_EACH(edge, stage->spec.edges)
        if (mr_stage_producer(stage, edge)->is_volatile)
            return true;
    return false;
}

void mr_offer_consider(struct mr_scheduler *scheduler, struct mr_worker *worker,
                       const struct mr_report *report)
{
    struct mr_scheduled_job *job = mr_job_by_uid(scheduler, report->attempt.job);
    struct mr_scheduled_task *task = find_offered(job, &report->attempt);
    if (task != NULL && task->is_done && task->serial == report->attempt.serial) {
        if (task->holder != NULL && task->holder != worker)
            mr_draining_consider_copy(scheduler, task, worker, report);
        return;
    }
    if (task == NULL || task->is_done || report->outcome != MR_SUCCEEDED ||
        reads_volatile(task->stage)) {
        mr_worker_send(scheduler, worker, MR_MESSAGE_KILL, &report->attempt);
        return;
    }
    mr_step_log(scheduler, job, report->attempt.step, "%s was kept by %s", mr_task_label(task).text,
                worker->registration.name);
    mr_task_finish(scheduler, task, worker, report, false);
    mr_job_refresh(scheduler, job);
}
