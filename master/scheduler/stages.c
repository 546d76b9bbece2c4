#include <inttypes.h>

#include "master/scheduler/state.h"

struct mr_scheduled_stage *mr_stage_producer(const struct mr_scheduled_stage *stage,
                                             const struct mr_edge *edge)
{
    return stage->step->stages.items[edge->stage];
}

/* Nothing of it is believed. */
static void start_afresh(struct mr_scheduled_stage *stage)
{
    struct mr_stage_status status = {stage->step->index + 1, stage->id + 1, stage->spec.label,
                                     stage->kind, stage->tally.status.reads};
    stage->tally = (struct mr_stage_tally){status};
    stage->frontier = stage->line_base = 0;
    stage->has_been_read = false;
    stage->tasks.count = stage->spec.tasks.count;
    MR_EACH(task, stage->tasks)
        mr_task_enqueue(task);
}

static void note_producers(struct mr_scheduled_stage *stage)
{
    mr_numbers *reads = &stage->tally.status.reads;
    stage->is_volatile = stage->spec.is_nondeterministic;
    MR_EACH(edge, stage->spec.edges) {
        bool is_known = false;
        MR_EACH(read, *reads)
            is_known |= *read == edge->stage + 1;
        if (!is_known)
            *MR_PUSH(&stage->step->arena, *reads) = edge->stage + 1;
        stage->is_volatile |= mr_stage_producer(stage, edge)->is_volatile;
    }
}

static struct mr_scheduled_stage *new_stage(struct mr_step *step, enum mr_task_kind kind,
                                            const struct mr_stage *spec)
{
    struct mr_scheduled_stage *stage = MR_NEW(&step->arena, struct mr_scheduled_stage);
    *stage = (struct mr_scheduled_stage){step, kind, step->stages.count,
                                         .awaited_write = step->job->writes};
    stage->spec = *spec;
    note_producers(stage);
    stage->tasks.items = MR_NEW_ARRAY(&step->arena, struct mr_scheduled_task, spec->tasks.count);
    for (size_t index = 0; index < spec->tasks.count; index++) {
        struct mr_host *host = mr_host_of_task(stage, index);
        if (host != NULL && stage->host_queues == NULL)
            stage->host_queues = MR_NEW_ARRAY(&step->arena, struct mr_heap, step->hosts.count);
        stage->tasks.items[index] = (struct mr_scheduled_task){stage, index, .host = host};
    }
    start_afresh(stage);
    return stage;
}

void mr_stage_open(struct mr_step *step, const struct mr_stage *spec)
{
    bool reads_only_stages = spec->edges.count > 0 && spec->files.count == 0;
    struct mr_scheduled_stage *stage =
        new_stage(step, reads_only_stages ? MR_REDUCE : MR_MAP, spec);
    *MR_PUSH(&step->arena, step->stages) = stage;
}

void mr_control_open(struct mr_step *step, enum mr_task_kind kind, const struct mr_stage *spec)
{
    struct mr_stage of_one_task = *spec;
    of_one_task.tasks.items = &(struct mr_task_spec){0};
    of_one_task.tasks.count = 1;
    mr_schema_copy(&step->arena, &mr_stage_schema, &of_one_task, &of_one_task);
    step->control = new_stage(step, kind, &of_one_task);
}

void mr_stage_cut(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage, size_t count)
{
    while (stage->tasks.count > count) {
        struct mr_scheduled_task *task = &stage->tasks.items[--stage->tasks.count];
        mr_task_undo(scheduler, task);
        mr_task_dequeue(task);
    }
}

static bool reads_any(const struct mr_scheduled_stage *stage, const bool *is_changed)
{
    MR_EACH(edge, stage->spec.edges)
        if (is_changed[edge->stage])
            return true;
    return false;
}

/* Two runs of such a task may send a row to different partitions, so all must read the same run.
 * A plan that reads it stands: it may be slow for other rows, but never wrong. */
void mr_stage_restart_readers(struct mr_scheduler *scheduler, struct mr_scheduled_stage *stage)
{
    const struct mr_step *step = stage->step;
    bool is_changed[MR_STAGES_MAX] = {0};
    is_changed[stage->id] = true;
    stage->has_been_read = false;
    for (size_t id = stage->id + 1; id < step->stages.count; id++) {
        struct mr_scheduled_stage *reader = step->stages.items[id];
        is_changed[id] = reads_any(reader, is_changed);
        if (!is_changed[id])
            continue;
        MR_EACH(task, reader->tasks)
            mr_task_undo(scheduler, task);
        start_afresh(reader);
    }
}

void mr_stage_free(struct mr_scheduled_stage *stage)
{
    MR_EACH(task, stage->tasks)
        mr_unverified_free(task);
    for (size_t host = 0; stage->host_queues != NULL && host < stage->step->hosts.count; host++)
        mr_heap_clear(&stage->host_queues[host]);
    mr_heap_clear(&stage->queue);
    mr_heap_clear(&stage->watchlist);
    mr_arena_free(&stage->holders_arena);
}
