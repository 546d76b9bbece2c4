#include "common/storage/prefetch.h"

#include "common/base/parallel.h"

/* Several reads for each thread, so that a round seldom waits for its slowest alone. */
enum { READS_PER_THREAD = 8, BYTES_PER_THREAD = 2 * MR_PREFETCH_BYTES };

struct range {
    const struct mr_stored_file *file;
    const struct mr_storage *storage;
    uint64_t offset;
    size_t size;
    char *bytes; /* during its round */
    bool has_arrived;
};

struct mr_prefetch {
    struct mr_arena *arena;
    MR_LIST(struct range) ranges;
    size_t next, round_end;
    struct mr_buffer *round;
    struct mr_stored_file taken;
};

struct mr_prefetch *mr_prefetch_new(struct mr_arena *arena)
{
    struct mr_prefetch *prefetch = MR_NEW(arena, struct mr_prefetch);
    *prefetch = (struct mr_prefetch){arena, .round = mr_buffer_new(arena)};
    return prefetch;
}

void mr_prefetch_add(struct mr_prefetch *prefetch, const struct mr_stored_file *file,
                     uint64_t offset, size_t size)
{
    const struct mr_storage *storage;
    struct mr_error ignored;
    if (offset < file->size && file->fetched.size < file->size &&
        mr_storage_find(file->path, &storage, &ignored) == 0 && storage->reads_in_parallel)
        *MR_PUSH(prefetch->arena, prefetch->ranges) =
            (struct range){file, storage, offset, MR_MIN(size, file->size - offset)};
}

void mr_prefetch_add_start(struct mr_prefetch *prefetch, const struct mr_stored_file *file)
{
    mr_prefetch_add(prefetch, file, 0, MR_PREFETCH_BYTES);
}

static int fetch(void *ranges, size_t index, struct mr_error *error)
{
    struct range *range = (struct range *)ranges + index;
    int result = range->storage->read(range->file, range->offset, range->bytes, range->size, error);
    range->has_arrived = result == 0;
    return result;
}

static void fetch_round(struct mr_prefetch *prefetch)
{
    struct range *ranges = prefetch->ranges.items + prefetch->next;
    size_t most =
        MR_MIN(prefetch->ranges.count - prefetch->next, READS_PER_THREAD * mr_parallel_threads);
    size_t count = 0, size = 0;
    while (count < most && size < BYTES_PER_THREAD * mr_parallel_threads)
        size += ranges[count++].size;
    char *room = mr_buffer_reserve(prefetch->round, size);
    for (size_t i = 0; i < count; room += ranges[i++].size)
        ranges[i].bytes = room;
    struct mr_error ignored;
    (void)mr_parallel_run((struct mr_parallel_work){count, fetch, ranges}, &ignored);
    prefetch->round_end = prefetch->next + count;
}

static bool is_past(const struct range *range, const struct mr_stored_file *file, uint64_t offset)
{
    return range->file < file || (range->file == file && range->offset + range->size <= offset);
}

const struct mr_stored_file *mr_prefetch_take(struct mr_prefetch *prefetch,
                                              const struct mr_stored_file *file, uint64_t offset)
{
    while (prefetch->next < prefetch->ranges.count &&
           is_past(&prefetch->ranges.items[prefetch->next], file, offset))
        prefetch->next++;
    if (prefetch->next == prefetch->ranges.count ||
        prefetch->ranges.items[prefetch->next].file != file)
        return file;
    if (prefetch->next >= prefetch->round_end)
        fetch_round(prefetch);
    const struct range *range = &prefetch->ranges.items[prefetch->next];
    prefetch->taken = *file;
    prefetch->taken.fetched = (struct mr_slice){range->bytes, range->size};
    prefetch->taken.fetched_offset = range->offset;
    return range->has_arrived ? &prefetch->taken : file;
}
