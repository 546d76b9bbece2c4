#include <stdlib.h>

#include "common/format/text/line_buffer.h"
#include "common/text/scanner.h"
#include "worker/engine/plan.h"

#define LARGEST_SPLIT (128 * MR_MIB)
#define SMALLEST_SPLIT (4 * MR_MIB)
/* Opening a file takes as long as reading this much. */
#define COST_OF_A_FILE (16 * MR_KIB)
enum { USUAL_COMPRESSION = 4, FILES_IN_A_SPLIT_MAX = 4096 };

bool mr_file_can_be_cut(const struct mr_plan *plan, const struct mr_input_file *file)
{
    return mr_compression_of(file->stored.path) == MR_PLAIN &&
           mr_encoding_can_be_cut(plan->layouts.items[file->layout].encoding);
}

uint64_t mr_file_weight(const struct mr_input_file *file)
{
    return file->stored.size *
           (mr_compression_of(file->stored.path) == MR_PLAIN ? 1 : USUAL_COMPRESSION);
}

static uint64_t divide_up(uint64_t amount, uint64_t divisor)
{
    return amount / divisor + (amount % divisor != 0);
}

/* Few large splits, in whole waves over the slots. */
static uint64_t choose_size(const struct mr_plan *plan, uint64_t slots)
{
    uint64_t total = 1;
    MR_EACH(file, plan->files)
        total += mr_file_weight(file) + COST_OF_A_FILE;
    uint64_t waves = divide_up(total, LARGEST_SPLIT * slots);
    return MR_MAX(divide_up(total, MR_MIN(waves * slots, MR_SPLITS_MAX / 2)), SMALLEST_SPLIT);
}

static uint64_t wished_size(const struct mr_plan *plan, const struct mr_splitting *wishes,
                            uint64_t slots)
{
    uint64_t total = 0;
    MR_EACH(file, plan->files)
        total += file->stored.size;
    uint64_t size = wishes->maps > 0 ? MR_MIN(divide_up(total, wishes->maps), LARGEST_SPLIT)
                                     : choose_size(plan, slots);
    return MR_MAX(size, MR_MAX(wishes->least_size, 1));
}

static int add_splits(struct mr_execution *execution, size_t file, uint64_t step)
{
    struct mr_plan *plan = &execution->report->plan;
    uint64_t size = plan->files.items[file].stored.size, begin = 0;
    if (plan->splits.count + divide_up(size, step) > MR_SPLITS_MAX)
        return mr_fail(execution->task.error, MR_ERROR_USAGE,
                       "the input makes more splits than the limit of %d; raise --split-size",
                       MR_SPLITS_MAX);
    do
        *MR_PUSH(execution->task.arena, plan->splits) =
            (struct mr_split){file, 1, {begin, MR_MIN(begin + step, size)}};
    while ((begin += step) < size);
    return 0;
}

static int add_lines(struct mr_execution *execution, size_t file, uint64_t *begin, uint64_t end)
{
    struct mr_plan *plan = &execution->report->plan;
    if (plan->splits.count == MR_SPLITS_MAX)
        return mr_fail(execution->task.error, MR_ERROR_USAGE,
                       "the input makes more splits than the limit of %d; give each map more lines",
                       MR_SPLITS_MAX);
    *MR_PUSH(execution->task.arena, plan->splits) = (struct mr_split){file, 1, {*begin, end}};
    *begin = end;
    return 0;
}

static int cut_by_lines(struct mr_execution *execution, struct mr_arena *arena, size_t file)
{
    static const struct mr_layout bytes = {.is_exact = true};
    const struct mr_plan *plan = &execution->report->plan;
    const struct mr_stored_file *stored = &plan->files.items[file].stored;
    struct mr_error *error = execution->task.error;
    struct mr_line_buffer line_buffer;
    uint64_t begin = 0, offset = 0, lines = 0;
    if (!mr_file_can_be_cut(plan, &plan->files.items[file]))
        return mr_fail(error, MR_ERROR_USAGE, "%s cannot be cut into lines for the maps; expand it",
                       stored->path);
    if (mr_line_buffer_open(arena, stored, (struct mr_range){0, stored->size}, &bytes, &line_buffer,
                            error) != 0)
        return -1;
    int more;
    for (; (more = mr_line_buffer_advance(&line_buffer, 0, error)) == 1;
         offset += line_buffer.text.size) {
        const char *at = line_buffer.text.data, *end = at + line_buffer.text.size;
        for (struct mr_scanner scanner = mr_scanner_at(at, '\n'); at < end;) {
            at = mr_after_line_end(mr_scanner_from(&scanner, at), end);
            uint64_t passed = offset + (uint64_t)(at - line_buffer.text.data);
            if (++lines % execution->instance.setup.splitting.lines_per_map == 0 &&
                add_lines(execution, file, &begin, MR_MIN(passed, stored->size)) != 0)
                return -1;
        }
        mr_execution_progress(execution);
    }
    return more == 0 && begin < stored->size ? add_lines(execution, file, &begin, stored->size)
                                             : more;
}

static int split_by_lines(struct mr_execution *execution)
{
    int result = 0;
    for (size_t file = 0; result == 0 && file < execution->report->plan.files.count; file++) {
        struct mr_arena arena = {0};
        result = cut_by_lines(execution, &arena, file);
        mr_arena_free(&arena);
    }
    return result;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct mr_input_file *a = left, *b = right;
    if (a->stored.size != b->stored.size)
        return a->stored.size > b->stored.size ? -1 : 1;
    return strcmp(a->stored.path, b->stored.path);
}

int mr_plan_splits(struct mr_execution *execution)
{
    const struct mr_splitting *wishes = &execution->instance.setup.splitting;
    struct mr_plan *plan = &execution->report->plan;
    if (wishes->starts_with_largest_file && plan->files.count > 1)
        qsort(plan->files.items, plan->files.count, sizeof *plan->files.items, compare_sizes);
    if (wishes->lines_per_map > 0)
        return split_by_lines(execution);
    uint64_t given = execution->instance.spec.split_size, room = 0;
    uint64_t target =
        given > 0 ? given
                  : wished_size(plan, wishes, MR_MAX(execution->assignment->cluster_slots, 1));
    for (size_t at = 0; at < plan->files.count; at++) {
        const struct mr_input_file *file = &plan->files.items[at];
        uint64_t size = MR_MAX(file->stored.size, 1),
                 weight = mr_file_weight(file) + (given > 0 ? 0 : COST_OF_A_FILE);
        bool is_on_same_host = at > 0 && mr_slice_equal(mr_host_in_path(file->stored.path),
                                                        mr_host_in_path(file[-1].stored.path));
        if (is_on_same_host && room > weight / 2 && weight <= target &&
            plan->splits.items[plan->splits.count - 1].file_count < FILES_IN_A_SPLIT_MAX) {
            plan->splits.items[plan->splits.count - 1].file_count++;
            room -= MR_MIN(weight, room);
            continue;
        }
        uint64_t even_step = divide_up(size, divide_up(size, target));
        if (add_splits(execution, at,
                       !mr_file_can_be_cut(plan, file) ? size
                       : given > 0                     ? given
                                                       : even_step) != 0)
            return -1;
        room = wishes->keeps_files_apart ? 0 : target - MR_MIN(weight, target);
    }
    return 0;
}
