#include <inttypes.h>

#include "proto/map_outputs.h"
#include "tests/bench/stand_ins/stand_in.h"

#define FILE_SIZE (128 * MR_MIB)
#define FILE_STAMP ((uint64_t)1 << 60)
enum { RECORDS = 1000000 };

/* Each map has a file of its own, which makes the largest plan. A sort also has boundaries. */
static void make_plan(struct mr_arena *arena, const struct settings *settings, bool is_sort,
                      struct mr_step_plan *plan)
{
    struct mr_shape shape = {settings->reduces};
    struct mr_stage maps = {"map", .partitions = settings->reduces};
    struct mr_stage reduces = {"reduce", .output = MR_OUTPUT_PARTS};
    *MR_PUSH(arena, shape.models) = (struct mr_layout){.marks = ""};
    plan->result = reduces.program = mr_packed(arena, &mr_shape_schema, &shape);
    for (uint64_t reduce = 0; reduce < settings->reduces; reduce++) {
        (void)MR_PUSH(arena, reduces.tasks);
        if (is_sort && reduce > 0)
            *MR_PUSH(arena, shape.boundaries) =
                mr_slice_of(mr_arena_format(arena, "%016" PRIu64, reduce));
    }
    *MR_PUSH(arena, reduces.edges) = (struct mr_edge){0, MR_EDGE_PARTITION};
    maps.program = mr_packed(arena, &mr_shape_schema, &shape);
    *MR_PUSH(arena, maps.layouts) = mr_packed(arena, &mr_layout_schema, shape.models.items);
    for (uint64_t map = 0; map < settings->maps; map++) {
        MR_PUSH(arena, maps.files)->stored = (struct mr_stored_file){
            mr_arena_format(arena, "/shared/warehouse/orders/2024/orders-%08" PRIu64 ".csv", map),
            FILE_SIZE, FILE_STAMP + map};
        *MR_PUSH(arena, maps.tasks) = (struct mr_task_spec){map, 1, {0, FILE_SIZE}};
    }
    *MR_PUSH(arena, plan->stages) = maps;
    *MR_PUSH(arena, plan->stages) = reduces;
}

struct mr_report task_success(struct mr_arena *arena, const struct mr_attempt *attempt)
{
    static struct mr_counter of_map[] = {
        {"MAP_INPUT_RECORDS", RECORDS},  {"MAP_INPUT_BYTES", FILE_SIZE}, {"SPILLS", 1},
        {"MAP_OUTPUT_RECORDS", RECORDS}, {"COMBINED_RECORDS", 0},
    };
    static struct mr_counter of_reduce[] = {
        {"REDUCE_INPUT_GROUPS", 1},
        {"REDUCE_INPUT_RECORDS", RECORDS},
        {"REMOTE_SHUFFLE_BYTES", FILE_SIZE},
        {"OUTPUT_RECORDS", RECORDS},
    };
    struct mr_report report = {*attempt};
    if (attempt->kind == MR_MAP) {
        report.counters = (mr_counters){of_map, MR_COUNT(of_map)};
        report.work.end = FILE_SIZE;
        report.work.lines = RECORDS;
    } else if (attempt->kind == MR_REDUCE) {
        report.counters = (mr_counters){of_reduce, MR_COUNT(of_reduce)};
        *MR_PUSH(arena, report.work.parts) =
            (struct mr_part){mr_arena_format(arena, "part-r-%05" PRIu64, attempt->index),
                             attempt->serial, FILE_SIZE};
    }
    return report;
}

static bool is_held_by(const struct crowd *crowd, const struct mr_map_output *output,
                       const char *name)
{
    const struct holding *holding;
    LIST_FOREACH(holding, &crowd->by_task[output->map], of_task)
        if (holding->attempt.serial == output->serial)
            return strcmp(holding->holder->registration.name, name) == 0;
    return false;
}

/* A reduce must be told of each map once, at the worker that has it. Says what is wrong, or NULL.
 */
static const char *check_holders(struct mr_arena *arena, const struct stand_in *stand_in,
                                 struct mr_assignment *assignment)
{
    const struct crowd *crowd = stand_in->crowd;
    bool *is_told = MR_NEW_ARRAY(arena, bool, crowd->settings.maps);
    uint64_t told = 0;
    struct mr_error error;
    const struct mr_feed *feed = &assignment->feeds.items[0];
    MR_EACH(holder, feed->holders) {
        mr_map_outputs outputs;
        if (mr_map_outputs_unpack(arena, holder->outputs, feed->share, &outputs, &error) != 0)
            return mr_arena_text(arena, error.message);
        bool is_ours = strcmp(holder->address, stand_in->registration.address) == 0;
        if (holder->is_local != (strcmp(holder->name, stand_in->registration.name) == 0))
            return "the wrong worker is called local";
        MR_EACH(output, outputs) {
            if (output->map >= crowd->settings.maps || is_told[output->map])
                return "a map is named twice, or does not exist";
            if (is_ours && !is_held_by(crowd, output, holder->name))
                return "a map's runs are not where they are said to be";
            is_told[output->map] = true;
            told++;
        }
    }
    return told < crowd->settings.maps ? "a map is left out" : NULL;
}

struct mr_report task_run(struct mr_arena *arena, const struct stand_in *stand_in,
                          struct mr_assignment *assignment)
{
    const struct settings *settings = &stand_in->crowd->settings;
    const struct mr_attempt *attempt = &assignment->attempt;
    struct mr_report report = task_success(arena, attempt);
    if (attempt->kind == MR_PLAN)
        make_plan(arena, settings,
                  strcmp(mr_node_find(&assignment->spec, "job")->text, "sort") == 0, &report.plan);
    if (attempt->kind == MR_REDUCE && attempt->index % settings->check_every == 0)
        report.cause.text = check_holders(arena, stand_in, assignment);
    if (attempt->kind == MR_COMMIT && assignment->commit.parts.count != settings->reduces)
        report.cause.text = "the commit lacks a part";
    report.outcome = report.cause.text != NULL ? MR_BAD_INPUT : MR_SUCCEEDED;
    return report;
}
