#include "jobs/operators/aggregate/sorted_group.h"

#include "common/base/stash.h"

struct mr_sorted_group {
    struct mr_sorted_entries entries; /* as the call that is being concluded sees them */
    struct mr_stash *stash;           /* of distinct entries, each followed by its repeats */
    uint64_t rows, distinct_rows;
    struct mr_buffer *newest, *most_frequent;
    uint64_t newest_times, most_times;

    /* The entry that was read last, and the ranks that it covers. */
    bool is_distinct;
    struct mr_slice entry;
    uint64_t begin, end;
};

struct mr_sorted_call {
    const struct mr_aggregator *aggregator;
    /* A DISTINCT call that would otherwise fold does so with the distinct entries. */
    struct mr_accumulator *accumulator;
    struct mr_chunk_builder *operands;
};

static int stash_newest(struct mr_sorted_group *group)
{
    uint64_t times = group->newest_times;
    if (times == 0)
        return 0;
    if (times > group->most_times) {
        group->most_times = times;
        group->most_frequent->size = 0;
        mr_buffer_append(group->most_frequent, mr_buffer_slice(group->newest));
    }
    group->rows += times;
    group->distinct_rows++;
    group->newest_times = 0;
    mr_buffer_append(group->newest, (struct mr_slice){(char *)&times, sizeof times});
    return mr_stash_add(group->stash, mr_buffer_slice(group->newest),
                        group->entries.context->error);
}

int mr_sorted_group_add(struct mr_sorted_group *group, struct mr_slice entry, uint64_t times)
{
    if (group->newest_times == 0 || !mr_slice_equal(entry, mr_buffer_slice(group->newest))) {
        if (stash_newest(group) != 0)
            return -1;
        group->newest->size = 0;
        mr_buffer_append(group->newest, entry);
    }
    group->newest_times += times;
    return 0;
}

int mr_sorted_group_clear(struct mr_sorted_group *group)
{
    group->rows = group->distinct_rows = group->newest_times = group->most_times = 0;
    return mr_stash_clear(group->stash, group->entries.context->error);
}

static void rewind_entries(struct mr_sorted_group *group)
{
    mr_stash_rewind(group->stash);
    group->begin = group->end = 0;
}

static int entry_at(struct mr_sorted_entries *entries, uint64_t rank, struct mr_slice *entry,
                    uint64_t *end)
{
    struct mr_sorted_group *group = (struct mr_sorted_group *)entries;
    if (rank < group->begin)
        rewind_entries(group);
    while (group->end <= rank) {
        if (mr_stash_next(group->stash, &group->entry, entries->context->error) < 0)
            return -1;
        group->entry.size -= sizeof(uint64_t);
        group->begin = group->end;
        group->end += group->is_distinct ? 1 : mr_load64(group->entry.data + group->entry.size);
        if ((group->begin + 1) % (1 << 16) == 0)
            mr_note_progress(entries->context);
    }
    *entry = group->entry;
    *end = group->end;
    return 0;
}

static int fold_entries(struct mr_sorted_call *call, struct mr_sorted_entries *entries,
                        struct mr_vector_builder *into)
{
    const struct mr_aggregator *aggregator = call->aggregator;
    struct mr_chunk_builder *operands = call->operands;
    mr_accumulator_reset(call->accumulator, 1);
    for (uint64_t rank = 0; rank < entries->count;) {
        struct mr_slice entry;
        if (entries->at(entries, rank, &entry, &rank) != 0)
            return -1;
        mr_row_keys_decode(aggregator->fields, &entry, 1, operands->columns);
        if (++operands->count == MR_CHUNK_ROWS || rank == entries->count) {
            struct mr_chunk rows = mr_chunk_builder_view(operands, 0);
            aggregator->kind->add(call->accumulator, &rows, (struct mr_groups){.only = 0});
            mr_chunk_builder_clear(operands);
        }
    }
    return aggregator->of_states(aggregator, call->accumulator, 0, 1, into,
                                 entries->context->error);
}

int mr_sorted_call_conclude(struct mr_sorted_call *call, struct mr_sorted_group *group,
                            struct mr_vector_builder *into)
{
    const struct mr_aggregator *aggregator = call->aggregator;
    struct mr_sorted_entries *entries = &group->entries;
    if (stash_newest(group) != 0)
        return -1;
    group->is_distinct = aggregator->is_distinct;
    entries->count = group->is_distinct ? group->distinct_rows : group->rows;
    if (mr_aggregate_is_count(aggregator->call->function)) {
        mr_append_integers(into, &(int64_t){(int64_t)entries->count}, 1);
        return 0;
    }
    rewind_entries(group);
    if (call->accumulator != NULL)
        return fold_entries(call, entries, into);
    entries->most_frequent = mr_buffer_slice(group->most_frequent);
    uint64_t end;
    if (group->is_distinct && entries->count > 0 &&
        entry_at(entries, 0, &entries->most_frequent, &end) != 0)
        return -1;
    return mr_aggregator_append_sorted(aggregator, entries, into);
}

struct mr_sorted_group *mr_sorted_group_new(struct mr_operator_context *context)
{
    struct mr_sorted_group *group = MR_NEW(context->arena, struct mr_sorted_group);
    group->entries = (struct mr_sorted_entries){context, .at = entry_at};
    group->stash = mr_stash_new(context->arena, context->scratch_folder);
    group->newest = mr_buffer_new(context->arena);
    group->most_frequent = mr_buffer_new(context->arena);
    return group;
}

struct mr_sorted_call *mr_sorted_call_new(struct mr_operator_context *context,
                                          const struct mr_aggregator *aggregator)
{
    struct mr_arena *arena = context->arena;
    struct mr_sorted_call *call = MR_NEW(arena, struct mr_sorted_call);
    call->aggregator = aggregator;
    if (aggregator->kind != NULL) {
        call->accumulator = mr_accumulator_new(arena, aggregator);
        call->operands =
            mr_chunk_builder_new(arena, mr_types_of_columns(arena, aggregator->operands));
    }
    return call;
}
