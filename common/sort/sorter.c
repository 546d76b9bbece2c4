#include "common/sort/sorter.h"

#include <sys/mman.h>

#include "common/sort/cutoffs.h"
#include "common/sort/merge.h"

/* Offsets in a sort buffer have 32 bits, and a larger one would be no faster. */
#define CAPACITY_MAX (1024 * MR_MIB)
#define CAPACITY_MIN (256 * MR_KIB)
#define HUGE_PAGES_FROM (2 * MR_MIB)

enum { LOOK_AHEAD = 16 };

struct mr_sorter {
    struct mr_spill_context context;
    uint64_t limit_per_group;

    struct mr_arena arena; /* holds what a clear ends */
    /* Its address space is mapped whole, so that growing is only a matter for the budget. */
    struct mr_sort_buffer buffer;
    uint32_t partition_count;
    size_t mapped, reserved;
    struct mr_cutoffs cutoffs;
    struct mr_run_writer *writer;
    mr_runs runs;

    /* After the finish, records come from the entries, or from the merge if there are runs. */
    const struct mr_entry *entries;
    size_t given;
    struct mr_merge *merge;
    struct mr_limiter limiter;
    struct mr_buffer group; /* the limiter's, since a merge's records do not last */
};

static void reserve(struct mr_sorter *sorter, size_t size)
{
    mr_budget_release(sorter->context.budget, sorter->reserved);
    mr_budget_overdraw(sorter->context.budget, size);
    sorter->reserved = size;
}

static size_t fair_share(const struct mr_sorter *sorter)
{
    return MR_MAX((sorter->reserved + mr_budget_left(sorter->context.budget)) / 2, CAPACITY_MIN);
}

static int map_buffer(struct mr_sorter *sorter)
{
    size_t size = MR_MAX(MR_MIN(sorter->context.budget->limit / 2, CAPACITY_MAX), CAPACITY_MIN);
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return mr_fail_errno(sorter->context.error, "cannot reserve %zu MiB for sorting",
                             size / MR_MIB);
    if (size > 8 * HUGE_PAGES_FROM) /* only a hint */
        (void)madvise(memory + HUGE_PAGES_FROM, size - HUGE_PAGES_FROM, MADV_HUGEPAGE);
    sorter->mapped = size;
    sorter->buffer = (struct mr_sort_buffer){memory, .partitions = 1,
                                             .partition_counts = &sorter->partition_count,
                                             .limit_per_group = sorter->limit_per_group};
    mr_cutoffs_open(&sorter->arena, &sorter->cutoffs, &sorter->buffer);
    return 0;
}

static void unmap_buffer(struct mr_sorter *sorter)
{
    if (sorter->buffer.memory != NULL)
        (void)munmap(sorter->buffer.memory, sorter->mapped); /* fails only on a wrong address */
    sorter->buffer = (struct mr_sort_buffer){0};
    reserve(sorter, 0);
}

static bool grow(struct mr_sorter *sorter)
{
    size_t wanted = MR_MAX(2 * sorter->buffer.capacity, CAPACITY_MIN), share = fair_share(sorter);
    size_t capacity = MR_MIN(wanted, MR_MIN(share, sorter->mapped));
    if (capacity <= sorter->buffer.capacity)
        return false;
    reserve(sorter, capacity);
    sorter->buffer.capacity = capacity;
    return true;
}

static int open_writer(struct mr_sorter *sorter)
{
    return sorter->writer != NULL
               ? 0
               : mr_run_writer_open_scratch(&sorter->arena, sorter->context.folder, &sorter->writer,
                                            sorter->context.error);
}

static int end_run(struct mr_sorter *sorter)
{
    struct mr_run *run = MR_PUSH(&sorter->arena, sorter->runs);
    if (mr_run_writer_end_run(sorter->writer, run, sorter->context.error) != 0)
        return -1;
    mr_spill_note(&sorter->context, run->size);
    return 0;
}

static int spill(struct mr_sorter *sorter)
{
    if (sorter->buffer.count == 0)
        return 0;
    if (open_writer(sorter) != 0)
        return -1;
    mr_sort_buffer_drain(&sorter->buffer, sorter->writer);
    mr_cutoffs_clear(&sorter->cutoffs, &sorter->buffer);
    return end_run(sorter);
}

/* Returns 1 if the record now fits, or 0 if it never will and has become a run of its own. */
static int make_room(struct mr_sorter *sorter, struct mr_record record)
{
    if (sorter->buffer.memory == NULL && map_buffer(sorter) != 0)
        return -1;
    while (grow(sorter))
        if (mr_sort_buffer_fits(&sorter->buffer, record))
            return 1;
    if (spill(sorter) != 0)
        return -1;
    if (mr_sort_buffer_fits(&sorter->buffer, record))
        return 1;
    if (open_writer(sorter) != 0)
        return -1;
    mr_run_writer_add_record(sorter->writer, record);
    return end_run(sorter);
}

int mr_sorter_add(struct mr_sorter *sorter, struct mr_record record)
{
    struct mr_sort_buffer *buffer = &sorter->buffer;
    if (sorter->cutoffs.pay && mr_cutoffs_drop(&sorter->cutoffs, buffer, record))
        return 0;
    int fits = MR_LIKELY(mr_sort_buffer_fits(buffer, record)) ? 1 : make_room(sorter, record);
    if (MR_UNLIKELY(fits != 1))
        return fits;
    mr_sort_buffer_add(buffer, record, 0);
    if (MR_UNLIKELY(buffer->count >= sorter->cutoffs.next_review))
        mr_cutoffs_review(&sorter->cutoffs, buffer);
    return 0;
}

bool mr_sorter_has_cutoffs(const struct mr_sorter *sorter)
{
    return sorter->cutoffs.pay;
}

bool mr_sorter_drops(struct mr_sorter *sorter, struct mr_record prefix)
{
    return mr_cutoffs_drop(&sorter->cutoffs, &sorter->buffer, prefix);
}

int mr_sorter_finish(struct mr_sorter *sorter)
{
    sorter->limiter = (struct mr_limiter){sorter->limit_per_group};
    sorter->limiter.group.data = mr_buffer_reserve(&sorter->group, 0);
    if (sorter->runs.count == 0) {
        sorter->entries = sorter->buffer.count > 0 ? mr_sort_buffer_sorted(&sorter->buffer) : NULL;
        return 0;
    }
    if (spill(sorter) != 0 || mr_run_writer_flush(sorter->writer, sorter->context.error) != 0)
        return -1;
    unmap_buffer(sorter);
    int result = mr_merge_open(&sorter->arena, sorter->context, fair_share(sorter), sorter->runs,
                               &sorter->merge);
    reserve(sorter, sorter->merge->memory);
    return result;
}

MR_INLINE int next_in_memory(struct mr_sorter *sorter, struct mr_record *record)
{
    const struct mr_sort_buffer *buffer = &sorter->buffer;
    while (sorter->given < buffer->count) {
        const struct mr_entry *ahead =
            &sorter->entries[MR_MIN(sorter->given + LOOK_AHEAD, buffer->count - 1)];
        __builtin_prefetch(buffer->memory + ahead->offset);
        __builtin_prefetch(buffer->memory + ahead->offset + ahead->size - 1);
        const char *start = buffer->memory + sorter->entries[sorter->given++].offset;
        if (mr_limiter_admits(&sorter->limiter, start)) {
            *record = mr_record_at(start);
            return 1;
        }
    }
    return 0;
}

static bool admits_merged(struct mr_sorter *sorter, struct mr_record record)
{
    bool admits = mr_limiter_admits(&sorter->limiter, record.start);
    if (sorter->limiter.taken == 1) {
        sorter->group.size = 0;
        mr_buffer_append(&sorter->group, mr_record_group(record));
    }
    sorter->limiter.group = mr_buffer_slice(&sorter->group);
    return admits;
}

int mr_sorter_next(struct mr_sorter *sorter, struct mr_record *record)
{
    struct mr_merge *merge = sorter->merge;
    if (merge == NULL)
        return next_in_memory(sorter, record);
    do {
        if (sorter->given++ > 0 && !merge->has_ended)
            mr_merge_advance(merge);
        if (merge->has_ended)
            return merge->has_failed ? -1 : 0;
    } while (sorter->limit_per_group > 0 && !admits_merged(sorter, merge->record));
    *record = merge->record;
    return 1;
}

void mr_sorter_clear(struct mr_sorter *sorter)
{
    unmap_buffer(sorter);
    mr_arena_free(&sorter->arena);
    mr_buffer_free(&sorter->group);
    *sorter = (struct mr_sorter){sorter->context, sorter->limit_per_group};
}

static void release(void *sorter)
{
    mr_sorter_clear(sorter);
}

struct mr_sorter *mr_sorter_new(struct mr_arena *arena, struct mr_spill_context context,
                                uint64_t limit_per_group)
{
    struct mr_sorter *sorter = MR_NEW(arena, struct mr_sorter);
    *sorter = (struct mr_sorter){context, limit_per_group};
    mr_arena_defer(arena, release, sorter);
    return sorter;
}
