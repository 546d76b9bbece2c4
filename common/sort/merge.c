#include "common/sort/merge.h"

#include <sys/resource.h>

enum { LOOK_AHEAD_BYTES = 256 };
/* For the rest of a task: its sockets, its part, the pipes of a command. */
enum { DESCRIPTORS_SPARED = 40 };

static void load_block(struct mr_merge *merge, uint32_t run)
{
    struct mr_run_reader *reader = &merge->readers[run];
    int more = merge->has_failed
                   ? 0
                   : mr_run_reader_next(reader, &merge->unread[run], merge->context.error);
    if (more < 0) {
        merge->has_failed = true;
        merge->culprit = reader->run.origin;
    }
    if (more != 1) {
        merge->unread[run] = MR_EMPTY;
        mr_run_reader_close(reader);
    }
    mr_spill_note(&merge->context, 0);
}

MR_INLINE struct mr_slice next_key(const struct mr_merge *merge, uint32_t run)
{
    return mr_record_key(mr_record_at(merge->unread[run].data));
}

MR_INLINE void load_prefix(struct mr_merge *merge, uint32_t run)
{
    if (MR_UNLIKELY(merge->unread[run].size == 0)) {
        merge->prefixes[run] = ~(mr_uint128)0;
        return;
    }
    __builtin_prefetch(merge->unread[run].data + LOOK_AHEAD_BYTES);
    struct mr_slice rest = mr_slice_from(next_key(merge, run), merge->depth);
    struct mr_words words = mr_words_at(rest.data, rest.size);
    merge->prefixes[run] = (mr_uint128)be64toh(words.first) << 64 | be64toh(words.second);
}

static bool wins_tie(const struct mr_merge *merge, uint32_t a, uint32_t b)
{
    if (merge->unread[a].size == 0 || merge->unread[b].size == 0)
        return merge->unread[b].size == 0;
    int order = mr_slice_compare(next_key(merge, a), next_key(merge, b));
    return order != 0 ? order < 0 : a < b;
}

static bool wins(const struct mr_merge *merge, uint32_t a, uint32_t b)
{
    if (MR_UNLIKELY(merge->prefixes[a] == merge->prefixes[b]))
        return wins_tie(merge, a, b);
    return merge->prefixes[a] < merge->prefixes[b];
}

MR_INLINE void present(struct mr_merge *merge, uint32_t winner)
{
    merge->winner = winner;
    merge->has_ended = merge->unread[winner].size == 0 || merge->has_failed;
    if (MR_LIKELY(!merge->has_ended))
        merge->record = mr_record_at(merge->unread[winner].data);
}

void mr_merge_advance(struct mr_merge *merge)
{
    uint32_t winner = merge->winner;
    merge->unread[winner] =
        mr_slice_from(merge->unread[winner], mr_record_bytes(merge->record).size);
    if (MR_UNLIKELY(merge->unread[winner].size == 0))
        load_block(merge, winner);
    load_prefix(merge, winner);
    mr_uint128 least = merge->prefixes[winner];
    for (size_t node = (merge->count + winner) / 2; node > 0; node /= 2) {
        uint32_t rival = merge->losers[node];
        mr_uint128 prefix = merge->prefixes[rival];
        /* Exchanged by a mask, since a branch here would be wrong half the time. */
        int64_t mask = -(int64_t)(prefix < least);
        if (MR_UNLIKELY(prefix == least))
            mask = -(int64_t)wins_tie(merge, rival, winner);
        uint32_t exchange = (rival ^ winner) & (uint32_t)mask;
        merge->losers[node] = rival ^ exchange;
        winner ^= exchange;
        least ^= (least ^ prefix) & (mr_uint128)(mr_int128)mask;
    }
    present(merge, winner);
}

/* Node n has the children 2n and 2n + 1, and the runs are the nodes from `count` on. */
static uint32_t play(struct mr_merge *merge, size_t node)
{
    if (node >= merge->count)
        return (uint32_t)(node - merge->count);
    uint32_t left = play(merge, 2 * node), right = play(merge, 2 * node + 1);
    bool left_wins = wins(merge, left, right);
    merge->losers[node] = left_wins ? right : left;
    return left_wins ? left : right;
}

static void close_readers(void *object)
{
    struct mr_merge *merge = object;
    for (size_t run = 0; run < merge->count; run++)
        mr_run_reader_close(&merge->readers[run]);
}

/* How many leading bytes all keys share, once each run has its first block. */
static size_t shared_size(const struct mr_merge *merge)
{
    struct mr_slice shared = {NULL};
    for (uint32_t run = 0; run < merge->count; run++) {
        if (merge->unread[run].size == 0)
            continue;
        struct mr_slice own = next_key(merge, run);
        own.size = MR_MIN(own.size, merge->readers[run].run.shared_size);
        shared = (struct mr_slice){own.data,
                                   shared.data != NULL ? mr_padded_shared(shared, own) : own.size};
    }
    return shared.size;
}

static void start(struct mr_merge *merge, const struct mr_run *runs, size_t count)
{
    close_readers(merge);
    merge->count = count;
    for (uint32_t run = 0; run < count; run++) {
        merge->readers[run] = (struct mr_run_reader){runs[run]};
        load_block(merge, run);
    }
    merge->depth = shared_size(merge);
    for (uint32_t run = 0; run < count; run++)
        load_prefix(merge, run);
    present(merge, count > 0 ? play(merge, 1) : 0);
}

static int merge_to_disk(struct mr_merge *merge, const struct mr_run *runs, size_t count,
                         struct mr_run_writer *writer, struct mr_run *merged)
{
    for (start(merge, runs, count); !merge->has_ended; mr_merge_advance(merge))
        mr_run_writer_add(writer, mr_record_bytes(merge->record));
    writer->shared_size = merge->depth;
    if (merge->has_failed || mr_run_writer_end_run(writer, merged, merge->context.error) != 0)
        return -1;
    merge->merges_to_disk++;
    mr_spill_note(&merge->context, merged->size);
    return mr_run_writer_flush(writer, merge->context.error);
}

/* Only neighbours are merged, which keeps equal keys in order, and no more of them than must be. */
static int narrow(struct mr_arena *arena, struct mr_merge *merge, mr_runs *runs, size_t limit)
{
    struct mr_run_writer *writer;
    if (mr_run_writer_open_scratch(arena, merge->context.folder, &writer, merge->context.error) !=
        0)
        return -1;
    for (size_t at = 0; runs->count > limit; at++) {
        size_t width = MR_MIN(limit, runs->count - limit + 1);
        at = at + width <= runs->count ? at : 0;
        struct mr_run *first = &runs->items[at];
        if (merge_to_disk(merge, first, width, writer, first) != 0)
            return -1;
        memmove(first + 1, first + width, (runs->count - at - width) * sizeof *first);
        runs->count -= width - 1;
    }
    return 0;
}

/* Long records make large blocks. */
static size_t largest_block(mr_runs runs)
{
    size_t largest = MR_RUN_BLOCK_BYTES;
    MR_EACH(run, runs)
        largest = MR_MAX(largest, run->largest_block);
    return largest;
}

static size_t width_for_descriptors(mr_runs runs)
{
    struct rlimit limit;
    size_t needed = 0;
    MR_EACH(run, runs)
        needed += run->memory == NULL && run->file == NULL;
    if (needed <= 2 || getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
        limit.rlim_cur >= needed + DESCRIPTORS_SPARED)
        return MR_MERGE_WIDTH_MAX;
    return limit.rlim_cur - MR_MIN(limit.rlim_cur, DESCRIPTORS_SPARED);
}

int mr_merge_open(struct mr_arena *arena, struct mr_spill_context context, size_t memory,
                  mr_runs runs, struct mr_merge **merge)
{
    size_t block = largest_block(runs), descriptors = width_for_descriptors(runs);
    size_t width = MR_MAX(MR_MIN(MR_MIN(memory / block, descriptors), MR_MERGE_WIDTH_MAX), 2);
    size_t open = MR_MAX(MR_MIN(runs.count, width), 1);
    *merge = MR_NEW(arena, struct mr_merge);
    **merge = (struct mr_merge){.memory = open * block,
                                .context = context,
                                .losers = MR_NEW_ARRAY(arena, uint32_t, open),
                                .prefixes = MR_NEW_ARRAY(arena, mr_uint128, open),
                                .unread = MR_NEW_ARRAY(arena, struct mr_slice, open),
                                .readers = MR_NEW_ARRAY(arena, struct mr_run_reader, open)};
    mr_arena_defer(arena, close_readers, *merge);
    if (runs.count > width && narrow(arena, *merge, &runs, width) != 0)
        return -1;
    start(*merge, runs.items, runs.count);
    return (*merge)->has_failed ? -1 : 0;
}
