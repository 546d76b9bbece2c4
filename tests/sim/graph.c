/* What a graph must give is worked out here from its input alone, with no tasks and no runs. */
#include "tests/sim/sim.h"

uint64_t mix(uint64_t a, uint64_t b)
{
    uint64_t bits = (a + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9 ^ (b + 1) * 0x94d049bb133111eb;
    return bits ^ bits >> 29;
}

/* Splits differ, so a stage that stops early counts only the rows that it is sure to read. */
static bool is_past_enough(const struct step *step, uint64_t stage, uint64_t line)
{
    uint64_t rows = 0;
    for (uint64_t earlier = 0; earlier < line; earlier++)
        rows += step->lines[earlier] == RECORD;
    return step->stages[stage].enough_rows > 0 && rows >= step->stages[stage].enough_rows;
}

uint64_t count_line(struct mr_arena *arena, mr_counters *counters, const struct step *step,
                    uint64_t stage, uint64_t line)
{
    if (is_past_enough(step, stage, line))
        return 0;
    mr_counters_add(arena, counters, "LINES", mix(stage, line));
    if (stage == 0 && step->lines[line] == BAD_RECORD)
        mr_counters_add(arena, counters, MR_BAD_RECORDS, 1);
    return mix(line, stage);
}

uint64_t count_task(struct mr_arena *arena, mr_counters *counters, uint64_t stage, uint64_t index)
{
    mr_counters_add(arena, counters, "TASKS", mix(stage, index));
    return mix(index, stage);
}

uint64_t graph_evaluate(struct mr_arena *arena, const struct step *step, mr_counters *counters)
{
    uint64_t masses[STAGES_MAX] = {0}, of_parts = 0;
    for (uint64_t id = 0; id < step->stage_count; id++) {
        const struct stage *stage = &step->stages[id];
        uint64_t items = stage->is_scan ? step->line_count : stage->tasks;
        for (uint64_t item = 0; item < items; item++)
            masses[id] += stage->is_scan ? count_line(arena, counters, step, id, item)
                                         : count_task(arena, counters, id, item);
        for (size_t edge = 0; items > 0 && edge < stage->edge_count; edge++)
            masses[id] += masses[stage->edges[edge].stage];
        of_parts += stage->writes_parts ? masses[id] : 0;
    }
    return of_parts;
}

static enum mr_edge_kind invent_edge_kind(struct world *world, const struct stage *reader,
                                          const struct stage *producer)
{
    if (producer->partitions == 0 || chance(world, 10))
        return MR_EDGE_SUMMARIES;
    if (reader->is_scan || chance(world, 15))
        return MR_EDGE_BROADCAST;
    return reader->tasks == producer->partitions && chance(world, 70) ? MR_EDGE_PARTITION
                                                                      : MR_EDGE_SHARES;
}

/* Most stages read the one before, since long chains make the deepest cascades. */
static void invent_edges(struct world *world, struct step *step, uint64_t id)
{
    struct stage *stage = &step->stages[id];
    uint64_t wanted = stage->is_scan ? chance(world, 40) : between(world, 1, EDGES_MAX);
    for (uint64_t tried = 0; id > 0 && tried < wanted; tried++) {
        uint64_t from = chance(world, 70) ? id - 1 : below(world, id);
        struct stage *producer = &step->stages[from];
        if (producer->writes_parts)
            continue;
        if (stage->edge_count == 0 && producer->partitions > 0 && chance(world, 70))
            stage->tasks = producer->partitions;
        stage->edges[stage->edge_count++] =
            (struct edge){from, invent_edge_kind(world, stage, producer), chance(world, 50)};
        stage->is_volatile |= producer->is_volatile;
        producer->last_round = stage->round;
    }
    stage->is_scan |= stage->edge_count == 0;
}

static void invent_stage(struct world *world, struct step *step, uint64_t id, bool has_clean_input,
                         uint64_t nondeterministic_percent)
{
    struct stage *stage = &step->stages[id];
    stage->round = stage->last_round = step->rounds - 1;
    stage->is_scan = chance(world, 20);
    stage->tasks = chance(world, 3) ? 0 : between(world, 1, PARTITIONS_MAX);
    stage->writes_parts = id + 1 == step->stage_count || chance(world, 7);
    stage->partitions =
        stage->writes_parts || chance(world, 5) ? 0 : between(world, 1, PARTITIONS_MAX);
    stage->is_volatile = stage->is_nondeterministic = chance(world, nondeterministic_percent);
    invent_edges(world, step, id);
    if (stage->is_scan && has_clean_input && chance(world, 15))
        stage->enough_rows = between(world, 1, LINES_MAX / 3);
}

/* A plan may add no stage, or await none. */
static void invent_round(struct world *world, struct step *step, uint64_t stages_so_far)
{
    for (uint64_t id = 0; id < stages_so_far; id++)
        if (!step->stages[id].writes_parts && chance(world, 50))
            step->stages[id].awaited_by |= 1U << step->rounds;
    step->rounds++;
}

void graph_invent(struct world *world, struct step *step, bool has_clean_input)
{
    enum { ROUNDS_MAX = 4 };
    uint64_t nondeterministic_percent = chance(world, 30) ? 40 : 0;
    uint64_t sequel_percent = chance(world, 40) ? 35 : 0;
    step->stage_count = between(world, 1, chance(world, 30) ? 2 : STAGES_MAX);
    step->forgets_to_keep = chance(world, 20);
    step->rounds = 1;
    for (uint64_t id = 0; id <= step->stage_count; id++) {
        while (step->rounds < ROUNDS_MAX && chance(world, sequel_percent))
            invent_round(world, step, id);
        if (id < step->stage_count)
            invent_stage(world, step, id, has_clean_input, nondeterministic_percent);
    }
}
