#include "common/graph/splits.h"

#include <stdlib.h>

#include "common/format/text/line_buffer.h"
#include "common/text/scanner.h"

#define LARGEST_SPLIT (128 * MR_MIB)
#define SMALLEST_SPLIT (4 * MR_MIB)
/* Opening a file takes as long as reading this much. */
#define COST_OF_A_FILE (16 * MR_KIB)
enum { USUAL_COMPRESSION = 4, FILES_IN_A_SPLIT_MAX = 4096 };

struct cutter {
    struct mr_arena *arena;
    struct mr_stage *stage;
    const struct mr_split_request *request;
    struct mr_error *error;
};

uint64_t mr_file_weight(const struct mr_stored_file *file)
{
    return file->size * (mr_compression_of(file->path) == MR_PLAIN ? 1 : USUAL_COMPRESSION);
}

static uint64_t divide_up(uint64_t amount, uint64_t divisor)
{
    return amount / divisor + (amount % divisor != 0);
}

/* Few large splits, in whole waves over the slots. */
static uint64_t choose_size(mr_stage_files files, uint64_t slots, uint64_t largest)
{
    uint64_t total = 1;
    MR_EACH(file, files)
        total += mr_file_weight(&file->stored) + COST_OF_A_FILE;
    uint64_t waves = divide_up(total, largest * slots);
    return MR_MAX(divide_up(total, MR_MIN(waves * slots, MR_STAGE_TASKS_MAX / 2)), SMALLEST_SPLIT);
}

static uint64_t wished_size(mr_stage_files files, const struct mr_splitting *wishes, uint64_t slots)
{
    uint64_t total = 0;
    MR_EACH(file, files)
        total += file->stored.size;
    uint64_t largest = LARGEST_SPLIT * (wishes->repeats_keys ? 2 : 1);
    uint64_t size = wishes->maps > 0 ? MR_MIN(divide_up(total, wishes->maps), LARGEST_SPLIT)
                                     : choose_size(files, slots, largest);
    return MR_MAX(size, MR_MAX(wishes->least_size, 1));
}

static int add_split(const struct cutter *cutter, size_t file, uint64_t begin, uint64_t end)
{
    if (cutter->stage->tasks.count == MR_STAGE_TASKS_MAX)
        return mr_fail(cutter->error, MR_ERROR_USAGE,
                       "the input makes more splits than the limit of %d; %s", MR_STAGE_TASKS_MAX,
                       cutter->request->wishes.lines_per_map > 0 ? "give each map more lines"
                                                                 : "raise --split-size");
    *MR_PUSH(cutter->arena, cutter->stage->tasks) = (struct mr_task_spec){file, 1, {begin, end}};
    return 0;
}

static int cut_evenly(const struct cutter *cutter, size_t file, uint64_t step)
{
    uint64_t size = cutter->stage->files.items[file].stored.size, begin = 0;
    do {
        if (add_split(cutter, file, begin, MR_MIN(begin + step, size)) != 0)
            return -1;
    } while ((begin += step) < size);
    return 0;
}

static int cut_by_lines(const struct cutter *cutter, struct mr_arena *arena, size_t file)
{
    static const struct mr_layout bytes = {.is_exact = true};
    const struct mr_stored_file *stored = &cutter->stage->files.items[file].stored;
    struct mr_line_buffer line_buffer;
    uint64_t begin = 0, offset = 0, lines = 0;
    if (!cutter->stage->files.items[file].can_be_cut)
        return mr_fail(cutter->error, MR_ERROR_USAGE,
                       "%s cannot be cut into lines for the maps; expand it", stored->path);
    if (mr_line_buffer_open(arena, stored, (struct mr_range){0, stored->size}, &bytes, &line_buffer,
                            cutter->error) != 0)
        return -1;
    int more;
    for (; (more = mr_line_buffer_advance(&line_buffer, 0, cutter->error)) == 1;
         offset += line_buffer.text.size) {
        const char *at = line_buffer.text.data, *end = at + line_buffer.text.size;
        for (struct mr_scanner scanner = mr_scanner_at(at, '\n'); at < end;) {
            at = mr_after_line_end(mr_scanner_from(&scanner, at), end);
            if (++lines % cutter->request->wishes.lines_per_map != 0)
                continue;
            uint64_t passed = MR_MIN(offset + (uint64_t)(at - line_buffer.text.data), stored->size);
            if (add_split(cutter, file, begin, passed) != 0)
                return -1;
            begin = passed;
        }
        cutter->request->progress(cutter->request->owner);
    }
    return more == 0 && begin < stored->size ? add_split(cutter, file, begin, stored->size) : more;
}

static int split_by_lines(const struct cutter *cutter)
{
    int result = 0;
    for (size_t file = 0; result == 0 && file < cutter->stage->files.count; file++) {
        struct mr_arena arena = {0};
        result = cut_by_lines(cutter, &arena, file);
        mr_arena_free(&arena);
    }
    return result;
}

static int split_by_size(const struct cutter *cutter)
{
    const struct mr_split_request *request = cutter->request;
    struct mr_stage *stage = cutter->stage;
    uint64_t given = request->size, room = 0;
    uint64_t target =
        given > 0 ? given : wished_size(stage->files, &request->wishes, MR_MAX(request->slots, 1));
    for (size_t at = 0; at < stage->files.count; at++) {
        const struct mr_stage_file *file = &stage->files.items[at];
        uint64_t size = MR_MAX(file->stored.size, 1),
                 weight = mr_file_weight(&file->stored) + (given > 0 ? 0 : COST_OF_A_FILE);
        bool is_on_same_host = at > 0 && mr_slice_equal(mr_host_in_path(file->stored.path),
                                                        mr_host_in_path(file[-1].stored.path));
        if (is_on_same_host && room > weight / 2 && weight <= target &&
            stage->tasks.items[stage->tasks.count - 1].file_count < FILES_IN_A_SPLIT_MAX) {
            stage->tasks.items[stage->tasks.count - 1].file_count++;
            room -= MR_MIN(weight, room);
            continue;
        }
        uint64_t even_step = divide_up(size, divide_up(size, target));
        if (cut_evenly(cutter, at, !file->can_be_cut ? size : given > 0 ? given : even_step) != 0)
            return -1;
        room = request->wishes.keeps_files_apart ? 0 : target - MR_MIN(weight, target);
    }
    return 0;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct mr_stage_file *a = left, *b = right;
    if (a->stored.size != b->stored.size)
        return a->stored.size > b->stored.size ? -1 : 1;
    return strcmp(a->stored.path, b->stored.path);
}

int mr_split_files(struct mr_arena *arena, struct mr_stage *stage,
                   const struct mr_split_request *request, struct mr_error *error)
{
    struct cutter cutter = {arena, stage, request, error};
    if (request->wishes.starts_with_largest_file && stage->files.count > 1)
        qsort(stage->files.items, stage->files.count, sizeof *stage->files.items, compare_sizes);
    return request->wishes.lines_per_map > 0 ? split_by_lines(&cutter) : split_by_size(&cutter);
}

const char *mr_note_on_idle_slots(struct mr_arena *arena, mr_stage_files files, uint64_t slots)
{
    const struct mr_stored_file *largest = NULL;
    uint64_t total = 0, most = 2 * SMALLEST_SPLIT;
    MR_EACH(file, files) {
        uint64_t weight = mr_file_weight(&file->stored);
        total += weight;
        if (!file->can_be_cut && weight > most) {
            largest = &file->stored;
            most = weight;
        }
    }
    /* Its task would take half as long again as the whole stage should. */
    if (largest == NULL || 2 * most * slots <= 3 * total)
        return NULL;
    bool is_compressed = mr_compression_of(largest->path) != MR_PLAIN;
    return mr_arena_format(arena,
                           "%s %s, so one task reads all of it and other slots stay idle; %s",
                           largest->path, is_compressed ? "is compressed" : "cannot be split",
                           is_compressed ? "expand it, or keep the data in several files"
                                         : "keep the data in several files");
}
