/* A task whose runs are lost or released is queued again at once, but its stage runs only on
 * demand. A stage is needed until it has been verified, and after that whenever a needed reader has
 * a task to start. Edges lead to earlier stages, so one pass from the last stage to the first
 * carries a loss as far back as it must go. That is all there is to recovery. */
#include "master/scheduler/state.h"

static bool is_available(const struct mr_scheduled_stage *stage)
{
    return mr_stage_is_verified(stage) && stage->done == stage->tasks.count;
}

static bool has_only_backups_queued(const struct mr_scheduled_stage *stage)
{
    const struct mr_heap_link *first = mr_heap_first(&stage->queue);
    return stage->queued == stage->queue.count && (first == NULL || first->rank != 0);
}

static void pass_demand_on(const struct mr_scheduled_stage *reader)
{
    bool wants_to_start = reader->is_needed && reader->queued > 0;
    MR_EACH(edge, reader->spec.edges) {
        struct mr_scheduled_stage *producer = mr_stage_producer(reader, edge);
        /* To run a volatile stage again would undo its readers, which a backup is not worth. */
        producer->is_needed |=
            wants_to_start && !(producer->is_volatile && has_only_backups_queued(reader));
        producer->has_busy_reader |= reader->is_needed && !is_available(reader);
        producer->has_reader |= edge->kind != MR_EDGE_SUMMARIES;
    }
}

/* A volatile stage stays to the end, since making it again would start its readers again. */
static bool can_release(const struct mr_scheduled_stage *stage)
{
    bool may_get_reader = stage->step->control != NULL && !stage->has_last_reader &&
                          (stage->spec.is_kept || !stage->has_reader);
    return stage->spec.output == MR_OUTPUT_RUNS && !stage->is_volatile && !stage->is_needed &&
           !stage->has_busy_reader && !may_get_reader;
}

/* A worker that is not yet ready may have offers on their way, which are judged one by one. */
static void send_release(struct mr_scheduler *scheduler, const struct mr_release *release,
                         bool also_to_unready)
{
    struct mr_worker *worker;
    TAILQ_FOREACH(worker, &scheduler->workers, in_cluster)
        if (worker->is_ready || also_to_unready)
            mr_worker_send(scheduler, worker, MR_MESSAGE_RELEASE, release);
}

/* Only once the journal has the tally, or a restart would run the stage again just to count it. */
static void release_stage(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage)
{
    const struct mr_step *step = stage->step;
    if (stage->tally_write == 0)
        mr_step_save_tally(scheduler, stage);
    if (stage->tally_write > step->job->durable_writes || (stage->is_released && stage->done == 0))
        return;
    MR_EACH(task, stage->tasks) {
        if (task->holder != NULL && task->holder->is_ready)
            mr_task_retire(scheduler, task);
        mr_task_undo(scheduler, task);
    }
    stage->is_released = true;
    send_release(
        scheduler,
        &(struct mr_release){step->job->record.uid, step->index, step->generation, stage->id},
        false);
}

/* Likewise, since a restarted master would still want the runs. */
static void release_former_stages(struct mr_scheduler *scheduler, struct mr_step *step)
{
    if (step->release_write == 0 || step->release_write > step->job->durable_writes)
        return;
    step->release_write = 0;
    uint64_t generation = step->phase <= MR_STEP_RUNNING ? step->generation : MR_EVERY;
    send_release(scheduler,
                 &(struct mr_release){step->job->record.uid, step->index, generation, MR_EVERY},
                 true);
}

void mr_demand_refresh(struct mr_scheduler *scheduler, struct mr_step *step)
{
    release_former_stages(scheduler, step);
    MR_EACH(each, step->stages) {
        (*each)->is_needed = !mr_stage_is_verified(*each);
        (*each)->has_reader = (*each)->has_busy_reader = false;
    }
    if (step->control != NULL) {
        step->control->is_needed = true;
        pass_demand_on(step->control);
    }
    for (size_t id = step->stages.count; id-- > 0;) {
        struct mr_scheduled_stage *stage = step->stages.items[id];
        pass_demand_on(stage);
        stage->is_released &= !stage->is_needed;
        if (can_release(stage))
            release_stage(scheduler, stage);
    }
}

/* A task starts only when all that it reads is there, so it never holds a slot that a producer
 * needs. */
bool mr_stage_can_start(const struct mr_scheduler *scheduler,
                        const struct mr_scheduled_stage *stage)
{
    const struct mr_scheduled_job *job = stage->step->job;
    if (stage->queued == 0 || !stage->is_needed || stage->awaited_write > job->durable_writes)
        return false;
    if (mr_is_stage_work(stage->kind) && job->is_restored && scheduler->recovery_ends != 0)
        return false; /* a worker may yet offer the task */
    if (stage->kind == MR_SWEEP && job->running > 0)
        return false; /* attempts that are being stopped may still write */
    if (stage->kind == MR_PLAN && mr_host_awaited(stage->step) != NULL)
        return false;
    MR_EACH(edge, stage->spec.edges)
        if (!is_available(mr_stage_producer(stage, edge)))
            return false;
    return true;
}
