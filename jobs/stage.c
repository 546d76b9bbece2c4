#include "jobs/stage.h"

#include <inttypes.h>

uint64_t mr_blocks_size(const struct mr_blocks *blocks)
{
    return blocks->size;
}

int mr_blocks_next(struct mr_blocks *blocks, struct mr_slice *block)
{
    return blocks->next(blocks, block);
}

int mr_plan_list(struct mr_planner *planner, mr_texts paths, mr_stored_files *files)
{
    return planner->services->list(planner, paths, files);
}

const char *mr_plan_step_result(const struct mr_planner *planner, const char *name)
{
    return planner->services->step_result(planner, name);
}

int mr_stage_split(struct mr_planner *planner, struct mr_stage *stage)
{
    struct mr_split_request request = {.size = planner->split_size,
                                       .slots = planner->cluster_slots};
    const char *note = mr_note_on_idle_slots(planner->task->arena, stage->files, request.slots);
    if (note != NULL)
        mr_plan_note(planner, note);
    return mr_split_files(planner->task->arena, stage, &request, planner->task->error);
}

void mr_stage_add_tasks(struct mr_planner *planner, struct mr_stage *stage, size_t count)
{
    for (; count > 0; count--)
        (void)MR_PUSH(planner->task->arena, stage->tasks);
}

uint64_t mr_plan_add(struct mr_planner *planner, const struct mr_stage *stage)
{
    *MR_PUSH(planner->task->arena, planner->plan->stages) = *stage;
    return planner->next_stage++;
}

void mr_plan_again(struct mr_planner *planner, mr_numbers stages, struct mr_slice memo)
{
    struct mr_arena *arena = planner->task->arena;
    planner->plan->has_sequel = true;
    planner->plan->memo = (struct mr_slice){mr_arena_copy(arena, memo), memo.size};
    MR_EACH(stage, stages)
        *MR_PUSH(arena, planner->plan->awaited) = *stage;
}

void mr_plan_release(struct mr_planner *planner, uint64_t stage)
{
    *MR_PUSH(planner->task->arena, planner->plan->released) = stage;
}

void mr_plan_note(struct mr_planner *planner, const char *text)
{
    struct mr_arena *arena = planner->task->arena;
    *MR_PUSH(arena, planner->plan->notes) = mr_arena_text(arena, text);
}

int mr_plan_open_summaries(struct mr_planner *planner, size_t result, struct mr_blocks **blocks)
{
    return planner->services->open_summaries(planner, result, blocks);
}

int mr_stage_open_edge(struct mr_stage_run *run, size_t edge, struct mr_blocks **blocks)
{
    return run->services->open_edge(run, edge, blocks);
}

int mr_stage_write_block(struct mr_stage_run *run, uint64_t partition, struct mr_slice block,
                         uint64_t rows)
{
    return run->services->write_block(run, partition, block, rows);
}

void mr_stage_summarize(struct mr_stage_run *run, struct mr_slice summary)
{
    run->summary = (struct mr_slice){mr_arena_copy(run->task->arena, summary), summary.size};
}

const char *mr_stage_part_name(struct mr_stage_run *run, uint64_t number, const char *ending)
{
    return mr_arena_format(run->task->arena, "part-r-%05" PRIu64 "%s%s", number, ending,
                           run->part_suffix);
}

int mr_stage_open_part(struct mr_stage_run *run, const char *name, struct mr_part_writer **part)
{
    return run->services->open_part(run, name, part);
}

int mr_part_write(struct mr_part_writer *part, struct mr_slice bytes, uint64_t rows, bool is_last)
{
    return part->write(part, bytes, rows, is_last);
}

int mr_stage_reject(struct mr_stage_run *run, const char *path, uint64_t line, const char *cause)
{
    return run->services->reject(run, path, line, cause);
}

void mr_stage_note(struct mr_stage_run *run, const char *path, uint64_t line, const char *text)
{
    run->services->note(run, path, line, text);
}

int mr_stage_refute(struct mr_stage_run *run)
{
    run->refutes_plan = true;
    return -1;
}
