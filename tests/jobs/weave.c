/* A job that plans its own stages. It passes each line through three shuffles, as one block:
 *
 *   scan    deals the lines out over four partitions, and sums up how many it has read
 *           (a second plan checks those counts, and adds the rest)
 *   share   three tasks: one reads two partitions, and two split the others by their producers
 *   turn    two tasks, each with its own partition
 *   write   two tasks, each with a part for the lines of even and of odd length
 *
 * With `limit`, a single write task reads what a scan that stops early has given.
 *
 * The lines "bad", "odd" and "misfit" are a bad record, worth a note, and refute the first plan.
 * Tasks visit the puppet's script under their stage's label, as the letters a, b and so on. */
#include <inttypes.h>

#include "common/format/text/line_buffer.h"
#include "jobs/stage.h"
#include "tests/jobs/puppet.h"

enum { SCAN_PARTITIONS = 4, LETTERS = 26 };

struct weave {
    const char *stage;
    mr_texts lines;
    uint64_t limit;
};

static const struct mr_setting parameters[] = {
    {MR_PARAMETER(struct weave, stage, MR_SETTING_PATH), "the folder with the script",
     .required = true},
    {MR_PARAMETER(struct weave, lines, MR_SETTING_PATHS), "the input", .required = true},
    {MR_PARAMETER(struct weave, limit, MR_SETTING_NUMBER), "the lines that are enough"},
    {0},
};

static int setup(void *state, struct mr_setup *setup)
{
    setup->paths = ((struct weave *)state)->lines;
    return 0;
}

static struct mr_stage reader_of(struct mr_planner *planner, const char *label, struct mr_edge edge,
                                 size_t tasks, uint64_t partitions)
{
    struct mr_stage stage = {label, mr_slice_of(label), .partitions = partitions,
                             .output = partitions > 0 ? MR_OUTPUT_RUNS : MR_OUTPUT_PARTS};
    *MR_PUSH(planner->task->arena, stage.edges) = edge;
    mr_stage_add_tasks(planner, &stage, tasks);
    return stage;
}

static int plan_scan(const struct weave *weave, struct mr_planner *planner)
{
    struct mr_arena *arena = planner->task->arena;
    struct mr_stage scan = {"scan", mr_slice_of("scan"), .enough_rows = weave->limit,
                            .partitions = weave->limit > 0 ? 1 : SCAN_PARTITIONS};
    mr_stored_files files;
    if (mr_plan_list(planner, weave->lines, &files) != 0)
        return -1;
    *MR_PUSH(arena, scan.layouts) = mr_slice_of(planner->refutations == 0 ? "guessed" : "");
    MR_EACH(file, files)
        *MR_PUSH(arena, scan.files) = (struct mr_stage_file){*file, .can_be_cut = true};
    if (mr_stage_split(planner, &scan) != 0)
        return -1;
    uint64_t id = mr_plan_add(planner, &scan);
    if (weave->limit == 0) {
        mr_plan_again(planner, (mr_numbers){&id, 1}, mr_slice_of("scanned"));
        return 0;
    }
    struct mr_stage write =
        reader_of(planner, "write", (struct mr_edge){id, MR_EDGE_BROADCAST}, 1, 0);
    mr_plan_add(planner, &write);
    return 0;
}

static int note_sizes(struct mr_planner *planner)
{
    const struct mr_stage_result *scan = &planner->results.items[0];
    uint64_t in_summaries = 0, in_partitions = 0, in_tasks = 0;
    struct mr_blocks *summaries;
    struct mr_slice summary;
    int more;
    if (mr_plan_open_summaries(planner, 0, &summaries) != 0)
        return -1;
    while ((more = mr_blocks_next(summaries, &summary)) == 1)
        in_summaries += mr_load64(summary.data);
    MR_EACH(partition, scan->partitions)
        in_partitions += partition->rows;
    MR_EACH(task, scan->tasks)
        in_tasks += task->output.rows;
    if (more == 0)
        mr_plan_note(planner,
                     mr_arena_format(planner->task->arena,
                                     "rows: %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
                                     scan->output.rows, in_partitions, in_tasks, in_summaries));
    return more;
}

static int plan(void *state, struct mr_planner *planner)
{
    static struct mr_share shares[] = {{0, 2, 0, UINT64_MAX}, {2, 2, 0, 1}, {2, 2, 1, UINT64_MAX}};
    if (planner->memo.size == 0)
        return plan_scan(state, planner);
    struct mr_edge edge = {
        planner->results.items[0].stage, MR_EDGE_SHARES, {shares, MR_COUNT(shares)}};
    struct mr_stage stage = reader_of(planner, "share", edge, MR_COUNT(shares), 2);
    stage = reader_of(planner, "turn", (struct mr_edge){mr_plan_add(planner, &stage)}, 2, 2);
    stage = reader_of(planner, "write", (struct mr_edge){mr_plan_add(planner, &stage)}, 2, 0);
    mr_plan_add(planner, &stage);
    return note_sizes(planner);
}

/* Each stage goes by another byte of the line. */
static int pass_on(struct mr_stage_run *run, struct mr_slice line)
{
    unsigned char byte = (unsigned char)line.data[run->stage % line.size];
    return mr_stage_write_block(run, byte % run->partitions, line, 1);
}

static int scan_line(struct mr_stage_run *run, const char *path, struct mr_slice line)
{
    uint64_t number = ++run->read.lines;
    if (mr_slice_equal(line, mr_slice_of("bad\n")))
        return mr_stage_reject(run, path, number, "it is bad");
    if (mr_slice_equal(line, mr_slice_of("odd\n")))
        mr_stage_note(run, path, number, "warning: it is odd");
    if (!mr_slice_equal(line, mr_slice_of("misfit\n")) || run->layouts.items[0].size == 0)
        return pass_on(run, line);
    run->failed_at.path = path;
    run->failed_at.line = number;
    mr_error_set(run->task->error, MR_ERROR_INPUT, "it does not fit");
    return mr_stage_refute(run);
}

static int scan_file(struct mr_stage_run *run, const struct mr_stored_file *file, uint64_t *rows)
{
    static const struct mr_layout bytes = {.is_exact = true};
    struct mr_range range = run->files.count == 1 ? run->range : (struct mr_range){0, file->size};
    struct mr_line_buffer *lines = MR_NEW(run->task->arena, struct mr_line_buffer);
    if (mr_line_buffer_open(run->task->arena, file, range, &bytes, lines, run->task->error) != 0)
        return -1;
    run->read.begin = lines->source.begin;
    run->read.end = lines->source.end;
    run->read.lines = 0;
    int more;
    while ((more = mr_line_buffer_advance(lines, 0, run->task->error)) == 1) {
        const char *at = lines->text.data, *end = at + lines->text.size;
        for (const char *next; at < end; at = next, ++*rows) {
            next = (const char *)memchr(at, '\n', (size_t)(end - at)) + 1;
            if (scan_line(run, file->path, mr_slice_between(at, next)) != 0)
                return -1;
        }
    }
    return more;
}

static int scan(struct mr_stage_run *run)
{
    uint64_t rows = 0;
    MR_EACH(file, run->files)
        if (scan_file(run, &file->stored, &rows) != 0)
            return -1;
    mr_stage_summarize(run, (struct mr_slice){(const char *)&rows, sizeof rows});
    return 0;
}

static int turn(struct mr_stage_run *run, struct mr_blocks *blocks)
{
    struct mr_slice line;
    int more;
    while ((more = mr_blocks_next(blocks, &line)) == 1)
        if (pass_on(run, line) != 0)
            return -1;
    return more;
}

static int write_parts(struct mr_stage_run *run, struct mr_blocks *blocks)
{
    struct mr_part_writer *parts[2];
    struct mr_slice line;
    int more;
    for (size_t side = 0; side < MR_COUNT(parts); side++) {
        const char *name = mr_arena_format(run->task->arena, "side=%zu/%s", side,
                                           mr_stage_part_name(run, run->index, ""));
        if (mr_stage_open_part(run, name, &parts[side]) != 0)
            return -1;
    }
    while ((more = mr_blocks_next(blocks, &line)) == 1)
        if (mr_part_write(parts[line.size % 2], line, 1, false) != 0)
            return -1;
    for (size_t side = 0; more == 0 && side < MR_COUNT(parts); side++)
        more = mr_part_write(parts[side], MR_EMPTY, 0, true);
    return more;
}

static int run(void *state, struct mr_stage_run *run)
{
    const char *label = mr_arena_copy(run->task->arena, run->program);
    struct mr_blocks *blocks;
    if (run->index < LETTERS && puppet_visit(((struct weave *)state)->stage, run->task, label,
                                             (char)('a' + run->index)) != 0)
        return -1;
    if (run->files.count > 0)
        return scan(run);
    if (mr_stage_open_edge(run, 0, &blocks) != 0)
        return -1;
    return run->partitions > 0 ? turn(run, blocks) : write_parts(run, blocks);
}

const struct mr_job weave_job = {
    .name = "weave",
    .summary = "passes lines through several stages",
    .example = "mrctl run weave -p lines=words/ -p stage=script/",
    .parameters = parameters,
    .state_size = sizeof(struct weave),
    .setup = setup,
    .plan = plan,
    .run = run,
};
