#include "common/base/process.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/file.h"

uint64_t mr_given_file_limit = UINT64_MAX;

static mr_numbers read_numbers(struct mr_arena *arena, const char *path)
{
    struct mr_buffer *file = mr_buffer_new(arena);
    struct mr_error gone;
    mr_numbers numbers = {0};
    if (mr_file_load(path, 64 * MR_MIB, file, &gone) != 0)
        return numbers;
    for (char *at = mr_buffer_finish(file, arena); mr_is_digit(*at); at += *at == ' ')
        *MR_PUSH(arena, numbers) = strtoull(at, &at, 10);
    return numbers;
}

mr_numbers mr_process_children(struct mr_arena *arena, pid_t process)
{
    return read_numbers(arena,
                        mr_arena_format(arena, "/proc/%d/task/%d/children", process, process));
}

uint64_t mr_process_memory(pid_t process)
{
    enum { RESIDENT = 1, SHARED };
    struct mr_arena arena = {0};
    mr_numbers pages = read_numbers(&arena, mr_arena_format(&arena, "/proc/%d/statm", process));
    uint64_t own = pages.count > SHARED ? pages.items[RESIDENT] - pages.items[SHARED] : 0;
    mr_arena_free(&arena);
    return own * (uint64_t)getpagesize();
}

uint64_t mr_descendants_memory(pid_t process)
{
    struct mr_arena arena = {0};
    mr_numbers children = mr_process_children(&arena, process);
    uint64_t total = 0;
    MR_EACH(child, children)
        total += mr_process_memory((pid_t)*child) + mr_descendants_memory((pid_t)*child);
    mr_arena_free(&arena);
    return total;
}
