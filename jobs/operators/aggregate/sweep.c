/* The second half of an aggregation that sorts: see sorting.h.
 *
 * A record's key is its group's, the number of its list, and its entry. Its value is the entry's
 * count, or nothing for 1. Each group has one record of list 0, whose value is its folded results.
 */
#include "common/base/heap.h"
#include "common/sort/sorter.h"
#include "jobs/operators/aggregate/sorted_group.h"
#include "jobs/operators/aggregate/sorting.h"

typedef MR_LIST(struct mr_sorted_call *) sorted_calls;

struct sweep {
    struct mr_operator base;
    struct mr_operator *fold, results; /* the fold gives to the second */
    mr_key_fields keys, folded;
    MR_LIST(sorted_calls) lists;
    struct mr_sorter *sorter;
    struct mr_sorted_group *group;
    struct mr_buffer *key_bytes, *value_bytes, *record_bytes;
    struct mr_chunk_builder *output;

    struct mr_record record; /* the next to be swept */
    bool has_record;
};

static int add_record(struct sweep *sweep, struct mr_slice group, uint32_t list,
                      struct mr_slice entry, struct mr_slice value)
{
    size_t key_size = group.size + sizeof list + entry.size;
    char *bytes = mr_buffer_reserve(sweep->record_bytes, key_size + value.size);
    mr_padded_copy(bytes, group);
    mr_store32(bytes + group.size, htobe32(list));
    mr_padded_copy(bytes + group.size + sizeof list, entry);
    memcpy(bytes + key_size, value.data, value.size);
    return mr_sorter_add(sweep->sorter,
                         (struct mr_record){NULL, bytes, (uint32_t)key_size, (uint32_t)group.size,
                                            (uint32_t)value.size});
}

static int add_entries(struct sweep *sweep, const struct mr_chunk *chunk)
{
    const struct mr_vector *last = chunk->vectors + chunk->width - MR_ENTRY_COLUMNS;
    struct mr_slice groups[MR_CHUNK_ROWS];
    mr_row_keys_encode(sweep->keys, chunk, sweep->key_bytes, groups);
    for (size_t i = 0; i < chunk->selection.count; i++) {
        size_t row = mr_selected_row(chunk->selection, i);
        uint64_t times = mr_count_at(&last[MR_TIMES_COLUMN], row);
        if (add_record(sweep, groups[i], (uint32_t)mr_count_at(&last[MR_LIST_COLUMN], row),
                       last[MR_ENTRY_COLUMN].texts[row],
                       (struct mr_slice){(char *)&times, times > 1 ? sizeof times : 0}) != 0)
            return -1;
    }
    return 0;
}

static int push(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct sweep *sweep = (struct sweep *)self;
    const struct mr_vector *entries =
        &chunk->vectors[chunk->width - MR_ENTRY_COLUMNS + MR_ENTRY_COLUMN];
    uint16_t room[MR_CHUNK_ROWS];
    struct mr_chunk part = *chunk;
    if (entries->nulls != NULL) {
        part.selection = mr_select_flagged(entries->nulls, 1, chunk->selection, room);
        if (sweep->fold->push(sweep->fold, &part) != 0)
            return -1;
    }
    part.selection = mr_without_nulls(entries, chunk->selection, room);
    return add_entries(sweep, &part);
}

static int push_results(struct mr_operator *self, const struct mr_chunk *chunk)
{
    struct sweep *sweep = MR_CONTAINER(self, struct sweep, results);
    struct mr_slice groups[MR_CHUNK_ROWS], results[MR_CHUNK_ROWS];
    mr_row_keys_encode(sweep->keys, chunk, sweep->key_bytes, groups);
    mr_row_keys_encode(sweep->folded, chunk, sweep->value_bytes, results);
    for (size_t i = 0; i < chunk->selection.count; i++)
        if (add_record(sweep, groups[i], 0, (struct mr_slice){groups[i].data, 0}, results[i]) != 0)
            return -1;
    return 0;
}

static int advance(struct sweep *sweep)
{
    int status = mr_sorter_next(sweep->sorter, &sweep->record);
    sweep->has_record = status > 0;
    return status < 0 ? -1 : 0;
}

static int collect_list(struct sweep *sweep, uint32_t list)
{
    const struct mr_record *record = &sweep->record;
    if (mr_sorted_group_clear(sweep->group) != 0)
        return -1;
    while (sweep->has_record && be32toh(mr_load32(record->key + record->group_size)) == list) {
        struct mr_slice entry =
            mr_slice_from(mr_record_key(*record), record->group_size + sizeof list);
        uint64_t times = record->value_size > 0 ? mr_load64(record->key + record->key_size) : 1;
        if (mr_sorted_group_add(sweep->group, entry, times) != 0 || advance(sweep) != 0)
            return -1;
    }
    return 0;
}

static int sweep_group(struct sweep *sweep)
{
    struct mr_vector_builder *column = sweep->output->columns;
    struct mr_slice group = mr_record_group(sweep->record);
    struct mr_slice results = {sweep->record.key + sweep->record.key_size,
                               sweep->record.value_size};
    mr_row_keys_decode(sweep->keys, &group, 1, column);
    mr_row_keys_decode(sweep->folded, &results, 1, column);
    column += sweep->keys.count + sweep->folded.count;
    if (advance(sweep) != 0)
        return -1;
    for (uint32_t i = 0; i < sweep->lists.count; i++) {
        if (collect_list(sweep, i + 1) != 0)
            return -1;
        MR_EACH(call, sweep->lists.items[i])
            if (mr_sorted_call_conclude(*call, sweep->group, column++) != 0)
                return -1;
    }
    sweep->output->count++;
    return 0;
}

static int sweep_groups(struct sweep *sweep)
{
    struct mr_chunk_builder *output = sweep->output;
    int status = mr_sorter_finish(sweep->sorter) != 0 ? -1 : advance(sweep);
    while (status == 0 && sweep->has_record) {
        if (sweep_group(sweep) != 0)
            return -1;
        if (output->count == MR_CHUNK_ROWS || mr_chunk_builder_size(output) > MR_MIB ||
            !sweep->has_record) {
            status = mr_push_on(&sweep->base, mr_chunk_builder_view(output, 0));
            mr_chunk_builder_release(output);
        }
    }
    return status;
}

static int finish_results(struct mr_operator *self)
{
    struct sweep *sweep = MR_CONTAINER(self, struct sweep, results);
    int status = sweep_groups(sweep);
    mr_sorter_clear(sweep->sorter);
    return status < 0 ? -1 : mr_finish_next(&sweep->base);
}

static int finish(struct mr_operator *self)
{
    struct sweep *sweep = (struct sweep *)self;
    return sweep->fold->finish(sweep->fold);
}

static void lay_out(struct sweep *sweep, struct mr_sorting_plan plan)
{
    struct mr_operator_context *context = sweep->base.context;
    struct mr_arena *arena = context->arena;
    mr_types types = {0};
    MR_EACH(key, plan.folded.keys) {
        *MR_PUSH(arena, sweep->keys) = (struct mr_key_field){types.count, key->type};
        *MR_PUSH(arena, types) = key->type;
    }
    MR_EACH(aggregator, plan.folded.aggregators) {
        struct mr_type type = (*aggregator)->call->result.type;
        *MR_PUSH(arena, sweep->folded) = (struct mr_key_field){types.count, type};
        *MR_PUSH(arena, types) = type;
    }
    MR_EACH(list, plan.lists) {
        sorted_calls *calls = MR_PUSH(arena, sweep->lists);
        MR_EACH(aggregator, *list) {
            *MR_PUSH(arena, *calls) = mr_sorted_call_new(context, *aggregator);
            *MR_PUSH(arena, types) = (*aggregator)->call->result.type;
        }
    }
    sweep->output = mr_chunk_builder_new(arena, types);
}

struct mr_operator *mr_sweep_new(struct mr_operator_context *context, struct mr_sorting_plan plan,
                                 struct mr_operator *next)
{
    struct mr_arena *arena = context->arena;
    struct sweep *sweep = MR_NEW(arena, struct sweep);
    sweep->base = (struct mr_operator){push, finish, next, context};
    sweep->results = (struct mr_operator){push_results, finish_results, NULL, context};
    plan.folded.takes_states = true;
    plan.folded.gives_states = false;
    sweep->fold = mr_fold_new(context, plan.folded, &sweep->results);
    sweep->sorter = mr_sorter_new(arena, mr_operator_spills(context), 0);
    sweep->group = mr_sorted_group_new(context);
    sweep->key_bytes = mr_buffer_new(arena);
    sweep->value_bytes = mr_buffer_new(arena);
    sweep->record_bytes = mr_buffer_new(arena);
    lay_out(sweep, plan);
    return &sweep->base;
}
