#include "master/scheduler/state.h"
#include "proto/map_outputs.h"

/* Every reader is told of every producer, so the list is packed only once. */
static void list_holders(struct mr_scheduled_stage *stage)
{
    struct mr_arena *arena = &stage->holders_arena, scratch = {0};
    stage->holders = (mr_holders){0};
    MR_EACH(task, stage->tasks)
        task->holder->holder_place = SIZE_MAX;
    MR_EACH(task, stage->tasks) {
        struct mr_worker *worker = task->holder;
        if (worker->holder_place == SIZE_MAX) {
            worker->holder_place = stage->holders.count;
            *MR_PUSH(arena, stage->holders) =
                (struct mr_holder){worker->registration.name, worker->registration.address};
        }
    }
    mr_map_outputs *outputs = MR_NEW_ARRAY(&scratch, mr_map_outputs, stage->holders.count);
    MR_EACH(task, stage->tasks)
        *MR_PUSH(&scratch, outputs[task->holder->holder_place]) =
            (struct mr_map_output){task->index, task->serial};
    for (size_t place = 0; place < stage->holders.count; place++)
        stage->holders.items[place].outputs = mr_map_outputs_pack(arena, outputs[place]);
    mr_arena_free(&scratch);
}

static struct mr_share share_of(const struct mr_edge *edge, const struct mr_stage *producer,
                                uint64_t reader)
{
    struct mr_share share = {reader, 1, 0, producer->tasks.count};
    if (edge->kind == MR_EDGE_BROADCAST) {
        share.first_partition = 0;
        share.partition_count = producer->partitions;
    } else if (edge->kind == MR_EDGE_SUMMARIES) {
        share.first_partition = producer->partitions;
    }
    return edge->kind == MR_EDGE_SHARES ? edge->shares.items[reader] : share;
}

static struct mr_feed describe_feed(struct mr_arena *arena, const struct mr_running *attempt,
                                    const struct mr_edge *edge)
{
    struct mr_scheduled_stage *producer = mr_stage_producer(attempt->task->stage, edge);
    struct mr_feed feed = {producer->id, share_of(edge, &producer->spec, attempt->name.index)};
    if (feed.share.partition_count == 0 || feed.share.producer_count == 0)
        return feed;
    if (producer->holders.count == 0)
        list_holders(producer);
    feed.holders.items = MR_NEW_ARRAY(arena, struct mr_holder, producer->holders.count);
    MR_EACH(holder, producer->holders) {
        struct mr_holder *told = &feed.holders.items[feed.holders.count++];
        *told = *holder;
        told->is_local = holder->name == attempt->worker->registration.name;
    }
    return feed;
}

static struct mr_plan_order order_plan(struct mr_arena *arena, const struct mr_step *step)
{
    const struct mr_scheduled_job *job = step->job;
    struct mr_plan_order order = {MR_MIN(job->build->usable_slots, job->max_slots),
                                  step->control->spec.program, .refutations = step->refutations};
    for (const struct mr_step *earlier = job->steps.items; earlier < step; earlier++)
        if (mr_step_reads(step, earlier))
            *MR_PUSH(arena, order.results) =
                (struct mr_step_result){earlier->index, earlier->spec.name, earlier->location};
    if (job->steps.count > 1 && step->index == 0 && step->refutations == 0 && step->plans == 0)
        order.steps = job->record.steps;
    return order;
}

static struct mr_work_order order_work(struct mr_arena *arena, const struct mr_running *attempt)
{
    const struct mr_stage *stage = &attempt->task->stage->spec;
    const struct mr_task_spec *task = &stage->tasks.items[attempt->name.index];
    struct mr_work_order order = {.program = stage->program,
                                  .argument = task->argument,
                                  .range = task->range,
                                  .output = stage->output,
                                  .task_count = stage->tasks.count,
                                  .partitions = stage->partitions};
    if (attempt->begins_at_record && mr_task_guesses_begin(attempt->task))
        order.range = (struct mr_range){attempt->task->begin, task->range.end, true};
    for (size_t i = 0; i < task->file_count; i++) {
        const struct mr_stage_file *file = &stage->files.items[task->first_file + i];
        if (i == 0 || file->layout != file[-1].layout)
            *MR_PUSH(arena, order.layouts) = stage->layouts.items[file->layout];
        *MR_PUSH(arena, order.files) =
            (struct mr_stage_file){file->stored, order.layouts.count - 1};
    }
    return order;
}

static struct mr_commit_order order_commit(const struct mr_scheduler *scheduler,
                                           const struct mr_step *step)
{
    const struct mr_job_record *record = &step->job->record;
    struct mr_commit_order order = {step->parts, step->result, record->steps,
                                    record->status.counters};
    if (mr_step_is_last(step)) {
        order.wants_preview = scheduler->settings.wants_previews;
        order.stages = record->status.stages;
    }
    return order;
}

/* A job that has started again numbers its steps on, so that none finds its former result. */
static struct mr_destination destination_of(const struct mr_scheduler *scheduler,
                                            const struct mr_step *step)
{
    const struct mr_scheduled_job *job = step->job;
    return (struct mr_destination){job->output,
                                   job->record.uid,
                                   job->restarts * MR_STEPS_MAX + step->index,
                                   mr_step_is_last(step),
                                   job->overwrite,
                                   .has_no_journal = scheduler->settings.has_no_journal};
}

void mr_assignment_send(struct mr_scheduler *scheduler, const struct mr_running *attempt)
{
    const struct mr_scheduled_stage *stage = attempt->task->stage;
    const struct mr_step *step = stage->step;
    const struct mr_scheduled_job *job = attempt->job;
    struct mr_arena arena = {0};
    struct mr_assignment assignment = {
        .attempt = attempt->name,
        .spec = job->record.steps.children.items[step->index],
        .destination = destination_of(scheduler, step),
        .task_timeout = step->spec.task_timeout,
        .fetch_timeout = scheduler->settings.worker_timeout,
        .job_id = job->record.status.id,
        .submitted_ms = job->record.status.submitted_ms,
        .earlier_attempts = attempt->task->starts - 1,
    };
    mr_hosts_describe(&arena, attempt, &assignment);
    MR_EACH(edge, stage->spec.edges)
        *MR_PUSH(&arena, assignment.feeds) = describe_feed(&arena, attempt, edge);
    if (stage->kind == MR_PLAN)
        assignment.plan = order_plan(&arena, step);
    else if (stage->kind == MR_COMMIT)
        assignment.commit = order_commit(scheduler, step);
    else if (stage->kind != MR_SWEEP)
        assignment.work = order_work(&arena, attempt);
    mr_worker_send(scheduler, attempt->worker, MR_MESSAGE_ASSIGN, &assignment);
    mr_arena_free(&arena);
}
